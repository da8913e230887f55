"""The back end that uses no model: the ranking's leading suspect, told with its own log lines."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Sequence

from logscout.api import Logs
from logscout.evidence.clip import clip
from logscout.investigate.diagnosis import Diagnosis, Evidence
from logscout.investigate.handoff.next_steps import read_shown
from logscout.model import Digest, Episode, Excerpt, Finding
from logscout.parse.templates import CAUSE_MARK
from logscout.render.episodes import course, impact_in_words
from logscout.render.text import is_judged_by_words, overview

MAX_CLUES = 3
MAX_RIVALS = 2
TELLING_SCORE = 3.0  # A finding this near to the first in score is worth quoting.
FACT_CHARS = 100
MAX_EFFECTS = 6
MAX_LAST_WORDS = 3
NEAR_EXCERPTS = 6
TEMPLATE_CHARS = 60
FIRST_LINE = {
    "error": "first failure",
    "warning": "first warning",
    "slow": "slow",
    "silent": "last line",
    "skipped": "cut short",
    "rising": "highest",
    "step": "failure",
}
VERBS = {
    "warning": "warned",
    "slow": "slowed",
    "silent": "went silent",
    "skipped": "stopped short",
    "rising": "reported a climb",
}
COLLECT = {
    "error": "What changed just before? No deploy or setting stands out in these logs",
    "slow": "What did it wait for? Collect the metrics of its host and its dependencies",
    "silent": "Is the process alive, and what is it blocked on? Take a thread dump",
    "skipped": "Why did those requests stop there? Compare one with a complete one",
}
_WORD = re.compile(r"[^\W\d_]{3,}")


def diagnose_offline(logs: Logs, digest: Digest) -> Diagnosis:
    if not digest.findings:
        return _without_findings(digest)
    if digest.kind == "build":
        return _build(logs, digest)
    if digest.episodes and digest.episodes[0].findings:
        return _incident(logs, digest, digest.episodes[0])
    return _steady(logs, digest)


def _without_findings(digest: Digest) -> Diagnosis:
    if digest.omitted.findings:
        return Diagnosis(
            cause=f"{overview(digest)}, but no finding fits the budget",
            confidence="insufficient",
            evidence=(),
            open_questions=("What failed? Raise --budget",),
        )
    only_noise = "; its errors are all background noise" * bool(digest.errors)
    return Diagnosis(
        cause=overview(digest) + only_noise,
        confidence="low" if digest.losses or is_judged_by_words(digest) else "medium",
        evidence=(),
        open_questions=("If something did fail, do these logs cover that service and that time?",),
    )


def _steady(logs: Logs, digest: Digest) -> Diagnosis:
    lines = [
        (line, "seen") for f in digest.findings[:MAX_RIVALS] for line in _gist_lines(logs, f)[-1:]
    ]
    first = digest.findings[0]
    return Diagnosis(
        cause=f"{overview(digest)}; {_described(first)}: {first.why[0]}",
        confidence="low",
        evidence=_cited(logs, lines),
        open_questions=(
            "Is this normal, or did it begin earlier? Give older logs, or a --baseline",
        ),
    )


def _incident(logs: Logs, digest: Digest, episode: Episode) -> Diagnosis:
    first, *others = (f for f in digest.findings if f.id in episode.findings)
    *hit, error = _gist_lines(logs, first)
    clues = _likeliest(digest, [e for e in first.excerpts if e.role in ("change", "unusual")])
    rivals = [f for f in others if f.id in episode.candidates]
    telling = [f for f in others if f not in rivals and f.score >= first.score - TELLING_SCORE]
    effects = [finding for finding in others if finding.follows]
    more = [
        (_gist_lines(logs, f)[-1], "or" if f in rivals else "effect" if f.follows else "also")
        for f in [*rivals, *(telling or effects)][:MAX_RIVALS]
    ]
    # The most telling come first, since a short summary drops the last.
    told = [(clue, clue.role) for clue in clues[:MAX_CLUES]]
    along = [(line, "with") for line in _wordy(first) if line.role == "along"]
    lines = [(error, "its error" if hit else FIRST_LINE[first.kind]), *told[:1], *more[:1]]
    lines += [*along[:1], *told[1:], *along[1:2]]
    lines += [*((line, FIRST_LINE[first.kind]) for line in hit), *more[1:]]
    question = COLLECT.get(first.kind, COLLECT["error"])
    if any(clue.role == "change" for clue in clues):
        question = "Did the change cause it? The logs show only that the two are linked"
    return Diagnosis(
        cause=f"{_lead_in_words(first)}. {_episode_in_words(episode)}",
        confidence=episode.confidence,
        evidence=_cited(logs, lines),
        chain=tuple(map(_described, effects[:MAX_EFFECTS])),
        open_questions=(
            question,
            *(f"Is this related? {_described(f)}" for f in others[:3] if not f.follows),
        ),
    )


def _lead_in_words(first: Finding) -> str:
    verb = VERBS.get(first.kind, f"logged {_quoted(_gist(first))}")
    place = "".join(f"at {_quoted(os.path.basename(file))}" for file in first.source_files[:1])
    what = filter(None, (first.service or "the program", verb, _times(first), place))
    return f"{' '.join(what)} ({'; '.join(first.why)})"


def _episode_in_words(episode: Episode) -> str:
    values = ", ".join(f"{part.field}={part.value}" for part in episode.scope[:3])
    facts = (
        course(episode),
        _quoted(impact_in_words(episode.impact), FACT_CHARS) if episode.impact else "",
        values and f"confined to {_quoted(values, FACT_CHARS)}",
    )
    return "Episode: " + "; ".join(filter(None, facts))


def _gist_lines(logs: Logs, finding: Finding) -> list[Excerpt]:
    """Its line, and the exception under that if there is one."""
    error = _deepest_error(logs, finding)
    return [*(_hits(finding) or finding.excerpts)[:1], *([error] if error else [])]


def _build(logs: Logs, digest: Digest) -> Diagnosis:
    first = digest.findings[0]
    ending = [hit for f in digest.findings if f.kind == "step" for hit in _hits(f)][-1:]
    lines = _last_words(first) if first.kind == "step" else _failure_report(logs, first)
    failed = digest.verdict == "incident"
    cause = "the build failed" if failed else "no step is seen to fail, but there are errors"
    if first.kind == "step":
        cause += ", and no line says why"
    else:
        others = sum(finding.kind != "step" for finding in digest.findings) - 1
        cause += "; its first real error is below" if failed else "; the first is below"
        cause += f", seen {_times(first)}" * (first.count > 1)
        cause += f" (`logscout scan` shows {others} more)" * bool(others)
    stated = any(label == "error" for _, label in lines)
    return Diagnosis(
        cause=cause,
        confidence="medium" if stated and failed else "low",
        evidence=_cited(logs, [*lines, *((hit, "ending") for hit in ending)]),
        open_questions=("What changed since the last good run? Give its log as --baseline",)
        * (not any(log.baseline for log in digest.logs)),
    )


def _failure_report(logs: Logs, finding: Finding) -> list[tuple[Excerpt, str]]:
    """What failed, and the reason that is given under it."""
    wordy = _wordy(finding)
    start = next((index for index, e in enumerate(wordy) if e.role == "hit"), 0)
    report = wordy[start:]
    reasons = [e for e in report if _states_a_reason(logs, e)]
    reason = next((e for e in reasons if e.role == "hit"), reasons[0] if reasons else None)
    if reason is None:
        below = report[1:NEAR_EXCERPTS]
        told = [excerpt for excerpt in below if excerpt.role == "hit"] or below
        return list(zip([*report[:1], *told], ("failure", "then", "then"), strict=False))
    if reason is not report[0]:
        return [(report[0], "failure"), (reason, "error")]
    return [(reason, "error")]


def _last_words(step: Finding) -> list[tuple[Excerpt, str]]:
    hits = _hits(step)
    before = [e for e in _wordy(step) if not hits or e.line < hits[-1].line]
    return [(excerpt, "last output") for excerpt in before[-MAX_LAST_WORDS:]]


def _likeliest(digest: Digest, clues: list[Excerpt]) -> list[Excerpt]:
    """Changes first. Those in the timeline are the ones that the ranking holds likeliest."""
    timed = {(m.file, m.line) for m in digest.timeline if m.kind == "change"}
    return sorted(clues, key=lambda c: (c.role != "change", (c.file, c.line) not in timed))


def _hits(finding: Finding) -> list[Excerpt]:
    return [
        excerpt for excerpt in finding.excerpts if excerpt.role == "hit" and excerpt.text.strip()
    ]


def _wordy(finding: Finding) -> list[Excerpt]:
    return [excerpt for excerpt in finding.excerpts if _WORD.search(excerpt.text)]


def _deepest_error(logs: Logs, finding: Finding) -> Excerpt | None:
    """The last exception of the first occurrence: Python's outcome, and Java's root cause."""
    event = itertools.dropwhile(lambda excerpt: excerpt.role != "hit", finding.excerpts)
    trace = itertools.takewhile(
        lambda e: e.role in ("trace", "context"), itertools.islice(event, 1, None)
    )
    errors = [
        e for e in trace if e.role == "trace" and logs.catalog.rules["exception"].first(e.text)
    ]
    return errors[-1] if errors else None


def _states_a_reason(logs: Logs, excerpt: Excerpt) -> bool:
    message, rules = _message(logs, excerpt), logs.catalog.rules
    stated = rules["exception"].first(message) or rules["diagnostic"].first(message)
    return bool(stated) and not message.endswith(":")  # After a colon, the reason is yet to come.


def _cited(logs: Logs, lines: Sequence[tuple[Excerpt, str]]) -> tuple[Evidence, ...]:
    labels = dict(reversed(lines))  # A line that is wanted twice keeps its first label.
    return tuple(
        Evidence(file=e.file, line=e.line, quote=_message(logs, e), shows=labels[e])
        for e in dict.fromkeys(excerpt for excerpt, _ in lines)
    )


def _message(logs: Logs, excerpt: Excerpt) -> str:
    """The line without its header, where what is left is still a quotation that says something."""
    text = excerpt.text.strip()
    message = read_shown(logs, excerpt.file, text).message.strip()
    usable = message in text and len(_WORD.findall(message)) > 1
    return text[text.index(message) :] if usable and excerpt.role != "trace" else text


def _gist(finding: Finding) -> str:
    """The exception under an error says more than the error's own line."""
    return finding.template.split(CAUSE_MARK)[:2][-1]


def _described(finding: Finding) -> str:
    what = _quoted(finding.template.partition(CAUSE_MARK)[0]) + _in(finding.service)
    how = _times(finding) if finding.kind in ("error", "warning") else VERBS.get(finding.kind)
    return " ".join(filter(None, (what, how)))


def _times(finding: Finding) -> str:
    return f"{finding.count:,}×" * (finding.count > 1)


def _in(service: str | None) -> str:
    return f" in {service}" if service else ""


def _quoted(text: str, limit: int = TEMPLATE_CHARS) -> str:
    return "`" + clip(text, limit, 0).replace("`", "'") + "`"
