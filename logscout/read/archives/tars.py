"""The entries of a tar that is read once from its start, going on after a damaged header."""

from __future__ import annotations

import tarfile
from collections.abc import Iterator
from typing import IO, cast

from logscout.read.archives.entry import DEVICE, LINK, Entry
from logscout.read.sources.binaries import TAR_BLOCK_BYTES, is_tar
from logscout.read.sources.unpack import BLOCK_BYTES, CUT_SHORT, Broken

# tarfile holds a member's long name and attributes in memory, whatever size they claim.
MAX_HEADER_BYTES = 1 << 20


class PartlyDamaged(Exception):
    """All that could be found was given, but some entries may have been lost."""


def tar_entries(blocks: Iterator[bytes]) -> Iterator[Entry]:
    tape = _Tape(blocks)
    closed = damaged = False
    while block := tape.peek(TAR_BLOCK_BYTES):
        # Zeros end a tar, but another may follow.
        closed = block.count(0) == len(block)
        if closed or not is_tar(block):
            damaged |= not closed and len(block) == TAR_BLOCK_BYTES
            tape.skip_to(tape.tell() + TAR_BLOCK_BYTES)
        elif header := _read_header(tape):
            info, next_header = header
            yield _entry(info, tape)
            tape.skip_to(next_header)
        else:
            damaged |= bool(tape.peek(1))
    if damaged:
        raise PartlyDamaged
    if not closed:
        raise Broken(CUT_SHORT)


def _read_header(tape: _Tape) -> tuple[tarfile.TarInfo, int] | None:
    """A TarFile for each, since one would keep every header and stop silently at a bad one."""
    tape.header_room = MAX_HEADER_BYTES
    try:
        with tarfile.TarFile(fileobj=cast(IO[bytes], tape), encoding="utf-8") as tar:
            info = next(iter(tar), None)
            return (info, tar.offset) if info else None
    except (tarfile.TarError, ValueError, IndexError, RecursionError):
        return None


def _entry(info: tarfile.TarInfo, tape: _Tape) -> Entry:
    if info.isdir():
        return Entry(f"{info.name}/", 0, ())
    if not info.isreg():
        return Entry(info.name, 0, (), LINK if info.issym() or info.islnk() else DEVICE)
    # A sparse file's holes are left out: they are NULs, and so hold no lines.
    stretches = cast(list[tuple[int, int]] | None, info.sparse)
    size = info.size if stretches is None else sum(length for _, length in stretches)
    return Entry(info.name, size, _content(tape, size))


def _content(tape: _Tape, size: int) -> Iterator[bytes]:
    while size > 0:
        if not (block := tape.take(min(size, BLOCK_BYTES))):
            raise Broken(CUT_SHORT)
        size -= len(block)
        yield block


class _Tape:
    """Blocks as a file that only goes forward."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._ready, self._at = blocks, memoryview(b""), 0
        self.header_room = 0

    def tell(self) -> int:
        return self._at

    def peek(self, size: int) -> bytes:
        while len(self._ready) < size and (block := next(self._blocks, b"")):
            self._ready = memoryview(bytes(self._ready) + block)
        return bytes(self._ready[:size])

    def take(self, most: int) -> bytes:
        self._ready = self._ready or memoryview(next(self._blocks, b""))
        taken, self._ready = self._ready[:most], self._ready[most:]
        self._at += len(taken)
        return bytes(taken)

    def skip_to(self, offset: int) -> None:
        while self._at < offset and self.take(offset - self._at):
            pass

    def read(self, size: int) -> bytes:
        """For tarfile, which reads only headers."""
        if not 0 <= size <= self.header_room:
            raise tarfile.ReadError
        self.header_room -= size
        return self.take(len(self.peek(size)))
