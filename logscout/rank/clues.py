"""The change or the unusual line behind a failure, if one stands out.

A line needs a link to the failure: words that few other lines have, or a closeness that this log's
other such lines make unlikely. Closeness fades once failures were due and did not come.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logscout.model import Level
from logscout.parse.stamps import Clock
from logscout.rank.suspect import Clue
from logscout.rank.timeline import Numbers, Timeline
from logscout.rank.weights import FEW, LINK, MOST, MOST_SERIES, NOTABLE, SETTLE, SKEW, TRACE
from logscout.summary.line_fetcher import file_of
from logscout.summary.meanings import names_in, spellings

# The sorts of line, from the least telling.
UNUSUAL, RARE_FAILURE, START_OR_STOP, CHANGE = range(FEW + 1)


class Turn(NamedTuple):
    """The moment to explain: an onset or a recovery."""

    earliest: int
    latest: int
    gap: float  # Between failures, so how long one takes to show.
    limits: Mapping[int, tuple[int, int]]  # By file: the time and place of its first failure.
    families: Collection[str]  # That failed.
    names: frozenset[str]  # In their messages.
    variants: Numbers  # Of the failures themselves.
    hosts: Collection[str] = ()  # To which the failures are confined.
    is_local: bool = False  # Only those services' own lines can explain it.


def closeness(before: Any, blur: float, gap: float, rate: Any, grace: float) -> Any:
    """The evidence in a line's coming so long before failures that are `gap` apart."""
    return -np.log(rate * (before + blur)) - np.maximum(before - grace, 0) / (gap + grace / 2)


def _best(evidence: Numbers, sorts: Numbers, positions: Numbers) -> list[int]:
    """Those with enough evidence, and not far behind the best of their sort or a more telling."""
    best = np.array([evidence[sorts >= sort].max(initial=0) for sort in range(CHANGE + 1)])[sorts]
    order = np.lexsort((positions, -evidence, -sorts))
    return list(order[(evidence >= np.maximum(NOTABLE, best - 1))[order]])


