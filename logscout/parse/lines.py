"""Reads one line of any format into a record, taking envelopes off as they come."""

from __future__ import annotations

import contextlib
import re

from logscout.model import Level
from logscout.parse.fields import adopt_stamp, json_fields, logfmt_fields, named, read_fields
from logscout.parse.header import level_words, read_header, syslog_level
from logscout.parse.layout import Layout, split_row
from logscout.parse.names import service_of_pod
from logscout.parse.record import UNIT_MS, Record
from logscout.rules.loader import Rules
from logscout.rules.rule import Rule, RuleSet, TooSlow
from logscout.secrets.find import replace_secrets
from logscout.secrets.names import secret_name_at_end

CELL_NEWLINE = "\x1f"  # Stands for a newline inside a record, which must stay on one line.
MAX_ENVELOPES = 5
# Rules look this far into a line, which bounds the time that one line can take.
READ_CHARS = 2000
LEAD_CHARS = 5
_STARTS_WITH_PAIR = re.compile(r"[\w.@-]+=")
_DIGIT = re.compile(r"[0-9]")


class LineReader:
    def __init__(self, rules: Rules, layout: Layout) -> None:
        self.rules, self.layout = rules, layout

    def read(self, line: str) -> Record:
        text = line.replace(CELL_NEWLINE, "\n")
        try:
            record = self._read_row(line) or self._read_text(text, 0)
        except TooSlow as error:
            record = _read_plain(text)
            record.flaw = f"some lines were read as plain text, since {error}"
        _keep_name_with_secret(record)
        if record.service:
            record.service = service_of_pod(record.service)
            record.exact.append(record.service)
        return record

    def read_with_values(self, line: str) -> Record:
        """Also read what the scan measures: the request, the duration, ids and telling values."""
        record = self.read(line)
        with contextlib.suppress(TooSlow):
            self._read_values(record)
        return record

    def _read_values(self, record: Record) -> None:
        message = record.message[:READ_CHARS]
        first = message.partition("\n")[0]
        for group, value, lead in () if record.status else _values(self.rules["request"], first):
            if not getattr(record, group):
                setattr(record, group, value)
                record.kept += [(lead[-1:], value)] * (group == "status")
        if not record.duration:
            self._read_duration(record, f"{first} {record.fields[:READ_CHARS]}")
        for group, value, _ in _values(self.rules["flow"], record.text[:READ_CHARS]):
            setattr(record, group, getattr(record, group) or value)
        if not record.access and _DIGIT.search(message):
            for group, value, lead in _values(self.rules["telling"], message):
                (record.counts if group == "count" else record.exact).append(value)
                record.kept += [(lead, value)] * (group != "count" or value == "0")
        record.exact = [value for value in (*record.exact, record.status) if _DIGIT.search(value)]

    def _read_row(self, line: str) -> Record | None:
        if not self.layout.delimiter:
            return None
        columns, cells = self.layout.columns, split_row(line, self.layout.delimiter)
        if not any(cells) or tuple(map(str.strip, cells)) == columns:
            return Record("", "")
        if len(cells) < min(len(columns), 3):
            return None
        if len(cells) > len(columns):  # An unquoted delimiter in the last cell.
            cells[len(columns) - 1 :] = [self.layout.delimiter.join(cells[len(columns) - 1 :])]
        values = (cell.replace(CELL_NEWLINE, "\n") for cell in cells)
        fields = named(zip(columns, values, strict=False))
        return read_fields(fields, lambda inner: self._read_text(inner, 1))

    def _read_text(self, text: str, depth: int) -> Record:
        if depth > MAX_ENVELOPES:
            return Record(text, text)
        fields = None
        if text.startswith("{") and text.rstrip().endswith("}"):
            try:
                fields = json_fields(text)
            except RecursionError:
                return Record(text, text, flaw="JSON nested too deeply was read as plain text")
        elif _STARTS_WITH_PAIR.match(text):
            fields = logfmt_fields(text)
        if fields:
            return read_fields(fields, lambda inner: self._read_text(inner, depth + 1))
        first = text[:READ_CHARS].partition("\n")[0]
        if found := self.rules["format"].first(first):
            rule, match = found
            # The rule saw only the start of the text, and a message that ran to its end goes on.
            rest = text[len(first) :]
            groups = match.groupdict("")
            if not rule.builtin:  # Its groups could part a secret from what marks it as one.
                safe = rule.search(replace_secrets(first, self.rules, lambda *_: "[redacted]"))
                groups = safe.groupdict("") if safe else {"message": first}
            return self._read_format(rule, groups, text, rest, depth)
        return _read_plain(text)

    def _read_format(
        self, rule: Rule, groups: dict[str, str], text: str, rest: str, depth: int
    ) -> Record:
        message = groups.get("message", text[: len(text) - len(rest)]) + rest
        if rule.options.get("envelope"):
            record = self._read_text(message, depth + 1)
            if not rule.options.get("unwrap") and record.text == message:
                record.text = text
        else:
            record = Record(text, message, headed=True)
        adopt_stamp(record, groups.get("time", ""))
        if record.level is None:
            record.level = _stated_level(rule, groups, record)
        record.service = record.service or groups.get("service", "")
        record.streams += tuple(filter(None, [groups.get("stream")]))
        record.thread = record.thread or groups.get("thread", "")
        if "status" in groups:
            record.request, record.status = groups.get("request", ""), groups["status"]
            record.access = bool(record.request)
        if groups.get("duration"):
            record.duration = groups["duration"]
            record.unit_ms = UNIT_MS.get(rule.options.get("unit", "ms"), 1.0)
        return record

    def _read_duration(self, record: Record, text: str) -> None:
        if found := self.rules["duration"].first(text):
            value, unit = found[1]["value"], (found[1]["unit"] or "").lower()
            record.duration = value
            record.unit_ms = UNIT_MS.get(unit, 1000.0 if value.startswith("0.") else 1.0)


def _read_plain(text: str) -> Record:
    first = text[:READ_CHARS].partition("\n")[0]
    record = read_header(first)
    record.text, record.message = text, record.message + text[len(first) :]
    return record


def _keep_name_with_secret(record: Record) -> None:
    """In "INFO db.password: x" the name is no logger's, and the message must not lose it."""
    at = record.text.find(record.message[:READ_CHARS])
    if at > 0 and (name := secret_name_at_end(record.text[:at])):
        record.message = name + record.message


def _stated_level(rule: Rule, groups: dict[str, str], record: Record) -> Level | None:
    if (priority := groups.get("priority", "")).isdecimal():
        record.exact.append(priority)
        return syslog_level(int(priority[:3]))
    word = groups.get("level", "")
    if word and (date := groups.get("time", "")[:4]) and record.text.startswith(word + date):
        record.exact.append(word + date)  # klog joins the two, so they vary as one word.
    return level_words().get(rule.options.get("levels", {}).get(word, word).lower())


def _values(rules: RuleSet, text: str) -> list[tuple[str, str, str]]:
    """Each named group's name and value, and the few characters that lead up to it."""
    return [
        (group, value, text[: match.start(group)][-LEAD_CHARS:].rpartition("\n")[2])
        for rule in rules.candidates(text)
        for match in rule.find_all(text)
        for group, value in match.groupdict().items()
        if value and value.isascii()  # The scan reads no digits but 0 to 9.
    ]
