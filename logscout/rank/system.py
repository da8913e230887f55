"""Ranks the logs of a running system: finds the episodes, picks one, and tells of each."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.rank import wording
from logscout.rank.account import account_of, suspect_of
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.clues import Clues
from logscout.rank.detect.climb import detect_climbs
from logscout.rank.detect.failures import detect_failures
from logscout.rank.detect.silence import detect_silences
from logscout.rank.detect.skipped import detect_skipped_steps
from logscout.rank.detect.slowdown import detect_slowdowns
from logscout.rank.episodes import Backdrop, Episode, find_episodes
from logscout.rank.restarts import Restarts
from logscout.rank.routine import with_excuses
from logscout.rank.score import Scored, ranked
from logscout.rank.suspect import Account, Ranking, Suspect
from logscout.rank.ties import Ties
from logscout.rank.timeline import Timeline
from logscout.rank.weights import FEW, GRAVITY, MANY, MARGIN, MOST_EPISODES, QUIET, RESTART, TRACE
from logscout.summary.question import Question, read_question
from logscout.summary.summary import Summary

DETECTORS = (detect_slowdowns, detect_silences, detect_climbs, detect_skipped_steps)
_ALWAYS = (Why.USUAL, Why.IN_BASELINE, Why.NOISE)


class Judged(NamedTuple):
    episode: Episode
    scored: list[Scored]
    ties: Ties
    clues: Clues


def rank_system(summary: Summary) -> Ranking:
    catalog = summary.catalog
    question = read_question(catalog.options.question, summary.clocks, catalog.rules)
    judged: list[Judged] = []
    anomalies: list[Anomaly] = []
    for axis in sorted(summary.cells.filter(~pl.col("before"))["axis"].unique()):
        found = _detect(Timeline(summary, axis))
        anomalies += found
        judged += _judge(found)
    if not any(one.episode.is_incident for one in judged):
        return _without_incident(anomalies, judged, question)
    is_wanted = {
        one.episode: one.episode.is_incident or _asked_time(one, question) > 1 / 2 for one in judged
    }
    chosen = [one for one in judged if is_wanted[one.episode] or _is_sizeable(one.episode)]
    chosen.sort(
        key=lambda one: (not is_wanted[one.episode], -_gravity(one, question), -one.episode.start)
    )
    chosen = _without_repeats(chosen)
    accounts = [account_of(*one, whole=not at) for at, one in enumerate(chosen[:MOST_EPISODES])]
    rivals = [one for one in chosen[1:2] if one.episode.is_incident]
    if any(_gravity(chosen[0], question) - _gravity(one, question) < MARGIN for one in rivals):
        accounts[0] = replace(accounts[0], confidence="low")  # It may not be the one that is meant.
    told = {(s.position, s.kind) for account in accounts for s in account.suspects}
    members = (m for one in chosen[:MOST_EPISODES] for m in one.episode.members)
    told |= {(a.position, a.kind) for m in members if (m.position, m.kind) in told for a in m.more}
    linked = {clue.position for account in accounts for clue in account.suspects[0].clues}
    rest = [a for a in anomalies if (a.position, a.kind) not in told and a.position not in linked]
    lasting, background = _split_rest(rest, question)
    suspects = [*accounts[0].suspects, *(account.suspects[0] for account in accounts[1:]), *lasting]
    suspects += _unseen_errors(accounts[1:], {suspect.id for suspect in suspects})
    suspects = _once(suspects)
    is_missed = question.windows and _asked_time(chosen[0], question) < TRACE * 2
    remarks = (wording.NOT_THEN,) if is_missed else ()
    more = len(chosen[MOST_EPISODES:])
    return Ranking("incident", "system", suspects, background, accounts, more, remarks)


def _without_repeats(chosen: list[Judged]) -> list[Judged]:
    """A few errors that lie within a graver episode are not one more."""
    kept, inside = [], set()
    for one in chosen:
        largest = one.episode.core[0]
        if largest.is_clear or largest.position not in inside:
            kept.append(one)
            inside |= {a.position for member in one.episode.members for a in (member, *member.more)}
    return kept


def _is_sizeable(episode: Episode) -> bool:
    own = [anomaly for anomaly in episode.core if not anomaly.fact("client")]
    return sum(not a.is_request for a in own) >= FEW or any(a.count >= MANY for a in own)


def _unseen_errors(accounts: list[Account], seen: set[str]) -> list[Suspect]:
    """The other episodes' distinct errors, taken from each in turn."""
    ranks = itertools.zip_longest(*(account.suspects for account in accounts))
    errors = [s for rank in ranks for s in rank if s and s.kind == "error" and s.id not in seen]
    return list({suspect.id: suspect for suspect in reversed(errors)}.values())[::-1]


def _once(suspects: list[Suspect]) -> list[Suspect]:
    """One that lies in two episodes is told with the first."""
    firsts = {(suspect.position, suspect.kind): suspect for suspect in reversed(suspects)}
    return [suspect for suspect in suspects if firsts[suspect.position, suspect.kind] is suspect]


def _detect(timeline: Timeline) -> list[Anomaly]:
    restarts = Restarts(timeline)
    series = list(detect_failures(timeline, restarts))
    errors = (anomaly for found in series for anomaly in found if anomaly.is_grave)
    restarts.discount_forced([a for a in errors if not (a.excuse or a.is_request)])
    series += itertools.chain.from_iterable(detect(timeline) for detect in DETECTORS)
    return [anomaly for found in series for anomaly in with_excuses(found, restarts)]


