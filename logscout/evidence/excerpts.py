"""Turns a place in the logs into lines to show, each with what it is worth."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from logscout.evidence.clip import clip
from logscout.evidence.redact import Redactor
from logscout.model import Level, Role, plural
from logscout.parse.classify import Line, Part
from logscout.parse.events import flatten, root_cause, split_events
from logscout.parse.lines import CELL_NEWLINE, LineReader
from logscout.parse.record import Record
from logscout.summary.line_fetcher import Row

HIT_CHARS = 440
OTHER_CHARS = 220
REQUEST_LINES = 4
CONTEXT_LINES = 5
_BROWSER = re.compile(r'(?<="Mozilla/5.0 )\([^"\n]{30,}(?=")')
_DECORATION = re.compile(
    r"[\s|+^~\-{}\[\](),]*(?:\d+ -+)?|.*\.\.\. \d+ (?:more|common frames omitted)"
)


@dataclass(frozen=True)
class Candidate:
    position: int
    part: int  # Which line of a record that embeds several.
    number: int
    text: str
    role: Role
    weight: float
    own_code: bool  # A frame in the application.
    message: str  # Without the header, for a change.


class Excerpter:
    def __init__(self, reader: LineReader, redact: Redactor) -> None:
        self._reader, self._redact = reader, redact

    def single(self, row: Row, role: Role, weight: float) -> list[Candidate]:
        """The row's first line alone."""
        return self._candidates(row, {0: (role, weight)})

    def event(self, rows: Sequence[Row], role: Role, weight: float) -> list[Candidate]:
        """An event's head, its root cause and the application's frames, and then the rest."""
        lines = flatten([row.line for row in rows])
        shares = _weigh_trace(lines)
        found, done = [], 0
        for row in rows:
            parts = range(len(row.line.inner) + 1)
            wanted = {
                part: ("trace" if done + part else role, weight * shares[done + part])
                for part in parts
                if shares[done + part]
            }
            found += self._candidates(row, wanted) if wanted else []
            done += len(parts)
        return found

    def context(
        self, above: Sequence[Row], head: Row, below: Sequence[Row], is_rare: Callable[[Line], bool]
    ) -> list[Candidate]:
        """Lines of the same request or thread, and neighbours that are themselves unusual."""
        record = self._reader.read_with_values(head.raw.decode(errors="replace"))
        tie = record.trace or (record.thread if any(map(str.isdigit, record.thread)) else "")
        heads = [row for row in reversed(above) if row.line.part in (Part.HEAD, Part.PLAIN)]
        weights: dict[Row, float] = {}
        if tie:
            related = [row for row in heads if tie.encode() in row.raw]
            wanted = related[: REQUEST_LINES if record.trace else 1]
            weights = {row: (0.5 if record.trace else 0.3) * 0.9**i for i, row in enumerate(wanted)}
        elif heads and heads[0].line.level < Level.WARN:
            weights[heads[0]] = 0.22
        following = [
            row for row in below if row.line.part in (Part.HEAD, Part.PLAIN, Part.INDENTED)
        ]
        for side in (heads[:4], following[:4]):
            for distance, row in enumerate(side):
                if row.writer == head.writer and is_rare(row.line):
                    weights[row] = 0.6 * 0.9**distance
        best = sorted(weights, key=lambda row: -weights[row])[:CONTEXT_LINES]
        return [c for row in best for c in self.single(row, "context", weights[row])]

    def _candidates(self, row: Row, wanted: dict[int, tuple[Role, float]]) -> list[Candidate]:
        raw = row.raw.decode(errors="replace")
        record = self._reader.read(raw)
        # A detail line repeats its error's header, which has been shown.
        text = record.message if row.line.part == Part.ATTACHED else record.text
        if row.line.headed and wanted.get(0, ("",))[0] == "trace":
            text = record.header_indent() + record.message
        texts = _BROWSER.sub("…", self._redact(text)).split("\n")
        # A record with no message of its own shows its level and fields above its trace.
        extra = max(text.count("\n") - record.message.count("\n"), 0)
        lines, found = [row.line, *row.line.inner], []
        for part, (role, weight) in wanted.items():
            shown = (
                " ".join(texts[: extra + 1]) if part == 0 else "".join(texts[part + extra :][:1])
            )
            if _DECORATION.fullmatch(shown) and role != "hit":
                continue
            stripped = shown.lstrip()
            shown = "  " * (stripped != shown) + stripped
            number = row.number + _lines_down(raw, stripped) if part else row.number
            clipped = clip(shown, HIT_CHARS if weight > 0.8 else OTHER_CHARS)
            if role != "trace" and not part and (hidden := record.hidden_count()):
                clipped += f" … +{plural(hidden, 'field')}"
            own_code = lines[part].part == Part.FRAME and not lines[part].library
            message = self._redact(_with_fields(record)) if role in ("change", "unusual") else ""
            found.append(
                Candidate(row.position, part, number, clipped, role, weight, own_code, message)
            )
        return found


def event_rows(rows: Sequence[Row]) -> list[Row]:
    """The rows of the event that starts at the first, without other writers' in between."""
    own = [row for row in rows if row.writer == rows[0].writer]
    events = split_events([row.line for row in own])
    if not events or events[0].start:
        return own[:1]
    return [replace(row, line=line) for row, line in zip(own, events[0].lines, strict=False)]


def _with_fields(record: Record) -> str:
    return " ".join([record.message.partition("\n")[0], record.extras]).replace("\n", " ").strip()


def _weigh_trace(lines: Sequence[Line]) -> list[float]:
    cause = root_cause(lines) or 0
    shares = [0.0] * len(lines)
    seen: set[str] = set()
    own_frames = others = 0
    for index in sorted(range(1, len(lines)), key=lambda index: _distance(lines, index, cause)):
        line, above = lines[index], lines[index - 1]
        if line.part == Part.FRAME:
            if not line.library and (line.template not in seen or own_frames < 3):
                shares[index] = 0.86 * 0.82**own_frames
                own_frames += 1
            elif not own_frames and not seen:
                shares[index] = 0.35
            seen.add(line.template)
        elif line.exception or line.part == Part.ATTACHED:
            shares[index] = 0.9
        elif line.part in (Part.BLANK, Part.LINK, Part.TRACEBACK) or line.library:
            continue
        elif not above.python_frame:
            shares[index] = (0.45 if line.part == Part.FURNITURE else 0.8) * 0.9**others
            others += 1
    for index in range(1, len(lines)):
        if lines[index].part == Part.INDENTED and not shares[index] and not lines[index].library:
            shares[index] = 0.7 * shares[index - 1]  # Python's line of source, under its frame.
    shares[cause] = 0.99
    shares[0] = 0.4 if lines[0].part == Part.TRACEBACK and cause else 1.0
    return [share if share > 0.25 else 0 for share in shares]


def _distance(lines: Sequence[Line], index: int, cause: int) -> int:
    """Python prints an exception's frames above it, and the other runtimes below."""
    return abs(index - cause) + len(lines) * ((index > cause) == lines[index].python_frame)


def _lines_down(raw: str, text: str) -> int:
    """A table's cell can span physical lines, and each is cited by its own number."""
    start = re.split(r'["\[]', text)[0][:30]
    pieces = raw.split(CELL_NEWLINE)
    return next((i for i, piece in enumerate(pieces) if i and start in piece), 0)
