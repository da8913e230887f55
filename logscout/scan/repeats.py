"""Finds the lines that one file repeats from another: a copy, or a rotation that overlaps."""

from __future__ import annotations

import bisect
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from logscout import cache
from logscout.parse.lines import LineReader
from logscout.parse.names import log_stem
from logscout.parse.stamps import read_stamp
from logscout.read.archives.names import as_if_unpacked
from logscout.read.chunks import Chunk, chunks_of
from logscout.read.sources.source import Source
from logscout.read.steps import steps_in_jobs

STEP_BYTES = 1 << 20
PROBE_BYTES = 8 << 10
TAIL_BYTES = 16 << 10
STAMP_WITHIN_LINES = 30
_PACKED = re.compile(r"\.(?:gz|bz2|xz|zst)$")


class Repeat(NamedTuple):
    original: Source
    lines: int  # At the start of the file.
    whole: bool


class _Start(NamedTuple):
    """A file's first stamped line. Above it may stand a header, which says nothing of overlap."""

    time: int
    lines_above: int


def find_repeats(files: Sequence[tuple[Source, str, LineReader]]) -> dict[Source, Repeat]:
    """Each file comes with a sample of its text, and the reader of its lines."""
    steps = steps_in_jobs([source for source, _, _ in files])
    repeats = {step: Repeat(job, lines, whole) for step, job, lines, whole in steps}
    files = [file for file in files if file[0] not in repeats]
    for family in _families([source for source, _, _ in files]):
        members = {files[index][0]: files[index] for index in family}
        starts = {source: _start_of(sample, reader) for source, sample, reader in members.values()}
        # Of two that start together, the plain, the longer and the plainly named is the original.
        first, *rest = sorted(
            members, key=lambda s: (starts[s] or (0, 0), s.streamed, -s.size, len(s.name), s.name)
        )
        for source in rest:
            lines, whole = _overlap(first, source, starts[source], members[first][2])
            if lines:
                repeats[source] = Repeat(first, lines, whole)
            first = first if whole else source
    # A job's file may itself be a copy. Its steps are then in the original of that.
    for step, repeat in repeats.items():
        if (further := repeats.get(repeat.original)) and further.whole:
            repeats[step] = repeat._replace(original=further.original)
    return repeats


def opening_of(sample: str) -> str:
    """As much of a sample as is looked at. Thousands of them may be held at once."""
    return sample[: len(sample) - len(sample.split("\n", STAMP_WITHIN_LINES)[-1])]


def _families(sources: list[Source]) -> list[list[int]]:
    """Files of one name in one folder or below it. Those in folders side by side are replicas'."""
    stems = [log_stem(source.name) for source in sources]
    folders = [os.path.dirname(_place(source)) for source in sources]
    homes = set(zip(stems, folders, strict=True))
    families = defaultdict(list)
    for index, (stem, folder) in enumerate(zip(stems, folders, strict=True)):
        home = folder
        while folder != (folder := os.path.dirname(folder)):
            home = folder if (stem, folder) in homes else home
        families[stem, home].append(index)
    return [family for family in families.values() if len(family) > 1]


def _place(source: Source) -> str:
    """So that an archive beside its unpacked copy is not taken for a replica."""
    return as_if_unpacked(source.path) if source.member else source.path


def _start_of(sample: str, reader: LineReader) -> _Start | None:
    for above, line in enumerate(sample.split("\n", STAMP_WITHIN_LINES)[:-1]):
        if (time := _time_of(line, reader)) is not None:
            return _Start(time, above)
    return None


def _time_of(line: str, reader: LineReader) -> int | None:
    record = reader.read(line.rstrip("\r"))
    stamp = read_stamp(record.whole_stamp().strip(), reader.layout.date_order)
    return stamp.ms if stamp else None


def _overlap(
    earlier: Source, later: Source, start: _Start | None, reader: LineReader
) -> tuple[int, bool]:
    """How many of the later file's first lines the earlier one holds, and whether that is all."""
    twins = _PACKED.sub("", _place(earlier)) == _PACKED.sub("", _place(later))
    # With no stamps, two runs of one program print the same lines and are still two runs.
    if not (twins or start) or (start and _ends_before(earlier, start.time, reader)):
        return 0, False
    key = cache.key_for("repeats", earlier.identity(), later.identity())
    if not (known := cache.recall(key)):
        lines, whole = _compare(earlier, later, start.lines_above if start else 0, twins)
        known = b"%d %d" % (lines, whole)
        if earlier.streamed or earlier.size > STEP_BYTES:
            cache.remember(key, known)
    return int(known.split()[0]), known.endswith(b"1")


def _ends_before(source: Source, time: int, reader: LineReader) -> bool:
    """The usual case, which a plain file shows without being read through."""
    if source.streamed:
        return False
    tail = Chunk(source, max(source.size - TAIL_BYTES, 0), source.size).read().own
    lines = tail.decode().split("\n")[-STAMP_WITHIN_LINES:]
    times = [at for line in lines if (at := _time_of(line, reader)) is not None]
    return bool(times) and max(times) < time


def _compare(earlier: Source, later: Source, lines_above: int, twins: bool) -> tuple[int, bool]:
    blocks = _blocks(chunks_of(later, STEP_BYTES))
    head = next(blocks, b"").split(b"\n", lines_above)[-1]
    chunks = chunks_of(earlier, STEP_BYTES)
    for chunk in chunks:
        text = chunk.read()
        if (at := _place_of(head[:PROBE_BYTES], text.own, text.tail)) is not None:
            rest = itertools.chain([text.own[at:]], _blocks(chunks))
            lines, whole = _common_lines(rest, itertools.chain([head], blocks))
            # One line, however often, can be written again within the second of a rotation.
            varied = len(set(head.split(b"\n", min(lines, 1000))[:-1])) > 1
            return (lines_above + lines, whole) if varied or (twins and lines) else (0, False)
    return 0, False


def _place_of(probe: bytes, own: bytes, tail: bytes) -> int | None:
    """Where the probe starts, or as much of it as there is room for before the file ends."""
    first_line, at = probe[: probe.find(b"\n") + 1 or None], -1
    while first_line and (at := own.find(first_line, at + 1)) >= 0:
        found = (own[at : at + len(probe)] + tail[: len(probe)])[: len(probe)]
        # A copy made during a write ends in half a line.
        whole_lines = found[: found.rfind(b"\n", 0, -1) + 1]
        if own[at - 1 : at] in (b"", b"\n") and probe.startswith(whole_lines):
            return at
    return None


def _common_lines(ones: Iterator[bytes], others: Iterator[bytes]) -> tuple[int, bool]:
    """The lines with which both start, and whether the second has no more."""
    lines, one, other = 0, b"", b""
    while (other := other or next(others, b"")) and (one := one or next(ones, b"")):
        size = min(len(one), len(other))
        if one[:size] != other[:size]:
            same = bisect.bisect(
                range(size), False, key=lambda at: one[: at + 1] != other[: at + 1]
            )
            ends_mid_line = other[same:] == b"\n" and not next(others, b"")
            return lines + other.count(b"\n", 0, same), ends_mid_line
        lines += other.count(b"\n", 0, size)
        one, other = one[size:], other[size:]
    return lines, not other


def _blocks(chunks: Iterator[Chunk]) -> Iterator[bytes]:
    return filter(None, (chunk.read().own for chunk in chunks))
