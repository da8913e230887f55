"""Picks the episode to tell of: the one that the question points to, or else the gravest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logscout.rank.clues import Clues
from logscout.rank.episodes import Episode
from logscout.rank.score import Scored
from logscout.rank.ties import Ties
from logscout.rank.weights import FEW, GRAVITY, MANY, MARGIN, QUIET, TRACE
from logscout.summary.question import Question


class Judged(NamedTuple):
    episode: Episode
    scored: list[Scored]
    ties: Ties
    clues: Clues
    is_incident: bool


class Choice(NamedTuple):
    episodes: list[Judged]  # The one to tell of, and then the others that are worth a line.
    is_doubtful: bool  # Another could as well be the one that is meant.
    misses_the_time: bool


def choose(judged: Sequence[Judged], question: Question, by_cause: bool = False) -> Choice:
    """A small episode comes first only if the question names its time.

    `by_cause` is for a run that is known to have failed: the likeliest cause counts, not the harm.
    """
    shared = [len(_names(one) & question.names) for one in judged]
    weighed = [
        (
            one.is_incident or _asked_time(one.episode, question) > 1 / 2,
            _gravity(one, question, words / max(*shared, 1), by_cause),
            one,
        )
        for one, words in zip(judged, shared, strict=True)
    ]
    weighed.sort(key=lambda entry: (not entry[0], -entry[1], -entry[2].episode.start))
    kept: list[tuple[float, Judged]] = []
    inside: set[int] = set()
    for is_wanted, gravity, one in weighed:
        largest = one.episode.core[0]
        # A few errors that lie within a graver episode are not one more.
        is_new = largest.is_clear or largest.position not in inside
        if is_new and (is_wanted or _is_sizeable(one.episode)):
            kept.append((gravity, one))
            inside |= {anomaly.position for anomaly in one.episode.every_member}
    (best, first), rest = kept[0], kept[1:]
    return Choice(
        [one for _, one in kept],
        any(one.is_incident and best - gravity < MARGIN for gravity, one in rest),
        bool(question.windows) and _asked_time(first.episode, question) < 2 * TRACE,
    )


def _is_sizeable(episode: Episode) -> bool:
    own = [anomaly for anomaly in episode.core if not anomaly.fact("client")]
    return sum(not a.is_request for a in own) >= FEW or any(a.count >= MANY for a in own)


def _names(judged: Judged) -> frozenset[str]:
    episode = judged.episode
    names = [judged.ties.names[anomaly] for anomaly in episode.members if not anomaly.excuse]
    names += episode.timeline.names_of([anomaly.fact("family") for anomaly in episode.core])
    return frozenset[str]().union(*names)


def _gravity(judged: Judged, question: Question, asked_words: float, by_cause: bool) -> float:
    episode, timeline = judged.episode, judged.episode.timeline
    errors = sum(a.count for a in episode.core if a.kind in ("error", "skipped"))
    milder = max(a.count if a.is_failure else min(a.evidence, MANY * FEW) for a in episode.core)
    features = {
        "ongoing": episode.state == "ongoing",
        "recent": np.interp(episode.last, *timeline.clock) / (timeline.clock[1][-1] + 1),
        "asked time": _asked_time(episode, question),
        "asked words": asked_words,
    }
    size = math.log(max(errors, math.sqrt(milder))) + math.log(len(episode.core)) / 2
    if by_cause:
        return size / 2 + judged.scored[0].score + GRAVITY["asked words"] * asked_words / FEW
    return size + judged.scored[0].score / FEW + sum(GRAVITY[n] * v for n, v in features.items())


def _asked_time(episode: Episode, question: Question) -> float:
    """1 for an episode at a time that the question names, falling to 0 with the distance."""
    timeline = episode.timeline
    if timeline.axis != timeline.summary.clocks.main:
        return 0
    span, minute = timeline.stop - timeline.start, 2 * MANY * timeline.second
    scale = min(2 * QUIET * timeline.second, max(2 * TRACE * span, minute))
    apart = (max(episode.start - stop, start - episode.last, 0) for start, stop in question.windows)
    return max((1 / (1 + (distance / scale) ** 2) for distance in apart), default=0)
