"""Turns each ranking signal off in turn, and counts the labelled cases that still come out right.

uv run benchmarks/ablate.py FOLDER...

Each FOLDER/CASE has logs/ and a truth.json. That gives either "service", or "healthy" and "cause":
lists of texts. A fault is right if the verdict is `incident`, and the first finding quotes one of
the texts and blames none of the "innocent" ones. A case with a "question" is tried with it and
without it. FOLDER/baseline.* is any baseline.
"""

import contextlib
import json
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from timing import row

import logscout
from logscout.rank import routine, system, weights
from logscout.rank.clues import Clues
from logscout.rank.restarts import Restarts


def without(detector):
    return patch.object(system, "DETECTORS", [d for d in system.DETECTORS if d is not detector])


OFF = {
    "nothing": contextlib.nullcontext(),
    **{detector.__name__: without(detector) for detector in system.DETECTORS},
    "restarts": patch.object(Restarts, "explain", lambda *_: False),
    "recurrence": patch.object(routine, "_recurs", lambda *_: False),
    "changes and unusual lines": patch.object(Clues, "find", lambda *_: []),
    **{
        f"{table} {name}": patch.dict(getattr(weights, table), {name: 0.0})
        for table in ("CAUSE", "LINK", "GRAVITY")
        for name in getattr(weights, table)
    },
}


def is_right(digest: logscout.Digest, truth: dict) -> bool:
    if truth.get("healthy") or digest.verdict != "incident":
        return bool(truth.get("healthy")) == (digest.verdict != "incident")
    first = digest.findings[0]
    if "service" in truth:
        return (first.service or "").startswith(truth["service"])
    quoted = " ".join(" ".join(line.text.split()) for line in first.excerpts)
    blamed = " ".join(line.text for line in first.excerpts if line.role in ("hit", "change"))
    is_found = any(text in quoted for texts in truth["cause"] for text in texts)
    return is_found and not any(text in blamed for text in truth.get("innocent", ()))


def main() -> None:
    right, tries = Counter(), 0
    for folder in map(Path, sys.argv[1:]):
        baseline = tuple(map(str, folder.glob("baseline.*")))
        for labels in sorted(folder.glob("*/truth.json")):
            truth = json.loads(labels.read_text())
            for question in {"", truth.get("question") or ""}:
                options = logscout.ScanOptions(baseline=baseline, question=question)
                logs, tries = logscout.Logs(labels.parent / "logs", options), tries + 1
                for name, switch in OFF.items():
                    with switch:
                        right[name] += is_right(logs.digest(), truth)
    row("turned off", f"right of {tries}")
    row("---", "---")
    for name in OFF:
        row(name, right[name])


if __name__ == "__main__":
    main()
