"""The few types that flow upward: what the caller asks for, and the digest that answers."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Literal

UNREDACTED_REPORT = "a report is for sharing, so it is always redacted: drop --no-redact"
DEFAULT_BUDGET = 4000
MIN_BUDGET = 200

Verdict = Literal["incident", "steady", "clean"]
Symptom = Literal["error", "warning", "slow", "silent", "rising", "skipped", "step"]
# "along" is written in one breath with the hit.
Role = Literal["hit", "along", "change", "unusual", "trace", "context"]
State = Literal["ongoing", "recovered", "unknown"]
Confidence = Literal["high", "medium", "low"]


class LogscoutError(Exception):
    """Bad usage or input. The message is one line that names the cause."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Level(IntEnum):
    DEBUG = 0
    INFO = 1
    WARN = 2
    ERROR = 3
    FATAL = 4

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class ReadOptions:
    """The options that decide how logs are read. A saved scan serves only for the same ones."""

    baseline: tuple[str, ...]
    tz: str | None
    encoding: str
    date_order: str | None
    redact: bool
    chunk_bytes: int


@dataclass(frozen=True)
class ScanOptions:
    """How to read (see `reading`), what to ask, how to show the answer, and who does the work."""

    budget: int = DEFAULT_BUDGET
    context: int | None = None  # Lines around a failure; None sizes each window to its block.
    question: str = ""
    baseline: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    encoding: str = "utf-8"
    date_order: str | None = None  # "dmy", "mdy" or "ymd", for dates such as 01/02/2025.
    redact: bool = True
    cluster: str | None = None
    workers: int | None = None
    chunk_bytes: int = 3 << 20

    def __post_init__(self) -> None:
        if self.budget < MIN_BUDGET:
            raise LogscoutError(f"--budget {self.budget} is too small: give {MIN_BUDGET} or more")
        if self.context is not None and self.context < 0:
            raise LogscoutError(f"--context {self.context} is negative: give a number of lines")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise LogscoutError(f"--date-order {self.date_order} is unknown: give dmy, mdy or ymd")

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(*(getattr(self, option.name) for option in fields(ReadOptions)))


@dataclass(frozen=True)
class Excerpt:
    """Redacted text from one line of a log. A record that embeds a trace has newlines in it."""

    file: str
    line: int
    text: str
    role: Role = "context"


@dataclass(frozen=True)
class Finding:
    """Something that broke, slowed or went silent."""

    id: str
    kind: Symptom
    service: str | None
    level: str
    template: str
    count: int
    first_seen: str | None  # ISO 8601, and None unless the logs give a full date.
    last_seen: str | None
    when: str  # For reading: as much of the first and last time as the logs give.
    why: tuple[str, ...]
    excerpts: tuple[Excerpt, ...]
    follows: str | None = None  # The finding of which this is probably an effect.
    values: tuple[str, ...] = ()  # What the template's blanks hold, where that is telling.
    trend: tuple[int, ...] = ()  # Events in equal slices of the logs' time span.
    onset: int | None = None  # Index into the trend.
    source_files: tuple[str, ...] = ()  # The application's frames, innermost first.
    score: float = 0.0
    features: tuple[tuple[str, float], ...] = ()  # What each added to the score.


@dataclass(frozen=True)
class Impact:
    failed: int
    of: int
    what: str  # What is counted: "POST /checkout", "requests" or "events".
    usual: float | None  # The share that fails at other times, if there are any.
    service: str | None
    estimated: bool = False  # Much of `of` lies in buckets that reach past the episode.


@dataclass(frozen=True)
class Scope:
    """A value, with its share of the failing events and of the others."""

    field: str
    value: str
    failing: float
    others: float


@dataclass(frozen=True)
class Episode:
    """A stretch of time in which something was wrong."""

    start: str | None  # ISO 8601, like a finding's times.
    end: str | None
    state: State
    when: str  # For reading.
    what: str  # The template of its likeliest cause.
    findings: tuple[str, ...]  # Those of its findings that the digest holds, likeliest cause first.
    confidence: Confidence
    candidates: tuple[str, ...] = ()  # Where confidence is low, the findings that could be it.
    impact: Impact | None = None
    scope: tuple[Scope, ...] = ()
    recovery: Excerpt | None = None  # The change or unusual line just before it ended.


