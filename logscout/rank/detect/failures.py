"""Errors and warnings that are new, or far more frequent than they were."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logscout.model import Level
from logscout.rank.anomaly import Anomaly, Reason, Why, failure_kind
from logscout.rank.restarts import Restarts
from logscout.rank.timeline import Numbers, Series, Timeline, excess
from logscout.rank.weights import (
    FEW,
    MANY,
    MOST,
    MOST_BURSTS,
    NOTABLE,
    QUIET,
    RATIO,
    SETTLE,
    SIGNIFICANT,
    TRACE,
)

# A burst is sought as a run above each of these multiples of the mean rate.
_LEVELS = RATIO ** np.arange(-1, FEW + 1)[:, np.newaxis] * 2


class Burst(NamedTuple):
    start: int  # Among its series' events.
    stop: int
    evidence: float
    ratio: float


def detect_failures(timeline: Timeline, restarts: Restarts) -> Iterator[list[Anomaly]]:
    """All that there is to say of each series. One that did not change comes with its excuse."""
    failing, unserved = timeline.troubled & (timeline.totals > 0), timeline.unserved
    apart = timeline.patterns(failing & unserved) if unserved.any() else []
    for series in (*timeline.patterns(failing & ~unserved), *apart):
        found = _judge(series, restarts)
        is_news = not any(a.excuse for a in found) and len(found) == 1
        changed = [] if is_news or len(series.variants) == 1 else _changed_parts(series)
        if not changed or len(changed) == len(series.variants):
            yield found
            continue
        yield _judge(timeline.series(changed), restarts)
        yield _judge(timeline.series(np.setdiff1d(series.variants, changed)), restarts)


def _changed_parts(series: Series) -> list[int]:
    """One name can begin to fail while its siblings carry on as ever. Rare ones are one part."""
    timeline, variants = series.timeline, series.variants
    _, text = np.unique(timeline.facts["template"][variants], return_inverse=True)
    totals = np.bincount(text, timeline.totals[variants])
    common = [at for at in np.argsort(-totals, kind="stable")[:MANY] if totals[at] >= FEW]
    groups = [*(variants[text == at] for at in common), variants[~np.isin(text, common)]]
    parts = [part for group in groups if (part := timeline.series(group)).total]
    needed = SIGNIFICANT + math.log(len(parts))
    return sorted(
        variant
        for part in (parts if len(parts) > 1 else ())
        if any(b.evidence >= needed for b in _bursts(part, 1))
        or (timeline.has_baseline and series.in_baseline() and not part.in_baseline())
        for variant in part.variants.tolist()
    )


def _judge(series: Series, restarts: Restarts) -> list[Anomaly]:
    size = len(series.events.times)
    if series.fact("noise"):
        return [_usual(series, Why.NOISE)]
    bursts = _joined(sorted(_bursts(series, MOST_BURSTS)), series)
    bursts = [part for burst in bursts for part in _parted(burst, series)]
    if series.timeline.has_baseline and not series.in_baseline():
        odds = math.log1p(series.watch.baseline)
        whole = Burst(
            0, size, series.total * odds + max((b.evidence for b in bursts), default=0), 0
        )
        return [_anomaly(series, whole, Reason(Why.NOT_IN_BASELINE))]
    if bursts:
        bursts[0] = _with_its_beginning(bursts[0], series, restarts)
        return [_anomaly(series, burst, _reason(series, burst, bursts)) for burst in bursts]
    if series.in_baseline():
        return [_usual(series, Why.IN_BASELINE)]
    if _fills_a_quiet_log(series):
        return [_anomaly(series, Burst(0, size, series.total, 0), Reason(Why.NEW))]
    timeline, pauses = series.timeline, np.diff(series.events.times)
    passed = series.watch.shares([series.first, series.last])
    lead_in, length = passed[0, 0], np.diff(passed).max()
    is_spread = length > 1 / 2 and series.total >= FEW
    is_early = lead_in < 1 - MOST or series.total > 2 * FEW or not timeline.is_excerpt
    if (is_spread and is_early) or np.count_nonzero(pauses > timeline.restart) >= 2 * FEW:
        return [_usual(series, Why.USUAL)]
    apart = min(QUIET * timeline.second, timeline.stop - timeline.start) / 2
    edges = [0, *np.flatnonzero(pauses > max(apart, timeline.restart)) + 1, size]
    clumps = (Burst(start, stop, 0, 0) for start, stop in itertools.pairwise(edges))
    return [_anomaly(series, clump, Reason(Why.RARE)) for clump in clumps]


def _fills_a_quiet_log(series: Series) -> bool:
    """A crash loop writes most of a quiet server's log, so only the calendar shows it is new."""
    timeline, watch = series.timeline, series.watch
    is_brief = series.last - series.first < (1 - MOST) * (watch.stop - watch.start)
    before = np.diff(np.interp([watch.start, series.first], *timeline.clock))[0]
    is_many = series.total >= MANY and series.fact("level") >= Level.ERROR
    return bool(is_many and is_brief and before >= 2 * FEW * QUIET * timeline.second)


