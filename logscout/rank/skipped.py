"""A step that no longer follows its usual predecessor within a request."""

from __future__ import annotations

import math

import polars as pl

from logscout.model import Level
from logscout.rank.series import Series, Timeline, best_stretch
from logscout.rank.suspect import Pick, Suspect
from logscout.rank.weights import USUAL_SUCCESSOR

MIN_USUAL = 5  # Times that the pair must have been seen to hold.
SURE_USUAL = 30
MIN_MISSED = 4
MIN_MISSED_SHARE = 0.25
MAX_PAIRS = 500


def detect_skipped_steps(timeline: Timeline) -> list[Suspect]:
    count, before = pl.col("count"), pl.col("before")
    pairs = (
        timeline.summary.steps.filter(pl.col("previous") != pl.col("variant"))
        .group_by("previous", "variant")
        .agg(then=count.filter(before).sum(), now=count.filter(~before).sum())
        .filter(pl.col("then") + pl.col("now") >= MIN_USUAL)
        .sort(pl.col("then") + pl.col("now"), "previous", "variant", descending=True)
    )
    found: dict[int, Suspect] = {}
    for previous, variant, then, now in pairs.head(MAX_PAIRS).rows():
        if (
            timeline.totals[previous] >= MIN_MISSED
            and timeline.facts["level"][variant] < Level.WARN
        ):
            suspect = _broken_pair(
                timeline.series([previous]), timeline.series([variant]), then, now
            )
            if suspect:
                found.setdefault(previous, suspect)
    return list(found.values())


def _broken_pair(step: Series, successor: Series, then: int, now: int) -> Suspect | None:
    start, stop = best_stretch(step.counts * (1 - MIN_MISSED_SHARE) - successor.counts)
    if start == stop or not step.counts[start:stop].any():
        return None
    if step.timeline.has_baseline:
        usual, held = step.in_baseline(), float(then)
    else:
        usual = float(step.counts[:start].sum())
        held = min(float(successor.counts[:start].sum()), now - successor.counts[start:].sum() + 1)
    taken = step.counts[start:stop].sum()
    # The pairs that were seen bound the loss, whatever the bins' edges did to the counts.
    missed = min(taken - successor.counts[start:stop].sum(), step.total - now)
    if usual < MIN_USUAL or held < USUAL_SUCCESSOR * usual or missed < MIN_MISSED:
        return None
    surprise = min(missed, usual) * math.log(usual / (max(usual - held, 0) + 1)) * missed / taken
    expected = successor.fact("template")[:80]
    why = f'{missed:.0f} of {taken:.0f} times not followed by the usual "{expected}"'
    suspect = step.suspect(why, surprise * min(usual / SURE_USUAL, 1), start, stop, "skipped")
    suspect.count = int(missed)
    suspect.picks.append(Pick(suspect.position, "hit", 1.0))
    return suspect
