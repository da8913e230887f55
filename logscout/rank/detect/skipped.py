"""A step that no longer follows its usual predecessor.

Two steps are a pair if one followed the other within requests, or, across services and where lines
carry no id, if they used to occur equally often at the same moments.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.timeline import Numbers, Series, Timeline, best_stretch, excess
from logscout.rank.weights import FEW, MANY, MOST, MOST_PAIRS, SIGNIFICANT, TRACE, USUAL_PAIR


def detect_skipped_steps(timeline: Timeline) -> Iterator[list[Anomaly]]:
    direct: dict[str, Anomaly] = {}
    for step, successor, then, now in _pairs_in_requests(timeline):
        if anomaly := _broken_pair(step, successor, then, now):
            direct.setdefault(step.fact("pattern"), anomaly)
    found = list(direct.values())
    pairs = [(_broken_pair(step, after), after) for step, after in _companions(timeline)]
    broken = [(anomaly, successor) for anomaly, successor in pairs if anomaly]
    for anomaly, successor in sorted(broken, key=lambda pair: _usual_moment(pair[1])):
        # When a request ends early, all of its later steps go missing. The first one says it all.
        if not any(abs(one.count - anomaly.count) <= (1 - MOST) * one.count for one in found):
            tried = 2 * math.log(min(len(timeline.totals), MOST_PAIRS))
            reason = anomaly.reason._replace(service=successor.fact("service"))
            found.append(replace(anomaly, evidence=anomaly.evidence - tried, reason=reason))
    return ([anomaly] for anomaly in found if anomaly.evidence >= SIGNIFICANT)


def _pairs_in_requests(timeline: Timeline) -> Iterator[tuple[Series, Series, int, int]]:
    """Each pair, with how often it was seen in the baseline and now."""
    count, before, variants = pl.col("count"), pl.col("before"), timeline.summary.variants
    if timeline.summary.tables.pairs.is_empty():
        return
    patterns = dict(variants.group_by("pattern").agg("variant").rows())
    pairs = (
        timeline.summary.pairs.with_columns(
            pl.lit(variants["pattern"]).gather(pl.col(end)).alias(end)
            for end in ("previous", "variant")
        )
        .filter(pl.col("previous") != pl.col("variant"))
        .group_by("previous", "variant")
        .agg(then=count.filter(before).sum(), now=count.filter(~before).sum())
        .filter(pl.col("then") + pl.col("now") >= USUAL_PAIR)
        .sort(pl.col("then") + pl.col("now"), "previous", "variant", descending=True)
    )
    for previous, following, then, now in pairs.head(MOST_PAIRS).rows():
        step, successor = (timeline.series(patterns[end]) for end in (previous, following))
        if step.total > FEW and successor.fact("level") < Level.WARN:
            yield step, successor, then, now


def _companions(timeline: Timeline) -> Iterator[tuple[Series, Series]]:
    """Pairs that kept exact step with each other until the second fell behind."""
    quiet = timeline.quiet_patterns[:MOST_PAIRS]
    steps = [series for series in quiet if series.total + series.in_baseline() >= USUAL_PAIR]
    if timeline.axis == Clock.NONE or len(steps) < 2:
        return
    sums = np.cumsum(_counts_with_baseline(timeline, steps), axis=1)
    for successor, own in zip(steps, sums, strict=True):
        lead = sums - own
        # Requests that straddle two bins put a step a little ahead, for a moment.
        ahead = np.abs(lead) > 1 + own // MOST_PAIRS
        ahead[:, :-1] &= ahead[:, 1:]
        breaks = np.argmax(ahead, axis=1)[:, np.newaxis]
        busy = (np.arange(len(own)) < breaks) & (np.diff(own, prepend=0) > 0)
        # Unrelated lines can run neck and neck by chance, but they are seldom exactly level.
        level = (busy & (lead == 0)).sum(axis=1) >= (MOST - TRACE) * busy.sum(axis=1)
        together = own[np.maximum(breaks[:, 0] - 1, 0)] * level
        fitting = (together >= USUAL_PAIR) & (lead[:, -1] > FEW) & (lead.min(axis=1) >= -FEW - 1)
        if fitting.any():
            yield steps[np.argmax(together * fitting)], successor


def _counts_with_baseline(timeline: Timeline, steps: list[Series]) -> list[Numbers]:
    before = timeline.summary.cells.filter("before")
    variants, counts = before["variant"].to_numpy(), before["count"].to_numpy()
    bins = np.unique(before["first"].to_numpy() // timeline.bin_width, return_inverse=True)[1]
    owned = (np.isin(variants, step.variants) for step in steps)
    return [
        np.append(np.bincount(bins[own], counts[own], bins.max(initial=0) + 1), step.by_bin())
        for step, own in zip(steps, owned, strict=True)
    ]


def _usual_moment(series: Series) -> int:
    """When the step first occurred, which orders the steps of one request."""
    cells = series.timeline.summary.cells.filter(pl.col("variant").is_in(series.variants.tolist()))
    return int(cells.sort("before", "first", descending=[True, False])["first"][0])


def _broken_pair(
    step: Series, successor: Series, then: int | None = None, now: int | None = None
) -> Anomaly | None:
    timeline, steps, successors = step.timeline, step.by_bin(), successor.by_bin()
    # Files are cut off at slightly different moments, which loses no step.
    seen = timeline.cells["first"] <= min(step.watch.stop, successor.watch.stop)
    whole = max(timeline.bins[seen].max(initial=0) - 1, 0)
    start, stop = best_stretch((steps * (MOST - TRACE) - successors)[:whole])
    if stop - start < FEW:
        return None
    taken, usual, since = steps[start:stop].sum(), steps[:start].sum(), steps[start:].sum()
    missed = taken - successors[start:stop].sum()
    lapses = max(usual - successors[:start].sum() - 1, 0)  # One may lie across the edge.
    if now is not None:
        # The pairs that were seen bound both figures, whatever the bins' edges did to the counts.
        missed = min(missed, step.total - now)
        lapses = max(lapses, step.total - now - (since - successors[start:].sum()) - 1)
    known = step.in_baseline()
    known_lapses = known - then if then is not None else abs(known - successor.in_baseline())
    usual, lapses, allowed = usual + known, lapses + known_lapses, TRACE / 2
    if missed <= FEW or usual < max(USUAL_PAIR, TRACE * since) or known_lapses > allowed * known:
        return None
    # Equal counts can be the traffic's doing, so without ids the loss must be great and last.
    if lapses > allowed * usual or (then is None and missed < max(MOST / 2 * since, MANY / FEW)):
        return None
    share = since / (since + usual)
    evidence = excess(missed, lapses, share) + excess(max(since - missed, 0), usual - lapses, share)
    own, cells = timeline.bins[step.rows], timeline.cells
    rows = step.rows[(own >= start) & (own < stop)]
    row = rows[np.lexsort((cells["first_at"][rows], cells["first"][rows]))[0]]
    return Anomaly(
        "skipped",
        step,
        Reason(Why.SKIPPED, taken, missed, successor.fact("shared")),
        int(cells["first"][row]),
        int(cells["last"][rows].max()),
        int(missed),
        int(cells["variant"][row]),
        int(cells["first_at"][row]),
        float(evidence),
        timeline.bin_width,
    )
