"""Reads logs into an aggregator, and when it is fed them again, only what they have gained."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from logscout.notices import Notice
from logscout.scan import rare_words
from logscout.scan.batches import Batch, Piece, pieces_of
from logscout.scan.catalog import Catalog
from logscout.scan.events import Reading
from logscout.scan.rare_words import Vocabulary
from logscout.scan.shape_cache import Crowded
from logscout.scan.workers import run_in_order
from logscout.summary.aggregator import Aggregator
from logscout.summary.counter import Hints
from logscout.summary.extent import Extent
from logscout.summary.foresight import foresee
from logscout.summary.jobs import all_sides, do_job, jobs_of

Progress = Callable[[int], None]  # Called with the bytes of text read so far.


@dataclass(frozen=True)
class Scan:
    """All that was read, as of one moment."""

    aggregator: Aggregator
    extents: list[Extent]
    vocabulary: Vocabulary | None

    @property
    def text_bytes(self) -> int:
        return sum(chunk.size.bytes for extent in self.extents for chunk in extent.chunks)

    @property
    def notices(self) -> list[Notice]:
        return sorted(
            {n for extent in self.extents for chunk in extent.chunks for n in chunk.notices}
        )

    @property
    def losses(self) -> list[Notice]:
        return [notice for notice in self.notices if notice.gravity.is_loss]

    def lines_above(self, batch: Batch) -> list[int]:
        return [self.extents[piece.file].lines[piece.number] for piece in batch.pieces]

    def is_as_written(self, batch: Batch) -> bool:
        return all(self.extents[p.file].chunks[p.number].size.as_written for p in batch.pieces)

    def reading(self, catalog: Catalog) -> Reading:
        return Reading(catalog.rules, catalog.zone, catalog.options.redact, self.vocabulary)


class Scanner:
    """A file's last chunk is counted apart, since a line or an event in it may be unfinished."""

    def __init__(self) -> None:
        self._whole: Aggregator | None = None
        self._start_over([], None)

    def feed(self, catalog: Catalog, progress: Progress | None = None) -> bool:
        """Catch up with the catalog's files, and say whether there was anything to read."""
        extents = [Extent(entry, catalog.logs[entry.log]) for entry in catalog.entries]
        if (files := self._carry_over(extents, catalog)) is None:
            self._start_over(extents, None)
            files = list(range(len(extents)))
        vocabularies = rare_words.vocabularies_for(catalog)
        may_refuse = True
        while files:
            try:
                self._read(catalog, files, progress, may_refuse)
                break
            except Crowded:
                if rare_words.has_few_shapes(catalog, self._vocabulary):
                    may_refuse = False
                else:
                    self._start_over([Extent(e.entry, e.log) for e in extents], next(vocabularies))
                    files = list(range(len(extents)))
        return bool(files)

    def snapshot(self) -> Scan:
        if self._whole is None:
            self._settled.merged()
            self._whole = self._settled.joined_with(self._tails)
            self._whole.merged()
        return Scan(self._whole, self._extents, self._vocabulary)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_whole": None}  # It is soon made again from its two parts.

    def _start_over(self, extents: list[Extent], vocabulary: Vocabulary | None) -> None:
        self._extents, self._vocabulary = extents, vocabulary
        self._settled, self._tails = Aggregator(), Aggregator()
        self._shapes: set[int] = set()
        # Each a file and a chunk's number: those to count once all records above them are.
        self._unplaced: set[tuple[int, int]] = set()
        self._whole = None

    def _carry_over(self, extents: list[Extent], catalog: Catalog) -> list[int] | None:
        """Keep what still holds, and return the files to read on in. None if nothing holds."""
        places = {extent.key: file for file, extent in enumerate(extents)}
        moved = [places.get(old.key, -1) for old in self._extents]
        if not moved or -1 in moved or moved != sorted(moved):
            return None
        pairs = [(old, extents[file].entry) for old, file in zip(self._extents, moved, strict=True)]
        changed = [(old, entry) for old, entry in pairs if not old.is_unchanged(entry)]
        if not changed and len(moved) == len(extents):
            return []
        if self._vocabulary or not all(
            old.has_only_grown(entry, catalog) for old, entry in changed
        ):
            return None
        grown = {entry.log for _, entry in changed}
        for aggregator in (self._settled, self._tails):
            aggregator.renumber(moved, {old.entry.log: entry.log for old, entry in pairs})
        self._tails.drop_logs(grown)
        for file, (old, entry) in zip(moved, pairs, strict=True):
            extents[file] = old.continued(entry, with_tail=entry.log not in grown)
        self._extents, self._whole = extents, None
        return [
            file
            for file, extent in enumerate(extents)
            if not extent.chunks or (extent.entry.log in grown and not extent.entry.source.streamed)
        ]

    def _read(
        self, catalog: Catalog, files: Iterable[int], progress: Progress | None, may_refuse: bool
    ) -> None:
        reading = Reading(
            catalog.rules, catalog.zone, catalog.options.redact, self._vocabulary, may_refuse
        )
        known = [len(extent.chunks) for extent in self._extents]
        if not any(known):
            self._settled.learn(foresee(catalog, reading))
        pieces = (p for p in pieces_of(catalog, files) if p.number >= known[p.file])
        self._count(catalog, reading, pieces, progress)
        if unplaced := set(self._unplaced):
            again = pieces_of(catalog, sorted({file for file, _ in unplaced}))
            self._count(
                catalog, reading, (p for p in again if (p.file, p.number) in unplaced), None
            )

    def _count(
        self, catalog: Catalog, reading: Reading, pieces: Iterable[Piece], progress: Progress | None
    ) -> None:
        """Whatever stops it, what it has counted stays, and a later call goes on from there."""
        jobs = jobs_of(catalog, pieces, self._extents, self._hints)
        read = Scan(self._settled, self._extents, None).text_bytes
        for done in run_in_order(
            functools.partial(do_job, reading, all_sides), jobs, catalog.options
        ):
            file, number = done.pieces[0]
            done.place(self._extents[file].records[number])
            for (file, number), chunk in zip(done.pieces, done.chunks, strict=True):
                read += chunk.size.bytes
                if number == len(self._extents[file].chunks):
                    self._extents[file].add(chunk)
            if done.counted:
                (self._tails if done.chunks[0].is_tail else self._settled).add(done.counted)
                self._shapes |= done.counted.shapes
                self._unplaced.difference_update(done.pieces)
            else:
                self._unplaced.update(done.pieces)
            if reading.may_refuse and len(self._shapes) > rare_words.MAX_SHAPES:
                raise Crowded
            if progress:
                progress(read)

    def _hints(self) -> Hints:
        self._tails.learn(self._settled.hints)
        return self._tails.hints
