"""Takes a JSON object, a logfmt line or a row of a table apart into names and values."""

from __future__ import annotations

import csv
import functools
import json
import re
from typing import Any

from logscout.parse.spans import decoded_from, group, joined, part
from logscout.rules.loader import builtin_rules

Members = list[tuple[str, str]]  # Nested names are joined by dots.

MAX_DEPTH = 6
# Numbers stay as written.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_KEY = re.compile(r'\s*"((?:[^"\\]|\\.)*+)"\s*:\s*', re.DOTALL)
_AFTER_VALUE = re.compile(r"\s*([,}\]])\s*")
_EMPTY_OBJECT = re.compile(r"\{\s*\}")
# Wider than JSON's numbers, so that one line with 007 is not read unlike its neighbours.
_BARE = re.compile(r"[-+\w.]+")
_OPEN_LIST = re.compile(r"\[\s*")
_JSON_ESCAPE = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|(?-i:\\u....|\\.)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PAIR = re.compile(r'([\w.@/-]+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))\s*')
_LOGFMT_ESCAPE = re.compile(r'\\(["\\nt])')
_DOUBLED_QUOTE = re.compile('""')
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


@functools.lru_cache(maxsize=4096)
def plain_name(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def names(role: str) -> list[str]:
    found: list[str] = builtin_rules().tables["fields"][role]
    return found


def json_members(text: str) -> Members | None:
    """Raises RecursionError for JSON that is nested past all use."""
    members: Members = []
    try:
        end = _read_object(text, 0, "", members, MAX_DEPTH)
    except ValueError:
        return None
    return None if text[end:].strip() else members


def logfmt_members(text: str) -> Members | None:
    members, position = [], 0
    while match := _PAIR.match(text, position):
        value = group(text, match, 2 if match[2] else 3)
        members.append((group(text, match, 1), unquoted(value) if match[2] else value))
        position = match.end()
    known = {*names("level"), *names("time"), *names("message")}
    is_log = any(plain_name(key) in known and value for key, value in members)
    return members if position == len(text) and len(members) > 1 and is_log else None


def unquoted(value: str) -> str:
    """What stood between a logfmt value's quotes, with its escapes undone."""
    if "\\" not in value:
        return value
    plain = _LOGFMT_ESCAPE.sub(lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), value)
    return decoded_from(value, plain, _LOGFMT_ESCAPE)


def split_row(row: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # A cell beyond the csv module's size limit.
        cells = row.split(delimiter)
    at = 0
    for index, cell in enumerate(cells):
        while row.startswith(" ", at) and not cell.startswith(" "):
            at += 1
        quoted = row.startswith('"', at)
        at, written = at + quoted, cell.replace('"', '""') if quoted else cell
        if not row.startswith(written, at):
            break
        cells[index] = decoded_from(part(row, at, at + len(written)), cell, _DOUBLED_QUOTE)
        at += len(written) + quoted + 1
    return cells


def _read_object(text: str, at: int, prefix: str, members: Members, depth: int) -> int:
    """Returns where the object ends."""
    if empty := _EMPTY_OBJECT.match(text, at):
        return empty.end()
    at += 1
    while key := _KEY.match(text, at):
        name, at = group(text, key, 1), key.end()
        if "\\" in name:
            name = _json_text(name, _JSON.decode(f'"{name}"'))
        name = joined([prefix, name], ".") if prefix else name
        if depth > 1 and text.startswith("{", at):
            at = _read_object(text, at, name, members, depth - 1)
        else:
            value, at = _read_value(text, at, name)
            members.append((name, value))
        if not (after := _AFTER_VALUE.match(text, at)) or after[1] == "]":
            break
        if after[1] == "}":
            return after.end(1)
        at = after.end()
    raise ValueError("not JSON")


def _read_value(text: str, at: int, name: str) -> tuple[str, int]:
    if bare := _BARE.match(text, at):
        return group(text, bare, 0), bare.end()
    value, end = _JSON.raw_decode(text, at)
    if text[at] == '"':
        return _json_text(part(text, at + 1, end - 1), value), end
    if value and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return _read_list(text, at, name, value), end
    return part(text, at, end), end


def _json_text(written: str, decoded: str) -> str:
    """Half of a surrogate pair, as a message that was cut leaves, is no character."""
    whole = decoded if decoded.isascii() else _SURROGATE.sub("\ufffd", decoded)
    return decoded_from(written, whole, _JSON_ESCAPE)


def _read_list(text: str, at: int, name: str, items: list[Any]) -> str:
    if name == "MESSAGE" and all(map(str.isdecimal, items)):
        # journald writes a message that holds control codes as an array of bytes.
        return _COLOUR.sub("", bytes(int(n[:3]) & 255 for n in items).decode(errors="replace"))
    values: list[str] = []
    between = _OPEN_LIST.match(text, at)
    while between and len(values) < len(items):
        value, at = _read_value(text, between.end(), "")
        values.append(value)
        between = _AFTER_VALUE.match(text, at)
    return joined(values, "\n" if plain_name(name) in names("stack") else ",")
