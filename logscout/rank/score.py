"""Orders an episode's anomalies by how likely each is to be its cause. Kind comes before time."""

from __future__ import annotations

import math
from typing import NamedTuple

from logscout.model import Confidence, Level
from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.clues import closeness
from logscout.rank.episodes import Episode
from logscout.rank.ties import Ties
from logscout.rank.weights import (
    CAUSE,
    FEW,
    MARGIN,
    MOST,
    NOTABLE,
    RESTART,
    SETTLE,
    SKEW,
    TRACE,
)


class Scored(NamedTuple):
    anomaly: Anomaly
    features: dict[str, float]  # What each added to the score.

    @property
    def score(self) -> float:
        return sum(self.features.values())


def ranked(episode: Episode, ties: Ties, oddities: int) -> list[Scored]:
    scored = []
    for anomaly in episode.members:
        features = _kind(anomaly, episode, ties) | _timing(anomaly, episode, oddities)
        scored.append(Scored(anomaly, {n: CAUSE[n] * v for n, v in features.items() if v}))
    return sorted(scored, key=lambda one: (-one.score, one.anomaly.first, one.anomaly.position))


def confidence(scored: list[Scored], ties: Ties, has_clue: bool) -> Confidence:
    """A rival is another explanation. One that tells of the same failure is none."""
    lead, *rest = scored
    rivals = (one.score for one in rest if not ties.tell_the_same(lead.anomaly, one.anomaly))
    margin = lead.score - max(rivals, default=0)
    is_hearsay = lead.features.keys() & {"request", "remote", "harmless", "says little"}
    is_named = lead.features.keys() & {"crash", "root", "specific"}
    if has_clue:
        return (
            "high"
            if is_named and lead.anomaly.is_clear and not is_hearsay and margin >= MARGIN
            else "medium"
        )
    if is_hearsay or lead.score < NOTABLE:
        return "low"
    if is_named and lead.anomaly.is_clear and margin >= FEW * MARGIN:
        return "high"
    return "medium" if margin >= (0 if is_named else MARGIN) else "low"


def _kind(anomaly: Anomaly, episode: Episode, ties: Ties) -> dict[str, float]:
    features: dict[str, float] = {
        "named by others": ties.is_named(anomaly) or ties.is_echoed(anomaly)
    }
    if not anomaly.is_failure:
        return features | {"unexplained": _unexplained(anomaly, episode)}
    fact = anomaly.fact
    if anomaly.is_request:
        return {"error": anomaly.kind == "error", "request": 1, "harmless": bool(anomaly.excuse)}
    is_source = fact("crash") or fact("root")
    is_worded = fact("failure") or fact("specific") or fact("strain") or is_source
    return features | {
        "error": anomaly.kind == "error",
        "words of failure": (anomaly.kind != "error" and is_worded)
        / (1 if is_source or fact("level") == Level.WARN else 2),
        "crash": fact("crash"),
        "root": (fact("root") and not fact("crash"))
        / (1 if anomaly.is_clear or fact("level") > Level.INFO else 2),
        "specific": fact("specific")
        / (2 if fact("remote") and not (is_source or fact("exception")) else 1),
        "first to fail": anomaly is ties.first,
        "remote": fact("remote") and not is_source,
        "harmless": bool(anomaly.excuse) or fact("advice") or (fact("client") and not is_source),
        "says little": ties.is_banner(anomaly) and not is_source and not fact("specific"),
        "aftermath": not (is_source or fact("specific")) and ties.is_aftermath(anomaly),
        "echo": ties.is_echo(anomaly),
        "new": anomaly.reason.why != Why.SURGE,
    }


def _unexplained(anomaly: Anomaly, episode: Episode) -> float:
    """Silence, slowness or a skipped step leads only where no error had come to explain it."""
    by = anomaly.latest_onset + (SKEW * anomaly.timeline.second if anomaly.blur else 0)
    errors = (a for a in episode.members if a.kind == "error" and not (a.is_request or a.excuse))
    since = anomaly.first - anomaly.blur - FEW * anomaly.gap - RESTART * anomaly.timeline.second
    fewest = anomaly.count / 2 if anomaly.kind == "skipped" else 0
    own = anomaly.fact("family")
    errors = (
        e for e in errors if e.count >= (min(fewest, FEW) if e.fact("family") == own else fewest)
    )
    if anomaly.excuse or any(since <= error.first <= by for error in errors):
        return 0
    if anomaly.kind == "skipped" or (anomaly.reason.why == Why.SILENT and not anomaly.blur):
        return 1
    return 1 - MOST if anomaly.is_request or anomaly.reason.why == Why.OVERDUE else 1 / FEW


def _timing(anomaly: Anomaly, episode: Episode, oddities: int) -> dict[str, float]:
    timeline, start = episode.timeline, episode.start
    skew, length = SKEW * timeline.second, episode.last - start
    slack = skew + anomaly.blur + 2 * max(anomaly.gap, episode.gap) + TRACE / 2 * length
    behind = anomaly.first - start
    overlap = min(anomaly.last, episode.last) - max(anomaly.first, start)
    features = {
        "lasting": max(overlap, 0) / (length + skew) if anomaly.is_clear else 0,
        "late": min(math.log1p(max(behind - slack, 0) / (slack + SETTLE * timeline.second)) / 2, 1),
        "early": slack / (slack + abs(behind) * FEW) if behind > 0 else 1,
    }
    if anomaly.kind == "skipped" and anomaly is episode.core[0]:  # It is the episode.
        features |= {"early": 1, "late": 0}
    is_source = anomaly.fact("crash") or anomaly.fact("root")
    patience = length if is_source or episode.is_in_core(anomaly) else 0
    if -behind > max(patience, slack, RESTART * timeline.second):  # It did no harm for a long time.
        features |= {"early": 0, "late": 1 / 2}
    if not anomaly.is_clear and episode.core[0].is_clear:
        # Some rare line lies near any onset. It counts as far as this log makes that unlikely.
        rate = (1 if is_source else max(oddities, 1)) / (timeline.clock[1][-1] + timeline.second)
        apart = max(-behind, 0) + (behind if behind > slack else 0)
        evidence = closeness(apart, episode.gap + skew / 2, episode.gap, rate, timeline.second)
        linked = min(max(float(evidence) / NOTABLE, 0), 1)
        is_prompt = is_source or behind <= skew + episode.gap / 2
        features |= {
            "lasting": linked * is_prompt,
            "chance": (1 - linked) / (2 if is_source else 1),
        }
    return features
