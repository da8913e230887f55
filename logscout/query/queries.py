"""Answers questions about logs: which lines match, what one request did, more of one pattern."""

from __future__ import annotations

import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
import regex

from logscout.evidence import commands
from logscout.evidence.budget import fit
from logscout.evidence.clip import clip
from logscout.evidence.excerpts import Excerpter, event_rows
from logscout.evidence.notes import notices_within
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Answer, Excerpt, Group, Level, LogscoutError, Omitted, plural
from logscout.notices import Gravity, Notice
from logscout.parse.lines import LineReader
from logscout.query.matches import Match, find_matches
from logscout.query.window import with_its_time
from logscout.scan.catalog import Catalog
from logscout.scan.recipes import Variant
from logscout.secrets.find import find_secrets
from logscout.summary.clocks import Clocks
from logscout.summary.line_fetcher import LineFetcher, Row, file_of
from logscout.summary.patterns import cluster
from logscout.summary.period import Period
from logscout.summary.summary import Summary

Render = Callable[[Answer], str]

EXAMPLES = 3
PATTERN_EXAMPLES = 12
MAX_GROUPS = 20_000
MAX_TRACE_LINES = 3000
MIN_ID_CHARS = 4
LINE_CHARS = 360


def search(
    catalog: Catalog, pattern: str, period: Period | None, redact: Redactor, render: Render
) -> Answer:
    notices = set(catalog.notices)
    counts: Counter[Variant] = Counter()
    examples: dict[Variant, list[Match]] = defaultdict(list)
    total = 0
    for matches in find_matches(catalog, pattern, period, redact, EXAMPLES, False, notices):
        total += matches.count
        variant = matches.variant._replace(
            service=matches.variant.service or catalog.logs[matches.examples[0].log]
        )
        if variant in counts or len(counts) < MAX_GROUPS:
            counts[variant] += matches.count
            examples[variant] += matches.examples[: EXAMPLES - len(examples[variant])]
    schema = {"service": pl.String, "level": pl.Int8, "template": pl.String}
    table = pl.DataFrame(
        [(v.service, int(v.level), v.template) for v in counts], schema, orient="row"
    )
    families: dict[str, list[Variant]] = defaultdict(list)
    for variant, family in zip(counts, cluster(table, catalog.rules)["pattern"], strict=True):
        families[family].append(variant)
    ranked = sorted(families.values(), key=lambda vs: (-vs[0].level, -sum(counts[v] for v in vs)))
    groups = []
    for variants in ranked[: catalog.options.budget // 20]:
        found = sorted(
            (m for v in variants for m in examples[v]), key=lambda m: (m.file, m.rows[0].number)
        )
        excerpts = tuple(
            _matching_line(catalog, match, pattern, redact) for match in found[:EXAMPLES]
        )
        title = f"{one_line(redact(variants[0].service))} {variants[0].level.label}".strip()
        groups.append(Group(title, excerpts, sum(counts[variant] for variant in variants)))
    # Every group gets one example before any gets a second.
    order = [
        index
        for depth in range(EXAMPLES)
        for index, g in enumerate(groups)
        if depth < len(g.excerpts)
    ]
    title = f"{plural(total, 'matching line')} in {plural(len(ranked), 'pattern')}"
    more = commands.over_all_logs(
        catalog,
        "search",
        f"--budget={catalog.options.budget * 4}",
        pattern if pattern[0] != "-" else f"\\{pattern}",
    )

    said = notices_within(notices, redact, catalog.options.budget)

    def build(count: int) -> Answer:
        depths = Counter(order[:count])
        kept = tuple(
            replace(g, excerpts=g.excerpts[: depths[i]]) for i, g in enumerate(groups) if depths[i]
        )
        cut = count < len(order) or len(groups) < len(ranked)
        return Answer(
            title,
            kept,
            total,
            Omitted(total - count, commands=(more,) * (cut and count > 0)),
            said,
        )

    return fit(len(order), build, render, catalog.options.budget)


def trace(
    catalog: Catalog,
    wanted: str,
    period: Period | None,
    clocks: Callable[[], Clocks],
    redact: Redactor,
    render: Render,
) -> Answer:
    if len(wanted := wanted.strip()) < MIN_ID_CHARS:
        raise LogscoutError(f"an id needs {MIN_ID_CHARS} characters or more; use search for less")
    edge = [r"(?-u:\b)" * (end.isascii() and end.isalnum()) for end in (wanted[0], wanted[-1])]
    pattern = edge[0] + pl.escape_regex(wanted) + edge[1]
    notices = set(catalog.notices)
    found: list[Match] = []
    total = 0
    for matches in find_matches(catalog, pattern, period, redact, MAX_TRACE_LINES, True, notices):
        total += matches.count
        found += matches.examples
        if total > 100 * MAX_TRACE_LINES:
            raise LogscoutError(
                f"that id is on over {total - 1:,} lines, so it is no one request's: use search"
            )
        del found[MAX_TRACE_LINES:]
    logs, kinds, times = (
        np.array([(m.log, m.clock, m.time) for m in found], np.int64).reshape(-1, 3).T
    )
    if len(set(kinds)) > 1 or (len(set(logs)) > 1 and kinds.any()):
        lined_up = clocks()
        lined_up = lined_up.with_same_moment(logs, kinds, times, catalog.logs)
        kinds, times = lined_up.place(logs, kinds, times)
        notices.update(lined_up.notices)
    order = sorted(
        range(len(found)),
        key=lambda i: (kinds[i], times[i], found[i].file, found[i].rows[0].number),
    )
    lines: list[tuple[int, Excerpt]] = []
    matching = {(match.file, match.rows[0].number) for match in found}
    for match in (found[index] for index in order):
        failing = match.rows[0].line.level >= Level.WARN
        lines.append((0 if failing else 1, _matching_line(catalog, match, None, redact)))
        lines += [
            (2, excerpt)
            for excerpt in _event(catalog, match.file, match.rows, redact, 0.8)
            if excerpt.role == "trace"
            and (excerpt.line == match.rows[0].number or (match.file, excerpt.line) not in matching)
        ]
    by_value = sorted(range(len(lines)), key=lambda index: lines[index][0])
    more = commands.over_all_logs(
        catalog, "trace", f"--budget={catalog.options.budget * 4}", wanted.lstrip("-")
    )

    if not total and redact.enabled and find_secrets(wanted, catalog.rules):
        notices.add(
            Notice(Gravity.ASSUMED, "", "that looks like a secret, and those are not searched")
        )
    said = notices_within(notices, redact, catalog.options.budget)

    def build(count: int) -> Answer:
        kept = tuple(lines[index][1] for index in sorted(by_value[:count]))
        left = total - sum(excerpt.role == "hit" for excerpt in kept)
        omitted = Omitted(left, commands=(more,) * (0 < count < len(lines)))
        return Answer(
            f"{plural(total, 'line')} with that id, in time order",
            (Group("", kept),),
            total,
            omitted,
            said,
        )

    return fit(len(lines), build, render, catalog.options.budget)


def show_pattern(summary: Summary, wanted: str, redact: Redactor, render: Render) -> Answer:
    """Occurrences spread over the pattern's whole span."""
    variants = summary.variants.filter(pl.col("pattern") == wanted.lower().partition("-")[0])
    if variants.is_empty():
        raise LogscoutError(
            f"no pattern has the id {wanted}: give FILE:LINE, or an id from these logs' digest"
        )
    cells = summary.cells.filter(pl.col("variant").is_in(variants["variant"].to_list()))
    known = sorted({*cells["first_at"], *cells["last_at"]})
    chosen = [
        known[round(at)] for at in np.linspace(0, len(known) - 1, min(PATTERN_EXAMPLES, len(known)))
    ]
    fetcher, catalog, total = LineFetcher(summary), summary.catalog, int(cells["count"].sum())
    events = [
        _event(
            catalog,
            file_of(at),
            event_rows(fetcher.around(at, 0, 200)),
            redact,
            0.3 if at == chosen[0] else 0.95,
        )
        for at in chosen
    ]
    template = one_line(redact(variants["shared"][0]))
    title = f"pattern {variants['pattern'][0]}, {total:,} in all: {clip(template, 120, 0)}"
    more = commands.over_all_logs(catalog, "export")
    losses = [notice for notice in summary.notices if notice.gravity.is_loss]
    said = notices_within(losses, redact, catalog.options.budget)

    def build(count: int) -> Answer:
        kept = [excerpt for event in events for excerpt in event][:count]
        left = total - sum(excerpt.role == "hit" for excerpt in kept)
        return Answer(
            title,
            (Group("", tuple(kept)),),
            total,
            Omitted(left, commands=(more,) * bool(left and count)),
            said,
        )

    return fit(sum(map(len, events)), build, render, catalog.options.budget)


def _event(
    catalog: Catalog, file: int, rows: list[Row], redact: Redactor, least: float
) -> list[Excerpt]:
    entry = catalog.entries[file]
    candidates = Excerpter(LineReader(catalog.rules, entry.layout), redact).event(rows, "hit", 1.0)
    name = one_line(entry.source.name)
    return [
        Excerpt(name, c.number, c.text, c.role)
        for c in candidates
        if c.weight >= least or c.role == "hit"
    ]


def _matching_line(
    catalog: Catalog, match: Match, pattern: str | None, redact: Redactor
) -> Excerpt:
    """Of a record that embeds a trace, the line that matched, clipped around the match."""
    entry, row = catalog.entries[match.file], match.rows[0]
    raw = row.raw.decode(errors="replace")
    reader = LineReader(catalog.rules, entry.layout)
    text, focus = redact(with_its_time(reader.read(raw))), None
    if pattern:
        with contextlib.suppress(regex.error, TimeoutError):
            found = regex.search(pattern, text, timeout=0.05)
            if not found:  # It matched a field that is not usually shown.
                whole = redact(redact.stored(raw, reader))
                text = whole if (found := regex.search(pattern, whole, timeout=0.05)) else text
            focus = found.start() if found else None
    start = text.rfind("\n", 0, focus or 0) + 1
    line = text[start:].partition("\n")[0]
    return Excerpt(
        one_line(entry.source.name),
        row.number,
        clip(line, LINE_CHARS, focus and focus - start),
        "hit",
    )
