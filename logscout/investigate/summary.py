"""The few lines that whoever asked gets back, and the same as data for the views."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from logscout.evidence.clip import clip
from logscout.evidence.redact import one_line
from logscout.investigate.handoff.format import Fact, Handoff
from logscout.model import Citation, Conclusion, Digest
from logscout.render.names import shared_root, short_name
from logscout.render.text import ASSUMED, IN_WHAT_WAS_READ, NOT_READ, NOT_UNDERSTOOD

MAX_CHARS = 1200
# What is tried until it fits: the characters of a quotation, and how many quotations.
SIZES = ((200, 5), (160, 5), (130, 5), (130, 4), (110, 4), (110, 3), (80, 3), (60, 3), (40, 3))
COMMAND_CHARS = 300
NO_MODEL = "no model was used"


def headline(state: Handoff) -> str:
    if not state.model:
        if state.verdict == "incident":
            lead = "Leading suspect" if state.confidence == "low" else "Likely cause"
            return f"{lead} ({state.confidence} confidence; {NO_MODEL})"
        lead = "No failure found" if state.verdict == "clean" else "Nothing began or got worse"
        return f"{lead}{IN_WHAT_WAS_READ if state.losses else ''} ({NO_MODEL})"
    model = clip(state.model, 60, 0)
    if state.confidence == "insufficient":
        return f"Not enough evidence ({model})"
    facts = state.evidence
    unverified = not all(f.verified for f in facts) if facts else state.verdict != "clean"
    return f"Cause ({state.confidence} confidence{', unverified' * unverified}; {model})"


def summary_text(state: Handoff, conclusion: Conclusion, digest: Digest) -> str:
    """Files are named without the folder that they share."""
    root, unknown = shared_root(digest), digest.not_understood
    for width, facts in SIZES:
        lines = _lines(replace(state, evidence=state.evidence[:facts]), root, width, digest)
        if unknown:
            said = _joined(tuple(item.removeprefix(root) for item in unknown), 2 * width)
            lines.insert(0, f"{NOT_UNDERSTOOD}: {said}")
        if len(text := "\n".join(lines)) <= MAX_CHARS:
            break
    return f"{text}\nHandoff: {conclusion.handoff}\n{conclusion.usage}"


def conclusion_of(state: Handoff, path: Path) -> Conclusion:
    inside = path.is_relative_to(state.directory)
    collect = state.open_questions if state.confidence == "insufficient" else ()
    return Conclusion(
        state.cause,
        state.confidence,
        state.model or NO_MODEL + ": this is the leading suspect" * (state.verdict == "incident"),
        (*state.chain, *(f"Guess: {guess}" for guess in state.guesses)),
        tuple(Citation(f.file, f.line, f.quote, f.shows, f.verified) for f in state.evidence),
        state.ruled_out,
        (
            *collect,
            *(f"Suggested, not run: {command}" for command in state.suggested_commands),
            *(command.command for command in state.commands),
        ),
        one_line(str(path.relative_to(state.directory) if inside else path)),
        state.usage.line(),
        (
            *(f"{NOT_READ}: {loss}" for loss in state.losses),
            *(f"{ASSUMED}: {guess}" for guess in state.assumptions),
        ),
    )


def _lines(state: Handoff, root: str, width: int, digest: Digest) -> list[str]:
    losses = tuple(loss for loss in state.losses if loss not in digest.not_understood)
    rest = [
        f"{label}: {_joined(tuple(item.removeprefix(root) for item in items), 2 * width)}"
        for label, items in ((NOT_READ, losses), (ASSUMED, state.assumptions))
        if items
    ]
    is_crowded = not state.model and width < SIZES[0][0]  # The logs' own lines matter more.
    if state.chain and not is_crowded:
        rest.append(f"Effects: {_joined(state.chain, width)}")
    if state.open_questions and (
        state.confidence == "insufficient" or not (state.chain or is_crowded)
    ):
        rest.append(f"Open: {clip(state.open_questions[0], width, 0)}")
    elif state.guesses:
        rest.append(f"Guess: {_joined(state.guesses, width)}")
    commands = [f"Next (suggested, not run): {command}" for command in state.suggested_commands]
    commands += [f"Next: {command.command}" for command in state.commands]
    rest += [line for line in commands if len(line) <= COMMAND_CHARS][:1]
    facts = [
        _fact(fact, short_name(fact.file, root, digest), width * (1 if at else 2), not state.model)
        for at, fact in enumerate(state.evidence)
    ]
    return [f"{headline(state)}: {clip(state.cause, width * 3, 0)}", *facts, *rest]


def _fact(fact: Fact, name: str, width: int, labelled: bool) -> str:
    label = "unverified " if not fact.verified else f"{fact.shows}: " * labelled
    place = clip(f"{name}:{fact.line}", width, 0)
    return f"  {label}{place}| {clip(fact.quote, width)}"


def _joined(items: tuple[str, ...], limit: int) -> str:
    count = max(n for n in range(1, len(items) + 1) if n == 1 or len("; ".join(items[:n])) <= limit)
    left = len(items) - count
    return clip("; ".join(items[:count]), limit, 0) + f"; and {left} more" * bool(left)
