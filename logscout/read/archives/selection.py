"""Which members a path into an archive means, by the rules that hold for a folder or a glob."""

from __future__ import annotations

import fnmatch
import os

from logscout.notices import Notice
from logscout.read.sources import by_name


class Selection:
    """`pattern` is what follows the archive's own path: nothing, a member, a folder or a glob."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern.split("/") if pattern else []

    def covers(self, name: str) -> bool:
        return self._follow(name)[0] is not None

    def reaches(self, name: str) -> bool:
        """Also true of what the pattern only leads through, such as an inner archive."""
        named_parts, goes_on = self._follow(name)
        return goes_on or named_parts is not None

    def passed_over(self, name: str) -> Notice | None:
        """Only the parts of a name that the pattern did not ask for count against it."""
        parts, named_parts = name.split("/"), self._follow(name)[0]
        if named_parts in (None, len(parts)):
            return None
        for at in range(named_parts or 0, len(parts) - 1):
            if by_name.is_passed_folder(parts[at]):
                folder = os.path.dirname(name)
                may_hold_logs = parts[at] not in by_name.NEVER_LOG_FOLDERS
                if may_hold_logs and by_name.holds_logs(folder, parts[-1:]):
                    return by_name.hidden_logs(folder)
                return by_name.not_a_log("/".join(parts[: at + 1]) + "/")
        return by_name.passed_file(name)

    def _follow(self, name: str) -> tuple[int | None, bool]:
        """How many of the name's parts the pattern matches, and whether it could match more."""
        end = len(self._pattern)
        if not end:
            return 0, False
        places = self._past_stars({0})
        named_parts = 0 if end in places else None
        for count, part in enumerate(filter(None, name.split("/")), 1):
            fitting = (at for at in places if at < end and _fits(part, self._pattern[at]))
            places = self._past_stars({at + (self._pattern[at] != "**") for at in fitting})
            named_parts = count if end in places else named_parts
        return named_parts, bool(places - {end})

    def _past_stars(self, places: set[int]) -> set[int]:
        """`**` may stand for no folder at all."""
        for at, part in enumerate(self._pattern):
            if part == "**" and at in places:
                places.add(at + 1)
        return places


def _fits(part: str, pattern: str) -> bool:
    is_hidden = part.startswith(".") and not pattern.startswith(".")
    return part == pattern or (not is_hidden and fnmatch.fnmatchcase(part, pattern))
