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
from numpy.typing import NDArray

from logscout.parse.levels import level_words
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
# sparing all lines that tell of trouble, and then not.
SHARES = (1e-4, 2e-3, 0.05, 0.4)
# These decide how a line is parsed, so they stay however rare they are.
_KEPT_WORDS = """true false null stdout stderr traceback caused file line at am pm utc gmt
    jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun
    get post put patch delete head options begin end private key"""
_READS_DIGITS = re.compile(r"\\d|(?<![{,\d])\d")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    common: Int32s  # A bit for each of the counters that `visit_words` keeps.
    spares_trouble: bool
    spares_news: bool = True  # A line whose very words for a crash or a change are rare.


def shapes_of(data: Bytes, size: int, rules: Rules, vocabulary: Vocabulary | None) -> Shapes:
    """Where a rule could read inside a slot, whether it matches goes into the line's key."""
    shapes, patterns = cut_shapes(data, size), _rules_that_read_digits(rules)
    if not (size and (vocabulary or patterns)):
        return shapes
    valid = str(data[:size].data, errors="replace").encode()
    lines = lines_of(valid).collect()["line"]
    matches = [lines.str.contains(pattern).to_numpy() for pattern in patterns]
    if vocabulary:
        trouble = lines.str.contains(
            "|".join(rules[k].any for k in ("failure", "warning", "crash"))
        ).to_numpy()
        kept = trouble & vocabulary.spares_trouble
        seeds = _seeds_in(shapes, vocabulary, kept)
        # Text that is not valid has other offsets, and is read again once it is decoded.
        if (
            vocabulary.spares_news
            and len(valid) == size
            and len(news := _news_in(shapes, lines, seeds, rules))
        ):
            kept[news] = True
            seeds = _seeds_in(shapes, vocabulary, kept)
        shapes = cut_shapes(data, size, seeds)
        matches.append(trouble)
    for salt, matched in enumerate(matches, start=1):
        shapes.keys[matched] ^= salt * 0x1_0001_0001
    return shapes


def _seeds_in(shapes: Shapes, vocabulary: Vocabulary, kept: NDArray[np.bool_]) -> Ints:
    """A bit for each byte, set where a rare word starts."""
    seeds = np.zeros(shapes.size // 64 + 2, np.int64)
    _visit_words(shapes, vocabulary.common, True, kept.view(np.uint8), seeds)
    return seeds


def _news_in(shapes: Shapes, lines: pl.Series, seeds: Ints, rules: Rules) -> Ints:
    pattern = f"{rules['crash'].any}|{rules['change'].any}"
    found = np.flatnonzero(lines.str.contains(pattern).to_numpy())
    texts = lines.gather(found)
    starts = shapes.lines.starts[found] + texts.str.find(pattern).to_numpy()
    lengths = np.minimum(texts.str.extract(pattern, 0).str.len_bytes().to_numpy(), 56).astype(
        np.int64
    )
    from_any_byte = np.ndarray((seeds.nbytes - 7,), np.int64, seeds, strides=(1,))
    news: Ints = found[from_any_byte[starts >> 3] >> (starts & 7) & ((1 << lengths) - 1) != 0]
    return news


def vocabularies_for(catalog: Catalog) -> Iterator[Vocabulary]:
    """From the most words to the fewest. The first that leaves few enough shapes is the one."""
    counts, lines = np.zeros(COUNTERS, np.int64), 0
    work = functools.partial(_count_words, catalog.rules)
    for own_counts, own_lines in run_in_order(work, _batches(catalog), catalog.options):
        counts += own_counts
        lines += own_lines
    kept = _kept_counters() > 0
    for share in SHARES:
        common = _as_bits(kept | (counts >= max(share * lines, 3)))
        yield from (Vocabulary(common, spares_trouble) for spares_trouble in (True, False))
    yield Vocabulary(_as_bits(kept), spares_trouble=False, spares_news=False)


def has_few_shapes(catalog: Catalog, vocabulary: Vocabulary | None) -> bool:
    """Counting shapes is a hundred times as quick as parsing them."""
    if vocabulary and not vocabulary.spares_news:  # Nothing is left to give up.
        return True
    known: set[int] = set()
    work = functools.partial(_distinct_shapes, catalog.rules, vocabulary)
    for keys in run_in_order(work, _batches(catalog), catalog.options):
        known.update(keys)
        if len(known) > MAX_SHAPES:
            return False
    return True


def _as_bits(flags: NDArray[np.bool_]) -> Int32s:
    return np.packbits(flags, bitorder="little").view(np.int32)


def _batches(catalog: Catalog) -> Iterator[Batch]:
    return batches_of(catalog, pieces_of(catalog))


def _own_text(batch: Batch, rules: Rules) -> tuple[Bytes, int]:
    reader = LineReader(rules, batch.layout)
    pages = (read_page(piece.chunk, reader) for piece in batch.pieces)
    texts = [page.slice(page.first, page.last) for page in pages if page.last > page.first]
    return np.frombuffer(b"".join([*texts, SPARE]), np.uint8), sum(map(len, texts))


def _distinct_shapes(rules: Rules, vocabulary: Vocabulary | None, batch: Batch) -> list[int]:
    return pl.Series(shapes_of(*_own_text(batch, rules), rules, vocabulary).keys).unique().to_list()


def _count_words(rules: Rules, batch: Batch) -> tuple[Int32s, int]:
    shapes = cut_shapes(*_own_text(batch, rules))
    return _counts_in(shapes), len(shapes)


def _counts_in(shapes: Shapes) -> Int32s:
    counts = np.zeros(COUNTERS, np.int32)
    _visit_words(shapes, counts, False, np.zeros(len(shapes), np.uint8), np.zeros(1, np.int64))
    return counts


def _visit_words(shapes: Shapes, counts: Int32s, seeding: bool, kept: Bytes, seeds: Ints) -> None:
    kernel().visit_words(shapes.lines, shapes.masks, counts, COUNTERS - 1, seeding, kept, seeds)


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
