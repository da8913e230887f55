"""Picks out, in bulk, the lines that must be searched for secrets one by one.

"Cache hit for key 7f3a" sounds like a secret and is none. That is settled once for its shape, by
trying secrets in its slots. Of each further line, only the slots are then looked at.
"""

from __future__ import annotations

import functools
import re
import string
import weakref
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logscout.evidence.redact import MESSAGE_AS_NUMBERS
from logscout.parse.spans import joined, part, whole_line
from logscout.query.texts import displayed_lines, stored_lines, texts_of
from logscout.rules.loader import Rules
from logscout.scan.events import Events
from logscout.scan.kernel.tables import Int32s
from logscout.scan.plans import Sample
from logscout.scan.shape_cache import ShapeCache, first_of_each
from logscout.secrets.find import find_secrets
from logscout.secrets.screen import may_be_secret, may_name_secret, may_show_secret

Mask = NDArray[np.bool_]

# A shape with fewer lines than this is not worth trying.
MIN_LINES = 8
# If no name claims any of these in a slot, it claims nothing there that has no capital letter.
_LIKE_SECRETS = ("k7qw3xz9mp2rt5vb8nl4cd6fg1hj0sy", "hunter2", "483920", "9f8e7d6c5b4a3928" * 2)
_WITH_CAPITALS = ("aZ7qW3xK9mP2rT5vB8nL4cD6fG1hJ0sY", "K7QW3XZ9MP2RT5VB")
_ESCAPED_SLOT = re.compile(r"(?:%|\\x?)\0")


class Safety(IntEnum):
    """Of a shape, given that its slots neither are nor name secrets by themselves."""

    UNKNOWN = 0
    WITHOUT_CAPITALS = 1
    WHOLE = 2


@dataclass
class _Known:
    lines: Counter[int] = field(default_factory=Counter)  # By plan.
    safety: dict[int, Safety] = field(default_factory=dict)


_known: weakref.WeakKeyDictionary[ShapeCache, _Known] = weakref.WeakKeyDictionary()


def may_hold_secrets(events: Events, lines: Int32s) -> Mask:
    """For each line, as it is stored or as it is displayed. Unprintable text counts too."""
    reader, suspect = events.cache.reader, np.zeros(len(events), np.bool_)
    if _has_secret_column(reader.rules, reader.layout.columns):
        return np.ones(len(lines), np.bool_)
    safety = _safety_of(events, lines)
    if len(tried := lines[safety > Safety.UNKNOWN]):
        slots = pl.Series(texts_of(events, tried, _slots_of)[0])
        strict = safety[safety > Safety.UNKNOWN] < Safety.WHOLE
        capitals = strict & slots.str.contains("[A-Z]").to_numpy() if strict.any() else False
        suspect[tried] = may_be_secret(slots, reader.rules).to_numpy() | capitals
    if len(others := lines[safety == Safety.UNKNOWN]):
        for some, texts in (
            (others, stored_lines(events, others)),
            displayed_lines(events, others),
        ):
            suspect[some] |= _screened(texts, reader.rules) if len(some) else False
    found: Mask = suspect[lines]
    return found


def _screened(texts: pl.Series, rules: Rules) -> Mask:
    shown = may_show_secret(texts, rules) | texts.str.contains(MESSAGE_AS_NUMBERS)
    return (shown | may_name_secret(texts)).to_numpy()


def _safety_of(events: Events, lines: Int32s) -> NDArray[np.int64]:
    plans, firsts, codes = first_of_each(events.columns.plans[lines])
    known, reader = _known.setdefault(events.cache, _Known()), events.cache.reader
    # A project's rule may turn on text that is partly in a slot and partly not.
    if all(rule.builtin for rule in reader.rules["secret"]):
        known.lines.update(dict(zip(plans, np.bincount(codes).tolist(), strict=True)))
        due = {
            plan: events.sample(line)
            for plan, line in zip(plans, lines[firsts].tolist(), strict=True)
            if plan not in known.safety and known.lines[plan] >= MIN_LINES
        }
        known.safety.update(zip(due, _tried(list(due.values()), reader.rules), strict=True))
    return np.array([known.safety.get(plan, Safety.UNKNOWN) for plan in plans], np.int64)[codes]


def _tried(samples: list[Sample], rules: Rules) -> list[Safety]:
    if not samples:
        return []
    forms = [_forms_of(sample) for sample in samples]
    bare = pl.Series(["\n".join(own).replace("\0", "0") for own in forms])
    safeties = []
    for sample, own, shown, named in zip(
        samples, forms, may_show_secret(bare, rules), may_name_secret(bare), strict=True
    ):
        untraced = (
            sample.record.opaque or sample.slots.too_many or any(map(_ESCAPED_SLOT.search, own))
        )
        if (
            shown
            or untraced
            or find_secrets(sample.slots.line, rules)
            or (named and _claims(own, _LIKE_SECRETS, rules))
        ):
            safeties.append(Safety.UNKNOWN)
        else:
            strict = named and _claims(own, _WITH_CAPITALS, rules)
            safeties.append(Safety.WITHOUT_CAPITALS if strict else Safety.WHOLE)
    return safeties


def _forms_of(sample: Sample) -> set[str]:
    """Its texts, with a NUL in place of each slot but the stamp's."""
    record, slots = sample.record, sample.slots
    stamp = slots.under(record.stamp)
    texts = (whole_line(slots.line), record.whole(), record.message)
    return {
        slots.filled(text, lambda at: slots.text(at) if at in stamp else "\0") for text in texts
    }


def _claims(forms: set[str], likes: tuple[str, ...], rules: Rules) -> bool:
    return any(find_secrets(form.replace("\0", like), rules) for form in forms for like in likes)


def _slots_of(sample: Sample) -> list[str]:
    """All but the stamp's, each between the marks that stand beside it."""
    slots, line = sample.slots, whole_line(sample.slots.line)
    stamp, parts, done = slots.under(sample.record.stamp), [], 0
    for at in (at for at in range(len(slots)) if at not in stamp):
        start, stop = slots.edges[2 * at : 2 * at + 2]
        start -= start > done and line[start - 1] in string.punctuation + " "
        stop += line[stop : stop + 1] in string.punctuation + " "
        parts += [part(line, start, stop)] if start == done else ["\n", part(line, start, stop)]
        done = stop
    return [joined(parts)]


@functools.lru_cache(maxsize=64)
def _has_secret_column(rules: Rules, columns: tuple[str, ...]) -> bool:
    return bool(find_secrets(" ".join(f"{name}={_WITH_CAPITALS[0]}" for name in columns), rules))
