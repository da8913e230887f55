"""What one line says."""

from __future__ import annotations

from dataclasses import dataclass, field

from logscout.model import Level

UNIT_MS = {"s": 1000.0, "ms": 1.0, "us": 1e-3, "µs": 1e-3, "ns": 1e-6}


@dataclass(slots=True)
class Record:
    """Values are kept as the line spells them, so that the scan can find them in it again."""

    text: str  # For showing: the envelopes are off, the program's own header is not.
    message: str  # The header is off too. A trace inside a field follows on further lines.
    level: Level | None = None  # As stated.
    headed: bool = False  # The program itself began an event here.
    stamp: str = ""
    day: str = ""  # The date, where a table keeps it apart from the time.
    service: str = ""
    streams: tuple[str, ...] = ()  # Who wrote it. Only lines of one writer form an event.
    thread: str = ""
    trace: str = ""
    span: str = ""
    request: str = ""  # Method and route.
    status: str = ""
    access: bool = False  # The request and its status are all that the line is about.
    duration: str = ""
    unit_ms: float = 1.0
    fields: str = ""  # Shown, but no part of the pattern.
    exact: list[str] = field(default_factory=list)  # Values that change the line's meaning.
    counts: list[str] = field(default_factory=list)  # Values that matter by being zero or not.
    # The values that stay in the template, each after the text that leads up to it.
    kept: list[tuple[str, str]] = field(default_factory=list)
    flaw: str = ""
