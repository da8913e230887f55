"""The files of one scan, each with its layout and the name of the log that it belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

from logscout.model import LogscoutError, ScanOptions
from logscout.parse.layout import Layout, sniff
from logscout.parse.names import log_names
from logscout.parse.stamps import read_zone
from logscout.read.discover import STDIN_NAME, discover
from logscout.read.source import Source
from logscout.rules.loader import Rules, load_rules


@dataclass(frozen=True)
class Entry:
    source: Source
    layout: Layout
    log: int  # Index into the catalog's logs. The files of a rotated set share one.
    baseline: bool


@dataclass(frozen=True)
class Catalog:
    entries: tuple[Entry, ...]
    logs: tuple[str, ...]  # Empty where a file has no name of its own.
    paths: tuple[str, ...]  # What the user gave, as a later command would give it.
    skipped: tuple[str, ...]
    rules: Rules
    zone: tzinfo | None
    options: ScanOptions


def open_catalog(paths: Sequence[str], options: ScanOptions) -> Catalog:
    rules, zone = load_rules(), read_zone(options.tz) if options.tz else None
    entries: list[Entry] = []
    logs: dict[tuple[bool, str], int] = {}
    skipped: list[str] = []
    # The baseline goes first, so that a good run kept among the logs is not read as one of them.
    for baseline, arguments in ((True, options.baseline), (False, paths)):
        if baseline and not arguments:
            continue
        passed_over: list[str] = []
        taken = {entry.source.path for entry in entries}
        found = [
            (source, sniff(sample, options.date_order))
            for source, sample in discover(arguments, options.encoding, passed_over)
            if source.path not in taken
        ]
        if not found:
            raise _nothing_to_read(arguments, passed_over)
        skipped += passed_over
        names = log_names([source.name for source, _ in found])
        for (source, layout), name in zip(found, names, strict=True):
            log = logs.setdefault((baseline, "" if source.piped else name), len(logs))
            entries.append(Entry(source, layout, log, baseline))
    copies = {entry.source.name: entry.source.path for entry in entries if entry.source.piped}
    again = tuple(copies.get(STDIN_NAME if path == "-" else path, path) for path in paths)
    log_list = tuple(name for _, name in logs)
    return Catalog(tuple(entries), log_list, again, tuple(skipped), rules, zone, options)


def _nothing_to_read(arguments: Sequence[str], skipped: list[str]) -> LogscoutError:
    if not skipped:
        return LogscoutError(f"{', '.join(arguments)}: holds no logs to read")
    more = f" ({len(skipped) - 1} more could not be read either)" if len(skipped) > 1 else ""
    return LogscoutError(skipped[0] + more)
