"""Reads time stamps, and says how much of the time each one gives."""

from __future__ import annotations

import contextlib
import functools
import re
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from enum import IntEnum
from typing import NamedTuple
from zoneinfo import ZoneInfo

import regex

from logscout.model import LogscoutError
from logscout.rules.loader import builtin_rules

SECOND_MS = 1000
HOUR_MS = 3_600_000
DAY_MS = 86_400_000
# Stands in where a stamp has no year. A leap year, so that 29 February can be read.
NO_YEAR = 2000
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_TIME = (
    r"(?P<hour>[012]?\d)(?:(?::|(?(year)[.-]|(?!)))(?P<minute>[0-5]?\d)"
    r"(?:(?::|(?(year)[.-]|(?!)))(?P<second>[0-6]?\d)(?:[.,:](?P<fraction>\d{1,9}))?)?"
    r"|(?(year)(?<=(?:T|\d{6}[ _:-]?)\d\d)|(?!))(?P<minute>[0-5]\d)(?P<second>[0-6]\d)"
    r"(?:[.,](?P<fraction>\d{1,9}))?)(?!\d)"
    r"(?:[ \u202f]?(?P<half>[AaPp][Mm])\b)?"
    r"(?:(?P<zone>Z\b| ?(?:UTC|GMT)?[+-][01]\d(?::?[0-5]\d)?(?!\d))(?: [A-Z]{3,4}(?= m=|$))?"
    r"| (?P<zone>ZONES)\b| (?:[CI]ST|CDT)\b)?"
    r"(?(weekday)(?(year)|(?: (?P<year>\d{4})\b)?))"
)
_EPOCH = regex.compile(
    r"""(?:/Date\()? (?P<minute>1\d{7}) (?P<second>\d\d)
        (?: \.?(?P<fraction>\d{1,9}) | (?P<fraction>(?:\d{3}){1,2})\.\d+ )?  # in any unit
        (?:(?:[+-]\d{4})?\)/)?
      | (?P<minute>1\.\d{7}) (?P<second>\d\d) (?P<fraction>\d*) e\+09""",
    regex.VERBOSE,
)
_SERIAL = re.compile(r"[45]\d{4}[.,]\d{4,}")  # A spreadsheet's count of days.
_UPTIME = re.compile(r"\[ *(?P<seconds>\d+)\.(?P<fraction>\d{3})\d*\]")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?")


class Clock(IntEnum):
    """How much a stamp says, most first."""

    ZONED = 0
    LOCAL = 1  # A date and a time, but no zone.
    YEARLESS = 2
    TIME_OF_DAY = 3
    UPTIME = 4
    NONE = 5  # Events are counted off instead.


class Stamp(NamedTuple):
    ms: int
    clock: Clock
    ambiguous: bool = False  # The day and the month could be swapped.
    repeated: int = 0  # In the hour that clocks repeat: how much later its second pass is.


@functools.cache
def _stamp_pattern() -> regex.Pattern[str]:
    rules = builtin_rules()
    time = _TIME.replace("ZONES", "|".join(rules.tables["zones"]))
    return regex.compile(rf"(?<![\w:.])(?:{rules['date'].any})?{time}")


@functools.cache
def _month_numbers() -> dict[str, int]:
    """Each name, and its first three or four letters where no other month starts with them."""
    numbers: dict[str, set[int]] = defaultdict(set)
    languages = [names.split() for names in builtin_rules().tables["months"].values()]
    for names in languages:
        for number, spellings in enumerate(names, start=1):
            for name in spellings.split("/"):
                for length in (3, 4, None):
                    numbers[name[:length]].add(number)
    return {name: min(found) for name, found in numbers.items() if len(found) == 1}


def find_stamp(text: str, limit: int) -> regex.Match[str] | None:
    """The first valid stamp in the text's first `limit` characters."""
    if ":" not in text and "T" not in text and not text[1:2].isdigit():
        return None
    pattern, start = _stamp_pattern(), 0
    while match := pattern.search(text, start, limit, concurrent=False):
        if not match["month"] or match["month"].isdecimal() or _month(match["month"]):
            return match
        start = match.end("month")  # A word and a number, not a date.
    return None


@functools.lru_cache(maxsize=4096)
def read_stamp(text: str, order: str | None = None, zone: tzinfo | None = None) -> Stamp | None:
    """Read a field that holds a time. With `zone`, a local time counts as zoned.

    `order` is "dmy", "mdy" or "ymd", and gives way where it would make no date.
    """
    if match := _EPOCH.fullmatch(text):
        seconds = int(match["minute"].replace(".", "") + match["second"])
        return Stamp(seconds * 1000 + _milliseconds(match["fraction"]), Clock.ZONED)
    if uptime := _UPTIME.fullmatch(text):
        return Stamp(int(uptime["seconds"][-12:] + uptime["fraction"]), Clock.UPTIME)
    if _SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * DAY_MS / 1000)
        text = str(datetime(1899, 12, 30) + timedelta(seconds=seconds))
    if not (found := find_stamp(text, 80)):
        return None
    try:
        return _from_parts(found, order, zone)
    except (ValueError, OverflowError):
        return None


