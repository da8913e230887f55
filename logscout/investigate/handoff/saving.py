"""Writes a handoff and its companions: all of them or none, and never over an earlier file."""

from __future__ import annotations

import contextlib
import itertools
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from logscout.files import replacing
from logscout.investigate.handoff.format import SENT, TWIN, Handoff, beside, files_of, line_mark
from logscout.investigate.handoff.store import folders
from logscout.investigate.handoff.text import handoff_text
from logscout.model import LogscoutError
from logscout.render.data import to_json


def check_target(target: str | os.PathLike[str]) -> Path:
    """Refuse a name that is taken or cannot be written, best before a model is paid."""
    path = Path(os.path.abspath(target))
    if path.is_dir():
        raise LogscoutError(f"{target} is a folder: give --handoff the name of a new file")
    for file in files_of(path):
        if os.path.lexists(file):
            raise LogscoutError(
                f"{file} exists and is never overwritten: give --handoff a new name"
            )
    folder = next(parent for parent in path.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise LogscoutError(f"cannot write in {folder}: give --handoff another place")
    return path


def save(state: Handoff, sent: Sequence[object], target: str | os.PathLike[str] | None) -> Path:
    """The handoff goes to the target, or else to the first usual place that takes it."""
    if target is not None:
        # If the name was taken while the model worked, its answer is still worth keeping.
        with contextlib.suppress(FileExistsError):
            path = Path(os.path.abspath(target))
            path.parent.mkdir(parents=True, exist_ok=True)
            return _write(state, sent, path)
    for folder in _usual_folders():
        with contextlib.suppress(OSError, LogscoutError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not os.path.lexists(ignore := folder / ".gitignore"):
                with replacing(ignore) as file:
                    file.write(b"*\n")
            stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
            for suffix in itertools.chain([""], (f"-{n}" for n in itertools.count(2))):
                with contextlib.suppress(FileExistsError):
                    return _write(state, sent, folder / f"{stamp}{suffix}.md")
    raise LogscoutError("found nowhere to write the handoff: give --handoff FILE")


def _usual_folders() -> Iterator[Path]:
    yield from map(Path, folders())
    yield Path(tempfile.mkdtemp(prefix="logscout-"))  # In a container, home can be read-only too.


def _write(state: Handoff, sent: Sequence[object], path: Path) -> Path:
    text = handoff_text(state, beside(path, TWIN).name)
    state = replace(state, line_marks=" ".join(dict.fromkeys(map(line_mark, text.split("\n")))))
    contents = {beside(path, SENT): to_json(list(sent))} if sent else {}
    # The Markdown comes last, so that whoever finds it finds its companions.
    contents |= {beside(path, TWIN): to_json(asdict(state)), path: text}
    with contextlib.ExitStack() as undo:
        for name in contents:
            name.touch(exist_ok=False)
            undo.callback(name.unlink, missing_ok=True)
        for name, content in contents.items():
            with replacing(name) as file:
                file.write(content.encode(errors="replace"))
        undo.pop_all()
    return path
