"""Remembers what each shape means, so that a shape is parsed once however many chunks hold it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from logscout.parse.classify import classify
from logscout.parse.layout import Layout
from logscout.parse.lines import LineReader
from logscout.rules.loader import Rules
from logscout.scan.recipes import MAX_TELLING, OPAQUE_MARK, Column, Recipe, Sample, Variant
from logscout.scan.shapes import Ints, Keys, Lines, Shapes, distinct, hash_spans, mix

MAX_ENTRIES = 40_000  # A full book is put aside for a new one.
MAX_BOOKS = 4
_BATCH = 4000  # Bounds the parsed records held at one time.


@dataclass(frozen=True)
class Readings:
    """The recipe of every line in a chunk."""

    keys: Keys
    codes: Ints  # Each line's column in the table.
    table: Ints
    recipes: list[Recipe]  # The whole book's.

    def __getitem__(self, column: int) -> Ints:
        return np.take(self.table[column], self.codes).astype(np.int64, copy=False)

    def recipes_of(self, lines: Ints) -> list[Recipe]:
        return [self.recipes[i] for i in self.table[Column.RECIPE][self.codes[lines]].tolist()]

    def having(self, column: int) -> Lines | None:
        """The lines whose recipe has the column."""
        present = self.table[column] >= 0
        if not present.any():
            return None
        return slice(None) if present.all() else np.flatnonzero(present.take(self.codes))

    def anchors(self, lines: Lines, column: int) -> Ints | np.int64:
        """In most logs a value has the same anchor in every shape, which spares a look-up."""
        anchors = self.table[column]
        highest: np.int64 = anchors.max()
        same = (anchors[anchors >= 0] == highest).all()
        return highest if same else anchors.take(self.codes[lines])


class Table:
    """Rows of integers by key, looked up many at a time."""

    def __init__(self, width: int) -> None:
        self._rows = np.zeros((0, width), np.int64)
        self._keys, self._places = np.zeros(0, np.uint64), np.zeros(0, np.int64)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._keys)

    def missing(self, keys: Keys) -> Ints:
        known = self._keys
        if not len(known):
            return np.arange(len(keys))
        return np.flatnonzero(known.take(np.searchsorted(known, keys), mode="clip") != keys)

    def columns(self, keys: Keys) -> Ints:
        with self._lock:
            known, places, rows = self._keys, self._places, self._rows
        return np.ascontiguousarray(rows[places[np.searchsorted(known, keys)]].T)

    def add(self, keys: Keys, rows: Sequence[Sequence[int]]) -> None:
        added, order = np.array(rows, np.int64), np.argsort(keys)
        with self._lock:
            size = len(self._keys)
            if size + len(keys) > len(self._rows):
                self._rows = np.resize(self._rows, (2 * (size + len(keys)), added.shape[1]))
            self._rows[size : size + len(keys)] = added
            at = np.searchsorted(self._keys, keys[order])
            self._places = np.insert(self._places, at, size + order)
            self._keys = np.insert(self._keys, at, keys[order])


class Book:
    def __init__(self, rules: Rules, layout: Layout, zone: tzinfo | None) -> None:
        self.rules, self.layout, self.zone = rules, layout, zone
        self.variants: dict[int, Variant] = {}
        self.minutes: dict[int, tuple[int, int, int, int]] = {}
        self.blocks: dict[int, list[tuple[int, int, int]]] = {}
        self.reader = LineReader(rules, layout)
        self._telling, self._rows = Table(3 * MAX_TELLING), Table(Column.END)
        self._recipes: list[Recipe] = []
        # Parsing holds the interpreter's lock anyway. This keeps two threads off the same shapes.
        self._parsing = threading.Lock()

    def is_full(self) -> bool:
        sizes = (len(self._telling), len(self._rows), len(self.minutes), len(self.blocks))
        return max(len(self.variants), *sizes) > MAX_ENTRIES

    def read(self, shapes: Shapes) -> Readings:
        samples: dict[int, Sample] = {}
        firsts, codes = shapes.firsts, shapes.codes
        if len(self._telling.missing(shapes.keys[firsts])):
            with self._parsing:
                self._learn_telling(shapes, firsts, samples)
        keys = self._add_telling_values(shapes, shapes.keys[firsts], codes)
        if keys is not shapes.keys:
            firsts, codes = distinct(keys)
        if len(self._rows.missing(keys[firsts])):
            with self._parsing:
                self._learn_recipes(shapes, keys, firsts, samples)
        return Readings(keys, codes, self._rows.columns(keys[firsts]), self._recipes)

    def _learn_telling(self, shapes: Shapes, firsts: Ints, samples: dict[int, Sample]) -> None:
        lines, rows = firsts[self._telling.missing(shapes.keys[firsts])], []
        for line in lines.tolist():
            sample = self._sample(shapes, line)
            rows.append(sample.telling())
            if len(samples) < 4 * _BATCH:
                samples[line] = sample
        if rows:
            self._telling.add(shapes.keys[lines], rows)

    def _learn_recipes(
        self, shapes: Shapes, keys: Keys, firsts: Ints, samples: dict[int, Sample]
    ) -> None:
        missing = firsts[self._rows.missing(keys[firsts])]
        for at in range(0, len(missing), _BATCH):
            lines, rows = missing[at : at + _BATCH], []
            parsed = [
                samples.pop(i) if i in samples else self._sample(shapes, i) for i in lines.tolist()
            ]
            judged = classify([sample.record for sample in parsed], self.rules)
            for sample, line in zip(parsed, judged, strict=True):
                recipe, row = sample.recipe(line)
                row[Column.RECIPE] = len(self._recipes)
                self._recipes.append(recipe)
                self.variants[recipe.key] = recipe.variant
                rows.append(row)
            self._rows.add(keys[lines], rows)

    def _add_telling_values(self, shapes: Shapes, shape_keys: Keys, codes: Ints) -> Keys:
        """A shape hides a 200 from a 500, so such values are put back into the key."""
        table, keys = self._telling.columns(shape_keys), shapes.keys
        for starts, stops, is_count in table.reshape(MAX_TELLING, 3, -1):
            if not (present := starts >= 0).any():
                break
            lines: Lines = slice(None) if present.all() else np.flatnonzero(present.take(codes))
            of_lines = codes[lines]
            start, stop = (shapes.locate(lines, ends.take(of_lines)) for ends in (starts, stops))
            values = hash_spans(shapes.buffer, start, stop)
            if is_count.max() > 0:
                zero = (stop - start == 1) & (shapes.buffer[start] == ord("0"))
                values[(is_count[of_lines] > 0) & ~zero] = 1
            keys = keys.copy() if keys is shapes.keys else keys
            keys[lines] = mix(keys[lines]) + values
        if (opaque := table[0] == OPAQUE_MARK).any():
            keys = keys.copy()
            for line in np.flatnonzero(opaque[codes]).tolist():
                keys[line] = hash(shapes.line(line)) & (2**64 - 1)
        return keys

    def _sample(self, shapes: Shapes, line: int) -> Sample:
        raw = shapes.line(line)
        record = self.reader.read_with_values(raw.decode(errors="replace"))
        return Sample(raw, record, shapes.anchorer(line), self.reader)


_books: dict[tuple[Rules, Layout, tzinfo | None], Book] = {}
_shelf = threading.Lock()


def book_for(rules: Rules, layout: Layout, zone: tzinfo | None) -> Book:
    """Books last as long as the process, so a cluster's workers learn from chunk to chunk too."""
    with _shelf:
        book = _books.pop((rules, layout, zone), None)
        if book is None or book.is_full():
            book = Book(rules, layout, zone)
        _books[rules, layout, zone] = book
        if len(_books) > MAX_BOOKS:
            del _books[next(iter(_books))]
        return book
