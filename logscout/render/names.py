"""Short forms of file names. Each is a glob that fits its own file alone, so `show` takes it."""

from __future__ import annotations

import fnmatch
import itertools
import os
import re

from logscout.model import Digest

MIN_ROOT_CHARS = 16
LONG_NAME_CHARS = 48
_GENERATED = re.compile(r"[_-]?(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})")


def shared_root(digest: Digest) -> str:
    """A long folder that every file lies in, to be named once."""
    names = [log.name.split(os.sep)[:-1] for log in digest.logs if not log.baseline]
    shared = itertools.takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False))
    root = "".join(parts[0] + os.sep for parts in shared)
    return root if len(root) >= MIN_ROOT_CHARS else ""


def short_name(file: str, root: str, digest: Digest | None = None) -> str:
    """Without the shared folder, and with a star for each long id."""
    name = file.removeprefix(root)
    if not digest or len(name) <= LONG_NAME_CHARS or re.search(r"[*?[]", name):
        return name
    short = _GENERATED.sub("*", name)
    fits = fnmatch.filter((log.name for log in digest.logs), "*" + short) if short != name else ()
    return short if len(fits) == 1 else name
