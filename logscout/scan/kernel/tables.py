"""The rows and arrays that pass between Python and the kernel."""

from __future__ import annotations

from enum import IntEnum, IntFlag
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A duration is kept as a whole number of sixteenths of a doubling, so that sums are exact.
STEPS_PER_DOUBLING = 16
# A number is kept in thousandths, and their sum in two parts, so that it is exact and fits.
THOUSANDTHS = 1000
LOW_BITS = 24
# A position is a file's index and a record's number within it, as one integer.
RECORD_BITS = 40
# How far one line may lend its time or follow another. Every chunk sees twice this past its edges.
NEARBY_BYTES = 32 << 10
RECENT_IDS = 4096  # A power of two, and about as many lines as can lie so near.
MAX_VALUE_BYTES = 200
MAX_REPEATS = 1_000_000_000
MAX_USES = 64  # Of fields, by one plan.
STRIPE_LINES = 64  # Whose fields are counted together.
QUEUED_ANYWAY = 4
RECENT_ROWS = 1 << 14
DROPPED = -1  # In place of a field's bucket width: it has too many values to count.
# Numbers and pairs are kept in buckets this many doublings wider than those of the counts.
NUMBER_WIDENING, PAIR_WIDENING = 2, 5


class Test(IntEnum):
    """What of a span goes into a line's key."""

    EXACT = 0
    SHORT = 1  # The text if it has up to four bytes, and else only roughly what it looks like.
    ZERO = 2
    STATUS = 3  # The text if it has three bytes.


class Flag(IntFlag):
    UNTIDY = 1  # The line must be decoded, cleaned or framed before it is read.
    MARKS_SECRET = 2  # A secret may follow on the lines below.
    FLAWED = 4
    HAS_WRITER = 8
    HAS_ID = 16
    CHANGE = 32
    REPEATS = 64  # The line stands for many events.


def _row(**columns: type) -> np.dtype[np.void]:
    return np.dtype(list(columns.items()), align=True)


def pack_span(first_edge: int, skip: int, last_edge: int, back: int) -> int:
    """A span runs from `skip` bytes past one edge of a line's slots to `back` before another.

    The first slot has the edges 0 and 1, the second 2 and 3, and so on. 0 is no span.
    """
    return last_edge << 48 | back << 32 | first_edge << 16 | skip


MAX_EDGE = (1 << 15) - 1
_I, _S = np.int64, np.int32

# A key leads to a plan's row with its flags above it, or to a fork: tests that make the next key.
FLAGS_AT, TESTS_AT = 32, 40  # The bits at which the flags, and the number of a fork's tests, start.
PLAN = _row(
    variant=_I,  # Of a line that is an event all by itself.
    meaning=_I,  # Equal for lines that join into events alike.
    writer=_I, stream=_I,
    flags=np.uint8, level=np.uint8, part=np.uint8, seconds_digits=np.uint8, has_unit=np.uint8,
    holds=np.int8,  # How many lines with headers may continue its trace. -1 for an exception.
    repeats=_I,
    labels=_S,  # Which set of fields it has whose values are the same in all of its lines.
    uses=_S, numbers=np.uint8, values=np.uint8,
    duration=_I, unit_ms=np.float64,
    stamp=_I, seconds=_I, day=_I, stamp_key=_I,
    step=_I, trace=_I, service=_I,
)  # fmt: skip
TEST = _row(span=_I, kind=_I)
# A text is spelled from pieces: some literal bytes, and then a span of the line.
PIECE = _row(literal=_S, literal_end=_S, span=_I)
# A plan measures its first fields as numbers, times `scale`, and counts the rest by value.
USE = _row(field=_S, pieces=_S, pieces_end=_S, key=_I, span=_I, scale=np.float64)
# What one line of a block turned out to be. The variant is 0 where it continues an event.
OUTCOME = _row(variant=_I, level=np.uint8, flags=np.uint8, in_event=np.uint8)
# One chunk among the lines that are read together. Its own lines lie between the overlaps.
PAGE = _row(start=_I, own=_I, own_end=_I, end=_I, log=_I, position=_I)
FIELD_STATE = _row(widening=_S, values=_S, most_values=_S)

