"""Finds the same input just above one failure after another, as when one job is tried for ever."""

from __future__ import annotations

from collections import Counter

from logscout.model import Level
from logscout.parse.templates import BLANK
from logscout.rank.suspect import Pick, Suspect
from logscout.summary.line_fetcher import LineFetcher, file_of

NEAR_LINES = 16
EARLIER_LINES = 200
MIN_FAILURES = 4
MIN_VALUE_CHARS = 12  # Fewer could be the same by chance, as a count or a duration is.


def repeated_input(suspect: Suspect, fetcher: LineFetcher) -> list[Pick]:
    """The line above its first failure, if it has the same ids above every failure looked at."""
    if len(suspect.examples) < MIN_FAILURES:
        return []
    seen: Counter[str] = Counter()
    above = {at: _messages_above(at, NEAR_LINES, fetcher) for at in sorted(suspect.examples)}
    for messages in above.values():
        seen.update(set(messages.values()))
    first = suspect.examples[0]
    repeated = {at: text for at, text in above[first].items() if seen[text] == len(above)}
    earlier = Counter(_messages_above(first, EARLIER_LINES, fetcher).values() if repeated else ())
    fresh = [at for at, text in repeated.items() if earlier[text] == 1]
    return [Pick(at, "unusual", 0.95, whole_event=False) for at in fresh[-1:]]


def _messages_above(position: int, lines: int, fetcher: LineFetcher) -> dict[int, str]:
    reader, found = fetcher.reader(file_of(position)), {}
    for row in fetcher.around(position, lines, 0)[:-1]:
        if row.line.level < Level.WARN and row.line.headed:
            message = reader.read(row.raw.decode(errors="replace")).message
            fixed = row.line.template.replace(BLANK, "")
            if len(message) - len(fixed) >= MIN_VALUE_CHARS:
                found[row.position] = str(message)
    return found
