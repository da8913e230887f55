"""The back end that uses no model: the ranking's leading suspect, told with its own log lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from logscout.api import Logs
from logscout.evidence.clip import clip
from logscout.investigate.diagnosis import Diagnosis, Evidence
from logscout.investigate.handoff.next_steps import read_shown
from logscout.model import Digest, Excerpt, Finding
from logscout.parse.templates import CAUSE_MARK
from logscout.render.text import is_judged_by_words, overview

MAX_CHANGES = 2
MAX_EFFECTS = 6
MAX_LAST_WORDS = 3
NEAR_EXCERPTS = 6
MAX_NOISE = 5
TEMPLATE_CHARS = 70
FIRST_LINE = {
    "error": "first failure",
    "warning": "first warning",
    "slow": "slow",
    "silent": "last line",
    "skipped": "cut short",
    "step": "failure",
}
VERBS = {"warning": "warned", "slow": "slowed", "silent": "went silent", "skipped": "stopped short"}
COLLECT = {
    "error": "What changed just before? No deploy or setting stands out in these logs",
    "slow": "What did it wait for? Collect the metrics of its host and its dependencies",
    "silent": "Is the process alive, and what is it blocked on? Take a thread dump",
    "skipped": "Why did those requests stop there? Compare one with a complete one",
}
_WORD = re.compile(r"[^\W\d_]{3,}")


def diagnose_offline(logs: Logs, digest: Digest) -> Diagnosis:
    noise = tuple(
        f"{_quoted(p.template)}{_in(p.service)}, {p.count:,}×: {p.note}"
        for p in digest.background[:MAX_NOISE]
    )
    if not digest.findings:
        return _without_findings(digest, noise)
    if digest.kind == "build":
        return _build(logs, digest)
    return _system(logs, digest, noise)


def _without_findings(digest: Digest, noise: tuple[str, ...]) -> Diagnosis:
    if digest.verdict != "clean":
        return Diagnosis(
            cause=f"{overview(digest)}, but no finding fits the budget",
            confidence="insufficient",
            evidence=(),
            open_questions=("What failed? Raise --budget",),
        )
    only_noise = "; its errors are all background noise" * bool(digest.errors and noise)
    return Diagnosis(
        cause=overview(digest) + only_noise,
        confidence="low" if digest.losses or is_judged_by_words(digest) else "medium",
        evidence=(),
        ruled_out=noise,
        open_questions=("If something did fail, do these logs cover that service and that time?",),
    )


def _system(logs: Logs, digest: Digest, noise: tuple[str, ...]) -> Diagnosis:
    first, *others = digest.findings
    changes = _changes(digest, first)
    lines = [(change, "change") for change in changes]
    steady = digest.verdict == "steady"
    lines += [(hit, "example" if steady else FIRST_LINE[first.kind]) for hit in _hits(first)[:1]]
    effects = [finding for finding in others if finding.follows]
    # A failure that states no exception often has an effect that does.
    for finding in (first, *effects[:2]):
        if error := _deepest_error(logs, finding):
            lines.append((error, "its error" if finding is first else "effect"))
            break
    else:
        lines += [(hit, "effect") for f in effects if f.kind == "error" for hit in _hits(f)][:1]
    separate = [finding for finding in others if not finding.follows]
    if steady:
        lines += [(hit, "also") for finding in separate[:2] for hit in _hits(finding)[:1]]
        questions = ["Is this normal, or did it begin earlier? Give older logs, or a --baseline"]
    elif changes:
        questions = ["Did the change cause it? Only their closeness in time says so"]
    else:
        questions = [COLLECT.get(first.kind, COLLECT["error"])]
    questions += [f"Is this related? {_described(f)} ({f.why[0]})" for f in separate[:3] if f.why]
    verb = VERBS.get(first.kind, f"logged {_quoted(_gist(first))}")
    what = f"{first.service or 'the program'} {verb}"
    said = ", ".join(filter(None, (f"{what} {_times(first)}".strip(), first.when)))
    reasons = "; ".join((*first.why, *map(_quoted, first.values[:2])))
    return Diagnosis(
        cause=said + f" ({reasons})" * bool(reasons),
        confidence="medium" if (changes or effects) and not steady else "low",
        evidence=_cited(logs, lines),
        chain=tuple(map(_described, effects[:MAX_EFFECTS])),
        ruled_out=noise,
        open_questions=tuple(questions),
    )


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


def _changes(digest: Digest, finding: Finding) -> list[Excerpt]:
    """Those in the timeline are the ones that the ranking holds likeliest."""
    likeliest = {(m.file, m.line) for m in digest.timeline if m.kind == "change"}
    changes = [excerpt for excerpt in finding.excerpts if excerpt.role == "change"]
    return ([c for c in changes if (c.file, c.line) in likeliest] or changes)[:MAX_CHANGES]


def _hits(finding: Finding) -> list[Excerpt]:
    return [
        excerpt for excerpt in finding.excerpts if excerpt.role == "hit" and excerpt.text.strip()
    ]


def _wordy(finding: Finding) -> list[Excerpt]:
    return [excerpt for excerpt in finding.excerpts if _WORD.search(excerpt.text)]


def _deepest_error(logs: Logs, finding: Finding) -> Excerpt | None:
    """The last exception of the first occurrence: Python's outcome, and Java's root cause."""
    found = None
    for index, excerpt in enumerate(e for e in finding.excerpts if e.role in ("hit", "trace")):
        if excerpt.role == "hit" and index:
            break
        if index and logs.catalog.rules["exception"].first(excerpt.text):
            found = excerpt
    return found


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


def _quoted(text: str) -> str:
    return "`" + clip(text, TEMPLATE_CHARS, 0).replace("`", "'") + "`"
