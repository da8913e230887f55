"""A step that no longer follows its usual predecessor.

Two steps are a pair if one followed the other within requests, or, across services and where lines
carry no id, if they used to occur equally often at the same moments.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rank.series import Numbers, Series, Timeline, best_stretch, excess
from logscout.rank.suspect import Pick, Suspect
from logscout.rank.weights import USUAL_SUCCESSOR

MIN_USUAL = 20  # Times that the pair must have been seen to hold.
MIN_MISSED = 4
MIN_BINS = 3
LAST_BINS = 2
MIN_MISSED_SHARE = 0.25
MIN_LASTING_SHARE = 0.4
MIN_LEVEL_SHARE = 0.75
MAX_PAIRS = 500
MAX_COMPANIONS = 200


def detect_skipped_steps(timeline: Timeline) -> list[Suspect]:
    direct: dict[str, Suspect] = {}
    for step, successor, then, now in _pairs_in_requests(timeline):
        if suspect := _broken_pair(step, successor, then, now):
            direct.setdefault(suspect.id, suspect)
    found = list(direct.values())
    indirect = {
        successor: _broken_pair(step, successor) for step, successor in _companions(timeline)
    }
    broken = [(suspect, successor) for successor, suspect in indirect.items() if suspect]
    for suspect, successor in sorted(broken, key=lambda pair: _usual_moment(pair[1])):
        # When a request ends early, all of its later steps go missing. The first one says it all.
        if not any(abs(other.count - suspect.count) <= other.count / 5 for other in found):
            suspect.service = successor.fact("service")
            suspect.surprise -= 2 * math.log(
                min(len(timeline.quiet), MAX_COMPANIONS)
            )  # For trying every pair.
            found.append(suspect)
    return found


def _pairs_in_requests(timeline: Timeline) -> Iterator[tuple[Series, Series, int, int]]:
    """Each pair, with how often it was seen in the baseline and now."""
    count, before, variants = pl.col("count"), pl.col("before"), timeline.summary.variants
    patterns = dict(variants.group_by("pattern").agg("variant").rows())
    pairs = (
        timeline.summary.pairs.with_columns(
            pl.lit(variants["pattern"]).gather(pl.col(end)).alias(end)
            for end in ("previous", "variant")
        )
        .filter(pl.col("previous") != pl.col("variant"))
        .group_by("previous", "variant")
        .agg(then=count.filter(before).sum(), now=count.filter(~before).sum())
        .filter(pl.col("then") + pl.col("now") >= MIN_USUAL)
        .sort(pl.col("then") + pl.col("now"), "previous", "variant", descending=True)
    )
    for previous, following, then, now in pairs.head(MAX_PAIRS).rows():
        step, successor = (timeline.series(patterns[end]) for end in (previous, following))
        if step.total >= MIN_MISSED and successor.fact("level") < Level.WARN:
            yield step, successor, then, now


def _companions(timeline: Timeline) -> Iterator[tuple[Series, Series]]:
    """Pairs that kept exact step with each other until the second fell behind."""
    steps = [s for s in timeline.quiet[:MAX_COMPANIONS] if s.total + s.in_baseline() >= MIN_USUAL]
    if timeline.axis == Clock.NONE or len(steps) < 2:
        return
    sums = np.cumsum([np.append(series.baseline_counts, series.counts) for series in steps], axis=1)
    for successor, own in zip(steps, sums, strict=True):
        lead = sums - own
        # Requests that straddle two bins put a step a little ahead, for a moment.
        ahead = np.abs(lead) > 1 + own // 200
        ahead[:, :-1] &= ahead[:, 1:]
        breaks = np.argmax(ahead, axis=1)[:, np.newaxis]
        busy = (np.arange(len(own)) < breaks) & (np.diff(own, prepend=0) > 0)
        # Unrelated lines can run neck and neck by chance, but they are seldom exactly level.
        level = (busy & (lead == 0)).sum(axis=1) >= MIN_LEVEL_SHARE * busy.sum(axis=1)
        together = own[np.maximum(breaks[:, 0] - 1, 0)] * level
        fitting = (
            (together >= MIN_USUAL)
            & (lead[:, -1] >= MIN_MISSED)
            & (lead.min(axis=1) >= -MIN_MISSED)
        )
        if fitting.any() and _still_running(
            step := steps[np.argmax(together * fitting)], successor
        ):
            yield step, successor


def _usual_moment(series: Series) -> int:
    """When the step first occurred, which orders the steps of one request."""
    cells = series.timeline.summary.cells.filter(pl.col("variant").is_in(series.variants))
    return int(cells.sort("before", "first", descending=[True, False])["first"][0])


def _still_running(step: Series, successor: Series) -> bool:
    """A log that simply ends earlier, or a service that fell silent, skipped nothing."""
    active = successor.service.occupied
    return bool(
        len(active) and step.total and active[-1] >= step.occupied[-1] - len(step.counts) // 10
    )


def _broken_pair(
    step: Series, successor: Series, then: int | None = None, now: int | None = None
) -> Suspect | None:
    # Files are cut off at slightly different moments, which loses no step.
    whole = (
        min(
            step.service.covered[1],
            successor.service.covered[1] if successor.service.total else len(step.counts),
        )
        - LAST_BINS
    )
    start, stop = best_stretch(
        (step.counts * (1 - MIN_MISSED_SHARE) - successor.counts)[: max(whole, 0)]
    )
    if stop - start < MIN_BINS:
        return None
    taken = _sum(step.counts[start:stop])
    missed = taken - _sum(successor.counts[start:stop])
    usual = _sum(step.counts[:start])
    lapses = max(usual - _sum(successor.counts[:start]) - 1, 0)  # One may lie across the edge.
    if then is not None and now is not None:
        # The pairs that were seen bound both figures, whatever the bins' edges did to the counts.
        missed = min(missed, step.total - now)
        lapses = max(
            lapses, step.total - now - _sum(step.counts[start:] - successor.counts[start:]) - 1
        )
    known = step.in_baseline()
    known_lapses = known - then if then is not None else abs(known - successor.in_baseline())
    if known_lapses > (1 - USUAL_SUCCESSOR) * known or missed < MIN_MISSED:
        return None
    usual, lapses = usual + known, lapses + known_lapses
    if usual < MIN_USUAL or lapses > (1 - USUAL_SUCCESSOR) * usual:
        return None
    since = _sum(step.counts[start:])
    if then is None and missed < MIN_LASTING_SHARE * since:
        return None  # Equal counts can be the traffic's doing, so the loss must be great and last.
    share = since / (since + usual)
    surprise = excess(missed, lapses, share) + excess(since - missed, usual - lapses, share)
    why = f'{missed:.0f} of {taken:.0f} times not followed by "{successor.fact("shared")[:80]}"'
    if successor.fact("service") != step.fact("service"):
        why += f" in {successor.fact('service')}"
    suspect = step.suspect(why, surprise, start, stop, "skipped")
    suspect.count = int(missed)
    suspect.picks.append(Pick(suspect.position, "hit", 1.0))
    if len(successor.occupied) and successor.occupied[0] < start:
        suspect.picks.append(Pick(successor.last_before(start)[1], "context", 0.8, False))
    return suspect


def _sum(counts: Numbers) -> float:
    return float(counts.sum())
