"""Finds text that every match of a regular expression must hold, to spare most lines the work."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

_TOKEN = re.compile(
    r"""(?sx) \\[pPxuUb]\{[^}]*\} | \\[pP]. | \\x.. | \\u.{4} | \\U.{8} | \\.
    | \[\^?(?:\\.|[^\]\[\\])+\] | \{[^}]*\}\?? | [*+?]\??
    | \(\?P?<[^>]*> | \(\?[a-zA-Z-]*[:)] | ."""
)
_LITERAL = re.compile(r"[^\\.^$\[\](){}|*+?]|\\[^\w<>\[\]]")


def required_literals(pattern: str, usable: Callable[[str], bool]) -> list[str] | None:
    """Texts of which a match holds at least one, letter case aside. None if there are none such.

    `ERROR.*(timeout|refused)` gives "timeout" and "refused".
    """
    tokens = _TOKEN.findall(pattern)
    # Nested classes, and the x flag with its comments, are not followed.
    if "[" in tokens or any(token.startswith("(?") and "x" in token for token in tokens):
        return None
    return _of_alternatives(iter(tokens), usable)


def _of_alternatives(tokens: Iterator[str], usable: Callable[[str], bool]) -> list[str] | None:
    """Reads up to the parenthesis that closes the group."""
    # Each branch is a row of characters, groups, and None for anything else.
    branches: list[list[str | list[str] | None]] = [[]]
    for token in tokens:
        row = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token[0] == "(" and token[-1] != ")":
            row.append(_of_alternatives(tokens, usable))
        elif token[0] in "*?{" and row:
            row[-1] = None
        else:
            row.append(token[-1] if _LITERAL.fullmatch(token) else None)
    best = [_best_of(row, usable) for row in branches]
    return [text for texts in best for text in texts or ()] if all(best) else None


def _best_of(row: list[str | list[str] | None], usable: Callable[[str], bool]) -> list[str] | None:
    runs = "".join(item if isinstance(item, str) else "\0" for item in row).split("\0")
    choices = [[run] for run in runs if run and usable(run)]
    choices += [item for item in row if isinstance(item, list)]
    return max(choices, key=lambda texts: min(map(len, texts)), default=None)
