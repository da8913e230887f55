"""One bit for each byte of a chunk.

polars compares and filters bytes at the speed of memory, and numpy shifts the resulting bits 64 at
a time. nanoarrow hands the bits between the two without a copy.
"""

from __future__ import annotations

import functools

import nanoarrow as na
import numpy as np
import polars as pl
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
_USUAL_SIZE = 4352 << 10  # A chunk with its overlap.


def to_bits(mask: pl.Series) -> Bits:
    """The mask's length must be a multiple of 64."""
    return np.frombuffer(na.Array(mask).buffer(1), "<u8", len(mask) // 64)


def to_mask(bits: Bits) -> pl.Series:
    buffers = [None, bits.view(np.uint8)]
    return pl.Series(na.c_array_from_buffers(na.bool_(), 64 * len(bits), buffers, null_count=0))


def to_strings(data: NDArray[np.uint8], bounds: NDArray[np.int64]) -> pl.Series:
    """The bytes between each bound and the next."""
    buffers, count = [None, bounds, data], len(bounds) - 1
    return pl.Series(na.c_array_from_buffers(na.large_binary(), count, buffers, null_count=0))


def where(mask: pl.Series) -> NDArray[np.int32]:
    """np.flatnonzero, five times as fast on a dense mask."""
    usual = len(mask) <= _USUAL_SIZE
    places = _counting(_USUAL_SIZE) if usual else _counting.__wrapped__(len(mask))
    return places.head(len(mask)).filter(mask).to_numpy()


def places_of(bits: Bits) -> NDArray[np.int64]:
    """Where the set bits are. Quicker than `where` when few of any 64 are set."""
    elements = np.repeat(np.arange(len(bits)), np.bitwise_count(bits))
    rest = bits.take(elements)
    crowded = np.flatnonzero(elements[1:] == elements[:-1]) + 1
    while len(crowded):  # The second of an element drops its lowest bit, the third two, and so on.
        rest[crowded] &= rest[crowded] - np.uint64(1)
        crowded = crowded[1:][np.diff(crowded) == 1]
    places: NDArray[np.int64] = elements * 64 + np.bitwise_count((rest - np.uint64(1)) & ~rest)
    return places


def count_before(bits: Bits, places: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many bits are set before each place."""
    totals, words = np.cumsum(np.bitwise_count(bits), dtype=np.int64), places >> 6
    from_there = np.bitwise_count(bits.take(words) >> (places & 63).view(np.uint64))
    before: NDArray[np.int64] = totals.take(words) - from_there
    return before


def flood_later(seeds: Bits, runs: Bits) -> Bits:
    """Grow each seed to the end of the run that it lies in."""
    seeds = seeds & runs
    # Adding a seed carries it to its run's end, or to the end of its 64 bits.
    seeds = seeds | (((seeds + runs) ^ runs) & runs)
    # From there it goes on to the first element that its run does not fill.
    ends_set = seeds >> np.uint64(63)
    passes_on = (runs == ~np.uint64(0)) & (ends_set == 0)
    if passes_on.any():
        ends_set = ends_set[np.maximum.accumulate(np.arange(len(runs)) * ~passes_on)]
    seeds[1:] |= ends_set[:-1] & runs[1:]
    seeds |= ((seeds + runs) ^ runs) & runs
    return seeds


def flood(seeds: Bits, runs: Bits) -> Bits:
    """Grow each seed both ways within its run, though by no more than 31 bits backward."""
    seeds = flood_later(seeds, runs)
    for step in (1, 2, 4, 8, 16):
        seeds |= earlier(seeds, step) & runs
        runs = runs & earlier(runs, step)
    return seeds


def later(bits: Bits, step: int) -> Bits:
    moved = bits << np.uint64(step)
    moved[1:] |= bits[:-1] >> np.uint64(64 - step)
    return moved


def earlier(bits: Bits, step: int) -> Bits:
    moved = bits >> np.uint64(step)
    moved[:-1] |= bits[1:] << np.uint64(64 - step)
    return moved


@functools.cache
def _counting(size: int) -> pl.Series:
    return pl.Series(np.arange(size, dtype=np.int32))
