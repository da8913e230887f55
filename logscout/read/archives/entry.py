"""One entry of a zip or a tar, as the archive states it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from logscout.notices import Gravity
from logscout.read.sources import walk
from logscout.read.sources.source import Unreadable


class Entry(NamedTuple):
    name: str  # Not to be trusted. A folder's ends in a slash.
    size: int  # Nor is this.
    content: Iterable[bytes]  # Good until the next entry. It may raise Broken.
    refusal: Unreadable | None = None


class TooManyFiles(Exception):
    def __str__(self) -> str:
        return f"holds over {walk.MAX_FILES:,} files; unpack the part that you need"


LINK = Unreadable("a link, which is not followed in an archive", Gravity.REMARK)
DEVICE = Unreadable("a pipe or a device, not a file", Gravity.REMARK)
