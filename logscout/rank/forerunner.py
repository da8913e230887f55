"""A lone error that came too shortly before a flood of others to be chance."""

from __future__ import annotations

import math

from logscout.parse.stamps import Clock
from logscout.rank import weights
from logscout.rank.series import Timeline
from logscout.rank.suspect import Suspect
from logscout.rank.trigger import TICK_MS


def credit_forerunners(suspects: list[Suspect], timeline: Timeline) -> None:
    """One line is no surprise by its count, so it takes its strength from what followed it."""
    clear = [suspect for suspect in suspects if suspect.surprise >= weights.SIGNIFICANT]
    rare = [s for s in suspects if s.kind == "error" and not s.echo and s not in clear]
    if not clear or timeline.axis == Clock.NONE:
        return
    flood = min(clear, key=lambda suspect: suspect.first)
    elapsed = max(flood.first - int(timeline.times[0]), TICK_MS)
    for suspect in rare:
        gap = flood.latest_onset - suspect.first
        if gap < 0 or not (suspect.first < flood.first or suspect.crash):
            continue
        if math.log(elapsed / (len(rare) * (gap + TICK_MS))) >= weights.FORERUNNER_NEEDS:
            suspect.surprise = max(suspect.surprise, flood.surprise / 2)
