"""Orders failures by what broke first, and joins the effects of one into a chain."""

from __future__ import annotations

import itertools
import re

import polars as pl

from logscout.rank import weights
from logscout.rank.series import Timeline
from logscout.rank.suspect import Suspect
from logscout.summary.line_fetcher import file_of

QUOTED_WORDS = 5
_WORD = re.compile(r"[^\W\d]{2,}")


class Chain:
    def __init__(self, timeline: Timeline, suspects: list[Suspect]) -> None:
        self._timeline, self._suspects = timeline, suspects
        self._words = {suspect: _WORD.findall(suspect.template.lower()) for suspect in suspects}
        traces = timeline.summary.traces.filter(pl.col("axis") == timeline.axis)
        self._requests: dict[Suspect, dict[int, int]] = {
            suspect: dict(
                traces.filter(pl.col("variant").is_in(suspect.variants))
                .select("trace", "time")
                .sort("time", descending=True)
                .rows()
            )
            if len(traces)
            else {}
            for suspect in suspects
        }

    def judge_order(self) -> None:
        """Credit each suspect with the failures that it came before, less those it came after."""
        mass = {suspect: min(suspect.surprise, weights.CERTAIN) for suspect in self._suspects}
        leads = dict.fromkeys(self._suspects, 0.0)
        for one, other in itertools.permutations(self._suspects, 2):
            if self.may_cause(one, other):
                weight = self._plausibility(one, other)
                leads[one] += mass[other] * weight
                leads[other] -= mass[one] * weight
        for suspect, lead in leads.items():
            others = sum(mass.values()) - mass[suspect]
            suspect.score += weights.FIRST * lead / max(others, weights.CERTAIN)

    def link(self, ranked: list[Suspect]) -> None:
        """Mark each suspect that looks like an effect of a higher one."""
        ranked = [suspect for suspect in ranked if suspect in self._words]
        for index, suspect in enumerate(ranked):
            causes = [(self._tie(one, suspect), one) for one in ranked[:index]]
            if causes := [(tie, one) for tie, one in causes if tie]:
                # Something in common beats timing, and then the nearest onset does.
                tie, cause = min(
                    causes,
                    key=lambda pair: (
                        pair[0].startswith("began"),
                        abs(suspect.first - pair[1].first),
                    ),
                )
                suspect.follows = cause.follows or cause
                suspect.why.append(tie)
        for suspect in ranked:
            effects = [other for other in ranked if other.follows is suspect]
            if effects and all(
                suspect.first <= other.latest_onset or other.echo for other in effects
            ):
                suspect.why.insert(1, "first to fail")

    def may_cause(self, one: Suspect, other: Suspect) -> bool:
        if one.echo != other.echo:
            return other.echo and self._overlap(one, other)
        if self._overlap(one, other) and self.quotes(other, one) != self.quotes(one, other):
            return self.quotes(other, one)
        shared = self._shared_requests(one, other)
        gaps = [self._requests[other][trace] - self._requests[one][trace] for trace in shared]
        if any(gaps):
            return sum(gap > 0 for gap in gaps) > sum(gap < 0 for gap in gaps)
        # Within one file, the order of the lines settles what whole seconds cannot.
        same_file = (
            file_of(one.position) == file_of(other.position) and one.service == other.service
        )
        tied = same_file and one.first == other.first and one.position < other.position
        return (tied or one.latest_onset < other.first) and self._within_reach(one, other)

    def quotes(self, longer: Suspect, source: Suspect) -> bool:
        """Whether one failure passes on the other's message, or names its service."""
        if (
            longer.service == source.service
            or longer.echo
            or source.echo
            or longer.kind not in ("error", "warning")
        ):
            return False
        theirs, ours = self._words[longer], self._words[source]
        name = next((word for word in _WORD.findall(source.service.lower()) if len(word) > 4), "")
        if (
            name
            and name not in longer.service.lower()
            and name in theirs
            and source.kind != "skipped"
        ):
            return True
        opening = " ".join(ours[:QUOTED_WORDS])
        return len(opening) > 14 and " ".join(theirs).find(opening) > 0

    def _tie(self, cause: Suspect, effect: Suspect) -> str:
        if self._shared_requests(cause, effect):
            return "in the same requests"
        if self.quotes(effect, cause) or self.quotes(cause, effect):
            return "its message points there"
        if (
            min(cause.surprise, effect.surprise) < weights.ORDINARY
            and not cause.crash
            and effect.count > 1
        ):
            return ""  # Something that comes now and then is no effect for coming once more.
        if cause.template == effect.template:
            return "the same failure"
        timeline = self._timeline
        slack = max(2, weights.EDGE * timeline.size)
        start, began = timeline.bin_of(cause.first), timeline.bin_of(effect.first)
        ended = timeline.bin_of(cause.last) + slack < began
        own_change = (
            effect.triggers
            and effect.triggers[0].time > cause.latest_onset + slack * timeline.width
            and effect.triggers[0].claim > 2 + weights.TRIGGER_NEEDS
        )
        if began < start - slack or own_change or not self._within_reach(cause, effect):
            return ""
        if ended and effect.triggers and effect.triggers[0] not in cause.triggers:
            return ""
        return "began with it" if began <= start + 1 else "began after it"

    def _shared_requests(self, one: Suspect, other: Suspect) -> set[int]:
        return self._requests[one].keys() & self._requests[other].keys()

    def _plausibility(self, one: Suspect, other: Suspect) -> float:
        """Coming first means little for a faint blip, or long before with nothing in common."""
        if other.echo or self.quotes(other, one):
            return 1.0
        timeline = self._timeline
        gap = max(timeline.bin_of(other.first) - timeline.bin_of(one.first), 0) / timeline.size
        return min(1.0, 2 * one.surprise / max(other.surprise, 1e-9)) / (1 + gap / weights.REACH)

    def _overlap(self, one: Suspect, other: Suspect) -> bool:
        """`one` began no later than `other`, give or take the edges of bins, and was still near."""
        timeline = self._timeline
        slack = max(2, weights.EDGE * timeline.size)
        return timeline.bin_of(one.first) <= timeline.bin_of(
            other.first
        ) + slack and self._within_reach(one, other)

    def _within_reach(self, one: Suspect, other: Suspect) -> bool:
        timeline = self._timeline
        return (
            timeline.bin_of(other.first)
            <= timeline.bin_of(one.last) + weights.REACH * timeline.size
        )
