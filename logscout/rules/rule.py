"""One rule, and all the rules of one kind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import regex

from logscout.model import LogscoutError

if TYPE_CHECKING:
    Match: TypeAlias = regex.Match[str]
    Compiled: TypeAlias = regex.Pattern[str]

TIMEOUT_SECONDS = 2.0
# Once a rule has run out of time it gets only this, so that a log full of such lines still ends.
RETRY_SECONDS = 0.02
BUILTIN_FOLDER = "patterns/"  # A project's files are named by their absolute paths.


class TooSlow(LogscoutError):
    """A rule ran out of time on one line."""


_slow_patterns: set[str] = set()


@dataclass(frozen=True)
class Rule:
    name: str
    file: str
    pattern: str
    match: tuple[str, ...] = ()
    no_match: tuple[str, ...] = ()
    # Lower-case text, any one of which a line must hold. It spares compiling and running the rule.
    hints: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def builtin(self) -> bool:
        return self.file.startswith(BUILTIN_FOLDER)

    @cached_property
    def compiled(self) -> Compiled:
        return regex.compile(self.pattern)

    def hinted(self, lowered: str) -> bool:
        return not self.hints or any(map(lowered.__contains__, self.hints))

    def search(self, text: str) -> Match | None:
        try:
            return self.compiled.search(text, concurrent=False, timeout=self._timeout(text))
        except TimeoutError:
            raise self._too_slow() from None

    def find_all(self, text: str) -> list[Match]:
        try:
            return list(self.compiled.finditer(text, concurrent=False, timeout=self._timeout(text)))
        except TimeoutError:
            raise self._too_slow() from None

    def fault(self, problem: str) -> LogscoutError:
        return LogscoutError(f"{self.file}: rule '{self.name}' {problem}")

    def _timeout(self, text: str) -> float:
        if self.pattern not in _slow_patterns:
            return TIMEOUT_SECONDS
        return min(RETRY_SECONDS * (1 + len(text) / 2000), TIMEOUT_SECONDS)

    def _too_slow(self) -> TooSlow:
        _slow_patterns.add(self.pattern)
        return TooSlow(f"{self.file}: rule '{self.name}' ran out of time")


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...] = ()

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @cached_property
    def any(self) -> str:
        """One pattern that matches wherever a rule does."""
        return "|".join(f"(?:{rule.pattern})" for rule in self.rules) or r"[^\s\S]"

    def candidates(self, text: str) -> list[Rule]:
        """The rules whose hints the text holds, in order."""
        lowered = text.lower()
        wanted = self._unhinted + [index for hint, index in self._hints if hint in lowered]
        return [self.rules[index] for index in sorted(set(wanted))]

    def first(self, text: str) -> tuple[Rule, Match] | None:
        for rule in self.candidates(text):
            if match := rule.search(text):
                return rule, match
        return None

    @cached_property
    def _hints(self) -> list[tuple[str, int]]:
        return [(hint, index) for index, rule in enumerate(self.rules) for hint in rule.hints]

    @cached_property
    def _unhinted(self) -> list[int]:
        return [index for index, rule in enumerate(self.rules) if not rule.hints]
