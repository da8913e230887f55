"""Arguments that several commands share."""

from __future__ import annotations

from typing import Annotated, Any

from typer import Argument, Option

from logscout.model import ScanOptions

Paths = Annotated[
    list[str], Argument(metavar="PATH...", help="Files, directories, globs, or - for stdin.")
]
Budget = Annotated[int, Option(metavar="TOKENS", help="Print at most this many tokens of text.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Since = Annotated[
    str | None,
    Option(metavar="TIME", help="From 2025-03-11T09:30, 09:30, or 15m before the logs end."),
]
Until = Annotated[str | None, Option(metavar="TIME", help="Up to this time, written the same way.")]
Zone = Annotated[
    str | None, Option("--tz", metavar="ZONE", help="Zone of stamps that give none: Asia/Tokyo.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="For files that are not UTF-8: shift_jis.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy", help="How to read 01/02/2025.")]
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
