"""How much of the work failed in an episode, and which values set the failing events apart."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from logscout.model import Impact, Scope
from logscout.parse.record import Role
from logscout.rank.anomaly import Anomaly
from logscout.rank.episodes import Episode
from logscout.rank.timeline import Numbers, Series, Timeline
from logscout.rank.weights import FEW, MOST, NOTABLE, TRACE


def impact_of(episode: Episode) -> Impact | None:
    """Requests, as the service that saw the most fail counts them. Else a service's events."""
    timeline, facts = episode.timeline, episode.timeline.facts
    failures = [anomaly for anomaly in episode.core if anomaly.is_failure]
    requests = [anomaly for anomaly in failures if anomaly.is_request]
    by_family: dict[str, list[Anomaly]] = defaultdict(list)
    for anomaly in requests or failures:
        by_family[anomaly.fact("family")].append(anomaly)
    if not (requests or any(a.is_grave or a.fact("failure") or a.fact("root") for a in failures)):
        return None  # A warning, such as of a slow query, does not say that anything failed.
    chosen = max(by_family.values(), key=lambda own: sum(anomaly.count for anomaly in own))
    failing = timeline.series(np.unique(np.concatenate([a.series.variants for a in chosen])))
    during = (failing.column("last") >= episode.start) & (failing.column("first") <= episode.last)
    bad = timeline.series(np.unique(failing.column("variant")[during]))
    family, what = np.array(timeline.families[chosen[0].fact("family")]), "events"
    if requests:
        routes = set(facts["request"][bad.variants])
        family = family[timeline.request[family] & np.isin(facts["request"][family], list(routes))]
        what = (routes.pop() if len(routes) == 1 else "") or "requests"
    every = timeline.series(np.union1d(family, bad.variants))
    failed, of = _inside(bad, episode), _inside(every, episode)
    outside = every.total + every.in_baseline() - of
    usual = (bad.total + bad.in_baseline() - failed) / outside if outside > 0 else None
    services = sorted(set(facts["service"][bad.variants]))
    whole = (every.column("first") >= episode.start) & (every.column("last") <= episode.last)
    is_estimate = bool(every.column("count")[whole].sum() < (1 - TRACE) * of)
    service = ", ".join(services) if len(services) <= FEW else None
    return Impact(failed, of, what, usual, service, is_estimate)


def _inside(series: Series, episode: Episode) -> int:
    """A cell across the episode's edge counts by its share of time, and by each end inside."""
    first, last, count = (series.column(name) for name in ("first", "last", "count"))
    shared = np.minimum(last, episode.last) - np.maximum(first, episode.start) + 1
    ends = np.mean([(episode.start <= end) & (end <= episode.last) for end in (first, last)], 0)
    known = np.minimum(count, 2)
    return round(
        float((known * ends + (count - known) * shared.clip(0) / (last - first + 1)).sum())
    )


def scope_of(episode: Episode, lead: Anomaly) -> list[Scope]:
    """Strongest first."""
    found = [
        *_by_field(episode),
        *_by_route(episode),
        *_by_host(episode, lead),
        *_by_replica(episode, lead),
    ]
    best: dict[str, Scope] = {}
    for scope in sorted(
        found, key=lambda one: (one.others - one.failing, len(one.value), one.value, one.field)
    ):
        if not any(scope.value in known or known in scope.value for known in best):
            best[scope.value] = scope
    return list(best.values())[: FEW + 1]


def _by_field(episode: Episode) -> Iterator[Scope]:
    timeline = episode.timeline
    errors = [anomaly for anomaly in episode.core if anomaly.kind == "error" and anomaly.is_clear]
    services = {s for a in errors for s in timeline.facts["service"][a.series.variants]}
    if not services:
        return
    values = timeline.summary.values_in(services).filter(
        pl.col("axis") == timeline.axis,
        ~pl.col("role").is_in([Role.STATUS.value, Role.REASON.value, Role.METHOD.value]),
    )
    if values.is_empty():
        return
    time, field = pl.col("time"), ("family", "name")
    failing, events = pl.col("failing"), pl.col("events")
    opening = time.filter(time <= episode.start).max().over(field).fill_null(episode.start)
    inside = (time >= opening) & (time <= episode.last) & ~pl.col("before")
    counted = (
        values.with_columns(inside=inside)
        .group_by(*field, "role", "value")
        .agg(
            failing.filter("inside").sum(),
            events.filter("inside").sum(),
            usual=failing.filter(~pl.col("inside")).sum(),
            outside=events.filter(~pl.col("inside")).sum(),
        )
    )
    # Errors that were there before are spread over the values as they always were.
    usual = (pl.col("usual") * events.sum() / pl.col("outside").sum()).over(field).fill_nan(0)
    fresh, fine = (failing - usual).clip(0), events - failing
    shares = counted.with_columns(
        fresh=fresh,
        failing=fresh / fresh.sum().over(field),
        others=fine / fine.sum().over(field),
        fine=fine.sum().over(field),
        # A value that only ever comes with failure, such as the error's logger, is its outcome.
        is_input=(fine + pl.col("outside") > pl.col("usual"))
        | pl.col("role").is_in([Role.ROUTE.value, Role.INSTANCE.value]),
    ).filter("is_input", pl.col("fine") >= FEW, failing.fill_nan(0) >= MOST)
    for name, value, count, share, others in shares[
        "name", "value", "fresh", "failing", "others"
    ].rows():
        if _sets_apart(count, share, others):
            yield Scope(name, value, round(share, 2), round(others, 2))


