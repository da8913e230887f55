"""What must be known about a file before any one of its lines can be read."""

from __future__ import annotations

import re
from dataclasses import dataclass

from logscout.parse.members import names, plain_name, split_row
from logscout.parse.stamps import day_comes_first
from logscout.secrets.names import Sound, sound_of

HEADER_WITHIN_ROWS = 12
_POSTGRES_ROW = re.compile(
    r'\d{4}-\d\d-\d\d [\d:.]+ \S+,(?:"[^"]*")?,(?:"[^"]*")?,\d+,.*,[A-Z]{3,7}\d?,\w{5},'
)
_PRETTY_START = re.compile(r"\s*(?:\[\s*)?\{[ \t\r]*\n|\s*\[[ \t\r]*\n\s*\{")
_CRI = re.compile(r"\d[Z\d] std(?:out|err) [FP] ")
_JSON_FILE = re.compile(r'\\n", ?"stream": ?"std')
_BATCH = re.compile(
    r'\s*(?:\[[\s\[]*\{\s*"|\{\s*"resourceLogs"'
    r'|\{.{0,600}?"(?i:events|logEvents|records|entries|logs|results|hits)": ?\[[\s\[]*\{)'
)


@dataclass(frozen=True)
class Layout:
    delimiter: str = ""  # Set for a table.
    columns: tuple[str, ...] = ()
    header_line: int = 0  # The title rows and the header end on this line.
    indent: str | None = None  # Of the braces around each record of a pretty-printed document.
    brackets: str = "{}"  # Around each of those records.
    batched: bool = False  # One line holds many records.
    runtime: str = ""  # "cri", "json-file" or "driver": how a long line comes in pieces.
    day_first: bool | None = None


def sniff(sample: str, date_order: str | None) -> Layout:
    day_first = date_order == "dmy" if date_order else day_comes_first(sample)
    if _PRETTY_START.match(sample):
        # CloudWatch Insights writes a record as a list of fields and values.
        brackets = "[]" if '"field":' in sample[:600] else "{}"
        indent = _record_indent(sample, brackets)
        return Layout(indent=indent, brackets=brackets, batched=True, day_first=day_first)
    if _POSTGRES_ROW.match(sample):
        return Layout(",", tuple(names("postgres_csv")), 0, day_first=day_first)
    rows = sample[:4096].split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS]
    for number, row in enumerate(rows, start=1):
        if row[:1].isdigit() or row.startswith("{"):
            continue
        for delimiter in ",;\t|":
            if delimiter in row and (columns := _header(row, delimiter, number == 1)):
                return Layout(delimiter, columns, number, day_first=day_first)
    batched = any(map(_BATCH.match, sample.split("\n", 3)[:3]))
    return Layout(batched=batched, runtime=_runtime(sample), day_first=day_first)


def _runtime(sample: str) -> str:
    if " std" in sample and _CRI.search(sample, 0, 4096):
        return "cri"
    if '"log"' in sample and _JSON_FILE.search(sample):
        return "json-file"
    return "driver" if '"CONTAINER_' in sample or '"container_id"' in sample else ""


def _header(row: str, delimiter: str, is_first: bool) -> tuple[str, ...]:
    cells = tuple(cell.strip() for cell in split_row(row.rstrip("\r"), delimiter))
    if any(len(cell) > 60 or cell[:1].isdigit() for cell in cells):
        return ()
    plain = set(map(plain_name, cells))
    roles = [role for role in ("message", "time", "level", "route") if plain & set(names(role))]
    # A table of accounts is no log, but only its header tells that a column is secret.
    accounts = all(re.fullmatch(r"[\w ]+", cell) and cell.count(" ") < 2 for cell in cells) and any(
        (sound_of(cell.replace(" ", "_")) or 0) >= Sound.TOKEN for cell in cells
    )
    return cells if len(roles) >= 2 or (accounts and is_first) else ()


def _record_indent(sample: str, brackets: str) -> str | None:
    """The indent of the brace that opens the first object with a time or a message in it."""
    wanted = {*names("time"), *names("message"), "field"}
    braces: list[str] = []
    for line in sample.split("\n"):
        text = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        if text in (brackets[0], "[{"):
            braces.append(indent)
        elif braces and plain_name(text.partition('":')[0]) in wanted:
            return next((brace for brace in reversed(braces) if len(brace) < len(indent)), None)
    return None
