"""Tells noise from news: what was always there, start-up chatter and shutdown."""

from __future__ import annotations

from logscout.model import Level
from logscout.rank.series import Series
from logscout.rank.suspect import Suspect
from logscout.rank.weights import EDGE, ORDINARY, SIGNIFICANT

MIN_CHRONIC_BINS = 4


def is_noise(series: Series) -> str:
    """Why even a sudden failure is no finding, or nothing."""
    if series.fact("noise"):
        return "known noise"
    start, stop = series.service.covered
    if series.occupied[0] >= stop - EDGE * (stop - start) and not series.fact("crash"):
        timeline, service = series.timeline, series.service
        stopping = [
            variant
            for variant in service.variants
            if timeline.facts["shutdown"][variant] and timeline.totals[variant]
        ]
        if (
            stopping
            and timeline.series(stopping).last_before(timeline.size)[0]
            >= timeline.times[int(stop - 2 * EDGE * (stop - start))]
        ):
            return "at shutdown"
    return ""


def dismiss(series: Series, best: Suspect | None) -> str:
    """Why a failure that did not clearly change is background, or nothing if it is merely rare."""
    if reason := is_noise(series):
        return reason
    if series.in_baseline():
        return "also in the baseline"
    start, stop = series.service.covered
    first, last = ((series.occupied[end] - start) / (stop - start) for end in (0, -1))
    surprise = best.surprise if best else 0
    if len(series.occupied) >= MIN_CHRONIC_BINS and not series.timeline.has_baseline:
        early = first <= 0.15 or surprise < ORDINARY / 2
        if last - first > 0.5 and (early or series.total > 3 * SIGNIFICANT):
            return "throughout"
    if series.fact("level") < Level.ERROR and surprise < ORDINARY:
        return "at start-up" if last <= EDGE else "occasional"
    timeline = series.timeline
    starting = (
        timeline.facts["lifecycle"][v] and timeline.totals[v] for v in series.service.variants
    )
    if last <= EDGE and not series.fact("crash") and any(starting) and stop - start > 1 / EDGE:
        return "at start-up"
    return ""
