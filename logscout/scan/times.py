"""Gives each line of a chunk its time, where its own stamp is missing, wild or not enough."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logscout.notices import Gravity, Notice
from logscout.parse.page import Page
from logscout.parse.stamps import DAY_MS, Clock
from logscout.read.chunks import OVERLAP_BYTES, Chunk
from logscout.scan.autumn import second_passes
from logscout.scan.book import Book, Readings
from logscout.scan.measures import read_times
from logscout.scan.shapes import Ints, Shapes

# How far one line may lend its time or follow another. Every chunk sees this far past its edges.
REACH_BYTES = OVERLAP_BYTES // 2
WILD_MS = 366 * DAY_MS
NEIGHBOURS = 20  # On each side.
_AMBIGUOUS = "dates such as 01/02 were read month first; if not, give --date-order dmy"
_WILD = "a stamp lies over a year from those around it, and was given their time"
_UNTOLD = "nothing shows in which pass of the hour that the clocks repeat some lines were written"


class Times(NamedTuple):
    times: Ints
    clocks: Ints
    notices: list[Notice]


def times_of(
    shapes: Shapes,
    readings: Readings,
    book: Book,
    parts: Sequence[tuple[Chunk, Page]],
    bounds: Ints,
) -> Times:
    """The shapes are those of the pages, each of which starts at its bound."""
    times, clocks, ambiguous, repeated = read_times(shapes, readings, book)
    notices = [Notice(Gravity.ASSUMED, "", _AMBIGUOUS)] if ambiguous else []
    dated = times[clocks <= Clock.LOCAL]
    far_apart = len(dated) and np.ptp(dated) > WILD_MS
    for (chunk, page), start, stop in zip(parts, bounds, bounds[1:], strict=False):
        own = slice(start, stop)
        if repeated is not None and repeated[own].any():
            second, guessed = second_passes(chunk, page, times[own], repeated[own], book)
            times[own] += repeated[own] * second
            notices += [Notice(Gravity.ASSUMED, chunk.source.name, _UNTOLD)] if guessed else []
        if far_apart and len(wild := _wild_lines(times[own], clocks[own])):
            clocks[start + wild] = Clock.NONE
            notices.append(Notice(Gravity.ASSUMED, chunk.source.name, _WILD))
    _lend_times(times, clocks, bounds, shapes.starts)
    return Times(times, clocks, notices)


def latest_plausible() -> int:
    """No log was written after this, in any zone."""
    return int(time.time() * 1000) + 2 * DAY_MS


def _wild_lines(times: Ints, clocks: Ints) -> Ints:
    """Far from their neighbours, and either out of order with them or yet to come."""
    lines = np.flatnonzero(clocks <= Clock.LOCAL)
    dated = times[lines]
    if len(lines) < 2 or np.ptp(dated) <= WILD_MS:
        return lines[:0]
    windows = np.lib.stride_tricks.sliding_window_view(dated, min(2 * NEIGHBOURS + 1, len(dated)))
    medians = np.quantile(windows, 0.5, axis=1, method="lower")
    usual = medians.take(np.arange(len(dated)) - NEIGHBOURS, mode="clip")
    is_far = np.abs(dated - usual) > WILD_MS
    far, near = np.flatnonzero(is_far), np.flatnonzero(~is_far)
    below = np.searchsorted(near, far)
    sides = [np.sign(dated[far] - dated[near.take(at, mode="clip")]) for at in (below - 1, below)]
    out_of_order = (below > 0) & (below < len(near)) & (sides[0] == sides[1])
    latest = latest_plausible()
    wild: Ints = lines[far[out_of_order | ((dated[far] > latest) & (usual[far] <= latest))]]
    return wild


def _lend_times(times: Ints, clocks: Ints, bounds: Ints, starts: Ints) -> None:
    """An untimed line takes the time of the nearest timed line above it, or else below it."""
    lines = np.flatnonzero(clocks == Clock.NONE)
    if len(lines) in (0, len(clocks)):
        return
    timed = np.flatnonzero(clocks != Clock.NONE)
    below, pages = np.searchsorted(timed, lines), np.searchsorted(bounds, lines, "right")
    for nearest in (np.minimum(below, len(timed) - 1), np.maximum(below - 1, 0)):
        lenders = timed[nearest]
        near = (bounds[pages - 1] <= lenders) & (lenders < bounds[pages])
        near &= np.abs(starts[lenders] - starts[lines]) <= REACH_BYTES
        times[lines[near]], clocks[lines[near]] = times[lenders[near]], clocks[lenders[near]]
