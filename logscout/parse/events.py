"""Joins one writer's lines into events, so that a trace stays with the error that it explains."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from logscout.model import Level
from logscout.parse.classify import Line, Part
from logscout.parse.templates import CAUSE_MARK

MAX_EVENT_LINES = 1000
# An error's message may run on for this many lines that nothing else marks as a continuation.
MAX_PLAIN_RUN = 2
# Under a Python frame that has a header, this many lines with headers may still be of its trace.
MAX_HELD = 6
_TRACE_PARTS = (Part.INDENTED, Part.FRAME, Part.FURNITURE)
_GUTTER = re.compile(r"^[\s|+]*(?:Caused by: |\[cause\]: |---> )?")


@dataclass(slots=True)
class Event:
    start: int
    lines: list[Line]
    failing: bool = False
    traced: bool = False
    awaits_exception: bool = False  # Inside a Python traceback, which ends with its exception.
    plain_run: int = 0
    held: int = 0
    last: Line = field(init=False)  # The latest line that is not blank.

    def add(self, line: Line) -> None:
        if line.part == Part.WORDLESS:
            line = replace(line, part=Part.BLANK if self.lines else Part.HEAD)
        self.held = max(self.held - 1, 0) if line.part == Part.HEAD and not line.exception else 0
        self.held = MAX_HELD if holds_open(line) else self.held
        if self.lines and line.part == Part.HEAD:
            line = replace(line, part=self._part_of(line))
        elif self.lines and line.part == Part.PLAIN and self._lost_its_indent():
            line = replace(line, part=Part.INDENTED)
        self.lines.append(line)
        self.plain_run = self.plain_run + 1 if line.part == Part.PLAIN else 0
        if line.part == Part.BLANK:
            return
        self.last = line
        self.failing |= line.level >= Level.WARN or line.part == Part.FRAME
        self.traced |= line.part in (Part.TRACEBACK, Part.EXCEPTION, Part.FRAME) or bool(line.inner)
        if line.part == Part.TRACEBACK and not line.inner:
            self.awaits_exception = True
        elif line.part not in _TRACE_PARTS or line.exception:
            self.awaits_exception = False

    def takes(self, line: Line, following: Line | None) -> bool:
        head, part = self.lines[0], line.part
        if Part.DITTO in (part, head.part) or len(self.lines) >= MAX_EVENT_LINES:
            return False
        if part != Part.ATTACHED and (line.inner or (head.inner and line.timed)):
            return False  # A record that holds its own trace is a whole event.
        if part == Part.WORDLESS:
            return self.last is not head and line.stated == self.last.stated
        if part in (Part.BLANK, Part.ATTACHED, Part.LINK, Part.FRAME):
            return True
        if self.last.announces and self.last is self.lines[-1] and not line.announces:
            return not line.headed or (self.last.headed and line.stated is None)
        if line.headed and (part != Part.FURNITURE or not self.traced):
            return self._takes_headed(line, following)
        if line.data and head.part == Part.HEAD and (head.level == Level.DEBUG or line.indent):
            return self.plain_run < MAX_PLAIN_RUN
        if part in _TRACE_PARTS:
            quiet_detail = head.part == Part.HEAD and line.level < Level.ERROR
            return self.failing or head.part == Part.PREAMBLE or quiet_detail
        introduced = not self.traced and (
            (self.failing and head.part in (Part.HEAD, Part.OPENER)) or head.part == Part.PREAMBLE
        )
        if part == Part.TRACEBACK:
            return introduced or self.last.part == Part.LINK
        if part == Part.EXCEPTION:
            return introduced or self.awaits_exception or self.last.part == Part.LINK
        if part != Part.PLAIN or self.plain_run >= MAX_PLAIN_RUN:
            return False
        if self.awaits_exception or (head.part == Part.PREAMBLE and len(self.lines) == 1):
            return True
        return self.failing and head.timed and not line.timed and self.lines[-1].part != Part.BLANK

    def _takes_headed(self, line: Line, following: Line | None) -> bool:
        """Some loggers repeat their header on each line of a trace."""
        if line.stated != self.last.stated or not self.last.headed:
            return False
        if self.held:
            return self.awaits_exception or self._part_of(line) != Part.PLAIN
        has_frames = following is not None and following.headed and following.part == Part.FRAME
        if line.part == Part.TRACEBACK and self.last.part == Part.LINK:
            return True
        opens = line.part == Part.TRACEBACK or (line.exception and len(self.lines) == 1)
        introduced = self.lines[0].level >= Level.ERROR and not (self.traced or self.last.exception)
        return opens and has_frames and introduced

    def _lost_its_indent(self) -> bool:
        """Some exports trim each line, so the source under a frame is not indented either."""
        return self.last.python_frame and not self.last.indent and self.last is self.lines[-1]

    def _part_of(self, head: Line) -> Part:
        if head.exception:
            return Part.EXCEPTION
        return Part.INDENTED if head.padded or self.last.python_frame else Part.PLAIN


def holds_open(line: Line) -> bool:
    return line.headed and line.python_frame


def split_events(lines: Sequence[Line]) -> list[Event]:
    events: list[Event] = []
    for index, (line, following) in enumerate(itertools.zip_longest(lines, lines[1:])):
        if not (events and events[-1].takes(line, following)):
            if line.part == Part.BLANK:
                continue
            events.append(Event(index, []))
        events[-1].add(line)
    return events


def flatten(lines: Sequence[Line]) -> list[Line]:
    return [part for line in lines for part in (line, *line.inner)]


def root_cause(lines: Sequence[Line]) -> int | None:
    """Which of an event's flattened lines names what went wrong at the bottom of it."""
    if lines[0].announces and len(lines) > 1:
        return _announced(lines)
    exceptions = [index for index, line in enumerate(lines) if line.exception]
    start = next((i for i, line in enumerate(lines) if line.part == Part.TRACEBACK), None)
    if start is None:
        return exceptions[-1] if exceptions else None
    # Python prints the first exception first, and need not name it "Error".
    for index, line in enumerate(lines[start + 1 :], start=start + 1):
        closes = line.part in (Part.PLAIN, Part.EXCEPTION) or line.exception
        if closes and "ExceptionGroup" not in line.template:
            return index
    return exceptions[0] if exceptions else None


