"""Joins the lines of a record that has several: in JSON, XML, a list or a slow-query log."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator

from logscout.parse.layout import HEADER_ALONE, LABELLED
from logscout.parse.lines import CELL_NEWLINE
from logscout.parse.members import names, plain_name
from logscout.parse.pieces import Numbered

MAX_LINES = 1000
NEWLINE = CELL_NEWLINE.encode()
# A line that opens an object and does not close it.
OPEN_OBJECT = re.compile(rb'\n\{ ?"[^\n]*+(?<!\})(?<!\} )\n')
_JSON = json.JSONDecoder(strict=False)
_JSON_FURNITURE = re.compile(rb'\s*(?:[{}\[\],\s]*$|"[^"]*" ?:)')
_MESSAGE_KEY = re.compile(
    rb'(?i)\s*"(?:message|msg|textPayload|body|log|@message)"|\s*"value": (?!"\d{4}-)'
)
_FRAME = re.compile(rb"(\d{1,6}) (?=<\d{1,3}>)")
_ONLY_TAGS = re.compile(rb"(?:\s*<[^<>]*>)*\s*")
_HEADER_ALONE = re.compile(HEADER_ALONE.encode())
_ITEM_TITLE = re.compile(r"\w+\[\d+\]:?")
_SLOW_FIGURE = re.compile(r"(\w+): (?! )(\S+)")
_SLOW_PREAMBLE = re.compile(rb"(?i)use \S+;$|SET (?:\w+=\d+,)*timestamp=(\d+(?:\.\d+)?);$")
_SLOW_BANNER = re.compile(rb"\S+, Version: |Tcp port: |Time\s+Id\s+Command")


def join_objects(lines: list[bytes], indent: bytes, brackets: bytes) -> list[Numbered]:
    """Join each record of a pretty-printed document, citing the line that holds its message."""
    opening, closing = brackets[:1], brackets[1:]
    records: list[Numbered] = []
    start = None
    for index, line in enumerate(lines):
        rest = line.removeprefix(indent).rstrip() if line.startswith(indent) else b""
        if start is not None and rest[:1] == closing:
            inside = range(start + 1, index)
            cited = next((at for at in inside if _MESSAGE_KEY.match(lines[at])), start)
            records.append(
                (cited, b"".join([opening, *(lines[at].strip() for at in inside), closing]))
            )
            start = None
        if rest in (opening, b"[{", b"}, {", b"},{", b",{", b", {"):
            start = index
        elif start is None and not _JSON_FURNITURE.match(line):
            records.append((index, line))  # Plain lines between the records.
    if start is not None:  # Cut short, but what there is of it is kept.
        records.append((start, b" ".join(line.strip() for line in lines[start:])))
    return records


def join_open_objects(records: list[Numbered]) -> list[Numbered]:
    """Among one-line records, join one that breaks its line, as Elasticsearch does for a trace."""
    joined, at = [], 0
    while at < len(records):
        index, line = records[at]
        taken = _lines_of_object(records, at) if OPEN_OBJECT.match(b"\n%s\n" % line) else 1
        joined.append((index, NEWLINE.join(line for _, line in records[at : at + taken])))
        at += taken
    return joined


def _lines_of_object(records: list[Numbered], start: int) -> int:
    lines = [records[start][1]]
    for at in range(start + 1, min(start + MAX_LINES, len(records))):
        if (line := records[at][1]).startswith(b'{"'):
            break
        lines.append(line)
        if line.rstrip().endswith(b"}"):
            try:
                _JSON.decode(b"\n".join(lines).decode(errors="replace"))
            except (ValueError, RecursionError):
                continue
            return len(lines)
    return 1


def join_elements(data: bytes, element: str) -> list[Numbered]:
    """Each element of that name, however it is laid out, and any text between them."""
    records: list[Numbered] = []
    done = index = 0
    for start, stop in (*_elements_in(data, element.encode()), (len(data), len(data))):
        between = data[done:start].split(b"\n")
        records += [(index + n, line) for n, line in enumerate(between) if not _is_markup(line)]
        index += len(between) - 1
        if start < stop:
            records.append((index, data[start:stop].replace(b"\n", NEWLINE)))
        done, index = stop, index + data.count(b"\n", start, stop)
    return records


def _elements_in(data: bytes, name: bytes) -> Iterator[tuple[int, int]]:
    start = None
    for tag in re.finditer(rb"<%s[\s>]|(</%s>)" % (name, name), data):
        if tag[1] and start is not None:
            yield start, tag.end()
        start = None if tag[1] else tag.start()


def _is_markup(line: bytes) -> bool:
    return bool(_ONLY_TAGS.fullmatch(line))


def join_headers(lines: list[bytes]) -> list[Numbered]:
    """As java.util.logging writes them. A record is cited at its message."""
    records: list[Numbered] = []
    waiting = False
    for index, line in enumerate(lines):
        header = records.pop()[1].rstrip() + b" " if waiting else b""
        records.append((index, header + line))
        waiting = not waiting and bool(_HEADER_ALONE.fullmatch(line))
    return records


def join_labelled(lines: list[bytes], opener: str) -> list[Numbered]:
    """Each list of "Name: value" as one JSON record, cited at its message."""
    texts = [line.decode(errors="replace").rstrip() for line in lines]
    labels = list(map(LABELLED.match, texts))
    starts = [at for at, label in enumerate(labels) if label and label["name"] == opener]
    above = range(starts[0] if starts else len(lines))
    records = [(at, lines[at]) for at in above if not _ITEM_TITLE.fullmatch(texts[at])]
    for start, stop in itertools.pairwise([*starts, len(lines)]):
        members: dict[str, list[tuple[int, str]]] = {}
        for at in range(start, stop):
            if (label := labels[at]) and label["name"] not in members:
                value = members[label["name"]] = [(at, label["value"])]
            elif not _ITEM_TITLE.fullmatch(texts[at]):
                value.append((at, texts[at]))
        said = (members[name] for name in members if plain_name(name) in names("message"))
        cited = next((at for value in said for at, text in value if text), start)
        record = {name: "\n".join(t for _, t in value).strip() for name, value in members.items()}
        records.append((cited, json.dumps(record, ensure_ascii=False).encode()))
    return records


def join_slow_queries(lines: list[bytes]) -> list[Numbered]:
    """Each entry of MySQL's slow log as one JSON record, cited at its query."""
    records: list[Numbered] = []
    entry: dict[str, str] = {}
    query: list[Numbered] = []
    for index, line in enumerate([*lines, b"# Time: "]):
        if query and line.startswith((b"# Time: ", b"# User@Host: ")):
            records += _slow_query(entry, query)
            entry, query = {}, []
        if line.startswith(b"# Time: "):
            entry = {"time": line[8:].decode(errors="replace").strip()}
        elif line.startswith(b"# ") and not query and not line.startswith(b"# administrator"):
            figures = line.decode(errors="replace").replace("User@Host", "user")
            entry |= _SLOW_FIGURE.findall(figures)
        elif not query and (preamble := _SLOW_PREAMBLE.match(line)):
            # Older servers write "# Time:" once a second and with no zone, but this for each query.
            if preamble[1] and "T" not in entry.get("time", ""):
                entry["time"] = preamble[1].decode()
        elif line.strip() and not _SLOW_BANNER.match(line):
            query.append((index, line.strip()))
    return records


def _slow_query(entry: dict[str, str], query: list[Numbered]) -> list[Numbered]:
    if "Query_time" not in entry:
        return query
    text = b" ".join(line for _, line in query).decode(errors="replace")
    record = {"level": "warn", "message": f"slow query: {text}"} | entry
    return [(query[0][0], json.dumps(record, ensure_ascii=False).encode())]


def split_counted(line: bytes) -> list[bytes]:
    """Syslog over TCP puts each message's length before it, and no newline after it."""
    parts, at = [], 0
    while frame := _FRAME.match(line, at):
        end = frame.end() + int(frame[1])
        if not _FRAME.match(line, end):
            break
        parts.append(line[at:end])
        at = end
    return [part for part in (*parts, line[at:]) if part]
