"""Adds to Claude Code's settings.json, and takes exactly that out again."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from logscout.model import LogscoutError

Keys = tuple[str, ...]
_OUR_HOOK = re.compile(r"logscout'? hook ")


class Setting(BaseModel):
    keys: Keys
    value: Any
    in_list: bool = True  # One item of the list at these keys, and not all that is there.

    def __str__(self) -> str:
        return ".".join(self.keys) + (f" {self.value}" if isinstance(self.value, str) else "")


class Settings:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = path.read_bytes() if path.exists() else b""
        try:
            self.data = self._parsed()
        except (ValueError, RecursionError) as error:
            raise self._fault(f"is not valid JSON ({error})") from None
        if not isinstance(self.data, dict):
            raise self._fault("is not a JSON object")

    def changed(self) -> bool:
        return bool(self.data != self._parsed())

    def content(self) -> bytes:
        """In the indentation that the file had, so that a diff shows only what changed."""
        indent = re.search(rb'\n([ \t]+)"', self._text)
        text = json.dumps(self.data, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")

    def holds(self, setting: Setting) -> bool:
        there = self._at(setting.keys)
        if setting.in_list:
            return isinstance(there, list) and setting.value in there
        return bool(there == setting.value)

    def has_own(self, setting: Setting) -> bool:
        """Whether something else stands in its place: a status line, or our hook as edited."""
        there = self._at(setting.keys)
        if not setting.in_list:
            return there is not None
        return setting.keys[0] == "hooks" and bool(_OUR_HOOK.search(json.dumps(there)))

    def add(self, setting: Setting) -> list[Keys]:
        """Returns the keys of the objects and lists that had to be made for it."""
        made, keys = [], setting.keys
        place = self.data
        for depth, key in enumerate(keys if setting.in_list else keys[:-1], start=1):
            kind = list if depth == len(keys) else dict
            if key not in place:
                place[key] = kind()
                made.append(keys[:depth])
            place = place[key]
            if not isinstance(place, kind):
                wanted = "a list" if kind is list else "an object"
                raise self._fault(f"has a {'.'.join(keys[:depth])} that is not {wanted}")
        if setting.in_list:
            place.append(setting.value)
        else:
            place[keys[-1]] = setting.value
        return made

    def remove(self, setting: Setting) -> None:
        if setting.in_list:
            self._at(setting.keys).remove(setting.value)
        else:
            del self._at(setting.keys[:-1])[setting.keys[-1]]

    def remove_if_empty(self, keys: Keys) -> None:
        if self._at(keys) in ([], {}):
            del self._at(keys[:-1])[keys[-1]]

    def _parsed(self) -> Any:
        return json.loads(self._text.strip() or b"{}")

    def _at(self, keys: Keys) -> Any:
        place = self.data
        for key in keys:
            place = place.get(key) if isinstance(place, dict) else None
        return place

    def _fault(self, problem: str) -> LogscoutError:
        return LogscoutError(f"{self.path} {problem}, so nothing was changed: fix it and try again")
