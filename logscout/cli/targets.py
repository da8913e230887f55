"""Keeps a result from being written over a log or a handoff."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from logscout.model import LogscoutError

if TYPE_CHECKING:
    from logscout.api import Logs

_LOG_NAME = re.compile(r"(?i)\.(?:log(?:[.-]\d+)*|zip|tar|tgz)(?:\.(?:gz|bz2|xz|zst))?$")


def output_path(name: str, logs: Logs, new_handoff: str | None = None) -> Path:
    from logscout.investigate.handoff.format import files_of, is_part_of_handoff

    path = Path(name)
    if new_handoff and os.path.realpath(path) in map(os.path.realpath, files_of(Path(new_handoff))):
        raise LogscoutError(f"--handoff would write {path} too: give the two different names")
    if not path.is_file():
        return path
    # In `-o *.log` the first log becomes the output's name, and is then not among the logs.
    named_as_log = _LOG_NAME.search(name) and path.stat().st_size and not _is_export(path)
    if named_as_log or any(path.samefile(entry.source.file) for entry in logs.catalog.entries):
        raise LogscoutError(f"{path} is one of the logs: write the result to another file")
    if is_part_of_handoff(path):
        raise LogscoutError(f"{path} is part of a handoff: write the result to another file")
    return path


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb'\{"file":".*?","line":\d+,"time":', file.read(4096)))
