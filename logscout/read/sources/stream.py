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
        size = lines = 0
        try:
            for raw in unpack(file):
                size += len(raw)
                if size > BOMB_RATIO * file.tell():
                    lines += raw.count(b"\r" if self._source.cr_lines else b"\n")
                    if size > BOMB_BYTES or lines > BOMB_LINES:
                        self._note(
                            f"expands over {BOMB_RATIO} times, so only its first {size >> 20:,} MB"
                            " were read; decompress it yourself to read it all"
                        )
                        return
                yield raw
        except Broken as error:
            self._note(f"{error}; read up to there")

    def _note(self, text: str) -> None:
        self.notices.append(Notice(Gravity.CUT, self._source.name, text))
