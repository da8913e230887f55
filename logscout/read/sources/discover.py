"""Turns files, directories, archives, globs and pipes into sources."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from logscout.cache import create_private
from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice
from logscout.read.chunks import MAX_LINE_BYTES
from logscout.read.sources.binaries import check_is_text, is_archive
from logscout.read.sources.source import (
    SAMPLE_BYTES,
    Source,
    Unreadable,
    decoder,
    fingerprint,
    read_ahead,
    settled_state,
)
from logscout.read.sources.unpack import Broken, codec_of, unpack
from logscout.read.sources.walk import check_count, expand, no_such_file
from logscout.secrets.paths import split_at_file

if TYPE_CHECKING:
    from logscout.read.archives.members import OpenArchive

PROBES = 32
PROBE_STEP_BYTES = 2 << 20
READ_AHEAD_FILES = 200
STDIN_NAME = "stdin"


def discover(
    arguments: Sequence[str], encoding: str, skipped: list[Notice]
) -> Iterator[tuple[Source, str]]:
    """Yield each source with a sample of its text, and add to `skipped` what was passed over."""
    decoder(encoding)
    if not arguments:
        raise LogscoutError("no logs given: name a file, a directory, a glob, or - for stdin")
    names: list[str] = []
    for argument in arguments:
        names += expand(argument, skipped)
    opener = _Opener(encoding, skipped)
    names = sorted(set(names), key=_natural_order)
    for index, name in enumerate(names):
        if index % READ_AHEAD_FILES == 0:
            _read_ahead(names[index + 1 : index + 1 + READ_AHEAD_FILES])
        yield from opener.sources(name)


class _Opener:
    """Opens each file and each member once, however many names lead to it."""

    def __init__(self, encoding: str, skipped: list[Notice]) -> None:
        self._encoding, self._skipped = encoding, skipped
        self._seen: set[tuple[int, int, str]] = set()
        self._members = 0
        self._archive: tuple[str, OpenArchive] | None = None  # The last, since names are sorted.

    def sources(self, name: str) -> Iterator[tuple[Source, str]]:
        file, inner = (name != "-" and split_at_file(name)) or (name, "")
        shown = STDIN_NAME if file == "-" else file
        with self._noting_failure(shown):
            path, piped = _regular_file(file)
            status = os.stat(path)
            if not (inner or self._is_new(status, "")):
                return
            source = Source(shown, path, status.st_size, "", self._encoding)
            source = replace(source, piped=shown if piped else "", written=settled_state(status))
            with open(path, "rb") as opened:
                found = _sampled(
                    replace(source, fingerprint=fingerprint(opened, source.size)), opened
                )
            if not found:
                yield from self._members_of(source, status, inner)
            elif inner:
                raise no_such_file(name)
            else:
                yield found

    def _members_of(
        self, archive: Source, status: os.stat_result, inner: str
    ) -> Iterator[tuple[Source, str]]:
        from logscout.read.archives.members import OpenArchive

        def within(start: str, name: str) -> str:
            return os.path.join(start, name) if name else start

        if not (self._archive and self._archive[0] == archive.path):
            self._archive = archive.path, OpenArchive(archive.path)
        members, notices = self._archive[1].find(inner)
        if inner and not (members or notices):
            raise LogscoutError(
                f"{within(archive.name, inner)}: not in the archive; check the path"
            )
        self._skipped += [n._replace(subject=within(archive.name, n.subject)) for n in notices]
        self._members += len(members)
        check_count(os.path.dirname(archive.name) or ".", self._members)
        for member in sorted(members, key=lambda member: _natural_order(member.name)):
            source = replace(
                archive,
                name=within(archive.name, member.name),
                path=within(archive.path, member.name),
                size=member.stored.text_bytes,
                fingerprint=member.fingerprint,
                # Its archive's hash is part of it, so even a write a moment later would tell.
                written=member.archive.size_and_time,
                member=member,
            )
            if self._is_new(status, member.name):
                with self._noting_failure(source.name), source.open() as file:
                    found = _sampled(source, file)
                    yield from filter(None, [found])

    def _is_new(self, status: os.stat_result, member: str) -> bool:
        count = len(self._seen)
        self._seen.add((status.st_dev, status.st_ino, member))
        return len(self._seen) > count

    @contextlib.contextmanager
    def _noting_failure(self, name: str) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            self._skipped.append(Notice(error.gravity, name, error.reason))
        except OSError as error:
            said = f"cannot be read ({error.strerror or error})"
            self._skipped.append(Notice(Gravity.UNREAD, name, said))


def _read_ahead(names: list[str]) -> None:
    """Ask for many small files at once, since waiting for each in turn takes most of the time."""
    for name in filter(os.path.isfile, names):
        with contextlib.suppress(OSError), open(name, "rb") as file:
            read_ahead(file, 0, 256 << 10)


def _regular_file(name: str) -> tuple[str, bool]:
    """A pipe can be read only once, so it is copied to where follow-ups can return to it."""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise LogscoutError("- reads a pipe, and nothing is piped in: try COMMAND | logscout")
        return _keep(sys.stdin.buffer), True
    mode = os.stat(name).st_mode
    if stat.S_ISFIFO(mode):
        with open(name, "rb") as pipe:
            return _keep(pipe), True
    if not stat.S_ISREG(mode):
        raise Unreadable("a device or a socket, not a file")
    return os.path.abspath(name), False


def _keep(pipe: BinaryIO) -> str:
    file, path = create_private("stdin-", ".log")
    try:
        with file:
            shutil.copyfileobj(pipe, file, 1 << 20)
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise LogscoutError(
                f"cannot keep the piped input in {path.parent} ({error.strerror}):"
                " set LOGSCOUT_CACHE_DIR to a disk with room"
            ) from error
        raise
    return str(path)


def _sampled(source: Source, file: BinaryIO) -> tuple[Source, str] | None:
    """The source with what its first bytes tell, and their text. None if it is an archive."""
    compressed = codec_of(file) is not None
    blocks = unpack(file) if compressed else iter(lambda: file.read(SAMPLE_BYTES), b"")
    head = b""
    try:
        while len(head) < SAMPLE_BYTES and (block := next(blocks, b"")):
            head += block
    except Broken as error:
        if not head:
            raise Unreadable(f"{error}, before any text") from error
    if not head:
        raise Unreadable("is empty", Gravity.REMARK)
    if is_archive(head):
        return None
    reader = decoder(source.encoding)
    sample: str = reader.decode(head[:SAMPLE_BYTES], final=len(head) < SAMPLE_BYTES)
    check_is_text(head, sample)
    cr_lines = sample.count("\r") > 1 and not _holds_newline(itertools.chain([head], blocks))
    probed = [] if compressed else _probe_line_bytes(file, source.size)
    name = reader.encoding.name
    streamed = compressed or cr_lines or name.startswith("utf-16")
    source = replace(source, encoding=name, streamed=streamed, cr_lines=cr_lines)
    sample = sample.replace("\r", "\n") if cr_lines else sample
    line_bytes = min([len(sample) // (sample.count("\n") + 1) + 1, *probed])
    return replace(source, line_bytes=line_bytes), sample


def _holds_newline(blocks: Iterator[bytes]) -> bool:
    """If so, carriage returns draw a progress bar and end no lines, however many come first."""
    seen = 0
    with contextlib.suppress(Broken):
        for block in blocks:
            if b"\n" in block:
                return True
            if (seen := seen + len(block)) > MAX_LINE_BYTES:
                break
    return False


def _probe_line_bytes(file: BinaryIO, size: int) -> list[int]:
    """The mean length of a line at places further in, where a flood of short ones may lie."""
    means, step = [], max(size // PROBES, PROBE_STEP_BYTES)
    for start in range(step, size - SAMPLE_BYTES, step):
        file.seek(start)
        # The floor keeps one run of empty lines from making every chunk tiny.
        means.append(max(SAMPLE_BYTES // (file.read(SAMPLE_BYTES).count(b"\n") + 1), 8))
    return means


def _natural_order(name: str) -> list[str]:
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"([0-9]+)", name)]
