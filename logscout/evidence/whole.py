"""All of a short text, redacted by the same steps as a scanned file."""

from __future__ import annotations

from logscout.evidence.redact import Redactor
from logscout.parse.cleaning import clean
from logscout.parse.framing import frame_records
from logscout.parse.layout import sniff
from logscout.parse.lines import CELL_NEWLINE, LineReader
from logscout.parse.spread import hide_spread_secrets
from logscout.rules.loader import Rules


def whole_text(text: str, rules: Rules, redact: Redactor) -> str:
    layout = sniff(text, None)
    reader = LineReader(rules, layout)
    data = clean(text.removesuffix("\n").encode() + b"\n", not layout.delimiter)
    data, _, _ = frame_records(data, layout, from_start=True, keeps_form=True)
    if redact.enabled:
        data = hide_spread_secrets(data, reader)
    lines = (redact.stored(line, reader) for line in data.decode().split("\n")[:-1])
    ending = "\n" if text.endswith("\n") else ""
    return redact("\n".join(lines).replace(CELL_NEWLINE, "\n")) + ending
