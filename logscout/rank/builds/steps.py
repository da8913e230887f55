"""Recognises a build log, and cuts out the steps of it that failed."""

from __future__ import annotations

import bisect
from dataclasses import dataclass, field

import polars as pl

from logscout.model import Level, Symptom
from logscout.parse.stamps import DAY_MS, Clock
from logscout.rank.builds.weights import BUILD_OUTSIDE_STEP
from logscout.rank.suspect import Suspect
from logscout.summary.line_fetcher import LineFetcher, Row, file_of, start_of
from logscout.summary.summary import Summary

MAX_FILES = 12
MAX_STEPS = 3
# Of a longer step, its start and its end are read, and the lines around its first errors.
MAX_STEP_LINES = 30_000
MAX_SCRIPT_LINES = 60
_MARKS = (
    "step",
    "script_end",
    "annotation",
    "command",
    "exit",
    "success",
    "summary",
    "test",
    "test_heading",
    "diagnostic",
    "detail",
)


@dataclass
class Step:
    rows: list[Row]
    marks: list[frozenset[str]]
    failed: bool
    bounded: bool = False  # The runner marked where it starts and ends.
    worth: float = 1.0
    script_end: int = 0  # Its first rows only echo its script.
    title: list[int] = field(default_factory=list)

    def suspect(self, index: int, kind: Symptom, count: int, summary: Summary) -> Suspect:
        """A suspect for one row, named and timed by the event that the row is or lies in."""
        row = self.rows[index]
        events = summary.landmarks
        event = events.row(
            max(events["position"].search_sorted(row.position, "right") - 1, 0), named=True
        )
        axis = event["axis"] if file_of(event["position"]) == file_of(row.position) else Clock.NONE
        level = max(row.line.level, Level.ERROR)
        time = event["time"]
        return Suspect(
            event["pattern"],
            kind,
            (event["variant"],),
            event["service"],
            level,
            row.line.template,
            count,
            axis,
            time,
            time,
            row.position,
        )


def is_build(summary: Summary) -> bool:
    """Most lines come from logs with a build tool's marks, or from untimed logs beside them."""
    marked = matching(summary, "build")
    untimed = pl.col("axis") == Clock.NONE
    latter_half = 2 * pl.col("last") >= pl.col("first").min() + pl.col("last").max()
    is_brief = pl.col("last").max() - pl.col("first").min() < DAY_MS
    logs = (
        summary.cells.filter(~pl.col("before"))
        .group_by("log")
        .agg(
            pl.col("count").sum(),
            # A service's start-up script can look like a build, but no build goes on for days.
            marked=(pl.col("variant").is_in(marked) & (untimed | latter_half & is_brief)).any(),
            untimed=untimed.all(),
        )
    )
    build_like = pl.col("count").filter(pl.col("marked") | pl.col("untimed")).sum()
    return bool(
        logs.select(pl.col("marked").any() & (2 * build_like >= pl.col("count").sum())).item()
    )


def failing_steps(summary: Summary) -> list[Step]:
    fetcher, events = LineFetcher(summary), summary.landmarks
    found = {
        kind: events.filter(pl.col("variant").is_in(matching(summary, kind)))["position"].to_list()
        for kind in ("step", "annotation", "title", "exit")
    }
    errors = events.filter(pl.col("level") >= Level.ERROR)["position"].to_list()
    files = dict.fromkeys(map(file_of, found["annotation"] + found["exit"] + errors))
    steps = []
    for file in sorted(list(files)[:MAX_FILES]):
        low, high = start_of(file), start_of(file) + summary.extents[file].records[-1]
        starts, annotations, titles, failures = (
            [at for at in positions if low <= at < high]
            for positions in (found["step"], found["annotation"], found["title"], errors)
        )
        ends = {[low, *starts][bisect.bisect_right(starts, at)]: at + 1 for at in annotations}
        bounds = list(ends.items())[:MAX_STEPS]
        if not bounds or bounds[0][0] > low:
            stop = bounds[0][0] if bounds else high
            step = _read(fetcher, summary, low, stop, failures)
            # Such a runner would have marked a failure, so errors that it let pass are not one.
            if starts or (not step.failed and any("success" in marks for marks in step.marks)):
                step.failed, step.worth = False, BUILD_OUTSIDE_STEP
            steps.append(step)
        for start, stop in bounds:
            step = _read(fetcher, summary, start, stop, failures)
            step.failed, step.bounded, step.title = True, True, titles[:1]
            if "step" in step.marks[0]:
                heading = step.marks[:MAX_SCRIPT_LINES]
                step.script_end = next((i for i, m in enumerate(heading) if "script_end" in m), 1)
            steps.append(step)
    return steps


def _read(fetcher: LineFetcher, summary: Summary, start: int, stop: int, errors: list[int]) -> Step:
    ranges = [(start, stop)]
    if stop - start > MAX_STEP_LINES:
        tail = stop - MAX_STEP_LINES // 2
        early = [at for at in errors if start <= at < tail][:50]
        ranges = [
            (start, start + MAX_SCRIPT_LINES),
            *((at - 10, at + 60) for at in early),
            (tail, stop),
        ]
    rows: list[Row] = []
    for low, high in ranges:
        rows += fetcher.between(max(low, rows[-1].position + 1 if rows else start), high)
    templates = pl.Series("template", [row.line.template for row in rows], pl.String)
    tests = (pl.col("template").str.contains(summary.catalog.rules[m].any).alias(m) for m in _MARKS)
    named = (pl.when(test).then(pl.lit(mark)) for mark, test in zip(_MARKS, tests, strict=True))
    lists = templates.to_frame().select(pl.concat_list(named).list.drop_nulls()).to_series()
    marks = list(map(frozenset, lists.to_list()))
    outcomes = [
        "success" not in mark
        for mark, row in zip(marks, rows, strict=True)
        if mark & {"success", "exit"} or ("summary" in mark and row.line.level >= Level.ERROR)
    ]
    return Step(rows, marks, failed=bool(outcomes) and outcomes[-1])


def matching(summary: Summary, kind: str) -> list[int]:
    wanted = pl.col("template").str.contains(summary.catalog.rules[kind].any)
    return summary.variants.filter(wanted)["variant"].to_list()
