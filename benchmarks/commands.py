"""Times every command through the command line and the library, after one scan.

uv run benchmarks/commands.py LOG...
"""

import functools
import re
import sys
import tempfile
import time
from pathlib import Path

from timing import LOGSCOUT, row, side_by_side

import logscout


def main() -> None:
    row("log", "command", "command line, s", "library, s")
    row(*["---"] * 4)
    for log in sys.argv[1:]:
        logs = logscout.Logs(log)
        last = logs.digest().logs[0].lines
        place = f"{log}:{last * 9 // 10}"
        nearby = logscout.answer_text(logs.show(place))
        request = max(re.findall(r"\b[0-9a-f-]{8,}\b", nearby), key=len)
        with tempfile.TemporaryDirectory() as folder:
            calls = {
                ("--help",): None,
                ("scan", log): functools.partial(logscout.scan, log),
                ("show", place): functools.partial(logs.show, place),
                ("search", "(?i)timed out", log): functools.partial(logs.search, "(?i)timed out"),
                ("trace", request, log): functools.partial(logs.trace, request),
                ("patterns", log): logscout.Logs(log).patterns,
                ("export", log, "-o", f"{folder}/events.parquet"): lambda log=log: sum(
                    map(len, logscout.Logs(log).export())
                ),
                ("investigate", log, "--via", "offline", "--handoff", f"{folder}/handoff.md"): None,
            }
            for words, call in calls.items():
                slow = words[0] in ("export", "investigate")
                [done] = side_by_side({words[0]: [LOGSCOUT, *words]}, 1 if slow else 3).values()
                started = time.perf_counter()
                library = f"{call() and time.perf_counter() - started:.2f}" if call else ""
                row(Path(log).name, words[0], f"{done.seconds:.2f}", library)


if __name__ == "__main__":
    main()
