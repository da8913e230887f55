"""Finds the passwords that a command line gives after a flag too short to sound secret."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from logscout.rules.loader import builtin_rules
from logscout.secrets.escapes import Span
from logscout.secrets.looks import Look, look_of

MAX_ARGUMENTS = 40
# One argument, of a shell's line or of a printed list.
_ARGUMENT = re.compile(
    r"""(?x) (?:[\\,]\n|[ \t,])+
    (?: [bu]?"([^"\n]*)" | [bu]?'([^'\n]*)'
      | ((?: [^\s"',] | ,(?![\s"'-]) | '[^'\s]*' | "[^"\s,]*" )+) )"""
)
_ENDS_COMMAND = frozenset({"|", "||", "&&", ";"})
_ANY_PASSWORD_FLAG = re.compile(r"""(?<![^\s"',\[])-[pP]["']?(?=[ ,])""")
_USER_FLAG = re.compile(r"""(?<![^\s"',\[])(?:-[uU]|--user(?:name)?)["']?[ ,=]""")


def programs() -> str:
    return "|".join(builtin_rules().tables["secret_flags"])


def secrets_in_commands(text: str) -> Iterator[Span]:
    if "-" not in text:
        return
    for program in _programs().finditer(text):
        flags = _flags_of(program[0].rstrip("\"'"))
        yield from _flagged(text, list(_arguments(text, program.end())), flags)
    # Of a program that is not listed, -p is as often a port or a path.
    for flag in _ANY_PASSWORD_FLAG.finditer(text):
        for start, stop in list(_arguments(text, flag.end()))[:1]:
            after_user = _USER_FLAG.search(text, max(flag.start() - 80, 0), stop + 80)
            if look_of(text[start:stop]) >= (Look.RANDOM if after_user else Look.OPAQUE):
                yield start, stop


def _flagged(text: str, arguments: list[Span], flags: list[str]) -> Iterator[Span]:
    """A flag is written as in "-p VALUE", "-pVALUE" or "-u NAME:VALUE"."""
    for index, (start, stop) in enumerate(arguments):
        argument = text[start:stop]
        for flag in flags:
            letters, _, form = flag.removesuffix("VALUE").partition(" ")
            apart = " " in flag
            # Short flags can be joined, as in curl -su.
            joined = len(letters) == 2 and re.fullmatch(f"-[A-Za-z]{{0,3}}{letters[1]}", argument)
            if apart and (argument == letters or (joined and form)):
                if index + 1 == len(arguments):
                    continue
                value = arguments[index + 1]
            elif argument.startswith(letters + "=" * (len(letters) > 2)) and argument != letters:
                value = start + len(letters) + (argument[len(letters)] == "="), stop
            else:
                continue
            yield from _password_in(text, value, form[-1:])


def _password_in(text: str, value: Span, separator: str) -> Iterator[Span]:
    start, stop = value
    if text[start : start + 1] in ("'", '"') and text[stop - 1] == text[start]:
        start, stop = start + 1, stop - 1
    if separator:
        start = text.find(separator, start, stop) + 1 or stop
    if start < stop and text[start] != "-" and look_of(text[start:stop]) > Look.NOTHING:
        yield start, stop


def _arguments(text: str, at: int) -> Iterator[Span]:
    for _ in range(MAX_ARGUMENTS):
        argument = _ARGUMENT.match(text, at)
        if not argument or argument[3] in _ENDS_COMMAND:
            return
        start, stop = argument.span(argument.lastindex or 0)
        closes_list = argument[3] and argument[3].count("]") > argument[3].count("[")
        yield start, text.rfind("]", start, stop) if closes_list else stop
        at = argument.end()


@functools.cache
def _programs() -> re.Pattern[str]:
    return re.compile(rf"""\b(?<!-)(?:{programs()})(?:\.exe)?["']?(?=[ ,])""")


@functools.lru_cache(maxsize=256)
def _flags_of(program: str) -> list[str]:
    table = builtin_rules().tables["secret_flags"]
    name = program.removesuffix(".exe")
    return [flag for known, flags in table.items() if re.fullmatch(known, name) for flag in flags]
