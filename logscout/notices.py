"""What a reader must know about how the logs were read, gravest first."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Gravity(IntEnum):
    UNKNOWN = -1  # Little of a file was understood.
    CUT = 0  # A file was read only in part.
    UNREAD = 1  # What may be a log was not read at all.
    MISREAD = 2  # Some lines were not understood.
    ASSUMED = 3  # The answer rests on a guess.
    REMARK = 4

    @property
    def is_loss(self) -> bool:
        return self < Gravity.ASSUMED


class Notice(NamedTuple):
    gravity: Gravity
    subject: str  # A file, or nothing.
    text: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}" if self.subject else self.text


def join_alike(notices: Iterable[Notice], name_chars: int | None = None) -> list[Notice]:
    """One notice for each thing that is said, with as many of its files as fit `name_chars`."""
    subjects: dict[tuple[Gravity, str], dict[str, None]] = defaultdict(dict)
    for notice in sorted(notices):
        subjects[notice.gravity, notice.text][notice.subject] = None
    return [
        Notice(gravity, _listed(list(names), name_chars), _agreeing(text, len(names)))
        for (gravity, text), names in subjects.items()
    ]


def _listed(names: list[str], most_chars: int | None) -> str:
    """The first name gives the folder, which those beside it do not repeat."""
    folder = os.path.dirname(names[0]) + os.sep
    listed, used = names[:1], 0
    for name in (name.removeprefix(folder) if folder != os.sep else name for name in names[1:]):
        used += len(name) + 2
        if most_chars is not None and used > most_chars:
            return f"{', '.join(listed)} and {len(names) - len(listed):,} more"
        listed.append(name)
    return ", ".join(listed)


def _agreeing(text: str, count: int) -> str:
    return f"are {text[3:]}" if count > 1 and text.startswith("is ") else text
