"""Times every command through the command line and the library, before and after a scan.

uv run benchmarks/commands.py LOG...
"""

import functools
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from timing import LOGSCOUT, row, side_by_side, warm

import logscout


def main() -> None:
    row("log", "command", "first, s", "again, s", "again in the library, s")
    row(*["---"] * 5)
    for log in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["LOGSCOUT_CACHE_DIR"] = folder
            logs = logscout.Logs(log)
            place = f"{log}:{logs.digest().logs[0].lines * 9 // 10}"
            nearby = logscout.answer_text(logs.show(place))
            request = max(re.findall(r"\b[0-9a-f-]{8,}\b", nearby), key=len)
            calls = {
                ("--help",): None,
                ("scan", log): functools.partial(logscout.scan, log),
                ("scan", "--since", "15m", log): functools.partial(logscout.scan, log, since="15m"),
                ("investigate", log, "--via", "offline", "--dry-run"): None,
                ("show", place): functools.partial(logs.show, place),
                ("search", "(?i)timed out", log): functools.partial(logs.search, "(?i)timed out"),
                ("trace", request, log): functools.partial(logs.trace, request),
                ("patterns", log): logscout.Logs(log).patterns,
                ("export", log, "-o", os.devnull): lambda logs=logs: sum(map(len, logs.export())),
            }
            for words, call in calls.items():
                command, rounds = {"it": [LOGSCOUT, *words]}, 1 if words[0] == "export" else 3
                first, again = (
                    side_by_side(command, rounds, functools.partial(warm, Path(log)), cache)["it"]
                    for cache in (None, folder)
                )
                started = time.perf_counter()
                library = f"{call() and time.perf_counter() - started:.2f}" if call else ""
                name = " ".join(words[:3]) if "--since" in words else words[0]
                row(Path(log).name, name, f"{first.seconds:.2f}", f"{again.seconds:.2f}", library)


if __name__ == "__main__":
    main()
