"""Reads one line of any format into a record, taking envelopes off as they come."""

from __future__ import annotations

import contextlib
import re

from logscout.model import Level
from logscout.parse.fields import adopt_stamp, read_fields
from logscout.parse.header import read_header
from logscout.parse.layout import Layout, declared_columns
from logscout.parse.levels import level_words, syslog_level
from logscout.parse.lookup import role_of
from logscout.parse.markup import xml_members
from logscout.parse.members import Members, json_members, logfmt_members, split_row
from logscout.parse.names import service_of_pod
from logscout.parse.prefixes import Prefix, client_stamp, find_prefix
from logscout.parse.record import EMPTY, UNIT_MS, Field, Record, Role
from logscout.parse.spans import decoded_from, first_line, group, joined, part, stripped, whole_line
from logscout.parse.values import READ_CHARS, read_values
from logscout.rules.loader import Rules
from logscout.rules.rule import Rule, TooSlow
from logscout.secrets.find import find_secrets
from logscout.secrets.names import secret_name_at_end

CELL_NEWLINE = "\x1f"  # Stands for a newline inside a record, which must stay on one line.
MAX_ENVELOPES = 5
_STARTS_WITH_PAIR = re.compile(r"[\w.@-]+=")
_CELL_NEWLINE = re.compile(CELL_NEWLINE)
# A format's groups with these names are parts of the record. Any other is a field.
_PARTS = frozenset(
    {"message", "time", "date", "level", "priority", "thread", "request", "status", "labels"}
)
_TWO_WORDS = re.compile(r"[^\W\d_]{2} [^\W\d_]{2}")
_LABEL = re.compile(r'([\w.]+)="((?:[^"\\]|\\.)*)"')
_OTHER_COLUMNS = "its columns change at a later #Fields line: split the file there"


class LineReader:
    def __init__(self, rules: Rules, layout: Layout) -> None:
        self.rules, self.layout = rules, layout

    def read(self, line: str) -> Record:
        line = whole_line(line)
        text = _with_newlines(line)
        if self.layout.margin and text.startswith(self.layout.margin):
            text = part(text, len(self.layout.margin))
        try:
            record = self._read_row(line) or self._read_text(text, 0, self.layout.dated)
        except TooSlow as error:
            record = _read_plain(text)
            record.flaw = f"some lines were read as plain text, since {error}"
        if self.layout.paragraphs:
            record = _in_paragraph(record, text)
        _keep_name_with_secret(record)
        if named := stripped(record.service):
            record.service = part(named, 0, len(service_of_pod(named)))
            record.exact.append(record.service)
            if not record.instance and record.service != named.removesuffix(".service"):
                record.instance = named
        return record

    def read_with_values(self, line: str) -> Record:
        """Also read what lies inside the message."""
        record = self.read(line)
        with contextlib.suppress(TooSlow):
            read_values(record, self.rules)
        return record

    def _read_row(self, line: str) -> Record | None:
        if not self.layout.delimiter:
            return None
        if self.layout.commented and line.startswith("#"):
            changed = declared_columns(line) not in ((), self.layout.columns)
            return Record("", "", flaw=_OTHER_COLUMNS if changed else "")
        columns, cells = self.layout.columns, split_row(line, self.layout.delimiter)
        if not any(cells) or tuple(map(str.strip, cells)) == columns:
            return Record("", "")
        if len(cells) < min(len(columns), 3):
            return None
        if len(cells) > len(columns):  # An unquoted delimiter in the last cell.
            cells[len(columns) - 1 :] = [joined(cells[len(columns) - 1 :], self.layout.delimiter)]
        members = list(zip(columns, map(_with_newlines, cells), strict=False))
        return self._read_members(members, 0)

    def _read_text(self, text: str, depth: int, timed: bool) -> Record:
        """`timed` says that an envelope or the file's headers tell the time."""
        if depth > MAX_ENVELOPES:
            return Record(text, text)
        try:
            members = _members_of(text)
        except RecursionError:
            return Record(text, text, flaw="JSON nested too deeply was read as plain text")
        first = first_line(text, READ_CHARS)
        found = None if members else self.rules["format"].first(first)
        if not (members or found) and _STARTS_WITH_PAIR.match(text):
            members = logfmt_members(text)
        if members and any(value not in EMPTY for _, value in members):
            record = self._read_members(members, depth)
            if timed and record.lacks_message and record.level is None and not record.status:
                return Record(text, text)  # Some data that a program printed.
            return record
        if not found:
            return self._read_unnamed(text, first, depth, timed)
        rule, match = found
        seen = first
        if not rule.builtin:  # Its groups could part a secret from what marks it as one.
            seen = self._without_secrets(first)
            if not (safe := rule.search(seen)):
                return self._read_format(rule, {"message": text}, text, depth, timed)
            match = safe
        groups = {name: group(seen, match, name) for name in match.re.groupindex}
        # The rule saw only the start of the text, and a message that ran to its end goes on.
        groups["message"] = joined([groups.get("message", first), part(text, len(first))])
        return self._read_format(rule, groups, text, depth, timed)

    def _read_members(self, members: Members, depth: int) -> Record:
        return read_fields(
            members, lambda inner: self._read_text(inner, depth + 1, True), self.layout.scale
        )

    def _read_unnamed(self, text: str, first: str, depth: int, timed: bool) -> Record:
        """A line of no known format: a record behind a prefix, or a header and its message."""
        if (prefix := find_prefix(first)) and (inner := self._behind(prefix, text, depth, timed)):
            return inner
        record = _read_plain(text)
        if record.level is None and timed and record.loose_stamp:
            return Record(text, text)
        if record.level == Level.INFO:  # A supervisor says that of whatever its child prints.
            relayed = read_header(first_line(record.message, READ_CHARS))
            if relayed.stamp and relayed.level is not None:
                record.level = max(relayed.level, Level.INFO)
        if prefix := client_stamp(first):
            inner = self._behind(prefix, text, depth, timed)
            if inner and (inner.level is not None or record.level is None):
                return inner
        return record

    def _behind(self, prefix: Prefix, text: str, depth: int, timed: bool) -> Record | None:
        rest = part(text, prefix.end)
        record = self._read_text(rest, depth + 1, timed or bool(prefix.stamp))
        structured = rest.startswith("{") or bool(_STARTS_WITH_PAIR.match(rest))
        if not prefix.admits(record, structured):
            return None
        if shown := record.text == rest and not prefix.is_stamp:
            record.text = text
        adopt_stamp(record, prefix.stamp)
        prefix.label(record, shown)
        return record

    def _read_format(
        self, rule: Rule, groups: dict[str, str], text: str, depth: int, timed: bool
    ) -> Record:
        message = groups["message"]
        if rule.options.get("envelope"):
            record = self._read_text(message, depth + 1, timed or bool(groups.get("time")))
            if not rule.options.get("unwrap") and record.text == message:
                record.text = text
        else:
            continues = rule.options.get("indents") and message.startswith((" ", "\t"))
            record = Record(text, message, headed=not continues)
            record.announces = bool(rule.options.get("announces"))
        record.day = record.day or groups.get("date", "")
        adopt_stamp(record, groups.get("time", ""))
        if record.level is None:
            record.level = _stated_level(rule, groups, record)
        record.service = record.service or groups.get("service", "")
        record.streams += tuple(filter(None, [groups.get("stream")]))
        record.thread = record.thread or groups.get("thread", "")
        record.repeats = record.repeats or groups.get("repeats", "")
        if "status" in groups:
            record.request, record.status = groups.get("request", ""), groups["status"]
            record.access = bool(record.request)
        if groups.get("duration"):
            record.duration = groups["duration"]
            record.unit_ms = UNIT_MS.get(rule.options.get("unit", "ms"), 1.0)
        _add_groups(record, groups, shown=record.text == text)
        _add_labels(record, groups.get("labels", ""), shown=record.text == text)
        return record

    def _without_secrets(self, text: str) -> str:
        parts, done = [], 0
        for start, stop, _ in find_secrets(text, self.rules):
            parts += [part(text, done, start), "[redacted]"]
            done = stop
        return joined([*parts, part(text, done)])


