"""The export's sink: every event as a row, with its fields and its pattern."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import nanoarrow as na
import numpy as np
import polars as pl

from logscout.evidence.fields import redacted_fields
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Level
from logscout.parse.lines import LineReader
from logscout.parse.record import numbered
from logscout.parse.stamps import Clock
from logscout.query.screening import may_hold_secrets
from logscout.query.texts import stored_lines, texts_of
from logscout.scan.batches import Batch, batches_of
from logscout.scan.events import Events, Reading, read_events
from logscout.scan.kernel.tables import Int32s, Ints
from logscout.scan.plans import Sample
from logscout.scan.workers import run_in_order
from logscout.summary.narrowing import pieces_to_ask
from logscout.summary.period import Period
from logscout.summary.summary import Summary

FIELDS = pl.Map(pl.String, pl.String)
# A cell of two bytes takes forty as a field, so a wide table's chunk is exported in shares.
COLUMNS_A_SHARE, MAX_SHARES = 10, 8


class _Task(NamedTuple):
    batch: Batch
    lines_above: list[int]
    share: int
    shares: int


class _Unredacted(NamedTuple):
    reader: LineReader
    events: pl.DataFrame
    # The rows that may hold a secret, and each one's first line as its file holds it.
    suspects: list[int]
    lines: list[str]


def export_events(summary: Summary, redact: Redactor) -> Iterator[pl.DataFrame]:
    """Frames of file, line, time, level, service, pattern, message and fields, in file order."""
    catalog, scan = summary.catalog, summary.scan
    names = pl.Series([one_line(entry.source.name) for entry in catalog.entries])
    services = {s: one_line(redact(s)) or None for s in summary.variants["service"].unique().sort()}
    facts = summary.keys.join(summary.variants, "variant").select(
        "key",
        "log",
        "pattern",
        level=pl.col("level").replace_strict({int(level): level.label for level in Level}),
        service=pl.col("service").replace_strict(services, return_dtype=pl.String),
    )
    pieces = (p for p in pieces_to_ask(catalog, scan, summary.period) if not p.baseline)
    tasks = (
        _Task(batch, scan.lines_above(batch), share, shares)
        for batch in batches_of(catalog, pieces)
        for shares in [min(len(batch.layout.columns) // COLUMNS_A_SHARE + 1, MAX_SHARES)]
        for share in range(shares)
    )
    work = functools.partial(_export_batch, scan.reading(catalog), summary.period)
    for batch in run_in_order(work, tasks, catalog.options):
        placed = summary.clocks.apply(_redacted(batch, redact), "time")
        yield placed.join(facts, ["key", "log"], "left", maintain_order="left").select(
            file=names.gather(placed["file"]),
            line="line",
            time=pl.when(pl.col("axis") <= Clock.LOCAL).then(
                pl.col("time").cast(pl.Datetime("ms", "UTC"))
            ),
            level="level",
            service="service",
            pattern="pattern",
            message="message",
            fields=pl.col("fields").cast(FIELDS),
        )


def _redacted(batch: _Unredacted, redact: Redactor) -> pl.DataFrame:
    """Here and not in the workers, since placeholders get their numbers in order."""
    events, rows, reader = batch.events, batch.suspects, batch.reader
    if not rows:
        return events
    messages = events["message"].clone()
    messages.scatter(rows, pl.Series(list(map(redact, messages.gather(rows)))))
    changed: list[int] = []
    keys: list[str] = []
    values: list[str] = []
    sizes = []
    for row, line in zip(rows, batch.lines, strict=True):
        if (safe := redacted_fields(line, reader, redact)) is not None:
            changed.append(row)
            sizes.append(len(safe))
            keys += safe
            values += safe.values()
    sources = np.arange(len(events))
    sources[changed] = len(events) + np.arange(len(changed))
    arrays = [na.c_array(texts, na.large_string()) for texts in (keys, values)]
    added = _lists_of(arrays[0], arrays[1], sizes)
    return events.with_columns(
        message=messages, fields=pl.concat([events["fields"], added]).gather(sources)
    )


def _export_batch(reading: Reading, period: Period | None, task: _Task) -> _Unredacted:
    batch, lines_above, share, shares = task
    events = read_events(batch, reading)
    columns, sides = events.columns, period.sides(events) if period else events.own
    is_head = (sides == 1) & (columns.variants != 0)
    is_head &= np.arange(len(events)) * shares // max(len(events), 1) == share
    heads = np.flatnonzero(is_head).astype(np.int32)
    lines = np.flatnonzero(is_head[columns.heads] & (columns.heads >= 0)).astype(np.int32)
    frame = pl.DataFrame(
        {
            "key": columns.variants[heads],
            "log": events.by_line(events.pages["log"])[heads].astype(np.int32),
            "file": events.by_line([piece.file for piece in batch.pieces])[heads],
            "line": events.line_numbers(lines_above)[heads],
            "clock": columns.clocks[heads].astype(np.int8),
            "time": columns.times[heads],
            "message": _messages(events, lines, len(heads)),
            "fields": _fields(events, heads),
        }
    )
    suspect, doubted = np.zeros(len(events), np.bool_), lines[may_hold_secrets(events, lines)]
    suspect[columns.heads[doubted]] = True
    rows = np.flatnonzero(suspect[heads])
    stored = stored_lines(events, heads[rows]).to_list()
    return _Unredacted(events.cache.reader, frame, rows.tolist(), stored)


def _messages(events: Events, lines: Int32s, count: int) -> pl.Series:
    """For each event, its message and the lines that continue it."""
    texts = pl.Series(texts_of(events, lines, _message)[0])
    if len(lines) == count:
        return texts
    heads = events.columns.heads[lines]
    longer = np.zeros(len(events), np.bool_)
    longer[heads[heads != lines]] = True
    parts = pl.DataFrame({"head": heads, "text": texts}).filter(longer[heads])
    by_event = parts.group_by("head", maintain_order=True).agg("text")
    whole = by_event["text"].list.join("\n").str.strip_chars_end()
    return texts.filter(heads == lines).scatter(
        np.flatnonzero(longer[lines[heads == lines]]), whole
    )


def _fields(events: Events, heads: Int32s) -> pl.Series:
    (keys, counts), (values, _) = texts_of(events, heads, _names), texts_of(events, heads, _values)
    return _lists_of(keys, values, counts)


def _lists_of(keys: Any, values: Any, counts: Sequence[int] | Ints) -> pl.Series:
    """From two Arrow arrays: for each event, a list of so many keys and values."""
    pair = na.struct({"key": na.large_string(), "value": na.large_string()})
    pairs = na.c_array_from_buffers(pair, len(keys), [None], 0, children=[keys, values])
    buffers = [None, np.append(0, np.cumsum(counts, dtype=np.int64))]
    return pl.Series(
        na.c_array_from_buffers(na.large_list(pair), len(counts), buffers, 0, children=[pairs])
    )


def _message(sample: Sample) -> list[str]:
    return [sample.record.message or sample.record.text]


def _names(sample: Sample) -> list[str]:
    return [field.name for field in numbered(sample.record.fields)]


def _values(sample: Sample) -> list[str]:
    return [field.value for field in sample.record.fields]
