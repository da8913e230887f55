"""Hides the secrets in a file's name in a way that still leads to the file.

`mail/kim@example.com.log` becomes `mail/[redacted-name-4718].log`. The number is the file's inode,
which tells it from its neighbours on this machine and says nothing of the secret. A member of an
archive has none, so its number is a hash of its name that only the archive's holder can make.
"""

from __future__ import annotations

import contextlib
import functools
import hmac
import os
import re
from collections.abc import Iterable

from logscout.rules.loader import Rules
from logscout.secrets.find import find_secrets, replace_secrets

_HIDDEN = re.compile(r"\[redacted-name-(\d+)\]")
_ENDINGS = re.compile(
    r"(?i)(?:\.(?:gz|bz2|xz|zst|zip|tar|tgz|log|txt|out|err|jsonl?|ndjson|csv|tsv|\d+))*$"
)


def hide_path(path: str, rules: Rules) -> str:
    parts = path.split(os.sep)
    return os.sep.join(
        _hide_part(os.sep.join(parts[: index + 1]), rules) for index in range(len(parts))
    )


def find_path(path: str, rules: Rules) -> str:
    """The path that `hide_path` made this one from, as far as it is on disk."""
    if not _HIDDEN.search(path) or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    folder = find_path(folder, rules)
    if inode := hidden_number(name):
        with contextlib.suppress(OSError), os.scandir(folder or ".") as entries:
            for entry in entries:
                if _number(entry.path) == inode and _hide_part(entry.path, rules) == name:
                    return os.path.join(folder, entry.name)
    return os.path.join(folder, name)


def hidden_number(name: str) -> str | None:
    return match[1] if (match := _HIDDEN.search(name)) else None


def member_numbers(archive: str, names: Iterable[str]) -> dict[str, str]:
    """Each name inside the archive, under the number that would stand for it."""
    with open(archive, "rb") as file:
        key = file.read(4096)
    return {
        str(int.from_bytes(hmac.digest(key, os.fsencode(name), "sha256")[:5])): name
        for name in names
    }


def split_at_file(path: str) -> tuple[str, str] | None:
    """The file that a path goes on through, as it does through an archive, and the rest."""
    file, rest = path, list[str]()
    while not os.path.lexists(file) and file != os.path.dirname(file):
        file, name = os.path.split(file)
        rest.insert(0, name)
    if not (rest and os.path.isfile(file)) or os.pardir in rest:
        return None
    return file, "/".join(name for name in rest if name not in ("", os.curdir))


def _hide_part(path: str, rules: Rules) -> str:
    name = os.path.basename(path)
    stem = _ENDINGS.sub("", name)
    if not _holds_secret(stem, rules):
        return name
    hidden = replace_secrets(stem, rules, lambda *_: f"[redacted-name-{_number(path)}]")
    return hidden + name[len(stem) :]


@functools.lru_cache(maxsize=256)  # A folder's name comes again with each of its files.
def _holds_secret(name: str, rules: Rules) -> bool:
    return bool(find_secrets(name, rules))


def _number(path: str) -> str:
    try:
        if inside := split_at_file(path):
            return next(iter(member_numbers(inside[0], inside[1:])))
        return str(os.lstat(path).st_ino)
    except (OSError, ValueError):
        return "0"
