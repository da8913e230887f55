"""Ranks a CI or build log: the failing step, its first real error, and the runner's summary."""

from __future__ import annotations

from collections import Counter

from logscout.model import Role
from logscout.parse.classify import Part
from logscout.rank.builds import weights
from logscout.rank.builds.failure_lines import (
    CAUSES,
    FailureLine,
    weigh_failure_lines,
    where_it_gave_up,
)
from logscout.rank.builds.steps import Step, failing_steps
from logscout.rank.suspect import Pick, Ranking, Suspect
from logscout.summary.meanings import names_in
from logscout.summary.summary import Summary

BLOCK_LINES = 30
TAIL_LINES = 30
MAX_FAILURE_LINES = 150


def rank_build(summary: Summary) -> Ranking:
    steps = failing_steps(summary)
    errors: list[tuple[tuple[float, ...], Suspect]] = []
    endings: list[Suspect] = []
    for step in steps:
        failures = weigh_failure_lines(step)
        errors += _error_suspects(step, failures, summary)
        if step.failed:
            endings.append(_ending(step, failures, summary))
    suspects = [suspect for _, suspect in sorted(errors, key=lambda pair: pair[0])]
    real = [suspect for suspect in suspects if suspect.score >= 0.5]
    if real:
        real[0].why[0] = "first real error"
    # The step's end comes right after the cause, or first where no line names one.
    suspects = real[:1] + endings + [suspect for suspect in suspects if suspect not in real[:1]]
    if question := summary.catalog.options.question:
        asked, *said = names_in([question, *(s.template for s in suspects)], summary.catalog.rules)
        shared = {suspect: len(asked & own) for suspect, own in zip(suspects, said, strict=True)}
        suspects.sort(key=lambda suspect: -shared[suspect])
    if any(step.failed for step in steps) or any(s.score >= 0.9 for s in suspects):
        return Ranking("incident", "build", suspects, [])
    return Ranking("steady" if suspects else "clean", "build", suspects, [])


def _error_suspects(
    step: Step, failures: list[FailureLine], summary: Summary
) -> list[tuple[tuple[float, ...], Suspect]]:
    errors = [failure for failure in failures if failure.kind not in ("exit", "summary")]
    kinds = Counter((failure.family, failure.style) for failure in errors)
    sizes = {family: count for (family, _), count in reversed(kinds.most_common())}
    kept = sorted(errors, key=lambda failure: -failure.weight)[:MAX_FAILURE_LINES]
    by_family: dict[str, Suspect] = {}
    found: list[tuple[tuple[float, ...], Suspect]] = []
    named: set[tuple[Suspect, str]] = set()
    reach, current = -10, None
    for failure in sorted(kept, key=lambda failure: failure.index):
        if failure.weight < weights.BUILD_FLOOR:
            continue
        block = _block(step, failure)
        if failure.index > reach + 2 or failure.family in by_family:
            current = by_family.get(failure.family)
        if current is None:
            current = step.suspect(failure.index, "error", sizes[failure.family], summary)
            current.why = ["failed test" if failure.kind == "test" else "error"] + [
                "outside the failing step"
            ] * (step.worth < 1)
            found.append(((), current))
        by_family.setdefault(failure.family, current)
        current.count = max(current.count, sizes[failure.family] * (failure.kind in CAUSES))
        current.score = max(current.score, failure.weight)
        # A finding's hits are its first failed test and its first error.
        first = (current, failure.kind) not in named and (
            failure.kind in CAUSES or not current.picks
        )
        named.add((current, failure.kind))
        if first and failure.kind == "diagnostic":
            current.template = step.rows[failure.index].line.template
        current.picks += _picks(step, block, failure.index if first else -1)
        reach = max(reach, *block)
    # Errors printed before any test failed are often from tests that passed.
    tests = [failure.index for failure in errors if failure.kind == "test"]
    first_test = step.rows[tests[0]].position if tests else 0
    return [
        ((-round(s.score + 0.2), max(p.position for p in s.picks) < first_test, s.position), s)
        for _, s in found
    ]


