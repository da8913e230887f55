"""The scan's sink: has the kernel count the events of some batches, and hands the rows on."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.read.chunks import SPARE_BYTES
from logscout.scan.events import Events
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import (
    CELL,
    DROPPED,
    FIELD_STATE,
    MAX_USES,
    MAX_VALUE_BYTES,
    NUMBER,
    PAIR,
    QUEUED_ANYWAY,
    RECENT_IDS,
    RECENT_ROWS,
    RECORD_BITS,
    STRIPE_LINES,
    VALUE,
    Bytes,
    Counts,
    Flag,
    Index,
    Ints,
    Rows,
)
from logscout.scan.measures import FieldName
from logscout.scan.shape_cache import ShapeCache, first_of_each, spread_over
from logscout.scan.variants import Variant
from logscout.summary.tables import PLACE, Tables

# Buckets are a power of two wide and double as needed, so every order of merging ends at one width.
MAX_BUCKETS = 512
ROWS = 65_000  # That the kernel fills before they are taken out.
LONG_VALUE = "…"
_EVENT = np.dtype(
    [
        *((name, np.int64) for name in ("variant", "time", "position", "trace")),
        *((name, CELL[name]) for name in ("clock", "before", "log")),
    ]
)


class Hints(NamedTuple):
    """What is known so far of the whole. It spares work, and cannot change the result."""

    shifts: tuple[int, ...] = (0,) * len(Clock)  # By clock: a bucket is 2 to this power wide.
    widenings: Mapping[int, int] = {}  # By field: further doublings for its values, or DROPPED.
    routine: frozenset[int] = frozenset()  # Variants that tell of a change too often to list.


@dataclass
class Counted:
    parts: list[Tables] = field(default_factory=list)
    variants: dict[int, Variant] = field(default_factory=dict)
    fields: dict[int, FieldName] = field(default_factory=dict)
    dropped: set[int] = field(default_factory=set)  # Fields with too many values.
    shapes: set[int] = field(default_factory=set)
    shifts: tuple[int, ...] = Hints().shifts


class Counter:
    def __init__(self, hints: Hints) -> None:
        self._hints, self._counted = hints, Counted()
        self._shifts = np.array(hints.shifts, np.int64)
        self._routine = np.array(list(hints.routine), np.int64)
        self._cache: ShapeCache | None = None
        self._counts: Counts | None = None
        self._used = np.zeros(0, np.bool_)  # By plan.
        self._changes: list[Rows] = []
        self._traces: list[Rows] = []

    def add(self, events: Events, sides: Bytes) -> None:
        """A line's side is 0 if it is not to be counted, 1 if it is, and 2 for the baseline."""
        shifts = _least_shifts(events, sides, self._shifts)
        if events.cache is not self._cache or (shifts != self._shifts).any():
            self._take_rows()
            self._cache, self._shifts = events.cache, shifts
        learned, lines, columns = events.cache.learned, events.shapes.lines, events.columns
        previous, paired = np.zeros(1, np.int64), Flag.HAS_ID in events.flags
        if paired:
            ids, previous, traces = np.empty((3, len(events)), np.int64)
            recent, chain = np.full(RECENT_IDS, -1, np.int32), np.empty(len(events), np.int32)
            kernel().follow_requests(
                lines, events.pages, learned.plans, columns, recent, chain, ids, previous, traces
            )
        line, weighted = 0, Flag.REPEATS in events.flags
        while line < len(events):
            counts = self._counts_with_room(events.cache)
            line = kernel().count_events(
                lines,
                events.pages,
                learned,
                columns,
                previous,
                paired,
                weighted,
                sides,
                counts,
                line,
            )
            if line < len(events):
                self._take_rows()
        self._counts_with_room(events.cache)
        self._used[columns.plans] = True
        if paired:
            failing = np.flatnonzero(traces != 0)
            self._traces.append(
                rows := _rows_of(events, sides, failing := failing[sides[failing] == 1])
            )
            rows["trace"] = traces[failing]
        if Flag.CHANGE in events.flags:
            changes = np.flatnonzero(columns.changes != 0)
            variants = columns.variants[changes]
            wanted = (sides[changes] > 0) & (variants != 0) & ~np.isin(variants, self._routine)
            self._changes.append(_rows_of(events, sides, changes[wanted]))

    def counted(self) -> Counted:
        self._take_rows()
        self._counted.shifts = tuple(self._shifts.tolist())
        return self._counted

    def _counts_with_room(self, cache: ShapeCache) -> Counts:
        """Another thread may have taught the cache more plans and fields since the last call."""
        counts = self._counts or _no_counts(self._shifts)
        if keys := cache.field_keys[len(counts.fields) :]:
            known = {**self._hints.widenings, **dict.fromkeys(self._counted.dropped, DROPPED)}
            new = zip(keys, cache.fields[len(counts.fields) :], strict=False)
            states = [(known.get(key, 0), 0, name.most_values) for key, name in new]
            counts = counts._replace(fields=np.append(counts.fields, np.array(states, FIELD_STATE)))
        if (more := len(cache.learned.plans) - len(self._used)) > 0:
            self._used = np.append(self._used, np.zeros(more, np.bool_))
        self._counts = counts
        return counts

    def _take_rows(self) -> None:
        if not (self._counts and self._cache):
            return
        counts, cache, counted = self._counts, self._cache, self._counted
        cells, numbers, _, pairs, _ = counts.filled.tolist()
        for key in set(counts.cells["variant"][:cells].tolist()):
            counted.variants[key] = cache.variants[key]
        dropped, keys = counts.fields["widening"] == DROPPED, np.array(cache.field_keys, np.int64)
        counted.dropped.update(
            keys[np.flatnonzero(dropped & (counts.fields["values"] > 0))].tolist()
        )
        values, texts = _values_of(counts, cache)
        values = values[~dropped[values["field"]]]
        for number in {*values["field"].tolist(), *counts.numbers["field"][:numbers].tolist()}:
            counted.fields[cache.field_keys[number]] = cache.fields[number]
        words = pl.Series(texts, dtype=pl.String).gather(values["text"])
        counted.parts.append(
            Tables(
                _frame(counts.cells[:cells], "labels"),
                _frame(counts.pairs[:pairs]),
                _frame(values, "text", field=keys[values["field"]], value=words),
                _frame(counts.numbers[:numbers], field=keys[counts.numbers["field"][:numbers]]),
                _frame(np.concatenate([np.empty(0, _EVENT), *self._changes]), "trace"),
                _frame(np.concatenate([np.empty(0, _EVENT), *self._traces]), "position"),
            )
        )
        counted.shapes.update(cache.shape_keys[np.flatnonzero(self._used)].tolist())
        self._counts, self._used, self._changes, self._traces = None, self._used[:0], [], []


