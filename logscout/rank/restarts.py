"""The stops, starts and reloads that were asked for, and the moments just after them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.rank.anomaly import Anomaly
from logscout.rank.timeline import Numbers, Timeline
from logscout.rank.weights import FEW, MANY, MOST, QUIET, RESTART, SETTLE, SKEW


class Restarts:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline, facts = timeline, timeline.facts
        lines = timeline.changes.sort("time")
        variants = lines["variant"].to_numpy()
        planned = ((facts["level"] < Level.ERROR) & ~facts["routine"])[variants]
        planned &= (facts["shutdown"] | facts["restart"])[variants]
        self._services = facts["service"][variants[planned]]
        self._times = lines.filter(pl.Series(planned))["time"].to_numpy()
        self._families = facts["family"][variants[planned]]
        self._stops = facts["shutdown"][variants[planned]]
        self._starts = facts["lifecycle"][variants[planned]]
        self._asked = np.ones(len(self._times), bool)

    def came_just_before(self, time: int) -> bool:
        since = time - self._times
        return bool(((since >= 0) & (since <= RESTART * self._timeline.second)).any())

    def discount_forced(self, errors: Sequence[Anomaly]) -> None:
        """A stop that follows its service's own new error was not asked for: that is a crash."""
        second, moments = self._timeline.second, defaultdict(list)
        for error in errors:
            moments[error.fact("family")].append(error.times)
        for family, parts in moments.items():
            rows, failures = (
                np.flatnonzero(self._families == family),
                np.sort(np.concatenate(parts)),
            )
            latest = np.append(-np.inf, failures)[np.searchsorted(failures, self._times[rows])]
            asked_stop = forced_stop = -np.inf
            for row, failure in zip(rows.tolist(), latest.tolist(), strict=True):
                time = self._times[row]
                if (
                    time - failure <= SKEW * second
                    and failure - asked_stop > self._timeline.restart
                ):
                    forced_stop = time if self._stops[row] else forced_stop
                    self._asked[row] = False
                elif time - forced_stop <= SETTLE * second:
                    self._asked[row] = False
                elif self._stops[row]:
                    asked_stop = time

    def explain(self, anomaly: Anomaly) -> bool:
        """Whether it comes just after them, and is soon over."""
        watch, second = anomaly.series.watch, self._timeline.second
        timeline = self._timeline
        is_opening = anomaly.last <= min(watch.start + SKEW * second, watch.stop - timeline.restart)
        is_opening &= not (anomaly.is_grave and timeline.is_excerpt)
        is_signal = anomaly.fact("shutdown") and not anomaly.fact("failure")
        if anomaly.is_failure and (is_signal or is_opening):
            return True
        opens, closes = self._windows(anomaly)
        if not len(opens):
            return False

        def covered(moments: Numbers) -> Numbers:
            at = np.searchsorted(opens, moments, "right") - 1
            inside: Numbers = (at >= 0) & (moments <= closes[at])
            return inside

        if not anomaly.is_failure:
            return bool(covered(np.linspace(anomaly.first + anomaly.blur, anomaly.last)).all())
        (moments, weights, rows), cells = anomaly.series.events, self._timeline.cells
        own = (moments >= anomaly.first) & (moments <= anomaly.last)
        moments, weights, rows = moments[own], weights[own], rows[own]
        # Of a cell with few events only the ends are known, and they speak for the rest.
        ends = covered(cells["first"][rows]) & covered(cells["last"][rows])
        explained = covered(moments) | (ends & (cells["count"][rows] < MANY))
        return bool(len(weights) and weights[explained].sum() >= MOST * weights.sum())

    def _windows(self, anomaly: Anomaly) -> tuple[Numbers, Numbers]:
        second, stops = self._timeline.second, self._stops
        is_replica = anomaly.count >= FEW and self._families == anomaly.fact("family")
        own = (self._services == anomaly.fact("service")) | is_replica
        wanted = self._asked & (self._times <= anomaly.last + SKEW * second)
        lengths = np.where(stops, self._timeline.restart, self._timeline.settle)
        fact, watch = anomaly.fact, anomaly.series.watch
        is_grave = anomaly.kind == "error" or fact("failure") or fact("root") or fact("strain")
        if anomaly.is_failure and is_grave and not (fact("remote") or anomaly.is_request):
            # A reload explains a failure to get through, and a start what is said on starting.
            starts = own & self._starts
            if anomaly.kind == "error":
                starts &= self._times <= watch.start + SETTLE * second
            wanted &= starts | (stops & (own | (anomaly.series.total >= FEW)))
        if fact("remote") and anomaly.longest_pause > QUIET * second:
            # Each deploy takes a while to answer.
            lengths = np.where(own, self._timeline.restart, lengths)
        elif anomaly.kind == "error":  # Errors after start upon start are a crash loop.
            wanted &= stops | (anomaly.last - anomaly.first <= SETTLE * second)
        # What is not seen to end is explained only as its own service's last moments.
        if watch.stop - anomaly.last < max(SKEW * second, min(FEW * anomaly.gap, SETTLE * second)):
            wanted, lengths = wanted & own & stops, np.full(len(stops), SKEW * second)
        opens = (self._times - SKEW * second * (stops & (~own | fact("remote"))))[wanted]
        order = np.argsort(opens)
        return opens[order], np.maximum.accumulate((self._times + lengths)[wanted][order])
