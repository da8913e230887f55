"""Finds where a value starts and ends, inside whatever is wrapped around it."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from logscout.secrets.escapes import Unescaped

_QUOTES = {'"': '"', "'": "'", "`": "`", "「": "」", "『": "』", "【": "】", "“": "”", "‘": "’"}
_OPENING = "[" + "".join(_QUOTES) + "]"
_WRAPPER = re.compile(
    rf"""(?x)
      [ \t\u3000\xa0]+ | \+(?=["'\[]) | <!\[CDATA\[
    | (?:Some|Just|Ok|Optional|Secret\w*|Sensitive\w*)[(\[](?![*)\]])
    | (?![\w.:]*(?i:get|env|read|load|fetch|input|require|prompt|pop|lookup))
      [A-Za-z][\w.:]{{1,40}}\ ?\((?=[bu]?["'])                      # String("x")
    | [\w.]+\{{(?:String|[Vv]alue):(?=\ ?")                          # sql.NullString{{String:"x"}}
    | \((?:sensitive(?:\ value)?)\)\ ->                             # Terraform's old value
    | string\(\d+\)(?=\ ") | \(\*?string\)(?:\ ?\(len=\d+\))? | s:\d+:(?=")   # PHP's and Go's dumps
    | (?:\[\]string\{{|\[\s*|\(|<<|[burfLNE@]|\$)(?=[bu]?{_OPENING})
    | (?i:bearer|basic|token|negotiate|ntlm|api-?key|bot|ssws|splunk|key)\ (?=[\w+/=.~*-]{{3}})
      (?![a-z]+\b(?![=.~+/-]))
    """
)
# YAML's | and >, or nothing at all, and then a value on the lines below.
_BELOW = re.compile(r"(?P<block>[|>][-+]?)?[ \t]*\\?\r?\n(?P<indent>[ \t]*)(?:- )?")
_BRACKETED = re.compile(r"\[(?!redacted)([^\s\[\]]+(?: [^\s\[\]]+){0,3})\](?![^\s,;)}\]\"'.])")
_CDATA = re.compile(r"(?s).{0,5000}?(?=\]\]>)")
_ELEMENT_TEXT = re.compile(r"[^<]{0,5000}(?=</)")
_BRACED = re.compile(r"\{([^{}]+)\}(?=;|$)")  # ODBC's quotes
_BARE_END = re.compile(
    r"""(?x) \s | </ | [\u3000-\u9fff\uff00-\uffef␍]
    | ["'](?=[\s,;:)}\]>/]|$)               # the end of a string that holds the name too
    | [&;,](?=\ ?["']?[A-Za-z_][\w.\[\] -]{0,40}["']?=[^=]|["'][\w-]+["']:)   # the next pair
    """
)
_NEXT_IN_LIST = re.compile(r"""\s*(?:,|->|=>)\s*[bu]?(?=["'])""")
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}


class Ending(Enum):
    """What ends a value that has no quotes."""

    USUAL = _BARE_END
    QUERY = re.compile(r"""[\s&"'<>]""")
    COOKIES = re.compile(r"""(?<!;)\s|(?<!=)["'](?=[\s,)}\]]|$)""")
    SETTING = re.compile(r"""[;\n]|["'](?=[\s,)}\]]|$)""")  # Server=db;Password=two words;


class Value(NamedTuple):
    start: int
    stop: int
    quoted: bool = False
    listed: bool = False  # More items of a list may follow.
    below: bool = False  # It stands under its name, with nothing to say that it belongs to it.


def value_at(view: Unescaped, at: int, in_element: bool, ending: Ending) -> Value:
    text, sign_at, below, listed = view.text, at - 1, False, False
    while True:
        if wrapper := _WRAPPER.match(text, at):
            at, listed = wrapper.end(), listed or wrapper[0][0] in "[("
        elif not below and (lines := _BELOW.match(text, at)):
            if lines["block"]:
                return Value(lines.end(), _block_end(text, lines.end(), lines["indent"]), True)
            at, below = lines.end(), True
        else:
            break
    content = _CDATA if text.endswith("CDATA[", 0, at) else _ELEMENT_TEXT
    if in_element and (inside := content.match(text, at)):
        return Value(at, at + len(inside[0].rstrip()), True)
    below |= in_element  # With no closing tag, it may be no element: "AUTH <password> called".
    if text[at : at + 1] in _QUOTES:
        return Value(at + 1, _quote_end(view, at), True, listed, below)
    if ending == Ending.SETTING and (braced := _BRACED.match(text, at)):
        return Value(*braced.span(1), True)
    if bracketed := _BRACKETED.match(text, at):
        scheme = _WRAPPER.match(text, at + 1)
        return Value(scheme.end() if scheme else at + 1, bracketed.end(1), True, False, below)
    return Value(at, _bare_end(view, at, sign_at, ending), below=below)


def further_items(view: Unescaped, value: Value) -> list[Value]:
    """The rest of ["a", "b"], and what a plan changes it to in "a" -> "b"."""
    items, stop = [], value.stop
    while value.quoted and (gap := _NEXT_IN_LIST.match(view.text, stop + 1)):
        if not value.listed and "->" not in gap[0]:
            break
        stop = _quote_end(view, gap.end())
        items.append(Value(gap.end() + 1, stop, True))
    return items


def _quote_end(view: Unescaped, opening: int) -> int:
    """A quote that is escaped more deeply than the opening one is part of the value."""
    text, depth = view.text, len(view.spelling(opening))
    closing, at = _QUOTES[text[opening]], opening
    while mark := re.compile(f"[{closing}\n]").search(text, at + 1):
        spelled = view.spelling(at := mark.start())
        if mark[0] == "\n":
            if spelled == "\n":  # The quote was never closed.
                return at
            continue
        # An even run of backslashes ends the value, and does not escape the quote.
        unescaped = spelled[0] == "\\" and spelled[-1] == closing and len(spelled) % 2
        if (len(spelled) <= depth or unescaped) and not text[at + 1 : at + 2].isalnum():
            return at
        if len(spelled) <= depth and (at == opening + 1 or closing not in "\"'"):
            return at
    return len(text)


def _bare_end(view: Unescaped, start: int, sign_at: int, ending: Ending) -> int:
    text, stop = view.text, len(view.text)
    for end in ending.value.finditer(text, start):
        if not _is_escaped_inside(view, end.start(), sign_at):
            stop = end.start()
            break
    while stop > start:
        last, value = text[stop - 1], text[start:stop]
        if not (last in ",;.\"'" or value.count(last) > value.count(_CLOSERS.get(last, last))):
            break
        stop -= 1
    return stop


def _is_escaped_inside(view: Unescaped, index: int, sign_at: int) -> bool:
    """The %20 of password=a%20b ends nothing, but that of password%3Da%20b does."""
    spelled = view.spelling(index)
    if len(spelled) == 1:
        return False
    if spelled[0] == "%":
        return len(spelled) > len(view.spelling(sign_at))
    # With no string around it, the \n of a\nb is two characters of a password.
    return spelled[0] == "\\" and '"' not in view.text[:index] and "'" not in view.text[:index]


def _block_end(text: str, start: int, indent: str) -> int:
    lines = re.compile(rf"[^\n]*(?:\n{indent}[^\n]*)*" if indent else r"[^\n]*").match(text, start)
    block = lines[0] if lines else ""
    # The block may lie inside a JSON string, whose end is not the block's.
    return start + len(re.split(r'"\s*[,}]', block)[0].rstrip())
