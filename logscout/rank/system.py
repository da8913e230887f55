"""Ranks the logs of a running system."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

import polars as pl

from logscout.model import Level, Verdict, plural
from logscout.parse.stamps import Clock
from logscout.parse.templates import CAUSE_MARK
from logscout.rank import weights
from logscout.rank.chain import Chain
from logscout.rank.chronic import CHRONIC, dismiss, find_bystanders, is_noise
from logscout.rank.detect.novelty import detect_new
from logscout.rank.detect.silence import detect_silences
from logscout.rank.detect.skipped import detect_skipped_steps
from logscout.rank.detect.slowdown import detect_slowdown
from logscout.rank.detect.surge import detect_surge
from logscout.rank.forerunner import credit_forerunners
from logscout.rank.question import mentions
from logscout.rank.series import Series, Timeline
from logscout.rank.suspect import Pick, Ranking, Suspect, seconds_in_words
from logscout.rank.trigger import TriggerFinder
from logscout.summary.summary import Summary

Detector = Callable[[Series], Suspect | None]

MAX_SUSPECTS = 40
MAX_STEADY_FINDINGS = 5


def rank_system(summary: Summary) -> Ranking:
    suspects: list[Suspect] = []
    background: list[Suspect] = []
    chains = []
    for axis in sorted(summary.cells.filter(~pl.col("before"))["axis"].unique()):
        timeline = Timeline(summary, axis)
        finder = TriggerFinder(timeline)
        found, noise = _detect(timeline, finder)
        credit_forerunners(found, timeline)
        found.sort(key=_own_score, reverse=True)
        chains.append(_judge(timeline, found[:MAX_SUSPECTS], finder))
        bystanders = find_bystanders(found, timeline)
        found = [suspect for suspect in found if suspect not in bystanders]
        for suspect in bystanders:
            suspect.why = ["rare, and before the onset"]
        noise += bystanders
        suspects += found
        background += noise
    for suspect in suspects:
        suspect.score += _own_score(suspect)
    background.sort(key=lambda noise: (-noise.level, -noise.count, noise.first, noise.id))
    verdict = _verdict(suspects, background)
    if verdict != "incident":
        suspects, background = _without_incident(suspects, background)
    for suspect, share in mentions(summary.catalog.options.question, suspects + background).items():
        suspect.score += weights.QUESTION * share
        if share > 0.5:
            suspect.why.append("matches the question")
            if suspect in background:
                background.remove(suspect)
                suspects.append(suspect)
    suspects.sort(key=lambda suspect: (-suspect.score, suspect.first, suspect.id))
    for chain in chains:
        chain.link(suspects)
    _pick_lines(suspects)
    if verdict == "incident":
        background.sort(key=lambda noise: (-noise.level, not _began_with(noise, suspects[0])))
    return Ranking(verdict, "system", suspects, background)


def _began_with(noise: Suspect, lead: Suspect) -> bool:
    """Only the top of the background is shown, and a lone warning here may be the missing clue."""
    return noise.axis == lead.axis and lead.first - weights.LEAD_UP_MS <= noise.first <= lead.last


def _detect(timeline: Timeline, finder: TriggerFinder) -> tuple[list[Suspect], list[Suspect]]:
    found, background = [], []
    for series in timeline.failing:
        best = _strongest(series, (detect_new, detect_surge))
        if best and weights.ORDINARY <= best.surprise < weights.SIGNIFICANT:
            best.surprise += finder.corroboration(best)
        sudden = best and best.surprise >= weights.SIGNIFICANT
        if reason := is_noise(series) or ("" if sudden else dismiss(series, best)):
            background.append(series.suspect(reason, 0))
        elif best:
            if best.surprise < weights.ORDINARY and not timeline.has_baseline:
                best.why = ["rare" if best.count > 1 else "seen once"]
            found.append(best)
            background += _unchanged_siblings(series, best)
    slow = [_strongest(series, (detect_slowdown,)) for series in timeline.quiet]
    others = [*filter(None, slow), *detect_silences(timeline), *detect_skipped_steps(timeline)]
    found += [suspect for suspect in others if suspect.surprise >= weights.SIGNIFICANT]
    return _merge_alike(_explain_skips(found, timeline), timeline), background


def _strongest(series: Series, detectors: Sequence[Detector]) -> Suspect | None:
    """The pattern as a whole, or else just those of its variants that changed."""

    def best_of(candidate: Series) -> Suspect | None:
        found = filter(None, (detect(candidate) for detect in detectors))
        return max(found, key=lambda suspect: suspect.surprise, default=None)

    whole, parts = best_of(series), series.parts()
    if whole and whole.why[0] == "new" and whole.surprise >= weights.SIGNIFICANT:
        return whole
    needed = weights.SIGNIFICANT + len(parts) ** 0.5
    changed = [p.variants[0] for p in parts if (found := best_of(p)) and found.surprise >= needed]
    return (changed and best_of(series.timeline.series(sorted(changed)))) or whole


def _unchanged_siblings(series: Series, changed: Suspect) -> list[Suspect]:
    """The rest of a pattern, where only some of its variants changed, may be background."""
    if variants := sorted(set(series.variants) - set(changed.variants)):
        rest = series.timeline.series(variants)
        if reason := dismiss(rest, None):
            return [rest.suspect(reason, 0)]
    return []


def _explain_skips(suspects: list[Suspect], timeline: Timeline) -> list[Suspect]:
    """A step that is skipped because an error takes its place is part of that error's finding."""
    for skip in [suspect for suspect in suspects if suspect.kind == "skipped"]:
        for error in suspects:
            together = abs(timeline.bin_of(error.first) - timeline.bin_of(skip.first)) <= 2
            alike = error.service == skip.service and error.count >= skip.count / 2
            if error.kind == "error" and not error.echo and together and alike:
                error.surprise = max(error.surprise, skip.surprise)
                error.why.append("takes the place of a usual step")
                suspects = [suspect for suspect in suspects if suspect is not skip]
                break
    return suspects