_PLACE: dict[str, Any] = {"clock": np.int8, "before": np.bool_, "log": _S, "key": _I}
CELL = _row(
    variant=_I, first=_I, first_at=_I, last=_I, last_at=_I,
    duration=_I, count=_I, labels=_S, measured=_S, unitless=_S, **_PLACE,
)  # fmt: skip
NUMBER = _row(time=_I, high=_I, low=_I, least=_I, most=_I, field=_S, count=_S, **_PLACE)
VALUE = _row(time=_I, count=_I, field=_S, text=_S, failing=np.bool_, **_PLACE)
PAIR = _row(previous=_I, variant=_I, time=_I, count=_S, **_PLACE)

# The kernel gets an array of numbers as a bare pointer, and an array of rows with its length.
Bytes = Annotated[NDArray[np.uint8], np.dtype(np.uint8)]
Int32s = Annotated[NDArray[np.int32], np.dtype(np.int32)]
Ints = Annotated[NDArray[np.int64], np.dtype(np.int64)]
Rows = NDArray[Any]
Plans = Annotated[Rows, PLAN]
Tests = Annotated[Rows, TEST]
Pieces = Annotated[Rows, PIECE]
Uses = Annotated[Rows, USE]
Outcomes = Annotated[Rows, OUTCOME]
Pages = Annotated[Rows, PAGE]


class Index(NamedTuple):
    """From keys to rows: pairs of a key and its row plus one. It is never over half full."""

    entries: Ints
    mask: int

    @staticmethod
    def with_room(keys: int) -> Index:
        size = 1 << (2 * keys + 1).bit_length()
        return Index(np.zeros(2 * size, np.int64), size - 1)


class Masks(NamedTuple):
    """One bit for each byte of the text."""

    words: Ints
    slots: Ints
    newlines: Ints


class Lines(NamedTuple):
    data: Bytes
    total: int
    starts: Int32s  # And the end of the last.
    edges: Int32s  # Where each slot starts and stops.
    first_edges: Int32s  # Of each line, and then the number of edges.


class Spellings(NamedTuple):
    pieces: Pieces
    literals: Bytes


class Learned(NamedTuple):
    """All that has been learned about the shapes of one layout."""

    plan_index: Index
    plans: Plans
    tests: Tests
    uses: Uses
    spellings: Spellings
    block_index: Index
    outcomes: Outcomes


class Unknown(NamedTuple):
    """What the kernel could not look up: each key once, with the first line that has it."""

    seen: Index
    keys: Ints
    lines: Int32s
    forks: Ints  # The key of the fork that led to it, or 0.


class Blocks(NamedTuple):
    """For each line: a block is a run of one writer's lines in which events may be going on."""

    writers: Ints
    following: Int32s  # The next line of its block, or -1.
    signatures: Ints  # Of the block that starts here, or 0.


class Columns(NamedTuple):
    """For each line."""

    plans: Int32s
    variants: Ints  # Of the event that starts here, or 0.
    levels: Bytes
    changes: Bytes
    heads: Int32s  # The line on which its event starts, or -1.
    times: Ints
    clocks: Bytes


class Counts(NamedTuple):
    rows_by_key: Index
    recent: Annotated[NDArray[np.uint16], np.dtype(np.uint16)]  # By some bits of a key, its row.
    filled: Ints  # How many there are of each of the next five.
    cells: Annotated[Rows, CELL]
    numbers: Annotated[Rows, NUMBER]
    values: Annotated[Rows, VALUE]
    pairs: Annotated[Rows, PAIR]
    text_ends: Int32s  # Of each distinct value, after a first 0.
    texts: Bytes
    fields: Annotated[Rows, FIELD_STATE]
    queue: Ints  # Scratch space for the uses of a stripe of lines.
    shifts: Ints  # By clock: a bucket is 2 to this power wide.
