"""What lies behind an episode: what built up before it, the change, and what came as it ended."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logscout.model import Level, Scope
from logscout.rank import wording
from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.clues import Clues, Turn
from logscout.rank.episodes import Episode
from logscout.rank.suspect import Clue
from logscout.rank.ties import Ties
from logscout.rank.weights import FEW, MOST, NOTABLE, RESTART, SETTLE
from logscout.summary.line_fetcher import file_of
from logscout.summary.meanings import spellings, without_field_names


class Behind:
    def __init__(
        self, episode: Episode, ranked: Sequence[Anomaly], ties: Ties, scope: Sequence[Scope]
    ) -> None:
        self._episode, self._lead, self._ties = episode, ranked[0], ties
        timeline = episode.timeline
        self._leading = [ranked[0], *filter(episode.is_in_core, ranked[1:FEW])]
        self._hosts = [part.value for part in scope]
        said = (without_field_names(anomaly.fact("template")) for anomaly in self._leading)
        names = timeline.names_of([*said, *self._hosts])
        # All of a service's lines may have its name.
        services = timeline.names_of([anomaly.fact("family") for anomaly in self._leading])
        self._names = frozenset[str]().union(*names).difference(*services)
        linked = sorted(filter(self._led_up, ranked[1:]), key=self._weakness)
        # What is no error can be the cause: a number that climbed, a job that did not run.
        self.precursors = list({a.fact("service"): a for a in reversed(linked)}.values())[::-1][:2]

    def clues(self, finder: Clues) -> list[Clue]:
        onset = self._onset()
        found = finder.find(onset)
        for precursor in self.precursors:
            found += (
                c for c in finder.find(_beginning_of(precursor, onset)) if _is_said(c, precursor)
            )
            said = "" if precursor.is_failure else wording.reason_in_words(precursor)
            where = (precursor.position, precursor.first, precursor.fact("service"))
            shared = spellings(self._shared(precursor), precursor.fact("template"))
            found.append(Clue("unusual", *where, NOTABLE, shared, said))
        # Mere closeness comes last.
        found.sort(key=lambda clue: (not (clue.names or clue.said), clue.role != "change"))
        for change in [clue for clue in found if clue.role == "change"][:1]:
            found[1:1] = (
                c for c in finder.complaints_about(change) if c.time < self._episode.start
            )
        return list({clue.position: clue for clue in found}.values())[: FEW + 1]

    def recovery(self, finder: Clues) -> Clue | None:
        """A fix shows with the next failure that fails to come, so it lies about the last one."""
        episode = self._episode
        if (end := episode.end) is None or not episode.core[0].is_clear:
            return None
        latest = round(end + FEW * episode.gap + episode.timeline.second)
        found = finder.find(self._onset()._replace(earliest=end, latest=latest, limits={}))
        since = episode.start + MOST * (end - episode.start)
        timely = (c for c in found if c.role == "change" or c.time <= end + episode.gap)
        return next((clue for clue in timely if clue.time > since), None)

    def _led_up(self, anomaly: Anomaly) -> bool:
        episode, lead, second = self._episode, self._lead, self._episode.timeline.second
        if anomaly.excuse or (anomaly.is_request and anomaly.is_failure) or anomaly.is_grave:
            return False
        ahead = episode.start - anomaly.first
        if anomaly.reason.why in (Why.SILENT, Why.FILE_SILENT):
            # A service also falls silent when what feeds it fails.
            is_missed = lead.is_request or lead.fact("remote") or ahead > anomaly.blur
            return is_missed and 0 <= ahead <= FEW * episode.gap + SETTLE * second + anomaly.blur
        is_older = anomaly.is_clear and ahead > RESTART * second + anomaly.blur
        if anomaly.kind == "slow" and not anomaly.is_request:
            is_older &= anomaly.fact("level") > Level.DEBUG
        is_own = anomaly.kind == "rising" and anomaly.fact("family") == lead.fact("family")
        return is_older and anomaly.kind != "skipped" and (is_own or bool(self._shared(anomaly)))

    def _shared(self, anomaly: Anomaly) -> tuple[str, ...]:
        return tuple(sorted(self._names & self._ties.names[anomaly]))

    def _weakness(self, anomaly: Anomaly) -> tuple[int, bool]:
        return -len(self._shared(anomaly)), anomaly.is_failure

    def _onset(self) -> Turn:
        episode, lead, second = self._episode, self._lead, self._episode.timeline.second
        is_near = episode.start - lead.first <= episode.last - episode.start + RESTART * second
        earliest = min(episode.start, lead.first) if is_near else episode.start
        latest = min(anomaly.latest_onset for anomaly in (lead, *episode.core))
        failures = [a for a in episode.members if a.is_failure and not a.excuse]
        prompt = sorted(
            (a for a in failures if a.first >= earliest), key=lambda a: (-a.first, -a.position)
        )
        early = (a for a in failures if 0 <= earliest - a.first <= SETTLE * second)
        variants = (a.series.variants for one in failures for a in (one, *one.more))
        warned = (self._ties.names[a] for a in self.precursors if a.is_failure)
        return Turn(
            earliest,
            max(latest, earliest),
            episode.gap,
            {file_of(a.position): (a.first, a.position) for a in prompt},
            dict.fromkeys(anomaly.fact("family") for anomaly in (*self._leading, *early)),
            self._names.union(*warned),
            np.concatenate([[lead.variant], *variants]),
            self._hosts,
        )


def _beginning_of(precursor: Anomaly, onset: Turn) -> Turn:
    """What changed just before it began. For a job, that is between its last run and the next."""
    is_job = precursor.reason.why == Why.OVERDUE
    return Turn(
        precursor.first,
        precursor.latest_onset,
        precursor.reason.was if is_job else max(precursor.gap, precursor.blur),
        {},
        [precursor.fact("family"), *(() if is_job else onset.families)],
        onset.names,
        np.append(onset.variants, precursor.series.variants),
        is_local=is_job,
    )


def _is_said(clue: Clue, precursor: Anomaly) -> bool:
    """At one remove from the failure, a line that is merely near and unusual says too little."""
    return bool(clue.names) or (clue.role == "change" and precursor.kind == "slow")