def _bursts(series: Series, most: int) -> Iterator[Burst]:
    """The least likely run of events, then the least likely of what is left, and so on."""
    if series.total < FEW:
        return
    (times, weights, rows), watch, timeline = series.events, series.watch, series.timeline
    weights, passed = weights.copy(), watch.shares(times)
    room = np.full((len(passed), 1), 1 + watch.baseline)
    whole, cells = max(watch.stop - watch.start, timeline.second), timeline.cells
    # One that stands for many events of its cell also stands for their time.
    stretch = (cells["last"][rows] - cells["first"][rows]) * (weights - 1) / cells["count"][rows]
    for _ in range(most):
        total = weights.sum() + series.in_baseline()
        starts, stops, counts = _runs(weights, passed.mean(axis=0) * total / room.mean())
        # Its first and last events mark a run's edges, so it is a little longer than they say.
        spans = passed[:, stops - 1] - passed[:, starts]
        spans = spans * (counts + 1) / np.maximum(counts - 1, 1)
        spans += (timeline.second + stretch[starts] + stretch[stops - 1]) / whole
        shares = np.minimum(spans / room, 1 - TRACE / 2)
        ratios = (counts / shares / ((total - counts + 1 / 2) / (1 - shares))).min(axis=0)
        evidence = excess(np.maximum(counts - 1, 0), total - counts, shares).min(axis=0)
        is_all = np.isclose(counts, series.total + series.in_baseline())
        evidence -= np.where(is_all, 0, math.log(len(times)) + SIGNIFICANT - NOTABLE)
        # Failures that were there from the start are news only if they soon stopped.
        lead_in = (passed[:, starts] + watch.baseline).min(axis=0)
        due = lead_in * counts / spans.max(axis=0)
        is_brief = shares.max(axis=0) < 1 / 2
        needed = np.where(lead_in < 1 - MOST, SIGNIFICANT + NOTABLE, SIGNIFICANT)
        began = np.where(is_brief, due >= NOTABLE, (due >= needed) & (lead_in >= TRACE))
        fits = (began | (shares.max(axis=0) < 1 - MOST)) & (ratios >= RATIO) & (counts >= FEW)
        best = int(np.argmax(np.where(fits, evidence, 0)))
        if not fits[best] or evidence[best] < NOTABLE:
            return
        found = evidence[best] + (0 if is_all[best] else SIGNIFICANT - NOTABLE)
        yield Burst(int(starts[best]), int(stops[best]), float(found), float(ratios[best]))
        weights[starts[best] : stops[best]] = 0
        room = np.maximum(room - spans[:, best : best + 1], TRACE)
        if weights.sum() < FEW:
            return


