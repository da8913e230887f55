"""Finds every secret in a text, and replaces each."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from logscout.rules.loader import Rules
from logscout.rules.rule import TIMEOUT_SECONDS, Rule, TooSlow
from logscout.secrets.cards import is_card
from logscout.secrets.commands import secrets_in_commands
from logscout.secrets.escapes import Unescaped
from logscout.secrets.looks import PLACEHOLDER, Look, look_of
from logscout.secrets.named import secrets_of
from logscout.secrets.names import find_names

# The label of text that is hidden because the search for its secrets ran out of time.
UNCHECKED = "unchecked"
Placeholder = Callable[[str, str], str]  # From a secret's label and its text.


class Secret(NamedTuple):
    start: int
    stop: int
    label: str


def replace_secrets(text: str, rules: Rules, placeholder: Placeholder) -> str:
    """Newlines inside a secret are kept, so that the lines after it keep their numbers."""
    parts, done = [], 0
    for start, stop, label in find_secrets(text, rules):
        secret = text[start:stop]
        parts += [text[done:start], placeholder(label, secret), "\n" * secret.count("\n")]
        done = stop
    return "".join([*parts, text[done:]])


def find_secrets(text: str, rules: Rules) -> list[Secret]:
    """In order, and with no overlap."""
    view = Unescaped(text)
    found = [
        Secret(*view.written_span(start, stop), label)
        for start, stop, label in (*_by_shape(view.text, rules), *_by_name(view))
        if stop > start
    ]
    if view.text != text:  # Undoing %20 parts a password, and a project's rule may spell an escape.
        found += _by_shape(text, rules, as_written=True)
    # The password of name:password@host makes no address with the host.
    stops = {stop for _, stop, label in found if label != "email"}
    found = [s for s in found if s.label != "email" or text.find("@", s.start, s.stop) not in stops]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.stop)):
        if merged and secret.start < merged[-1].stop:
            label = UNCHECKED if secret.label == UNCHECKED else merged[-1].label
            merged[-1] = Secret(merged[-1].start, max(secret.stop, merged[-1].stop), label)
        elif not PLACEHOLDER.fullmatch(text, secret.start, secret.stop):
            merged.append(secret)
    return merged


def _by_shape(text: str, rules: Rules, as_written: bool = False) -> Iterator[Secret]:
    for rule in rules["secret"].candidates(text):
        if as_written and rule.builtin and not rule.options.get("as_written"):
            continue
        try:
            matches = rule.find_all(text)
        except TooSlow:
            yield Secret(0, len(text), UNCHECKED)
            return
        for match in matches:
            start, stop = match.span("secret" if match.groupdict().get("secret") else 0)
            if stop > start and _passes_checks(rule, match, text[start:stop]):
                yield Secret(start, stop, str(rule.options.get("label", "secret")))


def _passes_checks(rule: Rule, match: regex.Match[str], value: str) -> bool:
    if least := rule.options.get("looks"):
        return look_of(value) >= Look[least.upper()]
    if rule.options.get("luhn"):
        return _passes_luhn(match[0]) and (not rule.builtin or is_card(match.string, *match.span()))
    return True


def _by_name(view: Unescaped) -> Iterator[Secret]:
    done, deadline = 0, None
    for name in find_names(view.text):
        deadline = deadline or time.thread_time() + TIMEOUT_SECONDS
        if time.thread_time() > deadline:
            yield Secret(0, len(view.text), UNCHECKED)
            return
        for start, stop in secrets_of(view, name) if name.start >= done else ():
            yield Secret(start, stop, _label_of(name.text))
            done = stop if start - name.stop < 8 else done
    for start, stop in secrets_in_commands(view.text):
        yield Secret(start, stop, "password")


def _label_of(name: str) -> str:
    header = re.search("(?i)cookie|authorization", name)
    return {"c": "cookie", "a": "credential"}[header[0][0].lower()] if header else "secret"


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
