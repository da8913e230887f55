"""Builds a record from named members, giving each its role."""

from __future__ import annotations

import functools
from collections.abc import Callable

from logscout.model import Level
from logscout.parse.header import level_words, syslog_level
from logscout.parse.members import Members, names, plain_name
from logscout.parse.record import EMPTY, Field, Record, Role, extended, pairs_text
from logscout.parse.spans import Spanned, joined, stripped
from logscout.parse.stamps import Clock, place_in_stamp, read_stamp

MAX_EXTRA_FIELDS = 14
_POSTGRES_PARTS = ("detail", "hint", "context", "statement", "query")
_PLUMBING = (
    "logging.googleapis.com/",
    "kubernetes.",
    "resource.",
    "labels.",
    "agent.",
    "ecs.",
    "_",
)
_NOT_SERILOG = {"x": "x_", "X": "x_"}  # Only its "@x" is a trace.
_ROLES = (
    *(Role.INSTANCE, Role.SERVICE, Role.STREAM, Role.TRACE, Role.SPAN),
    *(Role.STATUS, Role.METHOD, Role.ROUTE, Role.REASON),
)


class _Lookup:
    """The members that hold something, by plain name. What is taken is no field."""

    def __init__(self, members: Members) -> None:
        self.members = members
        self.taken: set[int] = set()
        self.places: dict[str, int] = {}
        for index, (key, value) in enumerate(members):
            if value not in EMPTY:
                # journald's _MESSAGE-like twins and repeated columns must not replace the first.
                self.places.setdefault(_NOT_SERILOG.get(key) or plain_name(key), index)

    def __getitem__(self, name: str) -> str:
        return self.members[self.places[name]][1] if name in self.places else ""

    def having(self, role: str) -> list[str]:
        """The names for a role that this record has, likeliest first."""
        order = _order_of(role)
        return sorted(filter(order.__contains__, self.places), key=order.__getitem__)

    def first(self, role: str) -> str:
        return next((self[name] for name in self.having(role)), "")

    def take(self, name: str) -> str:
        value = self[name]
        self.taken.add(self.places.pop(name, -1))
        return value


def read_fields(members: Members, read_inner: Callable[[str], Record]) -> Record:
    """The message may itself be a line of any format."""
    lookup = _Lookup(members)
    relayed, journal = _level_is_the_collectors(lookup), "realtimetimestamp" in lookup.places
    key = next(iter(lookup.having("message")), "")
    record = read_inner(stripped(lookup.take(key), "\r\n", left=False))
    record.opaque |= any(len(v) > 1 and not isinstance(v, Spanned) for _, v in members)
    level = _take_level(lookup, record)
    if level is not None and not relayed and not (record.headed and record.level is not None):
        record.level = level
        record.headed = record.headed or not (journal or key in names("wrapped"))
        record.text = stripped(joined([level.name, record.text], " "), left=False)
    _take_time(lookup, record)
    record.streams += tuple(lookup[name] for name in lookup.having("stream"))
    record.service = record.service or lookup.first("service")
    record.instance = record.instance or lookup.first("instance")
    record.span = lookup.first("span") or record.span
    record.trace = lookup.first("trace") or record.trace
    _read_request(lookup, record)
    stacks = [_stack(name, lookup.take(name)) for name in lookup.having("stack")]
    _add_fields(lookup, record, stacks)
    return record


def adopt_stamp(record: Record, outer: str) -> None:
    """An envelope's stamp wins unless the line inside says more."""
    if not record.stamp:
        record.stamp = outer if outer and place_in_stamp(outer) else ""
        return
    theirs, ours = read_stamp(outer), read_stamp(record.stamp)
    if theirs and not (ours and ours.clock < theirs.clock):
        record.stamp = outer


@functools.lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    return next((role for role in _ROLES if plain_name(name) in _order_of(role)), Role.NAMED)


@functools.cache
def _order_of(role: str) -> dict[str, int]:
    return {name: place for place, name in enumerate(names(role))}


@functools.cache
def _unshown_names() -> frozenset[str]:
    kinds = ("clutter", "stream", "service", "time", "span")
    return frozenset(name for kind in kinds for name in names(kind))


