"""A private, bounded folder for what logscout keeps between runs. It may vanish at any time."""

import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs

from logscout.model import LogscoutError

MAX_BYTES = 2 << 30
MAX_AGE_SECONDS = 7 * 24 * 3600
# A file this fresh may belong to a scan that is still running.
IN_USE_SECONDS = 600
# The kind that its reader makes again if it goes, so that all but the newest give way at once.
MADE_AGAIN = "unpacked"
LARGE_BYTES = 16 << 20
# Pruning looks at every file, so it waits for new ones in proportion to how many there are.
_new_files_until_pruning: dict[Path, int] = {}


def cache_folder() -> Path:
    root = os.environ.get("LOGSCOUT_CACHE_DIR") or platformdirs.user_cache_dir("logscout")
    # A folder of our own, so that pruning never touches what else the user keeps in the root.
    return Path(root).absolute() / "kept"


def create_private(
    prefix: str, suffix: str = "", folder: Path | None = None
) -> tuple[BinaryIO, Path]:
    """Open a new file in the cache that only the user can read, making room for it first."""
    folder = folder or cache_folder()
    try:
        return _create(prefix, suffix, folder)
    except OSError as error:
        raise LogscoutError(
            f"cannot write to {folder} ({error.strerror}): set LOGSCOUT_CACHE_DIR to another folder"
        ) from error


@contextlib.contextmanager
def storing(name: str, folder: Path | None = None) -> Iterator[BinaryIO]:
    """What is written gets the name at the end, and after a failure nothing is left of it."""
    file, path = _create("partial-", "", folder or cache_folder())
    try:
        with file:
            yield file
        is_large = path.stat().st_size >= LARGE_BYTES
        path.replace(path.with_name(name))
    finally:
        path.unlink(missing_ok=True)
    if is_large and path.parent == cache_folder():
        _prune(path.parent)


def open_own(name: str, folder: Path | None = None) -> BinaryIO:
    """Some of the cache is code, so what another user put there is never taken."""
    file = open(os.path.join(folder or cache_folder(), name), "rb")  # noqa: SIM115
    if hasattr(os, "geteuid") and os.fstat(file.fileno()).st_uid not in (os.geteuid(), 0):
        file.close()
        raise PermissionError(name)
    return file


def key_for(kind: str, *facts: object) -> str:
    return f"{kind}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"


def recall(name: str, folder: Path | None = None) -> bytes | None:
    """What was remembered under the name, unless it has been damaged since."""
    try:
        with open_own(name, folder) as file:
            checksum, content = file.readline(100), file.read()
    except OSError:
        return None
    return content if checksum == _checksum(name, content) else None


def remember(name: str, content: bytes, folder: Path | None = None) -> bool:
    """Store something that can be worked out again, so a failure to store it is no error."""
    try:
        with storing(name, folder) as file:
            file.writelines([_checksum(name, content), content])
    except OSError:
        return False
    return True


def _create(prefix: str, suffix: str, folder: Path) -> tuple[BinaryIO, Path]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder == cache_folder():
        _new_files_until_pruning[folder] = _new_files_until_pruning.get(folder, 0) - 1
        if _new_files_until_pruning[folder] <= 0:
            _prune(folder)
    descriptor, name = tempfile.mkstemp(suffix, prefix, folder)
    return os.fdopen(descriptor, "wb"), Path(name)


def _checksum(name: str, content: bytes) -> bytes:
    digest = hashlib.sha256(name.encode())
    digest.update(content)
    return digest.hexdigest().encode() + b"\n"


def _prune(folder: Path) -> None:
    entries = []
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):  # Another process is pruning too.
            status = path.stat()
            entries.append((time.time() - status.st_mtime, status.st_size, path))
    _new_files_until_pruning[folder] = len(entries) // 10
    kept, has_spared_one = 0, False
    for age, size, path in sorted(entries):
        kept += size
        is_made_again = path.name.startswith(MADE_AGAIN)
        may_go = age > IN_USE_SECONDS or (is_made_again and has_spared_one)
        has_spared_one |= is_made_again
        if age > MAX_AGE_SECONDS or (kept > MAX_BYTES and may_go):
            path.unlink(missing_ok=True)
