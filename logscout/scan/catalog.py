"""The files of one scan, each with its layout and the name of the log that it belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from logscout.model import LogscoutError, ScanOptions, plural
from logscout.notices import Gravity, Notice
from logscout.parse.layout import Layout, sniff
from logscout.parse.lines import LineReader
from logscout.parse.names import log_names
from logscout.parse.stamps import read_zone
from logscout.read.archives.names import as_if_unpacked
from logscout.read.sources.discover import STDIN_NAME, discover
from logscout.read.sources.source import Source
from logscout.rules.loader import Rules, load_rules
from logscout.scan.date_order import with_date_orders
from logscout.scan.repeats import find_repeats, opening_of
from logscout.secrets.paths import find_path, hide_path


@dataclass(frozen=True, slots=True)
class Entry:
    source: Source
    layout: Layout
    log: int  # Index into the catalog's logs. The files of a rotated set share one.
    baseline: bool
    repeated_lines: int = 0  # Its first lines, which another file holds too.


@dataclass(frozen=True)
class Catalog:
    entries: tuple[Entry, ...]
    logs: tuple[str, ...]  # Empty where a file has no name of its own.
    paths: tuple[str, ...]  # What the user gave, as a later command would give it.
    notices: tuple[Notice, ...]
    rules: Rules
    zone: tzinfo | None
    options: ScanOptions

    def shown(self, path: str) -> str:
        return _shown(path, self.rules, self.options)


def open_catalog(paths: Sequence[str], options: ScanOptions) -> Catalog:
    rules, zone = load_rules(), read_zone(options.tz) if options.tz else None
    entries: list[Entry] = []
    logs: dict[tuple[bool, str], int] = {}
    notices: list[Notice] = []
    # The baseline goes first, so that a good run kept among the logs is not read as one of them.
    for baseline, arguments in ((True, options.baseline), (False, paths)):
        if baseline and not arguments:
            continue
        taken = {entry.source.path for entry in entries}
        found = _open_files(arguments, taken, rules, options, notices)
        names = log_names([as_if_unpacked(entry.source.name) for entry in found])
        for entry, name in zip(found, names, strict=True):
            is_nameless = entry.source.piped and not entry.source.member
            log = logs.setdefault((baseline, "" if is_nameless else name), len(logs))
            entries.append(replace(entry, log=log, baseline=baseline))
    copies = {entry.source.piped: entry.source.file for entry in entries if entry.source.piped}
    again = tuple(
        copies.get(STDIN_NAME if path == "-" else path) or _shown(path, rules, options)
        for path in paths
    )
    options = replace(options, baseline=tuple(_shown(p, rules, options) for p in options.baseline))
    log_list = tuple(name for _, name in logs)
    return Catalog(tuple(entries), log_list, again, tuple(notices), rules, zone, options)


def _open_files(
    arguments: Sequence[str],
    taken: set[str],
    rules: Rules,
    options: ScanOptions,
    notices: list[Notice],
) -> list[Entry]:
    """The entries that the arguments mean, as yet of no log."""
    skipped: list[Notice] = []
    real = [find_path(argument, rules) for argument in arguments]
    files = [
        (
            replace(source, name=_shown(source.name, rules, options)),
            opening_of(sample),
            LineReader(rules, sniff(sample, options.date_order)),
        )
        for source, sample in discover(real, options.encoding, skipped)
        if source.path not in taken
    ]
    skipped = [n._replace(subject=_shown(n.subject, rules, options)) for n in skipped]
    if not files:
        raise _nothing_to_read([_shown(path, rules, options) for path in real], skipped)
    notices += skipped
    files = with_date_orders(files, notices)
    entries, repeats = [], find_repeats(files)
    for source, _, reader in files:
        if repeat := repeats.get(source):
            what = (
                "all of it is" if repeat.whole else f"its first {plural(repeat.lines, 'line')} are"
            )
            said = f"{what} also in {repeat.original.name}, and counted once"
            notices.append(Notice(Gravity.REMARK, source.name, said))
        if not (repeat and repeat.whole):
            entries.append(Entry(source, reader.layout, 0, False, repeat.lines if repeat else 0))
    return entries


def _shown(path: str, rules: Rules, options: ScanOptions) -> str:
    return hide_path(path, rules) if options.redact else path


def _nothing_to_read(arguments: Sequence[str], skipped: list[Notice]) -> LogscoutError:
    if not skipped:
        return LogscoutError(f"{', '.join(arguments)}: holds no logs to read")
    more = f" ({len(skipped) - 1} more could not be read either)" if len(skipped) > 1 else ""
    return LogscoutError(f"{min(skipped)}{more}")
