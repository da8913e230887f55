"""Finds the lines that match a regular expression, a chunk at a time."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logscout.evidence.excerpts import event_rows
from logscout.model import Level, LogscoutError
from logscout.parse.lines import LineReader
from logscout.parse.page import Page, read_page
from logscout.rules.loader import Rules
from logscout.rules.secrets import replace_secrets, secret_screen
from logscout.scan.book import Book, book_for
from logscout.scan.catalog import Catalog
from logscout.scan.crowding import thin
from logscout.scan.extract import Reading, lend_times
from logscout.scan.jobs import Job, Piece, jobs_of, run_in_order
from logscout.scan.measures import read_times
from logscout.scan.passages import Row, read_rows
from logscout.scan.period import Period
from logscout.scan.recipes import Column, Variant
from logscout.scan.shapes import Ints, Shapes
from logscout.scan.sweep import reading_of

MAX_PATTERN_CHARS = 1000
EVENT_LINES = 120
_HIDDEN = "\U000f0000"  # Stands for a secret while matching.


@dataclass(frozen=True)
class Query:
    pattern: str
    reading: Reading
    period: Period | None
    redact: bool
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


def check_pattern(pattern: str) -> None:
    """polars' engine takes time in proportion to the text, and refuses what it cannot so run."""
    if not pattern or len(pattern) > MAX_PATTERN_CHARS:
        raise LogscoutError(f"give a regular expression of 1 to {MAX_PATTERN_CHARS} characters")
    # Large counted repeats compile, but run a thousand times slower.
    if sum(
        map(int, re.findall(r"(?<!\\)\{(?:\d{1,9},)?(\d{1,9}),?\}", pattern))
    ) > 300 or re.search(r"\d\}\)*\{\d{2}", pattern):
        raise LogscoutError("the regular expression repeats too much: use * or + in place of {n}")
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        reason = (
            str(error).strip().split("\n\nThis error")[0].splitlines()[-1].removeprefix("error: ")
        )
        raise LogscoutError(f"cannot search for that regular expression: {reason}") from None


def find_matches(
    catalog: Catalog,
    pattern: str,
    period: Period | None,
    examples: int,
    whole_events: bool,
    notices: set[str],
) -> Iterator[Matches]:
    check_pattern(pattern)
    query = Query(
        pattern, reading_of(catalog), period, catalog.options.redact, examples, whole_events
    )
    lines_above = [0] * len(catalog.entries)
    for results in run_in_order(
        functools.partial(_search_job, query), jobs_of(catalog), catalog.options
    ):
        for file, lines, said, found in results:
            for matches in found:
                for match in matches.examples:
                    match.rows[:] = [
                        replace(row, number=row.number + lines_above[file]) for row in match.rows
                    ]
                yield matches
            lines_above[file] += lines
            notices.update(said)


def _search_job(query: Query, job: Job) -> list[tuple[int, int, tuple[str, ...], list[Matches]]]:
    reading = query.reading
    reader = LineReader(reading.rules, job.layout)
    pages = [read_page(piece.chunk, reader, query.redact) for piece in job.pieces]
    # The empty first line keeps polars from taking the text for a compressed file.
    text = (
        pl.scan_lines(b"".join([b"\n", *(page.data for page in pages)])).slice(1).with_row_index()
    )
    hits = text.filter(pl.col("line").str.contains(query.pattern)).collect()
    if query.redact and len(hits):
        hits = _without_secret_matches(hits, query.pattern, reader, reading.rules)
    indexes, results, origin = hits["index"].to_numpy().astype(np.int64), [], 0
    for piece, page in zip(job.pieces, pages, strict=True):
        low, high = np.searchsorted(indexes, [origin + page.first, origin + page.last])
        found = []
        if high > low:
            book = book_for(reading.rules, job.layout, reading.zone)
            found = _describe(
                query, piece, page, indexes[low:high] - origin, hits["line"][low:high], book
            )
        results.append((piece.file, page.line_count, page.notices, found))
        origin += len(page) if len(pages) > 1 and len(hits) else 0
    return results


def _without_secret_matches(
    hits: pl.DataFrame, pattern: str, reader: LineReader, rules: Rules
) -> pl.DataFrame:
    """Keep a line only if it matches outside its secrets, so that no search can test a guess."""
    screen = secret_screen(rules)
    # In a table, what marks a value as secret may be its column's name.
    named = pl.Series(["=".join(reader.layout.columns) + "="]).str.contains(screen)[0]
    suspects = (
        hits
        if named and reader.layout.columns
        else hits.filter(pl.col("line").str.contains(screen))
    )

    def hide(line: str) -> str:
        hidden = replace_secrets(line, rules, lambda label, secret: _HIDDEN)
        if reader.layout.columns or "\\" in line:
            shown = reader.read(line).text
            # A secret that only the parsed record reveals: search what would be shown instead.
            if (as_shown := replace_secrets(shown, rules, lambda label, secret: _HIDDEN)) != shown:
                return as_shown
        return hidden

    found = pl.Series(list(map(hide, suspects["line"])), dtype=pl.String).str.extract_all(pattern)
    clear = found.list.eval(~pl.element().str.contains(_HIDDEN, literal=True)).list.any()
    return hits.join(suspects.filter(~clear), "index", "anti", maintain_order="left")


def _describe(
    query: Query, piece: Piece, page: Page, indexes: Ints, texts: pl.Series, book: Book
) -> list[Matches]:
    # An untimed line takes its neighbour's time, so to place it the whole chunk must be read.
    whole = query.period is not None or query.whole_events
    shapes = Shapes(page.data if whole else (texts.str.join("\n")[0] + "\n").encode())
    shapes = thin(shapes, book.rules) if query.reading.large else shapes
    readings = book.read(shapes)
    times, clocks, _ = read_times(shapes, readings, book)
    lines = indexes if whole else np.arange(len(indexes))
    if whole:
        lend_times(times, clocks, np.zeros(len(times), np.int64), shapes.starts)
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
