"""Says which names a pattern's blanks hold, and how often each."""

from __future__ import annotations

from collections import Counter

import polars as pl

from logscout.parse.templates import BLANK
from logscout.rank.suspect import Suspect
from logscout.summary.summary import Summary


def names_in(suspect: Suspect, summary: Summary) -> list[str]:
    """The names that the pattern's variants differ in, counted while it lasted."""
    if len(suspect.variants) < 2:
        return []
    totals = summary.cells.filter(
        pl.col("variant").is_in(suspect.variants),
        ~pl.col("before"),
        pl.col("last") >= suspect.first,
        pl.col("first") <= suspect.last,
    )
    counted = (
        totals.group_by("variant").agg(pl.col("count").sum()).join(summary.variants, "variant")
    )
    names: Counter[str] = Counter()
    own = counted.filter(pl.col("shared") == suspect.template).sort("variant")
    for template, shared, count in own.select("template", "shared", "count").rows():
        words = zip(template.split(" "), shared.split(" "), strict=False)
        names[" ".join(own for own, common in words if own != common) or BLANK] += count
    if len(names) < 2:
        return []
    listed = ", ".join(f"{name[:40]} ×{count:,}" for name, count in names.most_common(4))
    return [listed + (f" and {len(names) - 4} more" if len(names) > 4 else "")]
