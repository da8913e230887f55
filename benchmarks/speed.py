"""Times `logscout scan` beside logfold, Drain3 and ripgrep. A log may be a folder.

uv run --with 'logfold[cli]' --with drain3 benchmarks/speed.py LOG... [--expect TEXT]
"""

import argparse
import functools
import itertools
import json
import os
import tempfile
import time
from pathlib import Path

from timing import LOGSCOUT, forget, row, run, side_by_side, warm

DRAIN_BYTES = 20_000_000  # Its speed is steady, and a gigabyte would take minutes.
# The kinds of value that logscout masks too: UUIDs, addresses, paths, hexadecimal ids and numbers.
DRAIN_MASKS = [
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
    r"(?<!\S)/[\w./-]+",
    r"\b[0-9a-f]{8,}\b",
    r"\d+(?:\.\d+)?",
]


def drain_bytes_per_second(log: Path) -> float:
    from drain3 import TemplateMiner
    from drain3.masking import MaskingInstruction
    from drain3.template_miner_config import TemplateMinerConfig

    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(mask, "*") for mask in DRAIN_MASKS]
    miner, read, started = TemplateMiner(config=config), 0, time.perf_counter()
    with log.open(errors="replace") as file:
        for line in file:
            miner.add_log_message(line.rstrip())
            if (read := read + len(line)) > DRAIN_BYTES:
                break
    return read / (time.perf_counter() - started)


def cited_rightly(digest: str, log: Path, texts: list[str]) -> bool:
    """The first finding quotes one of the texts, and the line that it cites holds it."""
    for excerpt in json.loads(digest)["findings"][0]["excerpts"]:
        for text in (text for text in texts if text in excerpt["text"]):
            with log.open("rb") as file:
                return text.encode() in next(itertools.islice(file, excerpt["line"] - 1, None))
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--expect", action="append", default=[], help="text of a planted cause")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    heads = (
        "scan, s",
        "peak MB",
        "× logfold",
        "cold",
        "× Drain3",
        "× rg -c",
        "again, s",
        "cause cited",
    )
    row("log", "MB", *heads)
    row(*["---"] * 10)
    for log in arguments.logs:
        files = sorted(map(str, log.rglob("*.*") if log.is_dir() else [log]))
        commands = {
            "scan": [LOGSCOUT, "scan", "--json", str(log)],
            "logfold": ["logfold", "analyze", *filter(os.path.isfile, files)],
        }
        cold = side_by_side(commands, 1, functools.partial(forget, log))
        commands["rg"] = ["rg", "-zc", "ERROR", str(log)]
        runs = side_by_side(commands, arguments.rounds, functools.partial(warm, log))
        with tempfile.TemporaryDirectory() as cache:
            run(commands["scan"], cache=cache)
            again = side_by_side({"scan": commands["scan"]}, arguments.rounds, cache=cache)["scan"]
        scan, size = runs["scan"], sum(os.path.getsize(file) for file in files)
        row(
            log,
            f"{size / 1e6:,.1f}",
            f"{scan.seconds:.2f}",
            f"{scan.megabytes:.0f}",
            *(f"{both['logfold'].seconds / both['scan'].seconds:.2f}" for both in (runs, cold)),
            f"{size / scan.seconds / drain_bytes_per_second(log):.0f}" if log.is_file() else "",
            f"{runs['rg'].seconds / scan.seconds:.2f}",
            f"{again.seconds:.2f}",
            cited_rightly(scan.output, log, arguments.expect)
            if arguments.expect and log.is_file()
            else "",
        )


if __name__ == "__main__":
    main()