def _add_fields(lookup: _Lookup, record: Record, stacks: list[str]) -> None:
    """Reasons join the message. A few of the others are shown after it."""
    members = lookup.members
    reasons = [lookup.places[name] for name in lookup.having("reason")]
    others = [
        index
        for name, index in lookup.places.items()
        if index not in reasons
        and name not in _unshown_names()
        and not members[index][0].startswith(_PLUMBING)
    ][:MAX_EXTRA_FIELDS]
    fields = {
        index: Field(key, value, role_of(key), index in reasons or index in others)
        for index, (key, value) in enumerate(members)
        if index not in lookup.taken
    }
    record.fields += fields.values()
    untold = (fields[at] for at in reasons if not any(members[at][1] in stack for stack in stacks))
    reason, extras = pairs_text(untold), pairs_text(fields[at] for at in others)
    if not (record.message or record.request or stacks or reason):
        reason, extras = extras, ""
    record.extras = joined([record.extras, extras], " ")
    if reason or stacks:
        record.message = extended(record.message, reason, stacks)
    record.text = extended(record.text, joined([reason, extras], " "), stacks)


def _level_is_the_collectors(lookup: _Lookup) -> bool:
    """Cloud Logging stamps all of stderr ERROR, and journald all of a service's output info."""
    return lookup["logname"].endswith("stderr") or lookup["transport"] == "stdout"


def _take_level(lookup: _Lookup, record: Record) -> Level | None:
    for name in lookup.having("level"):
        value = stripped(lookup[name])
        record.codes.append(value)
        level = level_words().get(value.lower(), Level.INFO if value == "LOG" else None)
        if name == "s" and len(value) == 1:  # MongoDB
            level = {"F": Level.FATAL, "E": Level.ERROR, "W": Level.WARN}.get(value, Level.INFO)
        elif value.isdecimal() and len(value) < 4 and name not in ("status", "s"):
            level = _numeric_level(name, int(value))
        # A "status" of "failed" describes the job, and "success" says nothing of the line.
        if level is not None and not (name == "status" and level < Level.WARN and value != "info"):
            lookup.take(name)
            return level
    return None


def _numeric_level(name: str, number: int) -> Level | None:
    if name == "severitynumber":  # OpenTelemetry: four numbers to a level, from TRACE at 1.
        return Level(min(max(number - 5, 0) // 4, Level.FATAL)) if number else None
    if number < 8:
        return syslog_level(number)
    if number >= 100:  # Monolog and Cloud Logging
        return Level(min(number // 100 - 1, Level.FATAL))
    return Level(min(max(number // 10 - 2, 0), Level.FATAL))  # pino and bunyan


def _take_time(lookup: _Lookup, record: Record) -> None:
    """A stamp that is well formed but no date, such as a zero value, stands in if no other does."""
    times = {name: stripped(lookup[name]) for name in lookup.having("time")}
    name = next((name for name, value in times.items() if read_stamp(value)), "") or next(
        (name for name, value in times.items() if place_in_stamp(value)), ""
    )
    if name:
        stamp, day = read_stamp(times[name]), "date" if lookup["date"] else "日付"
        lookup.take(name)
        if stamp and stamp.clock == Clock.TIME_OF_DAY and lookup[day]:
            record.stamp, record.day = times[name], stripped(lookup.take(day))
        else:
            adopt_stamp(record, times[name])
        return
    unread = [lookup.members[lookup.places[name]] for name in names("time")[:2] if lookup[name]]
    if unread and not record.stamp and unread[0][1][:1].isdigit():
        record.flaw = f"the {unread[0][0][:20]} field is in no known form, so times are missing"


def _read_request(lookup: _Lookup, record: Record) -> None:
    if not (status := lookup.first("status")):
        return
    record.codes.append(status)
    if len(status) == 3 and status.isdecimal() and "100" <= status < "600":
        record.status = status
        if (route := lookup.first("route")) and not record.request:
            record.request = stripped(joined([lookup.first("method"), route], " "))
            record.access = not record.message


def _stack(name: str, value: str) -> str:
    if name in _POSTGRES_PARTS:
        return joined([f"{name.upper()}:  ", value])
    return stripped(value, "\r\n")
