"""Remembers how many lines each chunk of a large file holds, so a line is found at once."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
from collections.abc import Iterator, Sequence

from logscout import cache
from logscout.read.chunks import Chunk, chunk_size, chunks_of
from logscout.read.source import Source

# Counting a smaller file's lines again is quicker than keeping the count.
MIN_BYTES = 32 << 20


def remember_lines(source: Source, chunk_bytes: int, starts: Sequence[int]) -> None:
    """`starts` has the lines above each chunk, and then the file's total."""
    counts = [stop - start for start, stop in itertools.pairwise(starts)]
    if source.size >= MIN_BYTES and (key := _key(source, chunk_bytes)):
        cache.remember(key, json.dumps(counts).encode())


def chunks_with_lines(source: Source, chunk_bytes: int) -> Iterator[tuple[Chunk, int, int]]:
    """Each chunk with the number of its first line and how many lines it holds."""
    counts, first = _recall(source, chunk_bytes), 1
    for index, chunk in enumerate(chunks_of(source, chunk_bytes)):
        count = counts[index] if index < len(counts) else chunk.read().own.count(b"\n")
        yield chunk, first, count
        first += count


def _recall(source: Source, chunk_bytes: int) -> list[int]:
    key = _key(source, chunk_bytes)
    try:
        return [int(count) for count in json.loads((key and cache.recall(key)) or b"[]")]
    except (ValueError, TypeError):
        return []


def _key(source: Source, chunk_bytes: int) -> str | None:
    """Any write to the file changes its ctime, and so the key."""
    try:
        status = os.stat(source.path)
    except OSError:
        return None
    if status.st_size != source.size:
        return None
    facts = (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, source.size)
    identity = repr((facts, source.fingerprint, source.encoding, chunk_size(source, chunk_bytes)))
    return f"lines-{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"
