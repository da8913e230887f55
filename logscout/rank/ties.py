"""What two anomalies of an episode have in common: requests, words, a name or their timing."""

from __future__ import annotations

from enum import Enum, auto
from functools import cached_property

import polars as pl

from logscout.rank.anomaly import Anomaly
from logscout.rank.episodes import Episode
from logscout.rank.weights import FEW, MOST, MOST_PAIRS, RESTART, SKEW
from logscout.summary.line_fetcher import file_of


class Tie(Enum):
    REQUESTS = auto()
    WORDS = auto()
    TIMING = auto()
    TOGETHER = auto()  # Its stamp is a little earlier, so it is not called an effect.


class Ties:
    def __init__(self, episode: Episode) -> None:
        self._episode, timeline, members = episode, episode.timeline, episode.members
        self.names = dict(zip(members, timeline.names([a.variant for a in members]), strict=True))
        families = sorted({anomaly.fact("family") for anomaly in members})
        self._services = dict(zip(families, timeline.names_of(families), strict=True))

    def is_named(self, anomaly: Anomaly) -> bool:
        """Whether another service's failure speaks of this one's."""
        family = anomaly.fact("family")
        return any(
            other != family and (self._services[family] - self._services[other]) & said
            for other, said in self._said.items()
        )

    def is_aftermath(self, anomaly: Anomaly) -> bool:
        """Whether its log has another error just above it, as when a program gives up."""
        return any(
            (other.first, other.position) < (anomaly.first, anomaly.position)
            and file_of(other.position) == file_of(anomaly.position)
            and anomaly.first - other.first <= anomaly.timeline.second
            and other.count * FEW >= anomaly.count
            for other in self._errors
        )

    @cached_property
    def _errors(self) -> list[Anomaly]:
        members = (
            a for a in self._episode.members if a.is_grave and not (a.is_request or a.excuse)
        )
        return [anomaly for anomaly in members if len(self.names[anomaly]) > 1][:MOST_PAIRS]

    def relays(self, anomaly: Anomaly, source: Anomaly) -> bool:
        """Whether it passes on another service's error, with words of its own around it."""
        own, theirs = self.names[anomaly], self.names[source]
        # A client library may drop a word of it, such as the place in a query.
        is_quoted = len(theirs) > FEW and len(theirs - own) <= 1 and len(own) > len(theirs)
        return is_quoted and anomaly.fact("family") != source.fact("family")

    def is_echo(self, anomaly: Anomaly) -> bool:
        return any(self.relays(anomaly, source) for source in self._errors if source.is_clear)

    def is_echoed(self, anomaly: Anomaly) -> bool:
        return anomaly.is_grave and any(self.relays(echo, anomaly) for echo in self._errors)

    def tell_the_same(self, one: Anomaly, other: Anomaly) -> bool:
        shared = self.names[one] & self.names[other]
        fewer = min(len(self.names[one]), len(self.names[other]))
        return len(shared) >= max(min(FEW, MOST * fewer), 1)

    def between(self, cause: Anomaly, effect: Anomaly) -> Tie | None:
        """An effect starts no earlier than its cause, while that lasts, and has a tie to it."""
        second, gap = cause.timeline.second, max(effect.gap, self._episode.gap)
        reach = FEW * gap + RESTART * second
        if 0 < cause.first - effect.first <= SKEW * second and not effect.excuse:
            return Tie.TOGETHER
        if not cause.first <= effect.first <= cause.last + reach or effect.excuse:
            return None
        if self.share_requests(cause, effect):
            return Tie.REQUESTS
        named = self._services[cause.fact("family")] - self._services[effect.fact("family")]
        if self.tell_the_same(cause, effect) or (effect.is_clear and named & self.names[effect]):
            return Tie.WORDS
        is_prompt = (
            effect.first - cause.latest_onset
            <= FEW * gap + (SKEW if cause.is_failure else RESTART) * second
        )
        return Tie.TIMING if is_prompt and effect.is_clear else None

    @cached_property
    def first(self) -> Anomaly | None:
        """The failure that came before all others, beyond what stamps and clocks can blur."""
        since = self._episode.start - RESTART * self._episode.timeline.second
        failures = [a for a in self._episode.members if a.is_failure and not a.excuse]
        if len(failures) < 2:
            return None
        one, *rest = sorted(failures, key=lambda anomaly: anomaly.first)
        if one.blur or one.first < since:
            return None
        skew, file = SKEW * one.timeline.second, file_of(one.position)
        return (
            one
            if all(one.latest_onset + skew * (file_of(a.position) != file) < a.first for a in rest)
            else None
        )

    @cached_property
    def _said(self) -> dict[str, frozenset[str]]:
        said = dict.fromkeys(self._services, frozenset[str]())
        for anomaly, names in self.names.items():
            if anomaly.is_failure and anomaly.is_clear and anomaly.fact("remote"):
                said[anomaly.fact("family")] |= names
        return said

    def share_requests(self, one: Anomaly, other: Anomaly) -> bool:
        return bool(self._requests(one) & self._requests(other))

    def _requests(self, anomaly: Anomaly) -> set[int]:
        return set().union(*(self._traces.get(v, ()) for v in anomaly.series.variants.tolist()))

    @cached_property
    def _traces(self) -> dict[int, list[int]]:
        summary = self._episode.timeline.summary
        if summary.tables.traces.is_empty():
            return {}
        return dict(summary.traces.group_by("variant").agg(pl.col("trace")).rows())
