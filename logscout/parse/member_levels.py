"""Decides the level of a record that has named members."""

from __future__ import annotations

import re

from logscout.model import Level
from logscout.parse.levels import LETTERS, level_words, marked_scale, on_scale, usual_scale
from logscout.parse.lookup import Lookup
from logscout.parse.members import names, plain_name
from logscout.parse.record import Record
from logscout.parse.spans import stripped

_NUMBER = re.compile(r"-?[0-9]{1,5}")
_NO_ERROR = frozenset({"0", "false", "ok", "success", "none", "noerror", "no_error", "n/a"})
_CARRIERS = ("record", "log", "entry", "jsonpayload")
_OTHER_WORDS = {"log": Level.INFO, "default": Level.INFO, "audit failure": Level.ERROR}


def take_level(lookup: Lookup, record: Record, scale: str | None) -> Level | None:
    """`scale` is the one that the file's level numbers seem to be on."""
    known = lookup.having("level")
    for name in [*known, *lookup.like("level")]:
        if (level := _level_under(name, lookup, record, scale, name in known)) is not None:
            lookup.take(name)
            return level
    return None


def relayed_names(lookup: Lookup) -> tuple[str, Level] | None:
    """The message's name and the level of a record that lies inside this one, as its content."""
    if level_words().get(lookup.first("level").lower()) == Level.DEBUG:
        return None
    for name in lookup.like("level"):
        carrier = plain_name(lookup.written(name).rpartition(".")[0])
        message = next((carrier + own for own in ("message", "msg") if lookup[carrier + own]), "")
        says_little = " " not in lookup.first("message")
        level = _level_of_word(lookup[name])
        if carrier and message and level is not None and (says_little or carrier in _CARRIERS):
            lookup.take(name)
            return message, level
    return None


def is_the_collectors(lookup: Lookup) -> bool:
    """Some give all of stderr one level and all of stdout another, whatever the lines say."""
    from_docker = "containerid" in lookup.names and {"priority", "shortmessage"} & lookup.names
    from_journal = lookup["transport"] == "stdout" and lookup["priority"] == "6"
    return bool(from_docker) or from_journal or lookup["logname"].endswith("stderr")


def outcome_level(lookup: Lookup, record: Record) -> Level | None:
    """For a record that states no level: it failed if it carries an error, or says so."""
    errors, successes = (
        list(map(lookup.__getitem__, lookup.having(r))) for r in ("error", "success")
    )
    record.codes += errors
    if any(error.lower() not in _NO_ERROR for error in errors):
        return Level.ERROR
    if successes and successes[0].lower() in ("true", "false"):
        return Level.INFO if successes[0].lower() == "true" else Level.ERROR
    return None


def _level_under(
    name: str, lookup: Lookup, record: Record, scale: str | None, known: bool
) -> Level | None:
    value = stripped(lookup[name])
    level = _level_of_word(value)
    if name in names("vague_level"):
        # A "status" of "failed" describes the job, and "success" says nothing of the line.
        if level == Level.WARN and lookup.having("counted"):
            return Level.ERROR  # A Kubernetes event has nothing graver.
        telling = level is not None and (level >= Level.WARN or value.lower() in ("info", "normal"))
        return level if telling else None
    if not known:
        return level
    record.codes.append(value)
    if _NUMBER.fullmatch(value) and name != "s":
        record.exact.append(value)
        return _level_of_number(int(value), lookup, record, scale)
    return LETTERS.get(value[:1]) if len(value.rstrip("12345")) == 1 else level


def _level_of_word(value: str) -> Level | None:
    word = value.lower().removeprefix("log_").removeprefix("level_")
    return level_words().get(word, _OTHER_WORDS.get(word))


def _level_of_number(
    number: int, lookup: Lookup, record: Record, likeliest: str | None
) -> Level | None:
    marked = marked_scale(lookup.names)
    for scale in filter(None, (marked, likeliest, usual_scale(number))):
        if (level := on_scale(scale, number)) is not None:
            if scale == likeliest and not marked:
                record.guess = f"its level numbers were read as those of {scale}"
            return level
    return None
