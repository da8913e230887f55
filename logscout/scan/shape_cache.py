"""Remembers what each shape means, so that a shape is parsed once however many chunks hold it."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from logscout.parse.classify import Line, Part, classify
from logscout.parse.events import describe, split_events
from logscout.parse.layout import Layout
from logscout.parse.lines import LineReader
from logscout.parse.page import is_tidy
from logscout.rules.loader import Rules
from logscout.scan.forks import Fork, is_settled, next_fork
from logscout.scan.growing import GrowingIndex, GrowingRows, GrowingSpellings
from logscout.scan.hiding import marked_lines
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import (
    FLAGS_AT,
    MAX_USES,
    OUTCOME,
    PLAN,
    TEST,
    TESTS_AT,
    USE,
    Blocks,
    Columns,
    Flag,
    Index,
    Int32s,
    Ints,
    Learned,
    Unknown,
)
from logscout.scan.measures import FieldName, Measure, measures_of
from logscout.scan.plans import Sample, is_change, plan_of
from logscout.scan.shapes import Shapes
from logscout.scan.slots import Spelling
from logscout.scan.understanding import found_in
from logscout.scan.variants import Variant

BATCH = 4000  # Unknown keys that the kernel lists at one time.
PARSED_AT_ONCE = 1000
CROWD = 6000  # Parsing so many shapes takes as long as counting those of a gigabyte.
# All caches of a process together. Past this the least recently used goes.
MAX_PLANS = 70_000
MAX_CACHES = 8
KEPT_PLANS = 5000  # From one scan to the next, which may be of other logs.
Texts = Callable[[Sample], list[str]]  # Makes some texts of a record.
Labels = tuple[tuple[int, str], ...]  # Each field's number, and its value.
_PLAN_COLUMNS = dict.fromkeys(PLAN.names or (), 0)


class Untidy(Exception):
    """Text that was taken as it was written turns out to need decoding, cleaning or framing."""


class Crowded(Exception):
    """So many shapes are new that they should be counted before any is parsed."""


class Meaning(NamedTuple):
    """What Python needs of a plan."""

    line: Line
    variant: Variant
    flaw: str
    guess: str
    stamp: tuple[int, int]  # Its pieces.


class _Leaf(NamedTuple):
    key: int
    shape: int
    sample: Sample
    applied: Fork


class ShapeCache:
    def __init__(self, rules: Rules, layout: Layout, masks_rare_words: bool) -> None:
        self.reader, self._masks_rare_words = LineReader(rules, layout), masks_rare_words
        self.meanings: list[Meaning] = []  # By plan.
        self.variants: dict[int, Variant] = {}  # By key.
        self.fields: list[FieldName] = []
        self.field_keys: list[int] = []
        self.labels: list[Labels] = []
        self.was_untidy = False
        self._label_numbers: dict[Labels, int] = {}
        self._shapes, self._found = GrowingRows(np.int64), GrowingRows(np.uint8)
        self._field_numbers: dict[FieldName, int] = {}
        self._applied: dict[int, Fork] = {0: frozenset()}  # By fork: its tests and those before.
        self._spelled: dict[Texts, dict[int, list[tuple[int, int]]]] = {}
        self._plans, self._tests = GrowingRows(PLAN), GrowingRows(TEST)
        self._uses, self._outcomes = GrowingRows(USE), GrowingRows(OUTCOME)
        self._plan_index, self._block_index = GrowingIndex(), GrowingIndex()
        self._spellings = GrowingSpellings()
        # Parsing holds the interpreter's lock anyway. This keeps two threads off the same shapes.
        self._learning = threading.Lock()
        self._publish()

    @property
    def size(self) -> int:
        """In plans, or their like in memory."""
        return len(self._plans) + len(self._outcomes) // 20 + self._spellings.size // 1000

    def plans_for(self, shapes: Shapes, as_written: bool, may_refuse: bool) -> tuple[Int32s, Flag]:
        """Each line's plan, and the flags that any of them has."""
        plans, flags = np.full(len(shapes), -1, np.int32), np.zeros(1, np.int64)
        forked: dict[int, Sample] = {}
        while True:
            learned, unknown = self.learned, _room_for_unknown(len(shapes))
            count = kernel().find_plans(shapes.lines, shapes.keys, learned, plans, unknown, flags)
            if as_written and flags[0] & Flag.UNTIDY:
                raise Untidy
            if not count:
                return plans, Flag(int(flags[0]))
            keys, lines, forks = (column[:count].tolist() for column in unknown[1:])
            new = [line for line, fork in zip(lines, forks, strict=True) if not fork]
            if as_written and not all(is_tidy(shapes.line(i), self.reader.layout) for i in new):
                raise Untidy
            if may_refuse and new and (len(new) >= BATCH or len(self.meanings) + len(new) >= CROWD):
                raise Crowded
            with self._learning:
                if self.learned is learned:
                    rows = list(zip(keys, forks, lines, strict=True))
                    for start in range(0, count, PARSED_AT_ONCE):
                        self._learn_plans(shapes, rows[start : start + PARSED_AT_ONCE], forked)

    def join_blocks(self, columns: Columns, blocks: Blocks) -> None:
        """Settle which lines start events, and with what variant."""
        while True:
            learned, total = self.learned, len(columns.plans)
            unknown = _room_for_unknown(total)
            if not (count := kernel().join_blocks(total, learned, columns, blocks, unknown)):
                return
            with self._learning:
                if self.learned is not learned:
                    continue
                plans, following = columns.plans.tolist(), blocks.following.tolist()
                for key, line in zip(
                    unknown.keys[:count].tolist(), unknown.lines.tolist(), strict=False
                ):
                    block = []
                    while line >= 0:
                        block.append(self.meanings[plans[line]])
                        line = following[line]
                    self._block_index[key] = self._outcomes.add(self._outcomes_of(block))[0]
                self._publish()

    def pieces_for(
        self, lines: Int32s, plans: Int32s, sample_of: Callable[[int], Sample], texts: Texts
    ) -> tuple[Int32s, Ints]:
        """The first piece and the end of each text of each line, and how many texts each has."""
        known = self._spelled.setdefault(texts, {})
        used, firsts, codes = first_of_each(plans[lines])
        with self._learning:
            for plan, line in zip(used, lines[firsts].tolist(), strict=True):
                if plan not in known:
                    sample = sample_of(line)
                    spellings = map(sample.slots.spelling, texts(sample))
                    known[plan] = list(map(self._spellings.add, spellings))
            self._publish()
        table = np.array([pieces for plan in used for pieces in known[plan]], np.int32)
        rows, counts = spread_over([len(known[plan]) for plan in used], codes)
        return table.reshape(-1, 2).take(rows, axis=0), counts

    def _learn_plans(
        self, shapes: Shapes, unknown: list[tuple[int, int, int]], forked: dict[int, Sample]
    ) -> None:
        """Each unknown key gets a fork or a plan. A forked line comes again, so it is kept."""
        rules, leaves = self.reader.rules, []
        for key, fork, line in unknown:
            sample = forked.pop(line, None) or Sample.of(shapes, line, self.reader)
            if tests := next_fork(
                sample.record, sample.slots, rules, applied := self._applied[fork]
            ):
                self._plan_index[key] = self._tests.add_once(sorted(tests)) | len(tests) << TESTS_AT
                self._applied[key], forked[line] = applied | tests, sample
            else:
                leaves.append(_Leaf(key, int(shapes.keys[line]), sample, applied))
        if samples := [leaf.sample for leaf in leaves]:
            rare = [sample.rare_words() for sample in samples] if self._masks_rare_words else []
            lines = classify([sample.record for sample in samples], rules, rare)
            marked = set(marked_lines(b"\n".join(sample.raw for sample in samples)))
            for index, (leaf, judged) in enumerate(zip(leaves, lines, strict=True)):
                self._add_plan(leaf, judged, index in marked)
        self._publish()

    def _add_plan(self, leaf: _Leaf, line: Line, marks_secret: bool) -> None:
        key, shape, sample, applied = leaf
        variant = self._known(Variant(str(sample.record.service), *describe([line])))
        plan = plan_of(sample, line, variant, self.reader, marks_secret)
        plan |= self._uses_of(sample, variant, applied)
        self._plan_index[key] = len(self.meanings) | plan["flags"] << FLAGS_AT
        self._plans.add([tuple((_PLAN_COLUMNS | plan).values())])
        self._shapes.add([shape])
        self._found.add([found_in(sample.record, line, sample.raw)])
        stamp = self._spellings.add(sample.stamp)
        self.meanings.append(Meaning(line, variant, sample.record.flaw, sample.record.guess, stamp))

    def _uses_of(self, sample: Sample, variant: Variant, applied: Fork) -> dict[str, int]:
        """The columns of a PLAN that say what is counted of its fields."""
        numbers, values, labels = [], [], []
        for measure in itertools.islice(
            measures_of(sample.record, sample.slots, variant), MAX_USES
        ):
            if measure.scale:
                numbers.append(self._use_for(measure, []))
            elif measure.span and not is_settled(measure.span, sample.slots, applied):
                values.append(self._use_for(measure, sample.slots.spelling(measure.value)))
            else:
                labels.append((self._number_of(measure.field), str(measure.value)))
        number = self._label_numbers.setdefault(own := tuple(labels), len(self.labels))
        if number == len(self.labels):
            self.labels.append(own)
        uses = self._uses.add_once(numbers + values)
        return {"uses": uses, "numbers": len(numbers), "values": len(values), "labels": number}

    def _use_for(self, measure: Measure, spelling: Spelling) -> tuple[float, ...]:
        number = self._number_of(measure.field)
        key = hash((number, *(literal for literal, _ in spelling)))
        return number, *self._spellings.add(spelling), key, measure.span, measure.scale

    def _number_of(self, field: FieldName) -> int:
        number = self._field_numbers.setdefault(field, len(self.fields))
        if number == len(self.fields):
            self.fields.append(field)
            self.field_keys.append(field.key)
        return number

    def _outcomes_of(self, block: list[Meaning]) -> list[tuple[int, int, int, bool]]:
        outcomes = [(0, 0, 0, False)] * len(block)
        variant = block[0].variant
        for event in split_events([meaning.line for meaning in block]):
            if event.lines[0].part != Part.DITTO:
                variant = block[event.start].variant
            if len(event.lines) > 1:
                variant = self._known(Variant(variant.service, *describe(event.lines)))
            flags = Flag.CHANGE if is_change(event.lines[0], variant) else 0
            rest = [(0, 0, 0, True)] * (len(event.lines) - 1)
            head = (variant.key, int(variant.level), int(flags), True)
            outcomes[event.start : event.start + len(event.lines)] = [head, *rest]
        return outcomes

    def _known(self, variant: Variant) -> Variant:
        return self.variants.setdefault(variant.key, variant)

    def _publish(self) -> None:
        self.shape_keys, self.found = self._shapes.array(), self._found.array()  # By plan.
        self.learned = Learned(
            self._plan_index.index(),
            self._plans.array(),
            self._tests.array(),
            self._uses.array(),
            self._spellings.spellings(),
            self._block_index.index(),
            self._outcomes.array(),
        )


