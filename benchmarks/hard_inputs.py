"""Times `logscout scan` on awkward inputs, against a plain log of the same size.

uv run benchmarks/hard_inputs.py FOLDER [--megabytes 300] [KIND ...]

Inputs are written to FOLDER and kept for the next run. Each has one cause planted near its end.
"""

import argparse
import gzip
import random
import shutil
import string
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from backports import zstd
from timing import LOGSCOUT, row, run, warm

CAUSE = "limit changed from plenty to none"
NOUNS = ["berth", "crane", "ferry", "gate", "hold", "pallet", "pilot", "quay", "tug", "wharf"]
VERBS = ["booked", "checked", "cleared", "loaded", "moved", "sealed", "weighed", "released"]
FRAMES = "".join(f"\n\tat org.harbour.Layer{n}.call(Layer.java:{n * 7})" for n in range(9))
SMALL_FILES = 10_000
rng = random.Random(0)
WORDS = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(20_000)]


def ordinary(key: str = "") -> str:
    key = key or f"{rng.getrandbits(64):016x}"
    what = f"{rng.choice(NOUNS)} {rng.choice(VERBS)}"
    source = f"in {rng.randrange(900)}ms from 10.0.0.{rng.randrange(255)}"
    return f"INFO [dock-{rng.randrange(9)}] {what} for {key} {source}"


def failure() -> str:
    what = f"{rng.choice(NOUNS)} {rng.randrange(10**6)}"
    return f"ERROR [dock-{rng.randrange(9)}] {what} failed with status {rng.choice((500, 503))}"


def plain() -> str:
    return failure() if rng.random() < 0.01 else ordinary()


MESSAGES: dict[str, Callable[[], str]] = {
    "plain": plain,
    "base62 ids": lambda: ordinary(
        "".join(rng.choices(string.ascii_letters + string.digits, k=14))
    ),
    "letter ids": lambda: ordinary("".join(rng.choices(string.ascii_letters, k=14))),
    "unique lines": lambda: "INFO " + " ".join(rng.choices(WORDS, k=rng.randint(6, 14))),
    "half errors": lambda: failure() if rng.random() < 0.5 else ordinary(),
    "stack traces": lambda: (
        f"{failure()}\njava.lang.IllegalStateException: no {rng.choice(NOUNS)}{FRAMES}"
    ),
}
WRAPPERS: dict[str, Callable[[str, str], str]] = {
    "cri": lambda stamp, text: f"{stamp} {'stderr' if text[0] == 'E' else 'stdout'} F {text}",
    "csv": lambda stamp, text: f'{stamp},dock,"{text}"',
    "colour": lambda stamp, text: f"\x1b[2m{stamp}\x1b[0m \x1b[32m{text[:4]}\x1b[0m{text[4:]}",
}
KINDS = [*MESSAGES, *WRAPPERS, "gzip", "zstd", "stdin", "small files"]


def lines(kind: str, size: int) -> Iterator[bytes]:
    message, wrap = MESSAGES.get(kind, plain), WRAPPERS.get(kind, "{} {}".format)
    planted = [f"INFO {CAUSE}", *["ERROR quota is spent"] * 40]
    written, second = 0, 1_767_225_600
    if kind == "csv":
        yield b"time,service,message\n"
    while written < size:
        second += 1
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
        texts = [message() for _ in range(100)]
        if planted and written > 0.97 * size:
            texts.append(planted.pop(0))
        block = "".join(wrap(f"{stamp}.{n * 9:03}Z", text) + "\n" for n, text in enumerate(texts))
        written += len(block)
        yield block.encode()


def make(kind: str, folder: Path, size: int) -> Path:
    suffix = {"gzip": ".gz", "zstd": ".zst", "small files": ""}.get(kind, ".log")
    path = folder / f"{kind.replace(' ', '-')}-{size // 10**6}{suffix}"
    if kind == "stdin" or path.exists():
        return make("plain", folder, size) if kind == "stdin" else path
    if kind in ("gzip", "zstd"):
        target = gzip.open(path, "wb", 6) if kind == "gzip" else zstd.open(path, "wb")  # noqa: SIM115
        with make("plain", folder, size).open("rb") as source, target:
            shutil.copyfileobj(source, target)
    elif kind == "small files":
        path.mkdir()
        with make("plain", folder, size).open("rb") as source:
            for number in range(SMALL_FILES):
                (path / f"part-{number}.log").write_bytes(
                    b"".join(source.readlines(size // SMALL_FILES))
                )
    else:
        with path.open("wb") as file:
            file.writelines(lines(kind, size))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", help=", ".join(KINDS))
    parser.add_argument("--megabytes", type=int, default=300)
    arguments = parser.parse_intermixed_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    paths = {
        kind: make(kind, arguments.folder, arguments.megabytes * 10**6)
        for kind in ["plain", *(arguments.kinds or KINDS)]
    }
    row("input", "scan, s", "× the plain log's time", "peak MB", "cause in the digest")
    row(*["---"] * 5)
    plain_seconds = 0.0
    for kind, path in paths.items():
        runs = []
        for _ in range(3):
            warm(path)
            piped = kind == "stdin"
            runs.append(
                run([LOGSCOUT, "scan", "-" if piped else str(path)], path if piped else None)
            )
        done = sorted(runs, key=lambda done: done.seconds)[1]
        plain_seconds = plain_seconds or done.seconds
        row(
            kind,
            f"{done.seconds:.1f}",
            f"{done.seconds / plain_seconds:.1f}",
            f"{done.megabytes:.0f}",
            done.errors or CAUSE in done.output,
        )


if __name__ == "__main__":
    main()
