"""Finds the members that a path into an archive means."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from logscout.notices import Notice
from logscout.read.archives.contents import Contents
from logscout.read.archives.kept import Archive, Member
from logscout.read.archives.selection import Selection
from logscout.secrets.paths import hidden_number, member_numbers


class Found(NamedTuple):
    members: list[Member]
    notices: list[Notice]  # Their subjects start inside the archive.


class OpenArchive:
    """Any number of paths into one archive cost one unpacking, unless they name what it skips."""

    def __init__(self, path: str) -> None:
        self._archive = Archive.at(path)
        self._contents = self._archive.contents()

    def find(self, pattern: str) -> Found:
        pattern = self._revealed(pattern)
        archive, contents = self._archive, self._contents
        if pattern and pattern not in contents.members and self._left_out_some_of(pattern):
            archive = replace(archive, pattern=pattern)
            contents = archive.contents()
        found = _select(archive, contents, pattern)
        if found.members and not archive.holds_intact(member.stored for member in found.members):
            found = _select(archive, archive.unpack(), pattern)
        return found

    def _left_out_some_of(self, pattern: str) -> bool:
        selection = Selection(pattern)
        return self._contents.stopped or any(
            selection.reaches(name) and not selection.passed_over(name)
            for name in self._contents.passed_over
        )

    def _revealed(self, pattern: str) -> str:
        """With the true names in place of those that were redacted."""
        parts = pattern.split("/")
        for at in reversed(range(len(parts))):
            if (number := hidden_number(parts[at])) and number in self._by_number:
                return "/".join([self._by_number[number], *parts[at + 1 :]])
        return pattern

    @cached_property
    def _by_number(self) -> dict[str, str]:
        names = itertools.chain(self._contents.members, self._contents.passed_over)
        return member_numbers(self._archive.path, {way for name in names for way in _ways_to(name)})


def _select(archive: Archive, contents: Contents, pattern: str) -> Found:
    if stored := contents.members.get(pattern):
        subjects = ("", *_ways_to(pattern))
        notices = [n for name in subjects for n in contents.notices_by_subject.get(name, ())]
        return Found([Member(archive, pattern, stored)], notices)
    selection = Selection(pattern)
    return Found(
        [Member(archive, *item) for item in contents.members.items() if selection.covers(item[0])],
        [notice for notice in sorted(contents.notices) if selection.reaches(notice.subject)],
    )


def _ways_to(name: str) -> Iterator[str]:
    """Each folder above a member, and the member."""
    return itertools.accumulate(name.split("/"), "{}/{}".format)