@dataclass(frozen=True)
class Pattern:
    """Events that differ only in their ids, numbers, paths and names."""

    id: str
    service: str | None
    level: str
    template: str
    count: int
    first_seen: str | None
    last_seen: str | None
    when: str
    file: str
    line: int
    note: str = ""


@dataclass(frozen=True)
class Moment:
    """One step of the timeline."""

    when: str
    kind: Literal["change", "failure"]
    service: str | None
    text: str
    file: str
    line: int
    finding: str
    slice: int | None = None  # Index into any trend.


@dataclass(frozen=True)
class Activity:
    """One service's events and errors, in the same slices as a finding's trend."""

    service: str
    events: tuple[int, ...]
    errors: tuple[int, ...]


@dataclass(frozen=True)
class LogFile:
    name: str  # As cited in excerpts.
    path: str  # Absolute, and redacted like the name. For piped input, its private copy.
    bytes: int
    lines: int
    fingerprint: str  # Of the first bytes, so that growth can be told from rotation.
    baseline: bool = False


@dataclass(frozen=True)
class Understood:
    """The shares of a file's events in which each was recognised, and of its lines that decoded."""

    file: str
    events: int
    times: float
    levels: float  # A status or a product's result code counts as one.
    messages: float
    decoded: float

    @property
    def missing(self) -> dict[str, float]:
        shares = {"time": self.times, "level": self.levels, "message": self.messages}
        return {name: share for name, share in shares.items() if share < 0.25}

    @property
    def garbled(self) -> bool:
        return self.decoded <= 0.9


@dataclass(frozen=True)
class Omitted:
    """What the digest leaves out, and the commands that show it."""

    lines: int = 0
    findings: int = 0
    background: int = 0
    commands: tuple[str, ...] = ()
    episodes: int = 0


@dataclass(frozen=True)
class Digest:
    verdict: Verdict
    kind: Literal["system", "build"]
    logs: tuple[LogFile, ...]
    events: int
    errors: int
    pattern_count: int
    text_bytes: int  # Of all the logs, decompressed.
    span: str
    findings: tuple[Finding, ...] = ()
    timeline: tuple[Moment, ...] = ()
    background: tuple[Pattern, ...] = ()
    notices: tuple[str, ...] = ()  # As many as the budget allows, gravest first.
    losses: tuple[str, ...] = ()  # Every notice about what could not be read.
    assumptions: tuple[str, ...] = ()  # Every notice about a guess on which the answer rests.
    omitted: Omitted = field(default_factory=Omitted)
    redacted: bool = True
    understood: tuple[Understood, ...] = ()
    not_understood: tuple[str, ...] = ()  # The first of the losses: files of which little was.
    mostly_unknown: bool = False  # Those hold most of the events, so the verdict says little.
    episodes: tuple[Episode, ...] = ()  # The first is the one that the findings begin with.
    # For charts and tables. These are outside the budget and never go to a model.
    slice_labels: tuple[str, ...] = ()
    activity: tuple[Activity, ...] = ()
    patterns: tuple[Pattern, ...] = ()


@dataclass(frozen=True)
class Group:
    """Part of a follow-up's answer: a heading and the lines under it."""

    title: str
    excerpts: tuple[Excerpt, ...]
    count: int = 0


@dataclass(frozen=True)
class Answer:
    """The result of show, search or trace."""

    title: str
    groups: tuple[Group, ...]
    total: int  # Lines that qualified, shown or not.
    omitted: Omitted = field(default_factory=Omitted)
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Citation:
    file: str
    line: int
    quote: str
    shows: str
    verified: bool


@dataclass(frozen=True)
class Conclusion:
    """A checked diagnosis, as plain data for the views."""

    cause: str
    confidence: str
    source: str  # Who concluded it: a model's name, or that no model was used.
    chain: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    ruled_out: tuple[str, ...] = ()
    next_checks: tuple[str, ...] = ()
    handoff: str = ""
    usage: str = ""
    caveats: tuple[str, ...] = ()  # What was not read, and what was assumed.
