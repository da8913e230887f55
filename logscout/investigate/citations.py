"""Holds a diagnosis to the lines that its author was shown."""

from __future__ import annotations

import glob
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

from logscout.evidence.clip import clip
from logscout.investigate.diagnosis import Evidence
from logscout.investigate.handoff.format import Fact
from logscout.investigate.prompt import scrub
from logscout.model import Excerpt

# Anything shorter is in most lines, so it proves nothing.
MIN_QUOTE_CHARS = 4
MAX_CLAIM_CHARS = 300


class Shown:
    def __init__(self) -> None:
        self._by_line: dict[int, list[Excerpt]] = defaultdict(list)

    def add(self, excerpts: Iterable[Excerpt]) -> None:
        for excerpt in excerpts:
            self._by_line[excerpt.line].append(excerpt)

    def problem(self, evidence: Evidence) -> str | None:
        if not self._named(evidence):
            return "that line was not shown to you"
        if not self._quoted(evidence):
            return f"the quotation must be {MIN_QUOTE_CHARS} or more exact characters of that line"
        return None

    def fact(self, evidence: Evidence) -> Fact:
        shows = clip(scrub(evidence.shows), MAX_CLAIM_CHARS, 0)
        if found := self._quoted(evidence):
            quote = _squeezed(evidence.quote)
            return Fact(found.file, found.line, quote, shows, True, _squeezed(found.text))
        file, quote = (clip(scrub(t), MAX_CLAIM_CHARS, 0) for t in (evidence.file, evidence.quote))
        return Fact(file, evidence.line, quote, shows, False)

    def _named(self, evidence: Evidence) -> list[Excerpt]:
        """The digest shortens names, so a file may be cited by its ending, with stars for ids."""
        name = evidence.file.replace("\\", "/").removeprefix("./")
        at_line = self._by_line.get(evidence.line, [])
        exact = [excerpt for excerpt in at_line if excerpt.file == name]
        ending = "*/" + glob.escape(name).replace("[*]", "*")
        return exact or [e for e in at_line if fnmatchcase(f"/{e.file}".replace("\\", "/"), ending)]

    def _quoted(self, evidence: Evidence) -> Excerpt | None:
        quote = _squeezed(evidence.quote)
        for excerpt in self._named(evidence):
            text = _squeezed(excerpt.text)
            if quote and quote in text and len(quote) >= min(MIN_QUOTE_CHARS, len(text)):
                return excerpt
        return None


def _squeezed(text: str) -> str:
    return " ".join(text.split())
