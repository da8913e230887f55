"""Keeps an archive's unpacked logs in the cache, and makes them again wherever they are missing.

So the cache may be pruned during a scan, and a cluster's workers need only the archive.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from zlib_ng import zlib_ng

from logscout import cache
from logscout.model import LogscoutError
from logscout.read.archives.contents import Contents, Stored
from logscout.read.sources.source import SourceChanged, Unreadable, settled_state
from logscout.read.sources.unpack import BLOCK_BYTES, unpack
from logscout.read.sources.window import Window
from logscout.resources import sources_digest

# Hashing a smaller archive again is quicker than keeping its hash.
MIN_HASH_KEPT_BYTES = 4 << 20
_unpacking = threading.Lock()


@dataclass(frozen=True)
class Archive:
    """An archive as it was when it was opened, and which of its members are unpacked."""

    path: str
    digest: str
    size_and_time: tuple[int, int]
    pattern: str = ""

    @staticmethod
    def at(path: str) -> Archive:
        with open(path, "rb") as file:
            size_and_time = _size_and_time(os.fstat(file.fileno()))
            return Archive(path, _digest(file), size_and_time)

    @property
    def key(self) -> str:
        return _key(self.digest, self.pattern)

    def contents(self) -> Contents:
        listed = cache.recall(f"contents-{self.key}")
        return Contents.loads(listed) if listed else self.unpack()

    def holds_intact(self, members: Iterable[Stored]) -> bool:
        try:
            with cache.open_own(self.key) as file:
                return all(
                    _checksum(_blocks(Window(file, stored.offset, stored.length)))
                    == stored.checksum
                    for stored in members
                )
        except OSError:
            return False

    def unpack(self) -> Contents:
        from logscout.read.archives.unpacking import unpack_archive

        with open(self.path, "rb") as file:
            try:
                with cache.storing(self.key) as target:
                    contents = unpack_archive(file, self.pattern, target)
                    if _digest(file) != self.digest:
                        raise SourceChanged(self.path)
            except OSError as error:
                raise Unreadable(
                    f"cannot be unpacked in {cache.cache_folder()} ({error.strerror or error}):"
                    " set LOGSCOUT_CACHE_DIR to a disk with room"
                ) from error
        cache.remember(f"contents-{self.key}", contents.dumps())
        return contents

    def is_unchanged(self) -> bool:
        try:
            is_untouched = _size_and_time(os.stat(self.path)) == self.size_and_time
            return is_untouched or Archive.at(self.path).digest == self.digest
        except FileNotFoundError:
            return False


@dataclass(frozen=True)
class Member:
    archive: Archive
    name: str  # Inside the archive.
    stored: Stored

    @property
    def fingerprint(self) -> str:
        return f"{self.stored.text_checksum:08x}"

    def fingerprint_of_first(self, size: int) -> str:
        """What its fingerprint was when it had this many bytes, if it has only grown since."""
        if size == self.stored.text_bytes:
            return self.fingerprint
        checksum = 0
        with self.open(self.name) as file:
            for block in unpack(file):
                checksum = zlib_ng.crc32(block[:size], checksum)
                if (size := size - len(block)) <= 0:
                    break
        return f"{checksum:08x}"

    @contextlib.contextmanager
    def open(self, shown: str) -> Iterator[BinaryIO]:
        if not self.archive.is_unchanged():
            raise SourceChanged(shown)
        with self._unpacked_file(shown) as file:
            yield Window(file, self.stored.offset, self.stored.length)

    def _unpacked_file(self, shown: str) -> BinaryIO:
        with _unpacking:  # Else each thread that missed it would unpack it.
            with contextlib.suppress(OSError):
                return cache.open_own(self.archive.key)
            try:
                if self.archive.unpack().members.get(self.name) != self.stored:
                    raise SourceChanged(shown)
            except Unreadable as error:
                raise LogscoutError(f"{shown}: {error.reason}") from error
            return cache.open_own(self.archive.key)


@functools.lru_cache(maxsize=64)
def _key(digest: str, pattern: str) -> str:
    return cache.key_for(cache.MADE_AGAIN, digest, pattern, _version())


@functools.cache
def _version() -> str:
    return sources_digest("read")


def _digest(file: BinaryIO) -> str:
    status = os.fstat(file.fileno())
    state = settled_state(status) if status.st_size >= MIN_HASH_KEPT_BYTES else None
    name = cache.key_for("hash", state)
    if state and (known := cache.recall(name)):
        return known.decode()
    file.seek(0)
    digest = hashlib.sha256()
    for block in _blocks(file):
        digest.update(block)
    if state:
        cache.remember(name, digest.hexdigest().encode())
    return digest.hexdigest()


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    return iter(functools.partial(file.read, BLOCK_BYTES), b"")


def _checksum(blocks: Iterable[bytes]) -> int:
    return functools.reduce(lambda so_far, block: zlib_ng.crc32(block, so_far), blocks, 0)


def _size_and_time(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
