"""Copies the bundle into a .claude folder, with a receipt by which it can be taken out again."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from logscout.claude_code import bundle
from logscout.claude_code.settings import Keys, Setting, Settings
from logscout.files import replacing
from logscout.model import LogscoutError

RECEIPT, SETTINGS = "logscout-install.json", "settings.json"
# A receipt may come with a cloned project, so it can name nothing outside these two folders.
BundledName = Annotated[str, StringConstraints(pattern=r"^(agents|skills)(/[\w-]+)+\.md$")]


class Receipt(BaseModel):
    """What install added. Anything that differs from this is the user's."""

    format: Literal[1] = 1
    files: dict[BundledName, str] = {}  # The SHA-256 of each as it was written.
    settings: list[Setting] = []
    made_keys: list[Keys] = []
    made_settings_file: bool = False


def claude_folder(user: bool) -> Path:
    if user:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return Path(".claude")


def install(folder: Path, status_line: bool = False) -> list[str]:
    """Install or upgrade, and return a line for each thing that was changed or left alone."""
    before, settings = _read_receipt(folder), Settings(folder / SETTINGS)
    receipt = Receipt(
        made_keys=before.made_keys,
        made_settings_file=before.made_settings_file or not settings.path.exists(),
    )
    had_status_line = any(not s.in_list and settings.holds(s) for s in before.settings)
    wanted = list(bundle.settings(status_line or had_status_line))
    said = list(_remove_settings(settings, [s for s in before.settings if s not in wanted]))
    for setting in wanted:
        if settings.holds(setting):
            receipt.settings += [setting] * (setting in before.settings)
        elif settings.has_own(setting):
            said.append(f"kept your own {setting} in {settings.path}")
            receipt.settings += [s for s in before.settings if s.keys == setting.keys]
        else:
            receipt.made_keys += settings.add(setting)
            receipt.settings.append(setting)
            said.append(f"added {setting} to {settings.path}")

    writes: dict[Path, bytes] = {}
    files = dict(bundle.files())
    for name, content in files.items():
        path = folder / name
        if not os.path.lexists(path) or _hash_of(path) == before.files.get(name, ""):
            receipt.files[name] = hashlib.sha256(content).hexdigest()
            if receipt.files[name] != _hash_of(path):
                said.append(f"{'updated' if path.exists() else 'added'} {path}")
                writes[path] = content
            continue
        if name in before.files:
            receipt.files[name] = before.files[name]
        if _hash_of(path) != hashlib.sha256(content).hexdigest():
            said.append(f"kept your own {path}; delete it and install again to get this version")
    if settings.changed():
        writes[settings.path] = settings.content()
    _write(folder / RECEIPT, f"{receipt.model_dump_json(indent=2)}\n".encode())
    for path, content in writes.items():
        _write(path, content)
    said += _remove_files(folder, {n: h for n, h in before.files.items() if n not in files})
    return said or [f"{folder} is up to date"]


def uninstall(folder: Path) -> list[str]:
    if not (folder / RECEIPT).exists():
        return [f"nothing was installed in {folder}"]
    receipt, settings = _read_receipt(folder), Settings(folder / SETTINGS)
    edited = [s for s in receipt.settings if not settings.holds(s) and settings.has_own(s)]
    said = [f"kept your own {setting} in {settings.path}" for setting in edited]
    said += _remove_settings(settings, receipt.settings)
    for keys in sorted(filter(None, receipt.made_keys), key=len, reverse=True):
        settings.remove_if_empty(keys)
    if receipt.made_settings_file and not settings.data:
        settings.path.unlink(missing_ok=True)
    elif settings.changed():
        _write(settings.path, settings.content())
    said += _remove_files(folder, receipt.files)
    (folder / RECEIPT).unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()
    return said


def _remove_settings(settings: Settings, added: list[Setting]) -> Iterator[str]:
    for setting in added:
        if settings.holds(setting):
            settings.remove(setting)
            yield f"removed {setting} from {settings.path}"


def _remove_files(folder: Path, hashes: dict[str, str]) -> Iterator[str]:
    for name, written in hashes.items():
        path = folder / name
        if _hash_of(path) == written:
            path.unlink()
            yield f"removed {path}"
            with contextlib.suppress(OSError):  # The first folder that holds something else.
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
        elif path.exists():
            yield f"kept {path}, which you edited"


def _read_receipt(folder: Path) -> Receipt:
    path = folder / RECEIPT
    try:
        return Receipt.model_validate_json(path.read_bytes()) if path.exists() else Receipt()
    except ValidationError:
        raise LogscoutError(
            f"{path} is damaged or from a newer logscout, so nothing was changed:"
            " upgrade logscout, or delete that file"
        ) from None


def _hash_of(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        if path.exists():  # Settings can hold keys, and a private file must stay private.
            os.chmod(file.name, stat.S_IMODE(path.stat().st_mode))
        file.write(content)