def _in_paragraph(record: Record, text: str) -> Record:
    if not record.stamp or record.loose_stamp:
        return Record(text, text, continues=True)
    record.announces = not _TWO_WORDS.search(record.message, 0, READ_CHARS)
    return record


def _members_of(text: str) -> Members | None:
    if text.startswith("{") and text.rstrip().endswith("}"):
        return json_members(text)
    return xml_members(text) if text.startswith("<") else None


def _with_newlines(text: str) -> str:
    if CELL_NEWLINE not in text:
        return text
    return decoded_from(text, text.replace(CELL_NEWLINE, "\n"), _CELL_NEWLINE)


def _read_plain(text: str) -> Record:
    first = first_line(text, READ_CHARS)
    record = read_header(first)
    record.text, record.message = text, joined([record.message, part(text, len(first))])
    return record


def _add_groups(record: Record, groups: dict[str, str], shown: bool) -> None:
    """A stream that is made of other groups is no field of its own."""
    named = {n: value for n, value in groups.items() if n not in _PARTS and value not in EMPTY}
    if any(value in named.get("stream", "") for name, value in named.items() if name != "stream"):
        del named["stream"]
    for name, value in named.items():
        _add_field(record, name, value, shown)


def _add_labels(record: Record, labels: str, shown: bool) -> None:
    """They are written as {app="api", pod="api-0"}."""
    for label in _LABEL.finditer(labels):
        name, value = group(labels, label, 1), group(labels, label, 2)
        if _add_field(record, name, value, shown) == Role.SERVICE:
            record.service = record.service or value


def _add_field(record: Record, name: str, value: str, shown: bool) -> Role:
    record.fields.append(Field(name, value, role := role_of(name), shown))
    if role == Role.INSTANCE:
        record.instance = record.instance or value
    return role


def _keep_name_with_secret(record: Record) -> None:
    """In "INFO db.password: x" the name is no logger's, and the message must not lose it."""
    at = record.text.find(record.message[:READ_CHARS])
    if at > 0 and (name := secret_name_at_end(record.text[:at])):
        record.message = joined([part(record.text, at - len(name), at), record.message])


def _stated_level(rule: Rule, groups: dict[str, str], record: Record) -> Level | None:
    if (priority := groups.get("priority", "")).isdecimal():
        record.exact.append(priority)
        return syslog_level(int(priority[:3]))
    word = groups.get("level", "")
    record.exact.append(word)  # klog's letter shares a word with the date.
    named = rule.options.get("levels", {}).get(word, rule.options.get("level", word))
    return level_words().get(named.lower())
