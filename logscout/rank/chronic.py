"""Tells noise from news: what was always there, start-up chatter and shutdown."""

from __future__ import annotations

from logscout.model import Level
from logscout.rank.detect.novelty import MANY_BINS
from logscout.rank.series import Series, Timeline
from logscout.rank.suspect import Suspect
from logscout.rank.weights import EDGE, ORDINARY, REACH, SIGNIFICANT

MIN_CHRONIC_BINS = 4
EARLY = 0.15
CHRONIC = ("throughout", "also in the baseline")


def is_noise(series: Series) -> str:
    """Why even a sudden failure is no finding, or nothing."""
    if series.fact("noise"):
        return "known noise"
    first, last = _place(series)
    if series.fact("crash"):
        return ""
    if first >= 1 - EDGE and _service_said(series, "shutdown", 1 - 2 * EDGE, first):
        return "at shutdown"
    if last <= EDGE and _service_said(series, "lifecycle", 0, last):
        return "at start-up"
    return ""


def dismiss(series: Series, best: Suspect | None) -> str:
    """Why a failure that did not clearly change is background, or nothing if it is merely rare."""
    if series.in_baseline():
        return "also in the baseline"
    first, last = _place(series)
    surprise, sightings = best.surprise if best else 0, len(series.occupied)
    if sightings >= MIN_CHRONIC_BINS and last - first > 0.5 and not series.timeline.has_baseline:
        unsurprising = surprise < ORDINARY * sightings / (2 * MANY_BINS)
        if first <= EARLY or (sightings >= MANY_BINS and unsurprising):
            return "throughout"
    if series.fact("level") < Level.ERROR and surprise < ORDINARY and not series.fact("crash"):
        return "occasional"
    return ""


def find_bystanders(suspects: list[Suspect], timeline: Timeline) -> list[Suspect]:
    """Rare errors that were occurring long before every clear failure began."""
    onsets = [timeline.bin_of(s.first) for s in suspects if s.surprise >= SIGNIFICANT]
    long_before = min(onsets, default=0) - REACH * timeline.size
    return [
        suspect
        for suspect in suspects
        if suspect.surprise < 2 * ORDINARY
        and timeline.bin_of(suspect.first) < long_before
        and not suspect.crash
        and (suspect.count > 1 or not suspect.root)
    ]


def _place(series: Series) -> tuple[float, float]:
    """Where its first bin starts and its last ends, as shares of what its service's logs cover."""
    start, stop = series.service.covered
    first, last = (int(series.occupied[end]) - start for end in (0, -1))
    return first / (stop - start), (last + 1) / (stop - start)


def _service_said(series: Series, meaning: str, low: float, high: float) -> bool:
    timeline, (start, stop) = series.timeline, series.service.covered
    lines = [
        v
        for v in series.service.variants
        if timeline.facts[meaning][v] and v not in series.variants
    ]
    shares = (timeline.series(lines).occupied - start) / (stop - start) if lines else []
    return any(low <= share <= high for share in shares)
