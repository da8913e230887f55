"""Says in words why something is a finding, or is not."""

from __future__ import annotations

from logscout.model import plural
from logscout.parse.stamps import Clock, length_in_words
from logscout.rank.anomaly import Anomaly, Reason, Why
from logscout.rank.suspect import Clue
from logscout.rank.ties import Tie
from logscout.summary.gauges import amount_in_words

FIRST = "first to fail"
NO_CHANGE = "no change stands out"
NOT_THEN = "no episode lies at the time that the question names; this is the gravest one"
REPORTED = "what the test reports"
ASKED = "matches the question"
TIES = {
    Tie.REQUESTS: "in the same requests",
    Tie.WORDS: "shares its words",
    Tie.TIMING: "began just after it",
    Tie.TOGETHER: "began at the same moment as the first",
}
_PLAIN = {
    Why.NEW: "new",
    Why.AGAIN: "back, and seldom seen before",
    Why.NOT_IN_BASELINE: "not in the baseline",
    Why.FROM_THE_START: "under way when the log begins",
    Why.NEVER_SUCCEEDS: "never succeeds in these logs",
    Why.USUAL: "at its usual rate",
    Why.IN_BASELINE: "also in the baseline",
    Why.RECURS: "comes and goes",
    Why.AT_RESTART: "around a start or stop",
    Why.ENDS_EARLY: "its log ends early",
    Why.MINOR: "too few or too brief for an incident",
    Why.CALLERS: "callers' mistakes",
    Why.NOISE: "known noise",
}


def reason_in_words(anomaly: Anomaly) -> str:
    why, was, now, name, unit, _ = reason = anomaly.reason
    if anomaly.excuse or why in _PLAIN:
        return _PLAIN[anomaly.excuse or why]
    match why:
        case Why.RARE:
            return "rare" if anomaly.count > 1 else "seen once"
        case Why.SURGE:
            return f"{float(f'{now:.2g}'):,.0f} times its usual rate"
        case Why.SLOWER:
            return (
                f"slower: typically {amount_in_words(was, unit)}, now {amount_in_words(now, unit)}"
            )
        case Why.CLIMBS:
            return (
                f"{name} climbed from {amount_in_words(was, unit)} to {amount_in_words(now, unit)}"
            )
        case Why.SKIPPED:
            return f'{now:.0f} of {was:.0f} times not followed by "{name:.80}"'
    return _silence(anomaly, reason)


def clue_in_words(clue: Clue, onset: int, axis: int) -> str:
    if clue.said:
        return f"before it, in {clue.service}: {clue.said}"
    before = onset - clue.time
    gap = plural(max(before, 0), "line") if axis == Clock.NONE else length_in_words(max(before, 0))
    what = "a change" if clue.role == "change" else "an unusual line"
    shared = " and ".join(f'"{name}"' for name in clue.names[:2])
    return f"{gap} after {what}" + (f" that shares {shared}" if shared else "")


def merged_in_words(anomaly: Anomaly) -> str:
    services = {one.fact("service") for one in anomaly.more} - {anomaly.fact("service")}
    where = (
        plural(len(services), "other service")
        if services
        else plural(len(anomaly.more), "other pattern")
    )
    return f"{sum(one.count for one in anomaly.more):,} more like it in {where}"


def _silence(anomaly: Anomaly, reason: Reason) -> str:
    length = length_in_words(anomaly.last - anomaly.first)
    if reason.why == Why.OVERDUE:
        every = f"came every {length_in_words(reason.was)}" if reason.was else "came all the time"
        return f"this line {every}, and is {length} overdue"
    ending = ", to the end" if anomaly.last >= anomaly.series.watch.stop else ""
    who = "this file alone" if reason.why == Why.FILE_SILENT else reason.name
    return f"{who} silent for {length}{ending}".lstrip()
