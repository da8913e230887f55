"""Reads a record made of named fields: a JSON object, a logfmt line or a row of a table."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from logscout.model import Level
from logscout.parse.header import level_words, syslog_level
from logscout.parse.record import Record
from logscout.parse.stamps import Clock, read_stamp
from logscout.rules.loader import builtin_rules
from logscout.secrets.names import Sound, sound_of

Fields = dict[str, tuple[str, str]]  # By plain name: the key as written, and the value.

MAX_DEPTH = 6
MAX_EXTRA_FIELDS = 14
_EMPTY = frozenset({"", "-", "null", "nil", "<nil>", "None", "[]", "{}"})
_PAIR = re.compile(r'([\w.@/-]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))\s*')
_ESCAPE = re.compile(r'\\(["\\nt])')
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_POSTGRES_PARTS = ("detail", "hint", "context", "statement", "query")
# Numbers stay as written, since the scan looks for them in the line.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)


@functools.lru_cache(maxsize=4096)
def plain_name(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def names(role: str) -> list[str]:
    found: list[str] = builtin_rules().tables["fields"][role]
    return found


def named(pairs: Iterable[tuple[str, str]]) -> Fields:
    fields: Fields = {}
    for key, value in pairs:
        if value not in _EMPTY:
            # journald's _MESSAGE-like twins and repeated columns must not replace the first.
            fields.setdefault(plain_name(key), (key, value))
    return fields


def json_fields(text: str) -> Fields | None:
    """Raises RecursionError for JSON that is nested past all use."""
    try:
        content = _JSON.decode(text)
    except ValueError:
        return None
    pairs: list[tuple[str, str]] = []
    _flatten("", content, pairs, MAX_DEPTH)
    return named(pairs) if isinstance(content, dict) else None


def logfmt_fields(text: str) -> Fields | None:
    pairs, position = [], 0
    while match := _PAIR.match(text, position):
        quoted = match[2] and _ESCAPE.sub(
            lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), match[2]
        )
        pairs.append((match[1], quoted or match[3] or ""))
        position = match.end()
    fields = named(pairs)
    known = any(name in fields for role in ("level", "time", "message") for name in names(role))
    return fields if position == len(text) and len(pairs) > 1 and known else None


def read_fields(fields: Fields, read_inner: Callable[[str], Record]) -> Record:
    """Build a record from the fields. The message may itself be a line of any format."""
    relayed = _level_is_the_collectors(fields)
    journal = "realtimetimestamp" in fields
    key, message = _take(fields, "message")
    record = read_inner(message.rstrip("\r\n"))
    level = _take_level(fields, record)
    if level is not None and not relayed and not (record.headed and record.level is not None):
        record.level = level
        record.headed = record.headed or not (journal or key in names("wrapped"))
        record.text = f"{level.name} {record.text}".rstrip()
    _take_time(fields, record)
    record.streams += tuple(fields[name][1] for name in names("stream") if name in fields)
    record.service = record.service or _take(fields, "service")[1]
    record.span = _take(fields, "span")[1] or record.span
    record.trace = _peek(fields, "trace") or record.trace
    _read_request(fields, record)
    stacks = [_stack(name, fields.pop(name)[1]) for name in names("stack") if name in fields]
    reasons = [fields.pop(name) for name in names("reason") if name in fields]
    reason = _pairs(pair for pair in reasons if not any(pair[1] in stack for stack in stacks))
    hidden = {*names("clutter"), *names("stream"), *names("service"), *names("time")}
    extra = [pair for name, pair in fields.items() if name not in hidden and pair[0][:1] != "_"]
    others = _pairs(
        [pair for pair in extra if not pair[0].startswith(_PLUMBING)][:MAX_EXTRA_FIELDS]
    )
    if not (record.message or record.request or stacks or reason):
        reason, others = others, ""
    record.fields = f"{record.fields} {others}".strip()
    record.message = _extend(record.message, reason, stacks)
    record.text = _extend(record.text, f"{reason} {others}".strip(), stacks)
    return record


_PLUMBING = ("logging.googleapis.com/", "kubernetes.", "resource.", "labels.", "agent.", "ecs.")


def _flatten(key: str, value: Any, pairs: list[tuple[str, str]], depth: int) -> None:
    if isinstance(value, str):
        pairs.append((key, value))
    elif isinstance(value, dict) and depth:
        for name, inner in value.items():
            _flatten(f"{key}.{name}" if key else name, inner, pairs, depth - 1)
    elif key == "MESSAGE" and isinstance(value, list) and all(str(n).isdecimal() for n in value):
        # journald writes a message that holds control codes as an array of bytes.
        decoded = bytes(int(n[:3]) & 255 for n in value).decode(errors="replace")
        pairs.append((key, _COLOUR.sub("", decoded)))
    elif isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        pairs.append((key, ("\n" if plain_name(key) in names("stack") else ",").join(value)))
    else:
        pairs.append((key, json.dumps(value, ensure_ascii=False)))


def _take(fields: Fields, role: str) -> tuple[str, str]:
    name = next((name for name in names(role) if name in fields), "")
    return name, fields.pop(name, ("", ""))[1]


def _peek(fields: Fields, role: str) -> str:
    return next((fields[name][1] for name in names(role) if name in fields), "")


def _level_is_the_collectors(fields: Fields) -> bool:
    """Cloud Logging stamps all of stderr ERROR, and journald all of a service's output info."""
    from_stderr = fields.get("logname", ("", ""))[1].endswith("stderr")
    return from_stderr or fields.get("transport", ("", ""))[1] == "stdout"


