"""Finds the lines that match a regular expression, a chunk at a time."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logscout.evidence.excerpts import event_rows
from logscout.evidence.redact import Redactor, unnumbered
from logscout.model import Level
from logscout.notices import Notice
from logscout.parse.lines import LineReader
from logscout.parse.page import Page, read_page
from logscout.query.matching import Matcher, matcher_for, names_placeholder
from logscout.scan.book import Book, book_for
from logscout.scan.catalog import Catalog
from logscout.scan.crowding import thin
from logscout.scan.extract import Reading
from logscout.scan.jobs import Job, Piece, jobs_of, run_in_order
from logscout.scan.recipes import Column, Variant
from logscout.scan.shapes import Ints, Shapes
from logscout.scan.times import times_of
from logscout.summary.line_fetcher import Row, read_rows
from logscout.summary.period import Period
from logscout.summary.scanner import reading_of

EVENT_LINES = 120


@dataclass(frozen=True)
class Query:
    matcher: Matcher
    reading: Reading
    period: Period | None
    examples: int  # Kept of each variant in each chunk.
    whole_events: bool


@dataclass(frozen=True)
class Match:
    file: int
    log: int
    clock: int
    time: int
    rows: list[Row]  # The matching line, and for a failure the rest of its event.


@dataclass(frozen=True)
class Matches:
    """Those of one variant in one chunk."""

    variant: Variant
    count: int
    examples: list[Match]


def find_matches(
    catalog: Catalog,
    pattern: str,
    period: Period | None,
    redact: Redactor,
    examples: int,
    whole_events: bool,
    notices: set[Notice],
) -> Iterator[Matches]:
    options, placeholder = catalog.options, unnumbered if redact.enabled else None
    if redact.enabled and names_placeholder(pattern):
        # Placeholders get their numbers in the order in which they are met.
        options, placeholder = replace(options, workers=1, cluster=None), redact.placeholder
    matcher = matcher_for(pattern, catalog.rules, placeholder)
    query = Query(matcher, reading_of(catalog), period, examples, whole_events)
    lines_above = [0] * len(catalog.entries)
    for results in run_in_order(functools.partial(_search_job, query), jobs_of(catalog), options):
        for file, lines, said, found in results:
            for matches in found:
                for match in matches.examples:
                    match.rows[:] = [
                        replace(row, number=row.number + lines_above[file]) for row in match.rows
                    ]
                yield matches
            lines_above[file] += lines
            notices.update(said)


def _search_job(query: Query, job: Job) -> list[tuple[int, int, tuple[Notice, ...], list[Matches]]]:
    reading = query.reading
    reader = LineReader(reading.rules, job.layout)
    pages, hits = query.matcher.match([read_page(p.chunk, reader) for p in job.pieces], reader)
    indexes, results, origin = hits["index"].to_numpy().astype(np.int64), [], 0
    for piece, page in zip(job.pieces, pages, strict=True):
        first = page.first_after(piece.repeated_lines)
        low, high = np.searchsorted(indexes, [origin + first, origin + page.last])
        found = []
        if high > low:
            book = book_for(reading.rules, job.layout, reading.zone)
            found = _describe(
                query, piece, page, indexes[low:high] - origin, hits["line"][low:high], book
            )
        results.append((piece.file, page.line_count, page.notices, found))
        origin += len(page) if len(pages) > 1 and len(hits) else 0
    return results


def _describe(
    query: Query, piece: Piece, page: Page, indexes: Ints, texts: pl.Series, book: Book
) -> list[Matches]:
    # An untimed line takes its neighbour's time, so to place it the whole chunk must be read.
    whole = query.period is not None or query.whole_events
    shapes = Shapes(page.data if whole else (texts.str.join("\n")[0] + "\n").encode())
    shapes = thin(shapes, book.rules) if query.reading.large else shapes
    readings = book.read(shapes)
    lines = indexes if whole else np.arange(len(indexes))
    times = clocks = np.zeros(len(shapes), np.int64)
    if whole:
        bounds = np.array([0, len(shapes)])
        times, clocks, _ = times_of(shapes, readings, book, [(piece.chunk, page)], bounds)
    found = {"index": indexes, "line": lines, "time": times[lines], "clock": clocks[lines]}
    found |= {"log": np.full(len(lines), piece.log), "before": np.zeros(len(lines), np.bool_)}
    if query.period:
        found = query.period.select(found)
    table = (
        pl.DataFrame(found)
        .with_columns(variant=readings[Column.VARIANT][found["line"]])
        .filter(~pl.col("before"))
    )
    groups = table.group_by("variant", maintain_order=True).agg(
        pl.len(), pl.col("index", "line", "time", "clock").head(query.examples)
    )
    matches = []
    for _, count, *columns in groups.rows():
        examples: list[Match] = []
        recipes = readings.recipes_of(np.array(columns[1]))
        for index, _, time, clock, recipe in zip(*columns, recipes, strict=True):
            rows = [
                Row(index, page.line(index) + 1, page.slice(index, index + 1)[:-1], recipe.line, 0)
            ]
            if query.whole_events and recipe.line.level >= Level.WARN and len(examples) < 3:
                rows = event_rows(
                    read_rows(page, range(index, min(index + EVENT_LINES, len(page))), book, 0, 0)
                )
            examples.append(Match(piece.file, piece.log, clock, time, rows))
        matches.append(Matches(recipes[0].variant, count, examples))
    return matches
