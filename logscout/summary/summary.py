"""Everything that ranking needs to know about the logs, without their text."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice
from logscout.parse.record import Role
from logscout.read.index import remember_lines
from logscout.scan import rare_words
from logscout.scan.catalog import Catalog
from logscout.scan.kernel.tables import LOW_BITS, THOUSANDTHS, Ints
from logscout.scan.measures import FieldName
from logscout.summary.aggregator import MAX_VARIANTS
from logscout.summary.clocks import Clocks, line_up
from logscout.summary.extent import Extent
from logscout.summary.gauges import gauges_among, with_limits
from logscout.summary.meanings import FAMILY, with_meanings
from logscout.summary.narrowing import narrowed
from logscout.summary.patterns import with_patterns
from logscout.summary.period import Period, read_period
from logscout.summary.saved import remembered
from logscout.summary.scanner import Scan
from logscout.summary.tables import Tables


@dataclass(frozen=True)
class Summary:
    """Its frames are those of tables.py, with each time placed on an `axis` that logs share."""

    catalog: Catalog
    scan: Scan
    tables: Tables
    # One row a variant, at the index that the other frames call `variant`: service, level,
    # template, shared, pattern, own_id, and the columns of meanings.py.
    variants: pl.DataFrame
    keys: pl.DataFrame  # From an event's key and log to its variant.
    clocks: Clocks
    period: Period | None
    shifts: tuple[int, ...]  # By clock: a cell is 2 to this power wide.
    notices: tuple[Notice, ...]

    @property
    def extents(self) -> list[Extent]:
        return self.scan.extents

    @cached_property
    def cells(self) -> pl.DataFrame:
        cells = self.clocks.apply(self._numbered(self.tables.cells), "first", "last")
        return cells.sort("variant", "axis", "first", "first_at")

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """previous, variant, before, count: how often one followed the other within a request."""
        return self._numbered(self._numbered(_in_time_order(self.tables.pairs)), "previous")

    @cached_property
    def traces(self) -> pl.DataFrame:
        return self.clocks.apply(self._numbered(self.tables.traces), "time")

    @cached_property
    def changes(self) -> pl.DataFrame:
        """Each line about a change, a start or a stop, but for variants that have over 10,000."""
        return self.clocks.apply(self._numbered(self.tables.changes), "time").sort("position")

    @cached_property
    def values(self) -> pl.DataFrame:
        """service, template, name, role, value, before, axis, time, events, failing

        `template` is empty for a field that has a name of its own. Values are not redacted.
        """
        return self._counted(lambda _: True)

    def values_in(self, services: Collection[str]) -> pl.DataFrame:
        """Those of the named fields that say what was asked for, with each service's `family`."""
        named = self._counted(lambda field: not field.template)
        is_outcome = pl.col("name").str.contains(self.catalog.rules["outcome"].any)
        wanted = named.filter(pl.col("service").is_in(services), ~is_outcome)
        return wanted.with_columns(family=FAMILY)

    def values_of(self, templates: Collection[str]) -> pl.DataFrame:
        """Those that these templates mask."""
        return self._counted(lambda field: field.template in templates)

    @property
    def has_instances(self) -> bool:
        return any(name.role == Role.INSTANCE for name in self.scan.aggregator.fields.values())

    @cached_property
    def instances(self) -> pl.DataFrame:
        """service, instance, before, axis, time, events, failing"""
        keys = ["service", "instance", "before", "axis", "time"]
        own = self._counted(lambda field: field.role == Role.INSTANCE).rename({"value": "instance"})
        return own.group_by(keys).agg(pl.col("events", "failing").sum()).sort(keys)

    @cached_property
    def numbers(self) -> pl.DataFrame:
        """service, template, name, unit, before, axis, time, count, mean, least, most"""
        return self._measured(list(self.scan.aggregator.fields))

    @cached_property
    def gauges(self) -> pl.DataFrame:
        """The numbers that tell of a backlog or a resource, with the `limit` that each states."""
        fields = gauges_among(self.scan.aggregator.fields, self.catalog.rules)
        if not fields:
            return pl.DataFrame()
        return with_limits(self._measured(fields), self.catalog.rules)

    def _measured(self, fields: list[int]) -> pl.DataFrame:
        keys = ["service", "template", "name", "unit", "before", "axis", "time"]
        total = pl.col("high").sum().cast(pl.Int128) * (1 << LOW_BITS) + pl.col("low").sum()
        return (
            self._named(self.tables.numbers.filter(pl.col("field").is_in(fields)), fields)
            .group_by(keys)
            .agg(
                pl.col("count").sum(),
                mean=total.cast(pl.Float64) / pl.col("count").sum() / THOUSANDTHS,
                least=pl.col("least").min() / THOUSANDTHS,
                most=pl.col("most").max() / THOUSANDTHS,
            )
            .sort(keys)
        )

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

    @cached_property
    def log_families(self) -> Ints:
        """A number for each log, which is the same for those of replicas."""
        names = pl.DataFrame({"service": self.catalog.logs}, {"service": pl.String})
        return names.select(FAMILY.rank("dense")).to_series().to_numpy()

    def _counted(self, wanted: Callable[[FieldName], bool]) -> pl.DataFrame:
        fields = [key for key, field in self.scan.aggregator.fields.items() if wanted(field)]
        keys = ["service", "template", "name", "role", "value", "before", "axis", "time"]
        failing = (pl.col("count") * pl.col("failing")).sum()
        counted = self._named(self.tables.values.filter(pl.col("field").is_in(fields)), fields)
        return counted.group_by(keys).agg(events=pl.col("count").sum(), failing=failing).sort(keys)

    def _numbered(self, frame: pl.DataFrame, column: str = "variant") -> pl.DataFrame:
        keys = self.keys.rename({"variant": column})
        return frame.rename({column: "key"}).join(keys, ["key", "log"]).drop("key")

    def _named(self, frame: pl.DataFrame, fields: Iterable[int]) -> pl.DataFrame:
        columns = dict.fromkeys(("service", "template", "name", "role", "unit"), pl.String)
        rows = [(key, *map(str, self.scan.aggregator.fields[key][:5])) for key in fields]
        names = pl.DataFrame(rows, {"field": pl.Int64, **columns}, orient="row")
        log = pl.lit(pl.Series(self.catalog.logs)).gather("log")
        service = pl.when(pl.col("service") == "").then(log).otherwise("service")
        return self.clocks.apply(frame.join(names, "field").with_columns(service=service), "time")


