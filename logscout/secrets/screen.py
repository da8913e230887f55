"""Picks out, in bulk, the lines in which find_secrets could find something.

Lists of words are looked for with Aho-Corasick. As one regex they are a hundred times as slow.
"""

from __future__ import annotations

import functools
import re
import string

import polars as pl

from logscout.rules.loader import Rules
from logscout.secrets.commands import programs
from logscout.secrets.words import words

# Escapes that can stand for, or stand inside, a word; and text that cannot be printed.
_DISGUISES = (
    r"\\u00[0134-7]|\\u[2-9fF]|\\x[134-7eE]|%[3-7eE][0-9a-fA-F]|%25|&#|&[a-z]+;|\\e|[\\#]033|\^\["
)
_UNPRINTABLE = r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}--[\t\n]]"
_ESCAPED_MARKS = {
    f"{escape}{ord(mark):02x}": mark
    for mark in f" {string.punctuation}"
    for escape in ("%", "\\x", "\\u00")
}
_SHORT_NAME = 4
# Two letters in a row that are not both of a hexadecimal id, or the flag for a password.
_WORDLIKE = "[g-zA-Z][A-Za-z]|[A-Za-z][g-zA-Z]|-[pP]"


def may_name_secret(texts: pl.Series) -> pl.Series:
    """Whether a secret's name, or a program or flag that takes one, may stand in each text."""
    long, short = _names()
    found = texts.str.contains_any(long, ascii_case_insensitive=True)
    # A short name counts only where its word ends: "pass", but not "passed".
    for pattern in (
        f"(?i-u:{'|'.join(short)})(?:[^a-z]|$)",
        rf"(?:{programs()})(?-u:\b)[^-]*-|-[pP][^A-Za-z]",
    ):
        found |= texts.str.contains(pattern)
    return found


def may_show_secret(texts: pl.Series, rules: Rules) -> pl.Series:
    """Whether each may hold a secret that has a shape of its own, or something in disguise."""
    hints, patterns = _screens_of(rules)
    found = texts.str.contains_any(hints, ascii_case_insensitive=True)
    for pattern in (_UNPRINTABLE, *patterns):
        found |= texts.str.contains(pattern)
    if len(escaped := (texts.str.contains(r"[\\%&#^]") & ~found).arg_true()):
        marks = texts.gather(escaped).str.replace_all(r"\\+([^\w\\])", "$1")
        plain = marks.str.replace_many(_ESCAPED_MARKS, ascii_case_insensitive=True)
        hidden = plain.str.contains(_DISGUISES) | marks.str.contains("%25", literal=True)
        hidden |= plain.str.contains_any(hints, ascii_case_insensitive=True)
        found = found.scatter(escaped, hidden)
    return found


def may_be_secret(slots: pl.Series, rules: Rules) -> pl.Series:
    """Both of the above, sooner, for a few words with no escapes. Most are numbers or ids."""
    found = slots.str.contains(_in_slots(rules))
    doubted = found.arg_true()
    if len(odd := doubted.filter(slots.gather(doubted).str.contains(_WORDLIKE))):
        texts = slots.gather(odd)
        found = found.scatter(odd, may_name_secret(texts) | may_show_secret(texts, rules))
    return found


@functools.lru_cache(maxsize=4)
def _in_slots(rules: Rules) -> str:
    """Matches what is like a word, and whatever of the rules can do without one."""
    hints, patterns = _screens_of(rules)
    possible = [f"(?i:{pl.escape_regex(hint)})" for hint in hints if not re.search(_WORDLIKE, hint)]
    return "|".join([_WORDLIKE, *possible, *(f"(?:{p})" for p in patterns)])


@functools.cache
def _names() -> tuple[list[str], list[str]]:
    lists = ("password", "token", "doubtful", "faint")
    names = {"key", "keys", "code", "codes"}.union(*map(words, lists))
    short = {name for name in names if len(name) <= _SHORT_NAME and name.isascii()}
    return sorted(names - short), sorted(short)


@functools.lru_cache(maxsize=4)
def _screens_of(rules: Rules) -> tuple[list[str], list[str]]:
    """The rules' hints; and for those that hints cannot serve, a pattern each."""
    hints: set[str] = set()
    patterns = []
    for rule in rules["secret"]:
        if screen := rule.options.get("screen"):
            patterns.append(screen)
        elif rule.hints and all(map(str.isascii, rule.hints)):
            hints.update(rule.hints)
        else:
            patterns.append(f"(?i){'|'.join(map(pl.escape_regex, rule.hints))}")
    return sorted(hints), patterns
