"""Turns each ranking signal off in turn, and counts the labelled cases that still come out right.

uv run benchmarks/ablate.py FOLDER...

Each FOLDER/CASE has logs/ and a truth.json. That gives either "service", or "healthy" and "cause":
lists of texts. The first finding must quote one text of every list, which is stricter than "the
cause comes first". FOLDER/baseline.* is any baseline.
"""

import contextlib
import json
import sys
from pathlib import Path
from unittest.mock import patch

from timing import row

import logscout
from logscout.rank import system, weights
from logscout.rank.chain import Chain
from logscout.rank.trigger import TriggerFinder


def nothing(*_: object) -> None:
    return None


OFF = {
    "nothing": contextlib.nullcontext(),
    "new": patch.object(system, "detect_new", nothing),
    "surge": patch.object(system, "detect_surge", nothing),
    "slowdown": patch.object(system, "detect_slowdown", nothing),
    "silence": patch.object(system, "detect_silences", lambda _: []),
    "skipped step": patch.object(system, "detect_skipped_steps", lambda _: []),
    "trigger": patch.object(TriggerFinder, "find", lambda *_: []),
    "forerunner": patch.object(system, "credit_forerunners", nothing),
    "first to fail": patch.object(weights, "FIRST", 0),
    "shared text": patch.object(Chain, "quotes", lambda *_: False),
    "crash and root words": patch.multiple(weights, CRASH=0, ROOT=0),
}


def is_right(logs: logscout.Logs, truth: dict) -> bool:
    digest = logs.digest()
    if truth.get("healthy"):
        return digest.verdict != "incident"
    if digest.verdict != "incident":
        return False
    if "service" in truth:
        return (digest.findings[0].service or "").startswith(truth["service"])
    quoted = " ".join(" ".join(e.text.split()) for e in digest.findings[0].excerpts)
    return all(any(text in quoted for text in texts) for texts in truth["cause"])


def main() -> None:
    suites = {}
    for folder in map(Path, sys.argv[1:]):
        options = logscout.ScanOptions(baseline=tuple(map(str, folder.glob("baseline.*"))))
        suites[f"{folder.parent.name}/{folder.name}"] = [
            (logscout.Logs(truth.parent / "logs", options), json.loads(truth.read_text()))
            for truth in sorted(folder.glob("*/truth.json"))
        ]
    row("turned off", *(f"{name} ({len(cases)})" for name, cases in suites.items()))
    row(*["---"] * (len(suites) + 1))
    for name, switch in OFF.items():
        with switch:
            row(name, *(sum(is_right(*case) for case in cases) for cases in suites.values()))


if __name__ == "__main__":
    main()
