"""One pass over a catalog's chunks, adding up what each holds."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from logscout.notices import Notice
from logscout.parse.lines import LineReader
from logscout.parse.page import read_page
from logscout.read.chunks import chunks_of
from logscout.scan.catalog import Catalog
from logscout.scan.extract import Reading, extract_events
from logscout.scan.jobs import Job, Piece, run_in_order
from logscout.scan.recipes import Variant
from logscout.summary.aggregator import Counts, Tally, Widths, count_events
from logscout.summary.clocks import Clocks, line_up
from logscout.summary.period import Period, read_period

LARGE_BYTES = 16 << 20
SURVEY_BYTES = 512 << 10
Progress = Callable[[int], None]  # Called with the bytes of text read so far.


class Size(NamedTuple):
    """What one chunk holds."""

    file: int
    lines: int
    records: int
    bytes: int
    reframed: bool  # Its records are not simply its lines.


@dataclass
class Extent:
    """Where each chunk of one file starts. The last entries are the file's totals."""

    lines: list[int] = field(default_factory=lambda: [0])
    records: list[int] = field(default_factory=lambda: [0])
    reframed: bool = False

    def add(self, size: Size) -> None:
        self.lines.append(self.lines[-1] + size.lines)
        self.records.append(self.records[-1] + size.records)
        self.reframed |= size.reframed


@dataclass(frozen=True)
class Partial:
    counts: Counts
    variants: dict[int, Variant]
    sizes: list[Size]
    notices: list[Notice]


@dataclass(frozen=True)
class Sweep:
    tally: Tally
    cells: pl.DataFrame
    steps: pl.DataFrame
    traces: pl.DataFrame
    extents: list[Extent]
    text_bytes: int
    notices: list[Notice]


def reading_of(catalog: Catalog) -> Reading:
    # Compressed text is reckoned at ten times its size.
    size = sum(e.source.size * (10 if e.source.streamed else 1) for e in catalog.entries)
    return Reading(catalog.rules, catalog.zone, size > LARGE_BYTES, catalog.options.redact)


def count_job(reading: Reading, period: Period | None, task: tuple[Job, Widths]) -> Partial:
    job, widths = task
    reader = LineReader(reading.rules, job.layout)
    pages = [read_page(piece.chunk, reader) for piece in job.pieces]
    events = extract_events(job, pages, reading)
    columns = period.select(events.columns) if period else events.columns
    sizes = [
        Size(
            file,
            page.line_count,
            page.last - page.first,
            chunk.stop - chunk.start,
            page.lines is not None,
        )
        for (file, _, _, chunk, _), page in zip(job.pieces, pages, strict=True)
    ]
    counts = count_events(columns, widths)
    variants = {key: events.variants[key] for key in set(counts.cells["variant"].tolist())}
    return Partial(counts, variants, sizes, events.notices)


def sweep(
    catalog: Catalog, jobs: Iterable[Job], period: Period | None, progress: Progress | None = None
) -> Sweep:
    tally, extents = Tally(catalog.rules), [Extent() for _ in catalog.entries]
    notices: dict[Notice, None] = {}
    text_bytes = 0
    work = functools.partial(count_job, reading_of(catalog), period)
    for partial in run_in_order(work, ((job, tally.widths) for job in jobs), catalog.options):
        # A later chunk of a file is always a job by itself.
        partial.counts.move(extents[partial.sizes[0].file].records[-1])
        tally.add(partial.counts, partial.variants)
        for size in partial.sizes:
            extents[size.file].add(size)
            text_bytes += size.bytes
        notices.update(dict.fromkeys(partial.notices))
        if progress:
            progress(text_bytes)
    counts = tally.merged()
    cells, steps, traces = map(pl.DataFrame, (counts.cells, counts.steps, counts.traces))
    return Sweep(tally, cells, steps, traces, extents, text_bytes, sorted(notices))


def survey(catalog: Catalog) -> Clocks:
    """Line the logs up from the two ends of each file, without reading what lies between."""

    def ends() -> Iterator[Job]:
        for file, entry in enumerate(catalog.entries):
            chunks = chunks_of(entry.source, SURVEY_BYTES)
            for chunk in [next(chunks), *deque(chunks, maxlen=2)]:
                yield Job(entry.layout, (Piece(file, entry.log, entry.baseline, chunk),))

    return line_up(sweep(catalog, ends(), None).cells, catalog)


def period_of(catalog: Catalog) -> Period | None:
    options = catalog.options
    return read_period(options, survey(catalog)) if options.since or options.until else None
