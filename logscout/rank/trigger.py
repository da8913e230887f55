"""The rare change just before a failure began."""

from __future__ import annotations

import numpy as np

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rank.series import Numbers, Timeline
from logscout.rank.suspect import Suspect, Trigger
from logscout.rank.weights import EDGE, TRIGGER_NEEDS, TRIGGER_VOUCHES, TRIGGER_WORDS

MAX_TRIGGERS = 3
RECURRING_BLUR = 60
CLOSE_RUNNER_UP = 2.7
_UNSEEN = 0.3  # How often a line never seen before is reckoned to have occurred.


class TriggerFinder:
    """Weighs each line by how unlikely it is to have come this shortly before the onset."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        variants = timeline.summary.variants
        self._change, lifecycle = (variants[word].to_numpy() for word in ("change", "lifecycle"))
        routine = variants["routine"].to_numpy()
        self._words = np.select(
            [self._change, lifecycle],
            [TRIGGER_WORDS["change"], TRIGGER_WORDS["lifecycle"]],
            TRIGGER_WORDS["other"],
        )
        # One deploy among many is told by its own words; another line is as common as its pattern.
        patterns = variants["pattern"].rank("dense").to_numpy().astype(np.int64) + len(variants)
        self._kinds = np.where(self._change, np.arange(len(variants)), patterns)
        level = variants["level"].to_numpy()
        self._eligible = (level < Level.WARN) | ((level < Level.ERROR) & (self._words > 0))
        self._eligible &= ~variants["strain"].to_numpy() & (self._change | ~routine)

    def corroboration(self, suspect: Suspect) -> float:
        """The surprise that a change just before it adds to a failure's own."""
        claim = max((trigger.claim for trigger in self.find(suspect) if trigger.worded), default=0)
        return claim - TRIGGER_WORDS["change"] if claim >= TRIGGER_VOUCHES else 0

    def find(self, suspect: Suspect) -> list[Trigger]:
        timeline, cells = self._timeline, self._timeline.cells
        tick = 1 if timeline.axis == Clock.NONE else 50
        opening = int(cells["first"].min())
        elapsed = max(suspect.first - opening, tick)
        rows = np.flatnonzero(
            (cells["first"] <= suspect.latest_onset) & self._eligible[cells["variant"]]
        )
        rows = rows[~np.isin(cells["variant"][rows], suspect.variants)]
        if timeline.axis == Clock.NONE:  # Line numbers of different files say nothing of order.
            rows = rows[
                cells["first_at"][rows] - cells["first"][rows] == suspect.position - suspect.first
            ]
        variants, size = cells["variant"][rows], 2 * len(self._kinds) + 1
        kinds, times = self._kinds[variants], cells["first"][rows]
        lead = np.maximum(suspect.first - times, 0)
        whole_second = (times % 1000 == 0) & (timeline.axis < Clock.UPTIME)
        blur = tick + 500 * whole_second + (suspect.latest_onset - suspect.first) / 2
        earlier = self._occurrences_before(kinds, times, cells["count"][rows])
        earlier = earlier + np.bincount(self._kinds, timeline.baseline["count"], size)[kinds]
        overall = np.bincount(self._kinds, timeline.totals, size)[kinds]
        # A line that recurs may be part of every request, and so always just before its error.
        blur = blur + (earlier > 0) * RECURRING_BLUR * tick
        chance = (earlier + _UNSEEN) * (lead + blur) / (elapsed + blur)
        claims = self._words[variants] - np.log(chance) - 0.3 * np.log(overall)
        start_up = times - opening <= EDGE * min(elapsed * 3, timeline.times[-1] - opening)
        # In a log full of one-off lines, one of them is bound to come just before anything.
        for words in TRIGGER_WORDS.values():
            alike = self._words[variants] == words
            rivals = np.count_nonzero(
                alike & (earlier == 0) & (lead > elapsed / 10) & ~start_up & (lead < elapsed * 0.7)
            )
            claims[alike] -= np.log1p(rivals) * (0.3 if words > 0 else 1)
        claims[start_up | ((self._words[variants] < 0) & (earlier > 0))] = 0
        triggers: dict[int, Trigger] = {}
        best = np.flatnonzero(claims >= max(TRIGGER_NEEDS, claims.max(initial=0) - CLOSE_RUNNER_UP))
        for at in best[np.lexsort((cells["first_at"][rows][best], -claims[best]))].tolist():
            variant = int(variants[at])
            service, position = timeline.facts["service"][variant], int(cells["first_at"][rows[at]])
            if position != suspect.position and len(triggers) < MAX_TRIGGERS:
                triggers.setdefault(
                    kinds[at],
                    Trigger(
                        position,
                        int(times[at]),
                        service,
                        variant,
                        float(claims[at]),
                        self._words[variant] > 0,
                    ),
                )
        return list(triggers.values())

    @staticmethod
    def _occurrences_before(kinds: Numbers, times: Numbers, counts: Numbers) -> Numbers:
        """For each cell, the events of its kind in earlier cells."""
        order = np.lexsort((times, kinds))
        above = np.cumsum(counts[order]) - counts[order]
        earlier = np.empty(len(kinds))
        earlier[order] = above - above[np.searchsorted(kinds[order], kinds[order])]
        return earlier
