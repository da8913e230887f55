"""What came of unpacking an archive. Names here start inside it, and its own is empty."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from logscout.notices import Gravity, Notice


class Stored(NamedTuple):
    """Where a member lies in the unpacked file: as plain text, or compressed if room was short."""

    offset: int
    length: int
    checksum: int
    text_bytes: int
    text_checksum: int


@dataclass
class Contents:
    members: dict[str, Stored] = field(default_factory=dict)
    notices: set[Notice] = field(default_factory=set)
    passed_over: list[str] = field(default_factory=list)  # By their names, so not unpacked.
    stopped: bool = False  # At a limit, before the archive's end.

    @cached_property
    def notices_by_subject(self) -> dict[str, list[Notice]]:
        found = defaultdict(list)
        for notice in self.notices:
            found[notice.subject].append(notice)
        return dict(found)

    def dumps(self) -> bytes:
        parts = [self.members, sorted(self.notices), self.passed_over, self.stopped]
        return json.dumps(parts).encode()

    @staticmethod
    def loads(content: bytes) -> Contents:
        members, notices, passed_over, stopped = json.loads(content)
        return Contents(
            {name: Stored(*stored) for name, stored in members.items()},
            {Notice(Gravity(gravity), subject, text) for gravity, subject, text in notices},
            passed_over,
            stopped,
        )
