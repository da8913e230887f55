"""Reads a compressed or UTF-16 file from its start, as UTF-8."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from logscout.notices import Gravity, Notice
from logscout.read.sources.source import Source, decoder, decoding_notices
from logscout.read.sources.unpack import Broken, unpack

# Most logs shrink 10 to 100 times, but a crash loop shrinks as well as a decompression bomb does.
# So past this ratio a file is still read, up to an amount that takes seconds.
BOMB_RATIO = 500
BOMB_BYTES = 2 << 30
BOMB_LINES = 20_000_000


class Bomb(Exception):
    """The message says how much was read."""


class Expansion:
    """Counts what comes out of one compressed file, or out of all the members of one archive."""

    def __init__(self, line_end: bytes = b"\n") -> None:
        self._line_end = line_end
        self._size = self._lines = self._packed_size = 0

    def add(self, block: bytes, packed_size: int) -> None:
        """`packed_size` is how far the file has been read."""
        self._size += len(block)
        self._packed_size = max(self._packed_size, packed_size)
        if self._size > BOMB_RATIO * self._packed_size:
            self._lines += block.count(self._line_end)
            if self._size > BOMB_BYTES or self._lines > BOMB_LINES:
                raise Bomb(
                    f"expands over {BOMB_RATIO} times,"
                    f" so only its first {self._size >> 20:,} MB were read"
                )


class DecodedStream(io.RawIOBase):
    """Ends early, with a notice, where the file is damaged or grows without bound."""

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self.notices: list[Notice] = []
        self._source = source
        self._blocks = self._decoded(self._unpacked(file))
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._ready = self._ready or memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size

    def _decoded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        reader = decoder(self._source.encoding)
        for raw in blocks:
            text: str = reader.decode(raw)
            self.notices += decoding_notices(self._source, raw, text)
            yield (text.replace("\r", "\n") if self._source.cr_lines else text).encode()
        yield reader.decode(b"", final=True).encode()

    def _unpacked(self, file: BinaryIO) -> Iterator[bytes]:
        expansion = Expansion(b"\r" if self._source.cr_lines else b"\n")
        try:
            for raw in unpack(file):
                if not self._source.member:  # That was counted with its whole archive.
                    expansion.add(raw, file.tell())
                yield raw
        except Bomb as error:
            self._note(f"{error}; decompress it yourself to read it all")
        except Broken as error:
            self._note(f"{error}; read up to there")

    def _note(self, text: str) -> None:
        self.notices.append(Notice(Gravity.CUT, self._source.name, text))
