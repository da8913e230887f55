"""Turns files, directories, globs and pipes into sources."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from logscout.cache import create_private
from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice
from logscout.read.chunks import MAX_LINE_BYTES
from logscout.read.sources.source import Source, decoder, fingerprint, read_ahead
from logscout.read.sources.unpack import Broken, codec_of, unpack
from logscout.read.sources.walk import expand

SAMPLE_BYTES = 16 << 10
PROBES = 32
PROBE_STEP_BYTES = 2 << 20
READ_AHEAD_FILES = 200
STDIN_NAME = "stdin"
_NUL_RUN = re.compile("\0{64,}")
_CONTROL = dict.fromkeys([*range(7), *range(14, 27), *range(28, 32)])


class Unreadable(Exception):
    def __init__(self, reason: str, gravity: Gravity = Gravity.UNREAD) -> None:
        self.reason, self.gravity = reason, gravity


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
    seen: set[tuple[int, int]] = set()
    names = sorted(set(names), key=_natural_order)
    for index, name in enumerate(names):
        if index % READ_AHEAD_FILES == 0:
            _read_ahead(names[index + 1 : index + 1 + READ_AHEAD_FILES])
        shown = STDIN_NAME if name == "-" else name
        try:
            path, piped = _regular_file(name)
            status = os.stat(path)
            if (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                source = Source(shown, path, status.st_size, "", encoding, piped=piped)
                yield _open_source(replace(source, written=_written(status)))
        except Unreadable as error:
            skipped.append(Notice(error.gravity, shown, error.reason))
        except OSError as error:
            skipped.append(
                Notice(Gravity.UNREAD, shown, f"cannot be read ({error.strerror or error})")
            )


def _written(status: os.stat_result) -> tuple[int, ...] | None:
    # File systems count time in ticks: a few milliseconds, or on some two whole seconds.
    tick = 2 if status.st_ctime_ns % 10**9 == 0 else 0.05
    if time.time() - status.st_ctime < tick:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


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


def _open_source(source: Source) -> tuple[Source, str]:
    with open(source.path, "rb") as file:
        mark, compressed = fingerprint(file, source.size), codec_of(file) is not None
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
        reader = decoder(source.encoding)
        sample: str = reader.decode(head[:SAMPLE_BYTES], final=len(head) < SAMPLE_BYTES)
        cr_lines = sample.count("\r") > 1 and not _holds_newline(itertools.chain([head], blocks))
        probed = [] if compressed else _probe_line_bytes(file, source.size)
    visible = _NUL_RUN.sub("", sample[:2048]).lstrip("\0")
    if len(visible) - len(visible.translate(_CONTROL)) > max(4, len(visible) // 20):
        raise Unreadable("is binary, not text (for UTF-16, give --encoding)")
    name = reader.encoding.name
    streamed = compressed or cr_lines or name.startswith("utf-16")
    source = replace(source, fingerprint=mark, encoding=name, streamed=streamed, cr_lines=cr_lines)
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
