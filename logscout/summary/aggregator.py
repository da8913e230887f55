"""Counts events by variant and time, in a form that merges in any order and stays bounded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rules.loader import Rules
from logscout.scan.recipes import Variant
from logscout.scan.shapes import Arrays, distinct, mix

# Buckets are a power of two wide and double as needed, so every order of merging ends at one width.
MAX_BUCKETS = 512
MAX_CELLS = 150_000
MAX_VARIANTS = 50_000
MAX_STEPS = 200_000
TRACES_PER_VARIANT = 24
RARE_LINES = "<other rare lines>"
_MERGE_AT_ROWS = 80_000
_CELL = ["variant", "log", "before", "clock"]
_STEP = ["previous", "variant", "log", "before"]
_TRACE = ["variant", "log", "trace", "clock", "time"]

Widths = Mapping[int, int]


@dataclass
class Counts:
    cells: Arrays
    steps: Arrays  # Pairs of variants that follow each other within a request.
    traces: Arrays  # The requests in which failures occur.

    def move(self, records: int) -> None:
        """Renumber a chunk's records from the start of its file."""
        for end in ("first", "last"):
            self.cells[end] += records * (self.cells["clock"] == Clock.NONE)
            self.cells[f"{end}_at"] += records


def count_events(events: Arrays, widths: Widths) -> Counts:
    times, positions, durations = events["time"], events["position"], events["duration"]
    cells = {name: events[name] for name in _CELL}
    cells |= {"first": times, "first_at": positions, "last": times, "last_at": positions}
    cells |= {"count": np.ones(len(times), np.int64), "duration": np.maximum(durations, 0)}
    cells["measured"] = (durations >= 0).astype(np.int64)
    following = np.flatnonzero(events["previous"])
    failing = np.flatnonzero((events["trace"] != 0) & ~events["before"])
    return Counts(
        # Where untimed events fall in their file is not known yet, so each keeps a cell.
        _regroup(cells, {**widths, Clock.NONE: 1}),
        {name: events[name][following] for name in _STEP} | {"count": cells["count"][following]},
        {name: events[name][failing] for name in _TRACE},
    )


@dataclass
class Tally:
    rules: Rules
    variants: dict[int, Variant] = field(default_factory=dict)
    widths: dict[int, int] = field(default_factory=lambda: dict.fromkeys(Clock, 1))
    overflowed: bool = False
    _parts: list[Counts] = field(default_factory=list)
    _new_rows: int = 0
    _added: int = 0

    def add(self, counts: Counts, variants: Mapping[int, Variant]) -> None:
        self._parts.append(counts)
        self.variants.update(variants)
        # Wider buckets shrink every later chunk's counts, so the first merges come early.
        early = len(self._parts) > 1 and self._added.bit_count() == 1
        self._added += 1
        self._new_rows += (
            len(counts.cells["log"]) + len(counts.steps["log"]) + len(counts.traces["log"])
        )
        if early or self._new_rows > _MERGE_AT_ROWS or len(self._parts) > 500:
            self.merged()

    def merged(self) -> Counts:
        cells = _concatenate([part.cells for part in self._parts])
        steps = pl.DataFrame(_concatenate([part.steps for part in self._parts]))
        traces = pl.DataFrame(_concatenate([part.traces for part in self._parts]))
        self._parts, self._new_rows = [], 0
        if len(self.variants) > MAX_VARIANTS:
            cells["variant"] = self._fold_rare_variants(cells)
        self._widen_to_fit(cells)
        cells = _regroup(cells, self.widths)
        while len(cells["log"]) > MAX_CELLS and min(self.widths.values()) < 1 << 44:
            self.widths = {clock: width * 2 for clock, width in self.widths.items()}
            cells = _regroup(cells, self.widths)
        steps = steps.group_by(_STEP).agg(pl.col("count").sum())
        if len(steps) > MAX_STEPS:
            steps = steps.top_k(MAX_STEPS // 2, by=["count", *_STEP])
        self._parts.append(Counts(cells, _arrays(steps), _arrays(_sample_traces(traces))))
        return self._parts[0]

    def _widen_to_fit(self, cells: Arrays) -> None:
        clocks, times = cells["clock"], cells["first"]
        widths = dict(self.widths)
        for clock in Clock:
            occupied = pl.Series(times[clocks == clock] // widths[clock]).unique()
            while len(occupied) > MAX_BUCKETS:
                occupied = (occupied // 2).unique()
                widths[clock] *= 2
        self.widths = widths

    def _fold_rare_variants(self, cells: Arrays) -> NDArray[np.int64]:
        """Keep the grave, the changes and the common; count the rest together."""
        levels, templates = ([variant[i] for variant in self.variants.values()] for i in (1, 2))
        table = pl.DataFrame({"variant": list(self.variants), "level": levels, "text": templates})
        counted = pl.DataFrame({name: cells[name] for name in ("variant", "count")})
        totals = counted.group_by("variant").agg(pl.col("count").sum())
        notable = f"{self.rules['crash'].any}|{self.rules['change'].any}"
        ranked = table.join(totals, "variant").sort(
            pl.col("count") > 2,
            pl.col("text").str.contains(notable),
            pl.col("level") >= Level.ERROR,
            "variant",
            descending=True,
        )["variant"]
        kept = {key: self.variants[key] for key in ranked.head(MAX_VARIANTS // 2)}
        rare = {level: Variant("", level, RARE_LINES) for level in Level}
        keys = {level: variant.key for level, variant in rare.items()}
        folded = {key: keys[self.variants[key].level] for key in ranked.slice(len(kept))}
        self.variants = kept | {keys[level]: variant for level, variant in rare.items()}
        self.overflowed |= bool(folded)
        return counted["variant"].replace(folded).to_numpy()


def _arrays(frame: pl.DataFrame) -> Arrays:
    return {column.name: column.to_numpy() for column in frame}


def _concatenate(parts: list[Arrays]) -> Arrays:
    """Each part gives its column up, so that the rows are never held twice."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _regroup(cells: Arrays, widths: Widths) -> Arrays:
    """A cell's first and last events are the extremes by time, and among equals by position."""
    shifts = np.array([widths[clock].bit_length() - 1 for clock in Clock])
    buckets = cells["first"] >> shifts.take(cells["clock"])
    place = buckets << 22 | cells["log"] << 4 | cells["clock"] << 1 | cells["before"]
    firsts, group = distinct(mix(place.view(np.uint64)) + cells["variant"].view(np.uint64))
    merged = {name: cells[name][firsts] for name in _CELL}
    for end, extreme, worst in (("first", np.minimum, 1 << 62), ("last", np.maximum, 0)):
        merged[end] = cells[end][firsts]
        extreme.at(merged[end], group, cells[end])
        tied = np.flatnonzero(cells[end] == merged[end][group])
        merged[f"{end}_at"] = np.full(len(firsts), worst)
        extreme.at(merged[f"{end}_at"], group[tied], cells[f"{end}_at"][tied])
    for name in ("count", "duration", "measured"):
        merged[name] = np.zeros(len(firsts), np.int64)
        np.add.at(merged[name], group, cells[name])
    return merged


def _sample_traces(traces: pl.DataFrame) -> pl.DataFrame:
    """The lowest keys: failures that share requests then share their samples too."""
    if traces.is_empty():
        return traces
    earliest = traces.group_by("variant", "log", "trace", "clock").agg(pl.col("time").min())
    return earliest.filter(
        pl.col("trace").rank("dense").over("variant", "log") <= TRACES_PER_VARIANT
    )
