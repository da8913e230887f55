"""Finds the closing report of a failed test whose output is nearly all its servers' own lines."""

from __future__ import annotations

import polars as pl

from logscout.model import Level
from logscout.rank.builds.steps import matching
from logscout.summary.line_fetcher import LineFetcher, file_of, record_of
from logscout.summary.summary import Summary

MIN_EVENTS = 300
STAMPED_SHARE = 0.6
REPORT_LINES = 400


def closing_report(summary: Summary) -> int | None:
    """Its position. The assertion there is a symptom, and the cause lies among the lines above."""
    tallies = [chunk.understood for extent in summary.extents for chunk in extent.chunks]
    events = sum(tally.events for tally in tallies)
    stamped = sum(min(tally.times, tally.levels) for tally in tallies)
    if events < MIN_EVENTS or stamped < STAMPED_SHARE * events:
        return None
    if matching(summary, "step") or matching(summary, "annotation"):
        return None
    verdicts = [*matching(summary, "test"), *matching(summary, "summary")]
    lines = summary.landmarks.filter(
        pl.col("variant").is_in(verdicts), pl.col("level") >= Level.ERROR
    )
    for position in lines["position"]:
        records = summary.extents[file_of(position)].records[-1]
        if records - record_of(position) <= min(REPORT_LINES, records * (1 - STAMPED_SHARE)):
            above = LineFetcher(summary).around(position, REPORT_LINES, 0)[:-1]
            return max((row.position + 1 for row in above if row.line.timed), default=position)
    return None