def summarize(catalog: Catalog, scan: Scan) -> Summary:
    options, whole = catalog.options, scan.aggregator
    tables, shifts = whole.merged(), whole.hints.shifts
    if tables.cells.filter(~pl.col("before")).is_empty():
        raise _nothing_read(catalog, scan)
    for extent in scan.extents:
        remember_lines(extent.entry.source, options.chunk_bytes, extent.lines)
    clocks, period = line_up(tables.cells, catalog), None
    variants, keys = remembered(
        catalog, scan, "variants", lambda: _name_variants(scan, clocks, catalog)
    )
    if options.since or options.until:
        period = asked = read_period(options, clocks)
        part = remembered(
            catalog, scan, (asked.since, asked.until), lambda: narrowed(catalog, scan, asked)
        )
        placed = {clock for (_, clock), at in clocks.placements.items() if at.axis == clocks.main}
        shifts = tuple(
            (part.aggregator if c in placed else whole).hints.shifts[c] for c in range(len(shifts))
        )
        tables = part.tables
        if tables.cells.filter(~pl.col("before")).is_empty():
            raise _nothing_within(period)
        keys = keys.join(tables.cells.select("log", key="variant"), ["key", "log"], "semi")
        variants = variants.filter(pl.col("variant").is_in(keys["variant"].implode()))
        variants = variants.with_columns(variant=pl.int_range(pl.len(), dtype=pl.UInt32))
        keys = keys.with_columns(pl.col("variant").rank("dense") - 1)
    notices = (*catalog.notices, *scan.notices, *clocks.notices, *_limits_met(scan))
    return Summary(catalog, scan, tables, variants, keys, clocks, period, shifts, notices)


def _name_variants(
    scan: Scan, clocks: Clocks, catalog: Catalog
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give a line that names no service that of its log, and number the variants."""
    starts = scan.aggregator.merged().cells.group_by("variant", "log", "clock", "before")
    firsts = clocks.apply(starts.agg(pl.col("first").min()), "first")
    in_order = firsts.sort("before", "axis", "first", "variant", "log").select("variant", "log")
    pairs = in_order.unique(maintain_order=True).rows()
    known, baseline = scan.aggregator.variants, {e.log for e in catalog.entries if e.baseline}
    current = {name for log, name in enumerate(catalog.logs) if log not in baseline}
    # A good run's file may have any name, so its lines go to the log that has the same ones.
    owners = {key: catalog.logs[log] for key, log in sorted(pairs) if log not in baseline}
    rows = []
    for key, log in pairs:
        name = catalog.logs[log]
        if name not in current:
            name = owners.get(key, min(current) if len(current) == 1 else name)
        service, level, template = known[key]
        rows.append((key, log, service, service or name, int(level), template))
    identity = {"service": pl.String, "level": pl.Int8, "template": pl.String}
    schema = {"key": pl.Int64, "log": pl.Int32, "stated": pl.String, **identity}
    named = pl.DataFrame(rows, schema, orient="row")
    distinct = named.drop("key", "log").unique(list(identity), keep="first", maintain_order=True)
    variants = with_meanings(with_patterns(distinct, catalog.rules).drop("stated"), catalog.rules)
    variants = variants.sort(*identity).with_row_index("variant")
    return variants, named.join(variants, list(identity)).select("key", "log", "variant")


def _limits_met(scan: Scan) -> Iterator[Notice]:
    if scan.vocabulary:
        said = f"over {rare_words.MAX_SHAPES:,} kinds of line: rare words are masked like ids"
        yield Notice(Gravity.REMARK, "", said)
    if scan.aggregator.overflowed:
        said = f"over {MAX_VARIANTS:,} distinct lines: the rarest are counted together"
        yield Notice(Gravity.MISREAD, "", said)


def _in_time_order(pairs: pl.DataFrame) -> pl.DataFrame:
    """Turn each pair round in a log that is written newest first."""
    above, below, count = pl.col("previous").abs(), pl.col("variant"), pl.col("count")
    # Most steps of a request share their stamp, so a few that run backwards settle it.
    newest_first = ((count * (pl.col("previous") < 0)).sum() * 5 > count.sum()).over("log")
    return pairs.with_columns(
        previous=pl.when(newest_first).then(below).otherwise(above),
        variant=pl.when(newest_first).then(above).otherwise(below),
    )


def _nothing_read(catalog: Catalog, scan: Scan) -> LogscoutError:
    losses = [notice for notice in (*scan.notices, *catalog.notices) if notice.gravity.is_loss]
    reason = f" in what could be read ({losses[0]})" if losses else ""
    return LogscoutError(f"{catalog.entries[-1].source.name}: holds no log lines{reason}")


def _nothing_within(period: Period) -> LogscoutError:
    covered = period.clocks.between(period.clocks.main, *period.clocks.span, dated=True)
    return LogscoutError(f"no lines {period.describe()}: the logs run from {covered}")
