"""Work that takes much longer than it did."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.timeline import Series, Timeline, best_stretch
from logscout.rank.weights import FEW, MOST, MOST_BURSTS, RATIO, SIGNIFICANT, SLOWER_MS, TRACE
from logscout.scan.kernel.tables import STEPS_PER_DOUBLING, THOUSANDTHS


def detect_slowdowns(timeline: Timeline) -> Iterator[list[Anomaly]]:
    cells = timeline.cells
    timed = np.bincount(cells["variant"], cells["measured"], len(timeline.totals)) > 0
    for series in timeline.patterns(timed & ~timeline.troubled):
        yield sorted(_slow_stretches(series), key=lambda anomaly: anomaly.first)


def _slow_stretches(series: Series) -> Iterator[Anomaly]:
    measured = series.by_bin("measured")
    bins = np.flatnonzero(measured)
    weights = measured[bins]
    doublings = series.by_bin("duration")[bins] / weights / STEPS_PER_DOUBLING
    known = series.in_baseline("measured")
    opening = doublings[: max(FEW + 1, int(2 * TRACE * len(bins)))]
    usual = float(min(np.median(opening), np.median(doublings)))
    if is_known := known >= 2 * FEW:
        usual = series.in_baseline("duration") / known / STEPS_PER_DOUBLING
    gains = weights * (doublings - usual - MOST * np.log2(RATIO))
    for _ in range(MOST_BURSTS):
        start, stop = best_stretch(gains)
        if (events := weights[start:stop].sum()) < 2 * FEW:
            return
        gains[start:stop] = -weights.sum()
        if not is_known and (start < FEW or weights[:start].sum() < 2 * FEW):
            continue
        # A figure that climbs all along is a counter.
        lead_in = np.array_split(doublings[: max(start, 2)], 2)
        if not is_known and abs(np.median(lead_in[0]) - np.median(lead_in[1])) >= 1:
            continue
        slow = float(np.average(doublings[start:stop], weights=weights[start:stop]))
        was, now = 2**usual - 1, 2**slow - 1
        evidence = min(stop - start + np.log(events), events) * min(slow - usual, 2)
        if slow - usual >= np.log2(RATIO) and now - was >= SLOWER_MS and evidence >= SIGNIFICANT:
            unit, scale = ("", THOUSANDTHS) if series.column("unitless").any() else ("ms", 1)
            # The first bin holds fast events too, so the example is from the slowest that follow.
            slowest = bins[start + int(np.argmax(doublings[start : min(stop, start + FEW + 1)]))]
            reason = Reason(Why.SLOWER, was / scale, now / scale, unit=unit)
            yield _anomaly(series, reason, (bins[start], slowest, bins[stop - 1]), evidence)


def _anomaly(series: Series, reason: Reason, bins: tuple[int, ...], evidence: float) -> Anomaly:
    timeline, (start, slowest, last) = series.timeline, bins
    own, cells = timeline.bins[series.rows], timeline.cells
    rows, example = series.rows[(own >= start) & (own <= last)], series.rows[own == slowest][0]
    return Anomaly(
        "slow",
        series,
        reason,
        int(cells["first"][rows].min()),
        int(cells["last"][rows].max()),
        int(cells["count"][rows].sum()),
        int(cells["variant"][example]),
        int(cells["first_at"][example]),
        float(evidence),
        max(timeline.width, timeline.second),
    )
