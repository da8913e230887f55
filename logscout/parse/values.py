"""Finds the values inside a message: its request, duration, ids, codes and fields."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from logscout.model import Level
from logscout.parse.levels import level_words, syslog_level
from logscout.parse.lookup import role_of
from logscout.parse.members import unquoted
from logscout.parse.record import UNIT_MS, Field, Record, Role
from logscout.parse.spans import first_line, group, joined, part, stripped
from logscout.rules.loader import Rules
from logscout.rules.rule import RuleSet

# Rules look this far into a line, which bounds the time that one line can take.
READ_CHARS = 2000
LEAD_CHARS = 5
MAX_MESSAGE_FIELDS = 24
_DIGIT = re.compile("[0-9]")
_NAMED = re.compile(
    r"""(?<![\w.?&/%-]) (?P<name>[A-Za-z_][\w.-]*+) =
        (?: "(?P<double>(?:[^"\\]|\\.)*+)" | '(?P<single>[^']*)'
          | (?P<bare>[^\s,;()\[\]{}"']++) )""",
    re.VERBOSE | re.ASCII,
)
_TOKEN = re.compile(r"-?[A-Za-z0-9/](?:[\w.:/@%+-]*[A-Za-z0-9%])?", re.ASCII)
_VARIES = re.compile("[0-9]|[A-Fa-f]{8}|-[A-Fa-f]{4}-")  # As the scan's slots do.


class Found(NamedTuple):
    group: str
    value: str
    lead: str  # The few characters before it.


def read_values(record: Record, rules: Rules) -> None:
    message = part(record.message, 0, READ_CHARS)
    first = first_line(message)
    for name, value, lead in () if record.status else find_values(rules["request"], first):
        if not getattr(record, name):
            setattr(record, name, value)
            if name == "status":
                record.kept.append((lead[-1:], value))
    with_extras = joined([first, part(record.extras, 0, READ_CHARS)], " ")
    if not record.duration:
        _read_duration(record, with_extras, rules)
    for name, value, _ in find_values(rules["flow"], part(record.text, 0, READ_CHARS)):
        setattr(record, name, getattr(record, name) or value)
    if not record.access and _DIGIT.search(message):
        for name, value, lead in find_values(rules["telling"], message):
            (record.exact if name == "value" else record.counts).append(value)
            if name == "value" or (name == "count" and value == "0"):
                record.kept.append((lead, value))
    record.exact.append(record.status)
    if not record.access:
        _read_result(record, with_extras, rules)
    if ditto := rules["repeat"].first(first):
        record.repeats, record.ditto = group(first, ditto[1], "repeats"), True
        record.streams = ()  # It follows whoever wrote the line above.
    _add_request_fields(record)
    if not record.access:
        record.fields += _fields_in_text(record, first)[:MAX_MESSAGE_FIELDS]
    instances = (field.value for field in record.fields if field.role == Role.INSTANCE)
    record.instance = record.instance or next(instances, "")


def find_values(rules: RuleSet, text: str) -> Iterator[Found]:
    for rule in rules.candidates(text):
        for match in rule.find_all(text):
            for name, value in match.groupdict().items():
                if value and value.isascii():  # The scan reads no digits but 0 to 9.
                    start = match.start(name)
                    lead = text[max(start - LEAD_CHARS, 0) : start].rpartition("\n")[2]
                    yield Found(name, group(text, match, name), lead)


def _read_result(record: Record, text: str, rules: Rules) -> None:
    """A result in a product's own code stands in for a level, and outranks a plain "info"."""
    if record.level not in (None, Level.INFO) or not (found := rules["result"].first(text)):
        return
    rule, match = found
    if "priority" in match.re.groupindex:
        record.exact.append(priority := group(text, match, "priority"))
        record.level = syslog_level(int(priority))
    else:
        record.level = level_words()[rule.options["level"]]


def _read_duration(record: Record, text: str, rules: Rules) -> None:
    if (found := rules["duration"].first(text)) and found[1]["value"].isascii():
        record.duration = group(text, found[1], "value")
        record.unit_ms = UNIT_MS.get((found[1]["unit"] or "").lower())


def _add_request_fields(record: Record) -> None:
    if not (record.request or record.status):
        return
    space = record.request.find(" ")
    route = stripped(part(record.request, space + 1), '"')
    route = part(route, len("path=") if route.startswith("path=") else 0)
    route = stripped(part(route, 0, route.find("?") if "?" in route else None), '"')
    parts = {Role.METHOD: part(record.request, 0, space), Role.ROUTE: route}
    known = {field.role for field in record.fields}
    for role, value in (*parts.items(), (Role.STATUS, record.status)):
        if value and role not in known:
            record.fields.append(Field(role.value, value, role))


def _fields_in_text(record: Record, message: str) -> list[Field]:
    """Each name=value, and then the other values of the message."""
    taken = [span for field in record.fields if (span := field.span)]
    found: list[Field] = []

    def add(field: Field) -> None:
        span = field.span
        if span and not any(start <= span[0] < stop for start, stop in taken):
            taken.append(span)
            found.append(field)

    text = first_line(record.text, READ_CHARS)
    for match in _NAMED.finditer(text) if "=" in text else ():
        name, value = group(text, match, "name"), group(text, match, match.lastgroup or 0)
        value = stripped(value, ".:", left=False) if match["bare"] else unquoted(value)
        add(Field(name, value, role_of(name)))
    word = "value"
    for match in _TOKEN.finditer(message):
        if not _VARIES.search(match[0]):
            word = group(message, match, 0) if match[0][0].isalpha() else word
        elif not message.startswith("=", match.end()):
            add(Field(word, group(message, match, 0), Role.POSITIONAL))
    return found
