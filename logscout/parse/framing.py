"""Puts each record on a line of its own, where a file spreads or batches them."""

from __future__ import annotations

import csv
import itertools
import re

import numpy as np

from logscout.parse.documents import side_by_side, unbatch
from logscout.parse.joining import (
    NEWLINE,
    OPEN_OBJECT,
    join_elements,
    join_headers,
    join_labelled,
    join_objects,
    join_open_objects,
    join_slow_queries,
    split_counted,
)
from logscout.parse.layout import Layout
from logscout.parse.pieces import PIECE_BYTES, Numbered, join_pieces, may_hold_pieces

MAX_RECORD_BYTES = 256 << 10
MAX_CELL_LINES = 1000
_SIDE_BY_SIDE = re.compile(rb'\} ?\{ ?"')


def frame_records(
    data: bytes, layout: Layout, from_start: bool, keeps_form: bool = False
) -> tuple[bytes, list[int] | None, list[str]]:
    """Return the records, the index of each one's line if that is not its own, and losses.

    With `keeps_form`, only what a runtime or a table's cell cut apart is joined.
    """
    losses = []
    if layout.header_line and from_start and not keeps_form:
        *titles, data = data.split(b"\n", layout.header_line)
        data = b"\n" * len(titles) + data
    long_lines = _has_long_line(data, PIECE_BYTES)
    partial = long_lines or may_hold_pieces(data, layout)
    open_quotes = _lines_with_open_quotes(data) if layout.delimiter else []
    parted = b"\r" in data
    reshaped = not keeps_form and _is_reshaped(data, layout)
    if not (open_quotes or partial or parted or reshaped):
        return data, None, []
    lines = data.split(b"\n")[:-1]
    if layout.delimiter:
        records = _join_rows(lines, open_quotes, layout)
    elif reshaped and layout.indent is not None:
        records = join_objects(lines, layout.indent.encode(), layout.brackets.encode())
    elif reshaped and layout.element:
        records = join_elements(data, layout.element)
    elif reshaped and layout.slow_queries:
        records = join_slow_queries(lines)
    elif reshaped and layout.labelled:
        records = join_labelled(lines, layout.labelled)
    elif reshaped and layout.header_above:
        records = join_headers(lines)
    else:
        records = join_pieces(lines, layout) if partial else list(enumerate(lines))
        records = join_open_objects(records) if reshaped else records
    splits = (
        (parted, lambda line: line.split(b"\r")),
        (reshaped and layout.counted, split_counted),
        (reshaped, lambda line: side_by_side(line) if _SIDE_BY_SIDE.search(line) else [line]),
        (reshaped and layout.batched, unbatch),
    )
    for split in (split for wanted, split in splits if wanted):
        records = [(index, part) for index, line in records for part in split(line)]
    if long_lines and any(len(line) > MAX_RECORD_BYTES for _, line in records):
        losses.append(f"a line over {MAX_RECORD_BYTES >> 10} KB long was clipped")
        records = [(index, _clip(line)) for index, line in records]
    indexes = [index for index, _ in records]
    return b"\n".join([*(line for _, line in records), b""]), indexes, losses


def needs_framing(line: bytes, layout: Layout) -> bool:
    """For one line that is not long."""
    open_quote = bool(layout.delimiter) and line.count(b'"') % 2 == 1
    return (
        open_quote or b"\r" in line or may_hold_pieces(line, layout) or _is_reshaped(line, layout)
    )


def _is_reshaped(data: bytes, layout: Layout) -> bool:
    """Whether some record is not just a line."""
    spread = layout.element or layout.slow_queries or layout.labelled or layout.header_above
    if spread or layout.batched or layout.counted:
        return True
    if layout.delimiter or b"{" not in data:
        return False
    first = b"\n" + data[: data.find(b"\n") + 1]
    return bool(OPEN_OBJECT.match(first) or OPEN_OBJECT.search(data) or _SIDE_BY_SIDE.search(data))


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
        row = NEWLINE.join(lines[start : end + 1])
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
