"""Keeps a large log fast when its lines do not repeat, by treating one-off words as ids."""

from __future__ import annotations

import functools
import threading

import numpy as np
import polars as pl

from logscout.parse.header import level_words
from logscout.rules.loader import Rules
from logscout.scan.bits import flood_later, later, to_mask, to_strings, where
from logscout.scan.shapes import Ints, Keys, Shapes, distinct
from logscout.secrets.words import any_of

# An odd line has a shape nearly to itself.
RARE_COUNT = 2
CROWD_LINES = 200
# Blanking must make a line one of this many. A line that stays odd is what a reader is looking for.
MIN_GATHERED = 4
# Where the first share of a chunk's lines are odd, words in under the second share of those go.
ROUNDS = ((0.02, 0.002), (0.25, 0.3))
_one_at_a_time = threading.Lock()  # Counting words takes several times a chunk's usual memory.
_KEPT_WORDS = (
    "true false null stdout stderr failed failure exception refused denied traceback caused "
    "jan feb mar apr may jun jul aug sep oct nov dec get post put patch delete "
    "begin end private key"
)


def thin(shapes: Shapes, rules: Rules) -> Shapes:
    """The same lines at the same places, with a digit put into each one-off word."""
    for crowd_share, word_share in ROUNDS:
        odd = np.flatnonzero((np.bincount(shapes.codes) <= RARE_COUNT).take(shapes.codes))
        if len(odd) < max(CROWD_LINES, crowd_share * len(shapes)):
            break
        with _one_at_a_time:
            shapes = _blank_rare_words(shapes, odd, word_share, rules)
    return shapes


def _blank_rare_words(shapes: Shapes, lines: Ints, share: float, rules: Rules) -> Shapes:
    starts, stops, of_line = _words_in(shapes, lines)
    firsts, codes = distinct(_word_keys(shapes, starts, stops))
    rare = np.bincount(codes) <= max(RARE_COUNT, share * len(lines))
    if np.count_nonzero(rare.take(codes)) < CROWD_LINES:
        return shapes
    rare &= (
        ~pl.Series(_word_keys(shapes, starts[firsts], stops[firsts])).is_in(_kept_keys()).to_numpy()
    )
    # A line with a word for a crash, change, failure or secret keeps its words, if such are few.
    spans = np.column_stack([starts[firsts], stops[firsts]]).ravel()
    words = to_strings(shapes.buffer, spans).gather_every(2).cast(pl.String)
    kept = np.zeros(len(shapes), np.bool_)
    secret_names = f"(?i)^(?:{any_of('password')}|{any_of('token')})$"
    for pattern in (*(rules[kind].any for kind in ("crash", "change", "failure")), secret_names):
        notable = words.str.contains(pattern).to_numpy() & rare
        if len(holders := of_line[notable.take(codes)]) <= CROWD_LINES:
            kept[holders] = True
        rare &= ~notable
    blanked = np.flatnonzero(rare.take(codes) & ~kept.take(of_line))
    text = shapes.buffer[: len(shapes.data)].copy()
    text[stops[blanked] - 1] = ord("0")
    thinned = Shapes(text.tobytes())
    still_odd = np.bincount(thinned.codes).take(thinned.codes) < MIN_GATHERED
    if not len(restored := stops[blanked[still_odd.take(of_line[blanked])]] - 1):
        return thinned
    text[restored] = shapes.buffer[restored]
    del thinned
    return Shapes(text.tobytes())


def _words_in(shapes: Shapes, lines: Ints) -> tuple[Ints, Ints, Ints]:
    """Where each word of the lines starts and stops, and its line. Slots are not words."""
    marks = np.zeros(len(shapes.words), np.uint64)
    starts = shapes.starts[lines]
    np.bitwise_or.at(marks, starts >> 6, np.uint64(1) << (starts & 63).view(np.uint64))
    words = flood_later(marks, ~shapes.newlines) & shapes.words
    edges = where(to_mask(words ^ later(words, 1)))
    starts, stops = edges[0::2].astype(np.int64), edges[1::2].astype(np.int64)
    return (
        starts,
        stops,
        np.repeat(
            lines, np.diff(np.searchsorted(starts, shapes.starts[lines]), append=len(starts))
        ),
    )


def _word_keys(shapes: Shapes, starts: Ints, stops: Ints) -> Keys:
    """A word's length and its first eight letters tell it from others well enough."""
    eights = np.ndarray((len(shapes.buffer) - 7,), "<u8", shapes.buffer, strides=(1,))
    lengths = (stops - starts).view(np.uint64)
    keys: Keys = eights[starts] << (np.uint64(64) - np.minimum(lengths, 8) * np.uint64(8))
    keys += lengths
    return keys


@functools.cache
def _kept_keys() -> list[int]:
    words = [*_KEPT_WORDS.split(), *level_words()]
    spellings = [spell(word) for word in words for spell in (str.lower, str.upper, str.title)]
    listed = Shapes("".join(f"{word}\n" for word in spellings).encode())
    keys: list[int] = _word_keys(listed, listed.starts[:-1], listed.starts[1:] - 1).tolist()
    return keys
