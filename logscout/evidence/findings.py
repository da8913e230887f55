"""Describes each suspect in full, before the budget decides how much of it is shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from logscout.evidence.clip import clip
from logscout.evidence.excerpts import Candidate
from logscout.evidence.gather import Gatherer
from logscout.evidence.overview import Overview
from logscout.evidence.redact import Redactor, one_line
from logscout.evidence.repeated import repeated_input
from logscout.evidence.values import names_in
from logscout.model import Finding, Moment
from logscout.parse.templates import CAUSE_MARK
from logscout.rank.suspect import Ranking, Suspect
from logscout.summary.summary import Summary

MAX_FINDINGS = {"system": 30, "build": 40}
MAX_SOURCE_FILES = 4
MOMENT_CHARS = 80


@dataclass(frozen=True)
class Draft:
    suspect: Suspect
    finding: Finding  # Without its excerpts.
    candidates: list[Candidate]
    moments: list[tuple[tuple[int, int], Moment]]  # Each with its axis and time.


def draft_findings(
    ranking: Ranking, summary: Summary, gatherer: Gatherer, overview: Overview, redact: Redactor
) -> list[Draft]:
    suspects = _within_limit(ranking)
    ids = _distinct_ids(suspects)
    timed = {suspect for account in ranking.episodes[:1] for suspect in account.suspects}
    for first in suspects[:1]:
        if picks := repeated_input(first, gatherer.fetcher):
            first.picks += picks
            first.why.append(f"the line marked ? is above each of {len(first.examples)} looked at")
    candidates = gatherer.gather(suspects)
    system = ranking.kind == "system"
    drafts = []
    shown: set[tuple[int, int]] = set()
    for suspect, pattern in zip(suspects, overview.describe(suspects), strict=True):
        own = candidates[suspect]
        hits = {(c.position, c.part) for c in own if c.role == "hit"}
        if system and hits <= shown:  # It is part of a higher finding's report.
            continue
        shown |= {(c.position, c.part) for c in own if c.role in ("hit", "trace")}
        values = names_in(suspect, summary) if system else []
        finding = Finding(
            ids[suspect],
            suspect.kind,
            pattern.service,
            pattern.level,
            pattern.template,
            pattern.count,
            pattern.first_seen,
            pattern.last_seen,
            pattern.when,
            tuple(one_line(redact(reason)) for reason in suspect.why),
            (),
            ids.get(suspect.follows) if suspect.follows else None,
            tuple(one_line(redact(value)) for value in values),
            overview.trend(suspect) if system else (),
            overview.slice_of(suspect.axis, suspect.first) if suspect.features else None,
            _source_files(own, summary),
            round(suspect.score, 2),
            tuple((name, round(worth, 2)) for name, worth in suspect.features.items()),
        )
        is_timed = suspect in timed and pattern.when
        moments = _moments(suspect, finding, own, summary, overview) if is_timed else []
        drafts.append(Draft(suspect, finding, own, moments))
    return drafts


def _within_limit(ranking: Ranking) -> list[Suspect]:
    """However many findings one episode has, each other episode keeps its first."""
    leads = {account.suspects[0] for account in ranking.episodes}
    others = [suspect for suspect in ranking.suspects if suspect not in leads]
    kept = leads.union(others[: MAX_FINDINGS[ranking.kind] - len(leads)])
    return [suspect for suspect in ranking.suspects if suspect in kept]


def _distinct_ids(suspects: Sequence[Suspect]) -> dict[Suspect, str]:
    """One pattern can be two findings, such as slow and then silent."""
    ids: dict[Suspect, str] = {}
    for suspect in suspects:
        earlier = sum(other.id == suspect.id for other in ids)
        ids[suspect] = f"{suspect.id}-{earlier + 1}" if earlier else suspect.id
    return ids


def _source_files(candidates: list[Candidate], summary: Summary) -> tuple[str, ...]:
    frames = [c for c in candidates if c.own_code or c.role == "hit"]
    found: dict[str, str] = {}
    for candidate in sorted(frames, key=lambda c: (not c.own_code, -c.weight)):
        # A running program's header names the line that logged, not one that failed.
        if (candidate.own_code or not candidate.text[:2].strip("[IWEF").isdigit()) and (
            place := summary.catalog.rules["source_file"].first(candidate.text)
        ):
            found.setdefault(place[1]["file"], f"{place[1]['file']}:{place[1]['line']}")
    return tuple(found.values())[:MAX_SOURCE_FILES]


def _moments(
    suspect: Suspect,
    finding: Finding,
    candidates: list[Candidate],
    summary: Summary,
    overview: Overview,
) -> list[tuple[tuple[int, int], Moment]]:
    heads = {c.position: c for c in sorted(candidates, key=lambda c: c.weight) if not c.part}
    onset = suspect.first
    prefix = "" if suspect.kind in ("error", "warning") else f"{finding.why[0]}: "
    steps = [
        ("change", min(t.time, onset) - 1, t.time, t.position, t.service)
        for t in suspect.clues[:2]
        if t.role == "change"
    ]
    steps.append(("failure", onset, suspect.first, suspect.picks[0].position, suspect.service))
    return [
        (
            (suspect.axis, order),
            Moment(
                summary.clocks.label(suspect.axis, time),
                "change" if kind == "change" else "failure",
                overview.service(service),
                clip(
                    heads[position].message
                    if kind == "change"
                    else prefix + CAUSE_MARK.join(finding.template.split(CAUSE_MARK)[:2]),
                    MOMENT_CHARS,
                    0,
                ),
                overview.file_name(position),
                heads[position].number,
                finding.id,
                overview.slice_of(suspect.axis, time),
            ),
        )
        for kind, order, time, position, service in steps
        if position in heads
    ]
