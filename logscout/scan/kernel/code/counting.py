"""Adds events to their buckets: by variant, by each field's value, by each number and by pair."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.scan.kernel.code.basics import (
    DOT,
    fetch_ahead,
    key_at,
    key_of,
    locate,
    row_or_new,
    spell,
)
from logscout.scan.kernel.code.machine import eight_digits, entry, float_bits, inlined, load_8, mix
from logscout.scan.kernel.tables import (
    DROPPED,
    LOW_BITS,
    MAX_REPEATS,
    MAX_USES,
    MAX_VALUE_BYTES,
    NUMBER_WIDENING,
    PAIR_WIDENING,
    QUEUED_ANYWAY,
    RECENT_ROWS,
    RECORD_BITS,
    STEPS_PER_DOUBLING,
    STRIPE_LINES,
    THOUSANDTHS,
    Bytes,
    Columns,
    Counts,
    Ints,
    Learned,
    Lines,
    Pages,
)

CELLS, NUMBERS, VALUES, PAIRS, TEXTS = range(5)
ERROR, UNTIMED = int(Level.ERROR), int(Clock.NONE)
BEFORE = 2
MAX_DIGITS = 13  # Before the point. A longer number is an id.
ZEROS = int.from_bytes(b"0" * 8)
POWERS_OF_TEN = 10.0 ** np.arange(9)


class Place(NamedTuple):
    log: int
    clock: int
    before: bool
    time: int
    shift: int
    key: int  # Of the first three.


@entry
def count_events(
    lines: Lines,
    pages: Pages,
    learned: Learned,
    columns: Columns,
    previous: Ints,
    paired: int,
    weighted: int,
    sides: Bytes,
    counts: Counts,
    start: int,
) -> int:
    """Count from line `start`, and return the line at which the tables were full, or the total.

    A line's side is 0 if it is not to be counted, 1 if it is, and 2 if it is of the baseline.
    Lines differ in their fields, and a processor pays dearly for each branch that it misjudges.
    So the numbers and the values of a stripe of lines are first queued, and then done in a row.
    """
    filled, queue, half = counts.filled, counts.queue, STRIPE_LINES * MAX_USES + QUEUED_ANYWAY
    for index in range(len(pages)):
        page = pages[index]
        for stripe in range(max(page.own, start), page.own_end, STRIPE_LINES):
            rows = filled[CELLS] + filled[NUMBERS] + filled[VALUES] + filled[PAIRS] + filled[TEXTS]
            if rows + STRIPE_LINES * (2 * MAX_USES + 2) >= len(counts.cells):
                return stripe
            numbers, values = 0, half
            for line in range(stripe, min(stripe + STRIPE_LINES, page.own_end)):
                fetch_ahead(lines, line)
                if not (columns.variants[line] and sides[line]):
                    continue
                plan = learned.plans[columns.plans[line]]
                place = _place_of(line, page, columns, sides, counts)
                cell = _count_cell(
                    counts,
                    place,
                    columns.variants[line],
                    plan.labels,
                    page.position + line - page.own,
                    _weight_of(lines, line, plan) if weighted else 1,
                )
                if plan.duration:
                    _add_duration(cell, _number_at(lines, line, plan.duration), plan)
                if paired and previous[line]:
                    _count_pair(counts, place, previous[line], columns.variants[line])
                numbers = _queued(queue, numbers, line, plan.uses, plan.numbers)
                values = _queued(queue, values, line, plan.uses + plan.numbers, plan.values)
            for at in range(numbers):
                line, use = queue[at] >> 32, learned.uses[queue[at] & 0x7FFFFFFF]
                place = _place_of(line, page, columns, sides, counts)
                _add_number(counts, place, use, _number_at(lines, line, use.span))
            wanted = half
            for at in range(half, values):
                queue[wanted] = queue[at]
                wanted += (
                    counts.fields[learned.uses[queue[at] & 0x7FFFFFFF].field].widening != DROPPED
                )
            for at in range(half, wanted):
                line, use = queue[at] >> 32, learned.uses[queue[at] & 0x7FFFFFFF]
                place = _place_of(line, page, columns, sides, counts)
                failing = columns.levels[line] >= ERROR
                weight = 1
                if weighted:
                    weight = _weight_of(lines, line, learned.plans[columns.plans[line]])
                _count_value(counts, place, use, failing, lines, line, learned).count += weight - 1
    return lines.total


@inlined
def _place_of(line: int, page: Any, columns: Columns, sides: Bytes, counts: Counts) -> Place:
    clock, before = int(columns.clocks[line]), sides[line] == BEFORE
    record = (page.position + line - page.own) & ((1 << RECORD_BITS) - 1)
    time = record if clock == UNTIMED else columns.times[line]
    return Place(
        page.log, clock, before, time, counts.shifts[clock], page.log << 8 | clock << 1 | before
    )


@inlined
def _weight_of(lines: Lines, line: int, plan: Any) -> int:
    """How many events a line stands for."""
    repeats = _number_at(lines, line, plan.repeats) if plan.repeats else 1.0
    return int(min(max(repeats, 1.0), MAX_REPEATS))


@inlined
def _queued(queue: Ints, count: int, line: int, first: int, more: int) -> int:
    done = 0
    while True:
        for offset in range(QUEUED_ANYWAY):
            queue[count + done + offset] = line << 32 | first + done + offset
        done += QUEUED_ANYWAY
        if done >= more:
            return count + more


@inlined
def _row_in(counts: Counts, table: int, rows: Any, place: Place, widening: int, key: int) -> Any:
    """The row for a key in the place's bucket. A new one has its place and a count of 0."""
    bucket = place.time >> place.shift + widening
    key = mix(key ^ place.key << 32, bucket << 3 | table)
    # The index is too large to stay in the processor's cache, so a small table is asked first.
    recent = key >> 40 & (RECENT_ROWS - 1)
    at = counts.recent[recent]
    if at >= counts.filled[table] or rows[at].key != key:
        at = counts.recent[recent] = row_or_new(counts.rows_by_key, key, counts.filled[table])
    row = rows[at]
    if at == counts.filled[table]:
        counts.filled[table] += 1
        row.key, row.count = key, 0
        row.log, row.clock, row.before = place.log, place.clock, place.before
    row.count += 1
    return row


