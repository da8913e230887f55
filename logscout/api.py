"""The library's functions. The command line and the MCP server only wrap these."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from logscout.evidence.budget import Budget
from logscout.evidence.redact import Redactor
from logscout.model import Answer, Digest, LogscoutError, Pattern, ScanOptions
from logscout.query import window
from logscout.read.sources.source import SourceChanged
from logscout.render.text import answer_text, digest_text
from logscout.scan.catalog import open_catalog

if TYPE_CHECKING:
    import polars as pl

    from logscout.summary.summary import Summary

# polars' allocator would hold on to freed memory for a second, which in a scan comes to 90 MB.
os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:20,muzzy_decay_ms:0,narenas:1")

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Progress = Callable[[int, int | None], None]  # Bytes of text read, and the total if it is known.


class Logs:
    """A set of logs, opened once. Every question asked of it reaches these files and no others.

    polars is imported by the methods that need it, so that `show` starts at once.
    """

    def __init__(
        self, paths: Paths, options: ScanOptions | None = None, progress: Progress | None = None
    ) -> None:
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.catalog = open_catalog([os.fspath(path) for path in listed], options or ScanOptions())
        self.redact = Redactor(self.catalog.rules, self.catalog.options.redact)
        self._progress = progress

    def digest(self) -> Digest:
        """Reduce the logs to the evidence that fits the budget."""
        try:
            return self._digest()
        except SourceChanged:  # Rotated under us: the new files have line numbers that hold.
            self.catalog = open_catalog(self.catalog.paths, self.catalog.options)
            self.__dict__.pop("summary", None)
            return self._digest()

    def patterns(self) -> tuple[Pattern, ...]:
        from logscout.evidence.overview import Overview
        from logscout.summary.line_fetcher import LineFetcher

        return Overview(self.summary, LineFetcher(self.summary), self.redact).patterns()

    def export(self) -> Iterator[pl.DataFrame]:
        """One row an event, in frames of a chunk each."""
        from logscout.query.export import export_events

        return export_events(self.summary, self.redact)

    def show(self, target: str, budget: int | None = None) -> Answer:
        """FILE:LINE, FILE:LINE-LINE, or the id of a pattern."""
        if place := window.read_place(target):
            file, first, last = place
            index = self.find_file(file)
            return window.show_lines(
                self.catalog, index, first, last, self.redact, self._limit(budget)
            )
        from logscout.query.examples import show_pattern

        return show_pattern(self.summary, target, self.redact, self._limit(budget))

    def search(self, regex: str, budget: int | None = None) -> Answer:
        from logscout.query.matching import check_pattern
        from logscout.query.search import search

        check_pattern(regex)
        return search(self.summary, regex, self.redact, self._limit(budget))

    def trace(self, request_id: str, budget: int | None = None) -> Answer:
        from logscout.query.trace import checked_id, trace

        wanted = checked_id(request_id)
        return trace(self.summary, wanted, self.redact, self._limit(budget))

    def find_file(self, name: str) -> int:
        """Which of these logs a name means: all of it as given, its ending, or its short form."""
        sources = [entry.source for entry in self.catalog.entries]
        name = os.path.normpath(name)
        for tail in (False, True):
            found = [
                index
                for index, source in enumerate(sources)
                if (
                    source.path.endswith(os.sep + name)
                    or ("*" in name and fnmatch.fnmatchcase(source.path, f"*{name.lstrip('.')}"))
                    if tail
                    else name in (source.name, source.path)
                )
            ]
            current = [index for index in found if not self.catalog.entries[index].baseline]
            if len(found := current or found) == 1:
                return found[0]
        if inside := [s.name for s in sources if s.member and s.name.startswith(name + os.sep)]:
            raise LogscoutError(f"{name} holds logs: name one, such as {inside[0]}")
        raise LogscoutError(
            f"{name} {'fits several' if found else 'is not one'} of the scanned logs"
        )

    @cached_property
    def summary(self) -> Summary:
        from logscout.scan.shape_cache import forget_earlier_scans
        from logscout.summary.saved import scan_of
        from logscout.summary.summary import summarize

        forget_earlier_scans()
        sources, report = [entry.source for entry in self.catalog.entries], self._progress
        total = None if any(source.streamed for source in sources) else sum(s.size for s in sources)
        progress = (lambda done: report(done, total)) if report else None
        return summarize(self.catalog, scan_of(self.catalog, progress))

    def _digest(self) -> Digest:
        from logscout.evidence.pack import pack
        from logscout.rank.ranking import rank

        return pack(rank(self.summary), self.summary, self.redact, digest_text)

    def _limit(self, budget: int | None) -> Budget:
        """Going through the options refuses a budget that is too small."""
        options = self.catalog.options
        return Budget(replace(options, budget=budget or options.budget).budget, answer_text)


def scan(paths: Paths, options: ScanOptions | None = None, **settings: Any) -> Digest:
    """Reduce logs to a digest. Keywords are the fields of ScanOptions, such as `budget`."""
    return Logs(paths, replace(options or ScanOptions(), **settings)).digest()
