"""Work that takes much longer than it did."""

from __future__ import annotations

import numpy as np

from logscout.parse.stamps import Clock
from logscout.rank.series import Series, best_stretch
from logscout.rank.suspect import Pick, Suspect
from logscout.rank.weights import BLIP_MS, EDGE, SLOWDOWN_MS, SLOWDOWN_RATIO
from logscout.scan.kernel.tables import STEPS_PER_DOUBLING, THOUSANDTHS

MIN_EVENTS = 6


def detect_slowdown(series: Series) -> Suspect | None:
    measured = series.by_bin("measured")
    if measured.sum() < MIN_EVENTS:
        return None
    bins = np.flatnonzero(measured)
    weights = measured[bins]
    doublings = series.by_bin("duration")[bins] / weights / STEPS_PER_DOUBLING
    known = series.in_baseline("measured")
    if known >= MIN_EVENTS:
        usual = series.in_baseline("duration") / known / STEPS_PER_DOUBLING
    else:
        usual = float(np.median(doublings[: max(4, int(2 * EDGE * len(bins)))]))
    start, stop = best_stretch(weights * (doublings - usual - 0.8 * np.log2(SLOWDOWN_RATIO)))
    events = weights[start:stop].sum()
    if events < MIN_EVENTS:
        return None
    spread = 1.0
    if known < MIN_EVENTS:
        if start < 3 or weights[:start].sum() < MIN_EVENTS:
            return None
        usual = float(np.average(doublings[:start], weights=weights[:start]))
        # A figure that climbs all along is a counter, and its spread shows that.
        spread = max(float(np.std(doublings[:start])), 0.4)
    slow = float(np.average(doublings[start:stop], weights=weights[start:stop]))
    was, now, unitless = 2**usual - 1, 2**slow - 1, bool(series.column("unitless").any())
    if slow - usual < max(np.log2(SLOWDOWN_RATIO), 2.5 * spread) or now - was < SLOWDOWN_MS:
        return None
    surprise = min(stop - start + np.log(events), events) * min((slow - usual) / spread / 2, 2)
    why = f"slower: typically {_in_words(was, unitless)}, now {_in_words(now, unitless)}"
    suspect = series.suspect(
        why, float(surprise), int(bins[start]), int(bins[stop - 1]) + 1, "slow"
    )
    if stop < len(bins) and suspect.axis != Clock.NONE and suspect.last - suspect.first < BLIP_MS:
        return None
    # The first bin holds fast events too, so the example comes from the slowest of the next few.
    slowest = start + int(np.argmax(doublings[start : min(stop, start + 4)]))
    suspect.picks.append(Pick(series.first_from(bins[slowest])[1], "hit", 1.0))
    suspect.latest_onset += series.timeline.width
    return suspect


def _in_words(milliseconds: float, unitless: bool) -> str:
    if unitless:  # The line does not say of what, so neither does the finding.
        return f"{float(f'{milliseconds / THOUSANDTHS:.2g}'):g}"
    return f"{milliseconds / 1000:.1f} s" if milliseconds >= 1000 else f"{milliseconds:.0f} ms"
