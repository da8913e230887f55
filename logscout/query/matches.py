"""The sink of search and trace: finds the lines that match, a batch at a time."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logscout.evidence.redact import Redactor, unnumbered
from logscout.model import Level
from logscout.query.matching import Matcher, matcher_for, names_placeholder
from logscout.scan.batches import Batch, batches_of
from logscout.scan.events import Events, Reading, read_events
from logscout.scan.kernel.tables import Ints
from logscout.scan.workers import run_in_order
from logscout.summary.line_fetcher import Row, rows_of
from logscout.summary.narrowing import pieces_to_ask
from logscout.summary.period import Period
from logscout.summary.summary import Summary

EVENT_LINES = 120
WHOLE_EVENTS = 3  # Of each variant in each batch.


@dataclass(frozen=True)
class Query:
    matcher: Matcher
    reading: Reading
    period: Period | None
    examples: int  # Kept of each variant.
    whole_events: bool
    complete: set[tuple[int, int]]  # The variants and logs of which earlier batches gave enough.


@dataclass(frozen=True)
class Match:
    file: int
    log: int
    clock: int
    time: int
    rows: list[Row]  # The matching line, and for a failure the rest of its event.


@dataclass(frozen=True)
class Matches:
    """Those in one batch that lie in events of one variant and one log."""

    variant: int
    log: int
    count: int
    examples: list[Match]


def find_matches(
    summary: Summary, pattern: str, redact: Redactor, examples: int, whole_events: bool
) -> Iterator[Matches]:
    catalog, scan = summary.catalog, summary.scan
    options, placeholder = catalog.options, unnumbered if redact.enabled else None
    if redact.enabled and names_placeholder(pattern):
        # Placeholders get their numbers in the order in which they are met.
        options, placeholder = replace(options, workers=1, cluster=None), redact.placeholder
    matcher = matcher_for(pattern, catalog.rules, placeholder)
    query = Query(matcher, scan.reading(catalog), summary.period, examples, whole_events, set())
    batches = batches_of(catalog, pieces_to_ask(catalog, scan, summary.period))
    tasks = ((batch, scan.lines_above(batch), scan.is_as_written(batch)) for batch in batches)
    for found in run_in_order(functools.partial(_search_batch, query), tasks, options):
        query.complete.update((m.variant, m.log) for m in found if len(m.examples) == examples)
        yield from found


def _search_batch(query: Query, task: tuple[Batch, list[int], bool]) -> list[Matches]:
    batch, lines_above, as_written = task
    texts = [piece.chunk.read_bytes() for piece in batch.pieces]
    if as_written and not any(query.matcher.may_match(text, batch.layout) for text in texts):
        return []
    events = read_events(batch, query.reading, texts)
    sides = query.period.sides(events) if query.period else events.own
    lines = query.matcher.match(events, np.flatnonzero(sides == 1).astype(np.int32))
    if not len(lines):
        return []
    columns, numbers = events.columns, events.line_numbers(lines_above)
    files, heads = events.by_line([piece.file for piece in batch.pieces]), columns.heads[lines]
    table = {"line": lines, "log": events.by_line(events.pages["log"])[lines]}
    groups = (
        pl.DataFrame({**table, "variant": columns.variants[heads] * (heads >= 0)})
        .group_by("variant", "log", maintain_order=True)
        .agg(pl.len(), pl.col("line").head(query.examples))
    )
    found = []
    for variant, log, count, wanted in groups.rows():
        examples = []
        for index, line in enumerate(() if (variant, log) in query.complete else wanted):
            whole = query.whole_events and index < WHOLE_EVENTS
            rows = _event_from(events, line, numbers, EVENT_LINES if whole else 1)
            when = int(columns.clocks[line]), int(columns.times[line])
            examples.append(Match(int(files[line]), log, *when, rows))
        found.append(Matches(variant, log, count, examples))
    return found


def _event_from(events: Events, line: int, numbers: Ints, most: int) -> list[Row]:
    """The line, and if it tells of a failure, the lines of its event that come after it."""
    heads, lines = events.columns.heads, [line]
    failing = events.meaning(line).line.level >= Level.WARN
    while (
        failing
        and len(lines) < most
        and (following := int(events.blocks.following[lines[-1]])) >= 0
    ):
        if heads[following] != heads[line]:
            break
        lines.append(following)
    return rows_of(events, lines, numbers[lines].tolist(), 0)
