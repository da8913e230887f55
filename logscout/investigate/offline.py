"""The back end that uses no model: the ranking's leading suspect, told with its own log lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from logscout.api import Logs
from logscout.evidence.clip import clip
from logscout.investigate.diagnosis import Diagnosis, Evidence
from logscout.investigate.next_steps import read_shown
from logscout.model import Digest, Excerpt, Finding
from logscout.render.text import overview, plural

MAX_CHANGES = 2
MAX_EFFECTS = 6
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
    "error": "What changed just before? No deploy or setting shows in these logs",
    "slow": "What did it wait for? Collect the metrics of its host and its dependencies",
    "silent": "Is the process alive, and what is it blocked on? Take a thread dump",
    "skipped": "Why did those requests stop there? Compare one with a complete one",
}
_WORD = re.compile(r"[^\W\d_]{3,}")


def diagnose_offline(logs: Logs, digest: Digest) -> Diagnosis:
    noise = tuple(
        f"{_quoted(p.template)}{_in(p.service)}, {p.count:,}×: {p.note}, so it explains no onset"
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
        confidence="medium",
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
        lines += [(hit, "effect") for finding in effects[:1] for hit in _hits(finding)[:1]]
    separate = [finding for finding in others if not finding.follows]
    if steady:
        lines += [(hit, "also") for finding in separate[:2] for hit in _hits(finding)[:1]]
        questions = ["When did it begin? Give logs that start earlier, or a good --baseline"]
    elif changes:
        questions = ["Did the change cause it? Only their closeness in time says so"]
    else:
        questions = [COLLECT.get(first.kind, COLLECT["error"])]
    questions += [f"Is this related? {_described(f)} ({f.why[0]})" for f in separate[:3] if f.why]
    what = f"{first.service or 'the program'} {VERBS.get(first.kind, 'failed')}"
    said = ", ".join(filter(None, (f"{what} {_times(first)}".strip(), first.when)))
    reasons = "; ".join((*first.why, *map(_quoted, first.values[:2])))
    return Diagnosis(
        cause=said + f" ({reasons})" * bool(reasons),
        confidence="medium" if changes and not steady else "low",
        evidence=_cited(logs, lines),
        chain=tuple(map(_described, effects[:MAX_EFFECTS])),
        ruled_out=noise,
        open_questions=tuple(questions),
    )


def _build(logs: Logs, digest: Digest) -> Diagnosis:
    errors = [finding for finding in digest.findings if finding.kind != "step"]
    ending = [hit for f in digest.findings if f.kind == "step" for hit in _hits(f)]
    first = digest.findings[0]
    hits = _hits(first)
    stated = next((hit for hit in hits if _is_error(logs, hit)), None)
    lines = [(hit, "failure") for hit in hits[:1] if hit is not stated]
    lines += [(stated, "error")] if stated else []
    lines += [(hit, "also") for f in errors if f is not first for hit in _hits(f)[:1]][:1]
    lines += [(hit, "ending") for hit in ending[-1:]]
    place = f", at {_quoted(first.source_files[0])}" if first.source_files else ""
    more = f"; {plural(len(errors) - 1, 'other error')} in the scan" * (len(errors) > 1)
    outcome = "the build failed" if digest.verdict == "incident" else "no step is seen to fail"
    return Diagnosis(
        cause=f"{outcome}: {', '.join(filter(None, (*first.why, _times(first))))}{place}{more}",
        confidence="medium" if stated and digest.verdict == "incident" else "low",
        evidence=_cited(logs, lines),
        open_questions=("What changed since the last good run? Give its log as --baseline",)
        * (not any(log.baseline for log in digest.logs)),
    )


def _changes(digest: Digest, finding: Finding) -> list[Excerpt]:
    """Those in the timeline are the ones that the ranking holds likeliest."""
    likeliest = {(m.file, m.line) for m in digest.timeline if m.kind == "change"}
    changes = [excerpt for excerpt in finding.excerpts if excerpt.role == "change"]
    return ([c for c in changes if (c.file, c.line) in likeliest] or changes)[:MAX_CHANGES]


def _hits(finding: Finding) -> list[Excerpt]:
    return [e for e in finding.excerpts if e.role == "hit" and _WORD.search(e.text)]


def _deepest_error(logs: Logs, finding: Finding) -> Excerpt | None:
    """The last exception of the first occurrence: Python's outcome, and Java's root cause."""
    found = None
    for index, excerpt in enumerate(e for e in finding.excerpts if e.role in ("hit", "trace")):
        if excerpt.role == "hit" and index:
            break
        if index and logs.catalog.rules["exception"].first(excerpt.text):
            found = excerpt
    return found


def _is_error(logs: Logs, excerpt: Excerpt) -> bool:
    message, rules = _message(logs, excerpt), logs.catalog.rules
    return bool(rules["exception"].first(message) or rules["diagnostic"].first(message))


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


def _described(finding: Finding) -> str:
    what = _quoted(finding.template.partition(" ← ")[0]) + _in(finding.service)
    how = finding.why[0] if finding.kind not in ("error", "warning") else _times(finding)
    return " ".join(filter(None, (what, how)))


def _times(finding: Finding) -> str:
    return f"{finding.count:,}×" * (finding.count > 1)


def _in(service: str | None) -> str:
    return f" in {service}" if service else ""


def _quoted(text: str) -> str:
    return "`" + clip(text, TEMPLATE_CHARS, 0).replace("`", "'") + "`"
