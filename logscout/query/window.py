"""Shows a range of one file's lines. It loads no polars, so that it answers at once."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator

from logscout.evidence import commands
from logscout.evidence.budget import Budget
from logscout.evidence.clip import clip
from logscout.evidence.notes import notices_within
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Answer, Excerpt, Group, LogscoutError, Omitted
from logscout.notices import Notice
from logscout.parse.lines import CELL_NEWLINE, LineReader
from logscout.parse.page import Page, read_page
from logscout.parse.record import Record
from logscout.parse.spread import MAX_SPREAD_LINES, safe_window
from logscout.read.index import chunks_with_lines
from logscout.scan.catalog import Catalog

LINES_ABOVE, LINES_BELOW = 10, 30
LINE_CHARS = 600
_PLACE = re.compile(r"(?P<file>.+):(?P<first>\d{1,12})(?:-(?P<last>\d{1,12}))?", re.DOTALL)


def read_place(target: str) -> tuple[str, int, int | None] | None:
    """Split FILE:LINE or FILE:LINE-LINE."""
    if not (match := _PLACE.fullmatch(target)):
        return None
    first, last = int(match["first"]), int(match["last"]) if match["last"] else None
    if first < 1 or (last is not None and last < first):
        raise LogscoutError(f"{target}: lines count from 1, and a range runs from low to high")
    return match["file"], first, last


def show_lines(
    catalog: Catalog,
    file: int,
    first: int,
    last: int | None,
    redact: Redactor,
    budget: Budget,
) -> Answer:
    """One line comes with its surroundings, and a range from its start."""
    options, name = catalog.options, one_line(catalog.entries[file].source.name)
    above, below = (LINES_ABOVE, LINES_BELOW) if options.context is None else (options.context,) * 2
    low, high = (max(first - above, 1), first + below) if last is None else (first, last)
    excerpts: list[Excerpt] = []
    notices: set[Notice] = set()
    unread = False
    for number, record, spans_lines in _records(catalog, file, low, high, first, notices):
        for down, text in enumerate(redact(record.whole()).split("\n")):
            line = number + down * spans_lines
            is_asked = line == first and last in (None, first)  # That one is wanted whole.
            limit = budget.tokens if is_asked else min(LINE_CHARS, budget.tokens)
            excerpts.append(
                Excerpt(
                    name,
                    line,
                    clip(text, limit),
                    "hit" if line == first and last is None else "context",
                )
            )
        if unread := number > first and len(excerpts) > budget.tokens + above:
            break
    by_value = sorted(
        range(len(excerpts)),
        key=lambda i: abs(excerpts[i].line - first) * (2 if excerpts[i].line < first else 1),
    )
    if excerpts and not unread:
        high = max(min(high, excerpts[-1].line), first)  # The file may end sooner.
    total = high - low + 1 if unread else len({excerpt.line for excerpt in excerpts})

    def build(count: int) -> Answer:
        kept = tuple(excerpts[index] for index in sorted(by_value[:count]))
        omitted = Omitted()
        if count < len(excerpts) or unread:
            rest = [excerpts[i].line for i in by_value[count:] if excerpts[i].line > first]
            ends = (min(rest), high) if rest else (low, first)
            omitted = Omitted(
                max(total - len({e.line for e in kept}), 1),
                commands=(commands.show_lines(catalog, file, *ends),),
            )
        return Answer(
            f"lines {low} to {high}",
            (Group("", kept),),
            total,
            omitted,
            notices_within(notices, redact, budget.tokens),
        )

    return budget.fit(len(excerpts), build)


def _records(
    catalog: Catalog, file: int, low: int, high: int, wanted: int, notices: set[Notice]
) -> Iterator[tuple[int, Record, bool]]:
    entry, total = catalog.entries[file], 0
    reader = LineReader(catalog.rules, entry.layout)
    for chunk, start, count in chunks_with_lines(entry.source, catalog.options.chunk_bytes):
        total = start + count - 1
        if count and total >= low:
            page = read_page(chunk, reader)
            notices.update(page.notices)
            own = range(page.first, page.last)
            at = bisect.bisect_left(own, low - start, key=page.line) + page.first
            # The first line may lie inside a record that starts above it.
            inside = (
                start <= low
                and at > 0
                and page.lines is not None
                and (at == len(page) or page.line(at) > low - start)
            )
            stop = bisect.bisect_right(own, high - start, key=page.line) + page.first
            for index, raw in _texts(
                page, range(at - inside, stop), reader, catalog.options.redact
            ):
                yield start + page.line(index), reader.read(raw), CELL_NEWLINE in raw
        if total >= high:
            return
    if total < wanted:
        raise LogscoutError(f"{entry.source.name} has only {total:,} lines")


def _texts(
    page: Page, wanted: range, reader: LineReader, redact: bool
) -> Iterator[tuple[int, str]]:
    """A few at a time, since the budget may end the range long before it ends."""
    for start in wanted[::MAX_SPREAD_LINES]:
        some = range(start, min(start + MAX_SPREAD_LINES, wanted.stop))
        window = safe_window(page, some, reader) if redact else page.window(some)
        yield from ((index, window.text(index - start)) for index in some)
