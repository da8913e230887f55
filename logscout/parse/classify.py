"""Judges records in bulk: how grave each is, what part of a trace it is, and its template."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import polars as pl

from logscout.model import Level
from logscout.parse.record import Record
from logscout.parse.templates import leading_words, mask, protect, without_secrets, without_words
from logscout.rules.loader import Rules

MAX_INNER_LINES = 400
NO_MESSAGE = "(no message)"
_PARTS = ("traceback", "opener", "preamble", "announcer", "exception", "frame", "link", "part")
_WORDS = ("warning", "caution", "attached", "library", "data", "pardon")
_BODY = r'[{\[]\s*\\*"[^"]+"\s*:.*'  # JSON that a message quotes.


class Part(IntEnum):
    """What a line can be to a multi-line event."""

    PLAIN = 0
    HEAD = 1
    BLANK = 2
    INDENTED = 3
    FRAME = 4
    LINK = 5
    ATTACHED = 6
    EXCEPTION = 7
    OPENER = 8
    PREAMBLE = 9
    TRACEBACK = 10
    FURNITURE = 11
    DITTO = 12  # It says that the event above was repeated.
    WORDLESS = 13  # An error's header and no message: an event, or a blank line of a trace.


@dataclass(slots=True, frozen=True)
class Line:
    part: Part
    level: Level
    template: str
    timed: bool
    indent: int
    library: bool  # A frame outside the application.
    benign: bool  # It has words that only look like a failure.
    exception: bool
    announces: bool
    change: bool  # It tells of a change, a start or a stop.
    # What follows matters for loggers that put their header before each line of a trace.
    headed: bool = False
    stated: Level | None = None
    padded: bool = False  # More than a space parts its header from its message.
    python_frame: bool = False
    data: bool = False  # It looks like JSON, or a part of some.
    pardons: bool = False  # It says that the failure above it does not count.
    inner: tuple[Line, ...] = ()  # The further lines of a record that embeds a trace.


def classify(
    records: Sequence[Record], rules: Rules, rare_words: Sequence[Collection[str]] = ()
) -> list[Line]:
    """Each record's `rare_words` are masked like ids."""
    pieces = [record.message.split("\n", MAX_INNER_LINES)[:MAX_INNER_LINES] for record in records]
    texts: list[str] = []
    protected, fields = [], []
    for record, (first, *rest), rare in itertools.zip_longest(records, pieces, rare_words):
        done = len(texts)
        texts += ["" if record.access else first, *rest]
        protected.append(protect(record, leading_words(first), rules))
        inner = Record("", "", kept=record.kept)
        protected += [protect(inner, leading_words(text), rules) for text in rest]
        fields += [
            without_secrets(leading_words(record.extras), rules) if record.extras else "",
            *[""] * len(rest),
        ]
        for column in (protected, fields) if rare else ():
            column[done:] = [without_words(text, rare) for text in column[done:]]
    rows = iter(_judge({"text": texts, "protected": protected, "fields": fields}, rules))
    lines = []
    for record, (_, *rest) in zip(records, pieces, strict=True):
        row = next(rows)
        lines.append(_line(record, row, tuple(_line(_BARE, next(rows), ()) for _ in rest)))
    return lines


_BARE = Record("", "")


def _judge(columns: dict[str, list[str]], rules: Rules) -> list[dict[str, Any]]:
    frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    meant = pl.col("text").str.replace_all(rules["benign"].any, " ")
    change = pl.col("template").str.contains(change_words(rules))
    answers = frame.lazy().with_columns(meant=meant).select(_questions(rules))
    return answers.with_columns(change=change).collect().to_dicts()


def change_words(rules: Rules) -> str:
    return f"{rules['change'].any}|{rules['lifecycle'].any}"


