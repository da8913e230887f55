"""Prepares a chunk's text: one record to a line, each with the number of the line it came from."""

from __future__ import annotations

import bisect
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from logscout.notices import Gravity, Notice
from logscout.parse.cleaning import clean
from logscout.parse.framing import frame_records
from logscout.parse.lines import LineReader
from logscout.read.chunks import OVERLAP_BYTES, Chunk

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Page:
    data: bytes
    first: int  # Records from `first` up to `last` are the chunk's own; the rest are overlap.
    last: int
    line_count: int  # The chunk's own physical lines.
    # Each record's line, counted from the chunk's first. None where records are simply lines.
    lines: list[int] | None = None
    notices: tuple[Notice, ...] = ()

    @cached_property
    def ends(self) -> Ints:
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))

    def __len__(self) -> int:
        return len(self.ends)

    def slice(self, start: int, stop: int) -> bytes:
        return self.data[self.ends[start - 1] + 1 if start else 0 : self.ends[stop - 1] + 1]

    def text(self, index: int) -> str:
        return self.slice(index, index + 1)[:-1].decode(errors="replace")

    def line(self, index: int) -> int:
        return index - self.first if self.lines is None else self.lines[index]

    def first_after(self, lines: int) -> int:
        """The first of the chunk's own records that lies past that many of its lines."""
        if self.lines is None:
            return min(self.first + lines, self.last)
        return bisect.bisect_left(self.lines, lines, self.first, self.last)

    def line_numbers(self) -> Ints:
        return (
            np.arange(len(self)) - self.first if self.lines is None else np.array(self.lines, int)
        )


def read_page(chunk: Chunk, reader: LineReader) -> Page:
    text = chunk.read()
    first, count = count_lines(text.lead), count_lines(text.own)
    data = clean(b"".join((text.lead, text.own, text.tail)), not reader.layout.delimiter)
    from_start = len(text.lead) >= chunk.start if chunk.text else chunk.start <= OVERLAP_BYTES
    data, lines, losses = frame_records(data, reader.layout, from_start)
    notices = (*text.notices, *(Notice(Gravity.CUT, chunk.source.name, loss) for loss in losses))
    if lines is None:
        return Page(data, first, first + count, count, None, notices)
    lines = [line - first for line in lines]
    own = np.searchsorted(lines, [0, count])
    return Page(data, int(own[0]), int(own[1]), count, lines, notices)


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
