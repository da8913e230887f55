"""Joins variants that differ only in a name into one pattern."""

from __future__ import annotations

import hashlib

import polars as pl

from logscout.parse.templates import BLANK
from logscout.rules.loader import Rules

MIN_SIBLINGS = 3
ROUNDS = 3
ID_DIGITS = 6
# A word that says what happened is not a name: a kept number, a verb's form, a state, a type.
_MEANINGFUL = r"[0-9]\W*$|^\W*[A-Za-z]{3,}(?:ed|ing)\W*$|^\W*[A-Z_]{2,}\W*$|Error|Exception|^←$"


def cluster(variants: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Add `shared`, the template that a variant's siblings have in common, and its `pattern` id."""
    variants = variants.with_columns(shared="template")
    key = ["service", "level", "shared"]
    for _ in range(ROUNDS):
        joined = _join_siblings(variants.select(key).unique(), rules)
        if joined.is_empty():
            break
        variants = variants.join(joined, key, "left", maintain_order="left")
        variants = variants.with_columns(shared=pl.coalesce("joined", "shared")).drop("joined")
    digests = [
        hashlib.sha256(f"{service}\n{level}\n{shared}".encode()).hexdigest()[:16]
        for service, level, shared in variants.select(key).iter_rows()
    ]
    full = pl.lit(pl.Series(digests, dtype=pl.String))
    variants = variants.with_columns(pattern=full, short=full.str.head(ID_DIGITS))
    unique = pl.col("pattern").n_unique().over("short") == 1
    return variants.with_columns(pattern=pl.when(unique).then("short").otherwise("pattern")).drop(
        "short"
    )


def _join_siblings(templates: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    word, name = pl.col("word"), pl.col("word").str.replace(r"^[A-Za-z_.]+=", "")
    words = (
        templates.lazy()
        .with_columns(word=pl.col("shared").str.split(" "), row=pl.int_range(pl.len()))
        .filter(word.list.len() >= 3)
        .explode("word")
        .with_columns(place=pl.int_range(pl.len()).over("row"))
        .with_columns(
            key=pl.struct("word", "place").hash(),
            label=word.str.extract(r"^([A-Za-z_.]+=)").fill_null(""),
        )
        .with_columns(
            others=pl.col("key").sum().over("row") - pl.col("key"),
            fixed=(~word.str.contains(BLANK, literal=True)).sum().over("row"),
        )
        .filter(pl.col("fixed") >= 3 - word.str.contains(BLANK, literal=True))
        .filter(~name.str.contains(_MEANINGFUL) | name.str.starts_with("/"))
        .filter(~name.str.contains(rules["failure"].any))
    )
    family = ["service", "level", "others", "place", "label"]
    chosen = (
        words.with_columns(size=pl.len().over(family), blank=(name == BLANK).any().over(family))
        .filter(
            (pl.col("size") >= MIN_SIBLINGS) | (pl.col("blank") & (pl.col("size") > 1)),
            name != BLANK,
        )
        .sort("size", "place", descending=True)
        .unique("row", keep="first")
    )
    parts = pl.col("shared").str.split(" ")
    rebuilt = pl.concat_list(
        parts.list.head(pl.col("place")),
        pl.col("label") + BLANK,
        parts.list.slice(pl.col("place") + 1),
    )
    return chosen.select("service", "level", "shared", joined=rebuilt.list.join(" ")).collect()
