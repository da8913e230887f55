"""One log file, pinned as it was when the scan began."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import webencodings

from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice

FINGERPRINT_BYTES = 4096


class SourceChanged(LogscoutError):
    """The file was rotated or rewritten while it was read, so its line numbers no longer hold."""

    def __str__(self) -> str:
        return f"{self.args[0]} was rotated or rewritten during the scan: run it again"


@dataclass(frozen=True)
class Source:
    name: str
    path: str
    size: int  # What the file gains after this is not read.
    fingerprint: str
    encoding: str
    # Compressed or UTF-16 text cannot be entered at a byte offset.
    streamed: bool = False
    cr_lines: bool = False
    piped: bool = False
    line_bytes: int = 100  # The least of the means at a few places.
    # Its device, inode and times of change, if old enough that any write would alter them.
    written: tuple[int, ...] | None = None

    @property
    def argument(self) -> str:
        """How a later command names this file."""
        return self.path if self.piped else self.name

    def identity(self) -> tuple[object, ...]:
        """Differs after any write to the file, since that changes its ctime."""
        with self.open() as file:
            status = os.fstat(file.fileno())
        written = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        return (status.st_dev, status.st_ino, *written, self.size, self.fingerprint, self.encoding)

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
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


def read_ahead(file: BinaryIO, start: int, size: int) -> None:
    """Have the disk fetch what is needed next while the processor is busy."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(file.fileno(), start, size, os.POSIX_FADV_WILLNEED)


def read_if_cached(file: BinaryIO, start: int, size: int) -> bytes:
    """Nothing if the disk would have to be asked, or the system cannot tell."""
    data = bytearray(size)
    try:
        return bytes(data[: os.preadv(file.fileno(), [data], start, os.RWF_NOWAIT)])
    except (OSError, AttributeError):
        return b""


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
