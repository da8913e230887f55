"""Picks out, in bulk, the lines that must be searched for secrets one by one."""

from __future__ import annotations

import functools
import weakref

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logscout.evidence.redact import MESSAGE_AS_NUMBERS
from logscout.parse.lines import LineReader
from logscout.parse.spans import whole_line
from logscout.rules.loader import Rules
from logscout.scan.events import Events
from logscout.scan.kernel.tables import Int32s
from logscout.scan.plans import Sample
from logscout.scan.shape_cache import ShapeCache, first_of_each
from logscout.secrets.find import find_secrets
from logscout.secrets.screen import content_screen, secret_screen

# A shape with fewer lines than this is not worth trying as a whole.
MIN_LINES = 12
# If no name claims any of these in a slot, it claims nothing there.
_LIKE_SECRETS = ("aZ7qW3xK9mP2rT5vB8nL4cD6fG1hJ0sY", "hunter2", "483920", "9f8e7d6c5b4a3928" * 2)
_harmless: weakref.WeakKeyDictionary[ShapeCache, dict[int, bool]] = weakref.WeakKeyDictionary()


def may_hold_secrets(events: Events, lines: Int32s, texts: pl.Series) -> NDArray[np.bool_]:
    """For each line, given some text of it. Unprintable text counts too.

    "Cache hit for key 7f3a" sounds like a secret and is none. That is settled once for its shape.
    """
    reader = events.cache.reader
    if _has_secret_column(reader.rules, reader.layout.columns):
        return np.ones(len(lines), np.bool_)
    suspect = texts.str.contains(f"{secret_screen(reader.rules)}|{MESSAGE_AS_NUMBERS}").to_numpy(
        writable=True
    )
    doubted = np.flatnonzero(suspect)
    plans, firsts, codes = first_of_each(events.columns.plans[lines[doubted]])
    known, sizes = _harmless.setdefault(events.cache, {}), np.bincount(codes).tolist()
    for plan, line, size in zip(plans, lines[doubted[firsts]].tolist(), sizes, strict=True):
        if size >= MIN_LINES and plan not in known:
            known[plan] = _names_no_slot(Sample.of(events.shapes, line, reader), reader)
    cleared = doubted[np.array([known.get(plan, False) for plan in plans], np.bool_)[codes]]
    suspect[cleared] = texts.gather(cleared).str.contains(content_screen(reader.rules)).to_numpy()
    return suspect


def _names_no_slot(sample: Sample, reader: LineReader) -> bool:
    slots, whole = sample.slots, sample.record.whole()
    texts = {whole_line(slots.line), whole, sample.record.message}
    forms = {slots.form(text) for text in texts}
    probes = (form.replace("\0", like) for form in forms for like in _LIKE_SECRETS)
    plain = whole.replace("\n", "").replace("\t", "").isprintable() and not sample.record.opaque
    return plain and not any(find_secrets(text, reader.rules) for text in (*texts, *probes))


@functools.lru_cache(maxsize=64)
def _has_secret_column(rules: Rules, columns: tuple[str, ...]) -> bool:
    return bool(find_secrets(" ".join(f"{column}={_LIKE_SECRETS[0]}" for column in columns), rules))
