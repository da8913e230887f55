"""Turns an argument into the names of files, and says what it passes over."""

from __future__ import annotations

import glob
import itertools
import os
from collections.abc import Callable

from logscout.model import LogscoutError
from logscout.notices import Gravity, Notice
from logscout.read.sources import by_name
from logscout.secrets.paths import split_at_file

MAX_FILES = 100_000
FOLDERS_PEEKED = 200
Check = Callable[[str], None]


def expand(argument: str, skipped: list[Notice], check: Check = lambda _: None) -> list[str]:
    """The files that an argument means. `check` may refuse each match, and each folder entered.

    A path that leads into an archive is given back as it is.
    """
    if argument == "-":
        return [argument]
    if os.path.lexists(argument):
        is_folder = os.path.isdir(argument)
        return _walk(argument, skipped, check) if is_folder else [os.path.normpath(argument)]
    if inside := split_at_file(os.path.expanduser(argument)):
        check(inside[0])
        return [os.path.normpath(os.path.join(*inside))]
    matches = sorted(glob.glob(os.path.expanduser(argument), recursive=True))
    if not matches:
        raise no_such_file(argument)
    names = []
    for match in matches:
        check(match)
        if os.path.isdir(match):
            names += _walk(match, skipped, check)
        elif _is_file(match, skipped):
            names.append(os.path.normpath(match))
    return names


def no_such_file(argument: str) -> LogscoutError:
    return LogscoutError(f"{argument}: no such file or directory; check the path")


def check_count(root: str, files: int) -> None:
    if files > MAX_FILES:
        raise LogscoutError(f"{root}: holds over {MAX_FILES:,} files; name a smaller folder")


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
            if by_name.is_passed_folder(child):
                skipped += [] if child == ".logscout" else [_passed_folder(path)]
            elif (real := os.path.realpath(path)) in visited:
                skipped.append(Notice(Gravity.REMARK, path, "is a link to what was already read"))
            else:
                visited.add(real)
                folders.append(child)
        for file in sorted(files):
            name = os.path.normpath(os.path.join(folder, file))
            if notice := by_name.passed_file(name):
                skipped.append(notice)
            elif _is_file(name, skipped):
                names.append(name)
        check_count(root, len(names))
    return names


def _passed_folder(path: str) -> Notice:
    """It is a loss if a quick look finds logs in it, as in .pm2/logs."""
    if os.path.basename(path) not in by_name.NEVER_LOG_FOLDERS and not os.path.islink(path):
        for folder, _, files in itertools.islice(os.walk(path), FOLDERS_PEEKED):
            if by_name.holds_logs(folder, files):
                return by_name.hidden_logs(folder)
    return by_name.not_a_log(path + os.sep)


def _is_file(name: str, skipped: list[Notice]) -> bool:
    if not os.path.exists(name):
        skipped.append(Notice(Gravity.UNREAD, name, "a broken link"))
    elif not os.path.isfile(name):
        skipped.append(Notice(Gravity.REMARK, name, "a pipe or a device, not a file"))
    return os.path.isfile(name)
