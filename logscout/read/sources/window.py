"""A stretch of a file, read as a file of its own."""

from __future__ import annotations

import io
import os
from typing import IO, Any


class Window(io.BufferedReader):
    def __init__(self, file: IO[bytes], start: int, length: int) -> None:
        super().__init__(_Stretch(file, start, length))
        self.start = start


class _Stretch(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, length: int) -> None:
        self._file, self._start, self._length, self._at = file, start, length, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + {os.SEEK_CUR: self._at, os.SEEK_END: self._length}.get(whence, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._at)
        room = memoryview(buffer)[: max(self._length - self._at, 0)]
        size: int = self._file.readinto(room)  # type: ignore[attr-defined]
        self._at += size
        return size
