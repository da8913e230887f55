"""Is anything wrong? The more oddities a log has, the more one of them needs to be an incident."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from logscout.model import Level
from logscout.rank.anomaly import ALWAYS, Anomaly, Why
from logscout.rank.episodes import Episode
from logscout.rank.timeline import Timeline
from logscout.rank.weights import FEW, MANY, MOST, NOTABLE, QUIET, RESTART, SETTLE, SIGNIFICANT


class Alarm:
    def __init__(self, timeline: Timeline, anomalies: Sequence[Anomaly]) -> None:
        errors = [anomaly for anomaly in anomalies if anomaly.is_grave]
        self._has_usual_errors = any(a.excuse in (*ALWAYS, Why.RECURS) for a in errors)
        self._is_excerpt = timeline.is_excerpt
        moments = np.sort([a.first for a in errors if not a.excuse and a.count < MANY / FEW])
        # The occasions on which some rare error came.
        self.oddities = int((np.diff(moments, prepend=-np.inf) > timeline.restart).sum())

    def is_raised_by(self, anomaly: Anomaly) -> bool:
        """Whether it alone makes an incident."""
        if anomaly.excuse or (anomaly.is_failure and anomaly.fact("advice")):
            return False
        timeline, why, is_over = anomaly.timeline, anomaly.reason.why, anomaly.state != "ongoing"
        is_lasting = anomaly.last - anomaly.first >= SETTLE * timeline.second or not is_over
        if why == Why.OVERDUE:  # Lines stop for many reasons, so it must be most of its service's.
            whole = timeline.totals[timeline.families[anomaly.fact("family")]].sum()
            return bool(2 * anomaly.series.total > whole) and anomaly.evidence >= MANY
        if not anomaly.is_failure:
            is_heard = anomaly.kind != "slow" or anomaly.fact("level") > Level.DEBUG
            return is_heard and is_lasting and anomaly.evidence >= self._needs(SIGNIFICANT)
        if anomaly.kind == "error" and why == Why.NOT_IN_BASELINE:
            return True
        if anomaly.is_mistake:
            return False
        if anomaly.is_grave or (anomaly.fact("root") and anomaly.fact("level") == Level.WARN):
            is_blip = is_over and (anomaly.fact("remote") or anomaly.is_request)
            fewest = self._needs(2 * FEW if is_blip else FEW) if is_lasting else MANY
            # A trickle that also comes at other times clumps by chance.
            is_trickle = (
                anomaly.gap > QUIET * timeline.second and anomaly.count < anomaly.series.total
            )
            needed = self._needs(2 * SIGNIFICANT if is_trickle else NOTABLE)
            return anomaly.count >= fewest and anomaly.evidence >= needed
        is_worded = any(anomaly.fact(name) for name in ("failure", "root", "remote", "strain"))
        is_large = anomaly.count >= self._needs(MANY / FEW if is_worded else MANY)
        return is_lasting and is_large and anomaly.evidence >= self._needs(2 * SIGNIFICANT)

    def is_incident(self, episode: Episode) -> bool:
        """A few errors are one where they are many kinds at once, or the log has no others."""
        if _is_callers_doing(episode):
            return False
        if any(map(self.is_raised_by, episode.core)):
            return True
        errors = [
            a
            for a in episode.core
            if (a.is_grave or a.kind == "skipped") and not (a.excuse or a.is_mistake)
        ]
        stated = [anomaly for anomaly in errors if not anomaly.is_request]
        if not errors or len({anomaly.fact("shared") for anomaly in stated}) > self._needs(FEW):
            return bool(errors)
        left = min(anomaly.series.watch.stop for anomaly in errors) - episode.last
        is_open = episode.state == "ongoing" or left <= RESTART * episode.timeline.second
        is_open &= episode.timeline.axis == episode.timeline.summary.clocks.main
        is_quiet = self.oddities <= FEW
        if is_quiet and any(anomaly.fact("crash") for anomaly in errors):
            return True
        if self._has_usual_errors:
            return False
        is_named = any(anomaly.fact("specific") or anomaly.fact("root") for anomaly in stated)
        is_several = sum(anomaly.count for anomaly in stated) >= FEW and self.oddities <= MANY / FEW
        return self._is_excerpt or (is_named and is_several) or (is_quiet and is_open)

    def _needs(self, floor: float) -> float:
        return floor + 2 * math.log(max(self.oddities - 1, 1))


def _is_callers_doing(episode: Episode) -> bool:
    """Its errors come one for one with requests that are refused, and none is answered 5xx."""
    if any(a.is_request or not a.is_failure or a.fact("crash") for a in episode.core):
        return False
    refusals = (a for a in episode.every_member if a.is_request and a.excuse and a.is_clear)
    refused = sum(a.series.count_between(episode.start, episode.last) for a in refusals)
    return refused >= MOST * max(anomaly.count for anomaly in episode.core)
