"""The events of any group of variants over time, and how much chance there was to see them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logscout.model import Level
from logscout.parse.stamps import SECOND_MS, Clock
from logscout.rank.weights import (
    EXCERPT,
    FEW,
    MANY,
    MOST,
    MOST_SERIES,
    QUIET,
    RESTART,
    SETTLE,
    TRACE,
)
from logscout.summary.meanings import names_in
from logscout.summary.summary import Summary

Numbers = NDArray[Any]
TINY = float(np.finfo(np.float32).tiny)


class Events(NamedTuple):
    """In order of time. A cell's first and last are exact, and the rest are spread between."""

    times: Numbers
    weights: Numbers
    rows: Numbers  # The cell of each.

    def running_total(self) -> tuple[Numbers, Numbers]:
        return self.times.astype(float), np.cumsum(self.weights)


@dataclass(frozen=True)
class Watch:
    """The time for which a service could be seen, measured by the clock and by traffic.

    Some errors come with time and some with traffic, so only what is odd by both measures is odd.
    """

    start: int
    stop: int
    measures: tuple[tuple[Numbers, Numbers], ...]
    baseline: float  # Its size, with these logs as 1.

    def shares(self, times: Numbers | Sequence[float]) -> Numbers:
        """How much of the watch had passed at each time, in a row for each measure."""
        at = np.concatenate([[self.start], times, [self.stop]])
        totals = np.array([np.interp(at, *measure) for measure in self.measures])
        passed = totals[:, 1:] - totals[:, :1]
        shares: Numbers = np.clip(passed[:, :-1] / np.maximum(passed[:, -1:], 1), 0, 1)
        return shares

    def between(self, first: float, last: float) -> Numbers:
        shares: Numbers = np.diff(self.shares([first, last]))[:, 0]
        return shares


