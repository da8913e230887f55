"""Writes members end to end into one file of bounded size."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from zlib_ng import zlib_ng

from logscout import cache
from logscout.read.archives.contents import Stored
from logscout.read.sources.unpack import zstd_module

# Half of the cache, so that two archives in use at once never push each other out.
MAX_BYTES = cache.MAX_BYTES // 2
# Plain text can be entered anywhere and read by several threads. Past this much, room counts more.
PLAIN_BYTES = MAX_BYTES // 2
_SCRATCH_IN_MEMORY_BYTES = 1 << 20


class Full(Exception):
    def __str__(self) -> str:
        return f"needs over {MAX_BYTES >> 20:,} MB in the cache, so only its first part was read"


class Spool:
    def __init__(self, file: IO[bytes], members: dict[str, Stored]) -> None:
        self._file, self._members = file, members
        self._length = self._scratch_bytes = self._checksum = 0

    def add(self, name: str, text: Iterable[bytes], expected_bytes: int | None) -> None:
        """If a limit is reached on the way, what came before it stays."""
        is_plain = expected_bytes is not None and self._length + expected_bytes <= PLAIN_BYTES
        packer = None if is_plain else zstd_module().ZstdCompressor(1)
        offset, text_bytes, text_checksum, self._checksum = self._length, 0, 0, 0
        try:
            for block in text:
                self._check_room()
                text_bytes += len(block)
                text_checksum = zlib_ng.crc32(block, text_checksum)
                self._write(packer.compress(block) if packer else block)
        finally:
            self._write(packer.flush() if packer else b"")
            stored = Stored(
                offset, self._length - offset, self._checksum, text_bytes, text_checksum
            )
            self._members[name] = stored

    @contextlib.contextmanager
    def scratch(self, blocks: Iterable[bytes]) -> Iterator[IO[bytes]]:
        """A nameless copy, for what cannot be read without going back in it."""
        before, folder = self._scratch_bytes, str(cache.cache_folder())
        with tempfile.SpooledTemporaryFile(_SCRATCH_IN_MEMORY_BYTES, dir=folder) as file:
            try:
                for block in blocks:
                    self._check_room()
                    self._scratch_bytes += file.write(block)
                file.seek(0)
                yield file
            finally:
                self._scratch_bytes = before

    def _write(self, data: bytes) -> None:
        self._length += self._file.write(data)
        self._checksum = zlib_ng.crc32(data, self._checksum)

    def _check_room(self) -> None:
        if max(self._length, self._scratch_bytes) > MAX_BYTES:
            raise Full
