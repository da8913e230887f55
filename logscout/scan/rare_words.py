"""Keeps logs readable whose lines hardly repeat, by making slots of their rare words too.

Ids of letters alone, or free text, give each line a shape of its own. Past MAX_SHAPES, the words of
all the logs are counted, and then the fewest are given up that bring the shapes under the limit.
Since it all rests on totals, no order of lines and no cut between chunks changes the outcome.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from logscout.parse.header import level_words
from logscout.parse.lines import LineReader
from logscout.parse.page import read_page
from logscout.read.chunks import SPARE
from logscout.rules.loader import Rules
from logscout.scan.batches import Batch, batches_of, pieces_of
from logscout.scan.catalog import Catalog
from logscout.scan.hiding import lines_of
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import Bytes, Int32s, Ints
from logscout.scan.shapes import Shapes, cut_shapes
from logscout.scan.workers import run_in_order
from logscout.secrets.words import any_of

MAX_SHAPES = 50_000
COUNTERS = 1 << 20
# A word is rare if it is in under such a share of the lines. Each share is tried in turn, first
# sparing the lines that tell of trouble or a change, and then only those of a crash or a change.
SHARES = (1e-4, 2e-3, 0.05, 0.4)
SPARED = (("crash", "change", "failure", "warning"), ("crash", "change"))
# These decide how a line is parsed, so they stay however rare they are.
_KEPT_WORDS = """true false null stdout stderr traceback caused file line at am pm utc gmt
    jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun
    get post put patch delete head options begin end private key"""
_READS_DIGITS = re.compile(r"\\d|(?<![{,\d])\d")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    counts: Int32s  # As the kernel's `visit_words` keeps them.
    least: int
    spared: tuple[str, ...]  # A line that matches rules of these kinds keeps all of its words.


def shapes_of(data: Bytes, size: int, rules: Rules, vocabulary: Vocabulary | None) -> Shapes:
    """Where a rule could read inside a slot, whether it matches goes into the line's key."""
    shapes, reading_slots = cut_shapes(data, size), _rules_that_read_digits(rules)
    if not (size and (vocabulary or reading_slots)):
        return shapes
    text, line = lines_of(data[:size].tobytes().decode(errors="replace").encode()), pl.col("line")
    tests = [line.str.contains(pattern) for pattern in reading_slots]
    if vocabulary:
        notable = "|".join(rules[kind].any for kind in SPARED[0])
        spared = "|".join(rules[kind].any for kind in vocabulary.spared) or r"[^\s\S]"
        tests += [line.str.contains(pattern) for pattern in dict.fromkeys([notable, spared])]
    matches = text.select(test.alias(str(at)) for at, test in enumerate(tests)).collect()
    if vocabulary:
        seeds, kept = np.zeros(size // 64 + 1, np.int64), matches[:, -1].to_numpy().view(np.uint8)
        _visit_words(shapes, vocabulary.counts, vocabulary.least, kept, seeds)
        shapes = cut_shapes(data, size, seeds)
    for salt, matched in enumerate(matches, start=1):
        shapes.keys[matched.to_numpy()] ^= salt * 0x1_0001_0001
    return shapes


def choose_vocabulary(catalog: Catalog) -> Vocabulary | None:
    """None if the logs have few enough shapes with all of their words."""
    if _has_few_shapes(catalog, None):
        return None
    counts, lines = np.zeros(COUNTERS, np.int64), 0
    work = functools.partial(_count_words, catalog.rules)
    for own_counts, own_lines in run_in_order(work, _batches(catalog), catalog.options):
        counts, lines = counts + own_counts, lines + own_lines
    most = np.iinfo(np.int32).max
    totals = np.where(_kept_counters() > 0, most, np.minimum(counts, most - 1)).astype(np.int32)
    for share in SHARES:
        for spared in SPARED:
            vocabulary = Vocabulary(totals, min(max(round(share * lines), 3), most), spared)
            if _has_few_shapes(catalog, vocabulary):
                return vocabulary
    return Vocabulary(totals, most, ())


def _has_few_shapes(catalog: Catalog, vocabulary: Vocabulary | None) -> bool:
    known = pl.Series(dtype=pl.Int64)
    work = functools.partial(_distinct_shapes, catalog.rules, vocabulary)
    for keys in run_in_order(work, _batches(catalog), catalog.options):
        if len(known := known.append(keys).unique()) > MAX_SHAPES:
            return False
    return True


def _batches(catalog: Catalog) -> Iterator[Batch]:
    return batches_of(catalog, pieces_of(catalog))


def _own_text(batch: Batch, rules: Rules) -> tuple[Bytes, int]:
    reader = LineReader(rules, batch.layout)
    pages = (read_page(piece.chunk, reader) for piece in batch.pieces)
    texts = [page.slice(page.first, page.last) for page in pages if page.last > page.first]
    return np.frombuffer(b"".join([*texts, SPARE]), np.uint8), sum(map(len, texts))


def _distinct_shapes(rules: Rules, vocabulary: Vocabulary | None, batch: Batch) -> pl.Series:
    return pl.Series(shapes_of(*_own_text(batch, rules), rules, vocabulary).keys).unique()


def _count_words(rules: Rules, batch: Batch) -> tuple[Int32s, int]:
    shapes = cut_shapes(*_own_text(batch, rules))
    return _counts_in(shapes), len(shapes)


def _counts_in(shapes: Shapes) -> Int32s:
    counts = np.zeros(COUNTERS, np.int32)
    _visit_words(shapes, counts, 0, np.zeros(len(shapes), np.uint8), np.zeros(1, np.int64))
    return counts


def _visit_words(shapes: Shapes, counts: Int32s, least: int, kept: Bytes, seeds: Ints) -> None:
    kernel().visit_words(shapes.lines, shapes.masks, counts, COUNTERS - 1, least, kept, seeds)


def _kept_counters() -> Int32s:
    secret_names = re.findall("[a-z]+", f"{any_of('password')}|{any_of('token')}")
    words = [*_KEPT_WORDS.split(), *level_words(), *secret_names]
    text = " ".join(spell(word) for word in words for spell in (str.lower, str.upper, str.title))
    data = f"{text}\n".encode()
    return _counts_in(cut_shapes(np.frombuffer(data + SPARE, np.uint8), len(data)))


@functools.lru_cache(maxsize=4)
def _rules_that_read_digits(rules: Rules) -> list[str]:
    """A project's own. They are written for a message, which need not start or end its line."""
    own = [
        rule.pattern for kind in ("failure", "benign") for rule in rules[kind] if not rule.builtin
    ]
    unanchored = (re.sub(r"^(\(\?\w+\))?\^|(?<!\\)\$$", r"\1", pattern) for pattern in own)
    return [pattern for pattern in unanchored if _READS_DIGITS.search(pattern)]
