r"""Text that remembers where in its line it came from.

    {"msg":"disk \"sda1\" is full"}      the line
            disk "sda1" is full          the message, in three runs: an escape ends each

The parser cuts, decodes and joins text with these functions. So whatever it makes of one line, the
scan can make of every line of that shape, from the same places. A plain str comes from nowhere.
"""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable, Iterable
from typing import Protocol

Span = tuple[int, int]
Run = tuple[int, int, int]  # Its start in the text, its start in the line, and its length.


class Spanned(str):
    __slots__ = ("runs",)
    runs: list[Run]


class _Match(Protocol):
    def span(self, group: int | str, /) -> Span: ...


def whole_line(line: str) -> str:
    return spanned(line, [(0, 0, len(line))])


def runs_of(text: str) -> list[Run]:
    return text.runs if isinstance(text, Spanned) else []


def span_of(text: str) -> Span | None:
    """From where the text starts in its line to where it ends."""
    runs = runs_of(text)
    return (runs[0][1], runs[-1][1] + runs[-1][2]) if runs else None


def part(text: str, start: int, stop: int | None = None) -> str:
    """`text[start:stop]`, for places that are not negative."""
    size = len(text)
    stop = size if stop is None or stop > size else stop
    if start >= stop:
        return ""
    if stop - start == size or type(text) is not Spanned:
        return text if stop - start == size else text[start:stop]
    runs, kept = text.runs, []
    if len(runs) == 1 and runs[0][2] == size:  # As nearly always.
        made = Spanned(text[start:stop])
        made.runs = [(0, runs[0][1] + start, stop - start)]
        return made
    first = max(bisect.bisect_left(runs, (start + 1,)) - 1, 0)
    for index in range(first, len(runs)):
        at, origin, length = runs[index]
        if at >= stop:
            break
        low, high = max(at, start), min(at + length, stop)
        if high > low:
            kept.append((low - start, origin + low - at, high - low))
    return spanned(text[start:stop], kept)


def group(text: str, match: _Match, name: int | str) -> str:
    """A group of a match in the text or in its start, or nothing."""
    start, stop = match.span(name)
    return part(text, start, stop) if start >= 0 else ""


def stripped(text: str, characters: str | None = None, *, left: bool = True) -> str:
    start = len(text) - len(text.lstrip(characters)) if left else 0
    return part(text, start, len(text.rstrip(characters)))


def first_line(text: str, most: int | None = None) -> str:
    end = text.find("\n", 0, most)
    return part(text, 0, end if end >= 0 else most)


def joined(parts: Iterable[str], between: str = "") -> str:
    """The parts that are not empty, with something between them."""
    kept = [text for text in parts if text]
    if len(kept) == 1:
        return kept[0]
    runs: list[Run] = []
    done = 0
    for text in kept:
        for at, origin, length in text.runs if isinstance(text, Spanned) else ():
            # What was cut and is put together again must be one run, as the cut may lie in a slot.
            if (
                runs
                and (last := runs[-1])[0] + last[2] == done + at
                and last[1] + last[2] == origin
            ):
                runs[-1] = (last[0], last[1], last[2] + length)
            else:
                runs.append((done + at, origin, length))
        done += len(text) + len(between)
    return spanned(between.join(kept), runs)


def decoded_from(written: str, decoded: str, escape: re.Pattern[str]) -> str:
    """`decoded`, where each escape in `written` has become one character."""
    if written == decoded:
        return spanned(decoded, runs_of(written))
    parts, done, length = [], 0, 0
    for found in escape.finditer(written):
        length += found.start() - done + 1
        parts += [part(written, done, found.start()), decoded[length - 1 : length]]
        done = found.end()
    rebuilt = joined([*parts, part(written, done)])
    return rebuilt if rebuilt == decoded else decoded


def replaced(text: str, pattern: re.Pattern[str], by: Callable[[str], str]) -> str:
    parts, done = [], 0
    for found in pattern.finditer(text):
        parts += [part(text, done, found.start()), by(found[0])]
        done = found.end()
    return joined([*parts, part(text, done)])


def spanned(text: str, runs: list[Run]) -> Spanned:
    made = Spanned(text)
    made.runs = runs
    return made