def _runs(weights: Numbers, expected: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """For each level, the run that most exceeds it; and all the events, as one more."""
    totals = np.cumsum(weights)
    surplus = totals - _LEVELS * expected
    before = np.where(weights > 0, surplus - weights, np.inf)
    lasts = np.argmax(np.where(weights > 0, surplus, -np.inf) - np.minimum.accumulate(before, 1), 1)
    starts = np.argmin(np.where(np.arange(len(weights)) <= lasts[:, np.newaxis], before, np.inf), 1)
    left = np.flatnonzero(weights)
    starts, lasts = np.append(starts, left[0]), np.append(lasts, left[-1])
    return starts, lasts + 1, totals[lasts] - totals[starts] + weights[starts]


def _joined(bursts: list[Burst], series: Series) -> list[Burst]:
    """Bursts with less between them than either lasts are one."""
    times, joined = series.events.times, bursts[:1]
    for burst in bursts[1:]:
        last = joined[-1]
        lengths = (times[one.stop - 1] - times[one.start] for one in (last, burst))
        if times[burst.start] - times[last.stop - 1] > min(lengths):
            joined.append(burst)
        else:
            stop, ratio = max(last.stop, burst.stop), max(last.ratio, burst.ratio)
            joined[-1] = Burst(last.start, stop, last.evidence + burst.evidence, ratio)
    return joined


def _parted(burst: Burst, series: Series) -> list[Burst]:
    """A few large spikes that lie hours apart are not one run, though together they stand out."""
    times, weights, _ = (column[burst.start : burst.stop] for column in series.events)
    pause, total = FEW * QUIET * series.timeline.second, weights.sum()
    if times[-1] - times[0] < pause:
        return [burst]
    hole = burst.start + int(np.argmax(np.diff(times))) + 1
    if np.diff(times).max() >= max(pause, MOST * (times[-1] - times[0])):
        return [burst._replace(stop=hole), burst._replace(start=hole)]
    left = weights.copy()
    spikes: list[Burst] = []
    even = (times - times[0]) / (times[-1] - times[0]) * total
    while left.sum() > (1 - MOST) * total and len(spikes) < 2 * FEW:
        start, stop, count = (column[FEW - 1] for column in _runs(left, even))
        if count < MANY / FEW:
            return [burst]
        spikes.append(burst._replace(start=burst.start + int(start), stop=burst.start + int(stop)))
        left[start:stop] = 0
    spikes = _joined(sorted(spikes), series)
    pauses = (
        series.events.times[b.start] - series.events.times[a.stop - 1]
        for a, b in itertools.pairwise(spikes)
    )
    is_parted = left.sum() <= (1 - MOST) * total and min(pauses, default=0) >= pause
    return spikes if is_parted else [burst]


def _reason(series: Series, burst: Burst, bursts: list[Burst]) -> Reason:
    times, weights, _ = series.events
    in_bursts = sum(weights[one.start : one.stop].sum() for one in bursts if one < burst)
    earlier = weights[: burst.start].sum() + series.in_baseline()
    if earlier - in_bursts >= FEW:
        return Reason(Why.SURGE, now=burst.ratio)
    if earlier:
        return Reason(Why.AGAIN)
    is_opening = times[burst.start] - series.watch.start <= series.timeline.second
    return Reason(Why.FROM_THE_START if is_opening and not series.watch.baseline else Why.NEW)


def _anomaly(series: Series, burst: Burst, reason: Reason) -> Anomaly:
    (times, weights, rows), cells = series.events, series.timeline.cells
    start = burst.start
    row, count = rows[start], round(weights[start : burst.stop].sum())
    variant = int(cells["variant"][row])
    found = Anomaly(
        failure_kind(series.fact("level")),
        series,
        reason,
        int(times[start]),
        int(times[burst.stop - 1]),
        count,
        variant,
        int(cells["first_at"][row]),
        burst.evidence,
    )
    if reason.why != Why.SURGE:
        return found
    # The cell in which it began may open with an event of the usual kind, but it ends within it.
    opens, closes = int(cells["first"][row]), int(cells["last"][row])
    first = found.first
    if found.last > closes:
        gap = (found.last - closes) / max(series.count_between(closes + 1, found.last), 1)
        first = max(opens, round(closes - (cells["count"][row] - 1) * gap))
    blur = closes - first + round(2 * found.gap)
    return replace(found, first=first, blur=blur, position=int(cells["last_at"][row]))


def _with_its_beginning(burst: Burst, series: Series, restarts: Restarts) -> Burst:
    """A new failure may start slowly, with a few events shortly before its burst."""
    times, weights, _ = series.events
    if not burst.start or weights[: burst.start].sum() + series.in_baseline() > FEW:
        return burst
    gap = (times[burst.stop - 1] - times[burst.start]) / (count := weights.sum())
    reach = max(
        SIGNIFICANT * gap, (SETTLE if count >= MANY else QUIET / FEW) * series.timeline.second
    )
    is_near = times[burst.start] - times[0] <= reach and not restarts.came_just_before(times[0])
    return burst._replace(start=0) if is_near else burst


def _usual(series: Series, why: Why) -> Anomaly:
    whole = Burst(0, len(series.events.times), 0, 0)
    return replace(_anomaly(series, whole, Reason(why)), excuse=why)
