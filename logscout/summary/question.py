"""What a user's question points to: some words, and perhaps a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from logscout.parse.stamps import DAY_MS, HOUR_MS, Clock
from logscout.rules.loader import Rules
from logscout.summary.clocks import Clocks, moment
from logscout.summary.meanings import names_in

MAX_DAYS = 400  # Back from the logs' end, that a time of day is looked for in.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_ISO_DATE = re.compile(r"\b\d{4}-(\d\d)-(\d\d)")
_DAY_FIRST = re.compile(rf"(?<![:\d]){_DAY} (?:of )?{_MONTH}")
_MONTH_FIRST = re.compile(rf"\b{_MONTH} {_DAY}(?![:\d])")
_IN_DIGITS = re.compile(r"(?<![\w./])(\d{1,2})[./](\d{1,2})[./]\d{4}\b")
_CLOCK = re.compile(
    r"(?<![\d:.])(\d{1,2})(?:(?::(\d\d)(?::(\d\d))?) ?([ap])?(?(4)\.?m\b)| ?([ap])\.?m\b)(?![\d:])"
)
_AGO = re.compile(r"\b(\d{1,4}|an?) ?(min(?:ute)?|h(?:(?:ou)?r)?|day|week)s? ago\b")
_AGO_MS = {"m": 60_000, "h": HOUR_MS, "d": DAY_MS, "w": 7 * DAY_MS}
# The hours that each means, from the midnight that starts its day.
_PARTS_OF_DAY = {
    "midnight": (0, 0),
    "noon": (12, 12),
    "midday": (12, 12),
    "lunch(?:time)?": (12, 14),
    "last night|overnight": (-3, 7),
    "morning": (4, 12),
    "afternoon": (12, 18),
    "evening|tonight": (17, 24),
    "night": (20, 31),
}

Window = tuple[int, int]


@dataclass(frozen=True)
class Question:
    names: frozenset[str]
    windows: tuple[Window, ...]  # On the main axis. "14:30" has one for each day of the logs.


def read_question(text: str, clocks: Clocks, rules: Rules) -> Question:
    """The logs' last line is "now", since a question is about them and not about today."""
    if not text:
        return Question(frozenset(), ())
    timed = clocks.main < Clock.UPTIME
    windows = tuple(_windows(text.lower(), clocks)) if timed else ()
    return Question(names_in([text], rules)[0], windows)


def _windows(text: str, clocks: Clocks) -> Iterator[Window]:
    if ago := _AGO.search(text):
        back = (int(ago[1]) if ago[1].isdigit() else 1) * _AGO_MS[ago[2][0]]
        yield clocks.span[1] - back * 5 // 4, clocks.span[1] - back * 3 // 4
        return
    is_local = clocks.main == Clock.ZONED and not re.search(r"\b(?:utc|gmt)\b|\dz\b", text)
    zone: tzinfo = (clocks.zone if is_local else None) or UTC
    first, last = (moment(end).astimezone(zone).date() for end in clocks.span)
    every = [last - timedelta(back) for back in range(min((last - first).days, MAX_DAYS) + 1)]
    days, hours = _days(text, every), _hours(text)
    if days is None and hours is None:
        return
    for day in every if days is None else days:
        midnight = datetime.combine(day, time(), zone)
        start, stop = (midnight + timedelta(hours=hour) for hour in hours or (0, 24))
        yield round(start.timestamp() * 1000), round(stop.timestamp() * 1000)


def _days(text: str, every: list[date]) -> list[date] | None:
    """Those of the logs' days, latest first, that the text names. None if it names no day."""
    dates = [(int(found[1]), int(found[2])) for found in _ISO_DATE.finditer(text)]
    dates += [(_month(found[2]), int(found[1])) for found in _DAY_FIRST.finditer(text)]
    dates += [(_month(found[1]), int(found[2])) for found in _MONTH_FIRST.finditer(text)]
    for one, other in _IN_DIGITS.findall(text):
        dates += [(int(one), int(other)), (int(other), int(one))]
    if dates:
        return [day for day in every if (day.month, day.day) in dates]
    if weekdays := [index for index, name in enumerate(_WEEKDAYS) if name in text]:
        return [day for day in every if day.weekday() in weekdays]
    if "yesterday" in text:
        return [every[0] - timedelta(1)]
    if "last night" in text and (hours := _hours(text)) and hours[0] > 12:
        return [every[0] - timedelta(1)]
    today = r"\b(?:today|tonight|last night|overnight|this (?:morning|afternoon|evening))\b"
    return every[:1] if re.search(today, text) else None


def _hours(text: str) -> tuple[float, float] | None:
    for clock in _CLOCK.finditer(text):
        hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
        if half := clock[4] or clock[5]:
            hour = hour % 12 + (12 if half == "p" else 0)
        if hour < 24 and minute < 60:
            return (hour + minute / 60 + second / 3600,) * 2
    parts = _PARTS_OF_DAY.items()
    return next((hours for words, hours in parts if re.search(rf"\b(?:{words})\b", text)), None)


def _month(name: str) -> int:
    return _MONTHS.index(name[:3]) + 1
