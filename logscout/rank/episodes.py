"""Gathers anomalies that overlap in time into episodes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from logscout.model import Level, State
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.merging import merge_alike
from logscout.rank.timeline import Numbers, Timeline
from logscout.rank.weights import FEW, MANY, MOST, NOTABLE, QUIET, RATIO, RESTART, SKEW


@dataclass(frozen=True, eq=False)
class Episode:
    core: tuple[Anomaly, ...]  # The failures that say when it was. The first is its largest.
    members: tuple[Anomaly, ...]  # Those, and whatever else was odd at the time.

    @property
    def timeline(self) -> Timeline:
        return self.core[0].timeline

    @cached_property
    def start(self) -> int:
        """A surge's onset is an estimate, so an exact one that fits it is preferred."""
        latest = min(anomaly.first + anomaly.blur for anomaly in self.core)
        latest += RESTART * self.timeline.second
        exact = [a.first for a in self.core if not a.blur and a.first <= latest]
        return min(exact or [anomaly.first for anomaly in self.core])

    @cached_property
    def last(self) -> int:
        return max(anomaly.last for anomaly in self.core)

    @cached_property
    def gap(self) -> float:
        """Between failures of its most frequent kind."""
        return min((anomaly.gap for anomaly in self.core if anomaly.count > 1), default=0)

    @cached_property
    def state(self) -> State:
        failures: dict[State, float] = defaultdict(float)
        for anomaly in self.core:
            failures[anomaly.state] += anomaly.count
        if failures["ongoing"] >= min((1 - MOST) * sum(failures.values()), FEW * MANY):
            return "ongoing"
        return "recovered" if failures["recovered"] > failures["unknown"] else "unknown"

    @cached_property
    def end(self) -> int | None:
        ended = [anomaly.last for anomaly in self.core if anomaly.state == "recovered"]
        return max(ended) if self.state == "recovered" else None

    @property
    def every_member(self) -> Iterator[Anomaly]:
        """With those that were merged into another."""
        return (anomaly for member in self.members for anomaly in (member, *member.more))

    def is_in_core(self, member: Anomaly) -> bool:
        return any(anomaly.position == member.position for anomaly in self.core)


def find_episodes(
    anomalies: Sequence[Anomaly], is_alarming: Callable[[Anomaly], bool]
) -> Iterator[Episode]:
    """Each grows from the largest anomaly that is left, by taking in those that it touches."""

    def each(read: Callable[[Anomaly], Any]) -> Numbers:
        return np.array([read(anomaly) for anomaly in anomalies])

    firsts, lasts, gaps = each(lambda a: a.first), each(lambda a: a.last), each(lambda a: a.gap)
    counts, clear, alarming = each(lambda a: a.count), each(lambda a: a.is_clear), each(is_alarming)
    errors = each(lambda a: (a.is_grave or a.kind == "skipped") and not a.excuse)
    blips = each(lambda a: a.kind == "error" and a.excuse == Why.AT_RESTART) & (counts >= MANY)
    strangers = each(lambda a: a.is_mistake)
    blips &= lasts - firsts <= QUIET * anomalies[0].timeline.second
    openings = each(lambda a: a.fact("opening"))
    sizes = each(lambda a: a.evidence + math.log(a.count))
    order = np.lexsort((firsts, -sizes, ~errors, ~alarming))
    free, least = np.ones(len(anomalies), bool), anomalies[0].timeline.restart
    for seed in order[(alarming | errors | blips | each(_names_a_cause))[order]]:
        if not free[seed]:
            continue
        timing = errors & (clear | ~alarming[seed]) if errors[seed] else alarming | errors & clear
        timing |= errors & (openings == openings[seed])
        timing |= errors & ~errors[seed] & (abs(firsts - firsts[seed]) <= least)
        timing &= ~strangers | strangers[seed]
        core, size = np.arange(len(anomalies)) == seed, 0
        while size < (size := int(core.sum())):
            start, end = firsts[core].min(), lasts[core].max()
            longest = np.maximum(clear * (lasts - firsts), end - start)
            # Stray errors from before the flood do not reach as far as they lie apart.
            is_stray = errors & (counts * RATIO < counts[seed]) & (lasts < start)
            paces = np.maximum(np.where(is_stray, 0, gaps), gaps[seed])
            reach = np.minimum(FEW * paces, longest) + least
            reach = np.where(blips, 0, reach)
            near = free & (firsts <= end + reach) & (lasts >= start - reach)
            # What had long been going on, or is a trickle beside the flood, is not its beginning.
            patience = np.where(
                counts * RATIO < counts[seed], reach, np.maximum(reach, end - start)
            )
            is_older = (firsts < start - patience) & (lasts > start)
            core |= near & timing & ~is_older
        # An error beside mere warnings or slowness, or from long before, may be an episode too.
        free &= ~near | (~core & errors & (~errors[seed] | (is_older & alarming)))
        inner = sorted(np.flatnonzero(core).tolist(), key=lambda at: at != seed)
        members = merge_alike([anomalies[at] for at in np.flatnonzero(near | core).tolist()])
        yield Episode(tuple(anomalies[at] for at in inner), members)


def _names_a_cause(anomaly: Anomaly) -> bool:
    is_warning = anomaly.kind == "warning" and anomaly.fact("level") == Level.WARN
    return is_warning and anomaly.fact("root") and not anomaly.excuse


def with_latecomers(episode: Episode, usual: Sequence[Anomaly]) -> Episode:
    """An error too sparse to look new by itself is so, if it first came just as the episode did."""
    near = SKEW * episode.timeline.second + episode.gap
    late = (
        replace(anomaly, reason=Reason(Why.NEW), excuse=None, evidence=NOTABLE)
        for anomaly in usual
        if episode.core[0].is_clear
        and anomaly.is_grave
        and abs(anomaly.first - episode.start) <= near
        and anomaly.first - anomaly.series.watch.start > max(2 * anomaly.gap, near)
    )
    return replace(episode, members=(*episode.members, *late))
