"""Tells what comes with running a system from what is news: restarts, nightly jobs, scanners."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.restarts import Restarts
from logscout.rank.timeline import excess
from logscout.rank.weights import DAY, FEW, MANY, MOST, NOTABLE, QUIET, RATIO, RESTART, SETTLE


def with_excuses(anomalies: list[Anomaly], restarts: Restarts) -> list[Anomaly]:
    """One series' anomalies, with an excuse on those that have one."""
    excused = [a if a.excuse else replace(a, excuse=_excuse(a, restarts)) for a in anomalies]
    return [
        replace(a, excuse=Why.RECURS) if not a.excuse and _recurs(a, excused) else a
        for a in excused
    ]


def _excuse(anomaly: Anomaly, restarts: Restarts) -> Why | None:
    if anomaly.reason.why == Why.NOT_IN_BASELINE and anomaly.kind == "error":
        return None
    if anomaly.is_failure and anomaly.fact("crash"):
        return None
    if anomaly.kind != "rising" and restarts.explain(anomaly):
        return Why.AT_RESTART
    refused = anomaly.is_failure and anomaly.timeline.refused[anomaly.variant]
    return Why.CALLERS if refused and not _displaces_success(anomaly) else None


def _displaces_success(anomaly: Anomaly) -> bool:
    """Refusals on top of the usual traffic are a scanner's. In its place, they are an outage."""
    timeline, facts = anomaly.timeline, anomaly.timeline.facts
    family = np.array(timeline.families[anomaly.fact("family")])
    same_route = np.isin(facts["request"][family], facts["request"][anomaly.series.variants])
    served = timeline.series(family[same_route & (timeline.request & ~timeline.troubled)[family]])
    if not served.total or not anomaly.is_clear:
        return False
    inside = served.count_between(anomaly.first, anomaly.last)
    share = served.watch.between(anomaly.first, anomaly.last)[0] / (1 + served.watch.baseline)
    expected = (served.total + served.in_baseline() - inside) * share / max(1 - share, 1 - MOST)
    return bool(expected - inside >= anomaly.count / 2)


def _recurs(anomaly: Anomaly, siblings: list[Anomaly]) -> bool:
    """Bursts as large come all through the logs, or at that hour on other days."""
    second, length = anomaly.timeline.second, anomaly.last - anomaly.first
    alike = [
        other
        for other in siblings
        if other.count * RATIO >= anomaly.count
        and (other.last - other.first + SETTLE * second) * RATIO >= length
    ]
    if len(alike) < 2 or not anomaly.is_clear:
        return False
    is_grave = anomaly.kind == "error" and anomaly.count >= MANY and length > 2 * RESTART * second
    day, slack = DAY * second, max(QUIET * second, anomaly.blur)
    apart = np.array([other.first - anomaly.first for other in alike])
    days = np.unique(np.round(apart / day)[abs((apart + day / 2) % day - day / 2) <= slack])
    if len(days) >= (FEW if is_grave else 2):
        return True
    share = anomaly.series.watch.between(alike[0].first, alike[-1].last).max()
    is_spread = excess(len(alike) - 1, 0, share) < NOTABLE
    return bool(is_spread and len(alike) >= (2 * FEW if is_grave else FEW))
