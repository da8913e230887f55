"""Gives each line its time: from its stamp, or if that is missing or wild, from its neighbours."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logscout.notices import Gravity, Notice
from logscout.parse.stamps import DAY_MS, Clock, Stamp, read_stamp
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import Bytes, Index, Ints
from logscout.scan.spelling import spell

if TYPE_CHECKING:
    from logscout.scan.batches import Batch
    from logscout.scan.events import Events, Reading

WILD_MS = 366 * DAY_MS
NEIGHBOURS = 20  # On each side.
USUAL_MINUTES = 250  # In one chunk.
_NO_STAMP = Stamp(0, Clock.NONE)
_AMBIGUOUS = "dates such as 01/02 were read month first; if not, give --date-order dmy"
_WILD = "a stamp lies over a year from those around it, and was given their time"
_UNTOLD = "nothing shows in which pass of the hour that the clocks repeat some lines were written"


class Stamps(NamedTuple):
    """What the lines' own stamps say, beyond their times and clocks."""

    ambiguous: bool  # Some date could be read two ways.
    far_apart: bool
    repeated: Ints | None  # As in Stamp, if any line is of the hour that clocks repeat.


def read_stamps(events: Events, zone: tzinfo | None) -> Stamps:
    """Fill the events' times and clocks. The kernel reads the seconds, and Python each minute."""
    shapes, cache, columns = events.shapes, events.cache, events.columns
    minutes, firsts = np.empty((2, len(events)), np.int32)
    for room in (USUAL_MINUTES, len(events) + 1):
        seen = Index.with_room(room)
        count = kernel().read_seconds(
            shapes.lines, cache.learned.plans, columns, seen, minutes, firsts
        )
        if count >= 0:
            break
    firsts, order = firsts[:count], cache.reader.layout.date_order
    pieces = [cache.meanings[plan].stamp for plan in columns.plans[firsts].tolist()]
    spelled, ends = spell(shapes, cache, firsts, np.array(pieces, np.int32).reshape(-1, 2))
    texts = spelled.tobytes()
    stamps = [
        read_stamp(texts[start:stop].decode(), order, zone) or _NO_STAMP
        for start, stop in itertools.pairwise(ends.tolist())
    ]
    starts, clocks, ambiguous, repeated = np.array([_NO_STAMP, *stamps], np.int64).T
    starts[1:] -= columns.times[firsts]
    np.add(columns.times, starts.take(minutes), out=columns.times)
    clocks.astype(np.uint8).take(minutes, out=columns.clocks)
    dated = starts[clocks <= Clock.LOCAL]
    return Stamps(
        order is None and bool(ambiguous.any()),
        len(dated) > 0 and bool(np.ptp(dated) > WILD_MS - DAY_MS),
        repeated.take(minutes) if repeated.any() else None,
    )


def place_in_time(events: Events, batch: Batch, reading: Reading) -> Iterator[Notice]:
    from logscout.scan.autumn import second_passes  # It reads events too, so not at the top.

    stamps = read_stamps(events, reading.zone)
    times = events.columns.times
    clocks = events.columns.clocks
    if stamps.ambiguous:
        yield Notice(Gravity.ASSUMED, "", _AMBIGUOUS)
    events.depends_on_file = stamps.repeated is not None
    doubtful = stamps.far_apart or stamps.repeated is not None
    for piece, page, first in (
        zip(batch.pieces, events.pages, events.first_records, strict=True) if doubtful else ()
    ):
        own, name = slice(page["start"], page["end"]), piece.chunk.source.name
        if stamps.repeated is not None and (repeated := stamps.repeated[own]).any():
            records = np.arange(own.start, own.stop) - first
            second, guessed = second_passes(
                piece.chunk, batch.layout, reading, records, times[own], repeated
            )
            times[own] += repeated * second
            if guessed:
                yield Notice(Gravity.ASSUMED, name, _UNTOLD)
        if stamps.far_apart and len(wild := _wild_lines(times[own], clocks[own])):
            clocks[own.start + wild] = Clock.NONE
            yield Notice(Gravity.ASSUMED, name, _WILD)
    kernel().lend_times(events.shapes.lines, events.pages, events.columns)


def latest_plausible() -> int:
    """No log was written after this, in any zone."""
    return int(time.time() * 1000) + 2 * DAY_MS


def _wild_lines(times: Ints, clocks: Bytes) -> Ints:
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