def _block(step: Step, failure: FailureLine) -> dict[int, float]:
    """The lines that belong with an error, and what each is worth."""
    rows, weight = step.rows, failure.weight
    block = {failure.index: weight}
    weight *= 0.6 if failure.repeat or failure.kind == "failure" else 1
    for distance, index in enumerate(_filled(step, range(failure.index - 1, -1, -1), 6)):
        line = rows[index].line
        if "detail" in step.marks[index] or (line.part == Part.FRAME and not line.library):
            block[index] = weight * 0.8 * 0.95**distance
        elif distance < 2 and not line.benign and not failure.repeat:
            block[index] = weight * (0.45 - 0.15 * distance)
    strays, frames = 0, 0
    for distance, index in enumerate(
        _filled(step, range(failure.index + 1, len(rows)), BLOCK_LINES)
    ):
        line, detail = rows[index].line, "detail" in step.marks[index]
        inside = line.indent > rows[failure.index].line.indent or line.part in (
            Part.FRAME,
            Part.FURNITURE,
        )
        strays += not (inside or detail)
        if strays > 3 or "exit" in step.marks[index]:
            break
        if line.part == Part.FRAME:
            frames += 1
            share = (
                (0.55 if line.library else 0.9)
                * 0.88**frames
                * (1.5 if frames <= 3 and line.library else 1)
            )
        else:
            share = 0.92 if detail else 0.7 if inside else 0.62 - 0.1 * strays
        block[index] = weight * share * 0.96**distance
    return block


def _ending(step: Step, failures: list[FailureLine], summary: Summary) -> Suspect:
    """The step's command, the runner's summary, the last output and the exit code."""
    rows = step.rows
    lines = {a.index: a.weight for a in failures if a.kind in ("exit", "summary")}
    exits = [failure.index for failure in failures if failure.kind == "exit"]
    last = len(rows) - 1 if step.bounded or not exits else exits[-1]
    ends = [where_it_gave_up(step, failures), last]
    causes = [a.index for a in failures if a.kind in CAUSES]
    repeated = {a.index for a in failures if a.kind in CAUSES and a.weight < 0.4}

    def keep(index: int, weight: float) -> None:
        lines[index] = max(weight, lines.get(index, 0))

    for end, worth in zip(ends, (1.0, 0.6), strict=False):
        tail = _filled(step, range(end, step.script_end - 1, -1), TAIL_LINES)
        for distance, index in enumerate(index for index in tail if index not in repeated):
            library = rows[index].line.library
            keep(
                index,
                worth
                * (0.4 if library else 1)
                * (0.84 if causes else 0.95)
                * (0.9 if causes else 0.95) ** distance,
            )
    keep(last, 1.0)
    for index in range(step.script_end):
        if index != 1:  # The header already holds the script's first line.
            keep(index, 0.96 if not index else (0.6 if causes else 0.85) * 0.96**index)
    for end in [*causes[:1], *ends[:1]]:
        commands = (i for i in range(end, step.script_end - 1, -1) if "command" in step.marks[i])
        for weight, index in zip((0.75, 0.4), commands, strict=False):
            keep(index, weight)
    suspect = step.suspect(last, "step", 1, summary)
    suspect.why = ["the failing step: command, summary and exit"]
    suspect.picks = _picks(step, lines, last) + [
        Pick(at, "context", 0.9, False) for at in step.title
    ]
    return suspect


def _filled(step: Step, indexes: range, most: int) -> list[int]:
    """The first few of the lines that have words on them."""
    found = []
    for index in indexes[: 4 * most]:
        template = step.rows[index].line.template
        if any(map(str.isalpha, template.replace("##[endgroup]", ""))) or "<*>" in template:
            found.append(index)
    return found[:most]


def _picks(step: Step, lines: dict[int, float], hit: int) -> list[Pick]:
    def role(index: int) -> Role:
        return (
            "hit"
            if index == hit
            else "trace"
            if index > hit >= 0 or lines[index] > 0.9
            else "context"
        )

    return [
        Pick(step.rows[index].position, role(index), weight, False)
        for index, weight in lines.items()
        if weight >= weights.BUILD_FLOOR
    ]
