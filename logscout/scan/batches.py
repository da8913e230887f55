"""Groups a catalog's chunks into the batches that are read at one go."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from logscout.parse.layout import Layout
from logscout.read.chunks import Chunk, chunks_of
from logscout.scan.catalog import Catalog


class Piece(NamedTuple):
    """A chunk, and where it belongs."""

    file: int
    log: int
    baseline: bool
    number: int  # Among its file's chunks.
    chunk: Chunk
    repeated_lines: int = 0  # Its first lines, which another file holds too.


@dataclass(frozen=True)
class Batch:
    """One chunk of a large file, or many small files of one layout."""

    layout: Layout
    pieces: tuple[Piece, ...]


def pieces_of(catalog: Catalog, files: Iterable[int] | None = None) -> Iterator[Piece]:
    for file in range(len(catalog.entries)) if files is None else files:
        entry = catalog.entries[file]
        repeated = entry.repeated_lines
        for index, chunk in enumerate(chunks_of(entry.source, catalog.options.chunk_bytes)):
            yield Piece(file, entry.log, entry.baseline, index, chunk, repeated)
            repeated = repeated and max(repeated - chunk.read().own.count(b"\n"), 0)


def batches_of(catalog: Catalog, pieces: Iterable[Piece]) -> Iterator[Batch]:
    batch: list[Piece] = []
    layout, filled = Layout(), 0
    for piece in pieces:
        chunk, own_layout = piece.chunk, catalog.entries[piece.file].layout
        length = chunk.stop - chunk.start
        alone = chunk.start or (batch and batch[0].chunk.start)
        if batch and (alone or own_layout != layout or filled + length > chunk.most_bytes):
            yield Batch(layout, tuple(batch))
            batch, filled = [], 0
        batch.append(piece)
        layout, filled = own_layout, filled + length
    if batch:
        yield Batch(layout, tuple(batch))
