"""Text with its escapes undone, and the way back to where each character was written."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from urllib.parse import unquote

Span = tuple[int, int]

MAX_LAYERS = 5
RETURN_MARK = "␍"  # Shows a carriage return inside a message, where it is often the very fault.
# What follows the escape character in a code for colour, for a title or for a character set.
TERMINAL_CODE = r"(?:\[[0-9;:?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([AB0])"
# Control codes, and the invisible characters that reorder or hide text. Not tab or line endings.
INVISIBLE = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_ESCAPE = re.compile(
    rf"""(?P<nothing>(?:\x1b|\^\[|\\e|\\033|\#033){TERMINAL_CODE}|{INVISIBLE})
      | (?P<bytes>\\x[eE][0-9a-fA-F](?:\\x[89abAB][0-9a-fA-F]){{2}})
      | \\(?:u(?P<code>[0-9a-fA-F]{{4}})|x(?P<code2>[0-7][0-9a-fA-F]))
      | \\(?P<letter>[\\"'/nr]|t(?!oken))
      | (?P<percent>%[0-7][0-9a-fA-F]|%[eE][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){{2}})
      | (?P<entity>&(?:quot|apos|amp|lt|gt|nbsp|\#\d{{2,5}}|\#x[0-9a-fA-F]{{2,4}});)
      | \#0(?P<octal>1[125])  # rsyslog's tab and line endings
    """,
    re.VERBOSE,
)
# A CSV cell doubles its double quotes, and an SQL string its single ones.
_DOUBLED = re.compile(r"""(["'])\1[\w-]+\1\1""")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}


class Unescaped:
    def __init__(self, written: str) -> None:
        self.written = self.text = written
        self._starts: Sequence[int] = range(len(written))
        self._stops: Sequence[int] = range(1, len(written) + 1)
        for _ in range(MAX_LAYERS):
            if not (_may_hold_escapes(self.text) and self._undo(_ESCAPE)):
                break
        if ('""' in self.text or "''" in self.text) and (doubled := _DOUBLED.search(self.text)):
            self._undo(re.compile(f"{doubled[1]}(?P<letter>{doubled[1]})"))

    def written_span(self, start: int, stop: int) -> Span:
        return self._starts[start], self._stops[stop - 1]

    def spelling(self, index: int) -> str:
        """How one character was written: `"` may have been `\\"` or `%22`."""
        return self.written[self._starts[index] : self._stops[index]]

    def _undo(self, escapes: re.Pattern[str]) -> bool:
        parts: list[str] = []
        starts: list[int] = []
        stops: list[int] = []
        done = 0
        for escape in escapes.finditer(self.text):
            start, stop = escape.span()
            meant = _meaning(escape)
            parts += [self.text[done:start], meant]
            starts += self._starts[done:start]
            stops += self._stops[done:start]
            starts += [self._starts[start]] * len(meant)
            stops += [self._stops[stop - 1]] * len(meant)
            done = stop
        if done:
            self.text = "".join([*parts, self.text[done:]])
            self._starts = [*starts, *self._starts[done:]]
            self._stops = [*stops, *self._stops[done:]]
        return bool(done)


def _may_hold_escapes(text: str) -> bool:
    marked = "\\" in text or "%" in text or "&" in text or "#0" in text or "^[" in text
    return marked or not text.isprintable()


def _meaning(escape: re.Match[str]) -> str:
    kind = escape.lastgroup or ""
    text = escape[kind]
    match kind:
        case "letter":
            return _LETTERS.get(text, text)
        case "code" | "code2":
            return chr(int(text, 16))
        case "octal":
            return chr(int(text, 8))
        case "percent" | "bytes":
            return unquote(text.replace("\\x", "%"))
        case "entity":
            return html.unescape(text)
    return ""
