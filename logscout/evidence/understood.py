"""Says how much of each file was understood, and warns where a verdict cannot rest on that."""

from __future__ import annotations

from collections.abc import Iterator

from logscout.evidence.redact import one_line
from logscout.model import Understood
from logscout.notices import Gravity, Notice
from logscout.rank.suspect import Ranking
from logscout.scan.understanding import Tally
from logscout.summary.summary import Summary

MIN_EVENTS = 5  # A shorter file is a note beside the logs, unless there are no others.


def understood_of(summary: Summary) -> tuple[Understood, ...]:
    found = []
    for extent in summary.extents:
        total = Tally(*map(sum, zip(*(chunk.understood for chunk in extent.chunks), strict=True)))
        if total.events and not extent.entry.baseline:
            shares = (min(n / total.events, 1) for n in (total.times, total.levels, total.messages))
            decoded = 1 - total.undecoded / total.lines
            name = one_line(extent.entry.source.name)
            found.append(Understood(name, total.events, *(round(s, 3) for s in (*shares, decoded))))
    return tuple(found)


def doubts_about(files: tuple[Understood, ...], ranking: Ranking) -> Iterator[Notice]:
    """A build's output has no times or levels to miss."""
    for file in [file for file in files if file.events >= MIN_EVENTS] or files:
        missing = file.missing if ranking.kind == "system" else {}
        if file.garbled and "level" in file.missing:
            said = f"{_share(1 - file.decoded, 'all')} of its lines have bytes that did not decode"
            yield Notice(Gravity.UNKNOWN, file.file, said)
        elif "level" in missing and len(missing) > 1:
            *others, last = missing
            what, share = f"{', '.join(others)} or {last}", _share(1 - max(missing.values()), "any")
            said = f"no {what} was recognised in {share} of its events"
            yield Notice(Gravity.UNKNOWN, file.file, said)
        elif "level" in missing and ranking.verdict != "incident":
            said = 'no levels were recognised, so only words such as "failed" were looked for'
            yield Notice(Gravity.ASSUMED, file.file, said)
        elif "time" in missing:
            said = "no times were recognised, so its lines are only counted off"
            yield Notice(Gravity.ASSUMED, file.file, said)


def _share(share: float, whole: str) -> str:
    """Roughly, so that files which fare alike share a notice."""
    return whole if share == 1 else f"over {int(share * 10) * 10}%"
