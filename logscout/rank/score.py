"""Orders an episode's anomalies by how likely each is to be its cause. Kind comes before time."""

from __future__ import annotations

import math
from typing import NamedTuple

from logscout.model import Confidence, Level
from logscout.rank.anomaly import Anomaly, Why
from logscout.rank.clues import closeness
from logscout.rank.episodes import Episode
from logscout.rank.ties import Ties
from logscout.rank.weights import CAUSE, FEW, MARGIN, MOST, NOTABLE, RESTART, SETTLE, SKEW, TRACE

Features = dict[str, float]
_HEARSAY = frozenset({"request", "remote", "harmless"})
_NAMED = frozenset({"crash", "root", "specific"})


class Scored(NamedTuple):
    anomaly: Anomaly
    features: Features  # What each added to the score.

    @property
    def score(self) -> float:
        return sum(self.features.values())


def ranked(episode: Episode, ties: Ties, oddities: int) -> list[Scored]:
    kinds = {anomaly: _kind(anomaly, episode, ties) for anomaly in episode.members}
    # Where a failure of its own runs all through the episode, a lone line has less to explain.
    lasting = [
        kind
        for anomaly, kind in kinds.items()
        if anomaly.is_failure and anomaly.is_clear and _overlap(anomaly, episode) > 1 / 2
        if not any(kind.get(name) for name in _HEARSAY)
    ]
    is_named = any(kind.get(name) for kind in lasting for name in _NAMED)
    scored = []
    for anomaly, kind in kinds.items():
        features = kind | _timing(anomaly, episode)
        if episode.core[0].is_clear and not anomaly.is_clear:
            is_explained = is_named or (bool(lasting) and not anomaly.fact("exception"))
            features |= _luck(anomaly, episode, oddities, is_explained)
        scored.append(Scored(anomaly, {n: CAUSE[n] * v for n, v in features.items() if v}))
    return sorted(scored, key=lambda one: (-one.score, one.anomaly.first, one.anomaly.position))


def confidence(scored: list[Scored], ties: Ties, has_change: bool) -> Confidence:
    """A rival is another explanation. One that tells of the same failure is none."""
    lead, *rest = scored
    rivals = [one for one in rest if not ties.tell_the_same(lead.anomaly, one.anomaly)]
    margin = lead.score - max((one.score for one in rivals), default=0)
    is_hearsay, is_named = _HEARSAY & lead.features.keys(), _NAMED & lead.features.keys()
    is_symptom = is_hearsay or ("warning" in lead.features and not is_named)
    if lead.features.get("chance", 0) < -MARGIN or (is_symptom and not has_change):
        return "low"
    if any(_came_before(one, lead) for one in rivals):
        return "low"
    if is_named and lead.anomaly.is_clear and not is_hearsay:
        return "high" if margin >= (1 if has_change else FEW) * MARGIN else "medium"
    is_ahead = lead.score >= NOTABLE and margin >= (0 if is_named else MARGIN)
    return "medium" if is_ahead or (has_change and margin >= MARGIN) else "low"


def _came_before(rival: Scored, lead: Scored) -> bool:
    """An error of another service just ahead of it may be the cause, however little it says."""
    one, other = rival.anomaly, lead.anomaly
    ahead = (other.first - one.latest_onset) / one.timeline.second
    is_own = one.is_grave and not _HEARSAY & rival.features.keys() and rival.score >= NOTABLE
    return is_own and one.fact("family") != other.fact("family") and ahead > SKEW


def _kind(anomaly: Anomaly, episode: Episode, ties: Ties) -> Features:
    named = ties.is_named(anomaly) or ties.is_echoed(anomaly)
    if not anomaly.is_failure:
        return {"named by others": named, "unexplained": _unexplained(anomaly, episode)}
    fact, level = anomaly.fact, anomaly.fact("level")
    is_source, is_answer = anomaly.is_crash or fact("root"), anomaly.is_request or fact("answer")
    is_worded = is_source or fact("failure") or fact("specific") or fact("strain")
    is_vague = not (is_source or fact("specific"))
    is_remote = fact("remote") and not is_source
    # Logged once and as information, words of trouble are often only a setting's name.
    credence = 1 if anomaly.is_clear or level > Level.INFO else 1 / 2
    return {
        "error": level >= Level.ERROR,
        "warning": level < Level.ERROR and ((level == Level.WARN or is_source) + is_worded) / 2,
        "crash": anomaly.is_crash,
        "root": (fact("root") and not anomaly.is_crash) * credence,
        "specific": fact("specific") / (2 if is_remote and not fact("exception") else 1),
        "request": is_answer and not fact("exception"),
        "remote": is_remote and not (is_answer and not fact("exception")),
        "echo": ties.is_echo(anomaly),
        "aftermath": is_vague and not is_answer and ties.is_aftermath(anomaly),
        "harmless": bool(anomaly.excuse) or fact("advice") or (fact("client") and not is_source),
        "named by others": named and not is_answer,
        "new": anomaly.reason.why != Why.SURGE,
        "first to fail": anomaly is ties.first,
    }


