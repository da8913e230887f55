"""Turns files, directories, globs and pipes into sources."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from logscout.cache import create_private
from logscout.model import LogscoutError
from logscout.read.source import Source, decoder, fingerprint, open_nameless, read_ahead
from logscout.read.stream import decompress

MAX_FILES = 100_000
SAMPLE_BYTES = 16 << 10
PROBES = 32
PROBE_STEP_BYTES = 2 << 20
READ_AHEAD_FILES = 200
STDIN_NAME = "stdin"
# Inside a directory these are not logs. Named on the command line, they are read like any file.
_NOT_LOGS = re.compile(
    r"(?i)(\.(py|pyc|js|mjs|ts|tsx|jsx|go|rs|java|rb|php|c|h|cpp|cs|sh|sql|md|rst|html?|css|svg"
    r"|toml|ya?ml|ini|conf|cfg|lock|env|pem|key|crt|pid)|^(readme|license|makefile|dockerfile)"
    r"(\.txt)?|^(package|package-lock|tsconfig)\.json|^requirements\.txt|^id_[a-z0-9]+(\.pub)?)$"
)
_NOT_LOG_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages"})
_NUL_RUN = re.compile("\0{64,}")
_CONTROL = dict.fromkeys([*range(7), *range(14, 27), *range(28, 32)])


class Unreadable(LogscoutError):
    pass


def discover(
    arguments: Sequence[str], encoding: str, skipped: list[str]
) -> Iterator[tuple[Source, str]]:
    """Yield each source with a sample of its text, and add to `skipped` what was passed over."""
    decoder(encoding)
    if not arguments:
        raise LogscoutError("no logs given: name a file, a directory, a glob, or - for stdin")
    names: list[str] = []
    for argument in arguments:
        names += expand(argument, skipped)
    seen: set[tuple[int, int]] = set()
    names = sorted(set(names), key=_natural_order)
    for index, name in enumerate(names):
        if index % READ_AHEAD_FILES == 0:
            _read_ahead(names[index + 1 : index + 1 + READ_AHEAD_FILES])
        try:
            path, piped = _regular_file(name)
            status = os.stat(path)
            if (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                shown = STDIN_NAME if name == "-" else name
                yield _open_source(Source(shown, path, status.st_size, "", encoding, piped=piped))
        except Unreadable as error:
            skipped.append(str(error))
        except OSError as error:
            skipped.append(f"{name}: cannot be read ({error.strerror or error})")


def _read_ahead(names: list[str]) -> None:
    """Ask for many small files at once, since waiting for each in turn takes most of the time."""
    for name in filter(os.path.isfile, names):
        with contextlib.suppress(OSError), open_nameless(name) as file:
            read_ahead(file, 0, 256 << 10)


def expand(
    argument: str, skipped: list[str], check: Callable[[str], None] = lambda _: None
) -> list[str]:
    """The files that an argument means. `check` may refuse each match, and each folder entered."""
    if argument == "-":
        return [argument]
    if os.path.lexists(argument):
        is_folder = os.path.isdir(argument)
        return _walk(argument, skipped, check) if is_folder else [os.path.normpath(argument)]
    matches = sorted(glob.glob(os.path.expanduser(argument), recursive=True))
    if not matches:
        raise LogscoutError(f"{argument}: no such file or directory; check the path")
    names = []
    for match in matches:
        check(match)
        if os.path.isdir(match):
            names += _walk(match, skipped, check)
        elif _is_file(match, skipped):
            names.append(os.path.normpath(match))
    return names


def _walk(root: str, skipped: list[str], check: Callable[[str], None]) -> list[str]:
    def unlisted(error: OSError) -> None:
        skipped.append(f"{error.filename}: cannot be listed ({error.strerror})")

    names, unrelated, visited = [], [], {os.path.realpath(root)}
    for folder, folders, files in os.walk(root, onerror=unlisted, followlinks=True):
        check(folder)
        wanted = sorted(f for f in folders if f[0] != "." and f not in _NOT_LOG_FOLDERS)
        folders.clear()
        for child in wanted:
            if (real := os.path.realpath(os.path.join(folder, child))) in visited:
                skipped.append(f"{os.path.join(folder, child)}: links to a folder already read")
            else:
                visited.add(real)
                folders.append(child)
        for file in sorted(files):
            name = os.path.normpath(os.path.join(folder, file))
            if file[0] == "." or _NOT_LOGS.search(file):
                unrelated.append(name)
            elif _is_file(name, skipped):
                names.append(name)
        if len(names) > MAX_FILES:
            raise LogscoutError(f"{root}: holds over {MAX_FILES:,} files; name a smaller folder")
    if unrelated:
        more = f" and {len(unrelated) - 1} more" if len(unrelated) > 1 else ""
        skipped.append(f"{min(unrelated)}{more}: not a log by its name; name it to read it")
    return names


def _is_file(name: str, skipped: list[str]) -> bool:
    if not (regular := os.path.isfile(name)):
        skipped.append(f"{name}: a pipe, a device or a broken link, not a file")
    return regular


def _regular_file(name: str) -> tuple[str, bool]:
    """A pipe can be read only once, so it is copied to where follow-ups can return to it."""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise LogscoutError("- reads a pipe, and nothing is piped in: try COMMAND | logscout")
        return _keep(sys.stdin.buffer), True
    mode = os.stat(name).st_mode
    if stat.S_ISFIFO(mode):
        with open(name, "rb") as pipe:
            return _keep(pipe), True
    if not stat.S_ISREG(mode):
        raise Unreadable(f"{name}: a device or a socket, not a file")
    return os.path.abspath(name), False


def _keep(pipe: BinaryIO) -> str:
    file, path = create_private("stdin-", ".log")
    try:
        with file:
            shutil.copyfileobj(pipe, file, 1 << 20)
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise LogscoutError(
                f"cannot keep the piped input in {path.parent} ({error.strerror}):"
                " set LOGSCOUT_CACHE_DIR to a disk with room"
            ) from error
        raise
    return str(path)


def _open_source(source: Source) -> tuple[Source, str]:
    with open_nameless(source.path) as file:
        mark = fingerprint(file, source.size)
        try:
            plain = decompress(file)
            head = plain.read1(SAMPLE_BYTES)
        except Exception as error:  # Each codec has error types of its own.
            raise Unreadable(f"{source.name}: cannot be decompressed ({error})") from error
        if not head:
            raise Unreadable(f"{source.name}: is empty")
        compressed = plain is not file
        if not compressed:
            file.seek(0)
            head = file.read(SAMPLE_BYTES)
        probed = [] if compressed else _probe_line_bytes(file, source.size)
    reader = decoder(source.encoding)
    sample: str = reader.decode(head, final=len(head) < SAMPLE_BYTES)
    visible = _NUL_RUN.sub("", sample[:2048]).lstrip("\0")
    if len(visible) - len(visible.translate(_CONTROL)) > max(4, len(visible) // 20):
        raise Unreadable(f"{source.name}: is binary, not text (for UTF-16, give --encoding)")
    cr_lines = "\n" not in sample and sample.count("\r") > 1
    name = reader.encoding.name
    streamed = compressed or cr_lines or name.startswith("utf-16")
    source = replace(source, fingerprint=mark, encoding=name, streamed=streamed, cr_lines=cr_lines)
    sample = sample.replace("\r", "\n") if cr_lines else sample
    line_bytes = min([len(sample) // (sample.count("\n") + 1) + 1, *probed])
    return replace(source, line_bytes=line_bytes), sample


def _probe_line_bytes(file: BinaryIO, size: int) -> list[int]:
    """The mean length of a line at places further in, where a flood of short ones may lie."""
    means, step = [], max(size // PROBES, PROBE_STEP_BYTES)
    for start in range(step, size - SAMPLE_BYTES, step):
        file.seek(start)
        # The floor keeps one run of empty lines from making every chunk tiny.
        means.append(max(SAMPLE_BYTES // (file.read(SAMPLE_BYTES).count(b"\n") + 1), 8))
    return means


def _natural_order(name: str) -> list[str]:
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"([0-9]+)", name)]
