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
from logscout.read.sources.by_name import PRIVATE_FILE
from logscout.read.sources.walk import expand
from logscout.rules.loader import load_rules
from logscout.secrets.paths import find_path, split_at_file

_LOG_FOLDER = re.compile(r"(?i)(?:.*[._-])?logs?")
_LOG_FILE = re.compile(r"(?i)(?:^|[._-])log(?:[.-]\d+)*(?:\.(?:txt|gz|bz2|xz|zst))?$")
# `run` and piped input leave these in the cache. A name is random, so only its holder can ask.
_KEPT_OUTPUT = re.compile(r"\w+-\w+\.log")


class Access:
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
        real = find_path(argument, load_rules())
        self.check_file(real, argument)
        if glob.escape(argument) != argument and ".." in Path(argument).parts:
            raise LogscoutError(f"{argument}: write the glob without ..")
        if os.path.exists(real) and not (os.path.isfile(real) or os.path.isdir(real)):
            raise LogscoutError(f"{argument}: a pipe or a device, not a file")
        # Even a notice about a skipped file would give away a name from a folder that is linked in.
        check = functools.partial(self.check_file, argument=argument)
        for name in expand(real, [], check):
            check(name)

    def check_file(self, name: str, argument: str = "") -> None:
        """`argument` is the folder or glob that led to the file, and is named in its place."""
        shown = argument or name
        if inside_archive := split_at_file(os.path.expanduser(name)):
            archive, member = inside_archive[0], Path(inside_archive[1])
            self.check_file(archive, shown)
            # Whether it is a folder is not known yet. The members that it leads to are checked too.
            if _is_private(member, is_folder=bool(_LOG_FOLDER.fullmatch(member.name))):
                raise _private(shown)
            return
        path = _real(name)
        if path.parent == _real(cache_folder()) and _KEPT_OUTPUT.fullmatch(path.name):
            return
        inside = [path.relative_to(root) for root in self._roots if path.is_relative_to(root)]
        if not inside:
            raise LogscoutError(
                f"{shown} leads outside the project. Only the user can allow that, by setting"
                " LOGSCOUT_ALLOW to the folder before starting this client"
            )
        if all(_is_private(part, path.is_dir()) for part in inside):
            raise _private(shown)


def _private(shown: str) -> LogscoutError:
    return LogscoutError(
        f"{shown} leads to a hidden or private file that is not a log: name the logs"
    )


def _is_private(path: Path, is_folder: bool) -> bool:
    """Such as .aws/credentials or log-shipper/.env, but not .pm2/logs/out.txt."""
    if not is_folder and PRIVATE_FILE.search(path.name):
        return True
    hidden = [at for at, part in enumerate(path.parts) if part.startswith(".")]
    # Only what lies in the hidden place can say that it holds logs.
    inside = path.parts[hidden[-1] :] if hidden else ()
    folders = inside if is_folder else inside[:-1]
    holds_logs = any(map(_LOG_FOLDER.fullmatch, folders))
    return bool(inside) and not (holds_logs or (not is_folder and _LOG_FILE.search(path.name)))


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path if os.path.lexists(path) else os.path.expanduser(path)))
