"""Goes back to a position in the logs for the lines around it."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from logscout.parse.classify import Line
from logscout.parse.lines import LineReader
from logscout.parse.page import Page, read_page
from logscout.parse.spread import safe_window
from logscout.read.chunks import Chunk, chunks_of
from logscout.read.sources.source import SourceChanged
from logscout.scan.events import Events, Reading, events_of_pages
from logscout.scan.hiding import marked_lines
from logscout.scan.kernel.tables import RECORD_BITS, Ints
from logscout.scan.shape_cache import shape_cache_for
from logscout.summary.summary import Summary

Place = TypeVar("Place", int, Ints)


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    position: int
    number: int  # The physical line, from 1.
    raw: bytes  # Not redacted.
    line: Line
    writer: int


def file_of(position: Place) -> Place:
    return position >> RECORD_BITS


def record_of(position: int) -> int:
    return position & ((1 << RECORD_BITS) - 1)


def start_of(file: int) -> int:
    return file << RECORD_BITS


def rows_of(events: Events, lines: Iterable[int], numbers: Iterable[int], origin: int) -> list[Row]:
    """`origin` is the position of the events' first line."""
    writers = events.blocks.writers
    return [
        Row(origin + at, number, events.shapes.line(at), events.meaning(at).line, int(writers[at]))
        for at, number in zip(lines, numbers, strict=True)
    ]


class LineFetcher:
    """Ask in order of position: a compressed file has to be read again to go back in it."""

    def __init__(self, summary: Summary) -> None:
        self._summary, self._catalog = summary, summary.catalog
        self._page: tuple[int, int, Page] | None = None
        self._chunks: Iterator[tuple[int, Chunk]] = iter(())

    def reader(self, file: int) -> LineReader:
        return LineReader(self._catalog.rules, self._catalog.entries[file].layout)

    def line_number(self, position: int) -> int:
        if self._summary.extents[file_of(position)].reframed:
            page, index, lines_above = self._find(position)
            return lines_above + page.line(index) + 1
        return record_of(position) + 1

    def raw(self, position: int) -> str:
        page, index, _ = self._find(position)
        return self._window(position, page, range(index, index + 1)).text(0)

    def around(self, position: int, before: int, after: int) -> list[Row]:
        """Fewer rows come where the file, or the text that its chunk carries, ends."""
        page, index, lines_above = self._find(position)
        wanted = range(max(0, index - before), min(len(page), index + after + 1))
        catalog = self._catalog
        cache = shape_cache_for(catalog.rules, catalog.entries[file_of(position)].layout)
        reading = Reading(catalog.rules, catalog.zone, catalog.options.redact)
        events = events_of_pages([self._window(position, page, wanted)], cache, reading)
        numbers = (lines_above + page.line(at) + 1 for at in wanted)
        return rows_of(events, range(len(wanted)), numbers, position - index + wanted.start)

    def _window(self, position: int, page: Page, wanted: range) -> Page:
        if not self._catalog.options.redact:
            return page.window(wanted)
        return safe_window(page, wanted, self.reader(file_of(position)), marked_lines)

    def between(self, start: int, stop: int) -> list[Row]:
        rows: list[Row] = []
        while start < stop:
            rows += self.around(start, 0, stop - start - 1)
            start = rows[-1].position + 1
        return rows

    def _find(self, position: int) -> tuple[Page, int, int]:
        file, record = file_of(position), record_of(position)
        extent = self._summary.extents[file]
        chunk = bisect.bisect_right(extent.records, record) - 1
        if not (self._page and self._page[:2] == (file, chunk)):
            self._page = file, chunk, self._read(file, chunk)
        page = self._page[2]
        if page.last - page.first != extent.records[chunk + 1] - extent.records[chunk]:
            raise SourceChanged(self._catalog.entries[file].source.name)
        return page, page.first + record - extent.records[chunk], extent.lines[chunk]

    def _read(self, file: int, wanted: int) -> Page:
        source, options = self._catalog.entries[file].source, self._catalog.options
        if not (self._page and self._page[0] == file and self._page[1] < wanted):
            self._chunks = enumerate(chunks_of(source, options.chunk_bytes))
        chunk = next(chunk for index, chunk in self._chunks if index == wanted)
        return read_page(chunk, self.reader(file))
