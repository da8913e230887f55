"""Gives lines their times, and joins them into events."""

from __future__ import annotations

from typing import Any

from logscout.model import Level
from logscout.parse.classify import Part
from logscout.parse.events import MAX_PLAIN_RUN
from logscout.parse.stamps import Clock
from logscout.scan.kernel.code.basics import (
    ZERO,
    fetch_ahead,
    is_digit,
    key_at,
    key_of,
    locate,
    note_unknown,
    row_of,
    row_or_new,
)
from logscout.scan.kernel.code.machine import entry, inlined, mix
from logscout.scan.kernel.tables import (
    NEARBY_BYTES,
    RECENT_IDS,
    Blocks,
    Bytes,
    Columns,
    Flag,
    Index,
    Int32s,
    Ints,
    Learned,
    Lines,
    Pages,
    Plans,
    Unknown,
)

HEAD, PLAIN, BLANK, DITTO = int(Part.HEAD), int(Part.PLAIN), int(Part.BLANK), int(Part.DITTO)
CHANGE, UNTIMED = int(Flag.CHANGE), int(Clock.NONE)
WARN, ERROR = int(Level.WARN), int(Level.ERROR)
DOT, COMMA, COLON = b".,:"


@entry
def read_seconds(
    lines: Lines, plans: Plans, columns: Columns, seen: Index, minutes: Int32s, firsts: Int32s
) -> int:
    """Put each stamp's seconds and fraction into the times, and number its minute, from 1.

    All else in a stamp changes once a minute, so Python parses it: on the first line of each.
    Returns how many minutes there are, or -1 if the index is too small for them.
    """
    data, count = lines.data, 0
    for line in range(lines.total):
        plan = plans[columns.plans[line]]
        fetch_ahead(lines, line)
        milliseconds = minute = 0
        if plan.stamp_key:
            key = plan.stamp_key ^ key_at(lines, line, plan.day)
            if plan.seconds:
                (start, stop) = locate(lines, line, plan.stamp)
                at = locate(lines, line, plan.seconds)[0]
                head = key_of(data, min(start, at), at)
                milliseconds, at = _seconds(data, at, stop, plan.seconds_digits)
                key = mix(key ^ head, key_of(data, min(at, stop), stop))
            else:
                key = mix(key, key_at(lines, line, plan.stamp))
            minute = row_or_new(seen, key, count) + 1
            if minute > count:
                firsts[count], count = line, minute
                if 2 * count >= seen.mask:
                    return -1
        columns.times[line], minutes[line] = milliseconds, minute
    return count


@entry
def lend_times(lines: Lines, pages: Pages, columns: Columns) -> int:
    """An untimed line takes the time of the nearest timed line above it, or else below it."""
    for index in range(len(pages)):
        start, end, above = pages[index].start, pages[index].end, -1
        for line in range(start, end):
            if columns.clocks[line] == UNTIMED:
                if above >= 0 and lines.starts[line] - lines.starts[above] <= NEARBY_BYTES:
                    columns.times[line] = columns.times[above]
                    columns.clocks[line] = columns.clocks[above]
                continue
            above, waiting = line, line - 1
            while (
                waiting >= start
                and columns.clocks[waiting] == UNTIMED
                and lines.starts[line] - lines.starts[waiting] <= NEARBY_BYTES
            ):
                columns.times[waiting] = columns.times[line]
                columns.clocks[waiting] = columns.clocks[line]
                waiting -= 1
    return 0


@entry
def find_blocks(
    lines: Lines,
    pages: Pages,
    plans: Plans,
    columns: Columns,
    blocks: Blocks,
    writers: Index,
    states: Int32s,
) -> int:
    """Make each line an event by itself, and link those that may belong together.

    `states` has, for each writer, its block's first line, its last, and its run of plain lines.
    A negative run is how many more lines with headers may be of a trace.
    """
    count = 0
    for index in range(len(pages)):
        writer = state = -1
        for line in range(pages[index].start, pages[index].end):
            plan = plans[columns.plans[line]]
            columns.variants[line], columns.levels[line] = plan.variant, plan.level
            columns.changes[line] = plan.flags & CHANGE
            columns.heads[line] = -1 if plan.part == BLANK else line
            # A line with no envelope was written by whoever wrote the line above, as in syslog.
            if plan.writer or plan.part == HEAD or state < 0:
                named = mix(plan.writer ^ key_at(lines, line, plan.stream), index)
                if named != writer:
                    writer, state = named, 3 * row_or_new(writers, named, count)
                    if state == 3 * count:
                        states[state], states[state + 2], count = -1, 0, count + 1
            blocks.writers[line], blocks.following[line], blocks.signatures[line] = writer, -1, 0
            first, run = states[state], states[state + 2]
            starts = plan.part == HEAD and run >= 0
            if starts and plan.holds < 0 and first >= 0:  # An error's exception may follow it.
                above = plans[columns.plans[states[state + 1]]]
                starts = above.level < ERROR or above.holds < 0
            run = states[state + 2] = _run_after(run, plan)
            if starts or run > MAX_PLAIN_RUN + 1 or first < 0:
                states[state] = line
            else:
                blocks.following[states[state + 1]] = line
                so_far = blocks.signatures[first] or plans[columns.plans[first]].meaning
                blocks.signatures[first] = mix(so_far, plan.meaning) | 1
            states[state + 1] = line
    return 0


