"""Cuts a source into chunks that can be read alone, on any machine and in any order.

A chunk owns the lines that start inside it. It also carries the text on either side, so that an
event which crosses a cut looks the same from both chunks.
"""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from logscout.notices import Gravity, Notice
from logscout.read.sources.source import Source, decoder, decoding_notices, read_ahead
from logscout.read.sources.stream import DecodedStream

OVERLAP_BYTES = 64 << 10
CHUNK_LINES = 80_000
# High enough for an export that holds all of its records on one line.
MAX_LINE_BYTES = 24 << 20
_STEP_BYTES = 1 << 20


class Text(NamedTuple):
    """Whole lines of UTF-8, each ending in a newline."""

    lead: bytes
    own: bytes
    tail: bytes
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Chunk:
    source: Source
    start: int
    stop: int
    most_bytes: int = 0  # What chunks_of was given, with which it would cut the same way again.
    text: Text | None = None  # A stream's chunk cannot be read again, so it brings its text.

    def read(self) -> Text:
        return self.text or _read_range(self.source, self.start, self.stop)


def chunk_size(source: Source, most_bytes: int) -> int:
    """Memory goes by lines as well as by bytes, so short lines come in smaller chunks."""
    return min(most_bytes, source.line_bytes * CHUNK_LINES)


def chunks_of(source: Source, most_bytes: int) -> Iterator[Chunk]:
    size = chunk_size(source, most_bytes)
    if source.streamed:
        yield from _stream_chunks(source, size)
    else:
        for start in range(0, source.size, size):
            yield Chunk(source, start, min(start + size, source.size), size)


def _read_range(source: Source, start: int, stop: int) -> Text:
    notices: list[Notice] = []
    with source.open() as file:
        if stop < source.size:
            read_ahead(file, stop, 3 * (stop - start))
        file.seek(max(0, start - OVERLAP_BYTES))
        lead = file.read(min(start, OVERLAP_BYTES))
        if lead and not lead.endswith(b"\n"):
            lead += file.readline(stop - start)
        if file.tell() >= stop:
            return Text(b"", b"", b"")
        if start > OVERLAP_BYTES:
            lead = lead[lead.find(b"\n") + 1 :]
        own = _finish_line(file, file.read(stop - file.tell()), source, source.size, notices)
        tail = file.read(max(0, min(OVERLAP_BYTES, source.size - file.tell())))
        if file.tell() < source.size:
            tail = tail[: tail.rfind(b"\n") + 1]
    texts = [decoder(source.encoding).decode(part, final=True) for part in (lead, own, tail)]
    notices += decoding_notices(source, own, texts[1])
    lead, own, tail = (_terminated(text.encode()) for text in texts)
    return Text(lead, own, tail, tuple(notices))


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
            text = Text(lead, own, tail[: tail.rfind(b"\n") + 1], tuple(set(stream.notices)))
            stream.notices.clear()
            yield Chunk(source, start, start + len(own), size, text)
            start += len(own)
            lead = (lead + own[-OVERLAP_BYTES - 1 :])[-OVERLAP_BYTES - 1 :]
            if len(lead) > OVERLAP_BYTES:
                lead = lead[lead.find(b"\n") + 1 :]


def _in_parts(text: bytes) -> list[bytes]:
    """A stream cannot be probed for a flood of short lines, so it is cut when one comes."""
    if text.count(b"\n") <= 2 * CHUNK_LINES:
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
