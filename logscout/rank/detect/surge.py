"""A failure that was always there, and has become much more frequent."""

from __future__ import annotations

import math

import numpy as np

from logscout.rank.series import Series, best_stretch, excess
from logscout.rank.suspect import Suspect
from logscout.rank.weights import EDGE, SURGE_RATIO

MIN_EVENTS = 6


def detect_surge(series: Series) -> Suspect | None:
    if series.total < MIN_EVENTS:
        return None
    found = [_within_the_logs(series), _against_the_baseline(series)]
    return max(filter(None, found), key=lambda suspect: suspect.surprise, default=None)


def _within_the_logs(series: Series) -> Suspect | None:
    low, high = series.service.covered
    counts = series.counts[low:high]
    # A surge may fill most of the logs, so the opening is tried as the usual rate too.
    opening = counts[: max(3, int(2 * EDGE * len(counts)))]
    stretches = {best_stretch(counts - 2 * max(usual.mean(), 1e-3)) for usual in (counts, opening)}
    found = []
    for start, stop in sorted(stretches):
        rest = np.concatenate([counts[:start], counts[stop:]])
        inside = counts[start:stop].sum()
        if start <= EDGE * len(counts) or inside < MIN_EVENTS or not counts[:start].any():
            continue
        # A slow start is not a usual rate: at that rate it would have shown in the lead-in too.
        first = int(np.flatnonzero(counts)[0])
        if np.count_nonzero(counts[:start]) * first / (start - first) > 3:
            continue
        expected = (rest.sum() + 1) / len(rest) * (stop - start)
        traffic = series.service.counts[low:high] - counts
        busier = (traffic[start:stop].mean() + 1) / (
            (traffic.sum() - traffic[start:stop].sum()) / len(rest) + 1
        )
        # Other failures swell the traffic too, so only growth far beyond them explains this one.
        ratio = inside / expected
        if ratio < SURGE_RATIO or ratio < 1.5 * busier:
            continue
        clumping = max(1.0, rest.var() / max(rest.mean(), 1e-9))
        surprise = excess(inside, rest.sum(), (stop - start) / len(counts)) / clumping
        surprise -= math.log(len(counts)) * 1.5  # For having tried every stretch.
        why = f"{ratio:.0f} times its usual rate"
        found.append(series.suspect(why, surprise, low + start, low + stop))
    return max(found, key=lambda suspect: suspect.surprise, default=None)


def _against_the_baseline(series: Series) -> Suspect | None:
    if not (before := series.in_baseline()):
        return None
    timeline = series.timeline
    exposures = series.service.total - series.total, series.service.in_baseline() - before
    if min(exposures) <= 0:  # A log of errors alone is measured against all the others.
        exposures = timeline.totals.sum(), timeline.baseline["count"].sum()
    ratio = series.total / exposures[0] / (before / exposures[1])
    if ratio < SURGE_RATIO:
        return None
    surprise = excess(series.total, before, exposures[0] / sum(exposures))
    return series.suspect(f"{ratio:.0f} times the baseline's rate", surprise)
