"""Turns ranking's account of each episode into what a digest says of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from logscout.evidence.clip import clip
from logscout.evidence.gather import Gatherer
from logscout.evidence.overview import Overview
from logscout.evidence.redact import Redactor, one_line
from logscout.model import Episode, Excerpt, Scope
from logscout.parse.templates import BLANK, CAUSE_MARK
from logscout.rank.suspect import Account, Pick, Suspect
from logscout.summary.line_fetcher import file_of
from logscout.summary.summary import Summary

WHAT_CHARS = 100
RECOVERY_CHARS = 200
VALUE_CHARS = 80
CHECKED_FINDINGS = 12
_VERSION = re.compile(r"v\d+")


class EpisodeWriter:
    def __init__(
        self, summary: Summary, gatherer: Gatherer, overview: Overview, redact: Redactor
    ) -> None:
        self._clocks, self._gatherer = summary.clocks, gatherer
        self._overview, self._redact = overview, redact

    def write(self, account: Account, ids: Mapping[Suspect, str]) -> Episode:
        clocks, axis, impact = self._clocks, account.axis, account.impact
        if impact:
            service = self._overview.service(impact.service or "")
            impact = replace(impact, what=self._shown(impact.what, VALUE_CHARS), service=service)
        end = account.start if account.end is None else account.end
        return Episode(
            clocks.iso(axis, account.start),
            None if account.end is None else clocks.iso(axis, account.end),
            account.state,
            clocks.between(axis, account.start, end),
            self._shown(account.suspects[0].template.split(CAUSE_MARK)[:2][-1], WHAT_CHARS),
            tuple(ids[suspect] for suspect in account.suspects if suspect in ids),
            account.confidence,
            tuple(ids[suspect] for suspect in account.candidates if suspect in ids),
            impact,
            self._scope(account),
            self._recovery(account),
        )

    def _scope(self, account: Account) -> tuple[Scope, ...]:
        """A value alone does not show that it is secret, so it must stand in a redacted line."""
        if not account.scope:
            return ()
        fetcher, lines = self._gatherer.fetcher, []
        picks = (pick for s in account.suspects[:CHECKED_FINDINGS] for pick in s.picks)
        for position in sorted({pick.position for pick in picks}):
            record = fetcher.reader(file_of(position)).read(fetcher.raw(position))
            lines += [self._redact(record.whole()), self._overview.file_name(position)]
        spelled = ((part, _spelled(part.value, "\n".join(lines))) for part in account.scope)
        return tuple(
            replace(part, field=self._shown(part.field), value=self._shown(value))
            for part, value in spelled
            if value
        )

    def _recovery(self, account: Account) -> Excerpt | None:
        if not (clue := account.recovery):
            return None
        for line in self._gatherer.alone(Pick(clue.position, clue.role, 1, False))[:1]:
            name = self._overview.file_name(clue.position)
            return Excerpt(name, line.number, clip(line.text, RECOVERY_CHARS), clue.role)
        return None

    def _shown(self, text: str, limit: int = VALUE_CHARS) -> str:
        return clip(one_line(self._redact(text)), limit, 0)


def _spelled(value: str, text: str) -> str | None:
    """The value if the text has it. A route's blank is filled where that is always one "v2"."""
    pieces = value.split(BLANK)
    found = list(re.finditer(r"([^\s/]*)".join(map(re.escape, pieces)), text))
    if not found:
        return None
    fillings = ({m[at] for m in found if _VERSION.fullmatch(m[at])} for at in range(1, len(pieces)))
    blanks = [min(own) if len(own) == 1 else BLANK for own in fillings]
    return "".join(piece + blank for piece, blank in zip(pieces, [*blanks, ""], strict=True))
