"""Finds a record behind what a client or a collector put before it, where no rule names that."""

from __future__ import annotations

import re
from typing import NamedTuple

from logscout.parse.header import level_of
from logscout.parse.names import service_of_pod
from logscout.parse.record import Field, Record, Role
from logscout.parse.spans import group, joined, part, stripped
from logscout.parse.stamps import find_stamp

PREFIX_CHARS = 300
MAX_NAMES = 4
_RECORD = re.compile(
    r"""(?<=[ \t]) (?:
        \{\ ?" | (?:level|lvl|time|ts|t|msg|at)= | <\d{1,3}>
      | (?:\[?[A-Z]{4,8}\]?:?\ +|[DIWEF],\ )? \[? \d{2,4}[-/.]\w{2,3}[-/.]\d{2,4}[T :]+\d\d?[:.]\d
      | \[?(?:[A-Z][a-z]{2}\ ){1,2}[ \d]?\d\ \d\d:\d       # syslog, ctime
      | (?:(?<=Z\ )|(?<=\+\d\d:\d\d\ )) \[?\d\d:\d\d:\d\d  # a time of day behind a whole stamp
      | [IWEF]\d{4,8}\ \d\d: | \d+:[MSCX]\ \d              # klog, Redis
      | \S+(?:\ \S+\ \S+)?\ \[\d\d/\w{3}/\d                # an access line
      | [a-z][\w.-]*(?:\d|@\S+)\ +\|\                      # compose, a stack
    )""",
    re.VERBOSE,
)
_NAME = re.compile(r"(\[[^\[\]]*\]:?|\S+)[ \t]")
_WEEKDAY = re.compile(r"Mon|Tue|Wed|Thu|Fri|Sat|Sun")
_HOST = re.compile(r"[A-Za-z][\w-]*[\d.-][\w.-]*|\d+(?:\.\d+){3}")
_POD = re.compile(r"[a-z][a-z0-9-]*-(?:\d{1,3}|[a-z0-9]{5})")
_POD_AND_TRACE = re.compile(
    rf"(?P<pod>{_POD.pattern}) (?P<container>[a-z][a-z0-9-]*) "
    r"(?=[ \t]|Traceback \(|Caused by: |[\w.]+(?:Error|Exception)(?::|$))"
)
# Clients give the time to the nanosecond, which few programs do.
_CLIENT_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7,9}(?:Z|[+-]\d\d:\d\d)(?= |$)")


class Prefix(NamedTuple):
    stamp: str
    names: list[str]
    end: int
    sure: bool = False  # Whatever follows it, record or not, is a line of its own.

    def admits(self, inner: Record, structured: bool) -> bool:
        """Whether what follows is a record, and not a date or some data in a message."""
        says_much = inner.level is not None or inner.status or inner.streams
        if structured:
            return bool(inner.status or (not inner.lacks_message and (says_much or inner.stamp)))
        return bool(self.sure or inner.streams or (inner.stamp and (says_much or self.is_stamp)))

    @property
    def is_stamp(self) -> bool:
        return bool(self.stamp and not self.names)

    def label(self, record: Record, shown: bool) -> None:
        """Keep the names as fields."""
        *before, pod, container = ["", "", *self.names]
        if _POD.fullmatch(pod) and container[0].islower() and len(self.names) < MAX_NAMES:
            named = {"namespace": before[-1], "pod": pod, "container": container}
            if service_of_pod(pod) != pod or pod.startswith(container):
                record.service = record.service or pod
        elif len(self.names) == 1 and _HOST.fullmatch(host := stripped(container, "[]:")):
            named = {"host": host}
        else:
            named = {"prefix": joined(self.names, " ")}
        instance = named.get("pod") or named.get("host", "")
        record.instance = record.instance or instance
        record.streams += (pod, container) if "pod" in named else ()
        record.fields += [
            Field(name, value, Role.INSTANCE if value is instance else Role.NAMED, shown)
            for name, value in named.items()
            if value
        ]


def find_prefix(text: str) -> Prefix | None:
    if trace := _POD_AND_TRACE.match(text):
        return Prefix("", [group(text, trace, 1), group(text, trace, 2)], trace.end(), sure=True)
    if not (record := _RECORD.search(text, 1, PREFIX_CHARS)):
        return None
    stamp, names, position = "", [], 0
    found = find_stamp(text, record.start())
    while position < record.start():
        if found and found["second"] and text[position : found.start()] in ("", "[") and not stamp:
            stamp, position = group(text, found, 0), found.end()
            position += text.startswith("]", position)
        elif (name := _NAME.match(text, position, record.start())) and _is_name(name[1]):
            names.append(group(text, name, 1))
            position = name.end()
        else:
            return None
        position += len(text[position:]) - len(text[position:].lstrip(" \t|"))
    words = sum(name.isalpha() for name in names) - any(map(_POD.fullmatch, names))
    if len(names) > MAX_NAMES or words > 1 or position != record.start():
        return None
    return Prefix(stamp, names, position)


def client_stamp(text: str) -> Prefix | None:
    stamp = _CLIENT_STAMP.match(text)
    return Prefix(part(text, 0, stamp.end()), [], stamp.end() + 1, sure=True) if stamp else None


def _is_name(token: str) -> bool:
    is_label = token[-1] in ":=" and token[:-1].isalpha()
    opens = token[0] in "\"'" or token.count("[") > token.count("]") or _WEEKDAY.fullmatch(token)
    return not (is_label or opens) and level_of(token, set_apart=True) is None
