"""One log file, pinned as it was when the scan began."""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

import webencodings

from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice
from logscout.read.sources.window import Window

if TYPE_CHECKING:
    from logscout.read.archives.kept import Member

FINGERPRINT_BYTES = 4096
SAMPLE_BYTES = 16 << 10


class Unreadable(Exception):
    def __init__(self, reason: str, gravity: Gravity = Gravity.UNREAD) -> None:
        self.reason, self.gravity = reason, gravity


class SourceChanged(LogscoutError):
    """The file was rotated or rewritten while it was read, so its line numbers no longer hold."""

    def __str__(self) -> str:
        return f"{self.args[0]} was rotated or rewritten during the scan: run it again"


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    path: str  # Absolute. A member's goes on from its archive's, as if that were a folder.
    size: int  # What the file gains after this is not read.
    fingerprint: str
    encoding: str
    # Compressed or UTF-16 text cannot be entered at a byte offset.
    streamed: bool = False
    cr_lines: bool = False
    piped: str = ""  # The name of the pipe that it came through.
    line_bytes: int = 100  # The least of the means at a few places.
    # Its device, inode and times of change, if old enough that any write would alter them.
    written: tuple[int, ...] | None = None
    member: Member | None = None

    @property
    def file(self) -> str:
        """The file on disk that holds it."""
        return self.member.archive.path if self.member else self.path

    def identity(self) -> tuple[object, ...]:
        """Differs after any write to the file, since that changes its ctime."""
        if self.member:
            return self.member.archive.key, self.member.name, self.member.stored, self.encoding
        with self.open() as file:
            status = os.fstat(file.fileno())
        written = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        return (status.st_dev, status.st_ino, *written, self.size, self.fingerprint, self.encoding)

    def open(self) -> contextlib.AbstractContextManager[BinaryIO]:
        return self.member.open(self.name) if self.member else self._open_file()

    @contextlib.contextmanager
    def _open_file(self) -> Iterator[BinaryIO]:
        changed = SourceChanged(self.name)
        try:
            file = open(self.path, "rb")  # noqa: SIM115
        except FileNotFoundError:
            raise changed from None
        with file:
            if not self._is_same(file):
                raise changed
            yield file
            if not self._is_same(file):
                raise changed

    def _is_same(self, file: BinaryIO) -> bool:
        size = os.fstat(file.fileno()).st_size
        return size >= self.size and fingerprint(file, self.size) == self.fingerprint


def settled_state(status: os.stat_result) -> tuple[int, ...] | None:
    """What any later write would alter. None if the last one is too recent for that to hold."""
    # File systems count time in ticks: a few milliseconds, or on some two whole seconds.
    tick = 2 if status.st_ctime_ns % 10**9 == 0 else 0.05
    if time.time() - status.st_ctime < tick:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def read_ahead(file: BinaryIO, start: int, size: int) -> None:
    """Have the disk fetch what is needed next while the processor is busy."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), _on_disk(file, start), size, os.POSIX_FADV_WILLNEED)


def read_if_cached(file: BinaryIO, start: int, size: int) -> bytes:
    """Nothing if the disk would have to be asked, or the system cannot tell."""
    data, start = bytearray(size), _on_disk(file, start)
    try:
        return bytes(data[: os.preadv(file.fileno(), [data], start, os.RWF_NOWAIT)])
    except (OSError, AttributeError):
        return b""


def _on_disk(file: BinaryIO, offset: int) -> int:
    return file.start + offset if isinstance(file, Window) else offset


def fingerprint(file: BinaryIO, size: int) -> str:
    """Identify a file's first `size` bytes by both of their ends; appending changes nothing."""
    digest = hashlib.sha256()
    for offset in (max(0, size - FINGERPRINT_BYTES), 0):
        file.seek(offset)
        digest.update(file.read(min(size, FINGERPRINT_BYTES)))
    file.seek(0)
    return digest.hexdigest()[:16]


def decoder(encoding: str) -> webencodings.IncrementalDecoder:
    try:
        return webencodings.IncrementalDecoder(encoding, errors="replace")
    except LookupError:
        raise LogscoutError(
            f"--encoding {encoding} is unknown: try utf-8, utf-16le, windows-1252 or shift_jis"
        ) from None


def decoding_notices(source: Source, raw: bytes, text: str) -> list[Notice]:
    if "\ufffd" in text and text.count("\ufffd") > raw.count("\ufffd".encode()):
        return [
            Notice(
                Gravity.MISREAD,
                source.name,
                f"some bytes are not {source.encoding}; see --encoding",
            )
        ]
    return []
