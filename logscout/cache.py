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


def create_private(prefix: str, suffix: str = "") -> tuple[BinaryIO, Path]:
    """Open a new file in the cache that only the user can read, making room for it first."""
    folder = cache_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _prune(folder)
        descriptor, name = tempfile.mkstemp(suffix, prefix, folder)
    except OSError as error:
        raise LogscoutError(
            f"cannot write to {folder} ({error.strerror}): set LOGSCOUT_CACHE_DIR to another folder"
        ) from error
    return os.fdopen(descriptor, "wb"), Path(name)


def key_for(kind: str, *facts: object) -> str:
    return f"{kind}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"


def recall(name: str) -> bytes | None:
    """What was remembered under the name, unless it has been damaged since."""
    try:
        checksum, _, content = (cache_folder() / name).read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if checksum == _checksum(name, content) else None


def remember(name: str, content: bytes) -> None:
    """Store something that can be worked out again, so a failure to store it is no error."""
    with contextlib.suppress(OSError, LogscoutError):
        file, path = create_private("partial-")
        with file:
            file.write(_checksum(name, content) + b"\n" + content)
        path.replace(path.with_name(name))


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).hexdigest().encode()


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
