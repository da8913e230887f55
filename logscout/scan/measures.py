"""Slices each line's time, duration and ids out of a chunk."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logscout.parse.stamps import Clock, read_stamp
from logscout.scan.book import Book, Readings
from logscout.scan.recipes import Column
from logscout.scan.shapes import Ints, Keys, Lines, Shapes, distinct, hash_spans, mix

# A duration is kept as a whole number of sixteenths of a doubling, so that sums are exact.
STEPS_PER_DOUBLING = 16
_FRACTION_SCALE = np.array([0, 100, 10, 1])
_POWERS_OF_TEN = 10.0 ** np.arange(10)
_UNIT_NS = np.zeros(256, np.int64)
_UNIT_NS[list(b"mun")] = [10**6, 10**3, 1]


class Stamps(NamedTuple):
    """What each line's own stamp says."""

    times: Ints
    clocks: Ints
    ambiguous: bool = False  # Some date could be read two ways.
    repeated: Ints | None = None  # As in Stamp, if any line is of the hour that clocks repeat.


def read_times(shapes: Shapes, readings: Readings, book: Book) -> Stamps:
    times, clocks = np.zeros(len(shapes), np.int64), np.full(len(shapes), Clock.NONE, np.int64)
    if (lines := readings.having(Column.STAMP_HEAD)) is None:
        return Stamps(times, clocks)
    places: dict[bytes, Ints] = {}

    def locate(among: Lines, column: int) -> Ints:
        """Parts of a stamp often share an anchor: its head ends where its seconds start."""
        key = readings.table[column].tobytes()
        if key not in places:
            places[key] = shapes.locate(among, readings.anchors(among, column))
        return places[key]

    start, head, tail, stop = (locate(lines, Column.STAMP_HEAD + part) for part in range(4))
    for column, digits in ((Column.SECOND, 2), (Column.FRACTION, 3)):
        if (having := readings.having(column)) is not None:
            value, count = shapes.read_digits(locate(having, column), digits)
            times[having] += value * (1000 if column == Column.SECOND else _FRACTION_SCALE[count])
    # The rest of a stamp changes once a minute, so it is parsed once for all lines that share it.
    keys = mix(hash_spans(shapes.buffer, start, head)) + hash_spans(shapes.buffer, tail, stop)
    keys += shapes.buffer.take(stop - 1) == ord("Z")  # It lies in the slot of the seconds.
    if readings.table[Column.DAY].any():
        keys += readings[Column.DAY][lines].view(np.uint64)
    firsts, codes = distinct(keys)
    minutes = []
    for first, key in zip(firsts.tolist(), keys[firsts].tolist(), strict=True):
        if (minute := book.minutes.get(key)) is None:
            line = first if isinstance(lines, slice) else lines[first]
            text = shapes.data[start[first] : stop[first]].decode(errors="replace")
            prefix = readings.recipes_of(np.array([line]))[0].stamp_prefix
            stamp = read_stamp(prefix + text, bool(book.layout.day_first), book.zone)
            minute = (0, Clock.NONE, False, 0)
            if stamp:
                minute = (stamp.ms - times[line], stamp.clock, stamp.ambiguous, stamp.repeated)
                book.minutes[key] = minute
        minutes.append(minute)
    bases, kinds, ambiguous, later = np.array(minutes, np.int64).T
    times[lines] += bases[codes]
    clocks[lines] = kinds[codes]
    repeated = None
    if later.any():
        repeated = np.zeros(len(shapes), np.int64)
        repeated[lines] = later[codes]
    return Stamps(times, clocks, book.layout.day_first is None and bool(ambiguous.any()), repeated)


def read_durations(shapes: Shapes, readings: Readings) -> Ints:
    """Each line's duration on a logarithmic scale, or -1."""
    steps = np.full(len(shapes), -1, np.int64)
    if (lines := readings.having(Column.DURATION)) is None:
        return steps
    start = shapes.locate(lines, readings.anchors(lines, Column.DURATION))
    whole, count = shapes.read_digits(start, 12)
    after = start + count
    dotted = shapes.buffer[after] == ord(".")
    fraction, count = shapes.read_digits(after + dotted, 9)
    after += dotted + count
    # "500ms" and "2s" have one shape, so a unit that touches its number is read from the line.
    letter, second = shapes.buffer[after], shapes.buffer[after + 1] == ord("s")
    unit = np.where(letter == ord("s"), 10**9, _UNIT_NS[letter] * second)
    unit = np.where(unit > 0, unit, readings.table[Column.UNIT_NS][readings.codes[lines]])
    milliseconds = (whole + fraction / _POWERS_OF_TEN[count]) * unit / 1e6
    steps[lines] = np.rint(np.log2(milliseconds + 1) * STEPS_PER_DOUBLING)
    return steps


def read_ids(shapes: Shapes, readings: Readings, column: Column, only: Ints | None = None) -> Keys:
    """For each line, or `only` some, a key for the id in the column, or 0."""
    keys = np.zeros(len(shapes), np.uint64)
    if (lines := readings.having(column)) is not None:
        if only is not None:
            lines = only[readings.table[column][readings.codes[only]] >= 0]
        start, stop = (shapes.locate(lines, readings.anchors(lines, column + i)) for i in (0, 1))
        keys[lines] = hash_spans(shapes.buffer, start, stop)
    return keys
