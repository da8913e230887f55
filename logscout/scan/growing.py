"""Tables that one thread adds to while the kernel, in others, reads what they held before."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from logscout.read.chunks import SPARE_BYTES
from logscout.scan.kernel.loading import kernel
from logscout.scan.kernel.tables import PIECE, Index, Rows, Spellings
from logscout.scan.slots import Spelling


class GrowingRows:
    """A row never changes or moves within an array. A full array is replaced by a larger one."""

    def __init__(self, kind: Any, spare: int = 0) -> None:
        self._array, self._spare = np.zeros(64 + spare, kind), spare
        self._stored = 0
        self._starts: dict[tuple[Any, ...], int] = {}
        self._waiting: list[Any] = []

    def __len__(self) -> int:
        return self._stored + len(self._waiting)

    def add(self, rows: Sequence[Any]) -> tuple[int, int]:
        """Returns where they start and end."""
        start = len(self)
        self._waiting += rows
        return start, len(self)

    def add_once(self, rows: Sequence[Any]) -> int:
        """Returns where they start. Rows that many plans share stay in the processor's cache."""
        if (key := tuple(rows)) not in self._starts:
            self._starts[key] = self.add(rows)[0]
        return self._starts[key]

    def array(self) -> Rows:
        if len(self) + self._spare > len(self._array):
            larger = np.zeros(2 * len(self) + self._spare, self._array.dtype)
            larger[: self._stored] = self._array[: self._stored]
            self._array = larger
        if self._waiting:
            self._array[self._stored : len(self)] = self._waiting
            self._stored, self._waiting = len(self), []
        return self._array


class GrowingIndex:
    def __init__(self) -> None:
        self._index, self._count = Index.with_room(64), 0
        self._waiting: dict[int, int] = {}

    def __setitem__(self, key: int, row: int) -> None:
        self._waiting[key] = row

    def index(self) -> Index:
        """A copy takes the new keys, so that no reader meets a row that its tables lack."""
        if not self._waiting:
            return self._index
        self._count += len(self._waiting)
        added = np.array(list(self._waiting.items()), np.int64)
        if 2 * self._count < self._index.mask:
            index = self._index._replace(entries=self._index.entries.copy())
        else:
            index, known = Index.with_room(2 * self._count), self._index.entries.reshape(-1, 2)
            added = np.concatenate([added, known[known[:, 1] > 0] - [0, 1]])
        kernel().add_keys(index, *np.ascontiguousarray(added.T), len(added))
        self._index, self._waiting = index, {}
        return index


class GrowingSpellings:
    def __init__(self) -> None:
        self._pieces, self._literals = GrowingRows(PIECE), GrowingRows(np.uint8, SPARE_BYTES)
        self._known: dict[tuple[tuple[str, int], ...], tuple[int, int]] = {}

    @property
    def size(self) -> int:
        return len(self._literals)

    def add(self, spelling: Spelling) -> tuple[int, int]:
        """Returns its first piece and the end of its pieces."""
        if (key := tuple(spelling)) not in self._known:
            self._known[key] = self._pieces.add(
                [(*self._literals.add(text.encode(errors="replace")), span) for text, span in key]
            )
        return self._known[key]

    def spellings(self) -> Spellings:
        return Spellings(self._pieces.array(), self._literals.array())
