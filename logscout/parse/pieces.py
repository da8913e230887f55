"""Joins the pieces into which a container runtime cuts a long line, a stream at a time."""

from __future__ import annotations

import json
import re
from typing import Any

from logscout.parse.layout import Layout

Numbered = tuple[int, bytes]

PIECE_BYTES = 16_000  # Runtimes cut at 16,384, and colour codes have gone since.
_CRI = re.compile(rb"\S+ (std(?:out|err)) ([FP]) ?(.*)")
_CLIENT_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z ")
_WRITER_FIELDS = ("stream", "source", "container_id", "CONTAINER_ID", "PRIORITY")


def may_hold_pieces(data: bytes, layout: Layout) -> bool:
    match layout.runtime:
        case "cri":
            return b" P " in data
        case "json-file":
            return data.count(b'\\n"') < data.count(b"\n")
        case "driver":
            return b"PARTIAL_MESSAGE" in data or b"partial_message" in data
    return False


def join_pieces(lines: list[bytes], layout: Layout) -> list[Numbered]:
    """Each whole line, with the index of its first piece."""
    return _join_cri(lines) if layout.runtime == "cri" else _join_json(lines, layout)


def _join_cri(lines: list[bytes]) -> list[Numbered]:
    pieces: dict[int, list[bytes]] = {}
    unfinished: dict[bytes, int] = {}
    for index, line in enumerate(lines):
        if not ((unfinished or b" P " in line[:50]) and (cri := _CRI.match(line))):
            pieces[index] = [line]
            continue
        start = unfinished.pop(cri[1], index)
        pieces.setdefault(start, []).append(line if start == index else cri[3])
        if cri[2] == b"P":
            unfinished[cri[1]] = start
    return [(index, b"".join(parts)) for index, parts in pieces.items()]


def _join_json(lines: list[bytes], layout: Layout) -> list[Numbered]:
    whole: dict[int, bytes] = {}
    joined: dict[int, dict[str, Any]] = {}
    unfinished: dict[str, int] = {}
    for index, line in enumerate(lines):
        whole[index] = line = _without_inner_stamps(line) if len(line) > PIECE_BYTES else line
        unended = layout.runtime == "json-file" and b'\\n"' not in line
        suspect = unfinished or unended or len(line) > PIECE_BYTES or b"partial_m" in line.lower()
        if not (suspect and (entry := _entry_of(line))):
            continue
        key = "log" if "log" in entry else "MESSAGE"
        writer, text = repr([entry.get(field) for field in _WRITER_FIELDS]), entry[key]
        start = unfinished.pop(writer, index)
        first = joined.get(start, entry)
        # A short piece with no newline may be the last words of a container that then restarted.
        if start != index and key in first and not _ends_a_run(first, entry):
            first[key] += text
            del whole[index]
        else:
            start = index
        if _goes_on(entry, text, layout):
            unfinished[writer] = start
            joined.setdefault(start, entry)
    for index, entry in joined.items():
        spelled = json.dumps(entry, ensure_ascii=False, separators=(",", ":"))
        whole[index] = spelled.encode(errors="replace")
    return list(whole.items())


def _entry_of(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line) if line.startswith(b"{") else None
    except (ValueError, RecursionError):
        return None
    return entry if entry and isinstance(entry.get("log", entry.get("MESSAGE")), str) else None


def _goes_on(entry: dict[str, Any], text: str, layout: Layout) -> bool:
    """The journald and fluentd drivers say so, and json-file leaves out the newline."""
    if "true" in (entry.get("CONTAINER_PARTIAL_MESSAGE"), entry.get("partial_message")):
        return "true" not in (entry.get("CONTAINER_PARTIAL_LAST"), entry.get("partial_last"))
    long = len(text.encode(errors="replace")) >= PIECE_BYTES
    cut = layout.runtime == "json-file" or long
    return cut and "log" in entry and "stream" in entry and not text.endswith("\n")


def _ends_a_run(first: dict[str, Any], entry: dict[str, Any]) -> bool:
    same_second = str(first.get("time"))[:19] == str(entry.get("time"))[:19]
    return not same_second and len(first.get("log", "").encode(errors="replace")) < PIECE_BYTES


def _without_inner_stamps(line: bytes) -> bytes:
    """`docker logs -t` repeats its stamp wherever the line was cut."""
    if not (first := _CLIENT_STAMP.search(line, 0, 200)):
        return line
    parts, done, at = [], 0, first.end()
    while stamp := _CLIENT_STAMP.search(line, at + PIECE_BYTES, at + 16_384 + len(first[0])):
        parts.append(line[done : stamp.start()])
        done = at = stamp.end()
    return b"".join([*parts, line[done:]])