def _judge(anomalies: list[Anomaly]) -> list[Judged]:
    if not (news := [anomaly for anomaly in anomalies if anomaly.excuse not in _ALWAYS]):
        return []
    timeline = news[0].timeline
    errors = [anomaly for anomaly in anomalies if anomaly.is_grave]
    moments = np.sort([a.first for a in errors if not a.excuse and a.count < MANY / FEW])
    backdrop = Backdrop(
        any(anomaly.excuse in (*_ALWAYS, Why.RECURS) for anomaly in errors),
        int(np.count_nonzero(np.diff(moments, prepend=-np.inf) > RESTART * timeline.second)),
        int(timeline.totals.sum()),
    )
    episodes = find_episodes(timeline, news, backdrop)
    episodes.sort(
        key=lambda one: (not one.is_incident, -sum(a.count for a in one.core), -one.start)
    )
    clues, judged = Clues(timeline), []
    for episode in episodes[: 2 * MANY]:
        ties = Ties(episode)
        judged.append(Judged(episode, ranked(episode, ties, backdrop.oddities), ties, clues))
    return judged


def _gravity(judged: Judged, question: Question) -> float:
    episode, lead, timeline = judged.episode, judged.scored[0], judged.episode.timeline
    errors = sum(a.count for a in episode.core if a.kind in ("error", "skipped"))
    size = max(
        errors,
        *(
            math.sqrt(a.count if a.is_failure else min(a.evidence, MANY * FEW))
            for a in episode.core
        ),
    )
    said = frozenset[str]().union(*(judged.ties.names[a] for a in episode.members if not a.excuse))
    said = said.union(*episode.timeline.service_names([a.fact("family") for a in episode.core]))
    features = {
        "ongoing": episode.state == "ongoing",
        "recent": np.interp(episode.last, *timeline.clock) / (timeline.clock[1][-1] + 1),
        "asked time": _asked_time(judged, question),
        "asked words": len(said & question.names) / max(len(question.names), 1),
    }
    own = math.log(size) + math.log(len(episode.core)) / 2 + lead.score / 2
    return own + sum(GRAVITY[name] * value for name, value in features.items())


def _asked_time(judged: Judged, question: Question) -> float:
    """1 for an episode at a time that the question names, falling to 0 with the distance."""
    episode, timeline = judged.episode, judged.episode.timeline
    if timeline.axis != timeline.summary.clocks.main:
        return 0
    scale = min(2 * QUIET * timeline.second, 2 * TRACE * (timeline.stop - timeline.start) + 1)
    apart = (max(episode.start - stop, start - episode.last, 0) for start, stop in question.windows)
    return max((1 / (1 + (distance / scale) ** 2) for distance in apart), default=0)


def _without_incident(
    anomalies: list[Anomaly], judged: list[Judged], question: Question
) -> Ranking:
    """The logs may lie wholly inside an outage, so their errors are still shown in full."""
    lasting, background = _split_rest(anomalies, question)
    errors = [suspect for suspect in background if suspect.score > 0][: 2 * FEW]
    shown = [*lasting, *errors]
    is_steady = any(a.is_grave and a.excuse != Why.NOISE for a in anomalies) or lasting
    verdict = "steady" if is_steady else "clean"
    return Ranking(verdict, "system", shown, [s for s in background if s not in errors])


def _split_rest(
    anomalies: list[Anomaly], question: Question
) -> tuple[list[Suspect], list[Suspect]]:
    """Of what lies outside the episodes: the findings, and the background, a line for a series."""
    by_series: dict[object, list[Anomaly]] = {}
    for anomaly in anomalies:
        if anomaly.is_failure or not (anomaly.excuse or anomaly.reason.why == Why.OVERDUE):
            by_series.setdefault(anomaly.series, []).append(anomaly)
    findings, background = [], []
    for first, *rest in by_series.values():
        whole = first
        if rest and first.is_failure:
            excuse = first.excuse or Why.RECURS
            whole = replace(first, count=first.series.total, last=first.series.last, excuse=excuse)
        if _never_succeeds(whole):
            whole = replace(whole, reason=Reason(Why.NEVER_SUCCEEDS), excuse=None)
        suspect = suspect_of(whole)
        is_asked = (
            whole.kind == "error" and whole.timeline.names([whole.variant])[0] & question.names
        )
        if is_asked:
            suspect.why.append(wording.ASKED)
        if whole.is_grave and whole.excuse not in (Why.NOISE, Why.AT_RESTART):
            suspect.score = (
                1 + whole.fact("crash") + (not whole.is_request) + (not whole.excuse) / 2
            )
        is_finding = is_asked or whole.reason.why in (Why.NEVER_SUCCEEDS, Why.CLIMBS)
        (findings if is_finding else background).append(suspect)
    background.sort(key=lambda s: (-s.score, s.level < Level.WARN, -s.count, s.first, s.id))
    return findings[: 2 * FEW], [*findings[2 * FEW :], *background]


def _never_succeeds(anomaly: Anomaly) -> bool:
    timeline, facts = anomaly.timeline, anomaly.timeline.facts
    if not anomaly.is_request or timeline.refused[anomaly.variant] or anomaly.count < FEW:
        return False
    family = np.array(timeline.families[anomaly.fact("family")])
    served = facts["request"][family[(timeline.request & ~timeline.troubled)[family]]]
    return bool(anomaly.fact("request") and len(served) and anomaly.fact("request") not in served)
