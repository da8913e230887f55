"""What one line says."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from logscout.model import Level
from logscout.parse.spans import Span, first_line, joined, part, replaced, span_of
from logscout.secrets.names import Sound, sound_of

UNIT_MS = {"s": 1000.0, "ms": 1.0, "us": 1e-3, "µs": 1e-3, "ns": 1e-6}
EMPTY = frozenset({"", "-", "null", "nil", "<nil>", "None", "[]", "{}"})
_NEEDS_QUOTES = re.compile(r"[^\w./+=-]")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')


class Role(StrEnum):
    """What a field is to its record. The message, the time and the level are not fields."""

    SERVICE = "service"
    INSTANCE = "instance"  # Which pod, container or host of the service.
    STREAM = "stream"
    TRACE = "trace"
    SPAN = "span"
    METHOD = "method"
    ROUTE = "route"
    STATUS = "status"
    REASON = "reason"
    NAMED = "named"  # Any other that the line gives a name.
    POSITIONAL = "positional"  # A value in a sentence, named after the word before it.


class Field(NamedTuple):
    name: str
    value: str
    role: Role = Role.NAMED
    shown: bool = True  # The record's text has it.

    @property
    def span(self) -> Span | None:
        return span_of(self.value)


@dataclass(slots=True)
class Record:
    """Each text knows its place in the line: see spans.py."""

    text: str  # For showing: the envelopes are off, the program's own header is not.
    message: str  # The header is off too. A trace inside a field follows on further lines.
    level: Level | None = None  # As stated.
    headed: bool = False  # The program itself began an event here.
    announces: bool = False  # It is only a header, and the message follows on other lines.
    continues: bool = False  # Its file's form shows that it is part of the record above.
    stamp: str = ""
    loose_stamp: bool = False  # By its form or place, the stamp could as well be part of a message.
    lacks_message: bool = False  # It has named members, and none was taken for the message.
    repeats: str = ""  # How many events it stands for.
    ditto: bool = False  # They are repeats of the event above.
    day: str = ""  # The date, where a table keeps it apart from the time.
    service: str = ""
    instance: str = ""
    streams: tuple[str, ...] = ()  # Who wrote it. Only lines of one writer form an event.
    thread: str = ""
    trace: str = ""
    span: str = ""
    request: str = ""  # Method and route.
    status: str = ""
    access: bool = False  # The request and its status are all that the line is about.
    duration: str = ""
    unit_ms: float | None = 1.0  # None where the line does not say.
    fields: list[Field] = field(default_factory=list)
    extras: str = ""  # The fields that the text shows after the message.
    # The parser read the digits of these, so lines that differ in them may differ in meaning.
    exact: list[str] = field(default_factory=list)  # By their whole value.
    codes: list[str] = field(default_factory=list)  # By their value, if that is short.
    counts: list[str] = field(default_factory=list)  # By being zero or not.
    opaque: bool = False  # Some of its text cannot be traced to its place in the line.
    # The values that stay in the template, each after the text that leads up to it.
    kept: list[tuple[str, str]] = field(default_factory=list)
    flaw: str = ""  # What could not be read.
    guess: str = ""  # What was assumed.

    def whole_stamp(self) -> str:
        return joined([self.day, self.stamp], " ")

    def header_indent(self) -> str:
        """Taking a header off takes the message's indent with it. The first space is no indent."""
        header = self.text.removesuffix(self.message)
        return header[len(header.rstrip(" \t")) + 1 :] if header != self.text else ""

    def whole(self) -> str:
        """The text with all that it leaves out: its envelope's stamp, its service and fields."""
        stamp = self.stamp if self.stamp not in self.text else ""
        named = self.service and self.service not in self.text
        service = joined(["[", self.service, "]"]) if named else ""
        hidden = pairs_text(f for f in self.fields if not f.shown and f.value != self.service)
        return joined([self.day, stamp, service, extended(self.text, hidden)], " ")

    def hidden_count(self) -> int:
        """The fields that the text leaves out and that say more than its service or its stream."""
        told = {*EMPTY, self.service, "stdout", "stderr"}
        return sum(not field.shown and field.value not in told for field in self.fields)


def numbered(fields: list[Field]) -> Iterator[Field]:
    """A name that comes again gets a number."""
    seen: dict[str, int] = {}
    for one in fields:
        count = seen[one.name] = seen.get(one.name, 0) + 1
        yield one._replace(name=joined([one.name, f"_{count}"])) if count > 1 else one


def pairs_text(fields: Iterable[Field]) -> str:
    return joined((joined([field.name, "=", _quoted(field)]) for field in fields), " ")


def extended(text: str, addition: str, below: Iterable[str] = ()) -> str:
    """The text with an addition to its first line, and further lines below its own."""
    first = first_line(text)
    return joined([joined([first, addition], " "), part(text, len(first) + 1), *below], "\n")


def json_string(text: str) -> str:
    return joined(['"', replaced(text, _NEEDS_ESCAPE, lambda one: json.dumps(one)[1:-1]), '"'])


def _quoted(field: Field) -> str:
    """A secret is quoted so that its end is plain, whatever punctuation it holds."""
    name, value = field.name, field.value
    punctuated = value[:1] not in "[{" and _NEEDS_QUOTES.search(value)
    if punctuated and ((sound_of(name) or 0) >= Sound.TOKEN or name.lower().endswith("value")):
        return json_string(value)
    return joined(['"', value, '"']) if " " in value or "\n" in value or not value else value
