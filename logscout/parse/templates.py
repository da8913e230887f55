"""Masks the ids, numbers, paths and names in messages, many at a time."""

from __future__ import annotations

import re

import polars as pl

from logscout.parse.record import Record
from logscout.rules.loader import Rules
from logscout.rules.secrets import replace_secrets

BLANK = "<*>"
CAUSE_MARK = " ← "
TEMPLATE_CHARS = 400
# What must survive masking is moved to the private use area for the time being.
_KEPT = "0123456789/"
_HIDDEN = "".join(chr(0xE000 + index) for index in range(len(_KEPT)))
_HIDE, _HIDE_SLASHES = str.maketrans(_KEPT, _HIDDEN), str.maketrans("/", _HIDDEN[-1])
_WORD_WITH_DIGIT = r"[A-Za-z0-9]*[0-9][A-Za-z0-9]*"
_RUN_OF_BLANKS = r"-?<\*>(?:(?:[-+.:,/_#]+|, |[-_][a-z][-_])<\*>)*"
_ROUTE_ID = re.compile(r"(?<=/)(?!v\d(?:/|$))[^/\d]*\d[^/]*")


def protect(record: Record, message: str, rules: Rules) -> str:
    """Prepare a message for masking, so that its telling values and its route come through."""
    route = record.request and _route(_without_secrets(record.request.partition("?")[0], rules))
    if record.access:
        return f"{route} {record.status.translate(_HIDE)}"
    if record.request and record.request in message:
        message = message.replace(record.request, route)
    elif record.status:
        message = f"{message} {route}"
    if record.status and record.status not in message:
        message = f"{message} {record.status}"
    message = _without_secrets(message, rules)
    for value in (*record.exact, *(count for count in record.counts if count == "0")):
        if value in message:
            message = _hide(message, value)
    return message


def mask(messages: pl.Expr, rules: Rules) -> pl.Expr:
    """Give equal text for lines of one pattern."""
    for rule in rules["mask"]:
        messages = messages.str.replace_all(rule.pattern, rule.options.get("replace", BLANK))
    messages = messages.str.replace_all(_WORD_WITH_DIGIT, BLANK)
    messages = messages.str.replace_all(_RUN_OF_BLANKS, BLANK)
    messages = messages.str.replace_all(r"\s{2,}|\t", " ").str.strip_chars()
    return messages.str.replace_many(list(_HIDDEN), list(_KEPT)).str.slice(0, TEMPLATE_CHARS)


def _without_secrets(text: str, rules: Rules) -> str:
    """Masking would leave pieces of a secret that could no longer be recognised."""
    return replace_secrets(text, rules, lambda label, secret: "0")


def _route(request: str) -> str:
    return _ROUTE_ID.sub("0", request).translate(_HIDE_SLASHES)


def _hide(message: str, value: str) -> str:
    """Hide the value where it stands as a whole word; the last place is the likeliest."""
    at = len(message)
    while (at := message.rfind(value, 0, at)) >= 0:
        end = at + len(value)
        before, after = message[at - 1 : at], message[end : end + 2]
        in_number = before == "." or (after[1:].isdigit() and after[0] in ".:")
        if not (before.isalnum() or after[:1].isalnum() or in_number):
            return message[:at] + value.translate(_HIDE) + message[end:]
    return message
