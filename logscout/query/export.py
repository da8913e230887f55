"""Every event of the logs as a row, with the pattern that the scan gave it."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np
import polars as pl

from logscout.evidence.redact import Redactor, one_line
from logscout.model import Level
from logscout.parse.lines import LineReader
from logscout.parse.page import read_page
from logscout.parse.stamps import Clock
from logscout.scan.blocks import writers_of
from logscout.scan.extract import RECORD_BITS, Events, Reading, extract_events
from logscout.scan.jobs import Job, jobs_of, run_in_order
from logscout.scan.recipes import Column
from logscout.secrets.screen import secret_screen
from logscout.summary.period import Period
from logscout.summary.scanner import reading_of
from logscout.summary.summary import Summary


def export_events(summary: Summary, redact: Redactor) -> Iterator[pl.DataFrame]:
    """Frames of file, line, time, level, service, pattern and message, in file order."""
    catalog = summary.catalog
    work = functools.partial(_export_job, reading_of(catalog), summary.period)
    names = pl.Series([one_line(entry.source.name) for entry in catalog.entries])
    services = {s: one_line(redact(s)) or None for s in summary.variants["service"].unique().sort()}
    facts = summary.keys.join(summary.variants, "variant").select(
        "key",
        "log",
        "pattern",
        level=pl.col("level").replace_strict({int(level): level.label for level in Level}),
        service=pl.col("service").replace_strict(services, return_dtype=pl.String),
    )
    worth_a_look = secret_screen(catalog.rules)  # It also matches whatever is unprintable.
    lines_above = np.zeros(len(names), np.int64)
    for events, sizes in run_in_order(work, jobs_of(catalog), catalog.options):
        messages = events["message"].clone()
        if len(unsafe := messages.str.contains(worth_a_look).arg_true()):
            messages.scatter(unsafe, pl.Series(list(map(redact, messages.gather(unsafe)))))
        placed = summary.clocks.apply(events, "time")
        yield placed.join(facts, ["key", "log"], "left", maintain_order="left").select(
            file=names.gather(events["file"]),
            line=pl.col("line") + lines_above[events["file"].to_numpy()],
            time=pl.when(pl.col("axis") <= Clock.LOCAL).then(
                pl.col("time").cast(pl.Datetime("ms", "UTC"))
            ),
            level="level",
            service="service",
            pattern="pattern",
            message=messages,
        )
        for file, lines in sizes:
            lines_above[file] += lines


def _export_job(
    reading: Reading, period: Period | None, job: Job
) -> tuple[pl.DataFrame, list[tuple[int, int]]]:
    reader = LineReader(reading.rules, job.layout)
    pages = [read_page(piece.chunk, reader) for piece in job.pieces]
    events = extract_events(job, pages, reading)
    columns = period.select(events.columns) if period else events.columns
    numbers = np.concatenate([page.line_numbers() for page in pages]) + 1
    frame = pl.DataFrame(columns).with_columns(
        key="variant",
        file=pl.col("position") // (1 << RECORD_BITS),
        line=numbers[columns["head"]],
        message=_messages(events, reader).gather(columns["head"]),
    )
    sizes = [(piece.file, page.line_count) for piece, page in zip(job.pieces, pages, strict=True)]
    return frame.filter(~pl.col("before")), sizes


def _messages(events: Events, reader: LineReader) -> pl.Series:
    """For each line that starts an event, its message and the lines that continue it."""
    data, shapes, readings = events.data, events.shapes, events.readings
    starts, stops = shapes.starts[:-1].copy(), shapes.starts[1:] - 1
    sliced = (readings[Column.MESSAGE] >= 0) | (starts == stops)
    if (lines := readings.having(Column.MESSAGE)) is not None:
        starts[lines], stops[lines] = (
            shapes.locate(lines, readings.anchors(lines, Column.MESSAGE + end)) for end in (0, 1)
        )
    texts = [
        data[a:b].decode(errors="replace")
        for a, b in zip(starts.tolist(), stops.tolist(), strict=True)
    ]
    for line in np.flatnonzero(~sliced).tolist():
        record = reader.read(texts[line])
        texts[line] = record.message or record.text
    head = pl.when("starts_event").then("line").forward_fill().over("writer")
    writers = writers_of(shapes, readings, events.pieces)
    frame = pl.DataFrame({"starts_event": events.starts_event, "writer": writers}).with_row_index(
        "line"
    )
    continuing = frame.with_columns(head=head).filter(~pl.col("starts_event")).drop_nulls()
    for first, rest in continuing.group_by("head").agg("line").rows():
        texts[first] = "\n".join([texts[first], *(texts[line] for line in rest)]).rstrip()
    return pl.Series(texts, dtype=pl.String)
