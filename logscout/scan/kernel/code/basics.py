"""What every part of the kernel needs: keys, indexes, spans and spelling."""

from __future__ import annotations

from logscout.scan.kernel.code.machine import copy_64, entry, inlined, load_8, mix, prefetch
from logscout.scan.kernel.tables import Bytes, Index, Int32s, Ints, Lines, Spellings, Unknown

ZERO, DOT = ord("0"), ord(".")


@inlined
def key_of(data: Bytes, start: int, stop: int) -> int:
    key = stop - start
    while stop - start >= 16:
        key = mix(load_8(data, start) ^ key, load_8(data, start + 8))
        start += 16
    left = stop - start
    low = load_8(data, start) & ~(-1 << 8 * left if left < 8 else 0)
    high = load_8(data, start + 8) & ~(-1 << 8 * max(left - 8, 0))
    return mix(low ^ key, high)


@inlined
def entry_for(index: Index, key: int) -> int:
    """Where the key is, or would go. Its row plus one follows it, which is 0 while it is absent."""
    at = key & index.mask
    while index.entries[2 * at] != key and index.entries[2 * at + 1]:
        at = (at + 1) & index.mask
    return 2 * at


@inlined
def row_of(index: Index, key: int) -> int:
    return int(index.entries[entry_for(index, key) + 1]) - 1


@inlined
def row_or_new(index: Index, key: int, new_row: int) -> int:
    at = entry_for(index, key)
    if not index.entries[at + 1]:
        index.entries[at], index.entries[at + 1] = key, new_row + 1
    return int(index.entries[at + 1]) - 1


@inlined
def note_unknown(unknown: Unknown, count: int, key: int, line: int, fork: int) -> int:
    """Returns the new count. Keys past the index's room wait for the next call."""
    if 2 * count >= unknown.seen.mask - 1 or row_or_new(unknown.seen, key, count) < count:
        return count
    unknown.keys[count], unknown.lines[count], unknown.forks[count] = key, line, fork
    return count + 1


@inlined
def locate(lines: Lines, line: int, span: int) -> tuple[int, int]:
    """Where a span that is not 0 starts and stops. It cannot leave the line, even a wrong one."""
    first, last = lines.first_edges[line], lines.first_edges[line + 1] - 1
    if last < first:
        return 0, 0
    start = lines.edges[min(first + (span >> 16 & 0xFFFF), last)] + (span & 0xFFFF)
    stop = max(lines.edges[min(first + (span >> 48), last)] - (span >> 32 & 0xFFFF), 0)
    return min(start, stop), stop


@inlined
def key_at(lines: Lines, line: int, span: int) -> int:
    if not span:
        return 0
    start, stop = locate(lines, line, span)
    return key_of(lines.data, start, stop)


@inlined
def fetch_ahead(lines: Lines, line: int) -> None:
    """A chunk is larger than the nearer caches, and lines are too uneven for them to foresee."""
    later_line = min(line + 12, lines.total)
    for offset in (0, 64, 128):
        prefetch(lines.data, lines.starts[later_line] + offset)
    for offset in (0, 16):
        prefetch(lines.edges, lines.first_edges[later_line] + offset)


@inlined
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= ZERO + 9


@inlined
def spell(
    lines: Lines,
    line: int,
    spellings: Spellings,
    first: int,
    end: int,
    out: Bytes,
    at: int,
    room: int,
) -> int:
    """Write pieces at `at`, as far as they lie within `room`, and return where they would end."""
    for index in range(first, end):
        piece = spellings.pieces[index]
        start, stop = locate(lines, line, piece.span) if piece.span else (0, 0)
        literal = piece.literal_end - piece.literal
        if at + literal + stop - start <= room:
            for done in range(0, literal, 64):
                copy_64(out, at + done, spellings.literals, piece.literal + done)
            for done in range(0, stop - start, 64):
                copy_64(out, at + literal + done, lines.data, start + done)
        at += literal + stop - start
    return at


@entry
def spell_lines(
    lines: Lines,
    wanted: Int32s,
    count: int,
    bounds: Int32s,
    spellings: Spellings,
    out: Bytes,
    room: int,
    ends: Ints,
) -> int:
    """`bounds` has the first piece and the end of each wanted line's. Returns the room needed."""
    for index in range(count):
        first, end = bounds[2 * index], bounds[2 * index + 1]
        ends[index + 1] = spell(lines, wanted[index], spellings, first, end, out, ends[index], room)
    return int(ends[count])


@entry
def add_keys(index: Index, keys: Ints, rows: Ints, count: int) -> int:
    for at in range(count):
        row_or_new(index, keys[at], rows[at])
    return 0
