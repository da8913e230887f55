"""Finds what leads from a name to its value, and says how firmly it ties the two."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from logscout.secrets.names import Name, Sound

LOOK_BACK = 200


class Tie(IntEnum):
    DISTANT = 0  # the password of the new account: VALUE
    BESIDE = 1  # password VALUE
    LABELLED = 2  # password: VALUE, where an error's reason stands as often
    ASSIGNED = 3  # password=VALUE


class Link(NamedTuple):
    tie: Tie
    value_at: int
    in_element: bool = False  # The value runs to a closing tag.


_ASSIGNS = re.compile(
    r"""(?x) ["'`]? (?::protected|:private)? [\]>)】]{0,2} (?:\[\d*\])?     # what closes the name
    (?: :\ ?&?[A-Za-z][A-Za-z<>\[\]?]*(?=\ =\ ) | \ ?[(（][\w\ ]{1,20}[)）] )?  # a type
    (?: [ \t\u3000\xa0]* | \ ?\.{3,}\ ? )                                   # padding
    (?P<sign> =>|:=|={1,3}|＝|->|<-|→ | ::(?=\ ) | :(?!:)|： | [|│](?=\ ) | to(?=\ ["'])
            | [はを] | (?=[「『【]) | (?<=】) | ;(?=s:\d+:) )"""
)
_NEXT_ITEM = re.compile(r"""["']?(?:,\s*|\n *- )|["']\s+(?:a\d+=)?(?=["'])""")
_LAST_ITEM = re.compile(
    r"""(?:(?:[bu]|<<)?(["'])(?:(?!\1).)*\1(?:>>)?|[^\s,"'\]]*\d[^\s,"'\]]*)\s*[)\]}]"""
)
_CALL = re.compile(r"""\((?=[bur]?["'])""")
_ELEMENT = re.compile(r"""(?:\s[^<>]{0,200})?(?<!/)>\s*(?:<(?i:value)>\s*)?""")
_SPACE = re.compile(r" ?\.{3,} ?|[ \t]+(?:\\\n\s*)?")
_VERB = re.compile(
    r" (?:(?:is|was|has been|will be) )?(?:(?:re)?set to|changed to|now|is|was|to):? "
)
_ENDS_LINE = re.compile(r"\S+[ \t]*(?:\n|$)")
_USER_BEFORE = re.compile(r"(?i)\b(?:login|user(?:name)?) \S+\s+(?:and |with )?$")
_OPENS_ITEM = re.compile(r"""(?:^|\n|  |[{,\[(]\s*|- )$""")

_NAME_LABEL = re.compile(
    r"""(?xi) (?: (?:name|key|field|header|var\w*|option|param\w*|id) ["']?\s*(?:=>|[=:>])\s*
                | variable\  )
    ["']? (?:[\w.-]*[/:])* $"""
)
_VALUE_LABEL = r"""(?i:[a-z]*_?val(?:ue)?s?|default)["']?\s*(?:=>|[=:>])"""
# Other members may lie between the two, but neither another name nor the end of the object.
_BETWEEN = r"""(?:(?!(?i:name|key)["']?\s*[=:>]|/>)[^{}]){0,120}?"""
_VALUE_AFTER = re.compile(rf"""(?:</\w+>|["']?\s*:?\s*\{{)?{_BETWEEN}(?<![A-Za-z]){_VALUE_LABEL}""")
_VALUE_BEFORE = re.compile(
    rf"""(?:\{{|<\w+\ |-\ )[^{{}}<>]*?(?<![A-Za-z])(?P<label>{_VALUE_LABEL})[^{{}}<>]*$"""
)
_NAMED_ELEMENT = re.compile(r"""</key>\s*<string>|["'][^<>]{0,100}(?<!/)>(?!\s*<(?!!))""")
_FORM_PART = re.compile(r'"\r?\n(?:Content-[^\n]*\n)*\r?\n(?!--)')

NEAR_CHARS = 70
_TOKEN_START = re.compile(r"""(?<=[\s"'(\[,=>])(?=[^\s"'(\[,=<]{8})""")
# With a label of its own, a word that lies near a secret's name is something else.
_OWN_LABEL = re.compile(
    r"""(?xi) (?: (?<!value)(?<!body)[a-z]["']?\ ?= | ["']:
                | (?:id|user|name|for|of|by|from|in|at|on|request|account|client|class|error):? )
    [\ "'\[(]* $"""
)
_ON_NEXT_LINE = re.compile(r"(?: [^\s:=]{1,60}){1,8}:\s*\n\s*(?=\S+[ \t]*(?:\n|$))")


def links_of(text: str, name: Name) -> Iterator[Link]:
    """The places where the name's value may start, likeliest first."""
    before = text[max(name.start - LOOK_BACK, 0) : name.start]
    if before.endswith(("</", "$", "${")) or re.search(r"</[\w-]+:$|\barn:\S*$", before):
        return
    if name.text == "PASS" and not text.startswith("=", name.stop):
        return  # A test's result.
    if labelled := _NAME_LABEL.search(before[-80:]):
        yield from _sibling(text, name, before[: len(before) - len(labelled[0])])
    elif text.startswith(("</key>", '":{', '": {', "': {"), name.stop):
        yield from _sibling(text, name, "")
    link = _adjacent(text, name, before) or _in_prose(text, name, before)
    yield from [link] if link else []
    # A name that was given a value of its own has none further on.
    if name.sound >= Sound.TOKEN and not (link and link.tie > Tie.BESIDE):
        yield from _further_on(text, name)


def _adjacent(text: str, name: Name, before: str) -> Link | None:
    if re.search(r"<(?:[\w-]+:)?$", before) and (element := _ELEMENT.match(text, name.stop)):
        return Link(Tie.ASSIGNED, element.end(), in_element=True)
    if assigns := _ASSIGNS.match(text, name.stop):
        return Link(_tie_of_sign(text, name, before, assigns["sign"]), assigns.end())
    if call := _CALL.match(text, name.stop):
        return Link(Tie.BESIDE if name.text.startswith("get") else Tie.LABELLED, call.end())
    item = _NEXT_ITEM.match(text, name.stop)
    if re.search(r"""(?:^|[\s"'\[,=])--?$""", before):  # A flag.
        gap = item or _SPACE.match(text, name.stop)
        return Link(Tie.LABELLED, gap.end()) if gap and text[gap.end() :][:1] != "-" else None
    if item and re.search(r"""["'(\[{](?:\w+:)*$""", before):
        pair = re.search(r"""[(\[{] ?(?:[bu]?["'])?(?:\w+:)*$""", before)
        is_pair = pair and _LAST_ITEM.match(text, item.end())
        return Link(Tie.LABELLED if is_pair else Tie.BESIDE, item.end())
    return None


def _tie_of_sign(text: str, name: Name, before: str, sign: str) -> Tie:
    if before.endswith("/"):  # The last part of a path, or else a URL's user.
        return Tie.LABELLED if before.endswith("://") or sign == "=" else Tie.BESIDE
    if sign in ("|", "│", "->", "→", "==", "===", "to"):
        return Tie.BESIDE
    if sign not in (":", "："):
        return Tie.ASSIGNED
    if text[name.stop] in "\"'":  # A member, unless it is: cannot read "password": REASON
        return Tie.LABELLED if re.search(r"[a-z] .$", before) else Tie.ASSIGNED
    if name.text == "pass" and re.search(r"[a-z] $", before):
        return Tie.BESIDE  # compiler pass: NAME
    return Tie.ASSIGNED if name.is_identifier or _OPENS_ITEM.search(before) else Tie.LABELLED


def _sibling(text: str, name: Name, before_label: str) -> Iterator[Link]:
    """One member holds the name and another the value, as in a Kubernetes env list."""
    if after := _VALUE_AFTER.match(text, name.stop):
        yield Link(Tie.ASSIGNED, after.end(), after[0].endswith(">") and "<" in after[0])
    elif element := _NAMED_ELEMENT.match(text, name.stop):
        yield Link(Tie.ASSIGNED, element.end(), in_element=True)
    elif part := _FORM_PART.match(text, name.stop):
        yield Link(Tie.ASSIGNED, part.end())
    elif earlier := _VALUE_BEFORE.search(before_label):
        yield Link(Tie.ASSIGNED, max(name.start - LOOK_BACK, 0) + earlier.end("label"))


def _in_prose(text: str, name: Name, before: str) -> Link | None:
    verb = _VERB.match(text, name.stop)
    if not (gap := verb or _SPACE.match(text, name.stop)):
        return None
    last = _ENDS_LINE.match(text, gap.end())
    quoted = text.startswith(("'", '"'), gap.end())
    is_directive = name.is_identifier and name.text.islower()  # requirepass VALUE
    if name.sound == Sound.PASSWORD:
        alone = (last and (verb or is_directive)) or (is_directive and name.text.isalpha())
        firm = bool(quoted or alone or _USER_BEFORE.search(before))
    else:
        firm = quoted and name.is_identifier
    padded = last and not verb and gap[0] != " "
    return Link(Tie.LABELLED if firm or padded else Tie.BESIDE, gap.end())


def _further_on(text: str, name: Name) -> Iterator[Link]:
    """Whatever lies between, a word nearby that is plainly random is the name's value."""
    if below := _ON_NEXT_LINE.match(text, name.stop):
        yield Link(Tie.DISTANT, below.end())
    stop = name.stop + len(text[name.stop : name.stop + NEAR_CHARS].partition("\n")[0])
    for token in _TOKEN_START.finditer(text, name.stop, stop + 8):
        if token.start() < stop and not _OWN_LABEL.search(text, name.stop, token.start()):
            yield Link(Tie.DISTANT, token.start())
