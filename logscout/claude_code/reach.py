"""Which files a model may have scanned: the project's, and those that the user allowed."""

from __future__ import annotations

import functools
import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from logscout.cache import cache_folder
from logscout.model import LogscoutError
from logscout.read.discover import expand

_SAYS_LOG = re.compile(r"(?i)(?<![a-z])logs?(?![a-z])")
# `run` and piped input leave these in the cache. A name is random, so only its holder can ask.
_KEPT_OUTPUT = re.compile(r"\w+-\w+\.log")


class Reach:
    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._roots = [_real(path) for path in allowed]
        for root in self._roots:
            if not root.exists():
                raise LogscoutError(f"--allow {root}: no such file or directory; check the path")
        project = _real(".")
        if project != project.parent:  # Some clients start servers in /, which is no project.
            self._roots.append(project)

    def check_argument(self, argument: str) -> None:
        """Before anything is opened, so that a refusal tells nothing of what lies outside."""
        if argument == "-" or "\0" in argument:
            raise LogscoutError("give a file, a folder or a glob")
        self.check_file(argument)
        if glob.escape(argument) != argument and ".." in Path(argument).parts:
            raise LogscoutError(f"{argument}: write the glob without ..")
        if os.path.exists(argument) and not (os.path.isfile(argument) or os.path.isdir(argument)):
            raise LogscoutError(f"{argument}: a pipe or a device, not a file")
        # Even a notice about a skipped file would give away a name from a folder that is linked in.
        check = functools.partial(self.check_file, argument=argument)
        for name in expand(argument, [], check):
            check(name)

    def check_file(self, name: str, argument: str = "") -> None:
        """`argument` is the folder or glob that led to the file, and is named in its place."""
        path, shown = _real(name), argument or name
        if path.parent == _real(cache_folder()) and _KEPT_OUTPUT.fullmatch(path.name):
            return
        inside = [path.relative_to(root) for root in self._roots if path.is_relative_to(root)]
        if not inside:
            raise LogscoutError(
                f"{shown} leads outside the project. Only the user can allow that, by setting"
                " LOGSCOUT_ALLOW to the folder before starting this client"
            )
        if all(_is_private(part) for part in inside):
            raise LogscoutError(f"{shown} leads to a hidden file that is not a log: name the logs")


def _is_private(path: Path) -> bool:
    """Such as .env or .aws/credentials, but not .pm2/logs."""
    return any(part.startswith(".") for part in path.parts) and not _SAYS_LOG.search(str(path))


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path if os.path.lexists(path) else os.path.expanduser(path)))
