"""What each variant's words mean, as columns, so that ranking need not read any language."""

from __future__ import annotations

import re
from collections.abc import Sequence

import polars as pl

from logscout.parse.templates import CAUSE_MARK
from logscout.rules.loader import Rules

# Each is a kind of rule in patterns/words.toml, and becomes a flag of that name.
_FLAGS = (
    "strain",
    "root",
    "specific",
    "remote",
    "client",
    "advice",
    "noise",
    "change",
    "lifecycle",
    "shutdown",
    "restart",
    "farewell",
    "routine",
)
OPENING_WORDS = 4
_METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"
_STATUS = r"(?-u:\b)([1-5][0-9][0-9])(?-u:\b)"
_REQUEST_FORMS = (
    rf"^[^←]*?(?:{_METHOD})(?-u:\b)[^←]*?{_STATUS}[^←]*$",
    rf"^[^←]*{_STATUS} (?:<\*> )*(?:{_METHOD}) [^←]*$",
    rf"Completed {_STATUS}",
    rf"^[^←]*[ =](?:/\S*|https?://\S*|<\*>) {_STATUS}$",
)
_ROUTE = r"""(?:^|[ ="])((?:https?:/)?/[^\s"]*)"""
_NEW_VALUE = r"(?-u:\b)(?:value|old|new|from|to|was|now)[=: ]+\S+"
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])|[一-鿿ァ-ヿ]{2,}")
# A class or a logger says where a line is from, which all of its neighbours share.
_LOGGER = re.compile(
    r"\b(?:org|com|io|net|java|javax|jakarta|[a-z])(?:\.\w+){2,}(?<!Exception)(?<!Error)\b(?!\.)"
)
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e)$")
# "web-2" and "node3/db" are replicas' names. "travel2-service" is a service of its own.
FAMILY = pl.col("service").str.replace_all(r"(?-u:\b)[0-9]+|[0-9]+($|[/.@_])", "${1}")


def with_meanings(variants: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Add the flags, and these:

    crash      A process or a thread died, or ran out of something.
    failure    It has words of failure, whatever its level.
    status     Of a line that reports a request's outcome, and else 0.
    request    Its method and route, as far as it gives them.
    answer     It opens with a request, so it says how that went, with or without a status.
    exception  The root cause under its trace, or nothing.
    setting    The template without new values: one setting changed all day is one kind of change.
    opening    Its first words.
    family     The service without its number, which replicas share.
    """
    template = pl.col("template")
    harmful = template.str.replace_all(rules["benign"].any, " ")
    status = pl.coalesce(template.str.extract(form) for form in _REQUEST_FORMS)
    parts = [template.str.extract(rf"(?-u:\b)({_METHOD})(?-u:\b)"), template.str.extract(_ROUTE)]
    marked = variants.with_columns(
        *(template.str.contains(rules[kind].any).alias(kind) for kind in _FLAGS),
        crash=template.str.replace_all(rules["survivable"].any, "").str.contains(
            rules["crash"].any
        ),
        failure=harmful.str.contains(rules["failure"].any),
        status=status.cast(pl.Int16).fill_null(0),
        answer=template.str.contains(rf"^(?:{_METHOD}) "),
        request=pl.concat_str(parts, separator=" ", ignore_nulls=True),
        exception=template.str.extract(f"{CAUSE_MARK}(.*)").fill_null(""),
        setting=template.str.replace_all(_NEW_VALUE, ""),
        opening=template.str.split(" ").list.head(OPENING_WORDS).list.join(" "),
        family=FAMILY,
    )
    # "Store is full, stopping the producer" is no stop that someone asked for.
    return marked.with_columns(pl.col("shutdown") & ~pl.col("root"))


def names_in(texts: Sequence[str], rules: Rules) -> list[frozenset[str]]:
    """The stems of each text's telling words. "HikariPool is closed" has hikari, pool and clos."""
    words = [{word.lower() for word in _WORD.findall(_LOGGER.sub(" ", text))} for text in texts]
    every = pl.Series(list(set().union(*words)), dtype=pl.String)
    telling = every.filter(~every.str.contains(rules["common"].any))
    stems = {word: _ENDING.sub("", word) for word in telling}
    return [frozenset(stems[word] for word in own if word in stems) for own in words]


def spellings(names: Sequence[str], text: str) -> tuple[str, ...]:
    """The words of the text that these stems stand for."""
    words = {_ENDING.sub("", word.lower()): word.lower() for word in _WORD.findall(text)}
    return tuple(words.get(name, name) for name in names)


def without_field_names(template: str) -> str:
    """Every line of a service may have the same ones, so they tie nothing to a failure."""
    return re.sub(r"[\w.]+=", " ", template)
