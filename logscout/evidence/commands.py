"""Writes the commands that show what was left out, so that they run as printed."""

from __future__ import annotations

import os
import shlex

from logscout.evidence.redact import one_line
from logscout.scan.catalog import Catalog

MAX_PATHS_CHARS = 300


def show_lines(catalog: Catalog, file: int, first: int, last: int) -> str:
    source = catalog.entries[file].source
    argument = catalog.shown(source.path) if source.piped else source.name
    return _command(catalog, ["show", f"{_operand(argument)}:{first}-{last}"], whole_scan=False)


def over_all_logs(catalog: Catalog, *words: str) -> str:
    """A command that ends with the scan's own paths, or their folder if a shell listed them all."""
    paths = list(catalog.paths)
    if len(" ".join(paths)) > MAX_PATHS_CHARS:
        paths = [
            catalog.shown(os.path.commonpath([entry.source.path for entry in catalog.entries]))
        ]
    return _command(catalog, [*words, *map(_operand, paths)], whole_scan=True)


def _command(catalog: Catalog, words: list[str], whole_scan: bool) -> str:
    options = catalog.options
    flags = [("--encoding", options.encoding if options.encoding != "utf-8" else None)]
    if whole_scan:
        flags += [("--tz", options.tz), ("--date-order", options.date_order)]
        flags += [("--since", options.since), ("--until", options.until)]
        if words[0] in ("scan", "patterns", "show"):
            flags += [("--baseline", path) for path in options.baseline]
    given = [f"{flag}={value}" for flag, value in flags if value]
    return "logscout " + " ".join(map(_quote, words + given))


def _operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _quote(word: str) -> str:
    if one_line(word) == word:
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"
