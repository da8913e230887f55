"""Finds the secrets in a piece of text."""

from __future__ import annotations

import re
from collections.abc import Callable

from logscout.rules.loader import Rules


def replace_secrets(text: str, rules: Rules, placeholder: Callable[[str, str], str]) -> str:
    """Replace each secret with `placeholder(label, secret)`. Newlines inside one are kept."""
    found = []
    for rule in rules["secret"].candidates(text):
        for match in rule.find_all(text):
            start, stop = match.span("secret" if match.groupdict().get("secret") else 0)
            if stop > start and (not rule.options.get("luhn") or _passes_luhn(match[0])):
                found.append((start, stop, str(rule.options.get("label", "secret"))))
    if not found:
        return text
    merged: list[tuple[int, int, str]] = []
    for start, stop, label in sorted(found, key=lambda span: (span[0], -span[1])):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, stop, label))
    parts, done = [], 0
    for start, stop, label in merged:
        secret = text[start:stop]
        parts += [text[done:start], placeholder(label, secret), "\n" * secret.count("\n")]
        done = stop
    return "".join([*parts, text[done:]])


def secret_screen(rules: Rules) -> str:
    """A pattern for polars that matches every line in which a secret could be found."""
    screens = []
    for rule in rules["secret"]:
        hints = (re.sub(r"[.?*+^$|\\()\[\]{}]", r"\\\g<0>", hint) for hint in rule.hints)
        screens.append(rule.options.get("screen") or f"(?i){'|'.join(hints)}")
    return "|".join(f"(?:{screen})" for screen in screens)


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
