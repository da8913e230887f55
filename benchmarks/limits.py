"""Tries each stated limit at full size, under a cap of 2 GB and 60 CPU seconds.

uv run benchmarks/limits.py
"""

import gzip
import io
import os
import tarfile
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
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


def make_archives(folder: Path) -> dict[str, Path]:
    names = (
        "zip bomb, 100 members",
        "zip bomb, bzip2",
        "zip bomb, zips in a zip",
        "zip bomb, NULs",
        "tar.gz bomb",
        "tar.gz of 100,000 files",
        "zip of 300,000 files",
    )
    wide, bzip2, nested, nuls, tar_bomb, many, too_many = paths = [
        folder / f"archive-{n}" for n in range(len(names))
    ]
    with zipfile.ZipFile(wide, "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(100):
            archive.writestr(f"{n}.log", b"a\n" * 5_000_000)
    with zipfile.ZipFile(bzip2, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.log", b"a" * 600_000_000)
    with zipfile.ZipFile(nested, "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(30):
            archive.writestr(f"{n}.zip", bzip2.read_bytes())
    with zipfile.ZipFile(nuls, "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(30):
            archive.writestr(f"{n}.log", bytes(100_000_000))
    header = tarfile.TarInfo("a.log")
    header.size = 10**10
    tar_bomb.write_bytes(gzip.compress(header.tobuf()) + gzip.compress(b"a\n" * 50_000_000) * 100)
    with tarfile.open(many, "w:gz") as tar:
        for n in range(100_000):
            header = tarfile.TarInfo(f"{n // 1000}/job-{n}.log")
            header.size = len(FAILURE)
            tar.addfile(header, io.BytesIO(FAILURE))
    with zipfile.ZipFile(too_many, "w") as archive:
        for n in range(300_000):
            archive.writestr(f"{n}.log", FAILURE)
    return dict(zip(names, paths, strict=True))


def main() -> None:
    row("input", "status", "seconds", "peak MB", "what it says")
    row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak memory starts at this process's, so another one makes the inputs.
        with ProcessPoolExecutor(1) as maker:
            made = [maker.submit(make, Path(folder)) for make in (make_inputs, make_archives)]
        for name, path in (made[0].result() | made[1].result()).items():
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
