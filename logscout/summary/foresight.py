"""Learns from a few lines of a large file how wide its buckets must at least be.

A scan would find that out as it goes, but only after many rows for buckets that were too narrow.
"""

from __future__ import annotations

from logscout.parse.classify import Part
from logscout.parse.page import Page, is_tidy
from logscout.parse.stamps import Clock
from logscout.read.sources.source import read_if_cached
from logscout.scan.catalog import Catalog, Entry
from logscout.scan.events import Reading, events_of_pages
from logscout.scan.shape_cache import shape_cache_for
from logscout.scan.times import read_stamps
from logscout.summary.counter import MAX_BUCKETS, Hints, least_shift

MIN_BYTES = 64 << 20
PROBES, PROBE_BYTES = 3 * MAX_BUCKETS // 2, 2048


def foresee(catalog: Catalog, reading: Reading) -> Hints:
    """Only lines that surely start an event at their own stamp count, so it is never too wide."""
    entry = max(catalog.entries, key=lambda entry: entry.source.size * (not entry.source.streamed))
    source, layout = entry.source, entry.layout
    as_written = source.encoding == "utf-8" and not (layout.delimiter or layout.runtime)
    if source.streamed or source.size < MIN_BYTES or entry.repeated_lines or not as_written:
        return Hints()
    lines = _probed_lines(entry)
    cache = shape_cache_for(reading.rules, layout, reading.vocabulary is not None)
    events = events_of_pages([Page(b"".join(lines), 0, len(lines), len(lines))], cache, reading)
    stamps, columns = read_stamps(events, reading.zone), events.columns
    if stamps.far_apart or stamps.repeated is not None:
        return Hints()
    heads = cache.learned.plans["part"][columns.plans] == Part.HEAD
    times = (
        columns.times[heads & (columns.clocks == clock) & (clock != Clock.NONE)] for clock in Clock
    )
    return Hints(tuple(least_shift(own, 0) for own in times))


def _probed_lines(entry: Entry) -> list[bytes]:
    with entry.source.open() as file:
        places = range(0, entry.source.size - PROBE_BYTES, entry.source.size // PROBES)
        probes = (read_if_cached(file, at, PROBE_BYTES).split(b"\n", 2) for at in places)
        return [p[1] + b"\n" for p in probes if len(p) == 3 and is_tidy(p[1], entry.layout)]
