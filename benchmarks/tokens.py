"""Estimates, for each case of a corpus, the tokens that each way of reading its logs costs.

    uv run python benchmarks/tokens.py sample_logs

A case is a folder named `logs` at any depth or, where there is none, each child of the corpus.
No model is called: `sent` is the first request whole, and `returned` is the offline summary.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from logscout.investigate.options import InvestigateOptions
from logscout.investigate.run import Investigator
from logscout.model import LogscoutError, ScanOptions
from logscout.read.sources.unpack import unpack
from logscout.tokens import estimate_tokens

GREP = ["grep", "-a", "-i", "-C3", "-E", "error|fail|fatal|exception|panic"]
LARGE_BYTES = 100_000


def find_cases(corpus):
    named = sorted(path for path in corpus.rglob("logs") if path.is_dir())
    return named or sorted(path for path in corpus.iterdir() if path.is_dir())


def measure(case):
    # Relative paths, so that the figures do not depend on where the corpus lies.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("logs").symlink_to(case)
        request = Investigator("logs", ScanOptions(), InvestigateOptions()).first_request()
        result = Investigator("logs", ScanOptions(), InvestigateOptions(via="offline")).run()
        raw = grepped = 0
        for log in result.digest.logs:
            with open(log.path, "rb") as file:
                content = b"".join(unpack(file))
            matches = subprocess.run(GREP, input=content, stdout=subprocess.PIPE).stdout
            raw += estimate_tokens(content.decode(errors="replace"))
            grepped += estimate_tokens(matches.decode(errors="replace"))
    return {
        "bytes": result.digest.text_bytes,
        "raw": raw,
        "grep -C3": grepped,
        "sent": request_tokens(request) if request else 0,
        "returned": estimate_tokens(result.summary),
    }


def request_tokens(request):
    blocks = [*request["system"], *request["messages"][0]["content"]]
    schemas = json.dumps([request.get("tools"), request["output_config"]], separators=(",", ":"))
    return estimate_tokens(schemas + "".join(block["text"] for block in blocks))


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus.resolve()
    columns, rows = ("raw", "grep -C3", "sent", "returned"), []
    print(f"{'estimated tokens':52}", *(f"{column:>10}" for column in columns))
    for case in find_cases(corpus):
        name = str(case.relative_to(corpus)).removesuffix("/logs")
        try:
            rows.append(row := measure(case))
        except LogscoutError as error:
            print(f"{name:52} not read: {error}")
        else:
            print(f"{name:52}", *(f"{row[column]:>10,}" for column in columns), flush=True)
    large = [row for row in rows if row["bytes"] > LARGE_BYTES]
    for label, some in (("all", rows), ("over 100 KB", large)):
        if some:
            medians = (statistics.median(row[column] for row in some) for column in columns)
            print(f"{f'median, {label} ({len(some)})':52}", *(f"{m:>10,.0f}" for m in medians))
    for column in columns[1:3] if large else ():
        share = statistics.median(row[column] / row["raw"] for row in large)
        print(f"median share of raw over 100 KB, {column}: {share:.1%}")


if __name__ == "__main__":
    main()
