"""What must be known about a file before any one of its lines can be read."""

from __future__ import annotations

import functools
import re
from collections import Counter
from dataclasses import dataclass, replace

from logscout.parse.levels import likeliest_scale
from logscout.parse.lookup import roles_by_ending
from logscout.parse.markup import ELEMENTS
from logscout.parse.members import names, plain_name, split_row
from logscout.secrets.names import Sound, sound_of

HEADER_WITHIN_ROWS = 60  # A title, or a legend of codes, may stand above it.
MAX_TITLE_ROWS = 12  # A header that is further down needs a row below it to match.
MAX_TITLES = 3  # Of lines that look like the log's own, or stand outside its margin.
LABELLED = re.compile(r" {0,4}(?P<name>[A-Z][A-Za-z]*(?: [A-Za-z]+){0,2}) *:(?: +|$)(?P<value>.*)")
HEADER_ALONE = r"\S.{0,30}\d:\d\d:\d\d(?: [AP]M)? [\w$]+\.[\w.$]+(?: [\w$<>]+)?\r?"
_HEADER_ALONE = re.compile(HEADER_ALONE)
_LEVEL_FIRST = re.compile(r"\n[A-Z]\w{2,13}: ")
_GAP = re.compile(r"\n\r?\n")
_POSTGRES_ROW = re.compile(
    r'\d{4}-\d\d-\d\d [\d:.]+ \S+,(?:"[^"]*")?,(?:"[^"]*")?,\d+,.*,[A-Z]{3,7}\d?,\w{5},'
)
_PRETTY_START = re.compile(r"\s*(?:\[\s*)?\{[ \t\r]*\n|\s*\[[ \t\r]*\n\s*\{")
_CRI = re.compile(r"\d[Z\d] std(?:out|err) [FP] ")
_JSON_FILE = re.compile(r'\\n", ?"stream": ?"std')
_BATCH = re.compile(
    r"""\s* (?: \[[\s\[]*\{\s*" | \{\s*"resourceLogs"
      | \{.{0,600}? (?: "resultType":\ ?"streams"
        | "(?i:(?:log)?events|records|entries|logs|results?|hits|items|tables|value|data)":
          \ ?\[[\s\[]*\{ ) )""",
    re.VERBOSE,
)
_OWN_RECORD = re.compile(r'\s*\{[^\[]*?"(?:level|msg|message|severity)":')
_XML = re.compile(rf"(?:\s*<[^<>]*>){{0,4}}?\s*<({ELEMENTS})[\s>]")
_SLOW_QUERY = re.compile(r"\n# Query_time: [\d.]+ +Lock_time:")
_COUNTED = re.compile(r"\d{1,6} <\d{1,3}>.*\d <\d{1,3}>")
_DECLARED = re.compile(r"^#[Ff]ields(?:: |\t)(.*?)\r?$", re.MULTILINE)
_DATED = re.compile(
    r"^\[?(?:\d{2,4}[-/.]\w{2,3}[-/.]\d{2,4}|(?:[A-Z][a-z]{2} +){1,2}\d\d?)[T :-]+\d\d?[:.]\d\d",
    re.MULTILINE,
)
_TIMED = re.compile(r".{0,40}?(?:\d:\d\d:\d\d|1\d{9})")


@dataclass(frozen=True)
class Layout:
    delimiter: str = ""  # Set for a table.
    columns: tuple[str, ...] = ()
    header_line: int = 0  # The title rows and the header end on this line.
    commented: bool = False  # Lines that start with # are about the table, as in W3C logs.
    indent: str | None = None  # Of the braces around each record of a pretty-printed document.
    brackets: str = "{}"  # Around each of those records.
    batched: bool = False  # One line holds many records.
    element: str = ""  # The XML element of each record.
    slow_queries: bool = False
    labelled: str = ""  # Each record is lines of "Name: value", and this name opens it.
    header_above: bool = False  # A record's stamp and source stand on the line above its level.
    margin: str = ""  # Every line is indented by this, as in a log that was pasted.
    counted: bool = False  # Each syslog message has its length before it, and no newline after.
    runtime: str = ""  # "cri", "json-file" or "driver": how a long line comes in pieces.
    dated: bool = False  # Its own stamps have a date and open their lines. Others are not times.
    paragraphs: bool = False  # Each record is a stamped line and all down to the next blank one.
    date_order: str | None = None
    scale: str | None = None  # Of its level numbers, if not the usual one.


def sniff(sample: str, date_order: str | None) -> Layout:
    return _completed(_form_of(sample), date_order, likeliest_scale(sample))


@functools.lru_cache(maxsize=64)
def _completed(form: Layout, date_order: str | None, scale: str | None) -> Layout:
    """Thousands of files share a few layouts."""
    return replace(form, date_order=date_order, scale=scale)


def declared_columns(text: str) -> tuple[str, ...]:
    declared = _DECLARED.search(text)
    return tuple(declared[1].split()) if declared else ()


