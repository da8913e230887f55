"""Puts together what is known of one episode: its cause, clues, effects, size and recovery."""

from __future__ import annotations

import numpy as np

from logscout.model import Level, Scope
from logscout.rank import wording
from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.clues import Clues, Turn
from logscout.rank.episodes import Episode
from logscout.rank.extent import impact_of, scope_of
from logscout.rank.score import Scored, confidence
from logscout.rank.suspect import Account, Clue, Pick, Suspect
from logscout.rank.ties import Ties
from logscout.rank.weights import FEW, MARGIN, MOST, NOTABLE, RESTART, SETTLE, TRACE
from logscout.summary.line_fetcher import file_of
from logscout.summary.meanings import names_in


def account_of(
    episode: Episode, scored: list[Scored], ties: Ties, clues: Clues, whole: bool
) -> Account:
    """Only the episode that the digest is about is gone into `whole`."""
    timeline, lead = episode.timeline, scored[0].anomaly
    among = _among_members(episode, scored, ties)
    linked = {clue.position for clue in among}
    # A job that did not run leads on to whatever changed it.
    jobs = [a for a, _ in scored if a.position in linked and a.reason.why == Why.OVERDUE]
    rest = (one for one in scored[1:] if one.anomaly.position not in linked)
    scored = [scored[0], *(one for one in rest if _is_worth_telling(one, episode))]
    suspects = [suspect_of(one.anomaly) for one in scored]
    for suspect, (anomaly, features) in zip(suspects, scored, strict=True):
        suspect.features, suspect.score = features, sum(features.values())
        if anomaly is ties.first:
            suspect.why.insert(1, wording.FIRST)
        if anomaly is not lead and (tie := ties.between(lead, anomaly)):
            suspect.follows = suspects[0]
            suspect.why.append(wording.TIES[tie])
    scope = scope_of(episode, lead) if whole else []
    onset = _onset(episode, scored, ties, scope)
    found = [
        *clues.find(onset),
        *(c for job in jobs for c in clues.find(_missed_run(job, onset))),
        *among,
    ]
    found.sort(key=lambda clue: not (clue.names or clue.said))  # Mere closeness comes last.
    found = list({clue.position: clue for clue in found}.values())
    _attach(suspects[0], found[: FEW + 1], episode)
    sure = confidence(scored, ties, any(clue.role == "change" for clue in found))
    near = [s for s in suspects[:FEW] if s.score >= suspects[0].score - FEW * MARGIN]
    return Account(
        timeline.axis,
        episode.start,
        episode.end,
        episode.state,
        suspects,
        sure,
        near if sure == "low" and len(near) > 1 else [],
        impact_of(episode),
        scope,
        _recovery(episode, onset, clues) if whole else None,
    )


def _is_worth_telling(one: Scored, episode: Episode) -> bool:
    """Lines stop and warnings come in any outage. They are findings only with more to them."""
    anomaly = one.anomaly
    if any(a.position == anomaly.position for a in episode.core):
        return True
    if anomaly.excuse or anomaly.reason.why == Why.OVERDUE:
        return anomaly.kind == "error" and anomaly.excuse == Why.AT_RESTART
    if anomaly.kind != "warning" or (
        anomaly.fact("level") == Level.WARN and "words of failure" in one.features
    ):
        return True
    return "harmless" not in one.features and one.score > (0 if anomaly.is_clear else 2)


def suspect_of(anomaly: Anomaly) -> Suspect:
    series, is_line = anomaly.series, anomaly.kind in ("silent", "rising")
    variants = np.concatenate([one.series.variants for one in (anomaly, *anomaly.more)])
    templates = set(anomaly.timeline.facts["template"][series.variants])
    holding = anomaly.reason.name if anomaly.reason.unit == "instance" else ""
    alike = (Pick(one.position, "context", 1 / 2, False) for one in anomaly.more[:2])
    return Suspect(
        anomaly.fact("pattern"),
        anomaly.kind,
        tuple(np.unique(variants).tolist()),
        anomaly.reason.service or anomaly.fact("service"),
        Level(anomaly.fact("level")),
        anomaly.fact("template" if is_line or len(templates) == 1 else "shared"),
        anomaly.count,
        anomaly.timeline.axis,
        anomaly.first,
        anomaly.last,
        anomaly.position,
        [
            wording.reason_in_words(anomaly),
            *([wording.merged_in_words(anomaly)] if anomaly.more else []),
        ],
        picks=[Pick(anomaly.position, "hit", 1.0, holding=holding), *alike, *_latest(anomaly)],
    )