def _values_of(counts: Counts, cache: ShapeCache) -> tuple[Rows, list[str]]:
    """The rows that the kernel counted, and a row for each label of each cell; and their texts."""
    cells = counts.cells[: counts.filled[0]]
    values = counts.values[: counts.filled[2]]
    known = counts.filled[4]
    bounds, spelled = itertools.pairwise(counts.text_ends[: known + 1].tolist()), counts.texts.data
    texts = [str(spelled[start:stop], "utf-8", "replace") or LONG_VALUE for start, stop in bounds]
    sets, _, codes = first_of_each(cells["labels"])
    labels = [label for number in sets for label in cache.labels[number]]
    places, each = spread_over([len(cache.labels[number]) for number in sets], codes)
    variants, of_cell = np.unique(cells["variant"], return_inverse=True)
    failing = np.array(
        [cache.variants[key].level >= Level.ERROR for key in variants.tolist()], np.bool_
    )
    rows = np.empty(len(places), VALUE)
    for name in ("count", *PLACE):
        rows[name] = np.repeat(cells[name], each)
    rows["time"] = np.repeat(cells["first"], each)
    rows["failing"] = np.repeat(failing[of_cell], each)
    rows["field"] = np.array([field for field, _ in labels], np.int32)[places]
    rows["text"] = known + places
    texts += [
        text if len(text.encode(errors="replace")) <= MAX_VALUE_BYTES else LONG_VALUE
        for _, text in labels
    ]
    return np.concatenate([values, rows]), texts


