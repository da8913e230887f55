"""What ranking hands to the evidence stage."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from logscout.model import Level, Role, Symptom, Verdict


class Pick(NamedTuple):
    """A place in the logs worth showing."""

    position: int
    role: Role
    weight: float
    whole_event: bool = True  # Or else this line alone.


class Trigger(NamedTuple):
    position: int
    time: int
    service: str
    variant: int
    claim: float
    worded: bool  # It speaks of a change, a start or a stop, and is not merely rare.


@dataclass(eq=False)
class Suspect:
    id: str
    kind: Symptom
    variants: tuple[int, ...]
    service: str
    level: Level
    template: str
    count: int
    axis: int
    first: int  # The onset, which for a surge is later than the pattern's first line.
    last: int
    position: int
    why: list[str] = field(default_factory=list)
    surprise: float = 0.0
    # The latest that the onset can have been, given how coarse the stamps are.
    latest_onset: int = 0
    crash: bool = False
    root: bool = False
    echo: bool = False
    score: float = 0.0
    follows: Suspect | None = None
    triggers: list[Trigger] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)


@dataclass(frozen=True)
class Ranking:
    verdict: Verdict
    kind: Literal["system", "build"]
    suspects: list[Suspect]
    background: list[Suspect]


def seconds_in_words(milliseconds: float) -> str:
    for unit, size in (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000)):
        if milliseconds >= 2 * size:
            return f"{milliseconds / size:.0f} {unit}"
    return f"{milliseconds / 1000:.0f} s" if milliseconds >= 950 else "under 1 s"
