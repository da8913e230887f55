"""Finds the secrets that only their names give away."""

from __future__ import annotations

import re
from collections.abc import Iterator

from logscout.secrets.escapes import Span, Unescaped
from logscout.secrets.links import links_of
from logscout.secrets.looks import Look, is_english, look_of
from logscout.secrets.names import Name, Sound
from logscout.secrets.pairs import NEEDED, Pair
from logscout.secrets.values import Ending, Value, further_items, value_at

_OBJECT = re.compile(
    r"""(?x) (?:[&\w.]*\{|map\[|\[\{) \s* (?:["']|\w+[:=]|$|\})
    | \[[\]\s] | \{\s | <[A-Z][\w.]*\ """
)
_MEMBER_VALUE = re.compile(r"""(?<![iI][dD])(?<![iI][dD]["'])[:=]\s*["']?([^\s"',{}\[\]]+)""")
_MORE_WORDS = re.compile(r"""(?: (?!\S+[=:])[^\s"',;#]+)+(?=["',;]|\s*\n|\s*$)""")
_SETTING = re.compile(r"=[^;=\n]{1,60};")


def secrets_of(view: Unescaped, name: Name) -> Iterator[Span]:
    text = view.text
    for link in links_of(text, name):
        if link.tie not in NEEDED[name.sound]:
            continue
        value = value_at(view, link.value_at, link.in_element, _ending(text, name))
        if not value.quoted and _OBJECT.match(text, value.start):
            yield from _members(text, name, value.start)
            continue
        items = [value, *further_items(view, value)]
        if name.text.lower() == "auth" and len(items) == 2 and value.listed:
            found = items[1:]  # auth=("admin", "hunter2")
        else:
            found = [item for item in items if Pair(text, name, link, item).is_secret()]
        yield from (_with_further_words(text, name, item) for item in found)
        if found:
            return


def _ending(text: str, name: Name) -> Ending:
    lead = text[name.start - 1 : name.start]
    if name.is_cookie:
        return Ending.COOKIES
    if lead in ("?", "&") and text.startswith("=", name.stop):
        return Ending.QUERY
    return Ending.SETTING if lead == ";" and _SETTING.match(text, name.stop) else Ending.USUAL


def _with_further_words(text: str, name: Name, value: Value) -> Span:
    """A passphrase has spaces, and so may a setting that has a line to itself."""
    more = None if value.quoted else _MORE_WORDS.match(text, value.stop)
    if not more:
        return value.start, value.stop
    own_line = text[max(name.start - 2, 0) : name.start].endswith(("\n", "  ")) or not name.start
    is_setting = own_line and name.sound == Sound.PASSWORD and not is_english(more[0].split()[0])
    is_phrase = re.search("(?i)phrase|mnemonic", name.text)
    return value.start, more.end() if is_setting or is_phrase else value.stop


def _members(text: str, name: Name, start: int) -> Iterator[Span]:
    """An object under a secret name holds other things too, so only what is opaque goes."""
    if name.sound >= Sound.TOKEN:
        stop = text.find("}", start)
        for member in _MEMBER_VALUE.finditer(text, start, stop if stop >= 0 else len(text)):
            if look_of(member[1]) == Look.OPAQUE:
                yield member.span(1)
