"""A backlog or a resource's use that goes up and stays up."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.timeline import Numbers, Timeline
from logscout.rank.weights import FEW, MANY, MOST, NOTABLE, RATIO, SIGNIFICANT, TRACE


def detect_climbs(timeline: Timeline) -> Iterator[list[Anomaly]]:
    if timeline.summary.gauges.is_empty():
        return
    gauges = timeline.summary.gauges.filter(pl.col("axis") == timeline.axis, ~pl.col("before"))
    keys = ("service", "template", "name", "unit")
    series = gauges.group_by(keys, maintain_order=True).agg("time", "mean", "limit")
    for service, template, name, unit, *columns in series.rows():
        times, values, limits = (np.array(column, float) for column in columns)
        if len(values) < FEW * FEW or not (rise := _rise(values)):
            continue
        (start, peak), facts = rise, timeline.facts
        was, now, limit = np.median(values[: start + 1]), values[peak], limits[peak]
        is_full = limit >= now >= MOST * limit and now >= was * (2 - MOST)
        if not is_full and now < RATIO * max(np.max(values[: start + 1]), 1):
            continue
        own = (facts["service"] == service) & (facts["template"] == template)
        lines = timeline.series(np.flatnonzero(own))
        if not lines.total or lines.fact("level") == Level.DEBUG:
            continue
        events, step = lines.events, np.diff(times).min()
        high = np.flatnonzero(values >= (was + now) / 2)[-1]
        top, end = np.maximum(np.searchsorted(events.times, times[[peak, high]] + step) - 1, 0)
        row = events.rows[top]
        # A cache warms up and a heap fills too. Only a limit, or a leap, shows that it is harm.
        is_leap = start >= FEW and now >= MANY and now >= RATIO**2 * np.max(values[: start + 1])
        anomaly = Anomaly(
            "rising",
            lines,
            Reason(Why.CLIMBS, was, now, name, unit),
            max(int(times[start]), lines.first),
            int(events.times[end]),
            1,
            int(timeline.cells["variant"][row]),
            int(timeline.cells["last_at"][row]),
            2 * SIGNIFICANT if is_full or is_leap else NOTABLE,
            int(step),
        )
        yield [anomaly]


def _rise(values: Numbers) -> tuple[int, int] | None:
    """From the last usual value to the highest, if most steps between lead up."""
    peak = int(np.argmax(values))
    usual = np.median(values[: max(FEW, int(2 * TRACE * len(values)))])
    low = np.flatnonzero(values[:peak] <= usual + TRACE / 2 * (values[peak] - usual))
    start = int(low[-1]) if len(low) else 0
    if peak - start < FEW + 1 or (values[: start + 1] > (usual + values[peak]) / 2).any():
        return None
    climb = values[start : peak + 1]
    if np.ptp(climb) == 0:
        return None
    return (start, peak) if np.corrcoef(climb, np.arange(len(climb)))[0, 1] >= MOST else None
