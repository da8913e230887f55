"""Finds the multi-line events of a chunk, joining each distinct run of shapes only once."""

from __future__ import annotations

import numpy as np

from logscout.parse.classify import Part
from logscout.parse.events import MAX_PLAIN_RUN, describe, split_events
from logscout.scan.book import Book, Readings
from logscout.scan.measures import read_ids
from logscout.scan.recipes import Column, Recipe, Variant
from logscout.scan.shapes import Ints, Keys, Shapes, distinct, mix


def find_events(shapes: Shapes, readings: Readings, files: Ints, book: Book) -> tuple[Ints, Ints]:
    """The variant and level of the event that starts on each line; variant 0 where none does."""
    keys, levels, parts = (readings[c] for c in (Column.VARIANT, Column.LEVEL, Column.PART))
    if (readings.table[Column.PART] == Part.HEAD).all():
        return keys, levels
    order, starts = _block_starts(shapes, readings, files, parts)
    lengths = np.diff(starts, append=len(order))
    starts, lengths = starts[lengths > 1], lengths[lengths > 1]
    if not len(starts):
        return keys, levels
    offsets = np.cumsum(lengths) - lengths
    places = np.arange(lengths.sum()) - np.repeat(offsets, lengths)
    lines = order[np.repeat(starts, lengths) + places]
    signatures = np.add.reduceat(mix(readings.keys[lines] + mix(places.view(np.uint64))), offsets)
    firsts, codes = distinct(signatures)
    bases = np.cumsum(lengths[firsts]) - lengths[firsts]
    found = []
    for first, signature in zip(firsts.tolist(), signatures[firsts].tolist(), strict=True):
        if (events := book.blocks.get(signature)) is None:
            block = lines[offsets[first] : offsets[first] + lengths[first]]
            events = book.blocks[signature] = _join(readings.recipes_of(block), book)
        found.append(events)
    rows = np.array([event for events in found for event in events], np.int64).reshape(-1, 3)
    table = np.zeros((2, lengths[firsts].sum()), np.int64)
    table[:, np.repeat(bases, [len(events) for events in found]) + rows[:, 0]] = rows[:, 1:].T
    keys[lines], levels[lines] = table[:, np.repeat(bases[codes], lengths) + places]
    return keys, levels


def writers_of(shapes: Shapes, readings: Readings, files: Ints) -> Keys:
    """A line without an envelope was written by whoever wrote the line above, as in syslog."""
    named = readings[Column.WRITER]
    writers = read_ids(shapes, readings, Column.STREAM) + (named + files).view(np.uint64)
    if named.any() and not named.all():
        own = (
            (named != 0) | (readings[Column.PART] == Part.HEAD) | (np.diff(files, prepend=-1) != 0)
        )
        return writers[np.maximum.accumulate(np.arange(len(own)) * own)]
    return writers


def _block_starts(
    shapes: Shapes, readings: Readings, files: Ints, parts: Ints
) -> tuple[Ints, Ints]:
    """Order the lines by writer, and cut them where no event can be going on."""
    order = np.arange(len(parts))
    if readings.table[Column.WRITER].any():
        writers = distinct(writers_of(shapes, readings, files))[1]
        order = np.argsort(
            writers.astype(np.uint16) if writers.max() < 1 << 16 else writers, kind="stable"
        )
        files, parts = writers[order], parts[order]
    long_plain_run = parts == Part.PLAIN
    for _ in range(MAX_PLAIN_RUN + 1):
        long_plain_run[1:] &= long_plain_run[:-1].copy()
        long_plain_run[0] = False
    return order, np.flatnonzero(
        (parts == Part.HEAD) | long_plain_run | (np.diff(files, prepend=-1) != 0)
    )


def _join(recipes: list[Recipe], book: Book) -> list[tuple[int, int, int]]:
    """Where each of a block's events starts, with its variant and level."""
    events = []
    for event in split_events([recipe.line for recipe in recipes]):
        key, variant = recipes[event.start].key, recipes[event.start].variant
        if len(event.lines) > 1:
            variant = Variant(variant.service, *describe(event.lines))
            book.variants[key := variant.key] = variant
        events.append((event.start, key, int(variant.level)))
    return events
