"""Blanks the body of a private key that spans lines, where no one line shows what it is."""

from __future__ import annotations

import itertools
import re

from logscout.parse.lines import LineReader

HIDDEN = b"[redacted-private-key]"
KEY_WORDS = b"PRIVATE KEY"
MAX_KEY_LINES = 400  # Enough for a 16,384-bit key with other writers' lines in between.
_MARKER = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----")
_BODY = re.compile(rb"[A-Za-z0-9+/=]{2,}")
_LONG_RUN = re.compile(rb"(?:[A-Za-z0-9+/=]|\\/){60,}|[A-Za-z0-9+/]{2,}={1,2}(?![\w\"'])")


def hide_private_keys(data: bytes, reader: LineReader) -> bytes:
    if KEY_WORDS not in data:
        return data
    lines = data.split(b"\n")
    marks = [
        (index, word == b"BEGIN")
        for index, line in enumerate(lines)
        if KEY_WORDS in line
        for word in _MARKER.findall(line)
    ]
    bounds = [(-1, False), *marks, (len(lines), True)]
    for (above, opened), (below, opens) in itertools.pairwise(bounds):
        # Either marker is enough: a rotated file can start or end inside a key.
        if opened:
            _hide_body(lines, above + 1, min(below, above + MAX_KEY_LINES), reader)
        elif not opens:
            _hide_body(lines, max(above + 1, below - MAX_KEY_LINES), below, reader)
    return b"\n".join(lines)


def _hide_body(lines: list[bytes], start: int, stop: int, reader: LineReader) -> None:
    for index in range(start, stop):
        line = lines[index]
        body = reader.read(line.decode(errors="replace")).message.strip().encode(errors="replace")
        if _BODY.fullmatch(body):
            above, found, below = line.rpartition(body)
            # Where JSON escapes hide the text, the whole line goes.
            lines[index] = above + HIDDEN + below if found else HIDDEN
        else:
            lines[index] = _LONG_RUN.sub(HIDDEN, line)
