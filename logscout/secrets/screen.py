"""Patterns for polars that pick out, in bulk, the lines worth a closer look."""

from __future__ import annotations

import functools
import re

from logscout.rules.loader import Rules
from logscout.secrets.commands import programs
from logscout.secrets.words import any_of, words

# Escapes that can stand for, or stand inside, what the other patterns look for.
_DISGUISES = (
    r"\\u00[14-7]|\\u[2-9fF]|\\x[14-7eE]|%[4-7eE][0-9a-fA-F]|%25|&#"
    r"|\\e|[\\#]033|\^\[|[\p{Cc}\p{Cf}\p{Zl}\p{Zp}--[\t\n]]"
)


@functools.cache
def secret_screen(rules: Rules) -> str:
    """Matches every line in which find_secrets could find something."""
    weak = f"(?i:{any_of('doubtful')}|{any_of('faint')}|keys?)"
    qualified = f"(?i:(?:{any_of('secret_key')}).{{0,3}}key"
    qualified += f"|(?:[?&]|%3F|%26|&amp;|u0026|{any_of('secret_code').replace('|?', '')}).?code)"
    screens = [
        _by_content(rules),
        _sure_names(),
        qualified,
        # Not as one word of a sentence: "session opened".
        rf"{weak}(?:[^a-z ]| [^a-z]| \S{{7}}| (?:is|was|has|will|(?:re)?set|changed|now|to|val))",
        rf"(?:{programs()})[^-]*-|-[pP][^A-Za-z0-9]",
    ]
    return "|".join(f"(?:{screen})" for screen in screens)


@functools.cache
def content_screen(rules: Rules) -> str:
    """Matches every line in which a word with a digit could itself be, or name, a secret."""
    kinds = ("password", "token", "doubtful", "faint")
    names = f"(?i:{'|'.join(map(any_of, kinds))}|key|code|{programs()})"
    return f"{_by_content(rules)}|{names}[A-Za-z]*[0-9]|[0-9][A-Za-z]*{names}|-[pP][A-Za-z]*[0-9]"


def _by_content(rules: Rules) -> str:
    screens = [_DISGUISES]
    for rule in rules["secret"]:
        hints = (re.sub(r"[ -/:-@\[-^`{-~]", _spellings, hint) for hint in rule.hints)
        screens.append(rule.options.get("screen") or f"(?i:{'|'.join(hints)})")
    return "|".join(f"(?:{screen})" for screen in screens)


def _spellings(mark: re.Match[str]) -> str:
    code = f"{ord(mark[0]):02x}"
    return rf"(?:\\*\x{code}|(?:%|\\x|\\u00){code}|&[a-z]+;)"


def _sure_names() -> str:
    """A short stem counts only where its word ends: "pass", but not "passed"."""
    stems = sorted(words("password") | words("token"))
    short = [stem for stem in stems if len(stem) <= 4 and stem.isascii()]
    long = [stem for stem in stems if stem not in short]
    return f"(?i:{'|'.join(long)})|(?i:{'|'.join(short)})(?:[^a-z]|$)"
