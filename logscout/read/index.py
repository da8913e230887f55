"""Remembers how many lines each chunk of a large file holds, so a line is found at once."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence

from logscout import cache
from logscout.read.chunks import Chunk, chunk_size, chunks_of, count_lines
from logscout.read.sources.source import Source

# Counting a smaller file's lines again is quicker than keeping the count.
MIN_BYTES = 32 << 20


def remember_lines(source: Source, chunk_bytes: int, starts: Sequence[int]) -> None:
    """`starts` has the lines above each chunk, and then the file's total."""
    counts = [stop - start for start, stop in itertools.pairwise(starts)]
    if source.size >= MIN_BYTES:
        cache.remember(_key(source, chunk_bytes), json.dumps(counts).encode())


def chunks_with_lines(source: Source, chunk_bytes: int) -> Iterator[tuple[Chunk, int, int]]:
    """Each chunk with the number of its first line and how many lines it holds."""
    counts, first = json.loads(cache.recall(_key(source, chunk_bytes)) or b"[]"), 1
    for index, chunk in enumerate(chunks_of(source, chunk_bytes)):
        count = counts[index] if index < len(counts) else count_lines(chunk.read_bytes().own)
        yield chunk, first, count
        first += count


def _key(source: Source, chunk_bytes: int) -> str:
    return cache.key_for("lines", source.identity(), chunk_size(source, chunk_bytes))
