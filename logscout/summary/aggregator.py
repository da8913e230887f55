"""Adds counts up, in a form that stays bounded and does not depend on the order of adding."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.scan.kernel.tables import DROPPED, NUMBER_WIDENING, PAIR_WIDENING, RECORD_BITS, Ints
from logscout.scan.measures import FieldName
from logscout.scan.variants import Variant
from logscout.summary.counter import Counted, Hints, least_shift, no_rows
from logscout.summary.tables import PLACE, Tables, concatenated, time_of

# The most rows of each table. Past that its buckets widen, and if that fails its least telling go.
MAX_ROWS = {"cells": 150_000, "pairs": 100_000, "values": 200_000, "numbers": 150_000}
MAX_VARIANTS = 60_000
# A variant with more lines than this is routine, and its changes are kept only by bucket.
MAX_CHANGES_EACH, MAX_CHANGES = 10_000, 100_000
TRACES_PER_VARIANT = 24
RARE_LINES = {level: Variant("", level, "<other rare lines>") for level in Level}
# A field with more than so many values has buckets so many doublings wider than the cells'.
VALUE_WIDENINGS = ((4, 2), (16, 4), (64, PAIR_WIDENING))
MAX_SHIFT = 44  # One bucket then holds five centuries.
_MERGE_AT_ROWS = _GROUPED_ROWS = 60_000
Change = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass
class Aggregator:
    variants: dict[int, Variant] = field(default_factory=dict)
    fields: dict[int, FieldName] = field(default_factory=dict)
    hints: Hints = field(default_factory=Hints)
    floors: dict[str, int] = field(default_factory=lambda: dict.fromkeys(MAX_ROWS, 0))  # Of shifts.
    overflowed: bool = False  # Rare variants were counted together.
    _parts: list[Tables] = field(default_factory=list)
    _new_rows: int | None = None  # None while all is merged.
    _added: int = 0
    _merged_at: object = None  # The widths of the first part's buckets, if that is merged.
    _occupied: dict[int, Ints] = field(default_factory=dict)  # By clock: a time in each bucket.

    def add(self, counted: Counted) -> None:
        self._parts = [*self._parts, *counted.parts]  # A snapshot may share the old list.
        self.variants.update(counted.variants)
        self.fields.update(counted.fields)
        self.learn(Hints(counted.shifts, dict.fromkeys(counted.dropped, DROPPED)))
        self._new_rows = (self._new_rows or 0) + sum(part.rows for part in counted.parts)
        for part in counted.parts:
            self._widen_for(part.cells)
        # What is learned of the fields shrinks every later job's counts, so one merge comes early.
        self._added += 1
        early = self._added == 4
        if early or self._new_rows > _MERGE_AT_ROWS or len(self._parts) > 200:
            self.merged()

    def learn(self, hints: Hints) -> None:
        widenings = dict(self.hints.widenings)
        for key, widening in hints.widenings.items():
            both = (widening, widenings.get(key, 0))
            widenings[key] = DROPPED if DROPPED in both else max(both)
        shifts = tuple(map(max, hints.shifts, self.hints.shifts))
        self.hints = Hints(shifts, widenings, self.hints.routine | hints.routine)

    def joined_with(self, other: Aggregator) -> Aggregator:
        if not (self._parts and other._parts):
            return copy.copy(self if self._parts else other)
        both = Aggregator(
            self.variants | other.variants,
            self.fields | other.fields,
            self.hints,
            {name: max(floor, other.floors[name]) for name, floor in self.floors.items()},
            self.overflowed or other.overflowed,
            self._parts + other._parts,
            _new_rows=0,
            _merged_at=self._merged_at,
        )
        both.learn(other.hints)
        return both

    def change(self, change: Change) -> None:
        self._parts = [part.each(change) for part in self._parts]

    def drop_logs(self, logs: Collection[int]) -> None:
        self.change(lambda table: table.filter(~pl.col("log").is_in(list(logs))))

    def renumber(self, files: Sequence[int], logs: Mapping[int, int]) -> None:
        """Each old index of a file, or of a log, leads to its new one."""
        moves = pl.lit(pl.Series(files) - pl.int_range(len(files), eager=True)) * (1 << RECORD_BITS)

        def renumbered(table: pl.DataFrame) -> pl.DataFrame:
            positions = (
                pl.col(n) for n in ("first_at", "last_at", "position") if n in table.columns
            )
            moved = (at + moves.gather(at // (1 << RECORD_BITS)) for at in positions)
            return table.with_columns(*moved, pl.col("log").replace(logs))

        self.change(renumbered)

    def widest_shifts(self) -> list[int]:
        """By clock: every table's buckets lie within buckets of this width."""
        return [max(shift + PAIR_WIDENING, *self.floors.values()) for shift in self.hints.shifts]

    def merged(self) -> Tables:
        if self._new_rows is None:
            return self._parts[0] if self._parts else no_rows()
        known = self._parts[0] if self._parts else no_rows()
        tables, self._parts = concatenated(self._parts or [known]), []
        if len(self.variants) > MAX_VARIANTS:
            tables, self._merged_at = self._with_rare_variants_folded(tables), None
        self._widen_for(tables.cells)
        cells = self._where_needed("cells", self._cells, tables.cells, len(known.cells))
        numbers = self._where_needed("numbers", self._numbers, tables.numbers, len(known.numbers))
        pairs, values = self._pairs(tables.pairs), self._values(tables.values)
        changes, traces = self._changes(tables.changes), _sample_of(tables.traces)
        self._parts, self._new_rows = [Tables(cells, pairs, values, numbers, changes, traces)], None
        self._merged_at = self._widths()
        return self._parts[0]

    def _widths(self) -> object:
        return self.hints.shifts, self.floors["cells"], self.floors["numbers"]

    def _where_needed(
        self, name: str, merge: Change, table: pl.DataFrame, merged_rows: int
    ) -> pl.DataFrame:
        """Logs come mostly in order of time, so most merged rows lie before all new ones."""
        if self._merged_at == self._widths() and merged_rows < len(table):
            shift = max(*self.hints.shifts, self.floors[name]) + NUMBER_WIDENING
            edge = table[merged_rows:].select(time_of(table).min()).item() >> shift << shift
            early = time_of(table) < edge
            both = pl.concat([table.filter(early), merge(table.filter(~early))])
            if len(both) <= MAX_ROWS[name] and self._merged_at == self._widths():
                return both
        return merge(table)

    def _widen_for(self, cells: pl.DataFrame) -> None:
        clocks, times = cells["clock"].to_numpy(), cells["first"].to_numpy()
        shifts = list(self.hints.shifts)
        for clock in np.flatnonzero(np.bincount(clocks)).tolist():
            own = np.append(self._occupied.get(clock, times[:0]), times[clocks == clock])
            shift = shifts[clock] = least_shift(own, shifts[clock])
            self._occupied = self._occupied | {
                clock: pl.Series(own >> shift << shift).unique().to_numpy()
            }
        self.hints = self.hints._replace(shifts=tuple(shifts))

    def _cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        # A cell's first and last events are the extremes by time, and among equals by position.
        wide, ends = pl.lit(1 << 63, pl.Int128), ("first", "last")
        packed = cells.with_columns(
            *(pl.col(end).cast(pl.Int128) * wide + pl.col(f"{end}_at") for end in ends),
            time="first",
        )
        sums = pl.col("duration", "count", "measured", "unitless").sum()
        merged = self._fitted(
            "cells", packed, ["variant"], 0, pl.col("first").min(), pl.col("last").max(), sums
        )
        self.learn(Hints((self.floors["cells"],) * len(Clock)))
        return merged.with_columns(
            *((pl.col(end) % wide).cast(pl.Int64).alias(f"{end}_at") for end in ends),
            *((pl.col(end) // wide).cast(pl.Int64) for end in ends),
        ).select(cells.columns)

    def _pairs(self, pairs: pl.DataFrame) -> pl.DataFrame:
        keys = ["previous", "variant"]
        merged = self._fitted("pairs", pairs, keys, PAIR_WIDENING, pl.col("count").sum())
        if len(merged) > MAX_ROWS["pairs"]:
            merged = merged.top_k(MAX_ROWS["pairs"] // 2, by=["count", *keys, *PLACE])
        return merged.select(pairs.columns)

    def _numbers(self, numbers: pl.DataFrame) -> pl.DataFrame:
        sums = pl.col("count", "high", "low").sum()
        ends = (pl.col("least").min(), pl.col("most").max())
        merged = self._fitted("numbers", numbers, ["field"], NUMBER_WIDENING, sums, *ends)
        return self._without_least_telling("numbers", merged).select(numbers.columns)

    def _values(self, values: pl.DataFrame) -> pl.DataFrame:
        found = {}
        for key, distinct in values.group_by("field").agg(pl.col("value").n_unique()).rows():
            widening = max((by for above, by in VALUE_WIDENINGS if distinct > above), default=0)
            if widening or distinct > self.fields[key].most_values:
                found[key] = DROPPED if distinct > self.fields[key].most_values else widening
        self.learn(Hints(widenings=found))
        known = pl.col("field").replace_strict(
            self.hints.widenings, default=0, return_dtype=pl.Int64
        )
        kept = values.with_columns(widening=known).filter(pl.col("widening") != DROPPED)
        keys, count = ["field", "value", "failing", "widening"], pl.col("count").sum()
        merged = self._fitted("values", kept, keys, pl.col("widening"), count)
        return self._without_least_telling("values", merged).select(values.columns)

    def _changes(self, changes: pl.DataFrame) -> pl.DataFrame:
        if len(changes) > MAX_CHANGES_EACH:
            sizes = changes.group_by("variant").len().sort("len", "variant")
            too_many = (pl.col("len") > MAX_CHANGES_EACH) | (pl.col("len").cum_sum() > MAX_CHANGES)
            self.learn(Hints(routine=frozenset(sizes.filter(too_many)["variant"])))
        routine = list(self.hints.routine)
        return changes.filter(~pl.col("variant").is_in(routine)) if routine else changes

    def _fitted(
        self,
        name: str,
        table: pl.DataFrame,
        keys: list[str],
        widening: pl.Expr | int,
        *sums: pl.Expr,
    ) -> pl.DataFrame:
        """The table by its keys and buckets, which widen until it has few enough rows."""
        widths = pl.lit(pl.Series([1 << shift for shift in range(63)]))
        own = pl.lit(pl.Series(self.hints.shifts)).gather("clock") + widening
        while True:
            width = widths.gather(own.clip(lower_bound=self.floors[name]))
            # Grouping takes four times a table's memory, so a large one is done in shares.
            shares, bucket = len(table) // _GROUPED_ROWS + 1, pl.col("time") // width * width
            parts = (table.filter(pl.col(keys[0]) % shares == at) for at in range(shares))
            table = pl.concat(
                part.group_by(*keys, *PLACE, time=bucket).agg(*sums) for part in parts
            )
            if len(table) <= MAX_ROWS[name] or self.floors[name] >= MAX_SHIFT:
                return table
            self.floors = self.floors | {
                name: max(self.floors[name], table.select(own.min()).item()) + 1
            }

    def _without_least_telling(self, name: str, table: pl.DataFrame) -> pl.DataFrame:
        """Fields of a whole service stay before those of one template, and common before rare."""
        if len(table) <= MAX_ROWS[name]:
            return table
        local = [key for key, named in self.fields.items() if named.template]
        fields = table.group_by("field").agg(pl.len(), pl.col("count").sum())
        ranked = fields.sort(pl.col("field").is_in(local), -pl.col("count"), "field")
        gone = ranked.filter(pl.col("len").cum_sum() > MAX_ROWS[name] // 2)["field"].to_list()
        self.learn(Hints(widenings=dict.fromkeys(gone, DROPPED)))
        self.fields = {key: self.fields[key] for key in self.fields.keys() - gone}
        return table.filter(~pl.col("field").is_in(gone))

    def _with_rare_variants_folded(self, tables: Tables) -> Tables:
        """Keep the common, the changes and the grave; count the rest together."""
        grave = [key for key, variant in self.variants.items() if variant.level >= Level.ERROR]
        key, totals = pl.col("variant"), tables.cells.group_by("variant").agg(pl.col("count").sum())
        changes = tables.changes["variant"].to_list()
        order = (pl.col("count") > 2, key.is_in(changes), key.is_in(grave), key)
        ranked = totals.sort(order, descending=True)["variant"]
        kept = {key: self.variants[key] for key in ranked.head(MAX_VARIANTS // 2)}
        keys = {level: variant.key for level, variant in RARE_LINES.items()}
        folded = {key: keys[self.variants[key].level] for key in ranked.slice(len(kept))}
        self.variants = kept | {keys[level]: variant for level, variant in RARE_LINES.items()}
        self.overflowed |= bool(folded)
        known = key.is_in(list(kept))
        return tables._replace(
            cells=tables.cells.with_columns(key.replace(folded)),
            changes=tables.changes.filter(known),
            traces=tables.traces.filter(known),
        )


def _sample_of(traces: pl.DataFrame) -> pl.DataFrame:
    """The lowest keys: failures that share requests then share their samples too."""
    if traces.is_empty():
        return traces
    earliest = traces.group_by("variant", "trace", *PLACE).agg(pl.col("time").min())
    lowest = pl.col("trace").rank("dense").over("variant", "log") <= TRACES_PER_VARIANT
    return earliest.filter(lowest).select(traces.columns)
