"""Cuts text into lines, and each line into its shape and its slots.

    09:11:29 ERROR order 4f2a9 took 31ms
    __:__:__ ERROR order _____ took __ms      a slot is a word that holds a digit, less its unit

Lines of one shape have their values in the same slots, so only one of them needs to be parsed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from logscout.read.chunks import SPARE_BYTES
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import Bytes, Ints, Lines, Masks

_NO_SEEDS = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Shapes:
    lines: Lines
    keys: Ints
    masks: Masks
    longest: int

    def __len__(self) -> int:
        return self.lines.total

    @property
    def size(self) -> int:
        return int(self.lines.starts[len(self)])

    def line(self, index: int) -> bytes:
        start, stop = self.lines.starts[index : index + 2]
        return self.lines.data[start : stop - 1].tobytes()

    def edges(self, index: int) -> list[int]:
        """Where the line's slots start and stop, in bytes from its start."""
        first, end = self.lines.first_edges[index : index + 2]
        edges: list[int] = (self.lines.edges[first:end] - self.lines.starts[index]).tolist()
        return edges


def cut_shapes(data: Bytes, size: int, seeds: Ints | None = None) -> Shapes:
    """`data` has whole lines up to `size`, then spare bytes. `seeds` marks more words as slots."""
    if len(data) < size + SPARE_BYTES or (size and data[size - 1] != ord("\n")):
        raise ValueError("the text must end in a newline and spare bytes")
    masks, totals = Masks(*np.empty((3, size // 64 + 1), np.int64)), np.zeros(2, np.int64)
    seeding = (_NO_SEEDS, False) if seeds is None else (seeds, True)
    kernel().find_slots(data, size, *seeding, masks, totals)
    total, slots = totals.tolist()
    starts, first_edges = np.empty((2, total + 2), np.int32)
    lines = Lines(data, total, starts, np.empty(2 * slots + 64, np.int32), first_edges)
    keys, scratch = np.empty(total + 1, np.int64), np.empty(size + 2 * SPARE_BYTES, np.uint8)
    longest = kernel().find_shapes(lines, size, *seeding, masks, scratch, keys)
    return Shapes(
        lines._replace(starts=starts[:-1], first_edges=first_edges[:-1]), keys[:-1], masks, longest
    )
