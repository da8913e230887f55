"""Hides the secrets in a file's name in a way that still leads to the file.

`mail/kim@example.com.log` becomes `mail/[redacted-name-4718].log`. The number is the file's inode,
which tells it from its neighbours on this machine and says nothing of the secret.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re

from logscout.rules.loader import Rules
from logscout.secrets.find import find_secrets, replace_secrets

_HIDDEN = re.compile(r"\[redacted-name-\d+\]")
_ENDINGS = re.compile(r"(?i)(?:\.(?:gz|bz2|xz|zst|log|txt|out|err|jsonl?|ndjson|csv|tsv|\d+))*$")


def hide_path(path: str, rules: Rules) -> str:
    parts = path.split(os.sep)
    return os.sep.join(
        _hide_part(os.sep.join(parts[: index + 1]), rules) for index in range(len(parts))
    )


def find_path(path: str, rules: Rules) -> str:
    """The path that `hide_path` made this one from, or else the path as it is."""
    if not _HIDDEN.search(path) or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    folder = find_path(folder, rules)
    if _HIDDEN.search(name):
        with contextlib.suppress(OSError), os.scandir(folder or ".") as entries:
            inode = re.findall(r"-name-(\d+)", name)[0]
            for entry in entries:
                if _inode(entry.path) == inode and _hide_part(entry.path, rules) == name:
                    return os.path.join(folder, entry.name)
    return os.path.join(folder, name)


def _hide_part(path: str, rules: Rules) -> str:
    name = os.path.basename(path)
    stem = _ENDINGS.sub("", name)
    if not _holds_secret(stem, rules):
        return name
    hidden = replace_secrets(stem, rules, lambda *_: f"[redacted-name-{_inode(path)}]")
    return hidden + name[len(stem) :]


@functools.lru_cache(maxsize=256)  # A folder's name comes again with each of its files.
def _holds_secret(name: str, rules: Rules) -> bool:
    return bool(find_secrets(name, rules))


def _inode(path: str) -> str:
    try:
        return str(os.lstat(path).st_ino)
    except (OSError, ValueError):
        return "0"
