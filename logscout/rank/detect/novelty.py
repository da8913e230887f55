"""A failure that is new: absent from the baseline, or from a long first part of the logs."""

from __future__ import annotations

import math

from logscout.rank.series import Series
from logscout.rank.suspect import Suspect

ALONE = 1.0
MANY_BINS = 8


def detect_new(series: Series) -> Suspect | None:
    if series.in_baseline():
        return None
    start, stop = series.service.covered
    first, last = int(series.occupied[0]), int(series.occupied[-1])
    sightings = _independent_sightings(series)
    # Errors need traffic, so an idle opening shows nothing about them.
    traffic = series.timeline.traffic[start:stop]
    lead_in = min(
        (first - start) / (stop - start), 1.5 * traffic[: first - start].sum() / traffic.sum()
    )
    surprise = sightings * -math.log(1 - lead_in)
    # A short burst is news too, as far as it would have shown earlier at its own rate.
    burst = (last - first + 1) / (stop - start)
    surprise = max(
        surprise,
        min((sightings - 1) * -math.log(burst) - math.log(sightings), sightings * lead_in / burst),
    )
    if series.total == 1:  # One line is no more alarming for coming late.
        surprise = min(surprise, ALONE)
    if not series.timeline.has_baseline:
        return series.suspect("new", surprise)
    before, now = _exposure(series)
    return series.suspect("not in the baseline", surprise + series.total * math.log1p(before / now))


def _independent_sightings(series: Series) -> float:
    """Errors come in clumps, and a clump is little more evidence than one error."""
    bins = len(series.occupied)
    sightings = bins + math.log(series.total / bins)
    if bins < MANY_BINS:
        return sightings
    counts = series.counts[series.occupied[0] : series.occupied[-1] + 1]
    clumping = max(float(counts.var() / counts.mean()), 1)
    return max(sightings, min(series.total / clumping, 1.5 * bins))


def _exposure(series: Series) -> tuple[float, float]:
    """How much the service logged in the baseline and now, or all services if it is new too."""
    if before := series.service.in_baseline():
        return before, series.service.total
    timeline = series.timeline
    return float(timeline.baseline["count"].sum()), float(timeline.totals.sum())
