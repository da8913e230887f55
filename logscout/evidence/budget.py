"""Spends a budget on the most valuable items first."""

from __future__ import annotations

import bisect
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from logscout.model import Answer
from logscout.tokens import token_cost

Packed = TypeVar("Packed")


class Budget(NamedTuple):
    """Of one follow-up's answer."""

    tokens: int
    render: Callable[[Answer], str]

    def fit(self, items: int, build: Callable[[int], Answer]) -> Answer:
        return fit(items, build, self.render, self.tokens)


def fit(
    items: int, build: Callable[[int], Packed], render: Callable[[Packed], str], budget: int
) -> Packed:
    """Build from as many of the leading items as the budget allows, measured as printed."""

    def too_large(count: int) -> bool:
        return token_cost(render(build(count))) + 1 > budget  # One for the closing newline.

    # No item costs less than a token, which bounds the search however many there are.
    items = min(items, budget)
    if not too_large(items):
        return build(items)
    return build(max(bisect.bisect_left(range(items), True, key=too_large) - 1, 0))
