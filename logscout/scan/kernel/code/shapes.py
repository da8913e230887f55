"""Cuts text into lines and slots, and leads each line from its shape to its plan."""

from __future__ import annotations

from typing import Any

from logscout.scan.kernel.code.basics import (
    DOT,
    ZERO,
    fetch_ahead,
    is_digit,
    key_of,
    locate,
    note_unknown,
    row_of,
)
from logscout.scan.kernel.code.machine import (
    copy_64,
    copy_kept,
    count_bits,
    entry,
    flood,
    in_range,
    inlined,
    later,
    lowest_bit,
    mix,
    prefetch,
    reversed_bits,
    without_lowest_bit,
)
from logscout.scan.kernel.tables import (
    FLAGS_AT,
    TESTS_AT,
    Bytes,
    Int32s,
    Ints,
    Learned,
    Lines,
    Masks,
    Test,
    Unknown,
)

A, U, DASH, BACKSLASH, NEWLINE = b"au-\\\n"
QUOTE, COLON, EQUALS = b'":='
ANY_CASE = 32
SHORT, IS_ZERO, STATUS = int(Test.SHORT), int(Test.ZERO), int(Test.STATUS)
SLOT, RARE_WORD = 0xF8, 0xF9  # What stands for a slot in a shape. No UTF-8 has these bytes.
STRIPE = 64  # Lines whose shapes are written out before any is hashed.


@entry
def find_slots(data: Bytes, size: int, seeds: Ints, seeded: int, masks: Masks, totals: Ints) -> int:
    """Fill the masks, and count the lines and the slots. A seed makes its word a slot too.

    Each name in the plural is the mask of the 64 bytes before those of its singular.
    """
    blocks = size // 64 + 1
    slashes = unicodes = hexes = fours = dashes = words = flooded = lines = slots = 0
    numbers = firsts = seconds = units_1 = units_2 = units_3 = 0
    for block in range(blocks):
        at = 64 * block
        inside = -1 if block < blocks - 1 else ~(-1 << size % 64)
        digit, letter = in_range(data, at, ZERO, 10, 0), in_range(data, at, A, 26, ANY_CASE)
        hex_letter, dash = in_range(data, at, A, 6, ANY_CASE), in_range(data, at, DASH, 1, 0)
        slash, seed = in_range(data, at, BACKSLASH, 1, 0), seeds[block] if seeded else 0
        # JSON's \n and \u30a8 are text, not ids.
        escaped = later(slash, slashes, 1) & letter
        unicode = escaped & in_range(data, at, U, 1, 0)
        if unicode | unicodes:
            for by in range(1, 5):
                escaped |= later(unicode, unicodes, by)
        word = (digit | letter) & ~escaped & inside
        # An id is sometimes all letters by chance: "-cafe-" in a UUID, or eight of a-f in a row.
        four = hex_letter
        for by in range(1, 4):
            four &= later(hex_letter, hexes, by)
        grown = flood(seed | digit | (four & later(four, fours, 4)) | later(0, flooded, 1), word)
        end = later(grown, flooded, 1) & ~word
        cafe = dash & later(four, fours, 1) & later(dash, dashes, 5) & inside
        slots += count_bits(end | cafe)
        # The unit of "500ms" is text: up to three letters after a number, not all of them a to f.
        number = flood((word & ~later(word, words, 1)) | later(0, numbers, 1), digit & word)
        first = later(number, numbers, 1) & letter & ~seed
        second = later(first, firsts, 1) & letter
        unit_1 = first & ~hex_letter
        unit_2 = second & (~hex_letter | later(unit_1, units_1, 1))
        unit_3 = later(second, seconds, 1) & letter & (~hex_letter | later(unit_2, units_2, 1))
        end_1, end_2 = end & later(unit_1, units_1, 1), end & later(unit_2, units_2, 1)
        end_3 = end & later(unit_3, units_3, 1)
        end = (end ^ end_1 ^ end_2 ^ end_3) | cafe
        end |= later(0, end_1, 63) | later(0, end_2, 62) | later(0, end_3, 61)
        masks.slots[max(block - 1, 0)] |= end_1 << 63 | end_2 << 62 | end_3 << 61
        newline = in_range(data, at, NEWLINE, 1, 0) & inside
        masks.words[block], masks.slots[block], masks.newlines[block] = word, end, newline
        lines += count_bits(newline)
        slashes, unicodes, hexes, fours, dashes = slash, unicode, hex_letter, four, dash
        words, flooded, numbers, firsts, seconds = word, grown, number, first, second
        units_1, units_2, units_3 = unit_1, unit_2, unit_3
    # The same backward, from the end of each slot to its start.
    ends = flooded = 0
    for block in range(blocks - 1, -1, -1):
        end = reversed_bits(masks.slots[block])
        seed = later(end, ends, 1) | later(0, flooded, 1)
        ends, flooded = end, flood(seed, reversed_bits(masks.words[block]))
        masks.slots[block] = reversed_bits(flooded)
    totals[0], totals[1] = lines, slots
    return 0