class Timeline:
    """The cells of one axis."""

    def __init__(self, summary: Summary, axis: int) -> None:
        self.summary, self.axis = summary, axis
        self.second = 1 if axis == Clock.NONE else SECOND_MS
        cells = summary.cells.filter(pl.col("axis") == axis, ~pl.col("before"))
        self.cells = {column.name: column.to_numpy() for column in cells}
        self.facts = {column.name: column.to_numpy() for column in summary.variants}
        self.start, self.stop = int(self.cells["first"].min()), int(self.cells["last"].max())
        # A run of a minute has restarts of seconds.
        brisk = np.clip((self.stop - self.start) / (SETTLE * RESTART * self.second), 1 / FEW, 1)
        self.restart, self.settle = (
            round(time * brisk * self.second) for time in (RESTART, SETTLE)
        )
        size, before = len(summary.variants), summary.cells.filter("before")
        self._bounds = np.searchsorted(self.cells["variant"], np.arange(size + 1))
        self.totals = np.bincount(self.cells["variant"], self.cells["count"], size)
        self.is_excerpt = int(summary.cells["count"].sum()) - int(before["count"].sum()) < EXCERPT
        self.has_baseline = not before.is_empty()
        self.baseline = {
            name: np.bincount(before["variant"], before[name], size)
            for name in ("count", "duration", "measured")
        }
        facts, level = self.facts, self.facts["level"]
        self.request = facts["status"] > 0
        self.refused = self.request & (facts["status"] < HTTPStatus.INTERNAL_SERVER_ERROR)
        worded = facts["strain"] | facts["crash"] | facts["root"] | facts["failure"]
        self.troubled = (level >= Level.WARN) | (worded & (level == Level.INFO) & ~self.request)
        self._watches: dict[str, Watch] = {}
        self._names: dict[str, frozenset[str]] = {}

    def series(self, variants: Sequence[int] | Numbers) -> Series:
        wanted = np.array(variants, np.int64)
        stops = self._bounds[wanted + 1]
        lengths = stops - self._bounds[wanted]
        rows = np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        return Series(self, wanted, rows)

    def patterns(self, wanted: Numbers) -> list[Series]:
        """Replicas' lines are one series."""
        totals = self.totals + self.baseline["count"]
        groups = (
            self.summary.variants.with_columns(total=totals)
            .filter(wanted & (totals > 0))
            .group_by("family", "level", "shared")
            .agg("variant", pl.col("total").sum(), pl.col("crash").any())
            .sort(
                "crash",
                pl.col("level").clip(Level.INFO),
                "total",
                "family",
                "shared",
                descending=True,
            )
        )
        return [self.series(variants) for variants in groups["variant"].head(MOST_SERIES).to_list()]

    def names(self, variants: Sequence[int]) -> list[frozenset[str]]:
        return self.names_of(self.facts["template"][list(variants)].tolist())

    def names_of(self, texts: Sequence[str]) -> list[frozenset[str]]:
        """The telling words of each."""
        if new := list(set(texts) - self._names.keys()):
            self._names.update(zip(new, names_in(new, self.summary.catalog.rules), strict=True))
        return [self._names[text] for text in texts]

    def watch(self, family: str) -> Watch:
        """A log of errors alone, or of few lines, may just be idle, so all logs speak for it."""
        if family not in self._watches:
            variants = np.array(self.families[family])
            own, usual = self.series(variants), self.series(variants[self._usual[variants]])
            is_chatty = usual.total >= MANY and usual.total * FEW > own.total
            span = (own.first, own.last) if is_chatty else (self.start, self.stop)
            if self.axis == Clock.NONE and own.total:  # Line numbers of two files do not compare.
                span = own.first, own.last
            traffic, measures = usual if is_chatty else self._traffic, [self.clock]
            if is_chatty and own.first < own.last and self._is_even(usual, *span):
                measures.append(usual.events.running_total())
            elif self._traffic.total >= MANY and self._traffic.first < self._traffic.last:
                measures.append(self._load)
            before = traffic.in_baseline() / max(traffic.total, 1)
            before = before or self.baseline["count"].sum() / self.totals.sum()
            self._watches[family] = Watch(*span, tuple(measures), before)
        return self._watches[family]

    def _is_even(self, traffic: Series, start: int, stop: int) -> bool:
        """What a service says only while it starts or fails is no measure of its load."""
        times, weights, _ = traffic.events
        low, high = np.interp([start, stop], *self.clock).tolist()
        passed = np.interp(times, *self.clock)
        parts = np.histogram(passed, MANY // FEW, (low, high), weights=weights)
        return bool(np.mean(parts[0] >= TRACE / FEW * traffic.total) >= MOST)

    @cached_property
    def _load(self) -> tuple[Numbers, Numbers]:
        """All the logs' traffic. If it comes in floods, those count for less."""
        times, weights, rows = self._traffic.events
        if not self._is_even(self._traffic, self.start, self.stop):
            bins = self.bins[rows]
            weights = weights / np.sqrt(np.bincount(bins, weights)[bins])
        return times.astype(float), np.cumsum(weights)

    @cached_property
    def clock(self) -> tuple[Numbers, Numbers]:
        """Time, but for long pauses: a night without logs or a stray stamp stretches nothing."""
        times = np.unique(np.concatenate([self.cells["first"], self.cells["last"]]))
        pauses = np.diff(times, prepend=times[0])
        longest = max(QUIET * self.second, self.width, FEW * int(np.median(pauses)))
        # np.interp would convert whole numbers anew at each call.
        return times.astype(float), np.cumsum(np.minimum(pauses, longest), dtype=float)

    @cached_property
    def width(self) -> int:
        """Of the widest cells."""
        return max(1 << self.summary.shifts[clock] for clock in np.unique(self.cells["clock"]))

    @cached_property
    def bin_width(self) -> int:
        is_long = self.stop - self.start > MANY * self.second  # Many logs count whole seconds.
        return max(self.width, self.second if is_long else 1)

    @cached_property
    def bins(self) -> Numbers:
        """For each cell, its place among the bins that hold any event."""
        return np.unique(self.cells["first"] // self.bin_width, return_inverse=True)[1]

    @cached_property
    def quiet_patterns(self) -> list[Series]:
        return self.patterns(~self.troubled)

    @cached_property
    def changes(self) -> pl.DataFrame:
        """A word such as "started" in every request's line tells of no change."""
        rare = max(2 * FEW, (self.stop - self.start) / (FEW * RESTART * self.second))
        kinds = self.summary.variants.select(pl.struct("service", "shared").rank("dense"))
        totals = np.bincount(kinds.to_series(), self.totals)[kinds.to_series().to_numpy()]
        is_rare = pl.lit(pl.Series((totals <= rare) & (self.facts["level"] > Level.DEBUG))).gather(
            "variant"
        )
        return self.summary.changes.filter(pl.col("axis") == self.axis, ~pl.col("before"), is_rare)

    @cached_property
    def unserved(self) -> Numbers:
        """The 5xx lines of routes that are never served, by a service that serves others."""
        is_served, request = pl.col("served"), pl.col("request")
        variants = self.summary.variants.with_columns(served=self.request & ~self.troubled)
        never = ~is_served.any().over("family", "request") & is_served.any().over("family")
        routes = variants.select(never & (request != "")).to_series().to_numpy()
        unserved: Numbers = routes & self.request & ~self.refused
        return unserved

    @cached_property
    def families(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = defaultdict(list)
        for variant, family in enumerate(self.facts["family"].tolist()):
            members[family].append(variant)
        return members

    @cached_property
    def _usual(self) -> Numbers:
        usual: Numbers = ~self.troubled | self.request
        return usual

    @cached_property
    def _traffic(self) -> Series:
        return self.series(np.flatnonzero(self._usual))


@dataclass(frozen=True, eq=False)
class Series:
    timeline: Timeline
    variants: Numbers
    rows: Numbers  # Of the timeline's cells.

    def fact(self, name: str) -> Any:
        return self.timeline.facts[name][self.variants[0]]

    def column(self, name: str) -> Numbers:
        return self.timeline.cells[name][self.rows]

    def by_bin(self, name: str = "count") -> Numbers:
        bins = self.timeline.bins
        return np.bincount(bins[self.rows], self.column(name), bins.max() + 1)

    def in_baseline(self, name: str = "count") -> float:
        return float(self.timeline.baseline[name][self.variants].sum())

    def count_between(self, first: float, last: float) -> float:
        times, weights, _ = self.events
        return float(
            weights[np.searchsorted(times, first) : np.searchsorted(times, last, "right")].sum()
        )

    @property
    def watch(self) -> Watch:
        return self.timeline.watch(self.fact("family"))

    @cached_property
    def total(self) -> int:
        return int(self.timeline.totals[self.variants].sum())

    @cached_property
    def first(self) -> int:
        return int(self.column("first").min())

    @cached_property
    def last(self) -> int:
        return int(self.column("last").max())

    @cached_property
    def events(self) -> Events:
        counts, first = self.column("count"), self.column("first")
        # A series with cells by the thousand is exact enough by their ends.
        points = np.minimum(counts, 2 * FEW if len(counts) < MOST_SERIES else 2)
        cell = np.repeat(np.arange(len(counts)), points)
        step = np.arange(len(cell)) - (np.cumsum(points) - points)[cell]
        length = (self.column("last") - first)[cell]
        times = first[cell] + length * step // np.maximum(points[cell] - 1, 1)
        order = np.lexsort((self.column("first_at")[cell], times))
        return Events(times[order], (counts / points)[cell][order], self.rows[cell][order])


def best_stretch(gains: Numbers) -> tuple[int, int]:
    """The run with the greatest sum."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return stop - int(np.argmin(sums[stop::-1])), stop


def excess(inside: Any, outside: Any, share: Any) -> Any:
    """The evidence that so many of the events did not fall in that share of the chances by luck."""
    total = inside + outside
    sides = ((inside, share), (outside, 1 - share))
    return sum(
        n * np.log(np.maximum(n, TINY) / np.maximum(total * part, TINY)) for n, part in sides
    )
