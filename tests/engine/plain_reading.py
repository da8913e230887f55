"""Reads lines twice: each one by itself with the parser, and all at once with the kernel."""

import nanoarrow as na
import numpy as np

from logscout.parse.classify import classify
from logscout.parse.events import describe
from logscout.parse.layout import Layout
from logscout.parse.lines import LineReader
from logscout.parse.page import Page
from logscout.parse.record import numbered
from logscout.parse.stamps import Clock, read_stamp
from logscout.query.texts import texts_of
from logscout.rules.loader import builtin_rules
from logscout.scan.events import Reading, events_of_pages
from logscout.scan.shape_cache import ShapeCache
from logscout.scan.times import read_stamps


def said_by(record):
    fields = [text for field in numbered(record.fields) for text in (field.name, field.value)]
    return [record.message, record.whole(), record.trace, record.duration, *fields]


def one_by_one(lines, layout=Layout()):  # noqa: B008
    reader = LineReader(builtin_rules(), layout)
    records = [reader.read_with_values(line) for line in lines]
    read = []
    for record, line in zip(records, classify(records, reader.rules), strict=True):
        stamp = read_stamp(f"{record.day} {record.stamp}".strip(), layout.date_order)
        time = (stamp.clock, stamp.ms) if stamp else (Clock.NONE, 0)
        read.append((record.service, *describe([line]), line.part, *time, said_by(record)))
    return read


def all_at_once(lines, layout=Layout()):  # noqa: B008
    data = "".join(f"{line}\n" for line in lines).encode()
    cache = ShapeCache(builtin_rules(), layout, False)
    page = Page(data, 0, len(lines), len(lines))
    events = events_of_pages([page], cache, Reading(builtin_rules(), None, False))
    read_stamps(events, None)
    every = np.arange(len(lines), dtype=np.int32)
    spelled, counts = texts_of(events, every, lambda sample: said_by(sample.record))
    texts, read = iter(na.Array(spelled).to_pylist()), []
    for line, count in enumerate(counts):
        meaning, clock = events.meaning(line), int(events.columns.clocks[line])
        time = int(events.columns.times[line]) if clock != Clock.NONE else 0
        said = [next(texts) for _ in range(count)]
        read.append((*meaning.variant, meaning.line.part, clock, time, said))
    return read
