"""Keeps a large log fast when its lines do not repeat, by treating one-off words as ids."""

from __future__ import annotations

import functools

import numpy as np
import polars as pl

from logscout.parse.header import level_words
from logscout.rules.loader import Rules
from logscout.scan.bits import where
from logscout.scan.shapes import (
    PADDING,
    Ints,
    Keys,
    Mask,
    Shapes,
    distinct,
    hash_spans,
    lines_of,
)

# An odd line has a shape nearly to itself.
RARE_COUNT = 2
CROWD_LINES = 200
# Blanking must make a line one of this many. A line that stays odd is what a reader is looking for.
MIN_GATHERED = 4
# Where the first share of a chunk's lines are odd, words in under the second share of those go.
ROUNDS = ((0.02, 0.002), (0.25, 0.3))
_WORD_BYTES = 16  # Enough of a word to tell it from others.
_KEPT_WORDS = (
    "true false null stdout stderr failed failure exception refused denied traceback caused "
    "jan feb mar apr may jun jul aug sep oct nov dec get post put patch delete "
    "begin end private key"
)


def thin(shapes: Shapes, rules: Rules) -> Shapes:
    """The same lines at the same places, with one-off words overwritten by zeros."""
    for crowd_share, word_share in ROUNDS:
        odd = np.flatnonzero((np.bincount(shapes.codes) <= RARE_COUNT).take(shapes.codes))
        if len(odd) < max(CROWD_LINES, crowd_share * len(shapes)):
            break
        shapes = _blank_rare_words(shapes, odd, word_share, rules)
    return shapes


def _blank_rare_words(shapes: Shapes, lines: Ints, share: float, rules: Rules) -> Shapes:
    starts, stops = shapes.starts[lines], shapes.starts[lines + 1]
    data = b"".join(
        [shapes.data[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
    )
    text = np.frombuffer(data + bytes(PADDING), np.uint8)
    letters = ((text | 32) - np.uint8(ord("a")) < 26) | (text > 127)
    firsts, lasts = (
        where(pl.Series(np.diff(letters, prepend=False))).astype(np.int64).reshape(-1, 2).T
    )
    # After a backslash a letter is an escape, and next to a digit it is part of a slot already.
    before, after = text[firsts - 1], text[lasts]
    free = (before != ord("\\")) & (before - np.uint8(48) > 9) & (after - np.uint8(48) > 9)
    firsts, lasts = firsts[free], lasts[free]
    words = hash_spans(text, firsts, np.minimum(lasts, firsts + _WORD_BYTES))
    rare = np.flatnonzero(_counts(words) <= max(RARE_COUNT, share * len(lines)))
    if len(rare) < CROWD_LINES:
        return shapes
    rare = rare[~pl.Series(words[rare]).is_in(_kept_keys()).to_numpy()]
    blanked = text[: len(data)].copy()
    blanked[_covered(firsts[rare], lasts[rare], len(data))] = ord("0")
    gathered = _counts(Shapes(blanked.tobytes()).keys) >= MIN_GATHERED
    gathered &= ~_notable(data, rules)
    if not gathered.any():
        return shapes
    whole = shapes.buffer[: len(shapes.data)].copy()
    changed = _covered(starts[gathered], stops[gathered], len(whole))
    whole[changed] = blanked[np.repeat(gathered, stops - starts)]
    return Shapes(whole.tobytes())


def _covered(starts: Ints, stops: Ints, size: int) -> Mask:
    turns = np.column_stack([starts, stops]).ravel()
    return np.repeat(np.arange(len(turns) + 1) % 2 == 1, np.diff(turns, prepend=0, append=size))


def _notable(data: bytes, rules: Rules) -> Mask:
    """Crashes, changes and failures keep their words, as long as they are few."""
    texts = lines_of(data).collect().to_series()
    notable = np.zeros(len(texts), np.bool_)
    for kind in ("crash", "change", "failure"):
        found = texts.str.contains(rules[kind].any).to_numpy()
        notable |= found & (found.sum() <= CROWD_LINES)
    return notable


def _counts(keys: Keys) -> Ints:
    codes = distinct(keys)[1]
    return np.bincount(codes)[codes]


@functools.cache
def _kept_keys() -> list[int]:
    words = [*_KEPT_WORDS.split(), *level_words()]
    spellings = [spell(word) for word in words for spell in (str.lower, str.upper, str.title)]
    listed = Shapes("".join(f"{word}\n" for word in spellings).encode())
    keys: list[int] = hash_spans(listed.buffer, listed.starts[:-1], listed.starts[1:] - 1).tolist()
    return keys
