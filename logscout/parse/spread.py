"""Hides a secret that is spread over lines, where its own line does not show what it is.

That is the body of a private key, and a value on the lines below its name.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable
from dataclasses import replace

from logscout.parse.lines import LineReader
from logscout.parse.page import Page
from logscout.secrets.escapes import Unescaped
from logscout.secrets.find import find_secrets
from logscout.secrets.words import any_of

# Gives the lines that match `spread_mark`. A caller that has polars can find them in bulk.
Finder = Callable[[bytes], list[int]]

HIDDEN_KEY = b"[redacted-private-key]"
HIDDEN_VALUE = "[redacted-secret]"
# Enough for a 16,384-bit key with other writers' lines in between.
MAX_SPREAD_LINES = 400
LINES_BELOW_NAME = 6
_KEY_MARKER = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----")
_BODY = re.compile(rb"[A-Za-z0-9+/=]{2,}")
_LONG_RUN = re.compile(rb"(?:[A-Za-z0-9+/=]|\\/){60,}|[A-Za-z0-9+/]{2,}={1,2}(?![\w\"'])")


@functools.cache
def spread_mark() -> str:
    """Matches a key's marker, and a secret's name with no value after it. For `re` and polars."""
    name = f"(?:{any_of('password')}|{any_of('token')}|[_.-]key|api.?key)[a-z0-9_.-]{{0,40}}"
    a_quote = r"""(?:\\*["']|\\+x22|\\+u002[27]|&quot;|&#x27;|&#3[49];)"""
    quote = f"{a_quote}?"
    end = r"""[ \t]*(?:$|\\+[rn]|\\*"\s*(?:[,}]|$))"""
    lt, gt = r"(?:<|\\u003c|&lt;)", r"(?:>|\\u003e|&gt;)"
    before, sign = r"[a-z0-9_./-]{0,80}", f"(?::|=|={gt}|：|＝)"
    forms = (
        rf"{name}{quote}\]? *{sign} *(?:(?:\||{gt})[-+]?|[a-z]*[\[({{]|\\+)?",  # password: |
        rf"(?:name|key){quote} *{sign} *{quote}{before}{name}{quote},?",  # - name: DB_PASSWORD
        f"{a_quote}{before}{name}{a_quote},",  # 'X-Auth-Token',
        rf"variable {a_quote}{before}{name}{a_quote} \{{",  # Terraform
        rf"^[a-z0-9_.]{{0,60}}{name}",  # A field's name, above pydantic's complaint about it.
        r"password [a-z ]{1,60}:",  # Use this password to log in:
        rf"--{before}{name}{quote}(?:,| \\+)?",  # --password \
        rf"{lt}(?:[a-z]+:)?{before}{name}(?: [^<>]*)?{gt}",  # <password>
        rf"{gt}{before}{name}{lt}/(?:name|key){gt}",  # <key>password</key>
    )
    return rf"PRIVATE KEY|(?i:{'|'.join(forms)}){end}"


def _is_marked(line: bytes) -> bool:
    lowered = line.lower()
    return any(map(lowered.__contains__, mark_stems())) and bool(
        _mark().search(line.decode(errors="replace"))
    )


def _marked_lines(data: bytes) -> list[int]:
    return [index for index, line in enumerate(data.split(b"\n")) if _is_marked(line)]


def safe_window(
    page: Page, wanted: range, reader: LineReader, find: Finder = _marked_lines
) -> Page:
    """Some of a page's records, hidden in the light of the lines around them."""
    top = max(wanted.start - MAX_SPREAD_LINES, 0)
    around = page.window(range(top, min(wanted.stop + MAX_SPREAD_LINES, len(page))))
    hidden = replace(around, data=hide_spread_secrets(around.data, reader, find))
    return hidden.window(range(wanted.start - top, wanted.stop - top))


def hide_spread_secrets(data: bytes, reader: LineReader, find: Finder = _marked_lines) -> bytes:
    if not (marked := find(data)):
        return data
    lines = data.split(b"\n")
    _hide_keys(lines, marked, reader)
    for index in marked:
        _hide_below(lines, index, reader)
    return b"\n".join(lines)


def hide_within(line: str, secret: str, placeholder: str) -> str:
    """Where the line spells the secret in a way that cannot be traced, all of it goes."""
    if secret in line:
        return line.replace(secret, placeholder)
    view, wanted = Unescaped(line), Unescaped(secret).text
    if not wanted or (at := view.text.find(wanted)) < 0:
        return placeholder
    return line.replace(line[slice(*view.written_span(at, at + len(wanted)))], placeholder)


def _hide_below(lines: list[bytes], index: int, reader: LineReader) -> None:
    """Put one writer's messages together again, and look for secrets in that text."""
    for count in (LINES_BELOW_NAME, MAX_SPREAD_LINES // 4):
        messages = _messages_from(lines, index, count, reader)
        text = "\n".join(messages.values())
        spread = [s for s in find_secrets(text, reader.rules) if s.stop > len(messages[index])]
        if not spread or spread[-1].stop < len(text.rstrip()):
            break
    offset = 0
    for at, message in messages.items():
        inside = [message[max(a - offset, 0) : max(b - offset, 0)].strip() for a, b, _ in spread]
        if at > index and any(inside):
            # What the line gives away by itself is left for a numbered placeholder.
            own = {message[a:b] for a, b, _ in find_secrets(message, reader.rules)}
            line = lines[at].decode(errors="replace")
            for secret in inside:
                if secret and secret not in own and not secret.startswith("[redacted"):
                    line = hide_within(line, secret, HIDDEN_VALUE)
            lines[at] = line.encode(errors="replace")
        offset += len(message) + 1


def _messages_from(
    lines: list[bytes], index: int, count: int, reader: LineReader
) -> dict[int, str]:
    first = reader.read(lines[index].decode(errors="replace"))
    messages = {index: first.message or first.text}
    for at in range(index + 1, min(index + 4 * count, len(lines))):
        record = reader.read(lines[at].decode(errors="replace"))
        if record.streams in (first.streams, ()):
            messages[at] = record.header_indent() + record.message
        if len(messages) > count:
            break
    return messages


def _hide_keys(lines: list[bytes], marked: list[int], reader: LineReader) -> None:
    marks = [(at, word == b"BEGIN") for at in marked for word in _KEY_MARKER.findall(lines[at])]
    bounds = [(-1, False), *marks, (len(lines), True)]
    for (above, opened), (below, opens) in itertools.pairwise(bounds):
        # Either marker is enough: a rotated file can start or end inside a key.
        if opened:
            _hide_body(lines, above + 1, min(below, above + MAX_SPREAD_LINES), reader)
        elif not opens:
            _hide_body(lines, max(above + 1, below - MAX_SPREAD_LINES), below, reader)


def _hide_body(lines: list[bytes], start: int, stop: int, reader: LineReader) -> None:
    for index in range(start, stop):
        line = lines[index].decode(errors="replace")
        body = reader.read(line).message.strip()
        if _BODY.fullmatch(body.encode(errors="replace")):
            lines[index] = hide_within(line, body, HIDDEN_KEY.decode()).encode(errors="replace")
        else:
            lines[index] = _LONG_RUN.sub(HIDDEN_KEY, lines[index])


@functools.cache
def _mark() -> re.Pattern[str]:
    return re.compile(spread_mark())


@functools.cache
def mark_stems() -> tuple[bytes, ...]:
    """The shortest texts of which a marked line must hold one."""
    stems = {"key", *f"{any_of('password')}|{any_of('token')}".split("|")}
    return tuple(s.encode() for s in stems if not any(other in s for other in stems - {s}))
