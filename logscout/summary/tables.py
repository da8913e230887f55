"""The summary's tables. Each row is of one log and one clock, and of the baseline or not."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import polars as pl


class Tables(NamedTuple):
    """Until `summarize` numbers them, a variant or a field is its key, and a time is as stamped."""

    # variant, count; first, last: the times of its first and last event in one bucket; first_at,
    # last_at: their positions; duration: a sum of logarithms, over the `measured` events, of which
    # some may be `unitless`.
    cells: pl.DataFrame
    pairs: pl.DataFrame  # previous, variant, time, count: events that follow within a request.
    values: pl.DataFrame  # field, value, failing, time, count
    numbers: pl.DataFrame  # field, time, count, least, most; high and low: two parts of the sum.
    changes: pl.DataFrame  # variant, time, position: every line that tells of a change.
    traces: pl.DataFrame  # variant, trace, time: some of the requests in which failures occur.

    def each(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Tables:
        return Tables(*map(change, self))

    @property
    def rows(self) -> int:
        return sum(map(len, self))


PLACE = ("log", "clock", "before")


def concatenated(parts: Iterable[Tables]) -> Tables:
    return Tables(*(pl.concat(frames, rechunk=False) for frames in zip(*parts, strict=True)))


def time_of(table: pl.DataFrame) -> pl.Expr:
    """A time within each row's bucket."""
    return pl.col("first" if "first" in table.columns else "time")
