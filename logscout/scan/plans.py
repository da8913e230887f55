"""Turns one parsed line into the plan by which the kernel reads every line like it."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

from logscout.model import Level
from logscout.parse.classify import Line, Part
from logscout.parse.events import MAX_HELD, holds_open
from logscout.parse.lines import LineReader
from logscout.parse.page import is_tidy
from logscout.parse.record import Record
from logscout.parse.spans import part, span_of
from logscout.parse.stamps import place_in_stamp
from logscout.scan.kernel.tables import Flag
from logscout.scan.shapes import Shapes
from logscout.scan.slots import Slots, Spelling
from logscout.scan.variants import Variant, text_key


@dataclass
class Sample:
    """The line that stands for all lines with its key."""

    raw: bytes
    slots: Slots
    record: Record

    @staticmethod
    def of(shapes: Shapes, line: int, reader: LineReader) -> Sample:
        raw = shapes.line(line)
        text = raw.decode()
        return Sample(raw, Slots(text, shapes.edges(line)), reader.read_with_values(text))

    def rare_words(self) -> set[str]:
        return set(filter(str.isalpha, map(self.slots.text, range(len(self.slots)))))

    @functools.cached_property
    def stamp(self) -> Spelling:
        return self.slots.spelling(self.record.whole_stamp())


def plan_of(
    sample: Sample, line: Line, variant: Variant, reader: LineReader, marks_secret: bool
) -> dict[str, Any]:
    """The columns of a PLAN, but for those that point into other tables."""
    record, slots = sample.record, sample.slots
    step = slots.span(record.span or record.trace)
    stream = next(filter(None, map(slots.span, record.streams)), 0)
    flags = {
        Flag.UNTIDY: not is_tidy(sample.raw, reader.layout),
        Flag.MARKS_SECRET: marks_secret,
        Flag.FLAWED: record.flaw or record.guess,
        Flag.HAS_WRITER: record.streams,
        Flag.HAS_ID: step,
        Flag.CHANGE: is_change(line, variant),
        Flag.REPEATS: record.repeats,
    }
    plan = {
        "flags": sum(flag.value for flag, holds in flags.items() if holds),
        "level": variant.level,
        "part": line.part,
        "variant": 0 if line.part == Part.BLANK else variant.key,
        "meaning": hash((line, variant.service)),
        "holds": _lines_held(line),
        "repeats": slots.span(record.repeats),
        "duration": slots.span(record.duration),
        "unit_ms": record.unit_ms or 0.0,
        "has_unit": record.unit_ms is not None,
        "stream": stream,
        "service": text_key(variant.service) if step else 0,
        "step": step,
        "trace": slots.span(record.trace),
    }
    if record.streams:
        fixed = list(map(slots.form, record.streams))
        plan["writer"] = text_key(repr((variant.service, fixed)))
    return plan | _stamp_columns(sample)


def is_change(head: Line, variant: Variant) -> bool:
    return head.change and variant.level < Level.ERROR


def _lines_held(line: Line) -> int:
    """How many lines with headers may be of its event, or -1 if it may be of the one above."""
    if holds_open(line):
        return MAX_HELD
    return 1 if line.headed and line.announces else -line.exception


def _stamp_columns(sample: Sample) -> dict[str, int]:
    record, slots = sample.record, sample.slots
    if not (place := record.stamp and place_in_stamp(record.stamp)):
        return {}
    start, stop = place
    seconds = span_of(part(record.stamp, start, start + 1))
    literals = "".join(literal for literal, _ in sample.stamp)
    return {
        "stamp_key": text_key(literals) | 1,
        "stamp": slots.span(record.stamp),
        "day": slots.span(record.day),
        "seconds": slots.from_place(seconds[0], record.stamp) if seconds else 0,
        "seconds_digits": 2 if stop > start else 0,
    }
