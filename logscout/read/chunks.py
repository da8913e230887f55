"""Cuts a source into chunks that can be read alone, on any machine and in any order.

A chunk owns the lines that start inside it. It also carries the text on either side, so that an
event which crosses a cut looks the same from both chunks.
"""

from __future__ import annotations

import io
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np
from zlib_ng import zlib_ng

from logscout.notices import Gravity, Notice
from logscout.read.sources.source import (
    Source,
    decoder,
    decoding_notices,
    read_ahead,
    read_if_cached,
)
from logscout.read.sources.stream import DecodedStream

OVERLAP_BYTES = 64 << 10
CHUNK_LINES = 80_000
# High enough for an export that holds all of its records on one line.
MAX_LINE_BYTES = 24 << 20
_STEP_BYTES = 1 << 20
# The scan loads and stores 64 bytes at a time, so its buffers go on for this much.
SPARE_BYTES = 128
SPARE = bytes(SPARE_BYTES)


@dataclass(frozen=True)
class Text:
    """Whole lines, each ending in a newline: the chunk's own, between those of the overlaps."""

    data: bytes | bytearray  # At least SPARE_BYTES of anything follow the text.
    own_start: int
    own_stop: int
    size: int
    notices: tuple[Notice, ...] = ()
    checksum: int = 0  # Of the file's bytes from the chunk's start to its stop.

    @staticmethod
    def of(lead: bytes, own: bytes, tail: bytes, notices: Iterable[Notice] = ()) -> Text:
        data, stop = b"".join([lead, own, tail, SPARE]), len(lead) + len(own)
        return Text(data, len(lead), stop, stop + len(tail), tuple(notices))

    def between(self, start: int, stop: int) -> bytes:
        return bytes(memoryview(self.data)[start:stop])

    @property
    def own(self) -> bytes:
        return self.between(self.own_start, self.own_stop)

    @property
    def tail(self) -> bytes:
        return self.between(self.own_stop, self.size)


@dataclass(frozen=True)
class Chunk:
    source: Source
    start: int
    stop: int
    most_bytes: int = 0  # What chunks_of was given, with which it would cut the same way again.
    text: Text | None = None  # A stream's chunk cannot be read again, so it brings its text.

    def read_bytes(self) -> Text:
        """A stream's text is UTF-8 already. A plain file's is as it was written."""
        return self.text or _read_range(self.source, self.start, self.stop)

    def read(self, written: Text | None = None) -> Text:
        """As UTF-8. `written` spares reading the bytes again."""
        text = written or self.read_bytes()
        if self.text:
            return text
        (lead, _), (own, notices), (tail, _) = (
            self._decoded(text.between(start, stop))
            for start, stop in itertools.pairwise((0, text.own_start, text.own_stop, text.size))
        )
        return replace(Text.of(lead, own, tail, [*text.notices, *notices]), checksum=text.checksum)

    def _decoded(self, written: bytes) -> tuple[bytes, list[Notice]]:
        text = decoder(self.source.encoding).decode(written, final=True)
        return _terminated(text.encode()), decoding_notices(self.source, written, text)


def chunk_size(source: Source, most_bytes: int) -> int:
    """Memory goes by lines as well as by bytes, so short lines come in smaller chunks."""
    # A power of two, so that it seldom changes as the file grows.
    return min(most_bytes, 1 << (source.line_bytes * CHUNK_LINES).bit_length() - 1)


def chunks_of(source: Source, most_bytes: int) -> Iterator[Chunk]:
    size = chunk_size(source, most_bytes)
    if source.streamed:
        yield from _stream_chunks(source, size)
    else:
        for start in range(0, source.size, size):
            yield Chunk(source, start, min(start + size, source.size), size)


