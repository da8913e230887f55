"""What a scan remembers of each file: where its chunks start, and how to tell that it only grew."""

from __future__ import annotations

from dataclasses import dataclass, field

from zlib_ng import zlib_ng

from logscout.notices import Notice
from logscout.read.chunks import OVERLAP_BYTES, Chunk, chunk_size
from logscout.scan.catalog import Catalog, Entry
from logscout.scan.events import Size
from logscout.scan.understanding import Tally
from logscout.scan.workers import run_in_order

_STEP_BYTES = 256 << 10


@dataclass(frozen=True, slots=True)
class ChunkFacts:
    size: Size
    times: tuple[int, int] | None  # The least and the greatest, as stamped.
    notices: tuple[Notice, ...]
    is_tail: bool
    depends_on_file: bool
    understood: Tally


@dataclass(slots=True)
class Extent:
    entry: Entry
    log: str
    chunks: list[ChunkFacts] = field(default_factory=list)
    # Above each chunk, and then the file's totals.
    lines: list[int] = field(default_factory=lambda: [0])
    records: list[int] = field(default_factory=lambda: [0])
    reframed: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        return self.entry.source.path, self.entry.source.name, self.entry.baseline, self.log

    def add(self, chunk: ChunkFacts) -> None:
        self.chunks.append(chunk)
        self.lines.append(self.lines[-1] + chunk.size.lines)
        self.records.append(self.records[-1] + chunk.size.records)
        self.reframed |= chunk.size.reframed

    def continued(self, entry: Entry, with_tail: bool) -> Extent:
        extent = Extent(entry, self.log)
        for chunk in self.chunks:
            if with_tail or not chunk.is_tail:
                extent.add(chunk)
        return extent

    def is_unchanged(self, entry: Entry) -> bool:
        same = entry.source.written is not None and entry.source == self.entry.source
        old = self.entry
        return same and (entry.layout, entry.repeated_lines) == (old.layout, old.repeated_lines)

    def has_only_grown(self, entry: Entry, catalog: Catalog) -> bool:
        """An edit may lie anywhere, so all the old bytes are checked against their checksums."""
        old, new, most = self.entry.source, entry.source, catalog.options.chunk_bytes
        size = chunk_size(old, most)
        alike = (
            (entry.layout, entry.repeated_lines, new.encoding, chunk_size(new, most))
            == (self.entry.layout, self.entry.repeated_lines, old.encoding, size)
            and not (old.streamed or new.streamed or any(c.depends_on_file for c in self.chunks))
            and new.size >= old.size
            # Else its last line starts in a chunk that would not be read again.
            and any(chunk.size.lines for chunk in self.chunks if chunk.is_tail)
        )
        if not alike:
            return False
        chunks = [Chunk(new, at, min(at + size, old.size)) for at in range(0, old.size, size)]
        sums = (
            run_in_order(_checksum, chunks, catalog.options)
            if chunks[1:]
            else map(_checksum, chunks)
        )
        return all(
            found == chunk.size.checksum for found, chunk in zip(sums, self.chunks, strict=True)
        )


def is_tail(chunk: Chunk) -> bool:
    """Whether lines added to its file could change what the chunk holds."""
    return not chunk.source.streamed and chunk.stop + OVERLAP_BYTES >= chunk.source.size


def _checksum(chunk: Chunk) -> int:
    checksum = 0
    with chunk.source.open() as file:
        file.seek(chunk.start)
        for at in range(chunk.start, chunk.stop, _STEP_BYTES):
            checksum = zlib_ng.crc32(file.read(min(_STEP_BYTES, chunk.stop - at)), checksum)
    return checksum