@entry
def join_blocks(
    total: int, learned: Learned, columns: Columns, blocks: Blocks, unknown: Unknown
) -> int:
    """Write into each block's lines what it is known to be. Returns how many are unknown."""
    count = 0
    for first in range(total):
        if not blocks.signatures[first]:
            continue
        row = row_of(learned.block_index, blocks.signatures[first])
        if row < 0:
            count = note_unknown(unknown, count, blocks.signatures[first], first, 0)
            continue
        blocks.signatures[first], line, head = 0, first, -1
        while line >= 0 and row < len(learned.outcomes):
            outcome = learned.outcomes[row]
            head = line if outcome.variant else head
            columns.variants[line], columns.levels[line] = outcome.variant, outcome.level
            columns.changes[line] = outcome.flags & CHANGE
            columns.heads[line] = head if outcome.in_event else -1
            line, row = blocks.following[line], row + 1
    return count


@entry
def follow_requests(
    lines: Lines,
    pages: Pages,
    plans: Plans,
    columns: Columns,
    recent: Int32s,
    chain: Int32s,
    ids: Ints,
    previous: Ints,
    traces: Ints,
) -> int:
    """For each event: the variant of the one above it in its request, and a failure's trace id.

    The variant is negated where that event is the later one, as in a log written newest first.
    `recent` has the last line for each remainder of an id, and `chain` the one before each line.
    """
    for index in range(len(pages)):
        start = pages[index].start
        for line in range(start, pages[index].end):
            plan = plans[columns.plans[line]]
            fetch_ahead(lines, line)
            previous[line] = traces[line] = 0
            if not (plan.step and columns.variants[line]):
                continue
            if columns.levels[line] >= WARN:
                traces[line] = key_at(lines, line, plan.trace)
            key = ids[line] = key_at(lines, line, plan.step) ^ plan.service
            above = chain[line] = recent[key & (RECENT_IDS - 1)]
            recent[key & (RECENT_IDS - 1)] = line
            while above >= start and lines.starts[line] - lines.starts[above] <= NEARBY_BYTES:
                if ids[above] == key:
                    backward = columns.times[above] > columns.times[line]
                    previous[line] = columns.variants[above] * (-1 if backward else 1)
                    break
                above = chain[above]
    return 0


@inlined
def _run_after(run: int, plan: Any) -> int:
    if plan.part == PLAIN:
        return max(run, 0) + 1
    if plan.part == HEAD and plan.holds <= 0:
        return run + 1 if run < 0 and not plan.holds else 0
    return MAX_PLAIN_RUN + 1 if plan.part == DITTO else -max(int(plan.holds), 0)


@inlined
def _seconds(data: Bytes, at: int, stop: int, digits: int) -> tuple[int, int]:
    """In milliseconds, and where they end. An epoch has no mark before its fraction."""
    seconds, end = 0, min(at + digits, stop)
    while at < end and is_digit(data[at]):
        seconds, at = 10 * seconds + data[at] - ZERO, at + 1
    marked = data[at] == DOT or data[at] == COMMA or data[at] == COLON
    at += marked and at + 1 < stop and is_digit(data[at + 1])
    milliseconds = seconds
    for _ in range(3):
        more = at < stop and is_digit(data[at])
        milliseconds, at = 10 * milliseconds + (data[at] - ZERO if more else 0), at + more
    while at < stop and (is_digit(data[at]) or (data[at] == DOT and not marked)):
        at += 1
    return milliseconds, at
