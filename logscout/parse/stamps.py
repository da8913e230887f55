"""Reads time stamps, and says how much of the time each one gives."""

from __future__ import annotations

import functools
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from enum import IntEnum
from typing import NamedTuple
from zoneinfo import ZoneInfo

import regex

from logscout.model import LogscoutError
from logscout.rules.loader import builtin_rules

DAY_MS = 86_400_000
# Stands in where a stamp has no year. A leap year, so that 29 February can be read.
NO_YEAR = 2000
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for length in (3, 4, 9)
}
_TIME = (
    r"(?P<hour>[012]?\d)(?:(?::|(?(year)[.-]|(?!)))(?P<minute>[0-5]?\d)"
    r"(?:(?::|(?(year)[.-]|(?!)))(?P<second>[0-6]?\d)(?:[.,:](?P<fraction>\d{1,9}))?)?"
    r"|(?<=T\d\d)(?P<minute>\d\d)(?P<second>\d\d))(?!\d)"
    r"(?:[ \u202f]?(?P<half>[AaPp][Mm])\b)?"
    r"(?:(?P<zone>Z\b| ?(?:UTC|GMT)?[+-][01]\d(?::?[0-5]\d)?(?!\d))(?: [A-Z]{3,4}(?= m=|$))?"
    r"| (?P<zone>ZONES)\b| (?:[CI]ST|CDT)\b)?"
    r"(?(weekday)(?(year)|(?: (?P<year>\d{4})\b)?))"
)
_EPOCH = re.compile(r"(?P<minute>1\d{7})(?P<second>\d\d)(?:\.?(?P<fraction>\d{1,9}))?")
_SERIAL = re.compile(r"[45]\d{4}[.,]\d{4,}")  # A spreadsheet's count of days.
_UPTIME = re.compile(r"\[ *(?P<seconds>\d+)\.(?P<fraction>\d{3})\d*\]")
_EITHER_WAY = re.compile(r"(?<![\d/.-])(\d\d?)[/-](\d\d?)[/-]\d{2,4}[ ,T:;\t]")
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


def find_stamp(text: str, limit: int) -> regex.Match[str] | None:
    """The first valid stamp in the text's first `limit` characters."""
    if ":" not in text and "T" not in text:
        return None
    pattern, start = _stamp_pattern(), 0
    while match := pattern.search(text, start, limit, concurrent=False):
        if not match["month"] or match["month"].isdecimal() or _month(match["month"]):
            return match
        start = match.end("month")  # A word and a number, not a date.
    return None


@functools.lru_cache(maxsize=4096)
def read_stamp(text: str, day_first: bool = False, zone: tzinfo | None = None) -> Stamp | None:
    """Read a field that holds a time. With `zone`, a local time counts as zoned."""
    if match := _EPOCH.fullmatch(text):
        ms = int(match["minute"] + match["second"]) * 1000 + _milliseconds(match["fraction"])
        return Stamp(ms, Clock.ZONED)
    if match := _UPTIME.fullmatch(text):
        ms = int(match["seconds"][-12:] + match["fraction"])
        return Stamp(ms, Clock.UPTIME)
    if _SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * DAY_MS / 1000)
        text = str(datetime(1899, 12, 30) + timedelta(seconds=seconds))
    if not (found := find_stamp(text, 80)):
        return None
    try:
        return _from_parts(found, day_first, zone)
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


def day_comes_first(sample: str) -> bool | None:
    """Settle 01/02/2025 from any date in the sample that can be read only one way."""
    if not _EITHER_WAY.search(sample, 0, 600):
        return None
    for first, second in _EITHER_WAY.findall(sample):
        if (int(first) > 12) != (int(second) > 12):
            return int(first) > 12
    return None


def _from_parts(match: regex.Match[str], day_first: bool, zone: tzinfo | None) -> Stamp:
    hour, minute, second = int(match["hour"]), int(match["minute"]), int(match["second"] or 0)
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    if hour > 24:
        raise ValueError(hour)
    ms = ((hour * 60 + minute) * 60 + second) * 1000 + _milliseconds(match["fraction"])
    month, day, ambiguous = _month(match["month"] or "0"), int(match["day"] or 0), False
    if match["first"]:
        month, day = int(match["first"]), int(match["second_part"])
        ambiguous = match["mark"] != "." and month != day and max(month, day) <= 12
        if month > 12 or (day <= 12 and (day_first or match["mark"] == ".")):
            month, day = day, month
    clock = Clock.LOCAL if match["year"] else Clock.YEARLESS if day else Clock.TIME_OF_DAY
    if clock != Clock.TIME_OF_DAY:
        year = int(match["year"] or NO_YEAR)
        year += 2000 if len(match["year"] or "") == 2 else 0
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
    return int(text) if text.isdecimal() else _MONTH_NUMBERS.get(text.lower(), 0)


def _milliseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(3, "0")[:3])


def _offset_minutes(zone: str) -> int:
    if match := _OFFSET.fullmatch(zone):
        return (int(match[2]) * 60 + int(match[3] or 0)) * (-1 if match[1] == "-" else 1)
    return int(builtin_rules().tables["zones"].get(zone, 0))
