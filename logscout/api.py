"""The library's functions. The command line and the MCP server only wrap these."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from logscout.evidence.redact import Redactor
from logscout.model import Answer, Digest, LogscoutError, Pattern, ScanOptions
from logscout.query import window
from logscout.read.sources.source import SourceChanged
from logscout.render.text import answer_text, digest_text
from logscout.scan.catalog import Catalog, open_catalog

if TYPE_CHECKING:
    import polars as pl

    from logscout.summary.clocks import Clocks
    from logscout.summary.period import Period
    from logscout.summary.summary import Summary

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
        catalog = self._with_budget(budget)
        if place := window.read_place(target):
            file, first, last = place
            return window.show_lines(
                catalog, self.find_file(file), first, last, self.redact, answer_text
            )
        from logscout.query.queries import show_pattern

        return show_pattern(
            replace(self.summary, catalog=catalog), target, self.redact, answer_text
        )

    def search(self, regex: str, budget: int | None = None) -> Answer:
        from logscout.query.queries import search

        return search(self._with_budget(budget), regex, self._period, self.redact, answer_text)

    def trace(self, request_id: str, budget: int | None = None) -> Answer:
        from logscout.query.queries import trace

        return trace(
            self._with_budget(budget),
            request_id,
            self._period,
            self._clocks,
            self.redact,
            answer_text,
        )

    def find_file(self, name: str) -> int:
        """Which of these logs a name means: all of it as it was given, or its unique ending."""
        sources = [entry.source for entry in self.catalog.entries]
        name = os.path.normpath(name)
        for tail in (False, True):
            found = [
                index
                for index, source in enumerate(sources)
                if (
                    source.path.endswith(os.sep + name)
                    if tail
                    else name in (source.name, source.path)
                )
            ]
            current = [index for index in found if not self.catalog.entries[index].baseline]
            if len(found := current or found) == 1:
                return found[0]
        raise LogscoutError(
            f"{name} {'fits several' if found else 'is not one'} of the scanned logs"
        )

    @cached_property
    def summary(self) -> Summary:
        from logscout.summary.summary import summarize

        sources, report = [entry.source for entry in self.catalog.entries], self._progress
        total = None if any(source.streamed for source in sources) else sum(s.size for s in sources)
        return summarize(self.catalog, (lambda done: report(done, total)) if report else None)

    def _digest(self) -> Digest:
        from logscout.evidence.pack import pack
        from logscout.rank.ranking import rank

        return pack(rank(self.summary), self.summary, self.redact, digest_text)

    @cached_property
    def _period(self) -> Period | None:
        from logscout.summary.scanner import period_of

        return self.summary.period if "summary" in self.__dict__ else period_of(self.catalog)

    def _clocks(self) -> Clocks:
        from logscout.summary.scanner import survey

        return self.summary.clocks if "summary" in self.__dict__ else survey(self.catalog)

    def _with_budget(self, budget: int | None) -> Catalog:
        options = self.catalog.options
        return replace(self.catalog, options=replace(options, budget=budget or options.budget))


def scan(paths: Paths, options: ScanOptions | None = None, **settings: Any) -> Digest:
    """Reduce logs to a digest. Keywords are the fields of ScanOptions, such as `budget`."""
    return Logs(paths, replace(options or ScanOptions(), **settings)).digest()
