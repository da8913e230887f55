"""Finds the lines that match a regular expression, grouped by the patterns of the scan."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from logscout.evidence import commands
from logscout.evidence.budget import Budget
from logscout.evidence.notes import notices_within
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Answer, Group, Level, Omitted, plural
from logscout.query.matches import Match, find_matches
from logscout.query.quoting import matching_line
from logscout.summary.summary import Summary

EXAMPLES = 3


def search(summary: Summary, pattern: str, redact: Redactor, budget: Budget) -> Answer:
    catalog = summary.catalog
    named = summary.keys.join(summary.variants, "variant").select(
        "key", "log", "pattern", "service", "level"
    )
    patterns = {(key, log): tuple(rest) for key, log, *rest in named.rows()}
    counts: Counter[tuple[str, str, int]] = Counter()
    examples: dict[tuple[str, str, int], list[Match]] = defaultdict(list)
    for matches in find_matches(summary, pattern, redact, EXAMPLES, whole_events=False):
        # A blank line belongs to no event.
        known = patterns.get(
            (matches.variant, matches.log), ("", catalog.logs[matches.log], Level.INFO)
        )
        counts[known] += matches.count
        examples[known] += matches.examples[: EXAMPLES - len(examples[known])]
    total, groups = counts.total(), []
    ranked = sorted(counts, key=lambda known: (-known[2], -counts[known], known))
    for known in ranked[: budget.tokens // 20]:
        excerpts = tuple(
            matching_line(catalog, match, pattern, redact) for match in examples[known]
        )
        title = f"{one_line(redact(known[1]))} {Level(known[2]).label}".strip()
        groups.append(Group(title, excerpts, counts[known]))
    # Every group gets one example before any gets a second.
    order = [
        index
        for depth in range(EXAMPLES)
        for index, g in enumerate(groups)
        if depth < len(g.excerpts)
    ]
    title = f"{plural(total, 'matching line')} in {plural(len(ranked), 'pattern')}"
    more = commands.over_all_logs(
        catalog,
        "search",
        f"--budget={budget.tokens * 4}",
        pattern if pattern[0] != "-" else f"\\{pattern}",
    )

    said = notices_within({*catalog.notices, *summary.scan.losses}, redact, budget.tokens)

    def build(count: int) -> Answer:
        depths = Counter(order[:count])
        kept = tuple(
            replace(g, excerpts=g.excerpts[: depths[i]]) for i, g in enumerate(groups) if depths[i]
        )
        cut = count < len(order) or len(groups) < len(ranked)
        return Answer(
            title,
            kept,
            total,
            Omitted(total - count, commands=(more,) * (cut and count > 0)),
            said,
        )

    return budget.fit(len(order), build)
