"""Prepares a chunk's text: one record to a line, each with the number of the line it came from."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from logscout.parse import reframe
from logscout.parse.keys import KEY_WORDS, hide_private_keys
from logscout.parse.lines import LineReader
from logscout.read.chunks import OVERLAP_BYTES, Chunk

Ints = NDArray[np.int64]

# Also as JSON escapes them, and as `cat -v` and some CI exports spell them.
_COLOUR = re.compile(rb"\x1b(?:\[[0-9;:?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-B0])")
_ESCAPED_COLOUR = re.compile(rb"\\u001[bB]\[[0-9;?]*[A-Za-z]")
_CARET_COLOUR = re.compile(rb"\^\[\[[0-9;?]*[A-Za-z]")
_GITLAB_SECTION = re.compile(rb"section_(?:start|end):\d+:[^\s]+\r")
_REDRAWN = re.compile(rb"(?m)^(\d{4}-\d\d-\d\dT\S+Z )?[^\n]*\r(?=[^\r\n])")
_BOM = "\ufeff".encode()


@dataclass(frozen=True)
class Page:
    data: bytes
    first: int  # Records from `first` up to `last` are the chunk's own; the rest are overlap.
    last: int
    line_count: int  # The chunk's own physical lines.
    # Each record's line, counted from the chunk's first. None where records are simply lines.
    lines: list[int] | None = None
    notices: tuple[str, ...] = ()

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

    def line_numbers(self) -> Ints:
        return (
            np.arange(len(self)) - self.first if self.lines is None else np.array(self.lines, int)
        )


def read_page(chunk: Chunk, reader: LineReader, hide_keys: bool) -> Page:
    text = chunk.read()
    first, count = count_lines(text.lead), count_lines(text.own)
    data = _clean(b"".join((text.lead, text.own, text.tail)))
    from_start = len(text.lead) >= chunk.start if chunk.text else chunk.start <= OVERLAP_BYTES
    data, lines, notices = reframe.reframe(data, reader.layout, from_start)
    if hide_keys and _holds_pair(data, KEY_WORDS[-2:]):
        data = hide_private_keys(data, reader)
    notices = [*text.notices, *(f"{chunk.source.name}: {notice}" for notice in notices)]
    if lines is None:
        return Page(data, first, first + count, count, None, tuple(notices))
    lines = [line - first for line in lines]
    own = np.searchsorted(lines, [0, count])
    return Page(data, int(own[0]), int(own[1]), count, lines, tuple(notices))


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _holds_pair(data: bytes, pair: bytes) -> bool:
    """`pair in data`, several times as fast, and without holding the interpreter's lock."""
    wanted = int.from_bytes(pair, "little")
    halves = (np.frombuffer(data, "<u2", (len(data) - at) // 2, at) for at in (0, 1))
    return any((half == wanted).any() for half in halves)


def _clean(data: bytes) -> bytes:
    """Leave what a terminal would have shown. Every newline stays."""
    if b"\0" in data:
        data = data.translate(None, b"\0")
    if b"\x1b" in data:
        data = _COLOUR.sub(b"", data)
    if b"\\" in data and _holds_pair(data, b"\\u"):
        data = _ESCAPED_COLOUR.sub(b"", data)
    if b"^" in data and _holds_pair(data, b"^["):
        data = _CARET_COLOUR.sub(b"", data)
    if _BOM[:1] in data:
        data = data.replace(_BOM, b"")
    if b"\r" in data:
        data = _GITLAB_SECTION.sub(b"", data).replace(b"\r\n", b"\n")
        if b"\r" in data:
            data = _REDRAWN.sub(rb"\1", data).replace(b"\r", b"")
    return data