def _form_of(sample: str) -> Layout:
    if _PRETTY_START.match(sample):
        # CloudWatch Insights writes a record as a list of fields and values.
        brackets = "[]" if '"field":' in sample[:600] else "{}"
        return Layout(indent=_record_indent(sample, brackets), brackets=brackets, batched=True)
    if _POSTGRES_ROW.match(sample):
        return Layout(",", tuple(names("postgres_csv")))
    if xml := _XML.match(sample):
        return Layout(element=xml[1])
    if _SLOW_QUERY.search(f"\n{sample[:4096]}"):
        return Layout(slow_queries=True)
    if sample.startswith("#") and (columns := declared_columns(sample)):
        row = next((row for row in sample.split("\n", 40) if row[:1] not in "#\r"), "")
        return Layout("\t" if "\t" in row else " ", columns, commented=True)
    if opener := _opening_label(sample):
        return Layout(labelled=opener)
    if table := _table(sample):
        return table
    starts = sample.split("\n", 3)[:3]
    return Layout(
        batched=any(_BATCH.match(line) and not _OWN_RECORD.match(line) for line in starts),
        counted=bool(_COUNTED.match(sample)),
        runtime=_runtime(sample),
        dated=_is_dated(sample),
        header_above=_has_headers_above(sample),
        margin=_margin(sample),
        paragraphs=_has_paragraphs(sample),
    )


def _is_dated(sample: str) -> bool:
    """Whether most of the lines that have a time open with a date."""
    lines = sample[:4096].split("\n")
    others = [line for line in lines if not _DATED.match(line)]
    return len(lines) - len(others) > max(2, sum(bool(_TIMED.match(line)) for line in others))


def _has_headers_above(sample: str) -> bool:
    ends = (level.start() for level in _LEVEL_FIRST.finditer(sample, 0, 16384))
    above = (sample[sample.rfind("\n", 0, end) + 1 : end] for end in ends)
    return sum(bool(_HEADER_ALONE.fullmatch(line)) for line in above) > 1


def _table(sample: str) -> Layout | None:
    rows, logged = sample[:8192].split("\n", HEADER_WITHIN_ROWS + 1), 0
    for number, row in enumerate(rows[:HEADER_WITHIN_ROWS], start=1):
        # What stands above a header is left out, so it must not be a log.
        if (logged := logged + bool(row.startswith("{") or _TIMED.match(row))) > MAX_TITLES:
            break
        for delimiter in () if row[:1].isdigit() or row.startswith("{") else ",;\t|":
            if delimiter in row and (columns := _header(row, delimiter, number == 1)):
                below = "".join(rows[number : number + 1])
                if number <= MAX_TITLE_ROWS or 2 * below.count(delimiter) >= len(columns):
                    return Layout(delimiter, columns, number)
    return None


def _margin(sample: str) -> str:
    if _DATED.match(sample) or ("\n " not in sample and "\n\t" not in sample):
        return ""
    lines = [line for line in sample[:4096].split("\n")[:-1] if line.strip()]
    indents = Counter(line[: len(line) - len(line.lstrip(" \t"))] for line in lines)
    stamped = [line for line in lines if _DATED.match(line.lstrip())]
    if len(stamped) < 3 or indents[""] > MAX_TITLES or not all(x[0].isspace() for x in stamped):
        return ""
    return min(indents.keys() - {""}, key=len)


def _opening_label(sample: str) -> str:
    """The first label of a list whose records each have a time and a message."""
    if _DATED.match(sample):
        return ""
    lines = sample[:8192].splitlines()[:-1]
    labels = [match["name"] for match in map(LABELLED.match, lines) if match]
    if 3 * len(labels) < len(lines) or _DATED.search(sample, 0, 8192):
        return ""
    counts = Counter(map(plain_name, labels))
    has = (any(counts[name] > 1 for name in names(role)) for role in ("time", "message"))
    opener = next((label for label in labels if counts[plain_name(label)] > 1), "")
    return opener if all(has) and labels.index(opener) < MAX_TITLES else ""


def _has_paragraphs(sample: str) -> bool:
    if "\n\n" not in sample and "\n\r\n" not in sample:
        return False
    whole = [block.strip("\r\n") for block in _GAP.split(sample[:16384])[:-1]]
    opened = [block for block in whole if _DATED.match(block) and len(_DATED.findall(block)) == 1]
    long = [block for block in opened if re.search(r"\n\S.*\n\S", block)]
    return (
        len(long) > 2
        and 2 * len(long) > len(whole)
        and len(_DATED.findall("\n".join(whole))) == len(opened)
    )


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
    roles = {role for role in ("message", "time", "level", "route") if plain & set(names(role))}
    if all(cell.count(" ") < 3 and not re.search(r"[:=]|\d\d", cell) for cell in cells):
        roles.update(*map(roles_by_ending, cells))
    # A table of accounts is no log, but only its header tells that a column is secret.
    accounts = all(re.fullmatch(r"[\w ]+", cell) and cell.count(" ") < 2 for cell in cells) and any(
        (sound_of(cell.replace(" ", "_")) or 0) >= Sound.TOKEN for cell in cells
    )
    if cells[-1] == "Task Category":  # Event Viewer gives the message a column but no title.
        cells += ("Message",)
    return cells if len(roles) >= 2 or (accounts and is_first) else ()


def _record_indent(sample: str, brackets: str) -> str | None:
    """The indent of the brace that opens the first object with a time or a message in it."""
    wanted = {*names("time"), *names("message"), "field", "values"}
    braces: list[str] = []
    for line in sample.split("\n"):
        text = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        if text in (brackets[0], "[{"):
            braces.append(indent)
        elif braces and '":' in text:
            key = text.partition('":')[0]
            if plain_name(key) in wanted or (braces[1:] and "time" in roles_by_ending(key)):
                return next((brace for brace in reversed(braces) if len(brace) < len(indent)), None)
    return None
