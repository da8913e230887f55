"""Applies --since and --until to a scan of all the logs, reading again only what they select.

The period gets buckets as fine as if it were all of the logs. What lies before it becomes the
baseline as it was counted. The two meet at the edge of a bucket that every table's lie within.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from logscout.scan.batches import Batch, Piece, pieces_of
from logscout.scan.catalog import Catalog
from logscout.scan.events import Events
from logscout.scan.kernel.tables import DROPPED, Bytes, Ints
from logscout.scan.workers import run_in_order
from logscout.summary.aggregator import RARE_LINES, Aggregator
from logscout.summary.counter import Hints
from logscout.summary.jobs import do_job, jobs_of
from logscout.summary.period import Period
from logscout.summary.scanner import Scan
from logscout.summary.tables import Tables, concatenated, time_of


@dataclass(frozen=True)
class Narrowed:
    tables: Tables
    aggregator: Aggregator  # Of the period.


class Buckets:
    """The widest buckets of the logs that a period applies to, by where they lie from it."""

    def __init__(self, scan: Scan, period: Period) -> None:
        self.period, self._widths = period, 1 << np.array(scan.aggregator.widest_shifts())
        cells = scan.aggregator.merged().cells.filter(~pl.col("before"))
        cells = period.clocks.apply(
            cells.with_columns(key=self.keys_of(cells), at="first"), "first", "last"
        )
        buckets = (
            cells.filter(pl.col("axis") == period.clocks.main)
            .group_by("key")
            .agg(pl.col("log", "clock", "at").first(), pl.col("first").min(), pl.col("last").max())
        )
        early = pl.lit(False) if period.since is None else pl.col("last") < period.since
        late = pl.lit(False) if period.until is None else pl.col("first") > period.until
        self.all, self.early = buckets["key"].to_numpy(), buckets.filter(early)["key"].to_numpy()
        within = buckets.filter(~early & ~late)
        self._within = within["key"].to_numpy()
        widths = self._widths[within["clock"].to_numpy()]
        self._logs = within["log"].to_numpy()
        self._starts = within["at"].to_numpy() // widths * widths
        self._stops = self._starts + widths

    def keys_of(self, table: pl.DataFrame) -> Ints:
        logs, clocks, times = table.select("log", "clock", time_of(table))
        return self._keys(logs.to_numpy(), clocks.to_numpy(), times.to_numpy())

    def reach_into(self, log: int, times: tuple[int, int] | None) -> bool:
        """Whether a chunk with these times may have events in the period."""
        if times is None:
            return False
        return bool(
            ((self._logs == log) & (self._starts <= times[1]) & (self._stops > times[0])).any()
        )

    def sides(self, events: Events, batch: Batch) -> Bytes:
        logs, columns = events.by_line(events.pages["log"]), events.columns
        wanted = np.isin(self._keys(logs, columns.clocks, columns.times), self._within)
        sides: Bytes = self.period.sides(events) * wanted
        return sides

    def _keys(self, logs: Any, clocks: Any, times: Ints) -> Ints:
        keys: Ints = times // self._widths[clocks] << 20 | logs << 3 | clocks
        return keys


def narrowed(catalog: Catalog, scan: Scan, period: Period) -> Narrowed:
    buckets, whole = Buckets(scan, period), scan.aggregator
    dropped = {key: by for key, by in whole.hints.widenings.items() if by == DROPPED}
    own = Aggregator(hints=Hints(widenings=dropped, routine=whole.hints.routine))
    work = functools.partial(do_job, scan.reading(catalog), buckets.sides)
    jobs = jobs_of(catalog, _pieces_within(catalog, scan, buckets), scan.extents, lambda: own.hints)
    for done in run_in_order(work, jobs, catalog.options):
        assert done.counted  # Every record's number is known.
        own.add(done.counted)

    def rest_of(table: pl.DataFrame) -> pl.DataFrame:
        keys = buckets.keys_of(table)
        early = pl.Series(np.isin(keys, buckets.early))
        kept = early | ~pl.Series(np.isin(keys, buckets.all))
        return table.with_columns(before=pl.col("before") | early).filter(kept)

    rest = whole.merged().each(rest_of)
    rest = rest._replace(traces=rest.traces.filter(~pl.col("before")))
    tables = own.merged()
    if whole.overflowed:
        rare = {
            k: RARE_LINES[v.level].key for k, v in own.variants.items() if k not in whole.variants
        }
        tables = tables._replace(cells=tables.cells.with_columns(pl.col("variant").replace(rare)))
    return Narrowed(concatenated([rest, tables]), own)


def pieces_to_ask(catalog: Catalog, scan: Scan, period: Period | None) -> Iterator[Piece]:
    """For a follow-up: all but the chunks that lie wholly outside the period."""
    if period is None:
        return pieces_of(catalog)
    clocks = period.clocks
    apart = {log for (log, _), at in clocks.placements.items() if at.axis != clocks.main}
    apart |= {entry.log for entry in catalog.entries if entry.baseline}
    return _pieces_within(catalog, scan, Buckets(scan, period), apart)


def _pieces_within(
    catalog: Catalog, scan: Scan, buckets: Buckets, whole_logs: Collection[int] = ()
) -> Iterator[Piece]:
    for file, extent in enumerate(scan.extents):
        log = extent.entry.log
        wanted = [
            log in whole_logs or buckets.reach_into(log, chunk.times) for chunk in extent.chunks
        ]
        if any(wanted):
            last = len(wanted) - wanted[::-1].index(True)
            pieces = zip(wanted[:last], pieces_of(catalog, [file]), strict=False)
            yield from (piece for is_wanted, piece in pieces if is_wanted)
