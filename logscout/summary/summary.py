"""Everything that ranking needs to know about the logs, without their text."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice
from logscout.read.index import remember_lines
from logscout.scan.catalog import Catalog
from logscout.scan.jobs import jobs_of
from logscout.summary.aggregator import MAX_VARIANTS
from logscout.summary.clocks import Clocks, line_up
from logscout.summary.patterns import cluster
from logscout.summary.period import Period
from logscout.summary.scanner import Extent, Progress, Sweep, period_of, sweep

_MEANINGS = (
    "crash",
    "strain",
    "change",
    "lifecycle",
    "farewell",
    "shutdown",
    "routine",
    "root",
    "noise",
)


@dataclass(frozen=True)
class Summary:
    catalog: Catalog
    extents: list[Extent]
    text_bytes: int
    # One row a variant, at the index that the other frames call `variant`: service, level,
    # template, shared, pattern, and a flag for each meaning that its words have.
    variants: pl.DataFrame
    # variant, log, before, axis, count, first, first_at, last, last_at, duration, measured
    cells: pl.DataFrame
    steps: pl.DataFrame  # previous, variant, before, count
    traces: pl.DataFrame  # variant, trace, time
    keys: pl.DataFrame  # From an event's key and log to its variant.
    clocks: Clocks
    period: Period | None
    widths: dict[int, int]  # Of a cell in time, by axis.
    notices: tuple[Notice, ...]

    @cached_property
    def landmarks(self) -> pl.DataFrame:
        """The events whose positions are known, in order: each cell's first and last."""
        cells = self.cells.filter(~pl.col("before"))
        ends = [
            cells.select("variant", "axis", time=end, position=f"{end}_at")
            for end in ("first", "last")
        ]
        facts = self.variants.select("variant", "pattern", "service", "level")
        return pl.concat(ends).unique("position").join(facts, "variant").sort("position")


def summarize(catalog: Catalog, progress: Progress | None = None) -> Summary:
    period = period_of(catalog)
    swept = sweep(catalog, jobs_of(catalog), period, progress)
    if swept.cells.filter(~pl.col("before")).is_empty():
        raise _nothing_read(catalog, period)
    for entry, extent in zip(catalog.entries, swept.extents, strict=True):
        remember_lines(entry.source, catalog.options.chunk_bytes, extent.lines)
    clocks = period.clocks if period else line_up(swept.cells, catalog)
    variants, keys = _name_variants(swept, catalog)
    flags = (pl.col("template").str.contains(catalog.rules[m].any).alias(m) for m in _MEANINGS)

    def renumbered(frame: pl.DataFrame, column: str = "variant") -> pl.DataFrame:
        joined = frame.rename({column: "key"}).join(
            keys.rename({"variant": column}), ["key", "log"]
        )
        return joined.drop("key")

    cells = clocks.apply(renumbered(swept.cells), "first", "last")
    widths = cells.select("axis", "clock").unique().sort("clock", descending=True)
    notices = [*catalog.notices, *swept.notices, *clocks.notices]
    if swept.tally.overflowed:
        said = f"over {MAX_VARIANTS:,} distinct lines: the rarest are counted together"
        notices.append(Notice(Gravity.MISREAD, "", said))
    return Summary(
        catalog,
        swept.extents,
        swept.text_bytes,
        cluster(variants, catalog.rules).with_columns(flags),
        cells.sort("variant", "axis", "first", "first_at"),
        renumbered(renumbered(_in_time_order(swept.steps)), "previous"),
        clocks.apply(renumbered(swept.traces), "time"),
        keys,
        clocks,
        period,
        {axis: swept.tally.widths[clock] for axis, clock in widths.iter_rows()},
        tuple(notices),
    )


def _name_variants(swept: Sweep, catalog: Catalog) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give a line that names no service that of its log, and number the variants."""
    pairs = swept.cells.select(key="variant", log="log").unique().rows()
    known, baseline = swept.tally.variants, {e.log for e in catalog.entries if e.baseline}
    current = {name for log, name in enumerate(catalog.logs) if log not in baseline}
    # A good run's file may have any name, so its lines go to the log that has the same ones.
    owners = {key: catalog.logs[log] for key, log in sorted(pairs) if log not in baseline}
    rows = []
    for key, log in pairs:
        name = catalog.logs[log]
        if name not in current:
            name = owners.get(key, min(current) if len(current) == 1 else name)
        service, level, template = known[key]
        rows.append((key, log, service or name, int(level), template))
    identity = {"service": pl.String, "level": pl.Int8, "template": pl.String}
    named = pl.DataFrame(rows, {"key": pl.Int64, "log": pl.Int32, **identity}, orient="row")
    variants = named.select(*identity).unique().sort(*identity).with_row_index("variant")
    return variants, named.join(variants, list(identity)).select("key", "log", "variant")


def _in_time_order(steps: pl.DataFrame) -> pl.DataFrame:
    """Turn each pair round in a log that is written newest first."""
    above, below, count = pl.col("previous").abs(), pl.col("variant"), pl.col("count")
    # Most steps of a request share their stamp, so a few that run backwards settle it.
    newest_first = ((count * (pl.col("previous") < 0)).sum() * 5 > count.sum()).over("log")
    return steps.with_columns(
        previous=pl.when(newest_first).then(below).otherwise(above),
        variant=pl.when(newest_first).then(above).otherwise(below),
    )


def _nothing_read(catalog: Catalog, period: Period | None) -> LogscoutError:
    if period is None:
        return LogscoutError(f"{catalog.entries[-1].source.name}: holds no log lines")
    covered = period.clocks.between(period.clocks.main, *period.clocks.span, dated=True)
    return LogscoutError(f"no lines {period.describe()}: the logs run from {covered}")
