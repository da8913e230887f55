"""What lies outside the episodes. Most is background, but some of it is worth a finding."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from logscout.model import Level
from logscout.rank import wording
from logscout.rank.account import suspect_of
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.suspect import Suspect
from logscout.rank.weights import FEW, MOST
from logscout.summary.question import Question


def sort_out(
    anomalies: Iterable[Anomaly], question: Question, errors_too: bool
) -> tuple[list[Suspect], list[Suspect]]:
    """The findings, and the background, with one entry for each series."""
    by_series: dict[object, list[Anomaly]] = {}
    for anomaly in anomalies:
        # Lines stop for many reasons, so that is told only of one that the question names.
        is_aside = anomaly.reason.why == Why.OVERDUE and not _is_asked(anomaly, question)
        if anomaly.is_failure or not (anomaly.excuse or is_aside):
            by_series.setdefault(anomaly.series, []).append(anomaly)
    entries = sorted((_as_one(*own) for own in by_series.values()), key=_interest)
    findings, errors, background = [], [], []
    for anomaly in entries:
        suspect, is_asked = suspect_of(anomaly), _is_asked(anomaly, question)
        suspect.why += [wording.ASKED] if is_asked else []
        if is_asked or anomaly.reason.why in (Why.NEVER_SUCCEEDS, Why.CLIMBS):
            findings.append(suspect)
        elif errors_too and _is_notable(anomaly):
            errors.append(suspect)
        else:
            background.append(suspect)
    most = 2 * FEW
    return [*findings[:most], *errors[:most]], [*findings[most:], *errors[most:], *background]


def _as_one(first: Anomaly, *rest: Anomaly) -> Anomaly:
    if not first.is_failure:
        return first
    if _never_succeeds(first):
        whole = replace(first, count=first.series.total, last=first.series.last)
        return replace(whole, reason=Reason(Why.NEVER_SUCCEEDS), excuse=None)
    if rest:
        excuse = first.excuse or Why.RECURS
        return replace(first, count=first.series.total, last=first.series.last, excuse=excuse)
    is_small = first.is_grave and first.reason.why not in (Why.RARE, Why.NOT_IN_BASELINE)
    return replace(first, excuse=first.excuse or (Why.MINOR if is_small else None))


def _interest(anomaly: Anomaly) -> tuple[object, ...]:
    """Errors first, and of those crashes, then what is no mere status, then what is not usual."""
    is_notable, is_news = _is_notable(anomaly), anomaly.excuse in (None, Why.MINOR)
    marks = (
        is_notable,
        is_notable and anomaly.fact("crash"),
        anomaly.kind == "error" and anomaly.excuse != Why.NOISE,
        not anomaly.is_request,
        is_notable and is_news,
    )
    is_quiet = anomaly.fact("level") < Level.WARN
    return (
        *(not mark for mark in marks),
        is_quiet,
        -anomaly.count,
        anomaly.first,
        anomaly.position,
    )


def _is_notable(anomaly: Anomaly) -> bool:
    return anomaly.is_grave and anomaly.excuse not in (Why.NOISE, Why.AT_RESTART)


def _is_asked(anomaly: Anomaly, question: Question) -> bool:
    if not (question.names and anomaly.kind in ("error", "silent")):
        return False
    return bool(anomaly.timeline.names([anomaly.variant])[0] & question.names)


def _never_succeeds(anomaly: Anomaly) -> bool:
    """A route that is never served where others are, or a job that fails each time it starts."""
    timeline, facts, total = anomaly.timeline, anomaly.timeline.facts, anomaly.series.total
    if anomaly.kind != "error" or total < FEW:
        return False
    if anomaly.is_request:
        return bool(timeline.unserved[anomaly.variant])
    family = np.array(timeline.families[anomaly.fact("family")])
    fine = family[~timeline.troubled[family]]
    is_as_often = abs(timeline.totals[fine] - total) <= (1 - MOST) * total
    starts = fine[facts["restart"][fine] & is_as_often].tolist()
    if not starts:
        return False
    own, *started = timeline.names([anomaly.variant, *starts])
    ended = frozenset[str]().union(*timeline.names(fine[facts["farewell"][fine]].tolist()))
    return any(own & job and not own & job & ended for job in started)
