"""Puts each record on a line of its own, where a file spreads or batches them."""

from __future__ import annotations

import csv
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from logscout.parse.layout import Layout
from logscout.parse.lines import CELL_NEWLINE
from logscout.parse.members import names, plain_name
from logscout.parse.pieces import PIECE_BYTES, Numbered, join_pieces, may_hold_pieces

MAX_RECORD_BYTES = 256 << 10
MAX_CELL_LINES = 1000
_JSON_FURNITURE = re.compile(rb'\s*(?:[{}\[\],\s]*$|"[^"]*" ?:)')
_MESSAGE_KEY = re.compile(
    rb'(?i)\s*"(?:message|msg|textPayload|body|log|@message)"|\s*"value": (?!"\d{4}-)'
)
_NEWLINE = CELL_NEWLINE.encode()


def frame_records(
    data: bytes, layout: Layout, from_start: bool
) -> tuple[bytes, list[int] | None, list[str]]:
    """Return the records, the index of each one's line if that is not its own, and losses."""
    losses = []
    if layout.header_line and from_start:
        *titles, data = data.split(b"\n", layout.header_line)
        data = b"\n" * len(titles) + data
    long_lines = _has_long_line(data, PIECE_BYTES)
    partial = long_lines or may_hold_pieces(data, layout)
    open_quotes = _lines_with_open_quotes(data) if layout.delimiter else []
    parted = b"\r" in data
    if not (open_quotes or partial or parted or layout.batched):
        return data, None, []
    lines = data.split(b"\n")[:-1]
    if layout.delimiter:
        records = _join_rows(lines, open_quotes, layout)
    elif layout.indent is not None:
        records = _join_objects(lines, layout.indent.encode(), layout.brackets.encode())
    else:
        records = join_pieces(lines, layout) if partial else list(enumerate(lines))
    if parted:
        records = [(index, part) for index, line in records for part in line.split(b"\r")]
    if layout.batched:
        records = [(index, part) for index, line in records for part in _unbatch(line)]
    if long_lines and any(len(line) > MAX_RECORD_BYTES for _, line in records):
        losses.append(f"a line over {MAX_RECORD_BYTES >> 10} KB long was clipped")
        records = [(index, _clip(line)) for index, line in records]
    indexes = [index for index, _ in records]
    return b"\n".join([*(line for _, line in records), b""]), indexes, losses


def needs_framing(line: bytes, layout: Layout) -> bool:
    """For one line that is not long."""
    open_quote = bool(layout.delimiter) and line.count(b'"') % 2 == 1
    return layout.batched or open_quote or b"\r" in line or may_hold_pieces(line, layout)


def _has_long_line(data: bytes, length: int) -> bool:
    """True for any line of the length, at the cost of a few short searches."""
    step = length // 2
    return any(data.find(b"\n", at, at + step) < 0 for at in range(0, len(data) - step, step))


def _clip(line: bytes) -> bytes:
    if len(line) <= MAX_RECORD_BYTES:
        return line
    kept = line[:MAX_RECORD_BYTES]
    # Half of a secret is no longer recognised as one, so the last word goes too.
    return (kept[:-4096] + kept[-4096:].rpartition(b" ")[0]).decode(errors="ignore").encode()


def _lines_with_open_quotes(data: bytes) -> list[int]:
    text = np.frombuffer(data, np.uint8)
    quotes_above = np.searchsorted(
        np.flatnonzero(text == ord('"')), np.flatnonzero(text == ord("\n"))
    )
    odd: list[int] = np.flatnonzero(np.diff(quotes_above, prepend=0) & 1).tolist()
    return odd


def _join_rows(lines: list[bytes], open_quotes: list[int], layout: Layout) -> list[Numbered]:
    """Join the lines of a row whose quoted cell holds newlines."""
    records: list[Numbered] = []
    done = 0
    for start, end in itertools.pairwise(open_quotes):
        if start < done or end - start > MAX_CELL_LINES:
            continue
        row = _NEWLINE.join(lines[start : end + 1])
        # A stray quote, or the end of a cell that began before this text, opens nothing.
        spans_lines = not _cells_in(lines[start], layout.delimiter)
        cells = _cells_in(row, layout.delimiter)
        if spans_lines and cells and 0 <= len(layout.columns) - cells <= 3:
            records += enumerate(lines[done:start], start=done)
            records.append((start, row))
            done = end + 1
    return records + list(enumerate(lines[done:], start=done))


def _cells_in(row: bytes, delimiter: str) -> int:
    """0 unless it is well formed, with no quote left open."""
    try:
        rows = csv.reader([row.decode()], delimiter=delimiter, skipinitialspace=True, strict=True)
        return len(next(rows))
    except csv.Error:
        return 0


def _join_objects(lines: list[bytes], indent: bytes, brackets: bytes) -> list[Numbered]:
    """Join each record of a pretty-printed document, citing the line that holds its message."""
    opening, closing = brackets[:1], brackets[1:]
    records: list[Numbered] = []
    start = None
    for index, line in enumerate(lines):
        rest = line.removeprefix(indent).rstrip() if line.startswith(indent) else b""
        if start is not None and rest[:1] == closing:
            inside = range(start + 1, index)
            cited = next((at for at in inside if _MESSAGE_KEY.match(lines[at])), start)
            records.append(
                (cited, b"".join([opening, *(lines[at].strip() for at in inside), closing]))
            )
            start = None
        if rest in (opening, b"[{", b"}, {", b"},{", b",{", b", {"):
            start = index
        elif start is None and not _JSON_FURNITURE.match(line):
            records.append((index, line))  # Plain lines between the records.
    if start is not None:  # Cut short, but what there is of it is kept.
        records.append((start, b" ".join(line.strip() for line in lines[start:])))
    return records


def _unbatch(line: bytes) -> list[bytes]:
    """Split a line that holds a whole export, or an OTLP batch, into its records."""
    try:
        found = list(_records_in(json.loads(line), {}))
        return [
            json.dumps(record, ensure_ascii=False).encode(errors="replace") for record in found
        ] or [line]
    except (ValueError, RecursionError):
        return [line]


def _records_in(node: Any, inherited: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if node and isinstance(node, list) and isinstance(row := _plain_value(node), dict):
        yield from _records_in(row, inherited)
    elif isinstance(node, list):
        for item in node:
            yield from _records_in(item, inherited)
    elif isinstance(node, dict):
        own = {plain_name(key) for key, value in node.items() if not isinstance(value, list)}
        message, time, level = (own.intersection(names(r)) for r in ("message", "time", "level"))
        if message or (time and level):
            attributes = _plain_value(node.pop("attributes", []))
            fields = {key: _plain_value(value) for key, value in node.items()}
            yield inherited | fields | (attributes if isinstance(attributes, dict) else {})
            return
        resource = node.get("resource")
        known = _plain_value(resource.get("attributes")) if isinstance(resource, dict) else None
        if isinstance(known, dict) and "service.name" in known:
            inherited = inherited | {"service.name": known["service.name"]}
        for value in node.values():
            if isinstance(value, list | dict) and value is not resource:
                yield from _records_in(value, inherited)


def _plain_value(value: Any) -> Any:
    """Unwrap {"stringValue": x}, and turn a list of keys and values into an object."""
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if key.endswith("Value") or key == "values":
            return _plain_value(inner)
    if isinstance(value, list) and all(isinstance(i, dict) and "value" in i for i in value):
        return {str(i.get("key") or i.get("field")): _plain_value(i["value"]) for i in value}
    return value
