"""Reads a compressed or UTF-16 file from its start, as UTF-8."""

from __future__ import annotations

import io
from typing import Any, BinaryIO

from logscout.read.source import Source, decoder, decoding_notices, open_descriptor

BLOCK_BYTES = 256 << 10
READ_BYTES = 32 << 10
# Logs shrink 10 to 100 times. Past both of these figures a file is a decompression bomb.
BOMB_BYTES = 32 << 20
BOMB_RATIO = 500


def decompress(file: BinaryIO | io.FileIO) -> Any:
    from xopen import xopen

    return xopen(file, "rb", threads=0)


class _SmallReads(io.FileIO):
    """Keeps a decompressor from reading far ahead, so the position shows what it has used."""

    def readinto(self, buffer: Any) -> int | None:
        return super().readinto(memoryview(buffer)[:READ_BYTES])

    def read(self, size: int | None = -1) -> bytes:
        return super().read(READ_BYTES if size is None or size < 0 else min(size, READ_BYTES))


class DecodedStream(io.RawIOBase):
    """Ends early, with a notice, where the file is damaged or grows without bound."""

    def __init__(self, source: Source) -> None:
        self.notices: list[str] = []
        self._source, self._file = source, _SmallReads(open_descriptor(source.path))
        self._plain = decompress(self._file)
        self._decoder = decoder(source.encoding)
        self._ready = memoryview(b"")
        self._produced = 0
        self._ended = False

    def close(self) -> None:
        self._file.close()
        super().close()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready and not self._ended:
            self._ready = memoryview(self._next_block())
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size

    def _next_block(self) -> bytes:
        name, raw = self._source.name, b""
        try:
            raw = getattr(self._plain, "read1", self._plain.read)(BLOCK_BYTES)
        except Exception as error:  # Each codec has error types of its own.
            self.notices.append(f"{name}: cut short or damaged, read up to there ({error})")
        self._produced += len(raw)
        if self._produced > max(BOMB_BYTES, BOMB_RATIO * self._file.tell()):
            self.notices.append(
                f"{name}: expands over {BOMB_RATIO} times, so only its first"
                f" {self._produced >> 20} MB were read; decompress it yourself to read it all"
            )
            raw = b""
        self._ended = not raw
        text: str = self._decoder.decode(raw, final=self._ended)
        self.notices += decoding_notices(self._source, raw, text)
        return (text.replace("\r", "\n") if self._source.cr_lines else text).encode()
