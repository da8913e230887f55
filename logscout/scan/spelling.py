"""Writes out, for many lines at once, a text that the parser would make of each."""

from __future__ import annotations

import numpy as np

from logscout.read.chunks import SPARE_BYTES
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import Bytes, Int32s, Ints
from logscout.scan.shape_cache import ShapeCache
from logscout.scan.shapes import Shapes


def spell(shapes: Shapes, cache: ShapeCache, lines: Int32s, bounds: Int32s) -> tuple[Bytes, Ints]:
    """Each line's pieces one after another, and where each text starts and the last one ends."""
    ends = np.zeros(len(lines) + 1, np.int64)
    needed = min(shapes.size, 256 * len(lines))
    while True:
        out = np.empty((room := needed) + SPARE_BYTES, np.uint8)
        spellings = cache.learned.spellings
        needed = kernel().spell_lines(
            shapes.lines, lines, len(lines), bounds, spellings, out, room, ends
        )
        if needed <= room:
            return out[:needed], ends
