"""The parts of a digest that come from counts alone: files, patterns and activity over time."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np
import polars as pl

from logscout.evidence.redact import Redactor, one_line
from logscout.model import Activity, Level, LogFile, Pattern
from logscout.parse.stamps import Clock
from logscout.rank.suspect import Suspect
from logscout.scan.kernel.tables import Ints
from logscout.summary.line_fetcher import LineFetcher, file_of
from logscout.summary.summary import Summary

SLICES = 48
MAX_SERVICES = 12


class Overview:
    def __init__(self, summary: Summary, fetcher: LineFetcher, redact: Redactor) -> None:
        self._summary, self._fetcher, self._redact = summary, fetcher, redact
        self._clocks = clocks = summary.clocks
        self._current = summary.cells.filter(~pl.col("before")).join(
            summary.variants.select("variant", "pattern", "service", "level", "shared"), "variant"
        )
        main = self._current.filter(pl.col("axis") == clocks.main)
        main = main if len(main) else self._current
        self.axis = main["axis"].to_numpy().min()
        self._start = int(main["first"].to_numpy().min())
        self._stop = int(main["last"].to_numpy().max())
        # Whole-second stamps in finer slices would draw a comb.
        ticks = (self._stop - self._start) // (1 if self.axis == Clock.NONE else 1000) + 1
        self._slices = min(SLICES, ticks)
        self._main = main.with_columns(slice=self._slice_of(main["first"].to_numpy()))

    def file_name(self, position: int) -> str:
        return one_line(self._summary.catalog.entries[file_of(position)].source.name)

    def service(self, name: str) -> str | None:
        return one_line(self._redact(name)) or None

    def logs(self) -> tuple[LogFile, ...]:
        shown = self._summary.catalog.shown
        return tuple(
            LogFile(
                one_line(e.source.name),
                shown(e.source.path) if e.source.piped else os.path.abspath(e.source.name),
                e.source.size,
                extent.lines[-1],
                e.source.fingerprint,
                e.baseline,
            )
            for e, extent in zip(self._summary.catalog.entries, self._summary.extents, strict=True)
        )

    def totals(self) -> tuple[int, int, int]:
        """Events, errors and patterns."""
        errors = self._current.filter(pl.col("level") >= Level.ERROR)
        return (
            int(self._current["count"].sum()),
            int(errors["count"].sum()),
            self._current["pattern"].n_unique(),
        )

    def span(self) -> str:
        text = self._clocks.between(self.axis, self._start, self._stop, dated=True)
        zone = str(self._clocks.zone or "UTC") if self.axis == Clock.ZONED else "(no zone given)"
        return f"{text} {zone}" if self.axis < Clock.UPTIME else text

    def slice_of(self, axis: int, time: int) -> int | None:
        return int(self._slice_of(np.array([time]))[0]) if axis == self.axis else None

    def slice_labels(self) -> tuple[str, ...]:
        starts = (
            np.linspace(self._start, self._stop + 1, self._slices + 1)[:-1].astype(int).tolist()
        )
        return tuple(self._clocks.label(self.axis, time) or f"line {time + 1}" for time in starts)

    def trend(self, suspect: Suspect) -> tuple[int, ...]:
        if suspect.axis != self.axis:
            return ()
        return self._by_slice(self._main.filter(pl.col("variant").is_in(suspect.variants)))

    def activity(self) -> tuple[Activity, ...]:
        errors = pl.col("count") * (pl.col("level") >= Level.ERROR)
        busiest = self._main.group_by("service").agg(pl.col("count").sum(), errors=errors.sum())
        names = busiest.sort("errors", "count", "service", descending=True)["service"].head(
            MAX_SERVICES
        )
        found = []
        for name in sorted(names):
            own = self._main.filter(pl.col("service") == name)
            found.append(
                Activity(
                    self.service(name) or "log",
                    self._by_slice(own),
                    self._by_slice(own.with_columns(errors)),
                )
            )
        return tuple(found)

    def patterns(self, most: int | None = None) -> tuple[Pattern, ...]:
        """Gravest first, then commonest."""
        on_best_axis = pl.col("axis") == pl.col("axis").min()
        table = (
            self._current.sort("axis", "first", "first_at")
            .group_by("pattern")
            .agg(
                pl.col("service", "level", "shared", "axis", "first", "first_at").first(),
                pl.col("count").sum(),
                pl.col("last").filter(on_best_axis).max(),
            )
            .sort("level", "count", "pattern", descending=[True, True, False])
        )
        rows = table.head(most or len(table)).rows()
        return self.describe(
            [
                Suspect(
                    name,
                    "error",
                    (),
                    service,
                    Level(level),
                    template,
                    count,
                    axis,
                    first,
                    last,
                    position,
                )
                for name, service, level, template, axis, first, position, count, last in rows
            ]
        )

    def describe(self, suspects: Sequence[Suspect]) -> tuple[Pattern, ...]:
        lines = {at: self._fetcher.line_number(at) for at in sorted(s.position for s in suspects)}
        return tuple(
            Pattern(
                s.id,
                self.service(s.service),
                s.level.label,
                one_line(self._redact(s.template)),
                s.count,
                self._clocks.iso(s.axis, s.first),
                self._clocks.iso(s.axis, s.last),
                self._clocks.between(s.axis, s.first, s.last),
                self.file_name(s.position),
                lines[s.position],
                "".join(s.why[:1]),
            )
            for s in suspects
        )

    def _slice_of(self, times: Ints) -> Ints:
        shares = (times - self._start) / (self._stop + 1 - self._start)
        slices: Ints = np.clip(shares * self._slices, 0, self._slices - 1).astype(np.int64)
        return slices

    def _by_slice(self, cells: pl.DataFrame) -> tuple[int, ...]:
        counts = np.bincount(cells["slice"].to_numpy(), cells["count"].to_numpy(), self._slices)
        return tuple(counts.astype(int).tolist())
