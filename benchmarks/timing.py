"""Runs a command and measures it."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LOGSCOUT = str(Path(sys.executable).with_name("logscout"))


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # Peak resident memory.
    status: int
    output: str
    errors: str


def forget(path: Path) -> None:
    """Drop a file, or a folder's files, from the page cache."""
    for file in _files(path):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def warm(path: Path) -> None:
    """Bring a file, or a folder's files, into the page cache."""
    for file in _files(path):
        with file.open("rb") as opened:
            while opened.read(1 << 24):
                pass


def _files(path: Path) -> list[Path]:
    return [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]


def run(
    command: list[str], stdin: Path | None = None, cpu_seconds: int = 3600, cache: str | None = None
) -> Run:
    """With no `cache`, logscout gets an empty one, and so finds no saved scan."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    with (
        tempfile.TemporaryDirectory() as empty,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        open(stdin or os.devnull, "rb") as source,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdin=source,
            stdout=output,
            stderr=errors,
            preexec_fn=cap,
            env=os.environ | {"LOGSCOUT_CACHE_DIR": cache or empty},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        texts = []
        for file in (output, errors):
            file.seek(0)
            texts.append(file.read(1 << 20).decode(errors="replace"))
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6, process.returncode, *texts)


def side_by_side(
    commands: dict[str, list[str]],
    rounds: int,
    before: Callable[[], object] = lambda: None,
    cache: str | None = None,
) -> dict[str, Run]:
    """The median run of each command. They take turns, so a busy spell hits all alike."""
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            before()
            done = run(command, cache=cache)
            if done.status not in (0, 1):
                sys.exit(f"{name} failed: {done.errors}")
            runs[name].append(done)
    middles = {name: statistics.median_low(r.seconds for r in done) for name, done in runs.items()}
    return {name: next(r for r in runs[name] if r.seconds == middles[name]) for name in runs}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
