"""Reads a handoff back: its state, the notes that a person added, and what became of its logs."""

from __future__ import annotations

import functools
import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from logscout.evidence.clip import clip
from logscout.evidence.redact import one_line, printable
from logscout.investigate.handoff.format import (
    FORMAT,
    MAX_BYTES,
    TITLE,
    TWIN,
    Handoff,
    beside,
    line_mark,
)
from logscout.investigate.handoff.store import newest
from logscout.investigate.prompt import redact_words, scrub
from logscout.model import LogFile, LogscoutError, ScanOptions, plural
from logscout.read.archives.members import OpenArchive
from logscout.read.sources.source import Unreadable, fingerprint
from logscout.rules.loader import load_rules
from logscout.secrets.paths import find_path, split_at_file

NAMES_CHARS = 140
BRIEFING_ITEMS = 20
BRIEFING_NOTE_CHARS = 4000


@dataclass(frozen=True)
class Earlier:
    path: Path
    state: Handoff
    notes: tuple[str, ...]

    def briefing(self) -> str:
        """What a model needs to carry on."""
        state = self.state
        lines = [f"Question: {state.question}"] * bool(state.question)
        lines.append(f"Conclusion ({state.confidence}; {state.model or 'no model'}): {state.cause}")
        for label, items in (
            ("Ruled out", state.ruled_out),
            ("Checked", state.checks),
            ("Open", state.open_questions),
        ):
            lines += [f"{label}: {item}" for item in items[-BRIEFING_ITEMS:]]
        notes = "\n".join(f"A person's note: {note}" for note in self.notes)
        return "\n".join([*map(scrub, lines), clip(notes, BRIEFING_NOTE_CHARS, 0)])

    def same_logs(self, options: ScanOptions) -> tuple[list[str], ScanOptions]:
        """The earlier paths, read as they were then except where `options` says otherwise."""
        state, default = self.state, ScanOptions()
        start = "" if state.directory == os.getcwd() else state.directory
        kept = asdict(state.settings)
        kept["baseline"] = tuple(os.path.join(start, path) for path in kept["baseline"])
        unset = [name for name in vars(default) if getattr(options, name) == getattr(default, name)]
        return (
            [os.path.join(start, path) for path in state.paths],
            replace(options, **{name: kept[name] for name in unset if name in kept}),
        )


def load(file: str | os.PathLike[str]) -> Earlier:
    path = _markdown_of(file)
    lines, state = _read(path).split("\n"), _read_twin(path)
    written, present = set(state.line_marks.split()), set(map(line_mark, lines))
    # A note that had no room in the Markdown is kept too. One that a person deleted is not.
    hidden = [n for n in state.notes if line_mark(n) not in written | present]
    own = set(map(line_mark, state.notes))
    notes = [line for line in lines if line_mark(line) not in written - own and line.strip()]
    # Together, so that a key pasted over several lines is seen as one.
    redacted = redact_words("\n".join(notes + hidden), load_rules())
    return Earlier(path, state, tuple(filter(str.strip, redacted.split("\n"))))


def resume_text(file: str | os.PathLike[str] | None = None) -> str:
    """The handoff as it stands, under a report on its logs."""
    if not (file := file or newest()):
        raise LogscoutError(
            "no handoff was written from this folder: run logscout investigate PATH"
        )
    path = _markdown_of(file)
    text = printable(_read(path))
    try:
        report = _report(_read_twin(path))
    except LogscoutError as error:
        report = [f"The logs were not checked: {error}"]
    return "\n".join([*map(one_line, [f"Handoff: {path}", *report]), "", text.rstrip()])


def _markdown_of(file: str | os.PathLike[str]) -> Path:
    path = Path(os.path.abspath(file))
    markdown = path.with_suffix(".md") if path.suffix == TWIN else path
    return markdown if markdown.is_file() else path


def _read(path: Path) -> str:
    if not path.is_file():
        raise LogscoutError(f"{path}: no such file; give a handoff's .md file")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES or not (TITLE in text.split("\n") or beside(path, TWIN).is_file()):
        raise LogscoutError(f"{path} is not a handoff: give a file that investigate wrote")
    return text


def _read_twin(path: Path) -> Handoff:
    twin = beside(path, TWIN)
    if not twin.is_file():
        raise LogscoutError(f"{twin} is missing: keep the JSON twin beside its handoff")
    try:
        data = json.loads(twin.read_bytes())
        if data["format"] > FORMAT:
            raise LogscoutError(f"{twin} has the newer format {data['format']}: upgrade logscout")
        return TypeAdapter(Handoff).validate_python(data)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise LogscoutError(f"{twin} is damaged: run investigate afresh") from error


def _report(state: Handoff) -> list[str]:
    changed = defaultdict(list)
    namesakes = Counter(os.path.basename(log.name) for log in state.logs)
    open_archive = functools.lru_cache(maxsize=1)(OpenArchive)
    for log in state.logs:
        short = os.path.basename(log.name)
        changed[_fate(log, open_archive)].append(short if namesakes[short] == 1 else log.name)
    lines = [
        f"{len(names):,} of {plural(len(state.logs), 'log')} {fate}: "
        + clip(", ".join(names), NAMES_CHARS, 0)
        for fate, names in changed.items()
    ]
    if state.directory != os.getcwd():
        lines.append("It was written from another folder: run its commands there.")
    return lines


def _fate(log: LogFile, open_archive: Callable[[str], OpenArchive]) -> str:
    path = find_path(log.path, load_rules())
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                return _compared(log, size, functools.partial(fingerprint, file))
        if inside := split_at_file(path):
            members, notices = open_archive(inside[0]).find(inside[1])
            if len(members) == 1:
                size = members[0].stored.text_bytes
                return _compared(log, size, members[0].fingerprint_of_first)
            if notices:
                return "unreadable"
    except (OSError, Unreadable):
        return "unreadable"
    return "gone"


def _compared(log: LogFile, size: int, fingerprint_of_first: Callable[[int], str]) -> str:
    if not 0 <= log.bytes <= size or fingerprint_of_first(log.bytes) != log.fingerprint:
        return "rotated or rewritten (cited lines no longer hold)"
    return "grown (cited lines still hold)" if size > log.bytes else "unchanged"
