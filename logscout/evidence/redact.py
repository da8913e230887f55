"""Makes log text safe to show: secrets become placeholders, and control codes go."""

from __future__ import annotations

import re

from logscout.rules.loader import Rules, builtin_rules
from logscout.rules.secrets import replace_secrets

PLACEHOLDER = re.compile(r"\[redacted(?:-[a-z0-9]+)+\]")
# Control codes, and the invisible characters that reorder or hide text. Tab and newline stay.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")


class Redactor:
    """Equal secrets get equal placeholders, so that they can still be correlated.

    Placeholders are numbered and not hashed, since a hash lets anyone test guesses at a password.
    """

    def __init__(self, rules: Rules | None = None, enabled: bool = True) -> None:
        self._rules, self.enabled = rules or builtin_rules(), enabled
        self._placeholders: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        text = printable(text)
        return replace_secrets(text, self._rules, self._placeholder) if self.enabled else text

    def _placeholder(self, label: str, secret: str) -> str:
        if PLACEHOLDER.fullmatch(secret):
            return secret
        fresh = f"[redacted-{label}-{len(self._placeholders) + 1}]"
        return self._placeholders.setdefault(secret, fresh)


def printable(text: str) -> str:
    return text if text.isprintable() else _UNSAFE.sub("", _COLOUR.sub("", text))


def one_line(text: str) -> str:
    """For names, which a log or a file system can fill with anything."""
    return printable(text).replace("\n", " ").replace("\t", " ")
