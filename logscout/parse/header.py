"""The general header reader, for the many layouts that are a time, a level and some names."""

from __future__ import annotations

import functools
import re

from logscout.model import Level
from logscout.parse.record import Record
from logscout.parse.spans import group, part
from logscout.parse.stamps import find_stamp
from logscout.rules.loader import builtin_rules

STAMP_WITHIN = 110
LEVEL_WITHIN_TOKENS = 7
_GROUP = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_TOKEN = re.compile(rf"[\s|]*({_GROUP}|\([^()]*\)|【[^】]*】|[^\s|]+)")
_EPOCH_FIRST = re.compile(r"\[?(1[4-9]\d{8}(?:\.\d{1,9}|\d{3})?)\]?(?=[\s|])")
_JOINED_LEVEL = re.compile(r"([A-Z]{4,8}):[\w.-]+:")  # Python's default: ERROR:root:message
_AFTER_LEVEL = re.compile(
    rf"""[\s:|]*(?:
        (?!\[(?:Errno|WinError)\ )(?P<group>{_GROUP}|\([\w .:/-]{{1,60}}\))(?=[\s:]|$)
      | -{{1,3}}(?=\s)
      | [\w/.-]+\.\w+:\d+(?=\t)
      | \w+(?:\.[\w\[]*)+\]?\#\d+(?=\ )
      | (?i:trace|span|request)_?(?i:id)[:=]\ ?[0-9a-f-]{{8,}}(?=\ )
      | \w+\ \d+\ \d{{9,}}(?=\ )
      | \d+(?=\ (?:---|\[|\d+\ ))
      | [\w$]+(?:(?:\.|::)[\w$<>]+)+(?:[:\#][\w<>]+)*(?<!Error)(?<!Exception)
        (?=\ *:\ |\ +-\ |\ *\||\ \[[^\]]*\]\ )
    )""",
    re.VERBOSE,
)
_PLAIN_QUIET_LEVELS = frozenset({"info", "debug", "warn"})
# Ordinary words too, so they are levels only in brackets and capitals.
_NEVER_BARE = frozenset({"fail", "failed", "config", "system", "success", "note"})
_SYSLOG_LEVELS = (*[Level.FATAL] * 3, Level.ERROR, Level.WARN, Level.INFO, Level.INFO, Level.DEBUG)


@functools.cache
def level_words() -> dict[str, Level]:
    table = builtin_rules().tables["levels"]
    return {word: Level[name.upper()] for name, words in table.items() for word in words}


def syslog_level(priority: int) -> Level:
    return _SYSLOG_LEVELS[priority % 8]


def read_header(text: str) -> Record:
    record = Record(text, text)
    if not text or text.startswith(("\t", "  ")):
        return record
    position = _read_stamp(record)
    if record.level is None:
        position = _read_level(record, position)
    if record.level is not None and text[:position].count("[") > text[:position].count("]"):
        position = text.find("]", position) + 1 or position  # The header is one bracket.
    if record.stamp or record.level is not None:
        record.headed = True
        while (match := _AFTER_LEVEL.match(text, position)) and text[match.end() :].strip():
            record.thread = record.thread or match["group"] or ""
            position = match.end()
        record.message = part(text, len(text) - len(text[position:].lstrip(" \t:|")))
    return record


def _read_stamp(record: Record) -> int:
    """Take a stamp that only other header fields precede, and return where it ends."""
    text = record.text
    match = find_stamp(text, STAMP_WITHIN)
    if not match:
        epoch = _EPOCH_FIRST.match(text)
        record.stamp = group(text, epoch, 1) if epoch else ""
        return epoch.end() if epoch else 0
    dated = match["day"] or match["first"]
    before = _TOKEN.findall(text[: match.start()].rstrip("[( "))
    if not match["second"] and (before or not dated):
        return 0
    if len(before) > 4:
        return 0
    level, words = None, 0
    for token in before:
        if (stated := _level_of(token, set_apart=True)) is not None:
            level = stated
        elif token[-1] == ":" or (not dated and token[0] != "["):
            return 0
        else:
            words += token.isalpha()
    if words > 1:
        return 0
    end = match.end()
    record.stamp, record.level = group(text, match, 0), level
    return end + (text[end : end + 1] in ("]", ")"))


def _read_level(record: Record, start: int) -> int:
    text, position, words = record.text, start, 0
    if (joined := _JOINED_LEVEL.match(text, start + bool(start))) and (
        (level := level_words().get(joined[1].lower())) is not None
    ):
        record.level = level
        return joined.end()
    for _ in range(LEVEL_WITHIN_TOKENS):
        if not (match := _TOKEN.match(text, position)):
            break
        token, position = match[1], match.end()
        set_apart = token[-1] == ":" or text[position:].lstrip(" ")[:1] in ("\t", "|", "-")
        if (
            level := _level_of(token, bool(record.stamp) and set_apart and token.islower())
        ) is not None:
            record.level = level
            return position
        if token[0] in "[(":
            record.thread = record.thread or token
        elif (
            not record.stamp
            or token[0] in "\"'{"
            or (token[-1] == ":" and token[0].isalpha() and "[" not in token)
        ):
            break
        words += token.isalpha() and not token.isupper()
        if words > 1:
            break
    return start


def _level_of(token: str, set_apart: bool) -> Level | None:
    bracketed = token[0] in "[(<【"
    word = token.strip("[]()<>【】:, *")
    if token[-1] == "]" and not bracketed:  # Celery's [TIME: ERROR/Worker-1]
        word = word.partition("/")[0]
    if bracketed or word[-3:].isupper():  # Apache's [core:error], Monolog's app.ERROR
        word = word.rpartition(":" if bracketed else ".")[2]
    lowered = word.lower()
    level = level_words().get(lowered)
    if level is None:
        return None
    if lowered in _NEVER_BARE:
        return level if bracketed and not word.islower() else None
    if bracketed or word.isupper() or not word.isascii() or lowered in _PLAIN_QUIET_LEVELS:
        return level
    # "Error" and "error:" may be the message's first word, which the failure words will judge.
    return level if set_apart or word == "Information" else None
