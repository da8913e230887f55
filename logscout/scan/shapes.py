"""Gives every line of a chunk a key for its shape, and reads values out of lines by position.

A line's shape is its text with each word that holds a digit, a slot, left blank. Lines of one shape
have their values in the same slots. So one of them is parsed, whatever its format, and the time,
status or duration of all the others is sliced out with array operations.
"""

from __future__ import annotations

import bisect
import functools
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logscout.scan.bits import (
    Bits,
    count_before,
    earlier,
    flood,
    later,
    places_of,
    to_bits,
    to_mask,
    to_strings,
    where,
)

Keys = NDArray[np.uint64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]  # A table by columns, cheaper to make and slice than a frame.
Lines = Ints | slice  # Some of a chunk's lines. A slice for all of them spares a copy.

NOWHERE = -1
_OFFSET_BITS = 24
PADDING = 384
_NUL = pl.Series([0], dtype=pl.UInt8)
_HASHED_BYTES = 256
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.cumprod(np.full(_HASHED_BYTES // 8, _ODD))
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class Shapes:
    """An anchor is a place in a line that holds for its whole shape: an edge, and an offset."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        padding = np.zeros(PADDING - len(data) % 64, np.uint8)
        self.buffer = np.concatenate([np.frombuffer(data, np.uint8), padding])
        text = pl.Series(self.buffer)
        slots, words, self.newlines = _find_slots(text, b"\\" in data)
        self.words = words & ~slots
        follows_slot, line_starts = later(slots, 1), later(self.newlines, 1)
        line_starts[0] |= np.uint64(1)
        # Edges are where a line or a slot starts, or a slot ends.
        edges = (slots ^ follows_slot) | line_starts
        self._edges = where(to_mask(edges))
        self.starts = places_of(line_starts)
        self._first_edge = count_before(edges, self.starts)
        kept = ~(slots & follows_slot)  # One NUL stays to mark each slot.
        blanked = _NUL.zip_with(to_mask(slots), text).filter(to_mask(kept)).to_numpy()
        self.keys: Keys = to_strings(blanked, count_before(kept, self.starts)).hash().to_numpy()
        self.firsts, self.codes = distinct(self.keys)

    def __len__(self) -> int:
        return len(self.keys)

    def line(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.starts[index + 1] - 1]

    def anchorer(self, index: int) -> functools.partial[int]:
        """A function from an offset in this line to an anchor."""
        edges = self._edges[self._first_edge[index] : self._first_edge[index + 1]]
        return functools.partial(_anchor, (edges - edges[0]).tolist())

    def locate(self, lines: Lines, anchors: Ints | np.int64) -> Ints:
        edges = self._edges.take(self._first_edge[:-1][lines] + (anchors >> _OFFSET_BITS))
        return np.add(edges, anchors & ((1 << _OFFSET_BITS) - 1), dtype=np.int64)

    def read_digits(self, starts: Ints, most: int) -> tuple[Ints, Ints]:
        """The number that starts at each place, and how many digits it has."""
        value, count = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.uint8)
        going = np.ones(len(starts), np.bool_)
        for offset in range(most):
            digit = self.buffer[offset:].take(starts) - np.uint8(ord("0"))
            going &= digit < 10
            if not going.any():
                break
            value *= going * np.uint8(9) + np.uint8(1)
            value += digit * going
            count += going
        return value, count.astype(np.int64)


def hash_spans(buffer: NDArray[np.uint8], starts: Ints, stops: Ints) -> Keys:
    lengths = np.minimum(stops - starts, _HASHED_BYTES)
    keys: Keys = lengths.view(np.uint64) * _ODD
    shortest, width = int(lengths.min(initial=_HASHED_BYTES)), -(-int(lengths.max(initial=0)) // 8)
    if not width:
        return keys
    windows = np.ndarray((len(buffer) - 8 * width,), f"V{8 * width}", buffer, strides=(1,))
    words = np.ascontiguousarray(windows[starts].view("<u8").reshape(-1, width).T)
    for index in range(shortest // 8, width):
        words[index] &= _LOW_BYTES.take(lengths - 8 * index, mode="clip")
    # Zero must add nothing, so that a span's key does not depend on the longest span.
    words *= _MULTIPLIERS[:width, np.newaxis]
    words ^= words >> np.uint64(32)
    keys += words.sum(axis=0)
    return keys


def mix(keys: Keys) -> Keys:
    """Spread each key's bits, so that sums of keys do not collide."""
    mixed = keys >> np.uint64(32)
    mixed ^= keys
    mixed *= _ODD
    mixed ^= mixed >> np.uint64(29)
    return mixed


def distinct(keys: Keys) -> tuple[Ints, Ints]:
    """Where each distinct key first occurs, and for every key which of those it is."""
    count = len(keys)
    changes = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    if 0 < len(changes) + 1 < count // 8:  # Long runs of one key, as times have.
        runs = np.concatenate([[0], changes])
        firsts, codes = distinct(keys[runs])
        return runs[firsts], np.repeat(codes, np.diff(runs, append=count))
    rows, leaders = np.arange(count), np.empty(count, np.int64)
    left, hashed, wanted = rows, keys, keys
    while len(left):  # Keys that lose their place in the table to another try again.
        bits = min(len(left).bit_length() + 1, 18)
        hashed = hashed * _ODD
        places = (hashed >> np.uint64(64 - bits)).view(np.int64)
        table = np.empty(1 << bits, np.int64)
        table[places[::-1]] = left[::-1]
        leaders[slice(None) if left is rows else left] = found = table.take(places)
        lost = np.flatnonzero(keys.take(found) != wanted)
        left, hashed, wanted = left[lost], hashed[lost], wanted[lost]
    firsts = np.flatnonzero(leaders == rows)
    rows[firsts] = np.arange(len(firsts))
    return firsts, rows.take(leaders)


def _anchor(edges: list[int], offset: int) -> int:
    edge = bisect.bisect_right(edges, offset) - 1
    return edge << _OFFSET_BITS | offset - edges[edge]


def _find_slots(text: pl.Series, escapes: bool) -> tuple[Bits, Bits, Bits]:
    """The bytes that lie in slots, in any word, and at the ends of lines."""

    def equal(character: str) -> Bits:
        return to_bits(text == ord(character))

    def from_to(among: pl.Series, first: str, last: str) -> Bits:
        return to_bits(among >= ord(first)) & to_bits(among <= ord(last))

    lower = pl.Series(text.to_numpy() | np.uint8(32))
    digits, letters = from_to(text, "0", "9"), from_to(lower, "a", "z")
    hexes, dashes = letters & to_bits(lower <= ord("f")), equal("-")
    words = digits | letters
    if escapes:  # JSON's \n and \u30a8 are text, not ids.
        escaped = later(equal("\\"), 1) & letters
        unicode = later(escaped & equal("u"), 1)
        unicode |= later(unicode, 1)
        words &= ~(escaped | unicode | later(unicode, 2))
    # An id is sometimes all letters by chance: "-cafe-" in a UUID, or eight of a-f in a row.
    four = hexes & later(hexes, 1)
    four &= later(four, 2)
    seeds = digits | (four & (later(four, 4) | (later(dashes, 4) & earlier(dashes, 1))))
    return flood(seeds, words), words, equal("\n")
