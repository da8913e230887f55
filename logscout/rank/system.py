"""Ranks the logs of a running system: finds the episodes, picks one, and tells of each."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from logscout.rank import wording
from logscout.rank.account import account_of, suspect_of
from logscout.rank.alarm import Alarm
from logscout.rank.anomaly import ALWAYS, Anomaly, Why
from logscout.rank.background import sort_out
from logscout.rank.choice import Choice, Judged, choose
from logscout.rank.clues import Clues
from logscout.rank.detect.climb import detect_climbs
from logscout.rank.detect.failures import detect_failures
from logscout.rank.detect.silence import detect_silences
from logscout.rank.detect.skipped import detect_skipped_steps
from logscout.rank.detect.slowdown import detect_slowdowns
from logscout.rank.episodes import find_episodes, with_latecomers
from logscout.rank.restarts import Restarts
from logscout.rank.routine import with_excuses
from logscout.rank.score import ranked
from logscout.rank.suspect import Account, Ranking, Suspect
from logscout.rank.ties import Ties
from logscout.rank.timeline import Timeline
from logscout.rank.weights import MANY, MOST_EPISODES
from logscout.summary.line_fetcher import file_of
from logscout.summary.question import Question, read_question
from logscout.summary.summary import Summary

DETECTORS = (detect_slowdowns, detect_silences, detect_climbs, detect_skipped_steps)


def rank_system(summary: Summary) -> Ranking:
    question = _question(summary)
    anomalies: list[Anomaly] = []
    judged: list[Judged] = []
    for timeline in _timelines(summary):
        anomalies += (found := _detect(timeline))
        judged += _judge(timeline, found)
    if any(one.is_incident for one in judged):
        return _incident(choose(judged, question), anomalies, question)
    # The logs may lie wholly inside an outage, so their errors are still shown in full.
    findings, background = sort_out(anomalies, question, errors_too=True)
    is_steady = findings or any(a.is_grave and a.excuse != Why.NOISE for a in anomalies)
    return Ranking("steady" if is_steady else "clean", "system", findings, background)


def rank_failed_run(summary: Summary, report: int) -> Ranking | None:
    """A test says from that position on that it failed, so any oddity above may be why."""
    anomalies: list[Anomaly] = []
    reported: list[Anomaly] = []
    judged: list[Judged] = []
    for timeline in _timelines(summary):
        found = _detect(timeline)
        reported += (
            a for a in found if a.position >= report and file_of(a.position) == file_of(report)
        )
        anomalies += (found := [anomaly for anomaly in found if anomaly not in reported])
        judged += (one._replace(is_incident=True) for one in _judge(timeline, found))
    if not (judged and reported):
        return None
    failure = max(reported, key=lambda a: (a.fact("specific"), len(a.fact("template"))))
    question = _question(summary)
    names = question.names | failure.timeline.names([failure.variant])[0]
    choice = choose(judged, replace(question, names=names), by_cause=True)
    ranking = _incident(choice, anomalies, question)
    symptom = suspect_of(failure)
    symptom.why = [wording.REPORTED]
    ranking.episodes[0].suspects.insert(1, symptom)
    ranking.suspects.insert(1, symptom)
    return ranking


def _question(summary: Summary) -> Question:
    catalog = summary.catalog
    return read_question(catalog.options.question, summary.clocks, catalog.rules)


def _timelines(summary: Summary) -> Iterator[Timeline]:
    axes = summary.cells.filter(~pl.col("before"))["axis"].unique()
    return (Timeline(summary, axis) for axis in sorted(axes))


def _detect(timeline: Timeline) -> list[Anomaly]:
    restarts = Restarts(timeline)
    series = list(detect_failures(timeline, restarts))
    errors = (a for found in series for a in found if a.kind == "error" and not a.fact("remote"))
    restarts.discount_forced(
        [a for a in errors if not (a.excuse or a.is_request or a.fact("shutdown"))]
    )
    series += itertools.chain.from_iterable(detect(timeline) for detect in DETECTORS)
    return [anomaly for found in series for anomaly in with_excuses(found, restarts)]


def _judge(timeline: Timeline, anomalies: list[Anomaly]) -> Iterator[Judged]:
    if not (news := [anomaly for anomaly in anomalies if anomaly.excuse not in ALWAYS]):
        return
    alarm, clues = Alarm(timeline, anomalies), Clues(timeline)
    usual = [anomaly for anomaly in anomalies if anomaly.excuse == Why.USUAL]
    found = {one: alarm.is_incident(one) for one in find_episodes(news, alarm.is_raised_by)}
    largest = sorted(found, key=lambda one: (not found[one], -sum(a.count for a in one.core)))
    for episode in largest[:MANY]:
        whole = with_latecomers(episode, usual)
        ties = Ties(whole)
        yield Judged(whole, ranked(whole, ties, alarm.oddities), ties, clues, found[episode])


def _incident(choice: Choice, anomalies: list[Anomaly], question: Question) -> Ranking:
    chosen = choice.episodes[:MOST_EPISODES]
    first, *others = accounts = [account_of(one, whole=one is chosen[0]) for one in chosen]
    if choice.is_doubtful:
        accounts[0] = replace(first, confidence="low")
    told = {(s.position, s.kind) for account in accounts for s in account.suspects}
    members = (m for one in chosen for m in one.episode.members if (m.position, m.kind) in told)
    told |= {(anomaly.position, anomaly.kind) for member in members for anomaly in member.more}
    linked = {clue.position for account in accounts for clue in account.suspects[0].clues}
    linked |= {
        p.position for a in accounts for s in a.suspects for p in s.picks if p.role == "along"
    }
    rest = (a for a in anomalies if (a.position, a.kind) not in told and a.position not in linked)
    lasting, background = sort_out(rest, question, errors_too=False)
    suspects = [*first.suspects, *(account.suspects[0] for account in others), *lasting]
    suspects += _unseen_errors(others, {suspect.id for suspect in suspects})
    remarks = (wording.NOT_THEN,) if choice.misses_the_time else ()
    more = len(choice.episodes) - len(chosen)
    return Ranking("incident", "system", _once(suspects), background, accounts, more, remarks)


def _unseen_errors(accounts: list[Account], seen: set[str]) -> list[Suspect]:
    """The other episodes' distinct errors, taken from each in turn."""
    found: dict[str, Suspect] = {}
    for rank in itertools.zip_longest(*(account.suspects for account in accounts)):
        for suspect in rank:
            if suspect and suspect.kind == "error" and suspect.id not in seen:
                found.setdefault(suspect.id, suspect)
    return list(found.values())


def _once(suspects: list[Suspect]) -> list[Suspect]:
    """One that lies in two episodes is told with the first."""
    found: dict[tuple[int, str], Suspect] = {}
    for suspect in suspects:
        found.setdefault((suspect.position, suspect.kind), suspect)
    return list(found.values())
