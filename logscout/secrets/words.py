"""The word lists of patterns/secrets.toml."""

from __future__ import annotations

import functools

from logscout.rules.loader import builtin_rules


@functools.cache
def words(name: str) -> frozenset[str]:
    return frozenset(builtin_rules().tables["secret_words"][name].split())


def any_of(name: str) -> str:
    """The list as a pattern, in which no word is cut short by another that starts the same."""
    return "|".join(sorted(words(name), key=lambda word: (-len(word), word)))
