"""Lines up logs whose stamps lack a zone, a year or a date with those that have them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import polars as pl

from logscout.notices import Gravity, Notice
from logscout.parse.stamps import DAY_MS, NO_YEAR, Clock
from logscout.scan.catalog import Catalog
from logscout.scan.kernel.tables import Ints
from logscout.scan.times import latest_plausible
from logscout.summary.offsets import (
    MIN_EVENTS,
    MINUTE_MS,
    OFFSETS,
    Range,
    distance,
    infer_offset,
    offset_between,
    offset_of_companion,
)

# A log with a time of day alone is of the others' day if it comes this close to them.
SAME_DAY_MS = 3 * MINUTE_MS
# A stamp is stray if it is one of so few that lie this far beyond all the others.
STRAY_EVENTS, STRAY_MS = 3, 10 * MINUTE_MS
_QUARTER_HOUR_MS = 15 * MINUTE_MS


@dataclass(frozen=True)
class Placement:
    """Moves one log's times onto an axis, which is named by the clock that it keeps."""

    axis: Clock
    wrap_below: int | None = None  # Times below this come after New Year or midnight.
    years: int = 0
    shift: int = 0
    zone: tzinfo | None = None  # Of a log with no year, whose times could not be converted sooner.

    def place(self, times: Ints, clock: int) -> Ints:
        dated = self._dated(times, clock)
        return _to_utc(dated, self.zone) if self.zone else dated

    def _dated(self, times: Ints, clock: int) -> Ints:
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
    notices: tuple[Notice, ...] = ()
    zone: tzinfo | None = None
    end: int = 0  # From where "15m" counts back: the span's end, unless that is a stray stamp.

    def place(self, logs: Ints, clocks: Ints, times: Ints) -> tuple[Ints, Ints]:
        """The axis of each time, and its place on that axis."""
        axes, times = clocks.copy(), times.copy()
        for (log, clock), placement in self.placements.items():
            if placement != Placement(Clock(clock)):
                rows = (logs == log) & (clocks == clock)
                axes[rows], times[rows] = placement.axis, placement.place(times[rows], clock)
        return axes, times

    def with_same_moment(
        self, logs: Ints, clocks: Ints, times: Ints, names: Sequence[str]
    ) -> Clocks:
        """Given the lines of one request, line up the logs that nothing else could."""
        axes, placed = self.place(logs, clocks, times)
        placements, notices = dict(self.placements), list(self.notices)
        zoned = placed[clocks == Clock.ZONED]
        for (log, clock), placement in self.placements.items():
            own = placed[(logs == log) & (clocks == clock) & (axes != clocks) & (axes == self.main)]
            if len(own) and len(zoned) and not (placement.shift or placement.zone):
                offset = offset_between(int(own.min()), int(zoned.min()))
                if offset and distance(_range(own), _range(zoned)):
                    placements[log, clock] = replace(placement, shift=offset)
                    said = _shifted(offset, self.main, "has this id at the others' moment")
                    notices = [notice for notice in notices if notice.subject != names[log]]
                    notices.append(Notice(Gravity.ASSUMED, names[log], said))
        return replace(self, placements=placements, notices=tuple(notices))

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
    notices: list[Notice] = []
    span: Range | None = None
    settled: list[tuple[Range, int]] = []
    reference = _family(catalog.logs[groups["log"][0]])
    for log, clock, count, values in groups.iter_rows():
        times, placement = np.array(values), Placement(Clock(clock), wraps.get(clock))
        if span and Clock.ZONED < clock < Clock.UPTIME:
            # Numbered parts of one log follow each other; they are not the same hour in two zones.
            same_zone = clock == main and _family(catalog.logs[log]) == reference
            events = 0 if same_zone else count
            placement, gravity, note = _fit(
                times, events, placement, main, span, catalog.zone, settled
            )
            if note:
                notices.append(Notice(gravity, catalog.logs[log] or "stdin", note))
        placements[log, clock] = placement
        if placement.axis == main and (span is None or clock == main):
            span = _range(np.append(placement.place(times, clock), span or []).astype(np.int64))
    clocks = Clocks(placements, main, span or (0, 0), tuple(notices), catalog.zone)
    if not (catalog.options.since or catalog.options.until):
        return clocks
    return replace(
        clocks, end=_end_of(clocks.apply(cells.filter(pl.col("clock") == main), "first", "last"))
    )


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
    times: Ints,
    events: int,
    own: Placement,
    main: Clock,
    span: Range,
    zone: tzinfo | None,
    settled: list[tuple[Range, int]],
) -> tuple[Placement, Gravity, str]:
    """`events` is 0 for a log that is known to keep the others' zone.

    `settled` has the range as written and the offset of each larger log, and gains this one's.
    """
    clock, placement = own.axis, replace(own, axis=main)
    if clock == Clock.YEARLESS and main < clock:
        year = moment(span[0]).year - NO_YEAR
        options = [replace(placement, years=year + step) for step in (0, -1, 1)]
        placement = min(options, key=lambda p: distance(_range(p.place(times, clock)), span))
    elif clock == Clock.TIME_OF_DAY and main < clock:
        days = [span[1] // DAY_MS + step for step in (0, -1, 1)]
        options = [replace(placement, shift=day * DAY_MS) for day in days]
        placement = min(options, key=lambda p: distance(_range(p.place(times, clock)), span))
    local, offset = placement.place(times, clock), 0
    if zone and main == Clock.ZONED:
        placement = replace(placement, zone=zone)
    else:
        shared = offset_of_companion(_range(local), settled)
        if shared is None:
            offset = infer_offset(_range(local), events, span, main == Clock.ZONED)
            settled += [(_range(local), offset)] if events >= MIN_EVENTS else []
        else:
            offset = shared
        placement = replace(placement, shift=placement.shift + offset)
    apart = distance(_range(placement.place(times, clock)), span)
    furthest = {Clock.YEARLESS: 30 * DAY_MS, Clock.TIME_OF_DAY: SAME_DAY_MS}.get(clock, apart)
    if main < clock and apart > furthest:
        return own, Gravity.ASSUMED, "gives no full date, so it is not lined up with the other logs"
    gravity, notes = Gravity.REMARK, []
    if main < clock != Clock.LOCAL:
        notes.append(f"{'year' if clock == Clock.YEARLESS else 'date'} taken from the other logs")
    if (
        placement.zone
        and (_to_utc(local, placement.zone, fold=1) > _to_utc(local, placement.zone)).any()
    ):
        gravity = Gravity.ASSUMED
        notes.append("the hour that the clocks repeat was read as its first pass")
    elif offset:
        gravity = Gravity.ASSUMED
        notes.append(_shifted(offset, main, "starts or ends with the others"))
    elif main == Clock.ZONED and not zone:
        elsewhere = (
            SAME_DAY_MS < apart < abs(OFFSETS[-1])
        )  # Another zone could bring them together.
        gravity = Gravity.ASSUMED if elsewhere else gravity
        outside = ", which puts it outside the other logs' time" if elsewhere else ""
        notes.append(f"no zone, read as UTC{outside} (see --tz)")
    return placement, gravity, "; ".join(notes)


def _shifted(offset: int, main: Clock, evidence: str) -> str:
    hours, minutes = divmod(abs(offset) // MINUTE_MS, 60)
    amount = f"{'+' if offset < 0 else '-'}{hours:02}:{minutes:02}"
    zone = f"UTC{amount}" if main == Clock.ZONED else f"{amount} from the other logs"
    return f"no zone, read as {zone}, since it then {evidence} (see --tz)"


def _to_utc(times: Ints, zone: tzinfo, fold: int = 0) -> Ints:
    quarters, codes = np.unique(times // _QUARTER_HOUR_MS, return_inverse=True)
    walls = (
        moment(at * _QUARTER_HOUR_MS).replace(tzinfo=zone, fold=fold) for at in quarters.tolist()
    )
    offsets = [(wall.utcoffset() or timedelta()).total_seconds() * 1000 for wall in walls]
    return times - np.array(offsets, np.int64)[codes]


def _end_of(cells: pl.DataFrame) -> int:
    """The latest time, passing over a clock that is far ahead and a stray stamp inside a file."""
    plausible = cells.filter(pl.col("last") <= latest_plausible())
    at = pl.col("last_at")
    inside = (at > pl.col("first_at").min().over("log")) & (at < at.max().over("log"))
    latest = (
        (plausible if len(plausible) else cells)
        .with_columns(inside=inside)
        .sort("last", descending=True)
        .select("first", "last", "inside", pl.col("count").cum_sum())
        .head(STRAY_EVENTS + 1)
        .rows()
    )
    for (first, _, is_inside, count), (_, following, _, _) in itertools.pairwise(latest):
        if not is_inside or count > STRAY_EVENTS:
            break
        if first - following > STRAY_MS:
            return int(following)
    return int(latest[0][1])


def _range(times: Ints) -> Range:
    return int(times.min()), int(times.max())


def _family(log: str) -> str:
    return re.sub(r"\d+", "", log)
