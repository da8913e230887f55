"""A scan's unit of work: a few batches in a row, read and counted together."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from logscout.parse.stamps import Clock
from logscout.scan.batches import Batch, Piece, batches_of
from logscout.scan.catalog import Catalog
from logscout.scan.events import Events, Reading, read_events
from logscout.scan.kernel.tables import RECORD_BITS, Bytes
from logscout.scan.understanding import tally
from logscout.summary.counter import Counted, Counter, Hints
from logscout.summary.extent import ChunkFacts, Extent, is_tail

# Neighbouring chunks share most of their buckets, so a longer job leaves fewer rows to merge.
MAX_BATCHES = 32
MAX_STREAM_BATCHES = 2  # Their text waits in memory.
Sides = Callable[[Events, Batch], Bytes]  # As Counter.add takes them.


@dataclass(frozen=True)
class Job:
    batches: tuple[Batch, ...]
    hints: Hints
    records_above: int | None  # In its first file. None until the jobs before it are done.


@dataclass(frozen=True)
class Done:
    pieces: list[tuple[int, int]]  # Each one's file and number.
    chunks: list[ChunkFacts]
    # None if it has events with no time, which go by record numbers that were not yet known.
    counted: Counted | None
    is_placed: bool

    def place(self, records_above: int) -> None:
        """Number its records from the start of their file."""

        def moved(table: pl.DataFrame) -> pl.DataFrame:
            return table.with_columns(pl.col("^(first_at|last_at|position)$") + records_above)

        if self.counted and not self.is_placed:
            self.counted.parts[:] = [part.each(moved) for part in self.counted.parts]


def jobs_of(
    catalog: Catalog, pieces: Iterable[Piece], extents: Sequence[Extent], hints: Callable[[], Hints]
) -> Iterator[Job]:
    """A job is all of tails or of none."""

    def job_of(batches: list[Batch]) -> Job:
        first = batches[0].pieces[0]
        above = extents[first.file].records[first.number : first.number + 1]
        return Job(tuple(batches), hints(), above[0] if above else None)

    made = 0
    for _, alike in itertools.groupby(pieces, lambda piece: is_tail(piece.chunk)):
        batches: list[Batch] = []
        for batch in batches_of(catalog, alike):
            if batches and (
                len(batches) >= _most_batches(batch, made) or not _follows(batches[-1], batch)
            ):
                yield job_of(batches)
                batches, made = [], made + 1
            batches.append(batch)
        yield job_of(batches)


def all_sides(events: Events, batch: Batch) -> Bytes:
    if not any(piece.baseline for piece in batch.pieces):
        return events.own
    return (events.own * events.by_line([1 + piece.baseline for piece in batch.pieces])).astype(
        np.uint8
    )


def do_job(reading: Reading, sides_of: Sides, job: Job) -> Done:
    counter: Counter | None = Counter(job.hints)
    records = {job.batches[0].pieces[0].file: job.records_above or 0}
    pieces, chunks = [], []
    for batch in job.batches:
        events = read_events(batch, reading)
        sides, timed = sides_of(events, batch), events.columns.clocks != Clock.NONE
        found = events.cache.found.take(events.columns.plans)
        skipped = events.pages["own"] - events.first_records
        for page, piece, size, skip in zip(
            events.pages, batch.pieces, events.sizes, skipped, strict=True
        ):
            page["position"] = (piece.file << RECORD_BITS) + records.get(piece.file, 0) + skip
            records[piece.file] = records.get(piece.file, 0) + size.records
            own = slice(page["own"], page["own_end"])
            times = events.columns.times[own]
            if not timed[own].all():
                times = times[timed[own]]
                counter = None if job.records_above is None else counter
            name = piece.chunk.source.name
            pieces.append((piece.file, piece.number))
            chunks.append(
                ChunkFacts(
                    size,
                    (int(times.min()), int(times.max())) if len(times) else None,
                    tuple({notice for notice in events.notices if notice.subject in ("", name)}),
                    is_tail(piece.chunk),
                    events.depends_on_file,
                    tally(found[own], events.columns.variants[own]),
                )
            )
        if counter:
            counter.add(events, sides)
    return Done(
        pieces, chunks, counter.counted() if counter else None, job.records_above is not None
    )


def _most_batches(batch: Batch, jobs_made: int) -> int:
    """The first jobs are short so that hints come soon, and the last so that all end together."""
    chunk = batch.pieces[0].chunk
    if chunk.text:
        return MAX_STREAM_BATCHES
    return min(
        jobs_made, (chunk.source.size - chunk.stop) // chunk.most_bytes // 3 + 1, MAX_BATCHES
    )


def _follows(earlier: Batch, later: Batch) -> bool:
    last, first = earlier.pieces[-1], later.pieces[0]
    in_a_row = (last.file, last.number + 1) == (first.file, first.number)
    return in_a_row and len(earlier.pieces) == 1
