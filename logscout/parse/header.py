"""The general header reader, for the many layouts that are a time, a level and some names."""

from __future__ import annotations

import re

from logscout.model import Level
from logscout.parse.levels import LETTERS, level_words
from logscout.parse.record import Field, Record
from logscout.parse.spans import group, part
from logscout.parse.stamps import find_stamp

STAMP_WITHIN = 110
LEVEL_WITHIN_TOKENS = 7
_GROUP = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_TOKEN = re.compile(rf"[\s|]*({_GROUP}|\([^()]*\)|【[^】]*】|[^\s|]+)")
_EPOCH_FIRST = re.compile(r"\[?(1[4-9]\d{8}(?:\d{3}){0,3}(?:\.\d{1,9})?)\]?(?=[\s|]|: )")
_JOINED_LEVEL = re.compile(r"([A-Z]{4,8}):[\w.-]+:")  # Python's default: ERROR:root:message
_LABELLED_LEVEL = re.compile(
    r"(?i:level|severity): ?(?P<named>[A-Za-z]+)(?= |$)|(?P<joined>[a-z]{4,})/(?=[A-Z]\w*: )"
)
_BRACED_ID = re.compile(r"\{[\w:-]*\}")
_LETTER = re.compile(r"[\[<]?([A-Z])(?:[\]>!]|/[\w.$-]+(?:\(\d*\)?)?:?)?:?")  # [E], E!, E/Tag(12):
_AFTER_LEVEL = re.compile(
    rf"""[\s:|]*(?:
        (?!\[(?:Errno|WinError)\ )(?P<group>{_GROUP}|\([\w .:/-]{{1,60}}\))(?=[\s:\[]|$)
      | -{{1,3}}(?=\s)
      | [\w/.-]+\.\w+:\d+(?=\t)                                     # a place in the source
      | \w+(?:\.[\w\[\]$]*)+[\#@]\d+(?=\ )                          # a logger and its line
      | [A-Za-z_]*(?:ID|Id|_id)[:=]\ ?[0-9a-f-]{{16,}}(?=\ )        # a long id under its name
      | \w+\ \d+\ \d{{9,}}(?=\ )                                    # a module, process and thread
      | \d+(?=\ (?:---|\[|\d+\ ))
      | (?P<program>[\w.-]+\.exe)(?:\ \*\d+)?(?=\ -\ |:\ )
      | [\w$]+(?:(?:\.|::)[\w$<>]+)+(?:[:\#][\w<>]+)*(?<!Error)(?<!Exception)    # a logger
        (?=\ *:\ |\ +-\ |\ *\||\ \[[^\]]*\]\ |\ {{3}}|\ Traceback\ \(|\ ?\t)
    )""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r'\[(?:"|[^=\]]*\w (?:is|are|was|has|not|the|cannot|failed|could) \w)')
_NOT_WORDS = re.compile(rf"{_GROUP}|\S*[\d/\\=]\S*|\b(?:at|in|line)\b")
_WORD = re.compile(r"(?<![\w./=-])[^\W\d_]{2,}(?![\w./=-])")
_PLAIN_QUIET_LEVELS = frozenset({"info", "debug", "warn"})
# Ordinary words too, so they are levels only in brackets and capitals.
_NEVER_BARE = frozenset({"fail", "failed", "config", "system", "success", "note", "normal"})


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
        position = _read_names(record, position)
        record.message = part(text, len(text) - len(text[position:].lstrip(" \t:|")))
    return record


def _read_stamp(record: Record) -> int:
    """Take a stamp that only other header fields precede, and return where it ends."""
    text = record.text
    match = find_stamp(text, STAMP_WITHIN)
    epoch = _EPOCH_FIRST.match(text)
    if epoch and not (match and match.start() - epoch.end() < 3):
        record.stamp, record.loose_stamp = group(text, epoch, 1), True
        return epoch.end()
    if not match:
        return 0
    dated = match["day"] or match["first"]
    before = _TOKEN.findall(text[: match.start()].rstrip("[( "))
    if not match["second"] and (before or not dated):
        return 0
    if len(before) > 4:
        return 0
    level, words = None, 0
    for token in before:
        if (stated := level_of(token, set_apart=True)) is not None:
            level = stated
        elif token[-1] == ":" or (not dated and token[0] != "["):
            return 0
        elif token.lstrip("[") in LETTERS and len(before) == 1:
            level = LETTERS[token[-1]]
        else:
            words += token.isalpha()
    if words > 1 or (words and match[0].isdecimal()):
        return 0
    end = match.end()
    record.stamp, record.level = group(text, match, 0), level
    record.loose_stamp = bool(words) or not dated
    return end + (text[end : end + 1] in ("]", ")"))


def _read_level(record: Record, start: int) -> int:
    text, position, words = record.text, start, 0
    if (joined := _JOINED_LEVEL.match(text, start + bool(start))) and (
        (level := level_words().get(joined[1].lower())) is not None
    ):
        record.level = level
        return joined.end()
    for index in range(LEVEL_WITHIN_TOKENS):
        if not (match := _TOKEN.match(text, position)):
            break
        token, position = match[1], match.end()
        fenced = text[position:].lstrip(" ")[:1] in ("\t", "|", "-")
        if record.stamp and (labelled := _labelled_level(text, match.start(1))):
            record.level = labelled[0]
            return labelled[1]
        set_apart = (token[-1] == ":" and token.islower()) or fenced
        level = level_of(token, bool(record.stamp) and set_apart)
        if level is None and record.stamp and fenced and token == "SUCCESS":
            level = Level.INFO
        if level is None and record.stamp and (not words or text.startswith("  ", position)):
            level = _level_of_letter(token, text[position:], follows_stamp=not index)
        if level is not None:
            record.level = level
            return position
        if token[0] in "[(" or (record.stamp and _BRACED_ID.fullmatch(token)):
            record.thread = record.thread or token
        elif (
            not record.stamp
            or token[0] in "\"'{"
            or (token[-1] == ":" and token[0].isalpha() and "[" not in token)
        ):
            break
        words += token.isalpha() and not token.isupper() and not fenced
        if words > 1:
            break
    return start


def _labelled_level(text: str, position: int) -> tuple[Level, int] | None:
    """As in "LEVEL: Error" and "critical/Listener:", and where it ends."""
    match = _LABELLED_LEVEL.match(text, position)
    word = (match["named"] or match["joined"]).lower() if match else ""
    level = None if word in _NEVER_BARE else level_words().get(word)
    return (level, match.end()) if match and level is not None else None


def level_of(token: str, set_apart: bool) -> Level | None:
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


def _level_of_letter(token: str, rest: str, follows_stamp: bool) -> Level | None:
    """Straight after the stamp, a bare letter may be a word, a drive or a variable."""
    if not (letter := _LETTER.fullmatch(token)):
        return None
    following = next(iter(rest.split()), "")
    in_sentence = follows_stamp and token == "I" and following.isalpha() and following.islower()
    if in_sentence or following in ("=", "") or token == "C:" or token[1:] in ("/O", "/A"):
        return None
    return LETTERS.get(letter[1])


def _read_names(record: Record, position: int) -> int:
    """Pass the threads, loggers and ids, and return where the message starts."""
    text, starts = record.text, {}
    while (match := _AFTER_LEVEL.match(text, position)) and text[match.end() :].strip():
        if match["group"] and _SENTENCE.match(match["group"]):
            break
        if record.level == Level.INFO and match["group"]:  # A relayed line's own level.
            record.level = max(level_of(match["group"], set_apart=True) or Level.INFO, Level.INFO)
        if match["group"]:
            starts[position] = match["group"]
        elif match["program"]:
            record.fields.append(Field("program", group(text, match, "program")))
        position = match.end()
    # Where only a place in the source or some pairs follow, the message was in one of the brackets.
    if starts and not _WORD.search(_NOT_WORDS.sub("", text[position:])):
        words = {at: len(_WORD.findall(name)) for at, name in starts.items()}
        most = max(words, key=lambda at: (words[at], at))
        if words[most] > max(len(_WORD.findall(text[position:])) - 2, 1):
            position = most
    names = (name for at, name in starts.items() if at < position)
    record.thread = record.thread or next(names, "")
    return position
