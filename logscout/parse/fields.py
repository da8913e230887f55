"""Builds a record from named members, giving each its role."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from logscout.model import Level
from logscout.parse.lookup import Lookup, role_of
from logscout.parse.member_levels import is_the_collectors, outcome_level, relayed_names, take_level
from logscout.parse.members import Members, names
from logscout.parse.record import UNIT_MS, Field, Record, extended, pairs_text
from logscout.parse.spans import Spanned, joined, stripped
from logscout.parse.stamps import Clock, is_stamp, place_in_stamp, read_stamp
from logscout.rules.loader import builtin_rules
from logscout.secrets.names import sound_of

MAX_EXTRA_FIELDS = 14
_POSTGRES_PARTS = ("detail", "hint", "context", "statement", "query")
_PLUMBING = (
    "logging.googleapis.com/",
    "kubernetes.",
    "resource.",
    "labels.",
    "agent.",
    "ecs.",
    "System.",
    "RenderingInfo.",
    "_",
)
_SENTENCE = re.compile(r"(?![\[{]|Mozilla/)\S+(?: \S+)*? [^\W\d_]{2,}:? [^\W\d_]{2,}")
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_WITHHELD = "(a message that journalctl left out)"
_HIDDEN_BY_JOURNALD = "journalctl left out messages over 4 KB; export with --all to get them"


def read_fields(
    members: Members, read_inner: Callable[[str], Record], scale: str | None = None
) -> Record:
    """The message may itself be a line of any format."""
    lookup = Lookup(members)
    collected, journal = is_the_collectors(lookup), "realtimetimestamp" in lookup.places
    request = _request_names(lookup)
    key, relayed = relayed_names(lookup) or (_message_name(lookup, bool(request)), None)
    withheld = journal and ("MESSAGE", "null") in members
    record = read_inner(_WITHHELD if withheld else stripped(lookup.take(key), "\r\n", left=False))
    record.opaque |= any(len(v) > 1 and not isinstance(v, Spanned) for _, v in members)
    record.lacks_message = not key
    if withheld:
        record.flaw = _HIDDEN_BY_JOURNALD
    level = take_level(lookup, record, scale)
    level = relayed if relayed is not None else None if collected else level
    # What a program quotes in a debug message is not its own verdict.
    quoted = level == Level.DEBUG and not journal
    if level is not None and (quoted or not (record.headed and record.level is not None)):
        record.level = level
        record.headed = record.headed or not (journal or key in names("wrapped"))
        record.text = stripped(joined([level.name, record.text], " "), left=False)
    _take_time(lookup, record)
    record.streams += tuple(lookup[name] for name in lookup.having("stream"))
    record.service = record.service or lookup.first("service")
    record.instance = record.instance or lookup.first("instance")
    record.span = lookup.first("span") or record.span
    record.trace = lookup.first("trace") or record.trace
    if lookup.having("counted") and not record.repeats:
        record.repeats = lookup.first("count")
    _read_request(lookup, record, request)
    _read_duration(lookup, record)
    if record.level is None and not record.status:
        record.level = outcome_level(lookup, record)
    stacks = [_stack(name, lookup.take(name)) for name in lookup.having("stack")]
    _add_fields(lookup, record, stacks, request if record.status else [])
    return record


def adopt_stamp(record: Record, outer: str) -> None:
    """An envelope's stamp wins, unless the line inside is a record whose own says more."""
    if not record.stamp:
        record.stamp = outer if outer and place_in_stamp(outer) else ""
        return
    theirs, ours = read_stamp(outer), read_stamp(record.stamp)
    is_record = record.level is not None or record.status
    if theirs and not (ours and is_record and ours.clock < theirs.clock):
        record.stamp, record.day = outer, ""


@functools.cache
def _unshown_names() -> frozenset[str]:
    kinds = ("clutter", "stream", "service", "time", "span")
    return frozenset(name for kind in kinds for name in names(kind))


def _message_name(lookup: Lookup, is_request: bool) -> str:
    """A known name, or one like it, or else the first member that reads like a sentence."""
    if known := lookup.having("message"):
        return known[0]
    if is_request:
        return ""
    other_roles = {*lookup.having("reason"), *lookup.having("stack"), *lookup.like("time")}
    sentences = (name for name in lookup.places if _SENTENCE.match(lookup[name], 0, 200))
    for name in (*lookup.like("message"), *sentences):
        if name not in other_roles and not sound_of(lookup.written(name)):
            return name
    return ""


def _add_fields(lookup: Lookup, record: Record, stacks: list[str], leading: list[str]) -> None:
    """Reasons join the message. A few of the others are shown after it, `leading` first."""
    members = lookup.members
    reasons = [lookup.places[name] for name in lookup.having("reason")]
    others = [
        index
        for name in dict.fromkeys([*leading, *lookup.places])
        if (index := lookup.places.get(name)) is not None
        and index not in reasons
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


def _take_time(lookup: Lookup, record: Record) -> None:
    """A stamp that is well formed but no date, such as a zero value, stands in if no other does."""
    times = {name: stripped(lookup[name]) for name in lookup.having("time")}
    if not (record.stamp or any(map(place_in_stamp, times.values()))):
        likely = ((name, stripped(lookup[name])) for name in lookup.like("time"))
        times = {name: value for name, value in likely if is_stamp(value)}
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


def _request_names(lookup: Lookup) -> list[str]:
    """Those of the method, the route and the status, or none. Only the status is never missing."""
    known = lookup.having("status")
    if not (statuses := known or lookup.like("status")):
        return []
    method, route = ([*lookup.having(r), *lookup.like(r), ""][0] for r in ("method", "route"))
    numbered = [name for name in statuses if lookup[name].isdecimal()]
    return [method, route, numbered[0]] if numbered and (known or route) else []


def _read_request(lookup: Lookup, record: Record, request: list[str]) -> None:
    if not request:
        return
    method, route, status = map(lookup.__getitem__, request)
    record.codes.append(status)
    if len(status) == 3 and "100" <= status < "600":
        record.status = status
        if route and not record.request:
            record.request = joined([method, route], " ") if " " not in route else route
            record.access = not record.message


def _read_duration(lookup: Lookup, record: Record) -> None:
    for known, unit in builtin_rules().tables["durations"].items():
        name, _, mark = known.partition(" with ")
        if name in lookup.places and (mark or name) in lookup.names:
            if _NUMBER.fullmatch(lookup[name]):
                record.duration, record.unit_ms = lookup[name], UNIT_MS[unit]
            return


def _stack(name: str, value: str) -> str:
    if name in _POSTGRES_PARTS:
        return joined([f"{name.upper()}:  ", value])
    return stripped(value, "\r\n")
