"""What a level's word, letter or number means."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Container
from typing import Any

from logscout.model import Level
from logscout.parse.cleaning import TROUBLE
from logscout.rules.loader import builtin_rules

LETTERS = {
    **dict.fromkeys("VTD", Level.DEBUG),
    **dict.fromkeys("IN", Level.INFO),
    "W": Level.WARN,
    "E": Level.ERROR,
    **dict.fromkeys("FC", Level.FATAL),
}
_NUMBERED = re.compile(
    rb'(?i)(?<![a-z])(?:(?:log_?|severity_?)?level|lvl|severity)"?(?:=|: ?)"?(-?\d{1,5})\b'
)


@functools.cache
def level_words() -> dict[str, Level]:
    table = builtin_rules().tables["levels"]
    return {word: Level[name.upper()] for name, words in table.items() for word in words}


def syslog_level(priority: int) -> Level:
    return on_scale("syslog", priority % 8) or Level.DEBUG


def on_scale(scale: str, number: int) -> Level | None:
    """None for a number that the scale does not have."""
    steps = [(int(least), word) for least, word in _scales()[scale]["from"].items()]
    reached = [step for step in steps if step[0] <= number <= _scales()[scale]["most"]]
    return level_words()[max(reached)[1]] if reached else None


def marked_scale(names: Container[str]) -> str | None:
    """The scale that a record's other members give away."""
    for scale, facts in _scales().items():
        if any(all(name in names for name in mark.split()) for mark in facts.get("marks", ())):
            return scale
    return None


def usual_scale(number: int) -> str | None:
    return next((scale for scale in _scales() if on_scale(scale, number) is not None), None)


def likeliest_scale(sample: str) -> str | None:
    """For level numbers of no known origin: quiet lines are mostly info, and failures are not.

    None where that is the usual scale for these numbers.
    """
    data = sample.encode(errors="replace")
    opening = data[:2000].lower()
    if not (
        any(n in opening for n in (b"level", b"lvl", b"severity")) and _NUMBERED.search(opening)
    ):
        return None
    lines = ((_NUMBERED.search(line), line) for line in data.split(b"\n"))
    seen = Counter((int(found[1]), bool(TROUBLE.search(line))) for found, line in lines if found)

    def misfit(scale: str) -> float:
        return sum(
            count * _misfit(on_scale(scale, number), troubled)
            for (number, troubled), count in seen.items()
        )

    best = min(_scales(), key=misfit)
    return None if all(usual_scale(number) == best for number, _ in seen) else best


def _misfit(level: Level | None, troubled: bool) -> float:
    if level is None:
        return 10
    return (2, 1.5, 0.2, 0, 0.3)[level] if troubled else (0.3, 0, 0.8, 1, 1.5)[level]


def _scales() -> dict[str, Any]:
    return builtin_rules().tables["scales"]