@functools.lru_cache(maxsize=4096)
def place_in_stamp(text: str) -> tuple[int, int] | None:
    """Where the seconds start and stop, with their fraction after them. None if it is no stamp.

    It goes by form alone, so that a zero value has the places of the real stamps beside it.
    """
    if match := _UPTIME.fullmatch(text):
        return match.end("seconds"), match.end("seconds")
    if epoch := _EPOCH.fullmatch(text):
        return epoch.span("second")
    if found := find_stamp(text, 80):
        return found.span("second") if found["second"] else (len(text), len(text))
    return (len(text), len(text)) if _SERIAL.fullmatch(text) else None


def is_stamp(text: str) -> bool:
    """Whether the text is a stamp and nothing else."""
    found = find_stamp(text, len(text))
    return bool(_EPOCH.fullmatch(text) or (found and found[0] == text))


def read_zone(name: str) -> tzinfo:
    named = builtin_rules().tables["zones"].get(name.upper())
    try:
        if named is not None or _OFFSET.fullmatch(name):
            return timezone(timedelta(minutes=_offset_minutes(name.upper())))
        return UTC if name.upper() == "Z" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise LogscoutError(f"--tz {name} is unknown: try Asia/Tokyo, UTC or +09:00") from None


def readings(first: str, mark: str, second: str, third: str) -> dict[str, date]:
    """The dates that three numbers can be, by order, the usual one first."""
    found = {}
    for order in ("dmy", "ymd", "mdy") if mark == "." else ("mdy", "dmy", "ymd"):
        parts = dict(zip(order, (first, second, third), strict=True))
        if len(parts["y"]) > 1 and len(parts["d"]) < 3:
            year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
            with contextlib.suppress(ValueError):
                found[order] = date(year, int(parts["m"]), int(parts["d"]))
    return found


def _from_parts(match: regex.Match[str], order: str | None, zone: tzinfo | None) -> Stamp:
    hour, minute, second = int(match["hour"]), int(match["minute"]), int(match["second"] or 0)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    if hour > 24:
        raise ValueError(hour)
    ms = ((hour * 60 + minute) * 60 + second) * 1000 + _milliseconds(match["fraction"])
    month, day, ambiguous = _month(match["month"] or "0"), int(match["day"] or 0), False
    year = int(match["year"] or NO_YEAR) + (2000 if len(match["year"] or "") == 2 else 0)
    if match["first"]:
        dates = readings(match["first"], match["mark"], match["second_part"], match["year"])
        if not dates:
            raise ValueError(match[0])
        ambiguous = match["mark"] != "." and len({dates[o] for o in dates if o != "ymd"}) > 1
        year, month, day = dates.get(order or "", next(iter(dates.values()))).timetuple()[:3]
    clock = Clock.LOCAL if match["year"] else Clock.YEARLESS if day else Clock.TIME_OF_DAY
    if clock != Clock.TIME_OF_DAY:
        if not 1971 <= year <= 2200:  # A zero value, or a clock that was never set.
            raise ValueError(year)
        ms += (date(year, month, day).toordinal() - _EPOCH_DAY) * DAY_MS
    repeated = 0
    if clock == Clock.LOCAL and match["zone"]:
        ms, clock = ms - _offset_minutes(match["zone"].strip()) * 60_000, Clock.ZONED
    elif clock == Clock.LOCAL and zone:
        wall = (datetime(1970, 1, 1) + timedelta(milliseconds=ms)).replace(tzinfo=zone)
        first, second_pass = (round(wall.replace(fold=fold).timestamp() * 1000) for fold in (0, 1))
        ms, clock, repeated = first, Clock.ZONED, max(second_pass - first, 0)
    return Stamp(ms, clock, ambiguous, repeated)


def _month(text: str) -> int:
    return int(text) if text.isdecimal() else _month_numbers().get(text.lower(), 0)


def _milliseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(3, "0")[:3])


def _offset_minutes(zone: str) -> int:
    if match := _OFFSET.fullmatch(zone):
        return (int(match[2]) * 60 + int(match[3] or 0)) * (-1 if match[1] == "-" else 1)
    return int(builtin_rules().tables["zones"].get(zone, 0))


def length_in_words(milliseconds: float) -> str:
    for unit, size in (("d", DAY_MS), ("h", 3_600_000), ("min", 60_000)):
        if milliseconds >= 2 * size:
            return f"{milliseconds / size:.0f} {unit}"
    return f"{milliseconds / SECOND_MS:.0f} s" if milliseconds >= 950 else "under 1 s"
