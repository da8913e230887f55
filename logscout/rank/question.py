"""Lifts what the user's question mentions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from logscout.rank.suspect import Suspect

_WORD = re.compile(r"[a-z][a-z0-9]{2,}|[1-5][0-9]{2}|[一-鿿ァ-ヿ]{2,}")
# Words that any question about an incident has.
_GENERIC = (
    "the and why what when where which who how are was were did does not for with from this that "
    "our any all can has have had been fail failure error cause root log issue problem wrong "
    "happen start since after before going get see there about look spik break broke"
)


def mentions(question: str, suspects: Sequence[Suspect]) -> dict[Suspect, float]:
    """How much of the question each suspect answers to, from 0 to 1."""
    asked = _stems(question) - _stems(_GENERIC)
    if not asked:
        return {}
    hits = {s: asked & _stems(f"{s.service} {s.template}") for s in suspects}
    holders = Counter(word for words in hits.values() for word in words)
    # A word that many patterns hold says little about any one.
    shares = {s: sum(holders[word] ** -0.5 for word in words) for s, words in hits.items() if words}
    return {suspect: share / max(1.0, *shares.values()) for suspect, share in shares.items()}


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in _WORD.findall(text.lower())}


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|s|e)$", "", word)
