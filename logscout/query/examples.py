"""Shows more of one pattern."""

from __future__ import annotations

import numpy as np
import polars as pl

from logscout.evidence import commands
from logscout.evidence.budget import Budget
from logscout.evidence.clip import clip
from logscout.evidence.excerpts import event_rows
from logscout.evidence.notes import notices_within
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Answer, Group, LogscoutError, Omitted
from logscout.query.quoting import event_excerpts
from logscout.summary.line_fetcher import LineFetcher, file_of
from logscout.summary.summary import Summary

PATTERN_EXAMPLES = 12


def show_pattern(summary: Summary, wanted: str, redact: Redactor, budget: Budget) -> Answer:
    """Occurrences spread over the pattern's whole span."""
    # A pattern that has since joined an older one is still found by the id that it had.
    given, pattern = wanted.lower().partition("-")[0], pl.col("pattern")
    found = pattern.filter((pl.col("own_id") == given) | (pattern == given)).implode()
    variants = summary.variants.filter(pattern.is_in(found))
    if variants.is_empty():
        raise LogscoutError(
            f"no pattern has the id {wanted}: give FILE:LINE, or an id from these logs' digest"
        )
    cells = summary.cells.filter(pl.col("variant").is_in(variants["variant"].to_list()))
    known = sorted({*cells["first_at"], *cells["last_at"]})
    chosen = [
        known[round(at)] for at in np.linspace(0, len(known) - 1, min(PATTERN_EXAMPLES, len(known)))
    ]
    fetcher, catalog, total = LineFetcher(summary), summary.catalog, int(cells["count"].sum())
    events = [
        event_excerpts(
            catalog,
            file_of(at),
            event_rows(fetcher.around(at, 0, 200)),
            redact,
            0.3 if at == chosen[0] else 0.95,
        )
        for at in chosen
    ]
    template = one_line(redact(variants["shared"][0]))
    title = f"pattern {variants['pattern'][0]}, {total:,} in all: {clip(template, 120, 0)}"
    more = commands.over_all_logs(catalog, "export")
    losses = [notice for notice in summary.notices if notice.gravity.is_loss]
    said = notices_within(losses, redact, budget.tokens)

    def build(count: int) -> Answer:
        kept = [excerpt for event in events for excerpt in event][:count]
        left = total - sum(excerpt.role == "hit" for excerpt in kept)
        return Answer(
            title,
            (Group("", tuple(kept)),),
            total,
            Omitted(left, commands=(more,) * bool(left and count)),
            said,
        )

    return budget.fit(sum(map(len, events)), build)
