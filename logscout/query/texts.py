"""Some text of many lines at once: as their file holds them, or as the parser would make it."""

from __future__ import annotations

from typing import Any

import nanoarrow as na
import numpy as np
import polars as pl

from logscout.scan.events import Events
from logscout.scan.kernel.tables import Bytes, Int32s, Ints
from logscout.scan.plans import Sample
from logscout.scan.shape_cache import Texts
from logscout.scan.spelling import spell


def stored_lines(events: Events, lines: Int32s) -> pl.Series:
    shapes = events.shapes
    every = _strings(shapes.lines.data[: shapes.size], shapes.lines.starts.astype(np.int64))
    return pl.Series(every).gather(lines).str.strip_suffix("\n")


def displayed_lines(events: Events, lines: Int32s) -> tuple[Int32s, pl.Series]:
    """Only those of the lines that are not displayed as they are stored."""
    texts, counts = texts_of(events, lines, _displayed)
    return lines[counts > 0], pl.Series(texts)


def texts_of(events: Events, lines: Int32s, texts: Texts) -> tuple[Any, Ints]:
    """All that `texts` makes of each line, as an Arrow array, and how many each line has."""
    shapes, cache = events.shapes, events.cache
    bounds, counts = cache.pieces_for(lines, events.columns.plans, events.sample, texts)
    return _strings(*spell(shapes, cache, np.repeat(lines, counts), bounds)), counts


def _strings(data: Bytes, ends: Ints) -> Any:
    return na.c_array_from_buffers(na.large_string(), len(ends) - 1, [None, ends, data], 0)


def _displayed(sample: Sample) -> list[str]:
    whole = sample.record.whole()
    return [] if whole == sample.slots.line else [whole]
