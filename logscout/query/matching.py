"""Matches a regular expression against lines as they read once their secrets are replaced.

So a search counts what grep would count on the redacted text, and cannot test a guess at a secret.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from logscout.evidence.redact import MESSAGE_AS_NUMBERS, printable, redact_stored
from logscout.model import LogscoutError
from logscout.parse.layout import Layout
from logscout.query.literals import required_literals
from logscout.query.screening import may_hold_secrets
from logscout.query.texts import displayed_lines, stored_lines
from logscout.read.chunks import Text
from logscout.rules.loader import Rules
from logscout.scan.events import Events
from logscout.scan.kernel.tables import Int32s
from logscout.secrets.find import UNCHECKED, Placeholder, replace_secrets

MAX_PATTERN_CHARS = 1000
_ADDED_WORDS = "debug info warn error fatal detail hint context statement query"
_OTHER_LABELS = ("secret", "credential", "cookie", "private-key", UNCHECKED)


@dataclass(frozen=True)
class Matcher:
    pattern: str
    placeholder: Placeholder | None  # None where nothing is redacted.
    # Matches every line that could match once redacted, or is empty where any could.
    sieve: str = ""
    # Likewise for a whole chunk that needs no preparing: a word of each text that the sieve has.
    words: tuple[str, ...] = ()

    def may_match(self, text: Text, layout: Layout) -> bool:
        """Whether the chunk has one of the words, unless a display could add that to a line."""
        added = " ".join([_ADDED_WORDS, *layout.columns]).lower()
        if not self.words or any(word.lower() in added for word in self.words):
            return True
        whole = pl.Series([text.between(text.own_start, text.own_stop)]).cast(pl.String)
        return bool(
            whole.str.contains(f"(?i-u:{'|'.join(self.words)}|{MESSAGE_AS_NUMBERS})").item()
        )

    def match(self, events: Events, lines: Int32s) -> Int32s:
        """Those of the lines that match as their file holds them, or as they are displayed."""
        reader = events.cache.reader

        def as_stored(text: str, placeholder: Placeholder) -> str:
            return redact_stored(text, reader, placeholder)

        def as_displayed(text: str, placeholder: Placeholder) -> str:
            return replace_secrets(printable(text), reader.rules, placeholder)

        matched = np.zeros(len(events), np.bool_)
        matched[self._matching(events, lines, stored_lines(events, lines), as_stored)] = True
        matched[
            self._matching(events, *displayed_lines(events, lines[~matched[lines]]), as_displayed)
        ] = True
        return np.flatnonzero(matched).astype(np.int32)

    def _matching(
        self,
        events: Events,
        lines: Int32s,
        texts: pl.Series,
        redact: Callable[[str, Placeholder], str],
    ) -> Int32s:
        if self.placeholder and self.sieve:
            kept = texts.str.contains(self.sieve)
            lines, texts = lines[kept.to_numpy()], texts.filter(kept)
        if self.placeholder and len(suspects := np.flatnonzero(may_hold_secrets(events, lines))):
            redacted = [redact(text, self.placeholder) for text in texts.gather(suspects)]
            texts = texts.clone().scatter(suspects, pl.Series(redacted))
        # A displayed record may have several lines.
        found: Int32s = lines[texts.str.contains(f"(?m){self.pattern}").to_numpy()]
        return found


def matcher_for(pattern: str, rules: Rules, placeholder: Placeholder | None) -> Matcher:
    labels = {*_OTHER_LABELS, *(rule.options.get("label", "") for rule in rules["secret"])}
    placeholders = " ".join(f"redacted-{label}-0" for label in labels)
    numbered = names_placeholder(pattern)

    def outside_placeholders(text: str) -> bool:
        spelled = re.sub(r"\d+", "0", text) if numbered else text.replace("0", "1")
        return " " in text or spelled.casefold() not in placeholders

    literals = required_literals(pattern, outside_placeholders) or []
    any_case = "(?i)" if literals and re.search(r"\(\?[a-zA-Z]*i", pattern) else ""
    words = [max(re.findall("[A-Za-z0-9]+", text), key=len, default="") for text in literals]
    usable = all(word and outside_placeholders(word) for word in words)
    sieve = any_case + "|".join(map(pl.escape_regex, literals))
    return Matcher(pattern, placeholder, sieve, tuple(words) if usable else ())


def names_placeholder(pattern: str) -> bool:
    """Only such a search sees the placeholders' numbers. To any other they would be false hits."""
    return "redacted" in pattern.lower()


def check_pattern(pattern: str) -> None:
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
