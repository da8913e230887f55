"""Settles how a file writes a date such as 01/02/03: by all of its dates, and by the other logs."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

from logscout.notices import Gravity, Notice
from logscout.parse.lines import LineReader
from logscout.parse.stamps import DAY_MS, Clock, read_stamp, readings
from logscout.read.chunks import chunks_of
from logscout.read.sources.source import Source

PROBED_CHUNKS, PROBE_CHUNK_BYTES, PROBES_A_CHUNK, PROBE_BYTES = 12, 1 << 20, 32, 1024
SAME_TIME = timedelta(days=2)  # Logs that come this close to each other were written together.
MAX_NEIGHBOURS = 50
NAMES = {"mdy": "month first", "dmy": "day first", "ymd": "year first"}
_DATE = re.compile(r'(?<![\w/.-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)[ ,T:;|_\t"-]+\d\d?[:.]\d')
File = tuple[Source, str, LineReader]
Written = tuple[str, str, str, str]
Options = dict[str, list[date]]  # By order, the dates that a file would have.


def with_date_orders(files: list[File], notices: list[Notice]) -> list[File]:
    """Each file comes with the opening of its text, and the reader of its lines."""
    doubtful = [_has_open_dates(opening, reader) for _, opening, reader in files]

    @functools.cache
    def others() -> list[date]:
        sure = (file for file, doubt in zip(files, doubtful, strict=True) if not doubt)
        firsts = (_first_date(*file[1:]) for file in itertools.islice(sure, MAX_NEIGHBOURS))
        return [*filter(None, firsts), *(day for one in clear for day in one)]

    options = {at: _options_for(*files[at][:2]) for at, doubt in enumerate(doubtful) if doubt}
    clear = [next(iter(found.values())) for found in options.values() if len(found) == 1]
    settled = list(files)
    for at, found in options.items():
        source, opening, reader = files[at]
        order, guess = _settle(found, others)
        layout = replace(reader.layout, date_order=order)
        settled[at] = source, opening, LineReader(reader.rules, layout)
        notices += [Notice(Gravity.ASSUMED, source.name, guess)] if guess else []
    return settled


def _has_open_dates(opening: str, reader: LineReader) -> bool:
    year_first = reader.layout.dated and opening[:4].isdecimal()
    if reader.layout.date_order or year_first or not _DATE.search(opening):
        return False
    lines = itertools.islice(filter(_DATE.search, opening.split("\n")), 3)
    return any(_DATE.search(_stamp_of(line, reader)) for line in lines)


def _options_for(source: Source, opening: str) -> Options:
    """The orders that make dates of all that the file has, the usual one first."""
    written = dict.fromkeys(_dates_in(opening))
    if len(_possible(written)) > 1:
        written |= dict.fromkeys(one for text in _probes(source) for one in _dates_in(text))
    return _possible(written)


def _settle(options: Options, others: Callable[[], Sequence[date]]) -> tuple[str | None, str]:
    """The order, and what to say of it if it is a guess."""
    if len({tuple(dates) for dates in options.values()}) < 2:
        return next(iter(options), None), ""
    near = [order for order, dates in options.items() if _is_near(dates, others())]
    if len(near) == 1:
        return near[0], ""
    # Days follow each other closely, where months or years that stood in their place would leap.
    steps = {order: _usual_step(dates) for order, dates in options.items()}
    steady = min(steps.values()) <= timedelta(days=7)
    first, *rest = (order for order in options if not steady or steps[order] < timedelta(days=28))
    if "ymd" in rest:
        # Of two years the later is likelier, since logs are seldom many years old.
        if max(options["ymd"]) > max(options[first]):
            first, rest = "ymd", [first]
        else:
            rest.remove("ymd")
    if not (rest := [order for order in rest if options[order] != options[first]]):
        return first, ""
    return first, f"its dates were read {NAMES[first]}; if not, give --date-order {rest[0]}"


def _first_date(opening: str, reader: LineReader) -> date | None:
    """Of a file that leaves no doubt about it."""
    for line in opening.split("\n", 20)[:20]:
        stamp = read_stamp(_stamp_of(line, reader), reader.layout.date_order)
        if stamp and stamp.clock <= Clock.LOCAL:
            return date(1970, 1, 1) + timedelta(days=stamp.ms // DAY_MS)
    return None


def _stamp_of(line: str, reader: LineReader) -> str:
    return reader.read(line.rstrip("\r")).whole_stamp().strip()


def _dates_in(text: str) -> Iterator[Written]:
    """A line's first, since any other is part of its message."""
    for found in filter(None, (_DATE.search(line, 0, 200) for line in text.split("\n"))):
        yield found[1], found[2], found[3], found[4]


def _possible(written: dict[Written, None]) -> Options:
    each = [dates for one in written if (dates := readings(*one))]
    orders = [order for order in each[0] if all(order in dates for dates in each)] if each else []
    if each and next(iter(written))[1] == "." and "dmy" in orders:  # None puts the month first so.
        orders = [order for order in orders if order != "mdy"]
    options = {order: [dates[order] for dates in each] for order in orders}
    tomorrow = date.today() + timedelta(days=2)
    return {o: dates for o, dates in options.items() if min(dates) <= tomorrow} or options


def _probes(source: Source) -> Iterator[str]:
    """Text from all over a file, or from the first part of one that must be decompressed."""
    chunks = chunks_of(source, PROBE_CHUNK_BYTES)
    if not source.streamed:
        every = list(chunks)
        chunks = iter([*every[: -1 : len(every) // PROBED_CHUNKS + 1], every[-1]])
    for chunk in itertools.islice(chunks, 4 * PROBED_CHUNKS):
        own = chunk.read_bytes().own
        step = max(len(own) // PROBES_A_CHUNK, PROBE_BYTES)
        for start in (*range(0, len(own), step), max(len(own) - PROBE_BYTES, 0)):
            text = own[start : start + PROBE_BYTES].decode(errors="replace")
            yield text.partition("\n")[2] if start else text


def _usual_step(dates: list[date]) -> timedelta:
    steps = sorted(abs(later - earlier) for earlier, later in itertools.pairwise(dates))
    return steps[(len(steps) - 1) // 2] if steps else timedelta.max


def _is_near(dates: list[date], others: Sequence[date]) -> bool:
    return any(min(dates) - SAME_TIME <= other <= max(dates) + SAME_TIME for other in others)
