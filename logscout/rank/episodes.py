"""Gathers anomalies that overlap into episodes, and says which of those are incidents."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logscout.model import Level, State
from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.timeline import Timeline
from logscout.rank.weights import (
    EXCERPT,
    FEW,
    MANY,
    MOST,
    NOTABLE,
    RESTART,
    SETTLE,
    SIGNIFICANT,
    SKEW,
)


@dataclass(frozen=True)
class Backdrop:
    """What a log is like apart from its news. The more oddities it has, the less one more says."""

    has_usual_errors: bool
    oddities: int  # The moments at which some rare error came.
    events: int

    def needs(self, floor: float) -> float:
        return floor + 2 * math.log(max(self.oddities - 1, 1))


@dataclass(frozen=True, eq=False)
class Episode:
    timeline: Timeline
    core: tuple[Anomaly, ...]  # The failures that say when it was. The first is its largest.
    members: tuple[Anomaly, ...]  # Those, and whatever else was odd at the time.
    is_incident: bool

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
            failures[_state(anomaly)] += anomaly.count
        if failures["ongoing"] >= (1 - MOST) * sum(failures.values()):
            return "ongoing"
        return "recovered" if failures["recovered"] > failures["unknown"] else "unknown"

    @cached_property
    def end(self) -> int | None:
        ended = [anomaly.last for anomaly in self.core if _state(anomaly) == "recovered"]
        return max(ended) if self.state == "recovered" else None


def find_episodes(
    timeline: Timeline, anomalies: list[Anomaly], backdrop: Backdrop
) -> list[Episode]:
    """Each grows from the largest anomaly that is left, by taking in those that it touches."""
    firsts, lasts, gaps = (
        np.array([getattr(anomaly, name) for anomaly in anomalies], float)
        for name in ("first", "last", "gap")
    )
    alarming = np.array([_is_alarming(anomaly, backdrop) for anomaly in anomalies], bool)
    errors = np.array([_is_plain_error(anomaly) for anomaly in anomalies], bool)
    clear = np.array([anomaly.is_clear for anomaly in anomalies], bool)
    outages = np.array(
        [a.kind == "error" and a.count >= MANY and a.excuse == Why.AT_RESTART for a in anomalies],
        bool,
    )
    openings = np.array([" ".join(a.fact("shared").split()[: FEW + 1]) for a in anomalies])
    seeds = sorted(
        np.flatnonzero(alarming | errors | outages),
        key=lambda at: (not alarming[at], not errors[at], -_size(anomalies[at]), firsts[at]),
    )
    free, episodes = np.ones(len(anomalies), bool), []
    for seed in seeds:
        if not free[seed]:
            continue
        timing = errors & (clear | ~alarming[seed]) if errors[seed] else alarming | errors & clear
        timing = timing | (errors & (openings == openings[seed]))
        core, size = np.arange(len(anomalies)) == seed, 0
        while size < (size := int(core.sum())):
            start, end = firsts[core].min(), lasts[core].max()
            reach = np.maximum(FEW * np.maximum(gaps, gaps[seed]), RESTART * timeline.second)
            longest = np.maximum(
                clear * (lasts - firsts), max(end - start, RESTART * timeline.second)
            )
            reach = np.minimum(reach, longest)
            near = free & (firsts <= end + reach) & (lasts >= start - reach)
            near &= ~outages | ((firsts <= end) & (lasts >= start))
            # What had been going on for long is not where this began.
            is_older = firsts < start - np.maximum(end - start, reach)
            core |= near & timing & ~is_older
        # An error beside mere warnings or slowness, or from long before, may be an episode too.
        free &= ~near | (~core & errors & (~errors[seed] | (is_older & alarming)))
        order = sorted(np.flatnonzero(core), key=lambda at: at != seed)
        inner = tuple(anomalies[at] for at in order)
        members = merge_alike([anomalies[at] for at in np.flatnonzero(near | core)])
        episode = Episode(timeline, inner, members, bool(alarming[core].any()))
        episodes.append(replace(episode, is_incident=_is_incident(episode, backdrop)))
    return episodes


def merge_alike(anomalies: list[Anomaly]) -> tuple[Anomaly, ...]:
    """One failure is one finding, whatever the replica, the route or the caller that logs it."""
    groups: dict[object, list[Anomaly]] = defaultdict(list)
    for anomaly in sorted(anomalies, key=lambda a: (not a.is_clear, a.first, a.position)):
        if anomaly.is_request or not anomaly.is_failure:
            what = (anomaly.fact("family"), anomaly.reason.why == Why.OVERDUE)
            if anomaly.kind in ("rising", "skipped") or anomaly.reason.name:
                what = (what, anomaly.reason.name, anomaly.variant)
        elif exception := anomaly.fact("exception"):
            what = (anomaly.fact("family"), exception)
        else:
            what = _kin(anomaly, groups)
        groups[anomaly.kind, anomaly.is_request, bool(anomaly.excuse), what].append(anomaly)
    return tuple(
        replace(lead, more=tuple(rest), last=max(one.last for one in (lead, *rest)))
        if rest
        else lead
        for lead, *rest in groups.values()
    )


def _kin(anomaly: Anomaly, groups: dict[object, list[Anomaly]]) -> object:
    """Its own template, or that of an earlier failure from which it differs in one name."""
    words = anomaly.fact("shared").split(" ")
    for lead, *_ in groups.values() if len(groups) < MANY and len(words) > FEW + 1 else ():
        theirs = lead.fact("shared").split(" ")
        is_alike = len(theirs) == len(words) and lead.fact("family") == anomaly.fact("family")
        if is_alike and len(set(words) ^ set(theirs)) == 2:
            flags = ("crash", "root", "remote")
            if all(lead.fact(flag) == anomaly.fact(flag) for flag in flags):
                return lead.fact("shared")
    return anomaly.fact("shared")


def _size(anomaly: Anomaly) -> float:
    return anomaly.evidence + math.log(anomaly.count)


def _is_plain_error(anomaly: Anomaly) -> bool:
    return (anomaly.is_grave or anomaly.kind == "skipped") and not anomaly.excuse


def _is_mistake(anomaly: Anomaly) -> bool:
    """A wrong password is a stranger's where a server warns of it, and may be ours in an error."""
    return anomaly.fact("client") and not (anomaly.kind == "error" and anomaly.fact("root"))


