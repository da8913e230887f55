"""A service, one of its replicas or one of its regular lines that stops while the rest go on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from logscout.parse.stamps import Clock
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.timeline import Numbers, Series, Timeline, Watch
from logscout.rank.weights import FEW, MANY, MOST, QUIET, RATIO, RESTART, SETTLE, SIGNIFICANT, TRACE
from logscout.summary.line_fetcher import file_of


def detect_silences(timeline: Timeline) -> Iterator[list[Anomaly]]:
    if timeline.axis == Clock.NONE:
        return
    silent = set()
    for family, variants in timeline.families.items():
        whole = timeline.series(variants)
        is_trouble = (timeline.troubled & ~timeline.request)[whole.variants]
        troubles = timeline.totals[whole.variants[is_trouble]].sum()
        if whole.total < MANY / 2 or 2 * troubles > whole.total:
            continue
        if found := _silent_service(whole):
            silent.add(family)
            yield [found]
        else:
            yield from ([found] for found in _silent_files(whole))
    yield from ([found] for found in _silent_instances(timeline, silent))
    for series in timeline.quiet_patterns:
        is_heard = series.total >= FEW and series.fact("family") not in silent
        if is_heard and not timeline.request[series.variants[0]] and (found := _overdue(series)):
            yield [found]


def _longest_pause(times: Numbers, watch: Watch, second: int) -> tuple[int, float]:
    """The event after which it is longest by all measures, and the evidence against chance."""
    pauses = np.diff(watch.shares(times), append=1)
    at = int(np.argmax(pauses.min(axis=0)))
    resumed = times[at + 1] if at + 1 < len(times) else watch.stop
    others = np.delete(pauses, at, axis=1)
    # What spoke only in a burst or two, as at its start, had no rhythm to break.
    if (
        len(np.unique(times[: at + 1] // second)) < MANY / FEW
        or resumed - times[at] < SETTLE * second
    ):
        return at, 0
    if (pauses[:, at] < RATIO * others.max(axis=1)).any() or not others.any(axis=1).all():
        return at, 0
    # Work that comes in bursts has long pauses that an even rate would not.
    usual = (others**2).sum(axis=1) / others.sum(axis=1) / 2
    return at, float((pauses[:, at] / usual).min() - np.log(len(times)))


def _silent_service(series: Series) -> Anomaly | None:
    timeline, (times, _, rows) = series.timeline, series.events
    cells, facts, second = timeline.cells, timeline.facts, timeline.second
    watch = Watch(timeline.start, timeline.stop, (timeline.clock,), 0)
    at, evidence = _longest_pause(times, watch, second)
    began, stopped = int(times[0]), int(times[at])
    resumed = int(times[at + 1]) if at + 1 < len(times) else watch.stop
    # Something that came and went is a job, and a job ends.
    if evidence < 2 * SIGNIFICANT or began - watch.start > stopped - began:
        return None
    own, everyone = (
        series.count_between(began, stopped),
        timeline.series(np.flatnonzero(timeline.totals)),
    )
    before = (everyone.count_between(began, stopped) - own) / (stopped - began)
    if (
        everyone.count_between(stopped + 1, resumed - 1) / (resumed - stopped) * RATIO < before
        or not before
    ):
        return None
    third = (resumed - stopped) / FEW
    if everyone.count_between(stopped + third, resumed - third) < FEW:
        return None  # No one logged then.
    closing = rows[: at + 1][times[: at + 1] >= stopped - second]
    row = max(closing, key=lambda row: (cells["last"][row], cells["last_at"][row]))
    variant, words = int(cells["variant"][row]), cells["variant"][closing]
    is_unusual = timeline.totals[variant] < FEW and not facts["farewell"][variant]
    is_farewell = (facts["shutdown"] | facts["farewell"])[words] & (
        timeline.totals[words] * MANY / FEW < own
    )
    usual_pause = 0 if is_unusual else int(np.diff(times[: at + 1]).max())
    found = Anomaly(
        "silent",
        series,
        Reason(Why.SILENT),
        stopped,
        resumed,
        1,
        variant,
        int(cells["last_at"][row]),
        evidence,
        usual_pause,
    )
    is_expected = not is_unusual and (is_farewell.any() or not _is_missed(found, own, began))
    return replace(found, excuse=Why.ENDS_EARLY) if is_expected else found


def _is_missed(silence: Anomaly, events: float, since: int) -> bool:
    """A quiet log that ends early, or a busy one that ends a little early, was copied sooner."""
    timeline = silence.timeline
    is_busy = events * SETTLE * timeline.second >= silence.first - since
    is_busy |= events >= 2 * TRACE * timeline.totals.sum()
    margin = min(QUIET * timeline.second, 2 * TRACE * (timeline.stop - timeline.start))
    return bool(is_busy) and silence.last - silence.first >= margin


def _silent_files(whole: Series) -> Iterator[Anomaly]:
    """Replicas that write a file each. Only the ends of each cell say which file was written to."""
    timeline = whole.timeline
    places = np.concatenate([whole.column("first_at"), whole.column("last_at")])
    files = file_of(places)
    if files.min() == files.max():
        return
    times, rows = (
        np.concatenate([whole.column("first"), whole.column("last")]),
        np.tile(whole.rows, 2),
    )
    seen = pl.DataFrame({"file": files, "time": times, "at": places, "row": rows}).sort(
        "time", "at"
    )
    ends = seen.group_by("file", maintain_order=True).agg("time", pl.col("at", "row").last())
    starts = ends["time"].list.first().to_numpy()
    for _, own, position, row in ends.rows():
        share = len(own) / np.count_nonzero((times >= own[0]) & (times <= own[-1]))
        found = _silent_replica(whole, np.array(own), starts, share, Reason(Why.FILE_SILENT))
        if found and found.first == own[-1]:
            yield replace(found, variant=int(timeline.cells["variant"][row]), position=position)


def _silent_instances(timeline: Timeline, silent: set[str]) -> Iterator[Anomaly]:
    """Replicas that share a file, and are told apart by a field."""
    summary = timeline.summary
    if not summary.has_instances:
        return
    counted = summary.instances.filter(pl.col("axis") == timeline.axis, ~pl.col("before"))
    replicas = counted.group_by("service", "instance", maintain_order=True).agg(
        "time", pl.col("events").sum()
    )
    several = replicas.filter(pl.len().over("service") > 1)
    for (service,), group in several.group_by("service", maintain_order=True):
        whole = timeline.series(np.flatnonzero(timeline.facts["service"] == service))
        if not whole.total or whole.fact("family") in silent:
            continue
        starts = group["time"].list.first().to_numpy()
        for name, times, events in group["instance", "time", "events"].rows():
            share = events / max(whole.count_between(times[0], times[-1]), events)
            reason = Reason(Why.SILENT, name=name, unit="instance")
            if found := _silent_replica(whole, np.array(times), starts, share, reason):
                yield found


def _silent_replica(
    whole: Series, times: Numbers, starts: Numbers, share: float, reason: Reason
) -> Anomaly | None:
    """One that said goodbye, or that a newer one came after, was scaled down or replaced."""
    timeline, events = whole.timeline, whole.events
    if len(times) < MANY / 2 or share > MOST:
        return None
    watch = replace(whole.watch, start=whole.first, stop=whole.last)
    at, evidence = _longest_pause(times, watch, timeline.second)
    if evidence < 2 * SIGNIFICANT:
        return None
    stopped, usual_pause = int(times[at]), int(np.diff(times[: at + 1]).max())
    reach = usual_pause + FEW * RESTART * timeline.second
    goodbyes = whole.column("first")[timeline.facts["shutdown"][whole.column("variant")]]
    newer = starts[starts > (times[0] + stopped) / 2]
    if (newer >= stopped - reach).any() or (abs(goodbyes - stopped) <= reach).any():
        return None
    row = events.rows[max(int(np.searchsorted(events.times, stopped + usual_pause)) - 1, 0)]
    variant, position = (int(timeline.cells[name][row]) for name in ("variant", "last_at"))
    resumed = int(times[at + 1]) if at + 1 < len(times) else whole.last
    found = Anomaly(
        "silent", whole, reason, stopped, resumed, 1, variant, position, evidence, usual_pause
    )
    is_missed = _is_missed(found, share * whole.count_between(times[0], stopped), int(times[0]))
    return found if is_missed else None


def _overdue(series: Series) -> Anomaly | None:
    """A line that came like clockwork, or all the time, and then no more."""
    timeline, (times, _, rows) = series.timeline, series.events
    watch = series.watch
    if series.last - series.first < max(watch.stop - series.last, watch.start - series.first) / FEW:
        return None
    pauses = np.diff(times)
    pauses = pauses[pauses > RESTART * timeline.second] if series.total < MANY else pauses
    period = float(np.median(pauses)) if len(pauses) > 1 else 0
    is_regular = period and np.mean(abs(pauses - period) <= TRACE * period) >= MOST
    is_regular = is_regular and pauses.max() <= RATIO * period
    late = watch.stop - series.last - period * (1 + TRACE)
    if is_regular and late > SETTLE * timeline.second:
        evidence = float(min(len(pauses), SIGNIFICANT))
    else:
        if series.total < MANY or watch.stop - series.last < RATIO * pauses.max(initial=0):
            return None
        at, evidence = _longest_pause(times, watch, timeline.second)
        if at + 1 < len(times) or evidence < 2 * SIGNIFICANT:
            return None
    variant, position = (int(timeline.cells[name][rows[-1]]) for name in ("variant", "last_at"))
    due = round(series.last + period)
    reason = Reason(Why.OVERDUE, was=period if is_regular else 0)
    blur = 0 if is_regular else int(pauses.max())
    return Anomaly("silent", series, reason, due, watch.stop, 1, variant, position, evidence, blur)
