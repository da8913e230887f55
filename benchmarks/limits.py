"""Tries each stated limit at full size, under a cap of 2 GB and 60 CPU seconds.

uv run benchmarks/limits.py
"""

import gzip
import os
import tempfile
from pathlib import Path

from backports import zstd
from timing import LOGSCOUT, row, run

FAILURE = b"2026-01-01T00:00:00Z ERROR disk is gone\n"


def make_inputs(folder: Path) -> dict[str, Path]:
    names = (
        "500 MB line",
        "nested JSON",
        "gzip bomb",
        "zstd bomb",
        "truncated gzip",
        "loop and FIFO",
    )
    long_line, nested, gzip_bomb, zstd_bomb, truncated, odd = paths = [
        folder / str(n) for n in range(6)
    ]
    with long_line.open("wb") as file:
        file.writelines([b"word " * 200_000] * 500 + [b"\n", FAILURE])
    nested.write_bytes(b'{"a":' * 40_000 + b"1" + b"}" * 40_000 + b"\n" + FAILURE)
    gzip_bomb.write_bytes(gzip.compress(b"a\n" * 50_000_000) * 100)
    with zstd.open(zstd_bomb, "wb") as file:
        for _ in range(100):
            file.write(b"a" * 100_000_000)
    packed = gzip.compress(b"".join(b"%d %s" % (n * 7919, FAILURE) for n in range(300_000)))
    truncated.write_bytes(packed[: len(packed) // 2])
    odd.mkdir()
    (odd / "app.log").write_bytes(FAILURE)
    (odd / "loop").symlink_to(".")
    os.mkfifo(odd / "pipe")
    return dict(zip(names, paths, strict=True))


def main() -> None:
    row("input", "status", "seconds", "peak MB", "what it says")
    row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder:
        for name, path in make_inputs(Path(folder)).items():
            done = run([LOGSCOUT, "scan", str(path)], cpu_seconds=60)
            said = [
                line
                for line in (done.output + done.errors).split("\n")
                if f"{path}" in line and ": " in line[8:]
            ]
            row(
                name,
                done.status,
                f"{done.seconds:.1f}",
                f"{done.megabytes:.0f}",
                "; ".join(line.rpartition(": ")[2] for line in said) or done.errors[-200:],
            )


if __name__ == "__main__":
    main()
