"""The one reader: a batch of chunks in, a table of their events out."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np

from logscout.notices import Gravity, Notice
from logscout.parse.page import Page, read_page, sees_start
from logscout.parse.pieces import PIECE_BYTES
from logscout.read.chunks import SPARE, Text
from logscout.rules.loader import Rules
from logscout.scan.batches import Batch
from logscout.scan.hiding import without_spread_secrets
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import PAGE, Blocks, Bytes, Columns, Flag, Index, Ints, Pages
from logscout.scan.plans import Sample
from logscout.scan.rare_words import Vocabulary, shapes_of
from logscout.scan.shape_cache import Meaning, ShapeCache, Untidy, first_of_each, shape_cache_for
from logscout.scan.shapes import Shapes
from logscout.scan.times import place_in_time


@dataclass(frozen=True)
class Reading:
    """How every chunk of one scan is read."""

    rules: Rules
    zone: tzinfo | None
    redact: bool
    vocabulary: Vocabulary | None = None  # Only where the logs have too many shapes.
    may_refuse: bool = False  # Their shapes are not counted yet, so a crowd raises Crowded.


class Size(NamedTuple):
    """What one chunk holds."""

    lines: int
    records: int
    bytes: int
    reframed: bool  # Its records are not simply its lines.
    checksum: int
    as_written: bool = False  # It needed no preparing.


@dataclass
class Events:
    """The lines of some chunks, overlaps included. An event is known by its first line."""

    shapes: Shapes
    cache: ShapeCache
    pages: Pages
    columns: Columns
    blocks: Blocks
    flags: Flag  # That any of the lines has.
    sizes: list[Size] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    numbers: list[Ints | None] = field(default_factory=list)  # As Page.lines, for each page.
    depends_on_file: bool = False  # What the rest of a file holds decided some line's time.
    _samples: dict[int, Sample] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.shapes)

    def meaning(self, line: int) -> Meaning:
        return self.cache.meanings[int(self.columns.plans[line])]

    def sample(self, line: int) -> Sample:
        """Some line with the same plan, parsed."""
        if (plan := int(self.columns.plans[line])) not in self._samples:
            self._samples[plan] = Sample.of(self.shapes, line, self.cache.reader)
        return self._samples[plan]

    def by_line(self, values: Sequence[int] | Ints) -> Ints:
        """Each page's value for each of its lines."""
        return np.repeat(values, self.pages["end"] - self.pages["start"])

    @functools.cached_property
    def own(self) -> Bytes:
        """1 for the lines that no other chunk or file counts."""
        own = np.zeros(len(self), np.uint8)
        for start, stop in zip(
            self.pages["own"].tolist(), self.pages["own_end"].tolist(), strict=True
        ):
            own[start:stop] = 1
        return own

    @functools.cached_property
    def first_records(self) -> Ints:
        """Of each chunk: the lines that another file repeats come before its own."""
        firsts: Ints = self.pages["own_end"] - [size.records for size in self.sizes]
        return firsts

    def line_numbers(self, lines_above: Sequence[int]) -> Ints:
        """Each line's physical line in its file, given how many lie above each chunk."""
        numbers = np.arange(len(self)) - self.by_line(self.first_records)
        for page, own in zip(self.pages, self.numbers, strict=True):
            if own is not None:
                numbers[page["start"] : page["end"]] = own
        return numbers + self.by_line(lines_above) + 1


def read_events(batch: Batch, reading: Reading, texts: list[Text] | None = None) -> Events:
    """`texts` are the chunks' bytes, if the caller has read them."""
    cache = shape_cache_for(reading.rules, batch.layout, reading.vocabulary is not None)
    texts = texts or [piece.chunk.read_bytes() for piece in batch.pieces]
    events = None
    if _may_be_tidy(batch, texts) and not cache.was_untidy:
        with contextlib.suppress(Untidy):
            events = _read_as_written(texts, cache, reading)
    if events is None or _hides_secrets(events, reading):
        events = _read_prepared(batch, texts, cache, reading)
    for page, piece, first in zip(events.pages, batch.pieces, events.first_records, strict=True):
        page["log"] = piece.log
        if piece.repeated_lines:
            numbers = events.line_numbers([0] * len(texts))[first : page["own_end"]]
            page["own"] = first + np.searchsorted(numbers, piece.repeated_lines, "right")
    events.sizes = [
        size._replace(bytes=piece.chunk.stop - piece.chunk.start, checksum=text.checksum)
        for size, piece, text in zip(events.sizes, batch.pieces, texts, strict=True)
    ]
    events.notices += place_in_time(events, batch, reading)
    events.notices += _flaws(events, batch)
    return events


