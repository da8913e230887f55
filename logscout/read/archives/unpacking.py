"""Goes once through an archive and those inside it, keeping the text and naming all the rest."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import BinaryIO, cast

from logscout.notices import Gravity, Notice
from logscout.read.archives.contents import Contents
from logscout.read.archives.entry import Entry, TooManyFiles
from logscout.read.archives.selection import Selection
from logscout.read.archives.spool import Full, Spool
from logscout.read.archives.tars import PartlyDamaged, tar_entries
from logscout.read.archives.zips import zip_entries
from logscout.read.sources import walk
from logscout.read.sources.binaries import check_could_be_text, is_archive, is_zip
from logscout.read.sources.by_name import PRIVATE_FILE
from logscout.read.sources.source import SAMPLE_BYTES, Unreadable
from logscout.read.sources.stream import Bomb, Expansion
from logscout.read.sources.unpack import Broken, is_compressed, unpack

MAX_DEPTH = 3  # Of archives in archives, and of compressions around one member.
MAX_NAME_CHARS = 1024


def unpack_archive(archive: BinaryIO, pattern: str, target: BinaryIO) -> Contents:
    return _Unpacking(archive, Selection(pattern), target).run()


class _Unpacking:
    def __init__(self, archive: BinaryIO, selection: Selection, target: BinaryIO) -> None:
        self._archive, self._selection, self._target = archive, selection, target
        self._contents = Contents()
        self._spool = Spool(target, self._contents.members)
        self._expansion = Expansion()
        self._uses: Counter[str] = Counter()  # Of each name.
        self._files = self._folders = 0
        self._current = ""

    def run(self) -> Contents:
        try:
            self._archive.seek(0)
            is_plain_zip = is_zip(self._archive.read(4))
            self._archive.seek(0)
            if is_plain_zip:
                self._take_entries("", zip_entries(self._archive), 1, zipped=True)
            else:
                self._take("", self._counted(unpack(self._archive)), None, 0)
        except Unreadable as error:
            self._note(error.gravity, "", error.reason)
        except TooManyFiles as error:
            self._target.truncate(0)
            return Contents(notices={Notice(Gravity.UNREAD, "", str(error))})
        except (Bomb, Full) as error:
            self._contents.stopped = True
            self._note(Gravity.CUT, "", f"{error}; unpack it yourself to read it all")
            if self._current:
                said = "the limit was reached here, and nothing after it was read"
                self._note(Gravity.CUT, self._current, said)
        if not self._files and not self._contents.notices:
            self._note(Gravity.REMARK, "", "is empty")
        return self._contents

    def _take(
        self, name: str, content: Iterable[bytes], size: int | None, depth: int, layers: int = 0
    ) -> None:
        """`depth` counts the archives around it, and `layers` the compressions that came off."""
        head, blocks = self._opened(name, content)
        if is_compressed(head):
            if layers == MAX_DEPTH:
                raise Unreadable(f"is compressed over {MAX_DEPTH} times: unpack it yourself")
            with self._spool.scratch(blocks) as file:
                text = self._counted(unpack(cast(BinaryIO, file)))
                self._take(name, text, None, depth, layers + 1)
        elif is_archive(head):
            if depth == MAX_DEPTH:
                raise Unreadable(f"an archive inside {MAX_DEPTH} others: unpack the outer one")
            self._take_archive(name, head, blocks, depth + 1)
        elif not depth:
            raise Unreadable("is not an archive")
        elif self._selection.covers(name):
            check_could_be_text(head)
            self._spool.add(name, blocks, len(head) if len(head) < SAMPLE_BYTES else size)

    def _take_archive(self, name: str, head: bytes, blocks: Iterator[bytes], depth: int) -> None:
        if is_zip(head):
            with self._spool.scratch(blocks) as file:
                self._take_entries(name, zip_entries(file), depth, zipped=True)
        else:
            self._take_entries(name, tar_entries(blocks), depth, zipped=False)

    def _take_entries(
        self, archive: str, entries: Iterator[Entry], depth: int, zipped: bool
    ) -> None:
        """What comes out of a tar was counted already, as the tar itself was unpacked."""
        try:
            for entry in entries:
                self._count(entry)
                if not entry.name.endswith("/"):
                    content = self._counted(entry.content) if zipped else entry.content
                    self._take_entry(archive, entry._replace(content=content), depth)
        except Broken as error:
            self._note_cut(archive, error)
        except (Bomb, Full):
            if zipped:  # A zip's other names are known. A tar's lie behind the rest of it.
                self._note_unread(archive, entries)
            raise
        except PartlyDamaged:
            self._note(Gravity.CUT, archive, "is damaged, so some members may be missing")

    def _take_entry(self, archive: str, entry: Entry, depth: int) -> None:
        if len(entry.name) > MAX_NAME_CHARS:
            # Not named by its start, since half a secret is no longer recognised.
            said = f"holds a member with a name of over {MAX_NAME_CHARS:,} characters, not read"
            self._note(Gravity.UNREAD, archive, said)
            return
        stated = _safe_name(archive, entry.name)
        name = self._current = self._unused_name(stated)
        if not self._selection.reaches(name):
            return
        if notice := self._selection.passed_over(name):
            self._contents.notices.add(notice)
            self._contents.passed_over.append(name)
            return
        try:
            if name != stated and PRIVATE_FILE.search(os.path.basename(stated)):
                # Under its number it would no longer be known as credentials.
                raise Unreadable("a second credentials file of one name", Gravity.REMARK)
            if refusal := entry.refusal:
                raise Unreadable(refusal.reason, refusal.gravity)
            self._take(name, entry.content, entry.size, depth)
        except Unreadable as error:
            self._note(error.gravity, name, error.reason)
        if name != stated and name in self._contents.members:
            self._note(Gravity.REMARK, name, "is numbered, since an earlier member has the name")

    def _opened(self, name: str, content: Iterable[bytes]) -> tuple[bytes, Iterator[bytes]]:
        """Its first bytes, and all of its blocks up to any damage."""
        blocks, head = self._until_broken(name, content), b""
        while len(head) < SAMPLE_BYTES and (block := next(blocks, b"")):
            head += block
        # copytruncate leaves a hole of NULs, which holds no lines. So do many bombs.
        if head.startswith(bytes(SAMPLE_BYTES)):
            rest = (b for b in itertools.chain([head], blocks) if b != bytes(len(b)))
            return self._opened(name, itertools.chain([next(rest, b"").lstrip(b"\0")], blocks))
        return head[:SAMPLE_BYTES], itertools.chain([head], blocks)

    def _until_broken(self, name: str, content: Iterable[bytes]) -> Iterator[bytes]:
        block = b""
        try:
            for block in content:
                yield block
        except Broken as error:
            if not block:
                raise Unreadable(f"{error}, before any text") from error
            self._note_cut(name, error)

    def _counted(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self._expansion.add(block, self._archive.tell())
            yield block

    def _count(self, entry: Entry) -> None:
        if entry.name.endswith("/"):
            self._folders += 1
        else:
            self._files += 1
        if max(self._files, self._folders) > walk.MAX_FILES:
            raise TooManyFiles

    def _unused_name(self, stated: str) -> str:
        """A second api.log becomes `api (2).log`, which is of the same service."""
        name, (stem, ending) = stated, os.path.splitext(stated)
        while name in self._uses:
            self._uses[stated] += 1
            name = f"{stem} ({self._uses[stated]}){ending}"
        self._uses[name] = 1
        return name

    def _note_unread(self, archive: str, entries: Iterator[Entry]) -> None:
        with contextlib.suppress(Broken):
            for entry in entries:
                name = _safe_name(archive, entry.name)
                if not (entry.name.endswith("/") or self._selection.passed_over(name)):
                    self._note(Gravity.UNREAD, name, "is past the limit, and read only if named")

    def _note_cut(self, name: str, error: Broken) -> None:
        self._note(Gravity.CUT, name, f"{error}; read up to there")

    def _note(self, gravity: Gravity, name: str, text: str) -> None:
        self._contents.notices.add(Notice(gravity, name, text))


def _safe_name(archive: str, stated: str) -> str:
    """A name that stays inside its archive, and can be printed and typed."""
    if not stated.isprintable():
        stated = "".join(char if char.isprintable() else "_" for char in stated)
    parts = [part for part in stated.split("/") if part not in ("", ".", "..")]
    return "/".join(filter(None, [archive, *(parts or ["_"])]))
