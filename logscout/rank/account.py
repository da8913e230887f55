"""Puts together what is known of one episode: its cause, clues, effects, size and recovery."""

from __future__ import annotations

import itertools

import numpy as np

from logscout.model import Level
from logscout.rank import wording
from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.behind import Behind
from logscout.rank.choice import Judged
from logscout.rank.episodes import Episode
from logscout.rank.extent import impact_of, scope_of
from logscout.rank.score import Scored, confidence
from logscout.rank.suspect import Account, Clue, Pick, Suspect
from logscout.rank.ties import Tie, Ties
from logscout.rank.weights import CAUSE, FEW, MANY, MARGIN, MOST, SKEW, TRACE


def account_of(judged: Judged, whole: bool) -> Account:
    """Only the episode that the digest is about is gone into `whole`."""
    episode, scored, ties, clues, _ = judged
    timeline, lead = episode.timeline, scored[0].anomaly
    scope = scope_of(episode, lead) if whole else []
    behind = Behind(episode, [one.anomaly for one in scored], ties, scope)
    rest = (one for one in scored[1:] if one.anomaly not in behind.precursors)
    scored = [scored[0], *(one for one in rest if _is_worth_telling(one, episode))]
    suspects = _suspects(scored, ties)
    suspects[0].examples = _examples(lead) if whole else ()
    _attach(suspects[0], behind.clues(clues), episode)
    sure = confidence(scored, ties, any(clue.role == "change" for clue in suspects[0].clues))
    near = [s for s in suspects[:FEW] if s.score >= suspects[0].score - FEW * MARGIN]
    candidates = near if sure == "low" and len(near) > 1 else []
    for rival in candidates:
        if rival.follows and rival.first == lead.first:  # Either may be the effect.
            rival.follows = None
            rival.why = [said for said in rival.why if said not in wording.TIES.values()]
    return Account(
        timeline.axis,
        episode.start,
        episode.end,
        episode.state,
        suspects,
        sure,
        candidates,
        impact_of(episode),
        scope,
        behind.recovery(clues) if whole else None,
    )


def _suspects(scored: list[Scored], ties: Ties) -> list[Suspect]:
    """Lines that a program writes in one breath are one finding, under the best of them."""
    found: dict[Anomaly, Suspect] = {}
    lead = scored[0].anomaly
    for anomaly, features in scored:
        hosts = (
            s
            for one, s in itertools.islice(found.items(), MANY)
            if _in_one_breath(one, anomaly, ties)
        )
        if (host := next(hosts, None)) and sum(p.role == "along" for p in host.picks) <= FEW:
            host.picks.append(Pick(anomaly.position, "along", 1 - TRACE / 2))
            continue
        suspect = found[anomaly] = suspect_of(anomaly)
        suspect.features, suspect.score = features, sum(features.values())
        if anomaly is ties.first:
            suspect.why.insert(1, wording.FIRST)
        if anomaly is not lead and (tie := ties.between(lead, anomaly)):
            suspect.follows = None if tie == Tie.TOGETHER else found[lead]
            suspect.why.append(wording.TIES[tie])
    return list(found.values())


def _in_one_breath(one: Anomaly, other: Anomaly, ties: Ties) -> bool:
    are_own = all(a.is_failure and not a.is_request for a in (one, other))
    is_near = abs(one.position - other.position) < MANY and one.fact("service") == other.fact(
        "service"
    )
    seconds = SKEW if ties.share_requests(one, other) else TRACE
    at_once = abs(one.first - other.first) < seconds * one.timeline.second
    return (
        are_own and is_near and at_once and abs(one.count - other.count) <= one.count * (1 - MOST)
    )


def _is_worth_telling(one: Scored, episode: Episode) -> bool:
    """Lines stop and warnings come in any outage. They are findings only with more to them."""
    anomaly = one.anomaly
    if episode.is_in_core(anomaly):
        return True
    if anomaly.excuse or anomaly.reason.why == Why.OVERDUE:
        return anomaly.kind == "error" and anomaly.excuse == Why.AT_RESTART
    if anomaly.kind != "warning" or one.features.get("warning", 0) >= CAUSE["warning"]:
        return anomaly.fact("level") != Level.INFO or anomaly.is_clear or one.score > 2
    return "harmless" not in one.features and one.score > (
        0 if anomaly.fact("level") == Level.WARN or anomaly.is_clear else 2
    )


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


def _examples(anomaly: Anomaly) -> tuple[int, ...]:
    series = anomaly.series
    later = (series.column("first") > anomaly.first) & (series.column("first") <= anomaly.last)
    is_own = anomaly.is_grave and anomaly.is_clear and not anomaly.is_request
    return (
        (anomaly.position, *series.column("first_at")[later][: FEW + 1].tolist()) if is_own else ()
    )


def _latest(anomaly: Anomaly) -> list[Pick]:
    """Its last line, in which a host or a figure may have changed."""
    series = anomaly.series
    ends = series.column("last_at")[series.column("last") == anomaly.last]
    is_long = anomaly.is_failure and anomaly.is_clear and not anomaly.is_request
    return [Pick(int(at), "context", 1 / FEW, False) for at in ends[:1] if is_long]


def _attach(lead: Suspect, clues: list[Clue], episode: Episode) -> None:
    lead.clues = clues
    lead.picks += [Pick(c.position, c.role, 1 - TRACE * (at + 1 / 2)) for at, c in enumerate(clues)]
    told = [clue for at, clue in enumerate(clues) if not at or clue.said][:2]
    lead.why += [wording.clue_in_words(c, episode.start, lead.axis) for c in told]
    if not any(clue.role == "change" for clue in clues):
        lead.why.append(wording.NO_CHANGE)