def events_of_pages(pages: Sequence[Page], cache: ShapeCache, reading: Reading) -> Events:
    """For pages that are at hand. The lines get no times."""
    data = np.frombuffer(b"".join([*(page.data for page in pages), SPARE]), np.uint8)
    shapes = shapes_of(data, len(data) - len(SPARE), reading.rules, reading.vocabulary)
    bounds = _lines_at(shapes, np.cumsum([0, *(len(page.data) for page in pages)]))
    rows = [
        (start, start + page.first, start + page.last, end, 0, 0)
        for page, start, end in zip(pages, bounds, bounds[1:], strict=False)
    ]
    events = _join(shapes, np.array(rows, PAGE), cache, reading, as_written=False)
    for page in pages:
        events.sizes.append(
            Size(page.line_count, page.last - page.first, 0, page.lines is not None, 0)
        )
        events.numbers.append(None if page.lines is None else np.array(page.lines, np.int64))
        events.notices += page.notices
    return events


def _may_be_tidy(batch: Batch, texts: list[Text]) -> bool:
    chunks = [piece.chunk for piece in batch.pieces]
    has_header = batch.layout.header_line and any(map(sees_start, chunks, texts))
    if has_header or any(text.notices for text in texts):  # Such as of a line that was clipped.
        return False
    return all(c.text or c.source.encoding == "utf-8" for c in chunks)


def _read_as_written(texts: list[Text], cache: ShapeCache, reading: Reading) -> Events:
    """Most logs need no preparing, which their shapes show at no further pass over the text."""
    data, sizes = texts[0].data, [text.size for text in texts]
    if len(texts) > 1:
        data = b"".join([*(memoryview(text.data)[: text.size] for text in texts), SPARE])
    shapes = shapes_of(np.frombuffer(data, np.uint8), sum(sizes), reading.rules, reading.vocabulary)
    if shapes.longest >= PIECE_BYTES // 2:
        raise Untidy
    offsets = np.array([(0, text.own_start, text.own_stop, text.size) for text in texts])
    bounds = _lines_at(shapes, offsets + (np.cumsum(sizes) - sizes)[:, np.newaxis])
    events = _join(shapes, np.array([(*row, 0, 0) for row in bounds], PAGE), cache, reading, True)
    for text, (_, own, own_end, _) in zip(texts, bounds, strict=True):
        events.sizes.append(Size(own_end - own, own_end - own, 0, False, 0, as_written=True))
        events.numbers.append(None)
        events.notices += text.notices
    return events


def _read_prepared(batch: Batch, texts: list[Text], cache: ShapeCache, reading: Reading) -> Events:
    pages = [
        read_page(piece.chunk, cache.reader, text)
        for piece, text in zip(batch.pieces, texts, strict=True)
    ]
    cache.was_untidy = any(len(p.data) != text.size for p, text in zip(pages, texts, strict=True))
    events = events_of_pages(pages, cache, reading)
    if _hides_secrets(events, reading):
        hidden = [without_spread_secrets(page, cache.reader) for page in pages]
        if any(new.data != old.data for new, old in zip(hidden, pages, strict=True)):
            return events_of_pages(hidden, cache, reading)
    return events


def _hides_secrets(events: Events, reading: Reading) -> bool:
    """Looking through the plans for a mark is far cheaper than looking through the text."""
    return reading.redact and Flag.MARKS_SECRET in events.flags


def _join(
    shapes: Shapes, pages: Pages, cache: ShapeCache, reading: Reading, as_written: bool
) -> Events:
    plans, flags = cache.plans_for(shapes, as_written, reading.may_refuse)
    total = len(shapes)
    variants, times, writers, signatures = np.empty((4, total), np.int64)
    levels, changes, clocks = np.empty((3, total), np.uint8)
    heads, following = np.empty((2, total), np.int32)
    columns = Columns(plans, variants, levels, changes, heads, times, clocks)
    blocks = Blocks(writers, following, signatures)
    most_writers = (total if Flag.HAS_WRITER in flags else 0) + len(pages)
    index, states = Index.with_room(most_writers), np.empty(3 * most_writers, np.int32)
    kernel().find_blocks(shapes.lines, pages, cache.learned.plans, columns, blocks, index, states)
    cache.join_blocks(columns, blocks)
    return Events(shapes, cache, pages, columns, blocks, flags)


def _lines_at(shapes: Shapes, offsets: Ints) -> Any:
    return np.searchsorted(shapes.lines.starts, offsets.astype(np.int32)).tolist()


def _flaws(events: Events, batch: Batch) -> Iterator[Notice]:
    for page, piece in (
        zip(events.pages, batch.pieces, strict=True) if Flag.FLAWED in events.flags else ()
    ):
        for plan in first_of_each(events.columns.plans[page["start"] : page["end"]])[0]:
            meaning = events.cache.meanings[plan]
            for gravity, said in (Gravity.MISREAD, meaning.flaw), (Gravity.ASSUMED, meaning.guess):
                if said:
                    yield Notice(gravity, piece.chunk.source.name, said)
