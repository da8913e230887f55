"""Picks out the numbers that measure a backlog or a resource, from the ids and the counters."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

from logscout.rules.loader import Rules
from logscout.scan.measures import FieldName


def gauges_among(fields: Mapping[int, FieldName], rules: Rules) -> list[int]:
    """The keys of the gauges, and of the limits that their lines state."""
    rows = [(key, f.template, f.name) for key, f in fields.items() if not f.most_values]
    schema = {"key": pl.Int64, "template": pl.String, "name": pl.String}
    name = pl.col("name")
    gauge, ceiling = (name.str.contains(rules[kind].any) for kind in ("gauge", "ceiling"))
    wanted = gauge | (ceiling & gauge.any().over("template"))
    return pl.DataFrame(rows, schema, orient="row").filter(wanted)["key"].to_list()


def with_limits(numbers: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """`limit` is 100 for a percentage, and not a number where the line states none."""
    ceiling = pl.col("name").str.contains(rules["ceiling"].any)
    stated = pl.col("mean").filter(ceiling).max().over("service", "template", "unit", "time")
    limit = pl.when(pl.col("unit") == "%").then(100.0).otherwise(stated)
    return numbers.with_columns(limit=limit.fill_null(float("nan"))).filter(~ceiling)


def amount_in_words(amount: float, unit: str) -> str:
    """With no unit, the line does not say of what, so neither does this."""
    if unit == "ms":
        return f"{amount / 1000:.1f} s" if amount >= 1000 else f"{amount:.0f} ms"
    if unit == "bytes" and amount >= 1e6:
        amount, unit = amount / 1e6, "MB"
    figure = f"{amount:,.0f}" if amount >= 100 else f"{amount:.2g}"
    return figure + (unit if unit in ("", "%") else f" {unit}")