def _take_level(fields: Fields, record: Record) -> Level | None:
    for name in names("level"):
        value = fields.get(name, ("", ""))[1].strip()
        level = level_words().get(value.lower(), Level.INFO if value == "LOG" else None)
        if name == "s" and len(value) == 1:  # MongoDB
            level = {"F": Level.FATAL, "E": Level.ERROR, "W": Level.WARN}.get(value, Level.INFO)
        elif value.isdecimal() and len(value) < 4 and name not in ("status", "s"):
            level = _numeric_level(name, int(value))
            record.exact.append(value)
        # A "status" of "failed" describes the job, and "success" says nothing of the line.
        if level is not None and not (name == "status" and level < Level.WARN and value != "info"):
            del fields[name]
            return level
    return None


def _numeric_level(name: str, number: int) -> Level | None:
    if name == "severitynumber":  # OpenTelemetry: four numbers to a level, from TRACE at 1.
        return Level(min(max(number - 5, 0) // 4, Level.FATAL)) if number else None
    if number < 8:
        return syslog_level(number)
    if number >= 100:  # Monolog and Cloud Logging
        return Level(min(number // 100 - 1, Level.FATAL))
    return Level(min(max(number // 10 - 2, 0), Level.FATAL))  # pino and bunyan


def _take_time(fields: Fields, record: Record) -> None:
    for name in names("time"):
        value = fields.get(name, ("", ""))[1].strip()
        if stamp := value and read_stamp(value):
            day = fields.get("date", fields.get("日付", ("", "")))[1].strip()
            if stamp.clock == Clock.TIME_OF_DAY and day:
                record.stamp, record.day = value, day
                record.exact.append(day)
            else:
                adopt_stamp(record, value)
            return
    unread = [fields[name] for name in names("time")[:2] if name in fields]
    if unread and not record.stamp and unread[0][1][:1].isdigit():
        record.flaw = f"the {unread[0][0][:20]} field is in no known form, so times are missing"


def adopt_stamp(record: Record, outer: str) -> None:
    """An envelope's stamp wins unless the line inside says more."""
    theirs, ours = read_stamp(outer), read_stamp(record.stamp)
    if theirs and not (ours and ours.clock < theirs.clock):
        record.stamp = outer


def _read_request(fields: Fields, record: Record) -> None:
    status, method, route = (_peek(fields, role) for role in ("status", "method", "route"))
    if len(status) == 3 and status.isdecimal() and "100" <= status < "600":
        record.status = status
        if route and not record.request:
            record.request = f"{method} {route}".strip()
            record.access = not record.message


def _stack(name: str, value: str) -> str:
    return f"{name.upper()}:  {value}" if name in _POSTGRES_PARTS else value.strip("\r\n")


def _pairs(pairs: Iterable[tuple[str, str]]) -> str:
    return " ".join(f"{key}={_spelled(key, value)}" for key, value in pairs)


def _spelled(key: str, value: str) -> str:
    """A secret is quoted so that its end is plain, whatever punctuation it holds."""
    may_be_secret = (sound_of(key) or 0) >= Sound.TOKEN or key.lower().endswith("value")
    if may_be_secret and value[0] not in "[{" and re.search(r"""[^\w./+=-]""", value):
        return json.dumps(value, ensure_ascii=False)
    return f'"{value}"' if " " in value or "\n" in value else value


def _extend(text: str, addition: str, stacks: list[str]) -> str:
    first, newline, rest = text.partition("\n")
    lines = [f"{first} {addition}".lstrip() if addition else first] + ([rest] if newline else [])
    return "\n".join(filter(None, lines + stacks))