def _is_alarming(anomaly: Anomaly, backdrop: Backdrop) -> bool:
    """Whether it alone makes an incident."""
    if anomaly.excuse or (anomaly.is_failure and anomaly.fact("advice")):
        return False
    second, why = anomaly.timeline.second, anomaly.reason.why
    is_lasting = anomaly.last - anomaly.first >= SETTLE * second or _state(anomaly) != "recovered"
    if why == Why.OVERDUE:  # Lines stop for many reasons, so it must be most of its service's.
        whole = anomaly.timeline.totals[anomaly.timeline.families[anomaly.fact("family")]].sum()
        return bool(2 * anomaly.series.total > whole) and anomaly.evidence >= MANY
    if not anomaly.is_failure:
        is_heard = anomaly.kind != "slow" or anomaly.fact("level") > Level.DEBUG
        return is_heard and is_lasting and anomaly.evidence >= backdrop.needs(SIGNIFICANT)
    if anomaly.kind == "error" and why == Why.NOT_IN_BASELINE:
        return True
    if _is_mistake(anomaly):
        return False
    if anomaly.is_grave or (anomaly.fact("root") and anomaly.fact("level") == Level.WARN):
        is_blip = _state(anomaly) == "recovered" and (anomaly.fact("remote") or anomaly.is_request)
        is_large = anomaly.count >= (backdrop.needs(FEW * (1 + is_blip)) if is_lasting else MANY)
        return is_large and anomaly.evidence >= backdrop.needs(NOTABLE)
    is_worded = any(anomaly.fact(name) for name in ("failure", "root", "remote", "strain"))
    is_large = anomaly.count >= backdrop.needs(MANY / FEW if is_worded else MANY)
    return is_lasting and is_large and anomaly.evidence >= backdrop.needs(2 * SIGNIFICANT)


def _is_incident(episode: Episode, backdrop: Backdrop) -> bool:
    """A few errors are an incident where they are many kinds at once, or the log has no others."""
    if _is_callers_doing(episode):
        return False
    if episode.is_incident:
        return True
    errors = [a for a in episode.core if not (a.excuse or _is_mistake(a))]
    kinds = len({anomaly.fact("shared") for anomaly in errors if not anomaly.is_request})
    if not errors or kinds > backdrop.needs(FEW):
        return bool(errors)
    if any(anomaly.fact("crash") for anomaly in errors) and backdrop.oddities <= FEW:
        return True
    if backdrop.has_usual_errors:
        return False
    is_telling = len(errors) > 1 and any(a.fact("specific") or a.fact("root") for a in errors)
    is_open = episode.state != "recovered" and backdrop.oddities <= FEW
    return backdrop.events < EXCERPT or (is_telling and backdrop.oddities <= MANY / FEW) or is_open


def _is_callers_doing(episode: Episode) -> bool:
    """Its errors come one for one with requests that are refused, and none is answered 5xx."""
    if any(a.is_request or not a.is_failure or a.fact("crash") for a in episode.core):
        return False
    members = (a for one in episode.members for a in (one, *one.more) if a.is_request and a.excuse)
    refused = sum(
        a.series.count_between(episode.start, episode.last) for a in members if a.is_clear
    )
    return refused >= MOST * max(anomaly.count for anomaly in episode.core)


def _state(anomaly: Anomaly) -> State:
    """It is over once many more of its events were due, and its service went on without them."""
    timeline, watch = anomaly.timeline, anomaly.series.watch
    if not anomaly.is_failure and anomaly.kind != "slow":
        left = (timeline.stop if anomaly.kind == "silent" else watch.stop) - anomaly.last
        if anomaly.kind != "skipped":
            return "ongoing" if left <= max(anomaly.blur, SKEW * timeline.second) else "recovered"
    after = watch.between(anomaly.last, watch.stop)
    if anomaly.count < FEW:
        is_over = watch.stop - anomaly.last > RESTART * timeline.second and after.min() > 0
        return "recovered" if is_over else "unknown"
    during = watch.between(anomaly.first, anomaly.last)
    due = (anomaly.count - 1) * after / np.maximum(during, np.finfo(np.float32).tiny)
    times = anomaly.series.events.times
    pause = np.diff(times[(times >= anomaly.first) & (times <= anomaly.last)]).max(initial=0)
    if due[0] < SIGNIFICANT or watch.stop - anomaly.last <= max(pause, SKEW * timeline.second):
        return "ongoing"
    return "recovered" if due.min() >= NOTABLE else "unknown"
