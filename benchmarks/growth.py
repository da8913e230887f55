"""How time and memory grow with services, files, distinct errors and scans; and a local cluster.

uv run benchmarks/growth.py LARGE_LOG
"""

import asyncio
import gzip
import json
import os
import random
import re
import string
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from distributed import LocalCluster
from mcp import Client, StdioServerParameters
from timing import LOGSCOUT, row, run, warm

SCANS = 300
rng = random.Random(0)


def word() -> str:
    return "".join(rng.choices(string.ascii_lowercase[6:], k=8))


def stamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_767_225_600 + second))


def failing(services: int) -> Iterator[str]:
    names, count = [word() for _ in range(services)], 60 * services
    for index in range(count):
        failed = index > count * 2 / 3 and rng.random() < 0.5
        text = "upstream refused" if failed else f"served {index} in {rng.randrange(90)}ms"
        record = {"time": stamp(3600 * index // count), "level": "error" if failed else "info"}
        yield json.dumps(record | {"service": rng.choice(names), "msg": text}) + "\n"


def inputs(folder: Path) -> Iterator[tuple[str, Path]]:
    for count in (500, 5000):
        (path := folder / f"services-{count}.log").write_text("".join(failing(count)))
        yield f"{count:,} failing services", path
    for count in (500, 5000):
        (path := folder / f"files-{count}").mkdir()
        for _ in range(count):
            lines = (f"{stamp(60 * n)} INFO served {n} in {n % 9}ms\n" for n in range(60))
            (path / f"{word()}.log").write_text("".join(lines))
        yield f"{count:,} files", path
    errors = (f"{stamp(n // 10)} ERROR could not load {word()}\n" for n in range(220_000))
    (path := folder / "errors.log").write_text("".join(errors))
    yield "220,000 distinct errors", path
    text = "".join(failing(50)) * 50 + "".join(f"{n % 10}\n" for n in range(2_500_000))
    (path := folder / "flood.gz").write_bytes(gzip.compress(text.encode(), 1))
    yield "gzip that ends in 2.5 million short lines", path


async def served(folder: Path) -> tuple[float, float]:
    """The server's seconds a scan, and its peak memory. Each log has shapes of its own."""
    script = f'echo $$ >pid; exec "{LOGSCOUT}" mcp'
    settings = {"LOGSCOUT_CACHE_DIR": str(folder / "cache")}
    server = StdioServerParameters(command="sh", args=["-c", script], cwd=folder, env=settings)
    async with Client(server) as client:
        started = time.perf_counter()
        for _ in range(SCANS):
            (folder / "next.log").write_text("".join(failing(200)))
            assert not (await client.call_tool("scan", {"paths": ["next.log"]})).is_error
        status = Path(f"/proc/{(folder / 'pid').read_text().strip()}/status").read_text()
    peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6
    return (time.perf_counter() - started) / SCANS, peak


def main() -> None:
    row("input", "scan, s", "peak MB")
    row(*["---"] * 3)
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in inputs(Path(scratch)):
            done = run([LOGSCOUT, "scan", str(path)])
            row(
                name,
                f"{done.seconds:.1f}",
                f"{done.megabytes:.0f}" if not done.status else done.errors,
            )
        seconds, peak = asyncio.run(served(Path(scratch)))
        row(f"each of {SCANS} scans by one MCP server", f"{seconds:.1f}", f"{peak:.0f}")
    log, workers = Path(sys.argv[1]), len(os.sched_getaffinity(0))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster:
        remote = ["--cluster", cluster.scheduler_address]
        for name, options in (("threads", []), ("a new cluster", remote), ("that again", remote)):
            warm(log)
            done = run([LOGSCOUT, "scan", str(log), *options])
            row(f"{log.name} on {name}", f"{done.seconds:.1f}", f"{done.megabytes:.0f}")


if __name__ == "__main__":
    main()
