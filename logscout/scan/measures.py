"""Decides which of a record's fields are counted by value, and which are measured as numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from logscout.model import Level
from logscout.parse.record import EMPTY, UNIT_MS, Field, Record, Role, numbered
from logscout.parse.templates import BLANK
from logscout.scan.forks import SHORT_BYTES
from logscout.scan.kernel.tables import MAX_VALUE_BYTES
from logscout.scan.slots import Slots
from logscout.scan.variants import Variant, text_key
from logscout.secrets.names import Sound, sound_of

# A field with more values than this holds ids, and is not counted.
MOST_NAMED, MOST_INSTANCES, MOST_IN_TROUBLE, MOST_IN_SENTENCE = 512, 4096, 64, 16
_UNCOUNTED = frozenset({Role.SERVICE, Role.STREAM, Role.TRACE, Role.SPAN})
_SIZES = {
    prefix + ending: float(base**power)
    for power, prefix in enumerate("kmgt", start=1)
    for ending, base in (("b", 1000), ("ib", 1024), ("i", 1024))
}
_UNITS = {
    **{name: ("ms", scale) for name, scale in UNIT_MS.items()},
    **{name: ("bytes", scale) for name, scale in {**_SIZES, "bytes": 1.0}.items()},
    "%": ("%", 1.0),
}
_NUMBER_FORM = re.compile(r"(-?)\0(?:\.\0)?(?:%|[A-Za-zµ]{1,3})?")
_UNIT_AFTER = re.compile(r" ?(%|[A-Za-zµ]{1,5}\b)")
_NO_MEASURE = re.compile(r"(?:^|[^a-z])(?:[pu]?id|port|version|code)$|Id$|ID$")
_BLANKS = re.compile(r"\0[A-Za-z]*(?:[-.]\0[A-Za-z]*)*")


class FieldName(NamedTuple):
    """What the summary keeps one series of counts or numbers for."""

    service: str
    template: str  # Empty where the name means the same in all of the service's lines.
    name: str
    role: Role
    unit: str = ""
    most_values: int = 0  # 0 for a number.

    @property
    def key(self) -> int:
        return text_key("\n".join(map(str, self)))


class Measure(NamedTuple):
    field: FieldName
    value: str
    span: int
    scale: float = 0.0  # Of a number, and negative if that is.


def measures_of(record: Record, slots: Slots, variant: Variant) -> Iterator[Measure]:
    instance = Field("instance", record.instance, Role.INSTANCE)
    instance = next((f for f in record.fields if f.value is record.instance), instance)
    if record.instance:
        name = FieldName(variant.service, "", str(instance.name), Role.INSTANCE, "", MOST_INSTANCES)
        yield Measure(name, record.instance, slots.span(record.instance))
    for field in numbered(record.fields):
        if field.role in _UNCOUNTED or field.value in EMPTY or field.value is record.instance:
            continue
        if (sound_of(field.name) or 0) < Sound.TOKEN and len(field.value) <= 2 * MAX_VALUE_BYTES:
            yield from _of_field(field, record, slots, variant)


def _of_field(field: Field, record: Record, slots: Slots, variant: Variant) -> Iterator[Measure]:
    name, value, role = field.name, field.value, field.role
    if slots.span(name):  # The key holds a name's short slots, as in "p99", but not its long ones.
        longest = 0 if role == Role.POSITIONAL else SHORT_BYTES
        name = slots.filled(
            name, lambda at: slots.text(at) if len(slots.text(at)) <= longest else BLANK
        )
    name, role, span = str(name), Role.NAMED if role == Role.INSTANCE else role, slots.span(value)
    number = (
        role in (Role.NAMED, Role.POSITIONAL)
        and span
        and len(value) < 32
        and _NUMBER_FORM.fullmatch(slots.form(value))
    )
    if number and not _NO_MEASURE.search(name):
        unit, scale = _unit_of(value, span, record, slots)
        series = FieldName(variant.service, variant.template, name, role, unit)
        yield Measure(series, value, span, -scale if number[1] else scale)
        if unit:
            return
    if role == Role.ROUTE and span:
        value, span = _BLANKS.sub(BLANK, slots.form(value)), 0
    if role != Role.POSITIONAL:
        yield Measure(FieldName(variant.service, "", name, role, "", MOST_NAMED), value, span)
    elif variant.level >= Level.WARN or not number:
        most = MOST_IN_TROUBLE if variant.level >= Level.WARN else MOST_IN_SENTENCE
        yield Measure(
            FieldName(variant.service, variant.template, name, role, "", most), value, span
        )


def _unit_of(value: str, span: int, record: Record, slots: Slots) -> tuple[str, float]:
    """A number's unit, and what to multiply it by to get that."""
    if record.unit_ms and span == slots.span(record.duration):
        return "ms", record.unit_ms
    after = _UNIT_AFTER.match(slots.line, slots.edges[2 * slots.under(value)[-1] + 1])
    if not after:
        return "", 1.0
    # Any letters that touch a number are its unit, but of words after it only those known to be.
    return _UNITS.get(after[1].lower(), (after[1] if after[0] == after[1] else "", 1.0))
