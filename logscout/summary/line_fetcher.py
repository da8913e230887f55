"""Goes back to a position in the logs for the lines around it."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logscout.parse.classify import Line
from logscout.parse.lines import LineReader
from logscout.parse.page import Page, read_page
from logscout.read.chunks import Chunk, chunks_of
from logscout.read.sources.source import SourceChanged
from logscout.scan.blocks import writers_of
from logscout.scan.book import Book, book_for
from logscout.scan.extract import RECORD_BITS
from logscout.scan.hiding import without_spread_secrets
from logscout.scan.shapes import Shapes
from logscout.summary.summary import Summary


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    position: int
    number: int  # The physical line, from 1.
    raw: bytes  # Not redacted.
    line: Line
    writer: int


def file_of(position: int) -> int:
    return position >> RECORD_BITS


def record_of(position: int) -> int:
    return position & ((1 << RECORD_BITS) - 1)


def start_of(file: int) -> int:
    return file << RECORD_BITS


def read_rows(page: Page, wanted: range, book: Book, origin: int, lines_above: int) -> list[Row]:
    """`origin` is the position of the page's first record, overlap included."""
    shapes = Shapes(page.slice(wanted.start, wanted.stop))
    readings = book.read(shapes)
    recipes = readings.recipes_of(np.arange(len(shapes)))
    writers = writers_of(shapes, readings, np.zeros(len(shapes), np.int64)).tolist()
    return [
        Row(origin + at, lines_above + page.line(at) + 1, raw, recipe.line, writer)
        for at, raw, recipe, writer in zip(
            wanted, shapes.data.split(b"\n"), recipes, writers, strict=False
        )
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
        return page.text(index)

    def around(self, position: int, before: int, after: int) -> list[Row]:
        """Fewer rows come where the file, or the text that its chunk carries, ends."""
        page, index, lines_above = self._find(position)
        catalog = self._catalog
        book = book_for(catalog.rules, catalog.entries[file_of(position)].layout, catalog.zone)
        wanted = range(max(0, index - before), min(len(page), index + after + 1))
        return read_rows(page, wanted, book, position - index, lines_above)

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
        page = read_page(chunk, self.reader(file))
        return without_spread_secrets(page, self.reader(file)) if options.redact else page
