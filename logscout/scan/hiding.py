"""Hides the secrets that are spread over a chunk's lines, finding their marks in bulk."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from logscout.parse.lines import LineReader
from logscout.parse.page import Page
from logscout.parse.spread import hide_spread_secrets, mark_stems, spread_mark


def lines_of(data: bytes) -> pl.LazyFrame:
    """Columns `index` and `line`."""
    # The empty first line keeps polars from taking the text for a compressed file.
    return pl.scan_lines(b"\n" + data).slice(1).with_row_index()


def marked_lines(data: bytes) -> list[int]:
    lines = pl.Series(data.decode(errors="replace").split("\n"))
    stems = [stem.decode() for stem in mark_stems()]
    named = lines.str.contains_any(stems, ascii_case_insensitive=True).arg_true()
    return (
        named.filter(lines.gather(named).str.contains(spread_mark())).to_list()
        if len(named)
        else []
    )


def without_spread_secrets(page: Page, reader: LineReader) -> Page:
    return replace(page, data=hide_spread_secrets(page.data, reader, marked_lines))