def _read_range(source: Source, start: int, stop: int) -> Text:
    """Reads once and copies nothing, unless the last line runs on for long."""
    begin, end = max(start - OVERLAP_BYTES, 0), min(stop + OVERLAP_BYTES, source.size)
    first, last, size = start - begin, stop - begin - 1, end - begin
    data = bytearray(size + 1 + SPARE_BYTES)
    notices: list[Notice] = []
    with source.open() as file:
        if stop < source.size and not read_if_cached(file, (ahead := 3 * stop - 2 * start), 1):
            read_ahead(file, stop, ahead - stop)
        file.seek(begin)
        file.readinto(memoryview(data)[:size])  # type: ignore[attr-defined]
        checksum = zlib_ng.crc32(memoryview(data)[first : last + 1])
        own_start = data.find(b"\n", first - 1, last) + 1 if start else 0
        if start and not own_start:
            return Text(SPARE, 0, 0, 0, checksum=checksum)
        if not (own_stop := data.find(b"\n", last, last + OVERLAP_BYTES // 4) + 1):
            file.seek(stop)
            ending = _finish_line(file, bytes(data[last : last + 1]), source, source.size, notices)
            data[last:] = _terminated(ending)
            own_stop = len(data)
            data += file.read(max(min(OVERLAP_BYTES, source.size - file.tell()), 0))
            size, end = len(data), file.tell()
            data += bytes(1 + SPARE_BYTES)
    if end < source.size:
        size = data.rfind(b"\n", 0, size) + 1
    elif data[size - 1] != ord("\n"):
        data[size], size = ord("\n"), size + 1
    partial = data.find(b"\n") + 1 if begin else 0
    del data[:partial]
    bounds = (own_start - partial, own_stop - partial, size - partial)
    return Text(data, *bounds, tuple(notices), checksum)


def _stream_chunks(source: Source, size: int) -> Iterator[Chunk]:
    with source.open() as file, DecodedStream(source, file) as stream:
        reader = io.BufferedReader(stream, _STEP_BYTES)
        ahead: deque[bytes] = deque()
        lead, start, waiting, ended = b"", 0, 0, False
        while ahead or not ended:
            if not ended and (not ahead or waiting - len(ahead[0]) < OVERLAP_BYTES):
                piece = _finish_line(reader, reader.read(size), source, None, stream.notices)
                ended = not piece
                for part in _in_parts(_terminated(piece)):
                    ahead.append(part)
                    waiting += len(part)
                continue
            own = ahead.popleft()
            waiting -= len(own)
            tail = b"".join(piece[:OVERLAP_BYTES] for piece in ahead)[:OVERLAP_BYTES]
            text = Text.of(lead, own, tail[: tail.rfind(b"\n") + 1], set(stream.notices))
            stream.notices.clear()
            yield Chunk(source, start, start + len(own), size, text)
            start += len(own)
            lead = (lead + own[-OVERLAP_BYTES - 1 :])[-OVERLAP_BYTES - 1 :]
            if len(lead) > OVERLAP_BYTES:
                lead = lead[lead.find(b"\n") + 1 :]


def count_lines(data: bytes) -> int:
    """Ten times as quick as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _in_parts(text: bytes) -> list[bytes]:
    """A stream cannot be probed for a flood of short lines, so it is cut when one comes."""
    if count_lines(text) <= 2 * CHUNK_LINES:
        return [text] if text else []
    middle = text.rfind(b"\n", 0, len(text) // 2) + 1 or text.find(b"\n") + 1
    return _in_parts(text[:middle]) + _in_parts(text[middle:])


def _finish_line(
    file: BinaryIO, data: bytes, source: Source, end: int | None, notices: list[Notice]
) -> bytes:
    """Read on to the end of the last line, keeping no more of it than the limit."""
    parts, kept, last = [data], 0, data
    while last and not last.endswith(b"\n"):
        last = file.readline(_STEP_BYTES if end is None else min(_STEP_BYTES, end - file.tell()))
        if kept < MAX_LINE_BYTES:
            # copytruncate leaves a hole of NULs as large as the old file, then a real line.
            parts.append(last.replace(b"\0", b""))
            kept += len(parts[-1])
    if kept >= MAX_LINE_BYTES:
        said = f"a line over {MAX_LINE_BYTES >> 20} MB long was clipped"
        notices.append(Notice(Gravity.CUT, source.name, said))
    return b"".join(parts)


def _terminated(data: bytes) -> bytes:
    return data if not data or data.endswith(b"\n") else data + b"\n"
