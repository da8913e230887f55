"""Tells apart the two passes of the hour that clocks repeat in autumn, by the order of a file.

A chunk from inside that hour cannot tell by itself, so its whole file is gone through once more.
"""

from __future__ import annotations

import functools
import threading
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logscout.parse.layout import Layout
from logscout.parse.page import read_page
from logscout.parse.stamps import DAY_MS, HOUR_MS, Clock
from logscout.read.chunks import Chunk, chunks_of
from logscout.read.sources.source import Source
from logscout.scan.events import Reading, events_of_pages
from logscout.scan.kernel.tables import Ints
from logscout.scan.shape_cache import shape_cache_for
from logscout.scan.times import read_stamps

# Threads write their lines out of order by less than this.
MIN_STEP_BACK_MS = 60_000
_HALF_YEAR_MS = 365 * DAY_MS // 2 + DAY_MS // 8  # Clocks never go back at New Year or in July.
_one_at_a_time = threading.Lock()
Place = tuple[int, int]  # A chunk's start, and a record's index among the chunk's own.


class _Move(NamedTuple):
    """From one line to the next, where it enters, leaves or jumps within the repeated hour."""

    above: int  # Each line's time, as if of the first pass. 0 above the file's first line.
    below: int
    above_repeated: int  # By how much the second pass is later; 0 outside the hour.
    below_repeated: int
    place: Place


class _Turn(NamedTuple):
    place: Place  # The first record after the clock went back.
    newest_first: bool
    guessed: bool = False


def second_passes(
    chunk: Chunk, layout: Layout, reading: Reading, records: Ints, times: Ints, repeated: Ints
) -> tuple[NDArray[np.bool_], bool]:
    """Which of a chunk's records came after the clock went back, and whether that is a guess."""
    with _one_at_a_time:
        turns = _turns(chunk.source, chunk.most_bytes, layout, replace(reading, may_refuse=False))
    second, guessed = np.zeros(len(times), np.bool_), False
    for season, turn in turns.items():
        lines = np.flatnonzero((repeated > 0) & (times // _HALF_YEAR_MS == season))
        start, record = turn.place
        later = records[lines] >= record if chunk.start == start else chunk.start > start
        second[lines] = later != turn.newest_first
        guessed |= turn.guessed and len(lines) > 0
    return second, guessed


@functools.lru_cache(maxsize=64)
def _turns(source: Source, most_bytes: int, layout: Layout, reading: Reading) -> dict[int, _Turn]:
    moves: dict[int, list[_Move]] = defaultdict(list)  # By season.
    first, last = None, (0, 0)
    for chunk in chunks_of(source, most_bytes):
        cache = shape_cache_for(reading.rules, layout, reading.vocabulary is not None)
        page = read_page(chunk, cache.reader)
        events = events_of_pages([page.window(range(page.first, page.last))], cache, reading)
        repeated = read_stamps(events, reading.zone).repeated
        times, clocks = events.columns.times, events.columns.clocks
        if not len(lines := np.flatnonzero(clocks == Clock.ZONED)):
            continue
        times = np.append(last[0], times[lines])
        hours = np.append(last[1], np.zeros_like(lines) if repeated is None else repeated[lines])
        jumps = (np.abs(np.diff(times)) >= MIN_STEP_BACK_MS) & (hours[1:] > 0)
        for at in np.flatnonzero(jumps | (np.diff(hours) != 0)).tolist():
            place = chunk.start, int(lines[at])
            move = _Move._make([*times[at : at + 2].tolist(), *hours[at : at + 2].tolist(), place])
            moves[(move.below if move.below_repeated else move.above) // _HALF_YEAR_MS].append(move)
        first, last = first or int(times[1]), (int(times[-1]), int(hours[-1]))
    # Within the repeated hour itself, a log in order may well end before it starts.
    newest_first = (first or 0) - last[0] >= HOUR_MS
    return {season: _turn_of(found, newest_first) for season, found in moves.items()}


def _turn_of(moves: list[_Move], newest_first: bool) -> _Turn:
    sign = -1 if newest_first else 1
    back = [(sign * (a - b), place) for a, b, hour_a, hour_b, place in moves if hour_a and hour_b]
    if back and max(back)[0] >= MIN_STEP_BACK_MS:
        return _Turn(max(back)[1], newest_first)
    # All are of one pass: that which leaves the smaller gap to the lines outside the hour.
    gaps = [float("inf")] * 2
    for above, below, hour_above, hour_below, _ in moves:
        if above and not (hour_above and hour_below):
            inside, outside = (above, below) if hour_above else (below, above)
            is_after = outside > inside
            gap = outside - inside - (hour_above or hour_below) if is_after else inside - outside
            gaps[is_after] = min(gaps[is_after], gap)
    everything = (gaps[1] < gaps[0]) != newest_first
    return _Turn((-1 if everything else 1 << 62, 0), newest_first, min(gaps) > MIN_STEP_BACK_MS)
