"""The work done on every chunk: its text in, a table of its events out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from logscout.model import Level
from logscout.notices import Gravity, Notice
from logscout.parse.page import Page
from logscout.parse.stamps import Clock
from logscout.rules.loader import Rules
from logscout.scan.blocks import find_events
from logscout.scan.book import Book, Readings, book_for
from logscout.scan.crowding import thin
from logscout.scan.hiding import without_spread_secrets
from logscout.scan.jobs import Job
from logscout.scan.measures import read_durations, read_ids
from logscout.scan.recipes import Column, Variant
from logscout.scan.shapes import Arrays, Ints, Mask, Shapes, distinct
from logscout.scan.times import REACH_BYTES, times_of

# A position is a file's index and a record's number within it, as one integer.
RECORD_BITS = 40
SAMPLED_LINES = 2000


@dataclass(frozen=True)
class Reading:
    """How every chunk of one scan is read."""

    rules: Rules
    zone: tzinfo | None
    large: bool  # Only then is it worth losing one-off words for speed.
    redact: bool


@dataclass(frozen=True)
class Events:
    columns: Arrays
    variants: dict[int, Variant]  # By key, and more than these events need.
    notices: list[Notice]
    # For a caller that wants the events' text.
    data: bytes  # The shapes' own copy may have had words blanked.
    shapes: Shapes
    readings: Readings
    pieces: Ints  # Of each line.
    starts_event: Mask


def extract_events(job: Job, pages: Sequence[Page], reading: Reading) -> Events:
    """Positions count from each chunk's first record, as do the times of untimed events."""
    book = book_for(reading.rules, job.layout, reading.zone)
    texts = [page.data for page in pages]
    data, shapes, readings = _read_lines(texts, book, reading)
    # Looking through the recipes for a mark is far cheaper than looking through the text.
    if reading.redact and readings.having(Column.SPREAD_MARK) is not None:
        hidden = [without_spread_secrets(page, book.reader).data for page in pages]
        if hidden != texts:
            data, shapes, readings = _read_lines(texts := hidden, book, reading)
    bounds = np.searchsorted(shapes.starts, np.cumsum([0, *map(len, texts)]))
    pieces = np.repeat(np.arange(len(pages)), np.diff(bounds))
    keys, levels = find_events(shapes, readings, pieces, book)
    parts = [(piece.chunk, page) for piece, page in zip(job.pieces, pages, strict=True)]
    times, clocks, notices = times_of(shapes, readings, book, parts, bounds)

    previous = np.zeros(len(shapes), np.int64)
    if not reading.large or _ids_repeat(shapes, readings):
        previous = _previous_steps(shapes, readings, keys, times, pieces)
    traces = read_ids(shapes, readings, Column.TRACE, only=np.flatnonzero(levels >= Level.WARN))
    own = np.zeros(len(shapes), np.bool_)
    for piece, page, bound in zip(job.pieces, pages, bounds, strict=False):
        own[bound + page.first_after(piece.repeated_lines) : bound + page.last] = True
    heads = np.flatnonzero(own & (keys != 0))
    counts = np.diff(np.searchsorted(heads, bounds))
    records = heads - np.repeat(bounds[:-1] + [page.first for page in pages], counts)
    files, logs, baselines = np.array([piece[:3] for piece in job.pieces], np.int64).T
    clocks = clocks[heads].astype(np.int8)
    columns: Arrays = {
        "variant": keys[heads],
        "log": np.repeat(logs.astype(np.int32), counts),
        "before": np.repeat(baselines.astype(np.bool_), counts),
        "clock": clocks,
        "time": np.where(clocks == Clock.NONE, records, times[heads]),
        "position": np.repeat(files << RECORD_BITS, counts) + records,
        "duration": read_durations(shapes, readings)[heads],
        "trace": traces[heads],
        "previous": previous[heads],
        "head": heads,
    }
    notices += [notice for page in pages for notice in page.notices]
    if readings.having(Column.FLAWED) is not None:
        flawed = np.flatnonzero(readings[Column.FLAWED] > 0)
        for piece, recipe in zip(pieces[flawed], readings.recipes_of(flawed), strict=True):
            notices.append(
                Notice(Gravity.MISREAD, job.pieces[piece].chunk.source.name, recipe.flaw)
            )
    return Events(
        columns, book.variants, sorted(set(notices)), data, shapes, readings, pieces, keys != 0
    )


def _read_lines(texts: list[bytes], book: Book, reading: Reading) -> tuple[bytes, Shapes, Readings]:
    data = b"".join(texts)
    shapes = thin(Shapes(data), reading.rules) if reading.large else Shapes(data)
    return data, shapes, book.read(shapes)


def _ids_repeat(shapes: Shapes, readings: Readings) -> bool:
    """Where each request logs one line there are no steps, which the first lines show."""
    ids = read_ids(shapes, readings, Column.STEP, only=np.arange(min(len(shapes), SAMPLED_LINES)))
    ids = ids[:SAMPLED_LINES]
    return len(distinct(ids[ids != 0])[0]) < int(np.count_nonzero(ids))


def _previous_steps(
    shapes: Shapes, readings: Readings, keys: Ints, times: Ints, pieces: Ints
) -> Ints:
    """For each event, the variant of the one above it in the same request and service, or 0.

    It is negated where that one is later in time, as in a log written newest first.
    """
    previous = np.zeros(len(shapes), np.int64)
    if readings.having(Column.STEP) is None:
        return previous
    ids = read_ids(shapes, readings, Column.STEP)
    lines = np.flatnonzero((ids != 0) & (keys != 0))
    firsts, requests = distinct((ids + (readings[Column.SERVICE] + pieces).view(np.uint64))[lines])
    if len(firsts) == len(lines):
        return previous
    order = np.argsort(requests, kind="stable")
    above, below = lines[order[:-1]], lines[order[1:]]
    linked = np.diff(requests[order]) == 0
    linked &= shapes.starts[below] - shapes.starts[above] <= REACH_BYTES
    above, below = above[linked], below[linked]
    previous[below] = np.where(times[above] > times[below], -keys[above], keys[above])
    return previous