class Clues:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        facts = timeline.facts
        is_planned = ~facts["routine"] & (facts["level"] < Level.ERROR) & ~facts["advice"]
        self._sorts = np.select(
            [
                is_planned & facts["change"],
                is_planned & facts["lifecycle"],
                facts["level"] >= Level.ERROR,
            ],
            [CHANGE, START_OR_STOP, RARE_FAILURE],
            UNUSUAL,
        )
        self._worded = self._sorts >= START_OR_STOP
        text = pl.when(pl.lit(pl.Series(self._worded))).then("setting").otherwise("shared")
        kinds = timeline.summary.variants.select((pl.col("family") + text).rank("dense"))
        self._kinds = kinds.to_series().to_numpy()
        openings = timeline.summary.variants["opening"].rank("dense").to_numpy()
        self._alike = np.bincount(openings, timeline.totals)[openings]
        self._totals = np.bincount(self._kinds, timeline.totals)[self._kinds]

    def find(self, turn: Turn) -> list[Clue]:
        """Changes before unusual lines, and of each the best first."""
        timeline, lines = self._timeline, self._lines
        variants, times, positions = lines["variant"], lines["time"], lines["position"]
        files, is_worded = file_of(positions), self._worded[variants]
        # An unusual line that comes with the failures is likely one more of their effects.
        wanted = times <= turn.latest + is_worded * SKEW * timeline.second
        wanted &= ~np.isin(variants, turn.variants) & ~lines["opening"]
        if turn.is_local:
            wanted &= self._same_service(variants, turn)
        if not turn.limits:  # No failure explains a recovery.
            wanted &= turn.is_local | ~timeline.troubled[variants] | self._worded[variants]
        pool = wanted.copy()
        for file, (time, position) in turn.limits.items():
            wanted &= (files != file) | (times < time) | ((times == time) & (positions < position))
        if timeline.axis == Clock.NONE:
            wanted &= np.isin(files, list(turn.limits))
        rows = np.flatnonzero(wanted)
        rows = rows[np.argsort(-times[rows], kind="stable")[:MOST_SERIES]]
        if not len(rows):
            return []
        sorts, before = self._sorts[variants[rows]], np.maximum(turn.earliest - times[rows], 0)
        near, between = self._closeness(rows, pool, before, turn)
        shared, holders = self._shared_names(rows, turn)
        rarity = np.array([sum(holders[name] ** (-1 / 2) for name in own) for own in shared])
        # One word in common is luck unless the line is a change, and a line that keeps coming
        # is unusual only as it begins.
        several = np.array([len(own) for own in shared]) > 1 + (sorts == RARE_FAILURE)
        several &= (sorts != UNUSUAL) | ~timeline.troubled[variants[rows]]
        is_rare = self._totals[variants[rows]] <= np.where(sorts >= START_OR_STOP, FEW * FEW, FEW)
        is_telling = (sorts == CHANGE) | (several & is_rare) | turn.is_local
        words = LINK["shared word"] * np.minimum(rarity, 2) * is_telling
        words /= np.sqrt(1 + lines["earlier"][rows])
        far = LINK["each change since"] * np.log1p(between)
        if len(timeline.families) == 1:  # Every line is then of the same service.
            far -= LINK["same service"] * MOST
        evidence = np.maximum(near, far) + words
        evidence += (
            LINK["change"] * np.where(sorts == CHANGE, 1, (sorts > UNUSUAL) / 2)
            - np.log1p(lines["earlier"][rows]) / 2
        )
        own = self._same_service(variants[rows], turn) / np.where(sorts == UNUSUAL, 2, 1)
        evidence += LINK["same service"] * np.maximum(own, self._on_the_host(rows, turn))
        clues: dict[int, Clue] = {}
        for at in _best(evidence, sorts, positions[rows]):
            row, variant = rows[at], int(variants[rows[at]])
            names = tuple(sorted(shared[at], key=lambda name: (holders[name], name)))
            clue = Clue(
                "change" if self._worded[variant] else "unusual",
                int(positions[row]),
                int(times[row]),
                timeline.facts["service"][variant],
                float(evidence[at]),
                spellings(names, timeline.facts["template"][variant]) if words[at] >= 1 else (),
            )
            clues.setdefault(self._kinds[variant], clue)
        found = list(clues.values())
        changes = [clue for clue in found if clue.role == "change"][:2]
        return [*changes, *(clue for clue in found if clue.role != "change")][
            : max(len(changes) + 1, 2)
        ]

    def complaints_about(self, change: Clue) -> list[Clue]:
        """A rare error just below a change says what was wrong with it."""
        lines = self._lines
        below, after = lines["position"] - change.position, lines["time"] - change.time
        found = (below > 0) & (below <= FEW) & (after <= SKEW * self._timeline.second)
        found &= self._sorts[lines["variant"]] == RARE_FAILURE
        positions = lines["position"][found].tolist()
        return [change._replace(role="unusual", position=at, names=()) for at in positions[:1]]

    def _closeness(
        self, rows: Numbers, pool: Numbers, before: Numbers, turn: Turn
    ) -> tuple[Numbers, Numbers]:
        """For each line, that evidence, and on how many occasions such lines have come since."""
        timeline, lines = self._timeline, self._lines
        settle, sorts = SETTLE * timeline.second, self._sorts[lines["variant"]]
        rates, between = np.empty(len(rows)), np.empty(len(rows))
        for sort in np.unique(sorts[rows]):
            others = lines["time"][(sorts == sort) & pool]
            # What a failure sets off is no measure of how often such lines come by themselves.
            times = np.sort(others[others <= turn.latest])
            occasions = times[np.diff(times, prepend=-np.inf) > max(settle / 2, turn.gap)]
            own = sorts[rows] == sort
            elapsed = np.interp(turn.earliest, *timeline.clock) + settle
            elapsed += timeline.watch(next(iter(turn.families))).baseline * timeline.clock[1][-1]
            rates[own] = (max(len(occasions) - 1, 0) + 1 / FEW) / elapsed
            between[own] = len(occasions) - np.searchsorted(
                occasions, lines["time"][rows[own]], "right"
            )
        blur = turn.gap + (turn.latest - turn.earliest) / 2 + timeline.second / 2
        return closeness(before, blur, turn.gap, rates, settle), between

    def _shared_names(self, rows: Numbers, turn: Turn) -> tuple[list[frozenset[str]], Counter[str]]:
        """What each line shares with the failure, and how many kinds of line have each word."""
        timeline, variants = self._timeline, self._lines["variant"][rows].tolist()
        names = zip(timeline.names(variants), rows.tolist(), strict=True)
        shared = [(own | self._value_names.get(row, set())) & turn.names for own, row in names]
        for at, variant in enumerate(variants):
            if (
                self._alike[variant] > FEW * FEW
            ):  # Only what sets it apart from its many siblings counts.
                shared[at] -= timeline.names_of([timeline.facts["opening"][variant]])[0]
        others = timeline.summary.variants.filter(~pl.col("variant").is_in(turn.variants.tolist()))
        texts = others["shared"].unique().str.to_lowercase()
        found = set().union(*shared)
        return shared, Counter(
            {n: max(int(texts.str.contains(f"(?:^|[^a-z]){n}").sum()), 1) for n in found}
        )

    def _same_service(self, variants: Numbers, turn: Turn) -> Numbers:
        timeline = self._timeline
        failed = frozenset[str]().union(*timeline.names_of(list(turn.families)))
        families = timeline.facts["family"][variants]
        said = zip(
            timeline.names(variants.tolist()),
            timeline.names_of(families.tolist()),
            strict=True,
        )
        named = [bool(own & failed) or bool(service and service <= failed) for own, service in said]
        same: Numbers = np.isin(families, list(turn.families)) | np.array(named, bool)
        return same

    def _on_the_host(self, rows: Numbers, turn: Turn) -> Numbers:
        """Whether a line's log is named for the one bad host, or its service was heard there."""
        timeline, found = self._timeline, np.zeros(len(rows), bool)
        summary, lines = timeline.summary, self._lines
        if not turn.hosts:
            return found
        for at, file in enumerate(file_of(lines["position"][rows]).tolist()):
            log = summary.catalog.logs[summary.catalog.entries[file].log]
            found[at] = any(host in log.split("/") for host in turn.hosts)
        if summary.has_instances:
            heard = summary.instances.filter(pl.col("axis") == timeline.axis)
            there = pl.col("instance").is_in(list(turn.hosts))
            buckets = heard.group_by("service", "time").agg(there=there.any()).sort("time")
            services = pl.Series(timeline.facts["service"][lines["variant"][rows]], dtype=pl.String)
            asked = pl.DataFrame(
                {"service": services, "time": lines["time"][rows]}
            ).with_row_index()
            told = asked.sort("time").join_asof(
                buckets, on="time", by="service", check_sortedness=False
            )
            found |= told.sort("index")["there"].fill_null(False).to_numpy()
        return found

    @cached_property
    def _lines(self) -> dict[str, Numbers]:
        """Every change, start and stop, and the first of each quiet or rare kind of line."""
        timeline, cells = self._timeline, self._timeline.cells
        exact = timeline.changes.select("variant", "time", "position")
        exact = exact.filter(pl.lit(pl.Series(self._worded)).gather("variant"))
        known = np.bincount(self._kinds, timeline.baseline["count"])
        totals = self._totals
        quiet = ~self._worded & (~timeline.troubled | (totals <= FEW)) & ~timeline.request
        quiet &= ~timeline.facts["routine"] & ~timeline.facts["advice"] & (known[self._kinds] == 0)
        order = np.lexsort((cells["first_at"], cells["first"]))
        rows = order[np.unique(self._kinds[cells["variant"][order]], return_index=True)[1]]
        rows = rows[quiet[cells["variant"][rows]]]
        # The first of a line that keeps coming is unusual only if it was long overdue at that rate.
        lasts = np.zeros(self._kinds.max() + 1, np.int64)
        np.maximum.at(lasts, self._kinds[cells["variant"]], cells["last"] - timeline.start)
        own, waited = cells["variant"][rows], cells["first"][rows] - timeline.start
        rows = rows[(lasts[self._kinds[own]] - waited) * NOTABLE <= waited * (totals[own] - 1)]
        names = {"variant": "variant", "time": "first", "position": "first_at"}
        lines = {n: np.append(exact[n].to_numpy(), cells[c][rows]) for n, c in names.items()}
        kinds, times = self._kinds[lines["variant"]], lines["time"]
        order = np.lexsort((times, kinds))
        earlier = np.empty(len(kinds))
        earlier[order] = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
        # Whatever a log says in its first moments is new only because the log is.
        opens = times <= timeline.start + min(
            SETTLE * timeline.second, (timeline.stop - timeline.start) * TRACE
        )
        return lines | {
            "earlier": earlier + known[kinds],
            "opening": opens & (not timeline.has_baseline),
        }

    @cached_property
    def _value_names(self) -> dict[int, frozenset[str]]:
        """By line: the words of a change's masked values, such as the host whose record it is."""
        timeline, lines = self._timeline, self._lines
        summary, facts = timeline.summary, timeline.facts
        changes = np.flatnonzero(self._sorts[lines["variant"]] == CHANGE)
        templates = facts["template"][lines["variant"][changes]]
        values = summary.values_of(set(templates)).filter(pl.col("axis") == timeline.axis)
        values = values.head(MOST_SERIES)
        found: dict[int, frozenset[str]] = {}
        names = names_in(values["value"].to_list(), summary.catalog.rules)
        for (template, time), own in zip(values["template", "time"].rows(), names, strict=True):
            rows = changes[(templates == template) & (lines["time"][changes] >= time)]
            if own and len(rows):
                row = int(rows[np.argmin(lines["time"][rows])])
                found[row] = found.get(row, frozenset()) | own
        return found