def no_rows() -> Tables:
    nothing = np.zeros(0, np.int64)
    return Tables(
        _frame(np.empty(0, CELL), "labels"),
        _frame(np.empty(0, PAIR)),
        _frame(np.empty(0, VALUE), "text", field=nothing, value=pl.Series(dtype=pl.String)),
        _frame(np.empty(0, NUMBER), field=nothing),
        _frame(np.empty(0, _EVENT), "trace"),
        _frame(np.empty(0, _EVENT), "position"),
    )


def least_shift(times: Ints, shift: int) -> int:
    """The least from `shift` up at which the times fill few enough buckets."""
    if not len(times) or (times.max() >> shift) - (times.min() >> shift) < MAX_BUCKETS:
        return shift
    occupied = np.sort(times >> shift)
    while np.count_nonzero(changes := occupied[1:] != occupied[:-1]) >= MAX_BUCKETS:
        occupied, shift = occupied[np.append(True, changes)] >> 1, shift + 1
    return shift


def _least_shifts(events: Events, sides: Bytes, shifts: Ints) -> Ints:
    """The whole needs buckets at least as wide as any of its parts does."""
    clocks, times, shifts = events.columns.clocks, events.columns.times, shifts.copy()
    present = range(clocks.min(initial=Clock.NONE), clocks.max(initial=0) + 1)
    for clock in present:
        if (
            len(present) == 1
            and clock != Clock.NONE
            and np.ptp(times) >> shifts[clock] < MAX_BUCKETS - 1
        ):
            break
        lines = np.flatnonzero((clocks == clock) & (sides > 0) & (events.columns.variants != 0))
        own = _rows_of(events, sides, lines)["time"] if clock == Clock.NONE else times[lines]
        shifts[clock] = least_shift(own, int(shifts[clock]))
    return shifts


def _no_counts(shifts: Ints) -> Counts:
    """Memory that no row is written to is never taken from the system."""
    text_ends = np.empty(ROWS + 1, np.int32)
    text_ends[0] = 0
    return Counts(
        Index.with_room(ROWS),
        np.zeros(RECENT_ROWS, np.uint16),
        np.zeros(5, np.int64),
        np.empty(ROWS, CELL),
        np.empty(ROWS, NUMBER),
        np.empty(ROWS, VALUE),
        np.empty(ROWS, PAIR),
        text_ends,
        np.empty(ROWS // 2 * MAX_VALUE_BYTES + SPARE_BYTES, np.uint8),  # Each comes with a row.
        np.empty(0, FIELD_STATE),
        np.empty(2 * (STRIPE_LINES * MAX_USES + QUEUED_ANYWAY), np.int64),
        shifts,
    )


def _rows_of(events: Events, sides: Bytes, lines: Ints) -> Rows:
    pages = events.pages[np.searchsorted(events.pages["end"], lines, "right")]
    columns = events.columns
    rows = np.zeros(len(lines), _EVENT)
    rows["variant"] = columns.variants[lines]
    rows["log"] = pages["log"]
    rows["before"] = sides[lines] == 2
    rows["position"] = pages["position"] + lines - pages["own"]
    rows["clock"] = columns.clocks[lines]
    records = rows["position"] & ((1 << RECORD_BITS) - 1)
    rows["time"] = np.where(rows["clock"] == Clock.NONE, records, columns.times[lines])
    return rows


def _frame(rows: Rows, without: str = "", **replaced: Any) -> pl.DataFrame:
    """Sums may pass what the kernel's 32 bits hold, so all but the place is widened."""
    columns = {
        name: rows[name].astype(
            np.int64 if name != "log" and rows.dtype[name] == np.int32 else rows.dtype[name]
        )
        for name in rows.dtype.names or ()
        if name not in (without, "key")
    }
    return pl.DataFrame(columns | replaced)
