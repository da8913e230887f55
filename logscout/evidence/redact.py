"""Makes log text safe to show: secrets become placeholders, and control codes go."""

from __future__ import annotations

import re

from logscout.parse.lines import CELL_NEWLINE, LineReader
from logscout.parse.spread import hide_within
from logscout.rules.loader import Rules, builtin_rules
from logscout.secrets.escapes import INVISIBLE, RETURN_MARK, TERMINAL_CODE
from logscout.secrets.find import Placeholder, find_secrets, replace_secrets

# Later secrets get no number, so that memory stays flat on a log of a million addresses.
MAX_NUMBERED = 100_000
MESSAGE_AS_NUMBERS = r'"MESSAGE" ?: ?\['
_AS_NUMBERS = re.compile(MESSAGE_AS_NUMBERS)
_UNSAFE = re.compile(rf"\x1b{TERMINAL_CODE}|{INVISIBLE}|\r+(?=\n|$)")


class Redactor:
    """Equal secrets get equal placeholders, so that they can still be correlated.

    Placeholders are numbered and not hashed, since a hash lets anyone test guesses at a password.
    """

    def __init__(self, rules: Rules | None = None, enabled: bool = True) -> None:
        self._rules, self.enabled = rules or builtin_rules(), enabled
        self._numbered: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        text = printable(text)
        return replace_secrets(text, self._rules, self.placeholder) if self.enabled else text

    def stored(self, line: str, reader: LineReader) -> str:
        return redact_stored(line, reader, self.placeholder) if self.enabled else line

    def question(self, text: str) -> str:
        """An address keeps its number, so that it can be found in the logs.

        No other secret does, since a number shared with the logs would confirm a guess.
        """

        def placeholder(label: str, secret: str) -> str:
            return (self.placeholder if label == "email" else unnumbered)(label, secret)

        return replace_secrets(printable(text), self._rules, placeholder)

    def placeholder(self, label: str, secret: str) -> str:
        if secret not in self._numbered and len(self._numbered) < MAX_NUMBERED:
            self._numbered[secret] = f"[redacted-{label}-{len(self._numbered) + 1}]"
        return self._numbered.get(secret) or unnumbered(label, secret)


def unnumbered(label: str, secret: str) -> str:
    return f"[redacted-{label}]"


def redact_stored(line: str, reader: LineReader, placeholder: Placeholder) -> str:
    """A line as its file holds it, less its secrets, even those that only parsing it reveals."""
    # A column's name may mark a secret, or a line break, or journald wrote the text as numbers.
    needs_parsing = reader.layout.delimiter or CELL_NEWLINE in line or _AS_NUMBERS.search(line)
    if needs_parsing and (shown := reader.read(line).text) != line:
        found = {shown[a:b]: label for a, b, label in find_secrets(shown, reader.rules)}
        for secret, label in sorted(found.items(), key=lambda item: -len(item[0])):
            line = hide_within(line, secret, placeholder(label, secret))
    return replace_secrets(line, reader.rules, placeholder)


def printable(text: str) -> str:
    return text if text.isprintable() else _UNSAFE.sub("", text).replace("\r", RETURN_MARK)


def one_line(text: str) -> str:
    """For names, which a log or a file system can fill with anything."""
    return printable(text).replace("\n", " ").replace("\t", " ")
