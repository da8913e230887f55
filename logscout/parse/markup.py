"""Takes a record in XML apart, as Windows, java.util.logging and log4j write them."""

from __future__ import annotations

import html
import re

from logscout.parse.members import Members
from logscout.parse.spans import decoded_from, group, joined, stripped

ELEMENTS = r"Event|record|log4j:event|LogEntry|E2ETraceEvent|msg"
# An XML parser would not say where in the line each text lies.
_PIECE = re.compile(
    r"""<!\[CDATA\[(?P<data>.*?)\]\]>
      | <(?P<closes>/)? (?:\w+:)?(?P<name>[\w.-]+) (?P<attributes>[^<>]*?) (?P<empty>/)?>
      | (?P<text>[^<]+)""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w.-]+)=(?:"([^"]*)"|'([^']*)')""")
_ENTITY = re.compile(r"&(?:#\d+|#x[0-9a-fA-F]+|lt|gt|amp|quot|apos);")
_RECORD = re.compile(rf"<({ELEMENTS})[\s>].*</\1>\s*", re.DOTALL)


def xml_members(text: str) -> Members | None:
    """A name is a path below the record's element, in which <Data Name="x"> is x."""
    if not _RECORD.fullmatch(text):
        return None
    members: dict[str, list[str]] = {}
    path: list[str] = []
    for piece in _PIECE.finditer(text):
        if piece["closes"]:
            path = path[:-1]
        elif piece["name"]:
            name, attributes = group(text, piece, "name"), _attributes(text, piece)
            path.append(attributes.pop("Name", name) if name == "Data" else name)
            for key, value in attributes.items():
                members.setdefault(joined([*path[1:], key], "."), [value])
            path = path[:-1] if piece["empty"] else path
        elif value := stripped(group(text, piece, "data") or _plain(group(text, piece, "text"))):
            members.setdefault(joined(path[1:], ".") or "text", []).append(value)
    return [(name, joined(values, " ")) for name, values in members.items()]


def _attributes(text: str, piece: re.Match[str]) -> dict[str, str]:
    return {
        group(text, one, 1): _plain(group(text, one, one.lastindex or 0))
        for one in _ATTRIBUTE.finditer(text, *piece.span("attributes"))
        if one[1] != "xmlns"
    }


def _plain(written: str) -> str:
    if "&" not in written:
        return written
    return decoded_from(written, _ENTITY.sub(lambda one: html.unescape(one[0]), written), _ENTITY)
