"""What the views for people have in common: how a digest is worded and grouped for reading."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from logscout.evidence.clip import clip
from logscout.evidence.redact import one_line, printable
from logscout.model import (
    UNREDACTED_REPORT,
    Conclusion,
    Digest,
    Excerpt,
    Finding,
    LogscoutError,
    Moment,
    Omitted,
)
from logscout.render.text import NOT_READ, NOT_UNDERSTOOD, omitted_lines

HEADLINE_CHARS = 240
# The rules that test runners draw to fill a line.
RULE = re.compile(r"([=_.─━])\1{7,}")


@dataclass(frozen=True)
class Window:
    """The excerpts of one file. None stands for lines that were skipped."""

    file: str
    lines: tuple[Excerpt | None, ...]

    @property
    def digits(self) -> int:
        return max(len(str(excerpt.line)) for excerpt in self.lines if excerpt)


@dataclass(frozen=True)
class FindingView:
    """A finding in words."""

    number: int
    finding: Finding
    service: str  # Empty where the logs have only one.
    headline: str
    reasons: str  # Why it ranks where it does, how often it happened, and when.
    hit: Excerpt
    effect_of: int | None


@dataclass(frozen=True)
class TimelineEntry:
    """A moment of the chain, with the number of the finding that it belongs to."""

    moment: Moment
    number: int
    service: str
    text: str


@dataclass(frozen=True)
class ViewModel:
    lead: str  # What to call the first finding.
    confidence: str  # That it is the cause, where that is claimed.
    findings: tuple[FindingView, ...]
    chain: tuple[TimelineEntry, ...]
    changes: tuple[Excerpt, ...]  # What came just before the first finding, if no chain says so.


def view_of(digest: Digest) -> ViewModel:
    numbers = {finding.id: number for number, finding in enumerate(digest.findings, start=1)}
    services = {row.service for row in digest.activity}
    several = len(services | {f.service for f in digest.findings if f.service}) > 1
    findings = tuple(_told(finding, digest, numbers, several) for finding in digest.findings)
    chain = tuple(_step(m, findings[numbers[m.finding] - 1], several) for m in digest.timeline)
    changes = [e for first in digest.findings[:1] for e in first.excerpts if e.role == "change"]
    lead = "Likeliest cause" if digest.verdict == "incident" else "No suspect; foremost error"
    sure = "".join(f"{episode.confidence} confidence" for episode in digest.episodes[:1])
    return ViewModel(lead, sure, findings, chain, () if chain else tuple(changes[-2:]))


def plain(template: str) -> str:
    """A template with its blanks as the wildcard that everyone knows."""
    return template.replace("<*>", "*")


def windows(excerpts: Iterable[Excerpt], gaps: bool = True) -> Iterator[Window]:
    for file, group in itertools.groupby(excerpts, lambda excerpt: excerpt.file):
        lines: list[Excerpt | None] = []
        for excerpt in group:
            # A line or two dropped as blank or boilerplate shows in the numbers, and needs no row.
            if gaps and lines and lines[-1] and abs(excerpt.line - lines[-1].line) > 3:
                lines.append(None)
            lines.append(excerpt)
        yield Window(file, tuple(lines))


def left_out(omitted: Omitted) -> str:
    return "".join(omitted_lines(replace(omitted, commands=())))


def labelled_losses(digest: Digest) -> list[tuple[str, str]]:
    return [(NOT_UNDERSTOOD if n in digest.not_understood else NOT_READ, n) for n in digest.losses]


def remarks(digest: Digest) -> list[str]:
    """The notices that a report has not already shown at its top."""
    return [n for n in digest.notices if n not in digest.losses + digest.assumptions]


def require_redacted(digest: Digest) -> None:
    if not digest.redacted:
        raise LogscoutError(UNREDACTED_REPORT)


def cleaned(conclusion: Conclusion) -> Conclusion:
    """A model's words may repeat a log's, so they too lose their control codes."""
    return replace(
        conclusion,
        cause=printable(conclusion.cause),
        chain=tuple(map(one_line, conclusion.chain)),
        citations=tuple(
            replace(c, file=one_line(c.file), quote=printable(c.quote), shows=one_line(c.shows))
            for c in conclusion.citations
        ),
        ruled_out=tuple(map(one_line, conclusion.ruled_out)),
        next_checks=tuple(map(one_line, conclusion.next_checks)),
        caveats=tuple(map(one_line, conclusion.caveats)),
        handoff=one_line(conclusion.handoff),
    )


def _step(moment: Moment, told: FindingView, several: bool) -> TimelineEntry:
    text = _with_values(moment, told.finding) if moment.kind == "change" else told.headline
    return TimelineEntry(moment, told.number, (moment.service or "") * several, text)


def _with_values(change: Moment, finding: Finding) -> str:
    """Its own line from where its template starts: "from 200 to 2" says more than "from * to *"."""
    opening = re.split("<| … ", change.text)[0].strip()
    for excerpt in finding.excerpts:
        at = excerpt.text.find(opening)
        if opening and at >= 0 and (excerpt.file, excerpt.line) == (change.file, change.line):
            return clip(one_line(excerpt.text[at:]), HEADLINE_CHARS, 0)
    return plain(change.text)


def _told(finding: Finding, digest: Digest, numbers: dict[str, int], several: bool) -> FindingView:
    hits = [e for e in finding.excerpts if e.role == "hit"] or finding.excerpts[:1]
    headline, why, when = plain(finding.template), finding.why, finding.when
    if digest.kind == "build":  # Its lines have no headers to take off, and rarely repeat.
        lines = dict.fromkeys(RULE.sub(" ", hit.text).strip() for hit in hits)
        headline, when = " … ".join(list(filter(None, lines))[:2]), ""
    elif finding.kind not in ("error", "warning") and why:  # The line alone looks harmless.
        headline, why = f"{why[0]}: {headline}", why[1:]
    repeats = f"{finding.count:,} times" if finding.count > 1 else ""
    return FindingView(
        numbers[finding.id],
        finding,
        (finding.service or "") * several,
        clip(" ".join(headline.split()), HEADLINE_CHARS),
        "; ".join(filter(None, (*why, ", ".join(filter(None, (repeats, when)))))),
        hits[0],
        numbers.get(finding.follows or ""),
    )
