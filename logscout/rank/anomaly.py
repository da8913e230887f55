"""What a detector finds: one series, for one stretch of time."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from logscout.model import Level, State, Symptom
from logscout.parse.stamps import Clock
from logscout.rank.timeline import TINY, Numbers, Series, Timeline
from logscout.rank.weights import FEW, NOTABLE, RESTART, SIGNIFICANT, SKEW


class Why(Enum):
    NEW = auto()
    NOT_IN_BASELINE = auto()
    AGAIN = auto()  # It had come before, but seldom.
    RARE = auto()
    SURGE = auto()  # `now` times its usual rate.
    FROM_THE_START = auto()  # It was under way when the logs began, and stopped.
    NEVER_SUCCEEDS = auto()
    SLOWER = auto()  # It `was` so many milliseconds.
    CLIMBS = auto()  # The number `name`.
    SILENT = auto()  # The service, or its replica `name`.
    FILE_SILENT = auto()
    OVERDUE = auto()  # A regular line.
    SKIPPED = auto()  # `now` of `was` times, the step `name`.
    # These are no news.
    USUAL = auto()
    IN_BASELINE = auto()
    RECURS = auto()
    AT_RESTART = auto()
    ENDS_EARLY = auto()
    MINOR = auto()
    CALLERS = auto()
    NOISE = auto()


ALWAYS = (Why.USUAL, Why.IN_BASELINE, Why.NOISE)


class Reason(NamedTuple):
    why: Why
    was: float = 0
    now: float = 0
    name: str = ""
    unit: str = ""
    service: str = ""  # Whose doing it is, if not the line's own.


@dataclass(frozen=True, eq=False)
class Anomaly:
    kind: Symptom
    series: Series
    reason: Reason
    first: int
    last: int
    count: int
    variant: int  # Of the line that shows it,
    position: int  # and that line's place.
    evidence: float = 0.0
    blur: int = 0  # How much later than `first` it may have begun.
    excuse: Why | None = None  # Why it is routine after all.
    more: tuple[Anomaly, ...] = ()  # Others that are the same failure.

    def fact(self, name: str) -> Any:
        return self.timeline.facts[name].item(self.variant)

    @property
    def timeline(self) -> Timeline:
        return self.series.timeline

    @property
    def is_request(self) -> bool:
        return bool(self.timeline.request[self.variant]) and self.kind != "skipped"

    @property
    def is_failure(self) -> bool:
        return self.kind in ("error", "warning")

    @property
    def is_grave(self) -> bool:
        """An error, or a warning that carries an exception or tells of a crash."""
        return self.kind == "error" or (
            self.is_failure and bool(self.fact("exception") or self.fact("crash"))
        )

    @property
    def is_mistake(self) -> bool:
        """A wrong password is a stranger's in a warning, and may be our own in an error."""
        return bool(self.fact("client")) and not (self.kind == "error" and self.fact("root"))

    @property
    def is_crash(self) -> bool:
        return any(anomaly.fact("crash") for anomaly in (self, *self.more))

    @property
    def is_clear(self) -> bool:
        """It is more than a few lines that could have come at any time."""
        return self.evidence >= NOTABLE and (self.count >= FEW or not self.is_failure)

    @property
    def gap(self) -> float:
        """Between its events."""
        return (self.last - self.first) / max(self.count - 1, 1) if self.count > 1 else 0

    @property
    def times(self) -> Numbers:
        times = self.series.events.times
        own: Numbers = times[(times >= self.first) & (times <= self.last)]
        return own

    @cached_property
    def longest_pause(self) -> int:
        return int(np.diff(self.times).max(initial=0))

    @cached_property
    def state(self) -> State:
        """It is over once many more of its events were due, and its service went on without."""
        timeline, watch, second = self.timeline, self.series.watch, self.timeline.second
        if self.kind in ("silent", "rising"):
            is_service = self.reason.why == Why.SILENT and not self.reason.name
            left = (timeline.stop if is_service else watch.stop) - self.last
            return "ongoing" if left <= max(self.blur, SKEW * second) else "recovered"
        left, after = watch.stop - self.last, watch.between(self.last, watch.stop)
        if self.count < FEW:
            return "recovered" if left > RESTART * second and after.min() > 0 else "unknown"
        due = (self.count - 1) * after / np.maximum(watch.between(self.first, self.last), TINY)
        if due[0] < NOTABLE + 1 or left <= max(self.longest_pause, SKEW * second):
            return "ongoing"
        return "recovered" if due[0] >= SIGNIFICANT and due.min() >= NOTABLE else "unknown"

    @property
    def latest_onset(self) -> int:
        timeline = self.timeline
        is_whole_second = timeline.axis < Clock.UPTIME and not self.first % timeline.second
        return self.first + self.blur + (timeline.second - 1 if is_whole_second else 0)


def failure_kind(level: int) -> Symptom:
    return "error" if level >= Level.ERROR else "warning"
