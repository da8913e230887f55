"""Counts over time for any group of variants.

Time is measured in bins that hold at least one event. A night without logs, or a stray stamp from
another year, then stretches nothing, and seconds and weeks are treated alike.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logscout.model import Level, Symptom
from logscout.parse.stamps import Clock
from logscout.rank.suspect import Suspect
from logscout.summary.summary import Summary

Numbers = NDArray[Any]
# The quiet patterns that are checked for slowing or stopping, commonest first.
MAX_QUIET_SERIES = 600
MAX_FAILING_SERIES = 3000
FEW_EVENTS = 30
_REQUEST = re.compile(
    r"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b[^←]*\b[1-5]\d\d\b[^←]*$"
    r"|Completed [1-5]\d\d|^[^←]*[ =](?:/\S*|<\*>) [1-5]\d\d$"
)


class Timeline:
    """The cells of one axis, in bins."""

    def __init__(self, summary: Summary, axis: int) -> None:
        self.summary, self.axis = summary, axis
        cells = summary.cells.filter(pl.col("axis") == axis, ~pl.col("before"))
        self.cells = {column.name: column.to_numpy() for column in cells}
        self.facts = {column.name: column.to_list() for column in summary.variants}
        first = self.cells["first"]
        self.width = summary.widths[axis]
        if axis != Clock.NONE and np.ptp(first) > 20_000:
            self.width = max(self.width, 1000)  # Many logs count whole seconds only.
        occupied, self.bins = np.unique(first // self.width, return_inverse=True)
        self.times, self.size = occupied * self.width, len(occupied)
        self._bounds = np.searchsorted(self.cells["variant"], np.arange(len(summary.variants) + 1))
        before = summary.cells.filter("before")
        self.has_baseline = not before.is_empty()
        self.baseline_cells = before.select(
            "variant", "count", bin=(pl.col("first") // self.width).rank("dense")
        )
        self.baseline = {
            name: np.bincount(before["variant"], before[name], len(summary.variants))
            for name in ("count", "duration", "measured")
        }
        self.totals = np.bincount(self.cells["variant"], self.cells["count"], len(summary.variants))
        self.traffic = np.bincount(self.bins, self.cells["count"])
        self._services: dict[str, Series] = {}

    def series(self, variants: Sequence[int]) -> Series:
        starts, stops = self._bounds[list(variants)], self._bounds[np.array(variants) + 1]
        lengths = stops - starts
        rows = np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        return Series(self, tuple(variants), rows)

    def service(self, name: str) -> Series:
        if name not in self._services:
            self._services[name] = self.series(self.variants_by_service[name])
        return self._services[name]

    def bin_of(self, time: int) -> int:
        return max(int(np.searchsorted(self.times, time, "right")) - 1, 0)

    @cached_property
    def variants_by_service(self) -> dict[str, list[int]]:
        return dict(self.summary.variants.group_by("service").agg("variant").sort("service").rows())

    @cached_property
    def failing(self) -> list[Series]:
        return self._patterns(self._troubled, self.totals, ["crash", "level"], MAX_FAILING_SERIES)

    @cached_property
    def quiet(self) -> list[Series]:
        """Also those that only the baseline has."""
        totals = self.totals + self.baseline["count"]
        return self._patterns(~self._troubled, totals, [], MAX_QUIET_SERIES)

    @cached_property
    def log_spans(self) -> dict[int, tuple[int, int]]:
        """The bins that each log covers. One of errors alone, or of few lines, may just be idle."""
        rows = pl.DataFrame(
            {"bin": self.bins, "grave": self._troubled[self.cells["variant"]], **self.cells}
        )
        spans = rows.group_by("log").agg(
            start=pl.col("bin").min(),
            stop=pl.col("bin").max() + 1,
            quiet=(pl.col("count") * ~pl.col("grave")).sum(),
            opens_badly=pl.col("grave").sort_by("first", "first_at").first(),
            events=pl.col("count").sum(),
        )
        covered = {}
        for log, start, stop, quiet, opens_badly, events in spans.rows():
            chatty = quiet * 2 > events or (quiet * 10 >= events and not opens_badly)
            own = self.axis == Clock.NONE or (chatty and events >= FEW_EVENTS)
            covered[log] = (start, stop) if own else (0, self.size)
        return covered

    @cached_property
    def _troubled(self) -> Numbers:
        variants = self.summary.variants
        return ((variants["level"] >= Level.WARN) | variants["strain"]).to_numpy()

    def _patterns(
        self, wanted: Numbers, totals: Numbers, first_by: list[str], most: int
    ) -> list[Series]:
        patterns = (
            self.summary.variants.with_columns(total=totals)
            .filter(wanted & (totals > 0))
            .group_by("pattern")
            .agg("variant", pl.col("total").sum(), pl.col("level").max(), pl.col("crash").any())
            .sort(*first_by, "total", "pattern", descending=True)
        )
        return [self.series(variants) for variants in patterns["variant"].head(most).to_list()]


@dataclass(frozen=True, eq=False)
class Series:
    timeline: Timeline
    variants: tuple[int, ...]
    rows: Numbers  # Of the timeline's cells.

    def fact(self, name: str) -> Any:
        return self.timeline.facts[name][self.variants[0]]

    def column(self, name: str) -> Numbers:
        return self.timeline.cells[name][self.rows]

    def by_bin(self, name: str) -> Numbers:
        return np.bincount(self.timeline.bins[self.rows], self.column(name), self.timeline.size)

    def in_baseline(self, name: str = "count") -> float:
        return float(self.timeline.baseline[name][list(self.variants)].sum())

    def parts(self) -> list[Series]:
        """Each variant alone, since one name can fail while its siblings carry on as ever."""
        present = [variant for variant in self.variants if self.timeline.totals[variant] >= 3]
        present.sort(key=lambda variant: -self.timeline.totals[variant])
        return [self.timeline.series([v]) for v in present[:60]] if len(self.variants) > 1 else []

    @cached_property
    def counts(self) -> Numbers:
        return self.by_bin("count")

    @cached_property
    def baseline_counts(self) -> Numbers:
        variants, counts, bins = (column.to_numpy() for column in self.timeline.baseline_cells)
        own = np.isin(variants, self.variants)
        return np.bincount(bins[own], counts[own], bins.max(initial=0) + 1)

    @cached_property
    def occupied(self) -> Numbers:
        return np.flatnonzero(self.counts)

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def covered(self) -> tuple[int, int]:
        """The bins that the logs of this service cover, in which it could have been seen."""
        spans = [self.timeline.log_spans[log] for log in np.unique(self.column("log")).tolist()]
        return min(start for start, _ in spans), max(stop for _, stop in spans)

    @cached_property
    def service(self) -> Series:
        return self.timeline.service(self.fact("service"))

    @cached_property
    def coarse(self) -> bool:
        return self.timeline.axis < Clock.UPTIME and not (self.column("first") % 1000).any()

    def first_from(self, start_bin: int) -> tuple[int, int]:
        """The time and position of the first event in or after a bin."""
        rows = self.rows[self.timeline.bins[self.rows] >= start_bin]
        cells = self.timeline.cells
        row = rows[np.lexsort((cells["first_at"][rows], cells["first"][rows]))[0]]
        return int(cells["first"][row]), int(cells["first_at"][row])

    def last_before(self, stop_bin: int) -> tuple[int, int, int]:
        """The time, position and variant of the last event before a bin."""
        rows = self.rows[self.timeline.bins[self.rows] < stop_bin]
        cells = self.timeline.cells
        row = rows[np.lexsort((cells["last_at"][rows], cells["last"][rows]))[-1]]
        return int(cells["last"][row]), int(cells["last_at"][row]), int(cells["variant"][row])

    def suspect(
        self,
        why: str,
        surprise: float,
        start: int = 0,
        stop: int | None = None,
        kind: Symptom | None = None,
    ) -> Suspect:
        stop = self.timeline.size if stop is None else stop
        first, position = self.first_from(start)
        level, facts = Level(self.fact("level")), self.timeline.facts
        template = self.fact("shared" if len(self.variants) > 1 else "template")
        return Suspect(
            self.fact("pattern"),
            kind or ("error" if level >= Level.ERROR else "warning"),
            self.variants,
            self.fact("service"),
            level,
            template,
            int(self.counts[start:stop].sum()),
            self.timeline.axis,
            first,
            self.last_before(stop)[0],
            position,
            [why],
            surprise,
            latest_onset=first + 999 * self.service.coarse,
            crash=any(facts["crash"][variant] for variant in self.variants) or level == Level.FATAL,
            root=any(facts["root"][variant] for variant in self.variants),
            echo=kind != "skipped" and bool(_REQUEST.search(template)),
        )


def best_stretch(gains: Numbers) -> tuple[int, int]:
    """The run of bins with the greatest sum."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return stop - int(np.argmin(sums[stop::-1])), stop


def excess(inside: float, outside: float, share: float) -> float:
    """The log-likelihood ratio for so many of the events falling in that share of the chances."""
    total = inside + outside
    sides = ((inside, share), (outside, 1 - share))
    return sum(count * math.log(count / (total * part)) for count, part in sides if count > 0)
