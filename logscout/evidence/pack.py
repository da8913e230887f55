"""Packs ranked findings into a digest that fits its budget.

Everything that could be shown gets a value, and the least valuable goes first: context, lower
findings' traces, the background, warnings, and only then the line and the exception of any distinct
error. The first finding's own lines go last.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from logscout.evidence import commands
from logscout.evidence.budget import fit
from logscout.evidence.clip import clip
from logscout.evidence.episodes import EpisodeWriter
from logscout.evidence.excerpts import Candidate
from logscout.evidence.findings import MAX_FINDINGS, Draft, draft_findings
from logscout.evidence.gather import Gatherer
from logscout.evidence.notes import left_out, shown_notices
from logscout.evidence.overview import Overview
from logscout.evidence.redact import Redactor
from logscout.evidence.understood import doubts_about, understood_of
from logscout.model import Digest, Episode, Excerpt, Omitted
from logscout.notices import Gravity
from logscout.rank.suspect import Ranking
from logscout.summary.line_fetcher import file_of
from logscout.summary.summary import Summary
from logscout.tokens import token_cost

# The share of the budget that each section may take ahead of most findings' detail.
SHARES = {"caveats": 0.25, "remarks": 0.08, "episodes": 0.15, "background": 0.1, "commands": 0.08}
RESERVED = {
    "caveats": 0.999,
    "remarks": 0.985,
    "episodes": 0.995,
    "background": 0.6,
    "commands": 0.975,
}
BEYOND_SHARE = 0.18
# Each place down the ranking multiplies the worth of a finding's lines by this.
RANK_DECAY = {"system": 0.93, "build": 1.0}
# An error's line and exception are worth at least this, which is more than anyone's context.
BREADTH = 0.87
LOWER_HIT_CHARS = 300
TIMELINE_FINDINGS = 7
MAX_NOTICES = 50
MAX_BACKGROUND = 15
BACKGROUND_CHARS = 130
TABLE_PATTERNS = 300
MIN_VALUE = 0.15
SHORT_LINE = 120  # A longer one is worth a little less than its weight, for what it costs.


Key = str | tuple[int, int]  # A line, by its text in a build log and otherwise by its place.


class Item(NamedTuple):
    value: float
    section: str | int  # A section's name, or a finding's index.
    order: int
    content: Any


def pack(
    ranking: Ranking, summary: Summary, redact: Redactor, render: Callable[[Digest], str]
) -> Digest:
    gatherer = Gatherer(summary, redact)
    overview = Overview(summary, gatherer.fetcher, redact)
    drafts = draft_findings(ranking, summary, gatherer, overview, redact)
    events, errors, patterns = overview.totals()
    budget = summary.catalog.options.budget
    understood = understood_of(summary)
    doubts = list(doubts_about(understood, ranking))
    unknown = {doubt.subject for doubt in doubts if doubt.gravity == Gravity.UNKNOWN}
    notices = shown_notices([*summary.notices, *doubts], redact, budget)
    empty = Digest(
        ranking.verdict,
        ranking.kind,
        overview.logs(),
        events,
        errors,
        patterns,
        summary.scan.text_bytes,
        overview.span(),
        losses=tuple(text for gravity, text in notices if gravity.is_loss),
        assumptions=tuple(text for gravity, text in notices if gravity == Gravity.ASSUMED),
        redacted=redact.enabled,
        understood=understood,
        not_understood=tuple(text for gravity, text in notices if gravity == Gravity.UNKNOWN),
        mostly_unknown=sum(f.events * (1 if f.file in unknown else -1) for f in understood) > 0,
    )
    items = [*_excerpt_items(drafts, ranking, overview, budget)]
    moments = [moment for draft in drafts[:TIMELINE_FINDINGS] for moment in draft.moments]
    moments.sort(key=lambda pair: pair[0])
    writer = EpisodeWriter(summary, gatherer, overview, redact)
    named = {draft.suspect: draft.finding.id for draft in drafts}
    episodes = [writer.write(account, named) for account in ranking.episodes]
    noise = overview.describe(ranking.background[:MAX_BACKGROUND])
    noise = tuple(replace(p, template=clip(p.template, BACKGROUND_CHARS, 0)) for p in noise)
    leading = len(empty.not_understood)
    asked = [*_period_notice(summary), *((Gravity.ASSUMED, said) for said in ranking.remarks)]
    notices = [*notices[:leading], *asked, *notices[leading:]]
    grave = [text for gravity, text in notices if gravity < Gravity.REMARK]
    remarks = [text for _, text in notices[len(grave) : MAX_NOTICES]]
    items += _section_items("caveats", ((text, text) for text in grave), budget)
    items += _section_items("remarks", ((text, text) for text in remarks), budget)
    items += _section_items("episodes", ((e, f"{e.when} {e.what}") for e in episodes), budget)
    items += _section_items("background", ((p, p.template + " " * 40) for p in noise), budget)
    items += _section_items("commands", ((c, c) for c in _commands(drafts, summary)), budget)
    items.sort(key=lambda item: -item.value)

    def build(count: int) -> Digest:
        sections: dict[str | int, list[Any]] = defaultdict(list)
        for item in sorted(items[:count], key=lambda item: item.order):
            sections[item.section].append(item.content)
        findings = tuple(
            replace(draft.finding, excerpts=tuple(sections[index]))
            for index, draft in enumerate(drafts)
            if sections[index]
        )
        ids = {finding.id for finding in findings}
        lines = {(e.file, e.line) for finding in findings for e in finding.excerpts}
        said = [*sections["caveats"], *sections["remarks"]]
        return replace(
            empty,
            findings=tuple(f if f.follows in ids else replace(f, follows=None) for f in findings),
            timeline=tuple(m for _, m in moments if m.finding in ids and len(moments) > 1),
            episodes=tuple(_with_only(ids, episode) for episode in sections["episodes"]),
            background=tuple(sections["background"]),
            notices=(*said, *left_out([gravity for gravity, text in notices if text not in said])),
            omitted=Omitted(
                sum(log.lines for log in empty.logs) - len(lines),
                len(drafts) - len(findings) + _never_drafted(ranking),
                len(ranking.background) - len(sections["background"]),
                tuple(sections["commands"]),
                len(episodes) - len(sections["episodes"]) + ranking.more_episodes,
            ),
        )

    return replace(
        fit(len(items), build, render, budget),
        slice_labels=overview.slice_labels(),
        activity=overview.activity(),
        patterns=overview.patterns(TABLE_PATTERNS),
    )


def _with_only(shown: set[str], episode: Episode) -> Episode:
    findings, candidates = (
        tuple(name for name in names if name in shown)
        for names in (episode.findings, episode.candidates)
    )
    return replace(episode, findings=findings, candidates=candidates)


def _never_drafted(ranking: Ranking) -> int:
    return max(len(ranking.suspects) - MAX_FINDINGS[ranking.kind], 0)


def _excerpt_items(
    drafts: list[Draft], ranking: Ranking, overview: Overview, budget: int
) -> Iterator[Item]:
    """A line that several findings want goes to the first that needs it, and is shown once."""
    owners: dict[Key, tuple[int, Candidate]] = {}
    values: dict[Key, float] = defaultdict(float)
    for index, draft in enumerate(drafts):
        for candidate in draft.candidates:
            build = ranking.kind == "build"
            key = candidate.text.strip() if build else (candidate.position, candidate.part)
            value = candidate.weight * RANK_DECAY[ranking.kind] ** index
            if candidate.role != "hit":
                value *= min(1, (SHORT_LINE / max(len(candidate.text), 1)) ** 0.15)
            if not build and _is_gist(candidate, draft):
                value = max(value, BREADTH + (1 - BREADTH) * value)
            elif not build and not index and candidate.own_code:
                value = max(value, candidate.weight ** (1 / 3))
            values[key] = max(values[key], value)
            holder = owners.get(key)
            if holder is None or _claim(candidate) > _claim(holder[1]):
                owners[key] = index, candidate
    for index in range(len(drafts)):
        own = {key: candidate for key, (owner, candidate) in owners.items() if owner == index}
        lead = max(own, key=lambda key: (own[key].role == "hit", own[key].weight), default=None)
        changes = {file_of(c.position) for c in own.values() if c.role in ("change", "unusual")}
        hits = {file_of(c.position) for c in own.values() if c.role == "hit"}
        in_order = sorted(
            own,
            key=lambda k: (
                file_of(own[k].position) in hits,
                file_of(own[k].position) not in changes,
                own[k].position,
                own[k].part,
            ),
        )
        for order, key in enumerate(in_order):
            candidate = own[key]
            # A finding appears with its failing line or not at all.
            value = (
                max(values[k] for k in own) + 1e-6 + (index == 0) if key == lead else values[key]
            )
            if value >= MIN_VALUE:
                is_lower = ranking.kind == "system" and index > 2
                text = clip(
                    candidate.text,
                    min(max(budget // 3, 60), LOWER_HIT_CHARS if is_lower else budget),
                )
                yield Item(
                    value,
                    index,
                    order,
                    Excerpt(
                        overview.file_name(candidate.position),
                        candidate.number,
                        text,
                        candidate.role,
                    ),
                )


def _is_gist(candidate: Candidate, draft: Draft) -> bool:
    """The line, the exception or the clue of a finding that is more than a plain warning."""
    suspect = draft.suspect
    is_grave = suspect.kind != "warning" or suspect.score > 0 or suspect.clues
    return bool(is_grave) and candidate.weight > (0.95 if candidate.role == "trace" else 0.9)


def _claim(candidate: Candidate) -> tuple[bool, bool]:
    return candidate.role == "hit", candidate.role != "context"


def _section_items(
    section: str, contents: Iterable[tuple[Any, str]], budget: int
) -> Iterator[Item]:
    spent = 0.0
    for order, (content, text) in enumerate(contents):
        spent += token_cost(text)
        within = spent <= SHARES[section] * budget or (order == 0 and budget >= 500)
        yield Item(
            (RESERVED[section] if within else BEYOND_SHARE) - order * 1e-4, section, order, content
        )


def _period_notice(summary: Summary) -> list[tuple[Gravity, str]]:
    if not summary.period:
        return []
    before = "; what came before is the baseline" if summary.period.since is not None else ""
    return [(Gravity.ASSUMED, f"only lines {summary.period.describe()}{before}")]


def _commands(drafts: list[Draft], summary: Summary) -> list[str]:
    catalog, found = summary.catalog, []
    if hits := [c for draft in drafts[:1] for c in draft.candidates if c.role == "hit"]:
        own = [c.number for c in drafts[0].candidates if c.position - hits[0].position in range(80)]
        found.append(
            commands.show_lines(
                catalog, file_of(hits[0].position), max(hits[0].number - 5, 1), max(own) + 5
            )
        )
    found.append(commands.over_all_logs(catalog, "patterns"))
    return found
