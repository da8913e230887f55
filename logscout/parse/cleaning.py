"""Takes out what was meant for a terminal: colours, and lines that were drawn over."""

from __future__ import annotations

import re

import numpy as np

from logscout.secrets.escapes import RETURN_MARK, TERMINAL_CODE

_CODE = re.compile(rf"\x1b{TERMINAL_CODE}".encode())
# Also as JSON escapes them, and as `cat -v` and some CI exports spell them.
_ESCAPED_COLOUR = re.compile(rb"(?<!\\)\\++u001[bB]\[[0-9;?]*[A-Za-z]")
_CARET_COLOUR = re.compile(rb"\^\[\[[0-9;?]*[A-Za-z]")
_BOM = "\ufeff".encode()

_SECTION_MARK = re.compile(rb"(?:section_(?:start|end):\d+|travis_(?:fold|time)):[^\s]+\r")
_ERASED = re.compile(rb"\r\x1b\[[012]?K|\x1b\[[12]K\r")
_LINE_WITH_RETURN = re.compile(rb"(?m)^[^\r\n]*+\r[^\n]*")
_RUNNER_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\S+Z (?:std(?:out|err) [FP] )?")
_STAMPED = re.compile(rb"\W?(?:\d{4}[-/]\d\d[-/]\d\d.|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d")
_LEVEL_FIRST = re.compile(rb"\W?(?i:error|fatal|panic|warn(?:ing)?|traceback)\b")
TROUBLE = re.compile(
    rb"(?i)(?<![\w/.-])(?<!0 )(?:errors?|fail\w*|fatal|panic|denied|refused|cannot|could not"
    rb"|warn\w*)"
    rb"(?![\w/-]|\.\w|[=:] ?0)|exception\b"
)
_PROGRESS = re.compile(
    rb"\d ?%|\d ?/ ?\d|[#=.>-]{3}|B/s|ETA|--:--|\xe2[\x94-\x97\xa0-\xa3]"  # bars and boxes
    rb"|(?:^| )[-\\|/] *$|^[-\\|/] "  # a spinner
)
_WORD = re.compile(rb"[A-Za-z]{3}")
_VARYING = re.compile(rb"[^A-Za-z]+")


def clean(data: bytes, may_part: bool = True) -> bytes:
    """Every newline stays. With `may_part`, a carriage return that is left parts two records."""
    if b"\0" in data:
        data = data.translate(None, b"\0")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if b"\x1b" in data:
        data = _CODE.sub(b"", _ERASED.sub(b"\r\r", data) if b"\r" in data else data)
    if b"\\" in data and _holds_pair(data, b"\\u"):
        data = _ESCAPED_COLOUR.sub(b"", data)
    if b"^" in data and _holds_pair(data, b"^["):
        data = _CARET_COLOUR.sub(b"", data)
    if _BOM[:1] in data:
        data = data.replace(_BOM, b"")
    if b"\r" in data:
        data = _SECTION_MARK.sub(b"", data)
        data = _LINE_WITH_RETURN.sub(lambda line: _settle(line[0], may_part), data)
    return data


def _settle(line: bytes, may_part: bool) -> bytes:
    """Drop each drawing of a progress bar but the last, and nothing that a program said."""
    runner = _RUNNER_STAMP.match(line)
    prefix = runner[0] if runner else b""
    drawings = line[len(prefix) :].rstrip(b"\r ").split(b"\r")
    kept: list[bytes] = []
    following, erased = b"", False
    for drawing in reversed(drawings):
        if not drawing.strip():
            erased = True
            continue
        if not (following and _is_drawn_over(drawing, following, erased, len(drawings) > 2)):
            kept.append(drawing)
        following, erased = drawing, False
    settled = [prefix, *kept[-1:]]
    for part in reversed(kept[:-1]):
        apart = may_part and line[:1] != b"{" and (_STAMPED.match(part) or _LEVEL_FIRST.match(part))
        settled += [b"\r" if apart else RETURN_MARK.encode(), part]
    return b"".join(settled)


def _is_drawn_over(drawing: bytes, following: bytes, erased: bool, among_many: bool) -> bool:
    progress = _PROGRESS.search(drawing)
    if _STAMPED.match(drawing) and not progress:
        return False
    if progress and not _WORD.search(drawing):
        return True
    if _VARYING.sub(b"", drawing) == _VARYING.sub(b"", following):
        return bool(progress) or not TROUBLE.search(drawing)
    return not TROUBLE.search(drawing) and (erased or bool(among_many and progress))


def _holds_pair(data: bytes, pair: bytes) -> bool:
    """`pair in data`, several times as fast, and without holding the interpreter's lock."""
    wanted = int.from_bytes(pair, "little")
    halves = (np.frombuffer(data, "<u2", (len(data) - at) // 2, at) for at in (0, 1))
    return any((half == wanted).any() for half in halves)