@entry
def find_shapes(
    lines: Lines, size: int, seeds: Ints, seeded: int, masks: Masks, scratch: Bytes, keys: Ints
) -> int:
    """Fill the lines' starts and edges, and give each the key of its shape. Returns the longest.

    Writing a few entries too many is cheaper than a branch on how many there are.
    """
    count = line = keyed = previous = filled = start = longest = 0
    lines.starts[0] = lines.first_edges[0] = 0
    blocks = size // 64 + 1
    for block in range(blocks):
        at, slots, newlines = 64 * block, masks.slots[block], masks.newlines[block]
        inside, previous = later(slots, previous, 1), slots
        edges, kept = slots ^ inside, ~(slots & inside)
        while True:
            bit = lowest_bit(newlines) & 63
            lines.starts[line + 1] = at + bit + 1
            lines.first_edges[line + 1] = count + count_bits(edges << 63 - bit)
            keys[line] = filled + count_bits(kept << 63 - bit)  # Where its shape ends, for now.
            line, newlines = line + (newlines != 0), without_lowest_bit(newlines)
            if not newlines:
                break
        rare = seeds[block] & slots if seeded else 0
        filled = copy_kept(scratch, filled, lines.data, at, kept, slots, SLOT, rare, RARE_WORD)
        listed, count = count, count + count_bits(edges)
        while True:
            for offset in range(20):
                lines.edges[listed + offset] = at + lowest_bit(edges)
                edges = without_lowest_bit(edges)
            listed += 20
            if not edges:
                break
        if line - keyed >= STRIPE or block == blocks - 1:
            for done in range(keyed, line):
                start, keys[done] = keys[done], key_of(scratch, start, keys[done])
                longest = max(longest, lines.starts[done + 1] - lines.starts[done])
            # Under a block follows the last newline. Moving it keeps the scratch space in cache.
            copy_64(scratch, 0, scratch, start)
            keyed, filled, start = line, filled - start, 0
    return longest


@entry
def find_plans(
    lines: Lines, keys: Ints, learned: Learned, plans: Int32s, unknown: Unknown, flags: Ints
) -> int:
    """Give each line that has no plan yet its plan. Returns how many keys are unknown."""
    count = all_flags = 0
    index = learned.plan_index
    for line in range(lines.total):
        if plans[line] >= 0:
            continue
        fetch_ahead(lines, line)
        prefetch(index.entries, 2 * (keys[min(line + 12, lines.total - 1)] & index.mask))
        key, fork = keys[line], 0
        found = row_of(index, key)
        while found >= 1 << TESTS_AT:
            fork, first = key, found & 0xFFFFFFFF
            for test in range(first, first + (found >> TESTS_AT)):
                key = mix(key, _tested(lines, line, learned.tests[test]))
            found = row_of(index, key)
        if found < 0:
            count = note_unknown(unknown, count, key, line, fork)
        else:
            plans[line] = found & 0xFFFFFFFF
            all_flags |= found >> FLAGS_AT
    flags[0] |= all_flags
    return count


@entry
def visit_words(
    lines: Lines, masks: Masks, counts: Int32s, mask: int, seeding: int, kept: Bytes, seeds: Ints
) -> int:
    """Count the words outside slots, each in two counters; or seed those that are not common.

    For that, `counts` has a bit for each counter. Names and the `kept` lines get no seeds.
    """
    data, line, start, previous = lines.data, 0, 0, 0
    for block in range(lines.starts[lines.total] // 64 + 1):
        words = masks.words[block] & ~masks.slots[block]
        edges, previous = words ^ later(words, previous, 1), words
        while edges:
            bit, edges = lowest_bit(edges), without_lowest_bit(edges)
            stop = 64 * block + bit
            if words >> bit & 1:
                start = stop
                continue
            while start >= lines.starts[line + 1]:
                line += 1
            if kept[line]:
                continue
            key = key_of(data, start, stop)
            one, other = key & mask, key >> 32 & mask
            if not seeding:
                counts[one], counts[other] = counts[one] + 1, counts[other] + 1
            elif not (
                counts[one >> 5] >> (one & 31) & counts[other >> 5] >> (other & 31) & 1
                or _names_a_value(data, stop)
            ):
                seeds[start // 64] |= 1 << start % 64
    return 0


@inlined
def _names_a_value(data: Bytes, stop: int) -> bool:
    return bool(data[stop] == EQUALS or (data[stop] == QUOTE and data[stop + 1] == COLON))


@inlined
def _tested(lines: Lines, line: int, test: Any) -> int:
    data, (start, stop) = lines.data, locate(lines, line, test.span)
    if test.kind == SHORT and stop - start > 4:
        return min(stop - start, 7) + 8 * is_digit(data[start])
    if test.kind == IS_ZERO:
        for at in range(start, stop):
            if data[at] != ZERO and data[at] != DOT:
                return 0
    elif test.kind == STATUS and stop - start != 3:
        return 0
    return key_of(data, start, stop)
