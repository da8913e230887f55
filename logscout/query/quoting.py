"""Turns what a follow-up found into excerpts."""

from __future__ import annotations

import contextlib

import regex

from logscout.evidence.clip import clip
from logscout.evidence.excerpts import Excerpter
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Excerpt
from logscout.parse.lines import LineReader
from logscout.query.matches import Match
from logscout.scan.catalog import Catalog
from logscout.summary.line_fetcher import Row

LINE_CHARS = 360


def event_excerpts(
    catalog: Catalog, file: int, rows: list[Row], redact: Redactor, least: float
) -> list[Excerpt]:
    entry = catalog.entries[file]
    candidates = Excerpter(LineReader(catalog.rules, entry.layout), redact).event(rows, "hit", 1.0)
    name = one_line(entry.source.name)
    return [
        Excerpt(name, c.number, c.text, c.role)
        for c in candidates
        if c.weight >= least or c.role == "hit"
    ]


def matching_line(catalog: Catalog, match: Match, pattern: str | None, redact: Redactor) -> Excerpt:
    """Of a record that embeds a trace, the line that matched, clipped around the match."""
    entry, row = catalog.entries[match.file], match.rows[0]
    raw = row.raw.decode(errors="replace")
    reader = LineReader(catalog.rules, entry.layout)
    text, focus = redact(reader.read(raw).whole()), None
    if pattern:
        with contextlib.suppress(regex.error, TimeoutError):
            found = regex.search(pattern, text, regex.MULTILINE, timeout=0.05)
            if not found:  # It matched the line as its file spells it.
                whole = redact(redact.stored(raw, reader))
                text = whole if (found := regex.search(pattern, whole, timeout=0.05)) else text
            focus = found.start() if found else None
    start = text.rfind("\n", 0, focus or 0) + 1
    line = text[start:].partition("\n")[0]
    return Excerpt(
        one_line(entry.source.name),
        row.number,
        clip(line, LINE_CHARS, focus and focus - start),
        "hit",
    )
