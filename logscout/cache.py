"""A private, bounded folder for what logscout keeps between runs. It may vanish at any time."""

import contextlib
import hashlib
import os
import tempfile
import time
from pathlib import Path
from typing import BinaryIO

import platformdirs

from logscout.model import LogscoutError

MAX_BYTES = 2 << 30
MAX_AGE_SECONDS = 7 * 24 * 3600
# A file this fresh may belong to a scan that is still running.
IN_USE_SECONDS = 600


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
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder == cache_folder():
            _prune(folder)
        descriptor, name = tempfile.mkstemp(suffix, prefix, folder)
    except OSError as error:
        raise LogscoutError(
            f"cannot write to {folder} ({error.strerror}): set LOGSCOUT_CACHE_DIR to another folder"
        ) from error
    return os.fdopen(descriptor, "wb"), Path(name)


def key_for(kind: str, *facts: object) -> str:
    return f"{kind}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"


def recall(name: str, folder: Path | None = None) -> bytes | None:
    """What was remembered under the name, unless it has been damaged since."""
    try:
        with ((folder or cache_folder()) / name).open("rb") as file:
            # Some of it is code, so what another user put there is never taken.
            if hasattr(os, "geteuid") and os.fstat(file.fileno()).st_uid not in (os.geteuid(), 0):
                return None
            checksum, content = file.readline(100), file.read()
    except OSError:
        return None
    return content if checksum == _checksum(name, content) else None


def remember(name: str, content: bytes, folder: Path | None = None) -> bool:
    """Store something that can be worked out again, so a failure to store it is no error."""
    try:
        file, path = create_private("partial-", folder=folder)
        try:
            with file:
                file.writelines([_checksum(name, content), content])
            path.replace(path.with_name(name))
        finally:
            path.unlink(missing_ok=True)
    except (OSError, LogscoutError):
        return False
    return True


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
    kept = 0
    for age, size, path in sorted(entries):
        kept += size
        if age > MAX_AGE_SECONDS or (kept > MAX_BYTES and age > IN_USE_SECONDS):
            path.unlink(missing_ok=True)