@inlined
def _count_cell(
    counts: Counts, place: Place, variant: int, labels: int, position: int, weight: int
) -> Any:
    """Positions only rise, so of events at one time the first stays and the last replaces."""
    cell = _row_in(counts, CELLS, counts.cells, place, 0, variant ^ labels << 1)
    if cell.count == 1:
        cell.variant = variant
        cell.first = place.time
        cell.first_at = position
        cell.last = place.time
        cell.labels = labels
        cell.duration = cell.measured = cell.unitless = 0
    cell.count += weight - 1
    if place.time < cell.first:
        cell.first, cell.first_at = place.time, position
    if place.time >= cell.last:
        cell.last, cell.last_at = place.time, position
    return cell


@inlined
def _count_pair(counts: Counts, place: Place, previous: int, variant: int) -> None:
    pair = _row_in(counts, PAIRS, counts.pairs, place, PAIR_WIDENING, mix(previous, variant))
    pair.previous, pair.variant, pair.time = previous, variant, place.time


@inlined
def _add_duration(cell: Any, number: float, plan: Any) -> None:
    """One with no unit counts in thousandths, in case it is of seconds, and its 0 as a half."""
    if number < 0:
        return
    scaled = number * plan.unit_ms if plan.has_unit else (number or 0.5) * THOUSANDTHS
    # A float's exponent is its logarithm's whole part, and a parabola gives the rest to 0.006.
    bits = float_bits(scaled + 1.0)
    rest = (bits & ((1 << 52) - 1)) / (1 << 52)
    doublings = (bits >> 52) - 1023 + rest + 0.346 * rest * (1 - rest)
    cell.duration += int(doublings * STEPS_PER_DOUBLING + 0.5)
    cell.measured += 1
    cell.unitless += 1 - plan.has_unit


@inlined
def _add_number(counts: Counts, place: Place, use: Any, number: float) -> None:
    scaled = number * abs(use.scale) * THOUSANDTHS
    if not 0 <= scaled < 1e18:
        return
    value = int(scaled + 0.5) * (-1 if use.scale < 0 else 1)
    row = _row_in(counts, NUMBERS, counts.numbers, place, NUMBER_WIDENING, use.key)
    if row.count == 1:
        row.field, row.time, row.least, row.most = use.field, place.time, value, value
        row.high = row.low = 0
    row.least, row.most = min(row.least, value), max(row.most, value)
    row.high += value >> LOW_BITS
    row.low += value & ((1 << LOW_BITS) - 1)


@inlined
def _count_value(
    counts: Counts, place: Place, use: Any, failing: bool, lines: Lines, line: int, learned: Learned
) -> Any:
    state, key = counts.fields[use.field], use.key ^ key_at(lines, line, use.span) ^ failing
    row = _row_in(counts, VALUES, counts.values, place, max(state.widening, 0), key)
    if row.count > 1:
        return row
    known = counts.filled[TEXTS]
    start = counts.text_ends[known]
    room = start + MAX_VALUE_BYTES
    stop = spell(
        lines, line, learned.spellings, use.pieces, use.pieces_end, counts.texts, start, room
    )
    stop = (
        stop if stop <= room else start
    )  # All values that are too long count as one, with no text.
    text = row_or_new(
        counts.rows_by_key, mix(key_of(counts.texts, start, stop), use.field << 3 | TEXTS), known
    )
    row.field, row.time, row.failing, row.text = use.field, place.time, failing, text
    if text == known:
        counts.filled[TEXTS], counts.text_ends[known + 1] = known + 1, stop
        state.values += 1
        state.widening = DROPPED if state.values > state.most_values else state.widening
    return row


@inlined
def _number_at(lines: Lines, line: int, span: int) -> float:
    """The digits of a span's first slot, with those of a second as their fraction; or else -1."""
    data, (start, stop) = lines.data, locate(lines, line, span)
    first = min(lines.first_edges[line] + (span >> 16 & 0xFFFF), lines.first_edges[line + 1] - 2)
    point = min(lines.edges[max(first, 0) | 1], stop)
    places = min(max(stop - point - 1, 0), 8)
    whole = _digits(data, max(start, point - 8), point)
    fraction = _digits(data, point + 1, point + 1 + places)
    if point - start > 8:
        high = _digits(data, start, point - 8) if point - start <= MAX_DIGITS else -1
        whole = high * 100_000_000 + whole if min(high, whole) >= 0 else -1
    valid = (
        (whole >= 0) & (fraction >= 0) & (point > start) & ((data[point] == DOT) | (point == stop))
    )
    return whole + fraction / POWERS_OF_TEN[places] if valid else -1.0


@inlined
def _digits(data: Bytes, start: int, stop: int) -> int:
    """Up to eight, with no branch on how many: zeros are put before them."""
    missing = 4 * (
        8 - max(stop - start, 0)
    )  # Each shift is made twice, since 64 would be undefined.
    zeros = ZEROS & ~(-1 << missing << missing)
    return eight_digits(load_8(data, start) << missing << missing | zeros)
