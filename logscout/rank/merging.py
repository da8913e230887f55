"""One failure is one finding, whatever the replica, the route or the caller that logs it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.weights import FEW, MANY


def merge_alike(anomalies: list[Anomaly]) -> tuple[Anomaly, ...]:
    """The earliest clear one of each group stands for it, and holds the others as `more`."""
    groups: dict[object, list[Anomaly]] = defaultdict(list)
    for anomaly in sorted(anomalies, key=lambda a: (not a.is_clear, a.first, a.position)):
        sort = anomaly.kind, anomaly.is_request, bool(anomaly.excuse)
        groups[sort, _identity(anomaly, groups.values())].append(anomaly)
    return tuple(_merged(*group) for group in groups.values())


def _merged(lead: Anomaly, *rest: Anomaly) -> Anomaly:
    last = max(anomaly.last for anomaly in (lead, *rest))
    return replace(lead, more=rest, last=last) if rest else lead


def _identity(anomaly: Anomaly, groups: Collection[list[Anomaly]]) -> object:
    family, reason = anomaly.fact("family"), anomaly.reason
    if anomaly.kind in ("rising", "skipped") or reason.name or reason.why == Why.OVERDUE:
        return family, reason.name, anomaly.variant
    if anomaly.is_request or not anomaly.is_failure:
        return family, reason.why if anomaly.kind == "silent" else None
    kin = (lead for lead, *_ in groups if len(groups) < MANY and _differ_in_a_name(lead, anomaly))
    lead = next(kin, anomaly)
    return (family, lead.fact("exception")) if lead.fact("exception") else lead.fact("shared")


def _differ_in_a_name(one: Anomaly, other: Anomaly) -> bool:
    ours, theirs = (anomaly.fact("shared").split(" ") for anomaly in (one, other))
    if len(ours) != len(theirs) or len(ours) <= FEW + 1 or len(set(ours) ^ set(theirs)) != 2:
        return False
    if len({anomaly.fact("exception").partition(":")[0] for anomaly in (one, other)}) > 1:
        return False
    return all(one.fact(name) == other.fact(name) for name in ("family", "crash", "root", "remote"))
