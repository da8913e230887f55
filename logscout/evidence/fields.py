"""Redacts a record's fields. A value alone does not show that it is secret: its line does."""

from __future__ import annotations

from logscout.evidence.redact import Redactor, printable
from logscout.parse.lines import LineReader
from logscout.parse.record import numbered
from logscout.parse.spans import part, runs_of, span_of, whole_line
from logscout.secrets.find import find_secrets

Hidden = list[tuple[int, int, str]]  # Each secret's span in the line, and its placeholder.


def redacted_fields(line: str, reader: LineReader, redact: Redactor) -> dict[str, str] | None:
    """None if they are safe as they are."""
    record = reader.read(line)
    whole, hidden, found = record.whole(), [], False
    for text in dict.fromkeys([whole_line(line), whole, record.message]) if redact.enabled else ():
        for start, stop, label in find_secrets(text, reader.rules):
            found = True
            if span := span_of(part(text, start, stop)):
                hidden.append((*span, redact.placeholder(label, text[start:stop])))
    if not found and printable(whole) == whole:
        return None
    if found and record.opaque:  # Nothing says where in it the secret lies.
        return {}
    hidden.sort()
    fields = numbered(reader.read_with_values(line).fields)
    return {redact(_without(f.name, hidden)): redact(_without(f.value, hidden)) for f in fields}


def _without(text: str, hidden: Hidden) -> str:
    runs, parts, done = runs_of(text), [], 0
    for start, stop, placeholder in hidden:
        inside = [
            (at + max(start - origin, 0), at + min(stop - origin, length))
            for at, origin, length in runs
            if origin < stop and start < origin + length
        ]
        if inside and inside[-1][1] > done:
            parts += [text[done : inside[0][0]], placeholder if inside[0][0] >= done else ""]
            done = inside[-1][1]
    return "".join([*parts, text[done:]])
