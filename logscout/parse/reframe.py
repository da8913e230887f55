"""Puts each record on a line of its own, where a file spreads or batches them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from logscout.parse.fields import names, plain_name
from logscout.parse.layout import Layout, split_row
from logscout.parse.lines import CELL_NEWLINE

Numbered = tuple[int, bytes]

MAX_RECORD_BYTES = 256 << 10
MAX_CELL_LINES = 1000
# These are looked for in the text's first part only, since each search costs a pass over it.
_SAMPLE_BYTES = 8 << 10
_BATCH = re.compile(
    rb'\s*(?:\[\s*\{"|\{\s*"resourceLogs"|\{.{0,600}?"(?:events|logEvents|records|entries|logs)": ?\[\s*\{)'
)
_CRI = re.compile(rb"(\S+ (std(?:out|err)) )([FP]) ?(.*)")
_DOCKER_PARTIAL = re.compile(rb'\{"log":"(.{16000,})(?<!\\n)","stream":"(\w+)".*')
_MESSAGE_KEY = re.compile(rb'(?i)\s*"(?:message|msg|textPayload|body|log|@message)"')
_NEWLINE = CELL_NEWLINE.encode()


def reframe(
    data: bytes, layout: Layout, from_start: bool
) -> tuple[bytes, list[int] | None, list[str]]:
    """Return the records, the index of each one's line if that is not its own, and notices."""
    head, notices = data[:_SAMPLE_BYTES], []
    long_lines = _has_long_line(data, 16000)
    partial = (b"Z stdout " in head or b" stderr " in head or b" stdout F" in head) and (
        b"t P " in data or b"r P " in data
    )
    batched = any(map(_BATCH.match, head.split(b"\n", 4)[:4]))
    if not (layout.delimiter or layout.indent is not None or long_lines or partial or batched):
        return data, None, []
    lines = data.split(b"\n")[:-1]
    if layout.delimiter:
        if from_start:
            lines[: layout.header_line] = [b""] * min(layout.header_line, len(lines))
        records = _join_rows(lines, layout)
    elif layout.indent is not None:
        records = _join_objects(lines, layout.indent.encode())
    else:
        records = _join_partials(lines) if partial or long_lines else list(enumerate(lines))
    if batched or long_lines or layout.indent is not None:
        records = [(index, part) for index, line in records for part in _unbatch(line)]
    if long_lines and any(len(line) > MAX_RECORD_BYTES for _, line in records):
        notices.append(f"a line over {MAX_RECORD_BYTES >> 10} KB long was clipped")
        records = [(index, _clip(line)) for index, line in records]
    indexes = [index for index, _ in records]
    return b"\n".join([*(line for _, line in records), b""]), indexes, notices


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


def _join_rows(lines: list[bytes], layout: Layout) -> list[Numbered]:
    """Join the lines of a row whose quoted cell holds newlines."""
    open_quotes = [index for index, line in enumerate(lines) if line.count(b'"') & 1]
    records: list[Numbered] = []
    done = 0
    for start, end in zip(open_quotes, open_quotes[1:], strict=False):
        if start < done or end - start > MAX_CELL_LINES:
            continue
        opening = split_row(lines[start].decode() + CELL_NEWLINE, layout.delimiter)
        row = _NEWLINE.join(lines[start : end + 1])
        cells = split_row(row.decode(), layout.delimiter)
        # A stray quote, or the end of a cell that began before this text, opens nothing.
        if len(cells) >= len(opening) and -3 <= len(cells) - len(layout.columns) <= 0 < (
            cells[len(opening) - 1].count(CELL_NEWLINE)
        ):
            records += enumerate(lines[done:start], start=done)
            records.append((start, row))
            done = end + 1
    return records + list(enumerate(lines[done:], start=done))


def _join_objects(lines: list[bytes], indent: bytes) -> list[Numbered]:
    """Join each object of a pretty-printed document, citing the line that holds its message."""
    records: list[Numbered] = []
    start = None
    for index, line in enumerate(lines):
        if not line.startswith(indent):
            continue
        rest = line[len(indent) :].rstrip()
        if start is not None and rest[:1] == b"}":
            inside = range(start + 1, index)
            cited = next((at for at in inside if _MESSAGE_KEY.match(lines[at])), start)
            records.append((cited, b"{%s}" % b"".join(lines[at].strip() for at in inside)))
            start = None
        if rest in (b"{", b"[{", b"}, {", b"},{"):
            start = index
        elif start is None and not indent and rest[:1] not in b'}[]" \t':
            records.append((index, line))  # Plain lines between the objects.
    return records


def _join_partials(lines: list[bytes]) -> list[Numbered]:
    """Join what a container runtime cut at 16 KB, a stream at a time."""
    pieces: dict[int, list[bytes]] = {}
    unfinished: dict[bytes, int] = {}
    for index, line in enumerate(lines):
        if (unfinished or b" P " in line[:50]) and (cri := _CRI.match(line)):
            stream, more = cri[2], cri[3] == b"P"
            opening, going_on = line, cri[4]
        elif line.startswith(b'{"log":"') and (unfinished or len(line) > 16000):
            cut = _DOCKER_PARTIAL.fullmatch(line)
            stream, more = b"stderr" if b'"stream":"stderr"' in line[-80:] else b"stdout", bool(cut)
            going_on = cut[1] if cut else line[len(b'{"log":"') :]
            opening = b'{"log":"' + going_on
        else:
            pieces[index] = [line]
            continue
        start = unfinished.pop(stream, index)
        pieces.setdefault(start, []).append(opening if start == index else going_on)
        if more:
            unfinished[stream] = start
    return [(index, b"".join(parts)) for index, parts in pieces.items()]


def _unbatch(line: bytes) -> list[bytes]:
    """Split a line that holds a whole export, or an OTLP batch, into its records."""
    if b'Value"' not in line and not _BATCH.match(line):
        return [line]
    try:
        found = list(_records_in(json.loads(line), {}))
        return [
            json.dumps(record, ensure_ascii=False).encode(errors="replace") for record in found
        ] or [line]
    except (ValueError, RecursionError):
        return [line]


def _records_in(node: Any, inherited: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if isinstance(node, list):
        for item in node:
            yield from _records_in(item, inherited)
    elif isinstance(node, dict):
        own = {plain_name(key) for key, value in node.items() if not isinstance(value, list)}
        if own.intersection(names("message")):
            attributes = _otlp_value(node.pop("attributes", []))
            fields = {key: _otlp_value(value) for key, value in node.items()}
            yield inherited | fields | (attributes if isinstance(attributes, dict) else {})
            return
        resource = node.get("resource")
        known = _otlp_value(resource.get("attributes")) if isinstance(resource, dict) else None
        if isinstance(known, dict) and "service.name" in known:
            inherited = inherited | {"service.name": known["service.name"]}
        for value in node.values():
            if isinstance(value, list):
                yield from _records_in(value, inherited)


def _otlp_value(value: Any) -> Any:
    """Unwrap {"stringValue": x}, and turn a list of keys and values into an object."""
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if key.endswith("Value") or key == "values":
            return _otlp_value(inner)
    if isinstance(value, list) and all(isinstance(i, dict) and "key" in i for i in value):
        return {str(item["key"]): _otlp_value(item.get("value")) for item in value}
    return value
