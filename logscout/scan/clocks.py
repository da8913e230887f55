"""Lines up logs whose stamps lack a zone, a year or a date with those that have them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import polars as pl

from logscout.parse.stamps import DAY_MS, NO_YEAR, Clock
from logscout.scan.catalog import Catalog
from logscout.scan.shapes import Ints

MINUTE_MS = 60_000
_OFFSETS = [m * MINUTE_MS for m in sorted([*range(-14 * 60, 12 * 60 + 1, 30), -345], key=abs)]
# Two logs are taken to cover the same period when their ends lie this close.
SAME_END_MS = 3 * MINUTE_MS
Range = tuple[int, int]


@dataclass(frozen=True)
class Placement:
    """Moves one log's times onto an axis, which is named by the clock that it keeps."""

    axis: Clock
    wrap_below: int | None = None  # Times below this come after New Year or midnight.
    years: int = 0
    shift: int = 0

    def place(self, times: Ints, clock: int) -> Ints:
        wrapped = times < self.wrap_below if self.wrap_below is not None else np.False_
        if clock != Clock.YEARLESS:
            return times + wrapped * DAY_MS + self.shift
        months = times.astype("M8[ms]").astype("M8[M]")
        moved = months + (12 * (self.years + wrapped)).astype("m8[M]")
        placed: Ints = times + (moved.astype("M8[ms]") - months).astype(np.int64) + self.shift
        return placed


