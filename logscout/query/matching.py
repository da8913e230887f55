"""Matches a regular expression against lines as they read once their secrets are replaced.

So a search counts what grep would count on the redacted text, and cannot test a guess at a secret.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import polars as pl

from logscout.evidence.redact import MESSAGE_AS_NUMBERS, redact_stored
from logscout.model import LogscoutError
from logscout.parse.lines import LineReader
from logscout.parse.page import Page
from logscout.query.literals import required_literals
from logscout.rules.loader import Rules
from logscout.scan.hiding import lines_of, without_spread_secrets
from logscout.secrets.find import UNCHECKED, Placeholder, find_secrets
from logscout.secrets.screen import secret_screen

MAX_PATTERN_CHARS = 1000
_OTHER_LABELS = ("secret", "credential", "cookie", "private-key", UNCHECKED)
_LINE = pl.col("line")


@dataclass(frozen=True)
class Matcher:
    pattern: str
    placeholder: Placeholder | None  # None where nothing is redacted.
    # Matches every stored line that could match once redacted, or is empty where any could.
    sieve: str = ""

    def match(self, pages: list[Page], reader: LineReader) -> tuple[list[Page], pl.DataFrame]:
        """The pages as they may be shown, and the `index` and `line` of each match in them all."""
        if self.placeholder is None:
            return pages, _holding(pages, self.pattern)
        if (lines := _holding(pages, self.sieve)).is_empty():
            return pages, lines
        hidden = [without_spread_secrets(page, reader) for page in pages]
        if any(new is not old for new, old in zip(hidden, pages, strict=True)):
            lines = _holding(hidden, self.sieve)
        texts = lines["line"].clone()
        if len(suspects := texts.str.contains(_suspect_lines(reader)).arg_true()):
            redacted = [redact_stored(t, reader, self.placeholder) for t in texts.gather(suspects)]
            texts.scatter(suspects, pl.Series(redacted))
        return hidden, lines.filter(texts.str.contains(self.pattern))


def matcher_for(pattern: str, rules: Rules, placeholder: Placeholder | None) -> Matcher:
    _check_pattern(pattern)
    labels = {*_OTHER_LABELS, *(rule.options.get("label", "") for rule in rules["secret"])}
    placeholders = " ".join(f"redacted-{label}-0" for label in labels)
    numbered = names_placeholder(pattern)

    def outside_placeholders(text: str) -> bool:
        spelled = re.sub(r"\d+", "0", text) if numbered else text.replace("0", "1")
        return " " in text or spelled.casefold() not in placeholders

    literals = required_literals(pattern, outside_placeholders) or []
    any_case = "(?i)" if literals and re.search(r"\(\?[a-zA-Z]*i", pattern) else ""
    return Matcher(pattern, placeholder, any_case + "|".join(map(pl.escape_regex, literals)))


def names_placeholder(pattern: str) -> bool:
    """Only such a search sees the placeholders' numbers. To any other they would be false hits."""
    return "redacted" in pattern.lower()


def _holding(pages: list[Page], pattern: str) -> pl.DataFrame:
    lines = lines_of(b"".join(page.data for page in pages))
    return (lines.filter(_LINE.str.contains(pattern)) if pattern else lines).collect()


def _suspect_lines(reader: LineReader) -> str:
    """Beyond the screen, a column's name can mark a secret, or journald write it as numbers."""
    row = " ".join(f"{column}=aZ7qW3xK9mP2" for column in reader.layout.columns)
    named_column = find_secrets(row, reader.rules)
    return "" if named_column else f"{secret_screen(reader.rules)}|{MESSAGE_AS_NUMBERS}"


def _check_pattern(pattern: str) -> None:
    """polars' engine takes time in proportion to the text, and refuses what it cannot so run."""
    if not pattern or len(pattern) > MAX_PATTERN_CHARS:
        raise LogscoutError(f"give a regular expression of 1 to {MAX_PATTERN_CHARS} characters")
    # Large counted repeats compile, but run a thousand times slower.
    if sum(
        map(int, re.findall(r"(?<!\\)\{(?:\d{1,9},)?(\d{1,9}),?\}", pattern))
    ) > 300 or re.search(r"\d\}\)*\{\d{2}", pattern):
        raise LogscoutError("the regular expression repeats too much: use * or + in place of {n}")
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        reason = (
            str(error).strip().split("\n\nThis error")[0].splitlines()[-1].removeprefix("error: ")
        )
        raise LogscoutError(f"cannot search for that regular expression: {reason}") from None
