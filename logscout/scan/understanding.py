"""Counts how much of each chunk was understood."""

from __future__ import annotations

import re
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from logscout.parse.classify import Line
from logscout.parse.record import Record
from logscout.scan.kernel.tables import Bytes, Ints

_WORD = re.compile(r"(?<![<\w])[^\W\d_]{2}")


class Found(IntFlag):
    """What the parser found in a line."""

    TIME = 1
    LEVEL = 2  # Or a status, or another result that stands in for one.
    MESSAGE = 4
    UNDECODED = 8


class Tally(NamedTuple):
    events: int = 0
    times: int = 0  # Lines, since some logs put a stamp on a line of its own above its events.
    levels: int = 0
    messages: int = 0
    undecoded: int = 0  # Lines too.
    lines: int = 0


def found_in(record: Record, line: Line, raw: bytes) -> int:
    worded = not record.lacks_message and bool(_WORD.search(line.template))
    found = {
        Found.TIME: record.stamp,
        Found.LEVEL: record.level is not None or record.status or record.ditto,
        Found.MESSAGE: worded or record.access or record.announces,
        Found.UNDECODED: "\ufffd".encode() in raw,
    }
    return sum(flag.value for flag, holds in found.items() if holds)


def tally(found: Bytes, variants: Ints) -> Tally:
    """From what was found in each line, and the variant of the event that it starts, if any."""
    in_events = found if variants.all() else found[variants != 0]
    return Tally(
        len(in_events),
        int(np.count_nonzero(found & Found.TIME.value)),
        int(np.count_nonzero(in_events & Found.LEVEL.value)),
        int(np.count_nonzero(in_events & Found.MESSAGE.value)),
        int(np.count_nonzero(found & Found.UNDECODED.value)),
        len(found),
    )