def _merge_alike(suspects: list[Suspect], timeline: Timeline) -> list[Suspect]:
    """One service's many failing or slow routes are one finding, as are errors with one cause."""
    groups: dict[object, list[Suspect]] = defaultdict(list)
    onsets: dict[object, int] = {}
    for suspect in sorted(suspects, key=lambda suspect: suspect.first):
        _, traced, cause = suspect.template.partition(CAUSE_MARK)
        if not (traced or (suspect.echo and suspect.surprise >= weights.SIGNIFICANT)):
            groups[suspect].append(suspect)
            continue
        key, onset = (suspect.service, suspect.kind, cause), timeline.bin_of(suspect.first)
        # Routes that start to fail much later have a fault of their own.
        if key not in onsets or (
            not traced and onset > onsets[key] + weights.REACH * timeline.size
        ):
            onsets[key] = onset
        groups[key, onsets[key]].append(suspect)
    merged = []
    for group in groups.values():
        strongest = max(suspect.surprise for suspect in group)
        lead, *rest = sorted(group, key=lambda s: (s.surprise < strongest / 3, s.first, s.id))
        if rest:
            lead.surprise = strongest
            more = sum(suspect.count for suspect in rest)
            lead.why.append(f"{more:,} more like it in {plural(len(rest), 'other pattern')}")
            lead.picks = lead.picks or [Pick(lead.position, "hit", 1.0)]
            lead.picks += [
                Pick(s.picks[0].position if s.picks else s.position, "context", 0.66, False)
                for s in rest[:2]
            ]
        merged.append(lead)
    return merged


def _own_score(suspect: Suspect) -> float:
    score: float = weights.STRENGTH * min(max(suspect.surprise, 0) / weights.CERTAIN, 1) ** 0.5
    return (
        score
        + weights.SYMPTOM[suspect.kind] * (suspect.kind != "silent" or not suspect.echo)
        + max(weights.CRASH * suspect.crash, weights.ROOT * suspect.root)
    )


def _judge(timeline: Timeline, suspects: list[Suspect], finder: TriggerFinder) -> Chain:
    for suspect in suspects:
        suspect.surprise = max(suspect.surprise, 0)
        suspect.triggers = finder.find(suspect)
        if suspect.triggers:
            suspect.score += weights.TRIGGER * min(
                suspect.triggers[0].claim / (2 * weights.TRIGGER_NEEDS), 1
            )
    chain = Chain(timeline, suspects)
    chain.judge_order()
    return chain


def _verdict(suspects: list[Suspect], background: list[Suspect]) -> Verdict:
    noise = [suspect for suspect in background if suspect.level >= Level.ERROR]
    errors = [suspect for suspect in suspects if suspect.kind == "error"]
    if errors and not any(suspect.why[0] in CHRONIC for suspect in noise):
        return "incident"
    # Where errors of some kind are always occurring, one more kind is not an incident by itself.
    rare_kinds = sum(error.surprise < weights.ORDINARY for error in errors)
    needed = min(weights.ORDINARY * (1.6 + rare_kinds), weights.SIGNIFICANT)
    for suspect in suspects:
        mild = suspect.kind == "warning" or (suspect.kind == "silent" and suspect.echo)
        if suspect.crash or suspect.surprise >= (2 * weights.SIGNIFICANT if mild else needed):
            return "incident"
    return "steady" if noise else "clean"


def _without_incident(
    suspects: list[Suspect], background: list[Suspect]
) -> tuple[list[Suspect], list[Suspect]]:
    """The logs may lie wholly inside an outage, so steady errors are still shown in full."""
    chronic = [s for s in background if s.level >= Level.ERROR and s.why[0] in CHRONIC]
    chronic.sort(key=lambda suspect: (not suspect.crash, suspect.echo, -suspect.count))
    shown = chronic[:MAX_STEADY_FINDINGS]
    for place, suspect in enumerate(shown):
        suspect.score = weights.STEADY - place / 100
    shown += [suspect for suspect in suspects if suspect.kind == "error"]
    return shown, [suspect for suspect in (*background, *suspects) if suspect not in shown]


def _pick_lines(suspects: list[Suspect]) -> None:
    shown = {suspect.position for suspect in suspects}
    for suspect in suspects:
        suspect.picks = suspect.picks or [Pick(suspect.position, "hit", 1.0)]
        # What comes just before an effect is its cause's doing, unless it is a change in itself.
        fresh = [trigger for trigger in suspect.triggers if trigger.position not in shown]
        if suspect.surprise < weights.ORDINARY and (
            suspect.count > 1 or suspect is not suspects[0]
        ):
            fresh = []
        if suspect.follows:
            fresh = [trigger for trigger in fresh if trigger.claim >= weights.TRIGGER_NEEDS + 1]
            fresh = [
                t
                for t in fresh
                if t.time <= suspect.follows.latest_onset or t.claim > 2 * weights.TRIGGER_NEEDS
            ][:1]
        suspect.triggers = fresh
        shown.update(trigger.position for trigger in fresh)
        if fresh:
            lead = max(suspect.first - fresh[0].time, 0)
            gap = plural(lead, "line") if suspect.axis == Clock.NONE else seconds_in_words(lead)
            routine = "routine " * (fresh[0].claim < weights.TRIGGER_NEEDS)
            what = f"a {routine}change" if fresh[0].worded else "an unusual line"
            suspect.why.append(f"{gap} after {what}")
        suspect.picks += [Pick(t.position, "change", 0.97 - 0.12 * i) for i, t in enumerate(fresh)]
