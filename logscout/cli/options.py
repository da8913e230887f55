"""Arguments that several commands share."""

from __future__ import annotations

import os
from typing import Annotated, Any, Literal

from typer import Argument, Option

from logscout.model import UNREDACTED_REPORT, LogscoutError, ScanOptions


def _page_path(name: str | None) -> str | None:
    # In `--html *.log` the first log becomes the page's name, and is then not among the logs.
    if name and not name.lower().endswith((".html", ".htm")) and os.path.isfile(name):
        raise LogscoutError(f"--html would replace {name}: give a name that ends in .html")
    return name


_PATHS = Argument(metavar="PATH...", help="Files, directories, globs, or - for stdin.")
Paths = Annotated[list[str], _PATHS]
OptionalPaths = Annotated[list[str] | None, _PATHS]
Budget = Annotated[int, Option(metavar="TOKENS", help="Print at most this many tokens of text.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Format = Annotated[
    Literal["text", "markdown"],
    Option("--format", metavar="text|markdown", help="Markdown suits a pull request or a ticket."),
]
Html = Annotated[
    str | None,
    Option("--html", metavar="FILE", callback=_page_path, help="Also write a report as one page."),
]
Since = Annotated[
    str | None,
    Option(metavar="TIME", help="From 2025-03-11T09:30, 09:30, or 15m before the logs end."),
]
Until = Annotated[str | None, Option(metavar="TIME", help="Up to this time, written the same way.")]
Zone = Annotated[
    str | None, Option("--tz", metavar="ZONE", help="Zone of stamps that give none: Asia/Tokyo.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="For files that are not UTF-8: shift_jis.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="How to read 01/02/25.")]
Baseline = Annotated[
    list[str] | None, Option(metavar="PATH", help="Logs of a good run or period. Repeatable.")
]
Context = Annotated[
    int | None, Option(metavar="N", help="Show N lines on each side, not a window sized to fit.")
]
Question = Annotated[
    str,
    Option("--question", "-q", metavar="TEXT", help="What you want to know.", show_default=False),
]
NoRedact = Annotated[bool, Option("--no-redact", help="Show secrets. For local viewing only.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Scan on this Dask scheduler.")]


def scan_options(arguments: dict[str, Any]) -> ScanOptions:
    """Take the options of a scan from a command's arguments, which are named the same."""
    given = {
        name: arguments[name]
        for name in ScanOptions.__dataclass_fields__
        if arguments.get(name) is not None
    }
    given["baseline"] = tuple(given.get("baseline", ()))
    return ScanOptions(**given, redact=not arguments.get("no_redact"))


def check_outputs(as_json: bool, form: str, html: str | None, no_redact: bool = False) -> None:
    """Refuse outputs that cannot go together, before any work is done."""
    if as_json and form != "text":
        raise LogscoutError(f"--json and --format {form} both choose the output: give one")
    if no_redact and (html or form != "text"):
        raise LogscoutError(UNREDACTED_REPORT)
