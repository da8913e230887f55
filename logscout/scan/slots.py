"""Says where a text that the parser made lies among its line's slots."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Iterator

from logscout.parse.spans import joined, part, runs_of, span_of
from logscout.scan.kernel.tables import MAX_EDGE, pack_span

Spelling = list[tuple[str, int]]  # Literal text, each time followed by a span of the line or by 0.


class Slots:
    def __init__(self, line: str, edges: list[int]) -> None:
        """`edges` are in bytes, as the kernel gives them."""
        self.line = line
        if edges and not line.isascii():
            raw, bounds = line.encode(), itertools.pairwise([0, *edges])
            edges = list(itertools.accumulate(len(raw[a:b].decode()) for a, b in bounds))
        self.edges = edges
        # Spans could not name them all, or a place inside the longest.
        self.too_many = len(edges) > MAX_EDGE or (
            len(line) >> 16 and max(map(int.__sub__, edges[1::2], edges[::2]), default=0) >> 16
        )

    def __len__(self) -> int:
        return len(self.edges) // 2

    def text(self, slot: int) -> str:
        return self.line[self.edges[2 * slot] : self.edges[2 * slot + 1]]

    def under(self, text: str) -> range:
        """The slots from the first to the last that the text touches."""
        return self._between(*span) if (span := span_of(text)) else range(0)

    def span(self, text: str) -> int:
        """The part of the text that varies: from the first slot that it touches to the last."""
        span = span_of(text)
        return self._packed(self._between(*span), *span) if span and not self.too_many else 0

    def whole(self, slots: range) -> int:
        return pack_span(2 * slots.start, 0, 2 * slots.stop - 1, 0) if slots else 0

    def from_place(self, offset: int, text: str) -> int:
        """From a place in or at the end of a slot, to the last slot that the text touches."""
        edge, slots = bisect.bisect_right(self.edges, offset) - 1, self.under(text)
        if edge < 0 or not slots or self.too_many:
            return 0
        return pack_span(edge, offset - self.edges[edge], 2 * slots.stop - 1, 0)

    def spelling(self, text: str) -> Spelling:
        """How to write the same text for any line of this shape."""
        pieces, done = [], 0
        for at, origin, length in () if self.too_many else runs_of(text):
            if slots := self._between(origin, origin + length):
                start = max(self.edges[2 * slots.start] - origin, 0)
                stop = min(self.edges[2 * slots.stop - 1] - origin, length)
                pieces.append(
                    (text[done : at + start], self._packed(slots, origin, origin + length))
                )
                done = at + stop
        return [*pieces, (text[done:], 0)] if done < len(text) else pieces

    def filled(self, text: str, by: Callable[[int], str]) -> str:
        """The text with something else in place of each slot."""
        parts, done = [], 0
        for slot, start, stop in self.within(text):
            parts += [part(text, done, start), by(slot)]
            done = stop
        return joined([*parts, part(text, done)]) if parts else text

    def form(self, text: str) -> str:
        """The text with a NUL in place of each slot."""
        parts, done = [], 0
        for _, start, stop in self.within(text):
            parts.append(text[done:start])
            done = stop
        return "\0".join([*parts, text[done:]])

    def within(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Each slot that the text holds some of, and where in the text."""
        for at, origin, length in runs_of(text):
            for slot in self._between(origin, origin + length):
                start, stop = self.edges[2 * slot] - origin, self.edges[2 * slot + 1] - origin
                yield slot, at + max(start, 0), at + min(stop, length)

    def _between(self, start: int, stop: int) -> range:
        first = bisect.bisect_right(self.edges, start) // 2
        return range(first, (bisect.bisect_left(self.edges, stop) + 1) // 2)

    def _packed(self, slots: range, start: int, stop: int) -> int:
        if not slots:
            return 0
        first, last = 2 * slots.start, 2 * slots.stop - 1
        skip, back = max(start - self.edges[first], 0), max(self.edges[last] - stop, 0)
        return pack_span(first, skip, last, back)
