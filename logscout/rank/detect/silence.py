"""A service, or one of its regular lines, that stopped while the rest carried on."""

from __future__ import annotations

import math

import numpy as np

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rank.series import Series, Timeline
from logscout.rank.suspect import Pick, Suspect, seconds_in_words
from logscout.rank.weights import EDGE, SIGNIFICANT, SILENCE_RATIO

MIN_BINS = 8
MIN_EVENTS = 12
MIN_SILENCE_MS = 3000
CROWD = 3
# Lines stop for many harmless reasons, so one counts for less than a whole service.
ONE_LINE_SHARE = 0.4


def detect_silences(timeline: Timeline) -> list[Suspect]:
    if timeline.axis == Clock.NONE:
        return []
    services = [timeline.service(name) for name in timeline.variants_by_service]
    found = [suspect for series in services if (suspect := _silence(series, whole=True))]
    ordinary = [suspect for suspect in found if len(suspect.why) == 1]
    for suspect in ordinary if len(ordinary) >= CROWD else ():
        suspect.echo = True  # Whatever gave them all work has stopped.
    silent = {suspect.service for suspect in found}
    lines = [
        suspect
        for series in timeline.quiet
        if series.fact("service") not in silent and (suspect := _silence(series, whole=False))
    ]
    return found + sorted(lines, key=lambda suspect: -suspect.surprise)[:2]


def _silence(series: Series, whole: bool) -> Suspect | None:
    timeline = series.timeline
    if len(series.occupied) < MIN_BINS or series.total < MIN_EVENTS:
        return None
    low, high = (0, timeline.size) if whole else series.service.covered
    pauses = np.diff(series.occupied, append=high)
    longest = int(np.argmax(pauses))
    pause, usual = int(pauses[longest]), int(np.delete(pauses, longest).max())
    start = int(series.occupied[longest]) + 1
    active = start - int(series.occupied[0])
    ongoing = longest == len(pauses) - 1
    # Something that came and went is a job, and a job ends.
    passing = series.occupied[0] - low > max(active, EDGE * (high - low))
    if pause < SILENCE_RATIO * usual or longest + 1 < MIN_BINS or passing or not (whole or ongoing):
        return None
    time, position, variant = series.last_before(start)
    resumed = int(timeline.times[-1]) if ongoing else series.first_from(start)[0]
    grave = np.array(timeline.facts["level"])[series.column("variant")] >= Level.WARN
    if resumed - time < MIN_SILENCE_MS or series.column("count")[grave].sum() * 2 > series.total:
        return None
    unusual_words = whole and timeline.totals[variant] <= 2
    if unusual_words and timeline.facts["farewell"][variant]:
        return None
    if not unusual_words and active < EDGE * 2 * (high - low):
        return None
    busy = min((longest + 1) / (active + 1), 0.9)
    others = np.delete(pauses, longest)
    # Work that comes in bursts has long pauses that an even rate would not.
    bursty = 2.3 * pause * others.sum() / (others**2).sum()
    surprise = min((pause - 1) * -math.log(1 - busy), bursty if usual <= 2 else bursty / 2)
    surprise *= 1 if whole else ONE_LINE_SHARE
    if surprise < SIGNIFICANT * 1.5 or (
        ongoing and pause <= EDGE * (high - low) and not unusual_words
    ):
        return None
    why = f"silent for {seconds_in_words(resumed - time)}" + (", to the end" if ongoing else "")
    suspect = timeline.series([variant]).suspect(
        why if whole else f"this line is {why}", surprise, kind="silent"
    )
    suspect.first, suspect.last, suspect.position, suspect.count = time, resumed, position, 1
    suspect.crash = suspect.root = suspect.echo = False
    if unusual_words:
        suspect.why.append("its last line is unusual")
        suspect.latest_onset = time + 999 * series.coarse
    else:  # It may only have run out of work, because of something that broke a moment later.
        suspect.latest_onset = time + 2 * usual * timeline.width
        suspect.echo = not whole
    suspect.picks.append(Pick(position, "hit", 1.0))
    return suspect