def _latest(anomaly: Anomaly) -> list[Pick]:
    """Its last line, in which a host or a figure may have changed."""
    series = anomaly.series
    ends = series.column("last_at")[series.column("last") == anomaly.last]
    is_long = anomaly.is_failure and anomaly.is_clear and not anomaly.is_request
    return [Pick(int(at), "context", 1 / FEW, False) for at in ends[:1] if is_long]


def _onset(episode: Episode, scored: list[Scored], ties: Ties, scope: list[Scope]) -> Turn:
    lead, rules = scored[0].anomaly, episode.timeline.summary.catalog.rules
    leading = [lead, *(one.anomaly for one in scored[1:FEW] if one.anomaly in episode.core)]
    names = [ties.names[anomaly] for anomaly in leading]
    names += names_in([part.value for part in scope], rules)
    earliest = (
        min(episode.start, lead.first)
        if lead.last >= episode.start - RESTART * episode.timeline.second
        else episode.start
    )
    earliest = max(
        earliest, episode.start - (episode.last - episode.start) - RESTART * episode.timeline.second
    )
    opening = min(episode.core, key=lambda anomaly: anomaly.latest_onset)
    prompt = (a for a in episode.members if a.is_failure and a.first >= earliest and not a.excuse)
    since = earliest - SETTLE * episode.timeline.second
    early = (
        a for a in episode.members if a.is_failure and not a.excuse and since <= a.first <= earliest
    )
    failures = (a for one in episode.members if one.is_failure for a in (one, *one.more))
    return Turn(
        earliest,
        max(min(opening.latest_onset, lead.latest_onset), earliest),
        episode.gap,
        {file_of(a.position): a.position for a in sorted(prompt, key=lambda a: -a.position)},
        dict.fromkeys(anomaly.fact("family") for anomaly in (*leading, *early)),
        frozenset[str]().union(*names),
        np.concatenate([[lead.variant], *(a.series.variants for a in failures if not a.excuse)]),
    )


def _missed_run(job: Anomaly, onset: Turn) -> Turn:
    names = job.timeline.names([job.variant])[0] & onset.names
    variants = np.append(onset.variants, job.series.variants)
    return Turn(
        job.first, job.first, job.reason.was, {}, [job.fact("family")], names, variants, True
    )


def _among_members(episode: Episode, scored: list[Scored], ties: Ties) -> list[Clue]:
    """What is no error can be the cause: a number that climbed, a service that fell silent."""
    lead, second, found = scored[0].anomaly, episode.timeline.second, []
    for anomaly, _ in scored[1:]:
        shared = tuple(sorted(ties.names[lead] & ties.names[anomaly]))
        is_older = anomaly.first < episode.start - RESTART * second and anomaly.is_clear
        if anomaly.reason.why in (Why.SILENT, Why.FILE_SILENT):
            slack = FEW * episode.gap + SETTLE * second
            is_linked = (
                -slack - anomaly.blur <= anomaly.first - episode.start <= 0 and not anomaly.excuse
            )
        elif anomaly.kind == "rising":
            is_linked = is_older and (bool(shared) or anomaly.fact("family") == lead.fact("family"))
        else:
            is_quiet = anomaly.kind in ("warning", "silent") and not anomaly.is_request
            is_linked = is_older and is_quiet and bool(shared) and not anomaly.excuse
        if is_linked:
            said = "" if anomaly.is_failure else wording.reason_in_words(anomaly)
            where = (anomaly.position, anomaly.first, anomaly.fact("service"))
            found.append(Clue("unusual", *where, NOTABLE, shared, said))
    found.sort(key=lambda clue: (-len(clue.names), not clue.said))
    return list({clue.service: clue for clue in reversed(found)}.values())[::-1][:2]


def _attach(lead: Suspect, clues: list[Clue], episode: Episode) -> None:
    lead.clues = clues
    lead.picks += [Pick(c.position, c.role, 1 - TRACE * (at + 1 / 2)) for at, c in enumerate(clues)]
    told = [clue for at, clue in enumerate(clues) if not at or clue.said][:2]
    lead.why += [wording.clue_in_words(c, episode.start, lead.axis, lead.template) for c in told]
    if not any(clue.role == "change" for clue in clues):
        lead.why.append(wording.NO_CHANGE)


def _recovery(episode: Episode, onset: Turn, clues: Clues) -> Clue | None:
    """A fix shows with the next failure that fails to come, so it lies about the last one."""
    if episode.end is None or not episode.core[0].is_clear:
        return None
    latest = round(episode.end + FEW * episode.gap + episode.timeline.second)
    found = clues.find(onset._replace(earliest=episode.end, latest=latest, limits={}))
    since = episode.start + MOST * (episode.end - episode.start)
    before = (
        clue for clue in found if clue.role == "change" or clue.time <= episode.end + episode.gap
    )
    return next((clue for clue in before if clue.time > since), None)
