"""Scores how much of LogDx-CI's labelled evidence a digest keeps, beside tail and grep.

git clone https://github.com/eyuansu62/LogDx && uv run benchmarks/logdx.py LogDx

LogDx-CI is by Bowen Qin, under CC BY 4.0. Every method gets the same number of characters.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from timing import row

import logscout

COLOUR = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
GREP = ["grep", "-aiE", "-B3", "-A8", "error|fail|fatal|exception|panic|traceback"]


def normal(text: str) -> str:
    return " ".join(COLOUR.sub("", text).split())


def signals(truth: Path, log_text: str) -> list[tuple[bool, list[str]]]:
    """Whether each is critical, and its spellings. One that the log lacks is a paraphrase."""
    found = []
    for signal in json.loads(truth.read_text())["required_signals"]:
        given = [signal.get("value"), signal.get("file"), *signal.get("aliases", [])]
        spellings = [normal(text) for text in given if text]
        if any(spelling in log_text for spelling in spellings):
            found.append((signal["importance"] == "critical", spellings))
    return found


def main() -> None:
    scores: dict[tuple[str, int, str], list[float]] = defaultdict(list)
    truths = sorted(Path(sys.argv[1]).rglob("ground_truth.json"))
    for truth in truths:
        log = next(truth.parent.rglob("raw.log"))
        whole = log.read_bytes().decode(errors="replace")
        wanted = signals(truth, normal(whole))
        matches = subprocess.run([*GREP, log], capture_output=True).stdout.decode(errors="replace")
        for budget in (4000, 2000):
            digest = logscout.digest_text(logscout.scan(log, budget=budget))
            for method, text in (("logscout", digest), ("tail", whole), ("grep", matches)):
                kept = normal(text[-2 * budget :])
                hits = [
                    (critical, any(s in kept for s in spellings)) for critical, spellings in wanted
                ]
                for name, some in (
                    ("critical", [hit for critical, hit in hits if critical]),
                    ("all", [hit for _, hit in hits]),
                ):
                    scores[method, budget, name] += [mean(some)] if some else []
    if not truths:
        sys.exit(f"{sys.argv[1]} holds no ground_truth.json")
    row(f"{len(truths)} cases", "critical, 8,000 characters", "all, 8,000", "critical, 4,000")
    row(*["---"] * 4)
    for method in ("logscout", "tail", "grep"):
        figures = ((4000, "critical"), (4000, "all"), (2000, "critical"))
        row(method, *(f"{mean(scores[method, *figure]):.2f}" for figure in figures))


if __name__ == "__main__":
    main()
