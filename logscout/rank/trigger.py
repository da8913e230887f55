"""The rare change just before a failure began."""

from __future__ import annotations

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rank import weights
from logscout.rank.series import Numbers, Timeline
from logscout.rank.suspect import Suspect, Trigger

MAX_TRIGGERS = 3
TICK_MS = 50  # Nearer than this is no more telling.
# A line that recurs may be part of every request, and so always come just before its error.
RECURRING_TICKS = 60
UNSEEN = 0.3  # How often a line never seen before is reckoned to have occurred.
# A setting that is changed all day is routine, whatever it is changed to.
_NEW_VALUE = r"(?-u:\b)(?:value|old|new|from|to|was|now)[=: ]+\S+"


class TriggerFinder:
    """Weighs each line by how unlikely it is to have come this shortly before the onset."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        change, level = pl.col("change"), pl.col("level")
        worded = change | pl.col("lifecycle")
        what = pl.col("service") + pl.col("template").str.replace_all(_NEW_VALUE, "")
        table = timeline.summary.variants.select(
            words=pl.when(change)
            .then(weights.CHANGE_WORDS)
            .when(worded)
            .then(weights.LIFECYCLE_WORDS)
            .otherwise(weights.NO_WORDS),
            # One deploy among many is told by its own words. Other lines are as their patterns.
            kind=pl.when(worded).then(what).otherwise("pattern").rank("dense"),
            eligible=((level < Level.WARN) | (worded & (level < Level.ERROR)))
            & ~pl.col("strain")
            & (change | ~pl.col("routine")),
        )
        self._words, self._kinds, self._eligible = (column.to_numpy() for column in table)
        self._in_baseline = np.bincount(self._kinds, timeline.baseline["count"])
        self._overall = np.bincount(self._kinds, timeline.totals)
        self._opening = int(timeline.cells["first"].min())
        self._sightings = self._worth_weighing(_sightings_in(timeline))

    def corroboration(self, suspect: Suspect) -> float:
        """The surprise that a one-off change just before it adds to a failure's own."""
        claims = [
            trigger.claim - weights.CHANGE_WORDS
            for trigger in self.find(suspect)
            if trigger.claim >= weights.TRIGGER_VOUCHES
            and self._words[trigger.variant] == weights.CHANGE_WORDS
            and self._overall[self._kinds[trigger.variant]] <= 2
        ]
        return max(claims, default=0)

    def find(self, suspect: Suspect) -> list[Trigger]:
        rows = self._cells_before(suspect)
        variants, times, positions = (
            self._sightings[name][rows] for name in ("variant", "first", "first_at")
        )
        claims = self._claims(suspect, rows)
        needed = max(weights.TRIGGER_NEEDS, claims.max(initial=0) - weights.TRIGGER_RUNNER_UP)
        best = np.flatnonzero(claims >= needed)
        changes = claims * (self._words[variants] == weights.CHANGE_WORDS)
        if not len(best) and changes.max(initial=0) >= weights.TRIGGER_FALLBACK:
            best = np.argmax(changes, keepdims=True)
        triggers: dict[int, Trigger] = {}
        for at in best[np.lexsort((positions[best], -claims[best]))].tolist():
            variant = int(variants[at])
            service, worded = self._timeline.facts["service"][variant], self._words[variant] > 0
            trigger = Trigger(
                int(positions[at]), int(times[at]), service, variant, float(claims[at]), worded
            )
            triggers.setdefault(self._kinds[variant], trigger)
        return list(triggers.values())[:MAX_TRIGGERS]

    def _worth_weighing(self, sightings: dict[str, Numbers]) -> dict[str, Numbers]:
        """Add how often each one's kind came `earlier`. Only words make a repeat worth a claim."""
        variants, times = sightings["variant"], sightings["first"]
        kinds, eligible = self._kinds[variants], self._eligible[variants]
        # Line numbers of different files say nothing of order.
        files = sightings["first_at"] - times if self._timeline.axis == Clock.NONE else 0
        earlier = _occurrences_before(kinds + files, times, sightings["count"] * eligible)
        earlier += self._in_baseline[kinds]
        kept = eligible & ((self._words[variants] > 0) | (earlier == 0))
        return {name: column[kept] for name, column in (sightings | {"earlier": earlier}).items()}

    def _cells_before(self, suspect: Suspect) -> Numbers:
        cells = self._sightings
        wanted = cells["first"] <= suspect.latest_onset
        if suspect.axis == Clock.NONE:
            wanted &= cells["first_at"] - cells["first"] == suspect.position - suspect.first
        rows = np.flatnonzero(wanted)
        return rows[~np.isin(cells["variant"][rows], suspect.variants)]

    def _claims(self, suspect: Suspect, rows: Numbers) -> Numbers:
        timeline, cells = self._timeline, self._sightings
        variants, times = cells["variant"][rows], cells["first"][rows]
        kinds, words = self._kinds[variants], self._words[variants]
        tick = 1 if timeline.axis == Clock.NONE else TICK_MS
        opening, earlier = self._opening, cells["earlier"][rows]
        elapsed, lead = max(suspect.first - opening, tick), np.maximum(suspect.first - times, 0)
        whole_second = (times % 1000 == 0) & (timeline.axis < Clock.UPTIME)
        blur = tick + 500 * whole_second + (suspect.latest_onset - suspect.first) / 2
        blur = blur + (earlier > 0) * RECURRING_TICKS * tick
        chance = (earlier + UNSEEN) * (lead + blur) / (elapsed + blur)
        claims: Numbers = words - np.log(chance) - 0.3 * np.log(self._overall[kinds])
        start_up = (times - opening < 3 * weights.EDGE * elapsed) & (not timeline.has_baseline)
        # In a log full of one-off lines, one of them is bound to come just before anything.
        one_offs = (earlier == 0) & (lead > elapsed * 0.1) & (lead < elapsed * 0.7)
        for alike, share in ((words > 0, 0.3), (words < 0, 1)):
            claims[alike] -= share * np.log1p(np.count_nonzero(alike & one_offs))
        claims[start_up] = 0
        return claims


def _sightings_in(timeline: Timeline) -> dict[str, Numbers]:
    """Every line about a change, and of the other lines the first in each bucket."""
    current = (pl.col("axis") == timeline.axis) & ~pl.col("before")
    changes = timeline.summary.changes.filter(current)
    exact = changes.select("variant", first="time", first_at="position", count=pl.lit(1, pl.Int64))
    cells = timeline.summary.cells.filter(current).join(exact, "variant", "anti")
    return {column.name: column.to_numpy() for column in pl.concat([cells[exact.columns], exact])}


def _occurrences_before(kinds: Numbers, times: Numbers, counts: Numbers) -> Numbers:
    """For each cell, the events of its kind in earlier cells."""
    order = np.lexsort((times, kinds))
    above = np.cumsum(counts[order]) - counts[order]
    earlier = np.empty(len(kinds))
    earlier[order] = above - above[np.searchsorted(kinds[order], kinds[order])]
    return earlier
