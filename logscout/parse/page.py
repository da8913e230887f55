"""Prepares a chunk's text: one record to a line, each with the number of the line it came from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from logscout.notices import Gravity, Notice
from logscout.parse.cleaning import clean
from logscout.parse.framing import frame_records, needs_framing
from logscout.parse.layout import Layout
from logscout.parse.lines import LineReader
from logscout.read.chunks import OVERLAP_BYTES, Chunk, Text, count_lines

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

    def window(self, wanted: range) -> Page:
        """Some of its records, as a page that has no others."""
        lines = [self.line(index) for index in wanted]
        data = self.slice(wanted.start, wanted.stop) if wanted else b""
        return Page(data, 0, len(wanted), len(set(lines)), lines)


def read_page(chunk: Chunk, reader: LineReader, written: Text | None = None) -> Page:
    text = chunk.read(written)
    data = text.between(0, text.size)
    notices, from_start = text.notices, sees_start(chunk, text)
    first, count = count_lines(data[: text.own_start]), count_lines(data)
    count -= first + count_lines(data[text.own_stop :])
    del text  # It may hold a line of many megabytes.
    data = clean(data, not reader.layout.delimiter)
    data, lines, losses = frame_records(data, reader.layout, from_start)
    notices = (*notices, *(Notice(Gravity.CUT, chunk.source.name, loss) for loss in losses))
    if lines is None:
        return Page(data, first, first + count, count, None, notices)
    lines = [line - first for line in lines]
    own = np.searchsorted(lines, [0, count])
    return Page(data, int(own[0]), int(own[1]), count, lines, notices)


def sees_start(chunk: Chunk, text: Text) -> bool:
    return chunk.start <= (text.own_start if chunk.text else OVERLAP_BYTES)


def is_tidy(line: bytes, layout: Layout) -> bool:
    """Whether a page would hold this line as it is. Its length aside, its shape decides."""
    ended = line + b"\n"
    valid = line.isascii() or line.decode(errors="replace").encode() == line
    return valid and clean(ended) == ended and not needs_framing(ended, layout)
