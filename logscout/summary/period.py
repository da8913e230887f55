"""The part of the logs that --since and --until select."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, timedelta

import numpy as np

from logscout.model import LogscoutError, ScanOptions
from logscout.parse.stamps import DAY_MS, Clock, is_stamp, read_stamp
from logscout.scan.events import Events
from logscout.scan.kernel.tables import Bytes
from logscout.summary.clocks import Clocks, moment

_UNIT_MS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": DAY_MS, "w": 7 * DAY_MS}
_UNIT = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
_AMOUNT = rf"(\d{{1,9}}(?:\.\d+)?) *({_UNIT}) *"
_RELATIVE = re.compile(rf"-?(?:{_AMOUNT})+(?:ago)?", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    clocks: Clocks
    since: int | None
    until: int | None

    def sides(self, events: Events) -> Bytes:
        """For each line: 0 if it is not its chunk's own or comes after, 2 if before, and else 1."""
        logs, columns = events.by_line(events.pages["log"]), events.columns
        axes, times = self.clocks.place(logs, columns.clocks.astype(np.int64), columns.times)
        sides, timed = events.own.copy(), axes == self.clocks.main
        if self.since is not None:
            sides[timed & (times < self.since)] *= 2
        if self.until is not None:
            sides[timed & (times > self.until)] = 0
        return sides

    def describe(self) -> str:
        ends = (("since", self.since), ("until", self.until))
        label = self.clocks.label
        return " ".join(f"{w} {label(self.clocks.main, t, True)}" for w, t in ends if t is not None)


def read_period(options: ScanOptions, clocks: Clocks) -> Period:
    if clocks.main == Clock.NONE:
        raise LogscoutError("--since and --until need times, and these logs give none")
    since, until = (
        _read_time(flag, text.strip(), clocks, options) if text else None
        for flag, text in (("--since", options.since), ("--until", options.until))
    )
    if since is not None and until is not None and since > until:
        raise LogscoutError(f"--since {options.since} comes after --until {options.until}")
    return Period(clocks, since, until)


def _read_time(flag: str, text: str, clocks: Clocks, options: ScanOptions) -> int:
    end = clocks.end
    if _RELATIVE.fullmatch(text):
        amounts = re.findall(_AMOUNT, text.lower())
        back = sum(round(float(amount) * _UNIT_MS[unit[0]]) for amount, unit in amounts)
        return max(end - back, min(clocks.span[0], end) - 1)
    zone = clocks.zone if clocks.main == Clock.ZONED else None
    order = options.date_order
    text = text.upper() if re.match(r"\d{4}-", text) else text
    whole = [form for form in (text, f"{text} 00:00") if is_stamp(form)]
    stamp = read_stamp(whole[0], order, zone) if whole else None
    if stamp is None or clocks.main == Clock.UPTIME or stamp.clock == Clock.UPTIME:
        raise LogscoutError(f"{flag} {text} is not a time here: try 15m, 09:30 or 2025-03-11T09:30")
    if stamp.ambiguous and order is None:
        raise LogscoutError(f"{flag} {text} could be day or month first: write it as 2025-03-11")
    if stamp.clock <= Clock.LOCAL and clocks.main <= Clock.LOCAL:
        return stamp.ms
    # One side lacks the date or the year, so take the latest such time that the logs reach.
    given, last = moment(stamp.ms), moment(end).astimezone(zone or UTC)
    wall = last.replace(hour=given.hour, minute=given.minute, second=given.second, microsecond=0)
    if Clock.TIME_OF_DAY in (stamp.clock, clocks.main):
        earlier = wall - timedelta(days=1)
    else:
        first_of_month = wall.replace(month=given.month, day=1)
        wall = first_of_month + timedelta(days=given.day - 1)
        earlier = first_of_month.replace(year=wall.year - 1) + timedelta(days=given.day - 1)
    reached = wall > last and earlier.timestamp() * 1000 >= clocks.span[0] - 3_600_000
    return round((earlier if reached else wall).timestamp() * 1000)
