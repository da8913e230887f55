"""Parses one line of a shape, and notes where in it each value lies."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from logscout.model import Level
from logscout.parse.classify import Line, Part
from logscout.parse.events import describe
from logscout.parse.lines import LineReader
from logscout.parse.record import Record
from logscout.parse.spread import is_marked
from logscout.parse.stamps import read_stamp
from logscout.scan.shapes import NOWHERE

MAX_TELLING = 6
MAX_PROBES = 32
# Marks a shape whose values cannot be found by position: each of its lines is parsed.
OPAQUE_MARK = -2
OPAQUE = [OPAQUE_MARK, *[NOWHERE] * (3 * MAX_TELLING - 1)]
Span = tuple[int, int]
_WORD_REST = re.compile(rb"[A-Za-z0-9]*")
_DIGIT = re.compile(rb"[0-9]")


class Column(IntEnum):
    """A recipe as a row of integers. A span takes two columns: its start and its stop."""

    VARIANT = 0  # Of a line that is an event all by itself.
    LEVEL = 1
    PART = 2
    WRITER = 3
    SERVICE = 4
    DAY = 5
    UNIT_NS = 6
    DURATION = 7
    SECOND = 8
    FRACTION = 9
    STAMP_HEAD = 10  # The stamp up to its seconds, and after them: what lines have in common.
    STAMP_TAIL = 12
    STREAM = 14
    STEP = 16
    TRACE = 18
    MESSAGE = 20
    FLAWED = 22
    SPREAD_MARK = 23
    RECIPE = 24
    END = 25


class Variant(NamedTuple):
    """Events with the same masked text. Variants that differ in one name later form a pattern."""

    service: str
    level: Level
    template: str

    @property
    def key(self) -> int:
        return text_key(f"{self.service}\n{self.level:d}\n{self.template}") | 1


@dataclass(slots=True)
class Recipe:
    line: Line
    variant: Variant
    key: int
    stamp_prefix: str
    flaw: str


def text_key(text: str) -> int:
    """The same in every process and version, unlike polars' hashes."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


@dataclass(slots=True)
class Sample:
    """One line, parsed."""

    raw: bytes
    record: Record
    anchor: Callable[[int], int]
    reader: LineReader

    def telling(self) -> list[int]:
        """The start, stop and is-a-count of each value that tells this shape's lines apart."""
        record, spans = self.record, []
        wanted = [(v, 0) for v in record.exact] + [(v, 1) for v in record.counts]
        for value, is_count in dict.fromkeys(wanted):
            found = self._find(value, lambda parsed: (parsed.exact, parsed.counts))
            if not found:
                return OPAQUE
            spans += [(*self._anchors(span), is_count) for span in found]
        if len(spans) > MAX_TELLING or (
            record.stamp and record.stamp.encode(errors="replace") not in self.raw
        ):
            return OPAQUE
        flat = [number for span in spans for number in span]
        return flat + [NOWHERE] * (3 * MAX_TELLING - len(flat))

    def recipe(self, line: Line) -> tuple[Recipe, list[int]]:
        record = self.record
        variant = Variant(record.service, *describe([line]))
        row, key = [NOWHERE] * Column.END, variant.key
        varying = next((s for s in record.streams if _DIGIT.search(s.encode(errors="replace"))), "")
        prefix = self._place_stamp(row)
        row[Column.VARIANT] = 0 if line.part == Part.BLANK else key
        row[Column.LEVEL], row[Column.PART] = variant.level, line.part
        fixed = [stream for stream in record.streams if stream != varying]
        row[Column.WRITER] = text_key(repr((record.service, fixed))) if record.streams else 0
        row[Column.SERVICE] = text_key(record.service) if record.service else 0
        row[Column.DAY] = text_key(prefix) if prefix else 0
        row[Column.UNIT_NS] = round(record.unit_ms * 1e6)
        if found := self._find(record.duration, lambda parsed: parsed.duration):
            row[Column.DURATION] = self.anchor(found[0][0])
        spans = {
            Column.STREAM: varying,
            Column.STEP: record.span or record.trace,
            Column.TRACE: record.trace,
            Column.MESSAGE: record.message,
        }
        for column, value in spans.items():
            spelled = value.encode(errors="replace")
            if spelled and (start := self.raw.rfind(spelled)) >= 0:
                row[column : column + 2] = self._anchors((start, start + len(spelled)))
        row[Column.SPREAD_MARK] = 1 if is_marked(self.raw) else NOWHERE
        row[Column.FLAWED] = 1 if record.flaw else NOWHERE
        return Recipe(line, variant, key, prefix, record.flaw), row

    def _place_stamp(self, row: list[int]) -> str:
        """Anchor the stamp's parts, and return whatever of it lies elsewhere."""
        record = self.record
        stamp = read_stamp(record.stamp) if record.stamp else None
        if stamp is None:
            return ""
        prefix = f"{record.day} " if record.day else ""
        start = self.raw.find(record.stamp.encode(errors="replace"))
        if start < 0:  # Escaped. The line is opaque, so this recipe serves it alone.
            row[Column.STAMP_HEAD : Column.STAMP_TAIL + 2] = [0] * 4
            return prefix + record.stamp

        def at(index: int) -> int:
            return start + len(record.stamp[:index].encode())

        stop = self._word_end(at(len(record.stamp)))
        varies = [index for index in (stamp.second, stamp.fraction) if index >= 0]
        head, tail = (at(varies[0]), self._word_end(at(stamp.rest))) if varies else (stop, stop)
        row[Column.STAMP_HEAD : Column.STAMP_TAIL + 2] = map(self.anchor, (start, head, tail, stop))
        for column, index in ((Column.SECOND, stamp.second), (Column.FRACTION, stamp.fraction)):
            if index >= 0:
                row[column] = self.anchor(at(index))
        return prefix

    def _find(self, value: str, read: Callable[[Record], object]) -> Sequence[Span]:
        """Where the parser took a value from. If it stands twice, change each and parse again."""
        wanted, raw, spans, at = value.encode(errors="replace"), self.raw, [], -1
        while wanted and (at := raw.find(wanted, at + 1)) >= 0:
            stop = at + len(wanted)
            if not (raw[at - 1 : at].isdigit() or raw[stop : stop + 1].isdigit()):
                spans.append((at, stop))
        if not _DIGIT.search(wanted):  # Full-width digits lie in no slot.
            return []
        if len(spans) <= 1 or len(spans) > MAX_PROBES:
            return spans[:1] if len(spans) == 1 else []
        return [span for span in spans if read(self._with_other_digit(span)) != read(self.record)]

    def _with_other_digit(self, span: Span) -> Record:
        at = max(match.start() for match in _DIGIT.finditer(self.raw, *span))
        digit = b"2" if self.raw[at] == ord("1") else b"1"
        changed = self.raw[:at] + digit + self.raw[at + 1 :]
        return self.reader.read_with_values(changed.decode(errors="replace"))

    def _anchors(self, span: Span) -> tuple[int, int]:
        return self.anchor(span[0]), self.anchor(self._word_end(span[1]))

    def _word_end(self, offset: int) -> int:
        """A slot's length varies, so a span that stops inside one must take the rest of it."""
        inside = self.raw[offset - 1 : offset].isalnum()
        rest = _WORD_REST.match(self.raw, offset) if inside else None
        return rest.end() if rest else offset
