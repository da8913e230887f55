"""The working state that an investigation leaves behind. Its JSON twin has these very fields.

Handoffs outlive releases: a field may be added, with a default, but never renamed or removed.
"""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from logscout.investigate.usage import Usage
from logscout.model import LogFile, Moment, ScanOptions

FORMAT = 1
TITLE = "# logscout handoff"
# The endings of its companions: the JSON twin, and what the model was sent.
TWIN, SENT = ".json", ".sent.json"
MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Settings:
    """The options of a scan that say how its logs are read, and so must hold when read again."""

    baseline: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    encoding: str = "utf-8"
    date_order: str | None = None


@dataclass(frozen=True)
class Fact:
    file: str
    line: int
    quote: str
    shows: str
    verified: bool
    text: str = ""  # The line as it was shown, if the citation holds.


@dataclass(frozen=True)
class Command:
    command: str
    purpose: str


@dataclass(frozen=True, kw_only=True)
class Handoff:
    format: int
    written: str
    directory: str  # Where relative paths and commands start from.
    question: str
    verdict: str
    scope: str
    model: str | None
    failure: str
    cause: str
    confidence: str
    chain: tuple[str, ...]
    evidence: tuple[Fact, ...]
    guesses: tuple[str, ...]
    timeline: tuple[Moment, ...]
    ruled_out: tuple[str, ...]
    checks: tuple[str, ...]
    open_questions: tuple[str, ...]
    notices: tuple[str, ...]
    commands: tuple[Command, ...]  # logscout's own.
    suggested_commands: tuple[str, ...]  # A model's. Nothing has run or vetted them.
    source_files: tuple[str, ...]
    logs: tuple[LogFile, ...]
    paths: tuple[str, ...]
    settings: Settings
    usage: Usage
    continues: str | None
    earlier_cause: str | None
    notes: tuple[str, ...]
    # A mark for each line of the Markdown as written. A line without one is a person's note.
    line_marks: str = ""
    losses: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()


def settings_of(options: ScanOptions) -> Settings:
    return Settings(**{name: getattr(options, name) for name in vars(Settings())})


def line_mark(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode(errors='replace')):08x}"


def beside(handoff: Path, ending: str) -> Path:
    return handoff.with_name(handoff.name.removesuffix(".md") + ending)


def files_of(handoff: Path) -> tuple[Path, ...]:
    return handoff, beside(handoff, TWIN), beside(handoff, SENT)


def is_part_of_handoff(path: Path) -> bool:
    path = path.resolve()
    stem = path.name.removesuffix(SENT).removesuffix(TWIN)
    twin_of = [
        path.with_name(stem + ending) for ending in (".md", "") if stem and stem != path.name
    ]
    with path.open("rb") as file:
        is_twin = re.match(rb'\{\s*"format": ?\d+,\s*"written":', file.read(100))
    return bool(is_twin) or any(map(_has_title, (path, *twin_of)))


def _has_title(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return TITLE in file.read(MAX_BYTES).split("\n")