def _unexplained(anomaly: Anomaly, episode: Episode) -> float:
    """Silence, slowness or a skipped step leads only where no error had come to explain it."""
    second, is_skip = anomaly.timeline.second, anomaly.kind == "skipped"
    since = anomaly.first - anomaly.blur - FEW * anomaly.gap - RESTART * second
    by = anomaly.latest_onset + (SKEW * second if anomaly.blur else 0)

    def explains(error: Anomaly) -> bool:
        is_own = error.fact("family") == anomaly.fact("family")
        if not is_skip:
            return not error.is_request
        return error.count >= (min(anomaly.count / 2, FEW) if is_own else anomaly.count / 2)

    errors = (a for a in episode.members if a.is_grave and not a.excuse and since <= a.first <= by)
    if anomaly.excuse or any(map(explains, errors)):
        return 0
    if is_skip or (anomaly.reason.why == Why.SILENT and not anomaly.blur):
        return 1
    return 1 - MOST if anomaly.is_request or anomaly.reason.why == Why.OVERDUE else 1 / FEW


def _timing(anomaly: Anomaly, episode: Episode) -> Features:
    second, slack = episode.timeline.second, _slack(anomaly, episode)
    lasting = _overlap(anomaly, episode) * _steadiness(anomaly) if anomaly.is_clear else 0
    behind = anomaly.first - episode.start
    if anomaly.kind == "skipped" and anomaly is episode.core[0]:  # It is the episode.
        behind = 0
    is_source = anomaly.is_crash or anomaly.fact("root")
    patience = episode.last - episode.start if is_source or episode.is_in_core(anomaly) else 0
    if -behind > max(patience, slack, RESTART * second):  # It did no harm for a long time.
        return {"lasting": lasting, "late": 1 / 2}
    return {
        "lasting": lasting,
        "early": slack / (slack + FEW * max(behind, 0)),
        "late": min(math.log1p(max(behind - slack, 0) / (slack + SETTLE * second)) / 2, 1),
    }


def _luck(anomaly: Anomaly, episode: Episode, oddities: int, is_explained: bool) -> Features:
    """Some rare line lies near any onset. It counts as far as this log makes that unlikely."""
    timeline, behind = episode.timeline, anomaly.first - episode.start
    is_crash, skew = anomaly.is_crash, SKEW * timeline.second
    rate = (1 if is_crash else max(oddities, 1)) / (timeline.clock[1][-1] + timeline.second)
    is_prompt = behind <= skew + episode.gap / 2 or (
        is_crash and behind <= _slack(anomaly, episode)
    )
    apart = max(episode.start - anomaly.last if is_crash else -behind, 0) if is_prompt else behind
    # A crash may take a while to be noticed. Other lines have no such grace.
    grace = (SETTLE if is_crash else SKEW) * timeline.second
    evidence = closeness(apart, episode.gap + skew / 2, episode.gap, rate, grace)
    # What comes after several of the failures did not cause them.
    is_timely = is_crash or behind <= skew + FEW * episode.gap
    linked = min(max(float(evidence) / NOTABLE, 0), 1) if is_timely else 0
    credit = linked * is_prompt * (1 / 2 if is_explained and not is_crash else 1)
    if anomaly.is_grave and behind <= 0 and evidence >= NOTABLE + 2:  # The flood followed at once.
        credit = 1 / MOST
    is_elsewhere = all(anomaly.fact("family") != one.fact("family") for one in episode.core)
    is_welcome = is_crash or (is_elsewhere and not is_explained)
    return {"lasting": credit, "chance": (1 - linked) / (2 if is_welcome else 1)}


def _steadiness(anomaly: Anomaly) -> float:
    """Two clumps far apart do not last from one to the other."""
    if not anomaly.is_failure:
        return 1
    length = anomaly.last - anomaly.first + anomaly.timeline.second
    return min(2 * (1 - anomaly.longest_pause / length), 1)


def _slack(anomaly: Anomaly, episode: Episode) -> float:
    """How much later than the episode it can begin by chance."""
    gaps, length = 2 * max(anomaly.gap, episode.gap), episode.last - episode.start
    return SKEW * episode.timeline.second + anomaly.blur + gaps + TRACE / 2 * length


def _overlap(anomaly: Anomaly, episode: Episode) -> float:
    """The share of the episode's time, or of its failures, through which it goes on."""
    shared = min(anomaly.last + anomaly.gap, episode.last) - max(anomaly.first, episode.start)
    of_time = max(shared, 0) / (episode.last - episode.start + SKEW * episode.timeline.second)
    largest = episode.core[0]
    if not (largest.is_failure and largest.is_clear and anomaly.is_clear):
        return of_time
    since, until = max(anomaly.first, largest.first), min(anomaly.last + anomaly.gap, largest.last)
    return max(of_time, MOST * min(largest.series.count_between(since, until) / largest.count, 1))
