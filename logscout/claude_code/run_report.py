"""What `logscout run` prints of a command's output: all of it if it is short, else its digest."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from logscout.evidence.redact import Redactor
from logscout.evidence.whole import whole_text
from logscout.model import MIN_BUDGET, Answer, Digest, ScanOptions
from logscout.read.sources.source import decoder
from logscout.render.data import digest_data
from logscout.render.text import answer_text, digest_text
from logscout.rules.loader import load_rules
from logscout.tokens import estimate_tokens

LAST_LINES = 5
# Output that fits the budget is never more bytes a token than this, colour codes and all.
MAX_BYTES_PER_TOKEN = 8


@dataclass(frozen=True)
class Report:
    whole: str | None = None
    digest: Digest | None = None
    last_lines: Answer | None = None

    def text(self) -> str:
        if not self.digest:
            return self.whole or ""
        text = digest_text(self.digest).rstrip("\n") + "\n"
        return f"{text}\n{answer_text(self.last_lines)}\n" if self.last_lines else text

    def data(self) -> dict[str, Any]:
        return {
            "text": self.whole,
            "digest": self.digest and digest_data(self.digest),
            "last_lines": self.last_lines and asdict(self.last_lines),
        }


def report(output: Path, options: ScanOptions) -> Report:
    if output.stat().st_size <= options.budget * MAX_BYTES_PER_TOKEN:
        text = decoder(options.encoding).decode(output.read_bytes(), final=True)
        rules = load_rules()
        whole = whole_text(text, rules, Redactor(rules, options.redact))
        if estimate_tokens(whole) <= options.budget:
            return Report(whole)
    from logscout.api import Logs

    # The end says how a build went, or where it hung, even when nothing there is a failure.
    spare = MIN_BUDGET + 2 if options.budget >= 4 * MIN_BUDGET else 0
    logs = Logs(output, replace(options, budget=options.budget - spare))
    digest = logs.digest()
    end = digest.logs[0].lines
    if not spare or any(e.line == end for finding in digest.findings for e in finding.excerpts):
        return Report(digest=digest)
    for count in range(LAST_LINES, 0, -1):
        last = logs.show(f"{output}:{max(1, end - count + 1)}-{end}", MIN_BUDGET)
        if not last.omitted.lines:
            break
    return Report(digest=digest, last_lines=replace(last, title="LAST LINES"))
