"""Turns an argument into the names of files, and says what it passes over."""

from __future__ import annotations

import glob
import itertools
import os
import re
from collections.abc import Callable

from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice

MAX_FILES = 100_000
FOLDERS_PEEKED = 200
# These hold credentials as a rule.
PRIVATE_FILE = re.compile(
    r"(?i)(\.(env|pem|key|tfvars|tfstate)|^id_[a-z0-9]+|^credentials(\.json)?|^kubeconfig)$"
)
# Inside a directory these are not logs. Named on the command line, they are read like any file.
_NOT_LOGS = re.compile(
    r"(?i)(\.(py|pyc|js|mjs|ts|tsx|jsx|go|rs|java|rb|php|c|h|cpp|cs|sh|sql|md|rst|html?|css|svg"
    r"|toml|ya?ml|ini|conf|cfg|lock|crt|pid)|^(readme|license|makefile|dockerfile)"
    r"(\.txt)?|^(package|package-lock|tsconfig)\.json|^requirements\.txt|^id_[a-z0-9]+\.pub)$"
)
_NOT_LOG_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages"})
_HOLDS_NO_LOGS = _NOT_LOG_FOLDERS | {".git", ".hg", ".svn", ".venv"}
_LOG_FILE = re.compile(r"(?i)[._-]log(?:[.-].*)?$")
Check = Callable[[str], None]


def expand(argument: str, skipped: list[Notice], check: Check = lambda _: None) -> list[str]:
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


def _walk(root: str, skipped: list[Notice], check: Check) -> list[str]:
    def unlisted(error: OSError) -> None:
        skipped.append(
            Notice(Gravity.UNREAD, error.filename, f"cannot be listed ({error.strerror})")
        )

    names, visited = [], {os.path.realpath(root)}
    for folder, folders, files in os.walk(root, onerror=unlisted, followlinks=True):
        check(folder)
        children = sorted(folders)
        folders.clear()
        for child in children:
            path = os.path.normpath(os.path.join(folder, child))
            if child[0] == "." or child in _NOT_LOG_FOLDERS:
                skipped += [] if child == ".logscout" else [_passed_folder(path)]
            elif (real := os.path.realpath(path)) in visited:
                skipped.append(Notice(Gravity.REMARK, path, "is a link to what was already read"))
            else:
                visited.add(real)
                folders.append(child)
        for file in sorted(files):
            name = os.path.normpath(os.path.join(folder, file))
            if file[0] == "." and _LOG_FILE.search(file):
                skipped.append(_hidden_logs(name))
            elif file[0] == "." or _NOT_LOGS.search(file) or PRIVATE_FILE.search(file):
                skipped.append(_not_a_log(name))
            elif _is_file(name, skipped):
                names.append(name)
        if len(names) > MAX_FILES:
            raise LogscoutError(f"{root}: holds over {MAX_FILES:,} files; name a smaller folder")
    return names


def _passed_folder(path: str) -> Notice:
    """It is a loss if a quick look finds logs in it, as in .pm2/logs."""
    if os.path.basename(path) not in _HOLDS_NO_LOGS and not os.path.islink(path):
        for folder, _, files in itertools.islice(os.walk(path), FOLDERS_PEEKED):
            says_logs = os.path.basename(folder).lower().strip("._") in ("log", "logs")
            if (files and says_logs) or any(map(_LOG_FILE.search, files)):
                return _hidden_logs(folder)
    return _not_a_log(path + os.sep)


def _hidden_logs(name: str) -> Notice:
    return Notice(Gravity.UNREAD, name, "is hidden, and so read only if named")


def _not_a_log(name: str) -> Notice:
    return Notice(Gravity.REMARK, name, "not a log by its name; name it to read it")


def _is_file(name: str, skipped: list[Notice]) -> bool:
    if not os.path.exists(name):
        skipped.append(Notice(Gravity.UNREAD, name, "a broken link"))
    elif not os.path.isfile(name):
        skipped.append(Notice(Gravity.REMARK, name, "a pipe or a device, not a file"))
    return os.path.isfile(name)
