"""Chooses the logscout commands that would take an investigation further."""

from __future__ import annotations

from collections.abc import Sequence

from logscout.api import Logs
from logscout.evidence import commands
from logscout.evidence.redact import one_line
from logscout.investigate.handoff.format import Command, Fact
from logscout.model import Digest
from logscout.parse.lines import LineReader
from logscout.parse.record import Record
from logscout.secrets.looks import PLACEHOLDER

LINES_ABOVE, LINES_BELOW = 10, 30
MAX_WINDOWS = 3
MIN_ID_CHARS = 8
TROUBLE_WORDS = "(?i)warn|retry|slow|time.?out"


def next_commands(logs: Logs, digest: Digest, facts: Sequence[Fact]) -> tuple[Command, ...]:
    def over_logs(purpose: str, *words: str) -> Command:
        return Command(commands.over_all_logs(logs.catalog, *words), purpose)

    first = digest.findings[0] if digest.findings else None
    changes = {(e.file, e.line) for f in digest.findings for e in f.excerpts if e.role == "change"}
    # The failure's surroundings say more than the change's, so they come first.
    cited = sorted((f for f in facts if f.verified), key=lambda f: (f.file, f.line) in changes)
    windows: list[Fact] = []
    for fact in cited:
        if not any(w.file == fact.file and abs(w.line - fact.line) <= LINES_BELOW for w in windows):
            windows.append(fact)
    found = [_window(logs, digest, fact) for fact in windows[:MAX_WINDOWS]]
    for fact in cited:
        request = read_shown(logs, fact.file, fact.text).trace
        if (
            len(request) >= MIN_ID_CHARS
            and request[0].isalnum()
            and not PLACEHOLDER.search(request)
        ):
            found.append(over_logs("Follow the cited request", "trace", request))
            break
    if first and digest.kind == "system" and first.count > 1:
        found.append(over_logs("See more of the first finding", "show", first.id))
    if not first:
        found.append(over_logs("Look for milder trouble", "search", TROUBLE_WORDS))
    return (*found, over_logs("List every pattern with its count and times", "patterns"))


def read_shown(logs: Logs, file: str, text: str) -> Record:
    """Take a shown line apart again. It is redacted already, so its parts are too."""
    entry = logs.catalog.entries[_index(logs, file)]
    return LineReader(logs.catalog.rules, entry.layout).read_with_values(text)


def _window(logs: Logs, digest: Digest, fact: Fact) -> Command:
    index = _index(logs, fact.file)
    last = max(min(fact.line + LINES_BELOW, digest.logs[index].lines), fact.line)
    command = commands.show_lines(logs.catalog, index, max(fact.line - LINES_ABOVE, 1), last)
    return Command(command, f"Read around line {fact.line}")


def _index(logs: Logs, shown_name: str) -> int:
    return [one_line(entry.source.name) for entry in logs.catalog.entries].index(shown_name)