@functools.lru_cache(maxsize=4)
def _questions(rules: Rules) -> list[pl.Expr]:
    text, meant = pl.col("text"), pl.col("meant")
    # Which setting changed, or which job started, may be told only in a record's other fields.
    changes = text.str.contains(change_words(rules))
    said = pl.col("protected") + pl.when(changes).then(" " + pl.col("fields")).otherwise(pl.lit(""))
    questions = {
        **{kind: text.str.contains(rules[kind].any) for kind in _PARTS + _WORDS},
        **{kind: meant.str.contains(rules[kind].any) for kind in ("failure", "crash")},
        "said_crash": meant.str.replace(_BODY, "").str.contains(rules["crash"].any),
        "relayed": text.str.replace(_BODY, "").str.contains(rules["relayed"].any),
        "alarming": text.str.contains(rules["failure"].any),
        "blank": text.str.strip_chars() == "",
        "indent": text.str.len_bytes() - text.str.strip_chars_start(" \t").str.len_bytes(),
        "template": mask(said, rules),
    }
    return [question.alias(name) for name, question in questions.items()]


def _line(record: Record, row: dict[str, Any], inner: tuple[Line, ...]) -> Line:
    level = _level(record, row)
    if record.level is None and any(line.exception or line.part == Part.FRAME for line in inner):
        level = max(level, Level.ERROR)
    part = _part(record, row, level)
    return Line(
        part,
        level,
        row["template"] or (NO_MESSAGE if part == Part.WORDLESS else ""),
        bool(record.stamp),
        row["indent"],
        row["library"],
        row["alarming"] and not row["failure"],
        row["exception"],
        row["announcer"] or record.announces,
        row["change"],
        record.headed,
        record.level,
        record.headed and bool(row["indent"] or record.header_indent()),
        row["frame"] and row["template"].lstrip("|> ").startswith('File "'),
        row["data"] or (record.lacks_message and not (record.stamp or record.access)),
        row["pardon"],
        inner,
    )


def _level(record: Record, row: dict[str, Any]) -> Level:
    level = record.level
    if level is None and (row["traceback"] or row["opener"]):
        level = Level.FATAL if row["opener"] else Level.ERROR
    elif level is None and record.status:
        level = Level.INFO
    elif level is None and row["caution"]:
        level = Level.WARN if row["warning"] else Level.INFO
    elif level is None:
        failed = row["failure"] or row["crash"]
        level = Level.ERROR if failed else Level.WARN if row["warning"] else Level.INFO
    elif level < Level.WARN and (row["said_crash"] or (row["relayed"] and row["failure"])):
        level = Level.ERROR
    elif (
        level == Level.ERROR
        and not record.stamp
        and set(record.counts) == {"0"}
        and not row["failure"]
    ):
        level = Level.INFO  # "ERROR SUMMARY: 0 errors"
    if record.status[:1] in ("5", "-", "0"):
        return max(level, Level.ERROR)
    return max(level, Level.WARN) if record.status[:1] == "4" else level


def _part(record: Record, row: dict[str, Any], level: Level) -> Part:
    if record.ditto:
        return Part.DITTO
    if row["attached"] or row["pardon"]:
        return Part.ATTACHED
    if row["frame"]:
        return Part.FRAME
    if row["blank"] and not (record.access or record.announces):
        return Part.WORDLESS if level >= Level.ERROR else Part.BLANK
    if record.continues:
        return Part.ATTACHED
    part = next((part for kind, part in _PART_ORDER if row[kind]), Part.PLAIN)
    if not record.headed or part in (Part.TRACEBACK, Part.LINK):
        return part
    of_java_trace = part == Part.FURNITURE and (row["exception"] or "..." in record.message[:5])
    return part if of_java_trace else Part.HEAD


_PART_ORDER = (
    ("traceback", Part.TRACEBACK),
    ("link", Part.LINK),
    ("opener", Part.OPENER),
    ("part", Part.FURNITURE),
    ("indent", Part.INDENTED),
    ("exception", Part.EXCEPTION),
    ("preamble", Part.PREAMBLE),
)
