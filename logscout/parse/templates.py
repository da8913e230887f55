"""Masks the ids, numbers, paths and names in messages, many at a time."""

from __future__ import annotations

import re
from collections.abc import Collection

import polars as pl

from logscout.parse.record import Record
from logscout.parse.values import READ_CHARS
from logscout.rules.loader import Rules
from logscout.rules.rule import RuleSet
from logscout.secrets.find import UNCHECKED, replace_secrets

BLANK = "<*>"
CAUSE_MARK = " ← "
UNCHECKED_LINE = f"[redacted-{UNCHECKED}]"
TEMPLATE_CHARS = 400
# What must survive masking is moved to the private use area for the time being.
_KEPT = "0123456789/"
_HIDDEN = "".join(chr(0xE000 + index) for index in range(len(_KEPT)))
_HIDE, _HIDE_SLASHES = str.maketrans(_KEPT, _HIDDEN), str.maketrans("/", _HIDDEN[-1])
_WORD_WITH_DIGIT = r"[A-Za-z0-9]*[0-9][A-Za-z0-9]*"
_RUN_OF_BLANKS = r"-?<\*>(?:(?:[-+.:,/_#]+|, |[-_][a-z][-_])<\*>)*"
READ_WORDS = 600  # Each mark of punctuation is one too.
_LEADING_WORDS = re.compile(rf"(?s)(?:[A-Za-z0-9]++|.){{0,{READ_WORDS}}}")
_WORD = re.compile("[A-Za-z0-9]+")
_ROUTE_ID = re.compile(r"(?<=/)[^/]*?(?:\d|[a-fA-F]{8}|-[a-fA-F]{4}-)[^/]*")


def leading_words(text: str) -> str:
    """As much as is judged. It ends at a word, so at the same place however long the ids are."""
    if len(text) <= READ_WORDS:
        return text
    return (_LEADING_WORDS.match(text, 0, 4 * READ_CHARS) or [""])[0]


def protect(record: Record, message: str, rules: Rules) -> str:
    """Prepare a message for masking, so that its telling values and its route come through."""
    route = record.request and _route(without_secrets(record.request.partition("?")[0], rules))
    if record.access:
        return f"{route} {record.status.translate(_HIDE)}"
    if record.request and record.request in message:
        message = message.replace(record.request, route)
    elif record.status:
        message = f"{message} {route}"
    if UNCHECKED_LINE in (message := without_secrets(message, rules)):
        record.flaw = (
            "some lines are hidden whole, since a rule for secrets ran out of time on them"
        )
    for lead, value in record.kept:
        message = _hide(message, lead, value)
    status = record.status.translate(_HIDE)
    return message if status in message else f"{message} {status}"


def mask(messages: pl.Expr, rules: Rules) -> pl.Expr:
    """Give equal text for lines of one pattern."""
    messages = _replaced(messages, rules["mask"]).str.replace_all(_WORD_WITH_DIGIT, BLANK)
    messages = _replaced(messages.str.replace_all(_RUN_OF_BLANKS, BLANK), rules["late_mask"])
    messages = messages.str.replace_all(r"\s{2,}|[\s\x00--[ ]]", " ").str.strip_chars()
    return messages.str.replace_many(list(_HIDDEN), list(_KEPT)).str.slice(0, TEMPLATE_CHARS)


def without_secrets(text: str, rules: Rules) -> str:
    """Masking would leave pieces of a secret that could no longer be recognised."""
    return replace_secrets(
        text, rules, lambda label, _: UNCHECKED_LINE if label == UNCHECKED else "0"
    )


def without_words(text: str, words: Collection[str]) -> str:
    return _WORD.sub(lambda word: "0" if word[0] in words else word[0], text)


def _replaced(messages: pl.Expr, masks: RuleSet) -> pl.Expr:
    for rule in masks:
        messages = messages.str.replace_all(rule.pattern, rule.options.get("replace", BLANK))
    return messages


def _route(request: str) -> str:
    return _ROUTE_ID.sub("0", request).translate(_HIDE_SLASHES)


def _hide(message: str, lead: str, value: str) -> str:
    at = -1
    while (at := message.find(lead + value, at + 1)) >= 0:
        start, stop = at + len(lead), at + len(lead + value)
        if not (message[start - 1 : start].isdigit() or message[stop : stop + 1].isalnum()):
            return message[:start] + value.translate(_HIDE) + message[stop:]
    return message