@dataclass(frozen=True)
class Clocks:
    placements: Mapping[tuple[int, int], Placement] = field(default_factory=dict)
    main: Clock = Clock.NONE  # The axis of the logs that tell the time best.
    span: Range = (0, 0)  # On that axis.
    notices: tuple[str, ...] = ()
    zone: tzinfo | None = None

    def place(self, logs: Ints, clocks: Ints, times: Ints) -> tuple[Ints, Ints]:
        """The axis of each time, and its place on that axis."""
        axes, times = clocks.copy(), times.copy()
        for (log, clock), placement in self.placements.items():
            if placement != Placement(Clock(clock)):
                rows = (logs == log) & (clocks == clock)
                axes[rows], times[rows] = placement.axis, placement.place(times[rows], clock)
        return axes, times

    def apply(self, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Place the time columns of a frame that has a log and a clock, and add its axis."""
        for column in columns:
            axes, times = self.place(*(frame[name].to_numpy() for name in ("log", "clock", column)))
            frame = frame.with_columns(pl.Series("axis", axes), pl.Series(column, times))
        return frame

    def iso(self, axis: int, time: int) -> str | None:
        if axis > Clock.LOCAL:
            return None
        return (
            moment(time).isoformat(timespec="milliseconds" if time % 1000 else "seconds")[:-6] + "Z"
        )

    def label(self, axis: int, time: int, dated: bool | None = None) -> str:
        """A time for reading. The date is left out where the logs lie within one day."""
        if axis >= Clock.UPTIME:
            return f"{time / 1000:.1f}s after boot" if axis == Clock.UPTIME else ""
        zone = self.zone if axis == Clock.ZONED and self.zone else UTC
        if dated is None:
            days = {moment(end).astimezone(zone).date() for end in self.span}
            dated = axis != self.main or len(days) > 1
        day = {Clock.YEARLESS: "%b %d ", Clock.TIME_OF_DAY: ""}.get(Clock(axis), "%Y-%m-%d ")
        return moment(time).astimezone(zone).strftime((day if dated else "") + "%H:%M:%S")

    def between(self, axis: int, first: int, last: int, dated: bool | None = None) -> str:
        start, stop = self.label(axis, first, dated), self.label(axis, last, dated)
        if start == stop:
            return start
        return f"{start} to {stop[-8:] if start[:-8] == stop[:-8] else stop}"


def moment(time: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=time)


def line_up(cells: pl.DataFrame, catalog: Catalog) -> Clocks:
    """Work out each log's placement from the times in its cells."""
    cells = cells.filter(~pl.col("before"))
    groups = (
        cells.group_by("log", "clock")
        .agg(pl.col("count").sum(), times=pl.col("first").append(pl.col("last")).unique())
        .sort("clock", "count", "log", descending=[False, True, False])
    )
    if groups.is_empty():
        return Clocks()
    main = Clock(groups["clock"][0])
    wraps = {clock: _wrap_point(cells, clock) for clock in (Clock.YEARLESS, Clock.TIME_OF_DAY)}
    placements: dict[tuple[int, int], Placement] = {}
    assumed: dict[str, list[str]] = {}
    span: Range | None = None
    reference = _family(catalog.logs[groups["log"][0]])
    for log, clock, _, values in groups.iter_rows():
        times, placement = np.array(values), Placement(Clock(clock), wraps.get(clock))
        if span and Clock.ZONED < clock < Clock.UPTIME:
            # Numbered parts of one log follow each other; they are not the same hour in two zones.
            same_zone = clock == main and _family(catalog.logs[log]) == reference
            placement, note = _fit(times, placement, main, span, catalog.zone, same_zone)
            if note:
                assumed.setdefault(note, []).append(catalog.logs[log] or "stdin")
        placements[log, clock] = placement
        if placement.axis == main and (span is None or clock == main):
            span = _range(np.append(placement.place(times, clock), span or []).astype(np.int64))
    notices = tuple(f"{_some(logs)}: {note}" for note, logs in assumed.items())
    return Clocks(placements, main, span or (0, 0), notices, catalog.zone)


def _wrap_point(cells: pl.DataFrame, clock: Clock) -> int | None:
    """A log that crosses New Year or midnight has its longest gap in the middle of the cycle."""
    ordered = cells.filter(pl.col("clock") == clock).sort("first", "first_at")
    if len(ordered) < 2:
        return None
    times, places = ordered["first"].to_numpy(), ordered["first_at"].to_numpy()
    cycle = 366 * DAY_MS if clock == Clock.YEARLESS else DAY_MS
    gap = int(np.argmax(np.diff(times)))
    inner, outer = times[gap + 1] - times[gap], cycle - (times[-1] - times[0])
    in_file_order = places[gap] < places[gap + 1] and places[0] <= places[gap]
    if inner < max(outer, cycle // 4) or (clock == Clock.TIME_OF_DAY and in_file_order):
        return None
    return int(times[gap] + inner // 2)


def _fit(
    times: Ints, own: Placement, main: Clock, span: Range, zone: tzinfo | None, same_zone: bool
) -> tuple[Placement, str]:
    clock, placement = own.axis, replace(own, axis=main)
    if clock == Clock.YEARLESS and main < clock:
        year = moment(span[0]).year - NO_YEAR
        options = [replace(placement, years=year + step) for step in (0, -1, 1)]
        placement = min(options, key=lambda p: _distance(_range(p.place(times, clock)), span))
    elif clock == Clock.TIME_OF_DAY and main < clock:
        days = [span[1] // DAY_MS + step for step in (0, -1, 1)]
        options = [replace(placement, shift=day * DAY_MS) for day in days]
        placement = min(options, key=lambda p: _distance(_range(p.place(times, clock)), span))
    placed = _range(placement.place(times, clock))
    if zone and main == Clock.ZONED:
        local = moment(placed[0]).replace(tzinfo=zone).utcoffset() or timedelta()
        offset = -int(local.total_seconds() * 1000)
    else:
        offset = 0 if same_zone else _infer_offset(placed, span)
    apart = _distance((placed[0] + offset, placed[1] + offset), span)
    if main < clock and apart > {Clock.YEARLESS: 30 * DAY_MS, Clock.TIME_OF_DAY: SAME_END_MS}.get(
        clock, apart
    ):
        return own, "gives no full date, so it is not lined up with the other logs"
    notes = []
    if main < clock != Clock.LOCAL:
        notes.append(f"{'year' if clock == Clock.YEARLESS else 'date'} taken from the other logs")
    if not zone and (offset or main == Clock.ZONED):
        hours, minutes = divmod(abs(offset) // MINUTE_MS, 60)
        name = f"UTC{'+' if offset < 0 else '-'}{hours:02}:{minutes:02}" if offset else "UTC"
        notes.append(
            f"no zone, read as {name}" + " to match the other logs" * bool(offset) + " (see --tz)"
        )
    return replace(placement, shift=placement.shift + offset), "; ".join(notes)


def _infer_offset(own: Range, span: Range) -> int:
    """The one whole offset that makes the log's activity coincide with the others', if any."""
    shifted = {offset: (own[0] + offset, own[1] + offset) for offset in _OFFSETS}
    if own[1] - own[0] > SAME_END_MS:
        for offset, (start, stop) in shifted.items():
            if max(abs(start - span[0]), abs(stop - span[1])) <= SAME_END_MS:
                return offset
    if _distance(own, span) <= SAME_END_MS:
        return 0
    touching = [offset for offset in _OFFSETS if _distance(shifted[offset], span) <= SAME_END_MS]
    if len(touching) <= 1:
        return touching[0] if touching else 0
    # Logs are gathered at one time, so they end together even where they start apart.
    return next((o for o in touching if abs(shifted[o][1] - span[1]) <= SAME_END_MS), 0)


def _distance(one: Range, other: Range) -> int:
    return max(one[0] - other[1], other[0] - one[1], 0)


def _range(times: Ints) -> Range:
    return int(times.min()), int(times.max())


def _family(log: str) -> str:
    return re.sub(r"\d+", "", log)


def _some(names: list[str]) -> str:
    names = sorted(set(names))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
