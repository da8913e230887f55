"""Reads the lines that ranking picked, with what belongs around them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import regex

from logscout.evidence.excerpts import Candidate, Excerpter, event_rows
from logscout.evidence.redact import Redactor
from logscout.parse.classify import Line
from logscout.parse.events import MAX_EVENT_LINES
from logscout.parse.templates import CAUSE_MARK
from logscout.rank.suspect import Pick, Suspect
from logscout.summary.line_fetcher import LineFetcher, Row, file_of
from logscout.summary.summary import Summary

LINES_ABOVE = 60
LINES_BELOW = 100
REPORT_LINES = 400
SEARCHED_LINES = 2000
GIST = 0.95
RARE_COUNT = 3
EVENTS_PER_RARITY = 1000  # In a short log, every line is rare.


class Gatherer:
    def __init__(self, summary: Summary, redact: Redactor) -> None:
        self.fetcher = LineFetcher(summary)
        self._summary, self._redact = summary, redact
        totals = summary.cells.group_by("variant").agg(pl.col("count").sum())
        rare = min(1 + int(totals["count"].sum()) // EVENTS_PER_RARITY, RARE_COUNT)
        heads = summary.variants.join(totals, "variant").select(
            head=pl.col("template").str.split(CAUSE_MARK).list.first(),
            rare=pl.col("count").sum().over("pattern") <= rare,
        )
        self._rare = set(heads.filter(pl.col("rare").all().over("head"))["head"])

    def gather(self, suspects: Sequence[Suspect]) -> dict[Suspect, list[Candidate]]:
        found: dict[Suspect, list[Candidate]] = defaultdict(list)
        picks = [(self._found(pick), suspect) for suspect in suspects for pick in suspect.picks]
        held: dict[int, Row] = {}
        for pick, suspect in sorted(picks, key=lambda pair: pair[0].position):
            excerpter = Excerpter(self.fetcher.reader(file_of(pick.position)), self._redact)
            if pick.whole_event:
                found[suspect] += self._around(pick, excerpter)
                continue
            if pick.position not in held:
                held = {
                    row.position: row for row in self.fetcher.around(pick.position, 0, LINES_BELOW)
                }
            row = held[pick.position]
            if row.line.inner:
                found[suspect] += excerpter.event([row], pick.role, pick.weight)
            else:
                found[suspect] += excerpter.single(row, pick.role, pick.weight)
            if pick.role == "hit" and self._summary.catalog.options.context:
                found[suspect] += self._around(pick, excerpter)
        return found

    def alone(self, pick: Pick) -> list[Candidate]:
        excerpter = Excerpter(self.fetcher.reader(file_of(pick.position)), self._redact)
        return excerpter.single(self.fetcher.around(pick.position, 0, 0)[0], pick.role, pick.weight)

    def _found(self, pick: Pick) -> Pick:
        if not pick.holding:
            return pick
        rows = reversed(self.fetcher.around(pick.position, SEARCHED_LINES, 0))
        wanted = (row.position for row in rows if pick.holding.encode() in row.raw)
        return pick._replace(position=next(wanted, pick.position))

    def _around(self, pick: Pick, excerpter: Excerpter) -> list[Candidate]:
        context = self._summary.catalog.options.context
        for reach in (LINES_BELOW, MAX_EVENT_LINES * 2):
            rows = self.fetcher.around(
                pick.position, max(LINES_ABOVE, context or 0), reach + (context or 0)
            )
            at = pick.position - rows[0].position
            event = event_rows(rows[at:])
            if rows[-1].position - event[-1].position > LINES_BELOW // 4:
                break
        above, below = rows[:at], rows[event[-1].position - rows[0].position + 1 :]
        found = excerpter.event(event, pick.role, pick.weight)
        if pick.role == "hit":
            found += self._report(rows[at], excerpter)
        if pick.role == "along":  # Its line and its exception.
            return [line for line in found if line.weight >= GIST * pick.weight]
        if pick.role in ("change", "unusual"):
            return found
        if context is None:
            nearby = excerpter.context(above, event[0], below, self._is_rare)
            return found + [
                replace(candidate, weight=candidate.weight * pick.weight**3) for candidate in nearby
            ]
        for side in (above[::-1], below) if pick.role == "hit" else ():
            for distance, row in enumerate(side[:context]):
                found += excerpter.single(row, "context", 0.75 - 0.2 * distance / context)
        return found

    def _is_rare(self, line: Line) -> bool:
        return line.template in self._rare

    def _report(self, head: Row, excerpter: Excerpter) -> list[Candidate]:
        """The key lines of a kernel report, whose every line is an event by itself."""
        if not (opened := self._summary.catalog.rules["report"].first(head.line.template)):
            return []
        options = opened[0].options
        found: list[Candidate] = []
        for row in self.fetcher.around(head.position, 0, REPORT_LINES)[1:]:
            text = row.raw.decode(errors="replace")
            if options["end"] in text:
                return found + excerpter.single(row, "trace", 0.99)
            if regex.search(options["key"], text):
                found += excerpter.single(row, "trace", 0.9)
        return found