def first_of_each(plans: Int32s) -> tuple[list[int], Ints, Ints]:
    """The distinct plans, where each first stands, and for each entry which of them it is."""
    places = np.full(plans.max(initial=-1) + 1, -1)
    places[plans[::-1]] = np.arange(len(plans))[::-1]
    used = np.flatnonzero(places >= 0)
    return used.tolist(), places[used], (np.cumsum(places >= 0) - 1)[plans]


def spread_over(sizes: list[int], codes: Ints) -> tuple[Ints, Ints]:
    """Groups of these sizes lie in a row. The places of each code's members, and their count."""
    counts = np.array(sizes, np.int64)[codes]
    shifts = np.cumsum(sizes, dtype=np.int64)[codes] - np.cumsum(counts)
    return np.repeat(shifts, counts) + np.arange(counts.sum()), counts


def _room_for_unknown(lines: int) -> Unknown:
    seen = Index.with_room(min(lines, BATCH))
    room = seen.mask // 2
    return Unknown(
        seen, np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.int64)
    )


_caches: dict[Hashable, ShapeCache] = {}
_choosing = threading.Lock()


def shape_cache_for(rules: Rules, layout: Layout, masks_rare_words: bool = False) -> ShapeCache:
    """Caches last as long as the process, so a cluster's workers learn from chunk to chunk too."""
    key = (rules, layout, masks_rare_words)
    with _choosing:
        if key in _caches:
            _caches[key] = _caches.pop(key)
        _shrink_to(MAX_PLANS)
        if key not in _caches:
            _caches[key] = ShapeCache(*key)
        return _caches[key]


def forget_earlier_scans() -> None:
    with _choosing:
        _shrink_to(KEPT_PLANS)


def _shrink_to(plans: int) -> None:
    while len(_caches) > MAX_CACHES or sum(cache.size for cache in _caches.values()) > plans:
        del _caches[next(iter(_caches))]
