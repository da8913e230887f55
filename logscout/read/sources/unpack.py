"""Decompresses a file, giving every byte that comes before a cut or a damaged place.

The codecs' file objects drop the block in which they fail, so their decompressors are fed directly.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

BLOCK_BYTES = 256 << 10
READ_BYTES = 32 << 10
CUT_SHORT, DAMAGED = "is cut short", "is damaged"
Codec = Callable[[], Any]  # Makes a decompressor with the interface of lzma.LZMADecompressor.


class Broken(Exception):
    """The rest of the file cannot be had. The message says why."""


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_CODECS))


def codec_of(file: BinaryIO) -> Codec | None:
    """Goes by content, which is right for a .gz that a browser unpacked."""
    head = file.read(6)
    file.seek(0)
    return next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None)


def unpack(file: BinaryIO) -> Iterator[bytes]:
    codec = codec_of(file)
    return decompress(file, codec) if codec else iter(lambda: file.read(BLOCK_BYTES), b"")


def decompress(file: BinaryIO, codec: Codec) -> Iterator[bytes]:
    given = 0
    try:
        for block in _blocks(file, codec, sys.maxsize):
            given += len(block)
            yield block
    except _Damaged:
        # The failing call took its output with it, so that stretch is fed again a byte at a time.
        careful_from = file.tell() - 2 * READ_BYTES
        file.seek(0)
        for block in _blocks(file, codec, careful_from):
            if len(block) > given:
                yield block[given:]
            given = max(given - len(block), 0)


class _Damaged(Broken):
    def __init__(self) -> None:
        super().__init__(DAMAGED)


def _blocks(file: BinaryIO, codec: Codec, careful_from: int) -> Iterator[bytes]:
    def read() -> bytes:
        return file.read(READ_BYTES if file.tell() < careful_from else 1)

    data = read()
    while data:  # A file may hold several streams, one after the other.
        decompressor = codec()
        while not decompressor.eof:
            try:
                block = decompressor.decompress(data, BLOCK_BYTES)
            except Exception as error:  # Each codec has an error type of its own.
                raise _Damaged from error
            data = b""
            if block:
                yield block
            elif not decompressor.eof and not (data := read()):
                raise Broken(CUT_SHORT)
        data = decompressor.unused_data.lstrip(b"\0")
        while not data and (padding := read()):
            data = padding.lstrip(b"\0")


class Inflater:
    """On zlib-ng, since ISA-L holds back the last bytes before a cut."""

    def __init__(self, wrapped: bool = True) -> None:
        """A zip's members come without gzip's wrapping."""
        from zlib_ng import zlib_ng

        bits = zlib_ng.MAX_WBITS
        self._inflater = zlib_ng.decompressobj(16 + bits if wrapped else -bits)
        self.eof, self.unused_data = False, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        inflater = self._inflater
        block: bytes = inflater.decompress(inflater.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = inflater.eof, inflater.unused_data
        return block


def bzip2() -> Any:
    import bz2

    return bz2.BZ2Decompressor()


def xz() -> Any:
    import lzma

    return lzma.LZMADecompressor()


def zstd() -> Any:
    return zstd_module().ZstdDecompressor()


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd


_CODECS: dict[bytes, Codec] = {
    b"\x1f\x8b": Inflater,
    **{b"BZh%d" % level: bzip2 for level in range(1, 10)},
    b"\xfd7zXZ\0": xz,
    b"\x28\xb5\x2f\xfd": zstd,
    b"\x50\x2a\x4d\x18": zstd,  # The skippable frame with which pzstd starts.
}
