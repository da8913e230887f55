"""Joins variants that differ only in a name into one pattern."""

from __future__ import annotations

import hashlib

import polars as pl

from logscout.parse.templates import BLANK
from logscout.rules.loader import Rules

MIN_SIBLINGS = 3
ROUNDS = 3
ID_DIGITS = 6
_BATCH = 2000  # Templates split into words at one time.
_NAME = r"<\*>|<path>|^\W*[a-z0-9-]+(?:\.[a-z0-9-]+)+\W*$"
_LABEL = r"^([A-Za-z_.]+=)"
# A word that says what happened is not a name: a kept number, a verb's form, a state, a type.
_MEANINGFUL = r"[0-9]\W*$|^\W*[A-Za-z]{3,}(?:ed|ing)\W*$|^\W*[A-Z_]{2,}\W*$|Error|Exception|^←$"


def with_patterns(variants: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Add `shared`, the template that a variant's siblings have in common, and two ids.

    A variant's `own_id` comes from its lines alone, so it is the same in any file or pipe. Its
    `pattern` has the id of the sibling that came first, which later lines do not change.
    The variants come in the order of their first events. `stated` is the service that lines name.
    """
    variants = variants.with_columns(shared=_with_lists_folded(pl.col("template")))
    key = ["service", "level", "shared"]
    for _ in range(ROUNDS if len(variants) else 0):
        joined = _join_siblings(variants.select(key).unique(), rules)
        if joined.is_empty():
            break
        variants = variants.join(joined, key, "left", maintain_order="left")
        variants = variants.with_columns(shared=pl.coalesce("joined", "shared")).drop("joined")
    ids: dict[str, None] = {}
    for service, stated, level, template in variants.select(
        "service", "stated", "level", "template"
    ).rows():
        digest = _digest(stated, level, template)[:ID_DIGITS]
        if digest in ids:  # Two logs have these lines, or by chance another variant has the id.
            longer = _digest(service, level, f"{template}\n")
            digest = longer if longer[:ID_DIGITS] in ids else longer[:ID_DIGITS]
        ids[digest] = None
    variants = variants.with_columns(own_id=pl.Series(list(ids), dtype=pl.String))
    return variants.with_columns(pattern=pl.col("own_id").first().over(key))


def _with_lists_folded(template: pl.Expr) -> pl.Expr:
    """A list of ids is one word, however long it is."""
    word = pl.element()
    repeated = word.str.contains(BLANK, literal=True) & (word == word.shift())
    return template.str.split(" ").list.eval(word.filter(~repeated.fill_null(False))).list.join(" ")


def _digest(service: str, level: int, template: str) -> str:
    return hashlib.sha256(f"{service}\n{level}\n{template}".encode()).hexdigest()[:16]


def _join_siblings(templates: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Each template that has siblings, with the one word in which they differ left blank."""
    templates = templates.with_row_index("row")
    words = pl.concat(_candidate_words(part, rules) for part in templates.iter_slices(_BATCH))
    siblings = pl.len().over("family")
    # Two are enough where one is masked there already, or where both have plainly a name.
    alike = pl.col("named").all() & (pl.col("brackets").n_unique() == 1)
    telling = (pl.col("blank").any() | alike).over("family")
    chosen = (
        words.with_columns(siblings=siblings)
        .filter((siblings >= MIN_SIBLINGS) | (telling & (siblings > 1)))
        .filter(~pl.col("blank"))
        .sort("siblings", "place", descending=True)
        .unique("row", keep="first")
        .join(templates, "row")
    )
    parts, place = pl.col("shared").str.split(" "), pl.col("place")
    blank = parts.list.get(place).str.extract(_LABEL).fill_null("") + BLANK
    rebuilt = pl.concat_list(parts.list.head(place), blank, parts.list.slice(place + 1))
    return chosen.select("service", "level", "shared", joined=rebuilt.list.join(" "))


def _candidate_words(templates: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """The words that could be names. Those of one family stand in otherwise equal templates."""
    word, name = pl.col("word"), pl.col("word").str.replace(_LABEL, "")
    masked = word.str.contains(BLANK, literal=True)
    key = pl.struct("word", "place").hash()
    others = pl.struct("owner", "place", word.str.extract(_LABEL), others=pl.col("whole") - key)
    return (
        templates.select(
            "row", owner=pl.struct("service", "level").hash(), word=pl.col("shared").str.split(" ")
        )
        .filter(word.list.len() >= 3)
        .with_columns(place=pl.int_ranges(word.list.len(), dtype=pl.Int16))
        .explode("word", "place")
        .with_columns(whole=key.sum().over("row"), fixed=(~masked).sum().over("row"))
        .filter(pl.col("fixed") + masked >= 3, ~name.str.contains(rules["failure"].any))
        .filter(~name.str.contains(_MEANINGFUL) | name.str.starts_with("/"))
        .select(
            "row",
            "place",
            family=others.hash(),
            blank=name == BLANK,
            named=name.str.contains(_NAME),
            brackets=name.str.replace_all(r"[^\[\](){}]", ""),
        )
    )
