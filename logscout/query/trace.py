"""Follows one request across all the logs, in time order."""

from __future__ import annotations

import numpy as np
import polars as pl

from logscout.evidence import commands
from logscout.evidence.budget import Budget
from logscout.evidence.notes import notices_within
from logscout.evidence.redact import Redactor
from logscout.model import Answer, Excerpt, Group, Level, LogscoutError, Omitted, plural
from logscout.notices import Gravity, Notice
from logscout.query.matches import Match, find_matches
from logscout.query.quoting import event_excerpts, matching_line
from logscout.secrets.find import find_secrets
from logscout.summary.summary import Summary

MAX_TRACE_LINES = 3000
MIN_ID_CHARS = 4


def checked_id(given: str) -> str:
    if len(wanted := given.strip()) < MIN_ID_CHARS:
        raise LogscoutError(f"an id needs {MIN_ID_CHARS} characters or more; use search for less")
    return wanted


def trace(summary: Summary, wanted: str, redact: Redactor, budget: Budget) -> Answer:
    catalog = summary.catalog
    edge = [r"(?-u:\b)" * (end.isascii() and end.isalnum()) for end in (wanted[0], wanted[-1])]
    pattern = edge[0] + pl.escape_regex(wanted) + edge[1]
    notices = {*catalog.notices, *summary.scan.losses}
    found: list[Match] = []
    total = 0
    for matches in find_matches(summary, pattern, redact, MAX_TRACE_LINES, whole_events=True):
        total += matches.count
        found += matches.examples
        if total > 100 * MAX_TRACE_LINES:
            raise LogscoutError(
                f"that id is on over {total - 1:,} lines, so it is no one request's: use search"
            )
        del found[MAX_TRACE_LINES:]
    logs, kinds, times = (
        np.array([(m.log, m.clock, m.time) for m in found], np.int64).reshape(-1, 3).T
    )
    if len(set(kinds)) > 1 or (len(set(logs)) > 1 and kinds.any()):
        lined_up = summary.clocks.with_same_moment(logs, kinds, times, catalog.logs)
        kinds, times = lined_up.place(logs, kinds, times)
        notices.update(lined_up.notices)
    order = sorted(
        range(len(found)),
        key=lambda i: (kinds[i], times[i], found[i].file, found[i].rows[0].number),
    )
    lines: list[tuple[int, Excerpt]] = []
    matching = {(match.file, match.rows[0].number) for match in found}
    for match in (found[index] for index in order):
        failing = match.rows[0].line.level >= Level.WARN
        lines.append((0 if failing else 1, matching_line(catalog, match, None, redact)))
        lines += [
            (2, excerpt)
            for excerpt in event_excerpts(catalog, match.file, match.rows, redact, 0.8)
            if excerpt.role == "trace"
            and (excerpt.line == match.rows[0].number or (match.file, excerpt.line) not in matching)
        ]
    by_value = sorted(range(len(lines)), key=lambda index: lines[index][0])
    more = commands.over_all_logs(
        catalog, "trace", f"--budget={budget.tokens * 4}", wanted.lstrip("-")
    )

    if not total and redact.enabled and find_secrets(wanted, catalog.rules):
        notices.add(
            Notice(Gravity.ASSUMED, "", "that looks like a secret, and those are not searched")
        )
    said = notices_within(notices, redact, budget.tokens)

    def build(count: int) -> Answer:
        kept = tuple(lines[index][1] for index in sorted(by_value[:count]))
        left = total - sum(excerpt.role == "hit" for excerpt in kept)
        omitted = Omitted(left, commands=(more,) * (0 < count < len(lines)))
        return Answer(
            f"{plural(total, 'line')} with that id, in time order",
            (Group("", kept),),
            total,
            omitted,
            said,
        )

    return budget.fit(len(lines), build)