def _announced(lines: Sequence[Line]) -> int | None:
    """The message under a header. Where labelled lines follow, it is the gravest or the last."""
    worded = [index for index, line in enumerate(lines) if index and line.part != Part.BLANK]
    if exceptions := [index for index in worded if lines[index].exception]:
        return exceptions[-1]
    labelled = [i for i in worded if lines[i].part == Part.ATTACHED and not lines[i].indent]
    return max(labelled, key=lambda i: (lines[i].level, i), default=next(iter(worded), None))


def describe(lines: Sequence[Line]) -> tuple[Level, str]:
    """An event's level and template: its first line, and its root cause if that is another."""
    head = lines[0]
    if len(lines) == 1 and not head.inner:
        return head.level, head.template
    flat, level = flatten(lines), head.level
    crashed = any(line.part == Part.FRAME or line.exception for line in flat[1:])
    if head.part != Part.HEAD and crashed:
        level = max(level, Level.ERROR)
    if any(line.pardons for line in lines):
        return Level.INFO, head.template
    cause = root_cause(flat)
    if not cause:
        return level, head.template
    reasons = [flat[cause]]
    if head.announces and head.stated is None:
        level = max(level, flat[cause].level)
    # Python's first exception may be one that the program expected, so its last one counts too.
    last = next((line for line in reversed(flat[cause + 1 :]) if line.exception), None)
    if last and any(line.part == Part.LINK for line in flat):
        reasons.insert(0, last)
    says_nothing = head.part in (Part.TRACEBACK, Part.PREAMBLE) or not head.template
    parts = [] if says_nothing else [head.template]
    return level, CAUSE_MARK.join([*parts, *(_GUTTER.sub("", r.template) for r in reasons)])
