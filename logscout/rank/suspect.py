"""What ranking hands to the evidence stage."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from logscout.model import Confidence, Impact, Level, Role, Scope, State, Symptom, Verdict


class Pick(NamedTuple):
    """A place in the logs worth showing."""

    position: int
    role: Role
    weight: float
    whole_event: bool = True  # Or else this line alone.
    holding: str = ""  # If given, the line is the last one up to there that has this text.


class Clue(NamedTuple):
    """A line that is no failure, and has a link to one."""

    role: Role
    position: int
    time: int
    service: str
    evidence: float
    names: tuple[str, ...] = ()  # The rare words that the two share.
    said: str = ""  # What is odd about it, where that is more than its being rare.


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
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)  # Whose sum the score is.
    follows: Suspect | None = None
    clues: list[Clue] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)
    examples: tuple[int, ...] = ()  # The places of its first event, and of a few later ones.


@dataclass(frozen=True)
class Account:
    """What ranking has to say of one episode."""

    axis: int
    start: int
    end: int | None
    state: State
    suspects: list[Suspect]  # The likeliest cause first.
    confidence: Confidence
    candidates: list[Suspect]  # Where confidence is low.
    impact: Impact | None
    scope: list[Scope]
    recovery: Clue | None


@dataclass(frozen=True)
class Ranking:
    verdict: Verdict
    kind: Literal["system", "build"]
    suspects: list[Suspect]
    background: list[Suspect]
    episodes: list[Account] = field(default_factory=list)  # The one that the suspects begin with.
    more_episodes: int = 0
    remarks: tuple[str, ...] = ()