def _by_route(episode: Episode) -> Iterator[Scope]:
    """The start that the routes of the failing requests share, such as /upload."""
    timeline, facts = episode.timeline, episode.timeline.facts
    requests = [anomaly for anomaly in episode.core if anomaly.is_request and anomaly.is_failure]
    requests = requests or [a for a in episode.members if a.is_request and a.kind == "slow"]
    if not requests:
        return
    family = max(requests, key=lambda anomaly: anomaly.count).fact("family")
    own = timeline.series([v for v in timeline.families[family] if timeline.request[v]])
    during = (own.column("last") >= episode.start) & (own.column("first") <= episode.last)
    variants, counts = own.column("variant")[during], own.column("count")[during]
    failing = np.isin(variants, np.concatenate([anomaly.series.variants for anomaly in requests]))
    routes = [request.rpartition(" ")[2].split("/") for request in facts["request"][variants]]
    steps = zip(*(route for route, bad in zip(routes, failing, strict=True) if bad), strict=False)
    shared = [step[0] for step in itertools.takewhile(lambda step: len(set(step)) == 1, steps)]
    inside = np.array([route[: len(shared)] == shared for route in routes])
    if len(shared) > 1 and counts[~failing].sum() >= FEW:
        others = counts[inside & ~failing].sum() / counts[~failing].sum()
        if _sets_apart(counts[failing].sum(), 1, others):
            yield Scope("route", "/".join(shared), 1.0, round(float(others), 2))


def _by_host(episode: Episode, lead: Anomaly) -> Iterator[Scope]:
    """The cause is all that its service logs, as with a kernel's, and it comes from one host."""
    timeline = episode.timeline
    if not (lead.kind == "warning" and lead.is_clear and timeline.summary.has_instances):
        return
    counted = timeline.summary.instances.filter(pl.col("axis") == timeline.axis, ~pl.col("before"))
    during = pl.col("time").is_between(lead.first - timeline.width, lead.last)
    events, own = pl.col("events"), (pl.col("service") == lead.fact("service")) & during
    hosts = counted.group_by("instance").agg(
        own=events.filter(own).sum(), rest=events.filter(~own).sum()
    )
    host, count, rest = hosts.sort("own", "instance").row(-1)
    own_total, rest_total = hosts.select(pl.col("own", "rest").sum()).row(0)
    if count and MOST * own_total <= lead.count and len(hosts) > 1:
        share, others = count / own_total, rest / max(rest_total, 1)
        if _sets_apart(count, share, others):
            yield Scope("instance", host, round(share, 2), round(others, 2))


def _by_replica(episode: Episode, lead: Anomaly) -> Iterator[Scope]:
    """The cause is logged by one of several replicas."""
    timeline, summary = episode.timeline, episode.timeline.summary
    if not lead.is_failure or lead.count < FEW:
        return
    cells, logs = timeline.cells, np.array(summary.catalog.logs)
    during = (cells["last"] >= episode.start) & (cells["first"] <= episode.last)
    rows = np.unique(np.concatenate([anomaly.series.rows for anomaly in (lead, *lead.more)]))
    rows = rows[during[rows]]
    failing = np.bincount(cells["log"][rows], cells["count"][rows], len(logs))
    log = int(np.argmax(failing))
    siblings = _replicas_of(log, timeline)
    others = (
        np.bincount(cells["log"][during], cells["count"][during], len(logs)) * siblings - failing
    )
    seen = np.count_nonzero(np.bincount(cells["log"], minlength=len(logs)) * siblings)
    if seen < 2 or not failing.sum():
        return
    share = failing[log] / failing.sum()
    usual = others[log] / others.clip(0).sum() if others.sum() >= FEW else 1 / seen
    if _sets_apart(failing[log], share, usual):
        yield Scope("log", summary.catalog.logs[log], round(share, 2), round(usual, 2))


def _replicas_of(log: int, timeline: Timeline) -> Numbers:
    """Logs whose names differ from its own by a number, or that say what it says."""
    summary, cells = timeline.summary, timeline.cells
    texts = summary.variants["shared"].rank("dense").to_numpy()[cells["variant"]]
    is_alike = np.isin(texts, texts[cells["log"] == log])
    alike, every = (
        np.bincount(cells["log"], counts, len(summary.log_families))
        for counts in (cells["count"] * is_alike, cells["count"])
    )
    found: Numbers = (summary.log_families == summary.log_families[log]) | (alike > MOST * every)
    return found


def _sets_apart(count: float, failing: float, others: float) -> bool:
    is_apart = failing >= MOST and failing - others >= 1 - MOST + TRACE
    return is_apart and -count * math.log(max(others, TRACE) / failing) >= 2 * NOTABLE
