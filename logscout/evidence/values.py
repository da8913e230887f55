"""Says what a pattern's blanks hold, where that narrows the search: one host, or all of them?"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from logscout.evidence.redact import Redactor
from logscout.parse.templates import BLANK
from logscout.rank.suspect import Suspect
from logscout.summary.line_fetcher import LineFetcher, file_of
from logscout.summary.summary import Summary

SAMPLES = 6
_PLACE = re.compile(
    r"(?<![\w.-])(?:\d{1,3}(?:\.\d{1,3}){3}|[a-z][\w-]*(?:\.[a-z][\w-]*)+(?=:\d)|(?:[a-z][\w-]*\.)+(?:com|net|org|internal|local))(?![\w.])(?::\d{2,5}\b)?"
    r"|(?:(?<=host[= ])|(?<=node[= ])|(?<=pod[= ])|(?<=server ))[a-z][\w.-]*\d[\w.-]*"
)


def names_in(suspect: Suspect, summary: Summary) -> list[str]:
    """The names that the pattern's variants differ in, counted from the onset."""
    if len(suspect.variants) < 2:
        return []
    totals = summary.cells.filter(
        pl.col("variant").is_in(suspect.variants),
        ~pl.col("before"),
        pl.col("last") >= suspect.first,
    )
    counted = (
        totals.group_by("variant").agg(pl.col("count").sum()).join(summary.variants, "variant")
    )
    names: Counter[str] = Counter()
    for template, shared, count in (
        counted.sort("variant").select("template", "shared", "count").rows()
    ):
        words = zip(template.split(" "), shared.split(" "), strict=False)
        names[" ".join(own for own, common in words if own != common) or BLANK] += count
    listed = ", ".join(f"{name[:40]} ×{count:,}" for name, count in names.most_common(4))
    return [listed + (f" and {len(names) - 4} more" if len(names) > 4 else "")]


def places_in(
    suspects: Sequence[Suspect], summary: Summary, fetcher: LineFetcher, redact: Redactor
) -> dict[Suspect, list[str]]:
    """The hosts and addresses in a few occurrences spread over each suspect's span."""
    wanted = []
    for suspect in suspects:
        cells = summary.cells.filter(
            pl.col("variant").is_in(suspect.variants),
            ~pl.col("before"),
            pl.col("last") >= suspect.first,
        )
        positions = sorted({suspect.position, *cells["last_at"]})
        if len(positions) >= 3 and _places(suspect.position, fetcher, redact):
            step = -(-len(positions) // SAMPLES)
            wanted += [(position, suspect) for position in positions[::step]]
    seen: dict[Suspect, list[list[str]]] = defaultdict(list)
    for position, suspect in sorted(wanted, key=lambda pair: pair[0]):
        seen[suspect].append(_places(position, fetcher, redact))
    return {suspect: _describe(samples) for suspect, samples in seen.items()}


def _places(position: int, fetcher: LineFetcher, redact: Redactor) -> list[str]:
    record = fetcher.reader(file_of(position)).read(fetcher.raw(position))
    return _PLACE.findall(redact(f"{record.message.partition(chr(10))[0]} {record.extras}")[:1000])


def _describe(samples: list[list[str]]) -> list[str]:
    described = []
    for column in list(zip(*samples, strict=False))[:2]:
        distinct = list(dict.fromkeys(column))
        if len(distinct) == 1:
            described.append(f"{distinct[0]} in all {len(column)} lines sampled")
        else:
            described.append(
                f"{len(distinct)} hosts in {len(column)} lines sampled, such as {distinct[0]}"
            )
    return described
