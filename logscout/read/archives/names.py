"""What a member would be called outside its archive, which decides its service and its copies."""

from __future__ import annotations

import re

_ARCHIVE_AS_FOLDER = re.compile(
    r"""(?xi)
    (?<![^/]) (?P<stem>[^/]+?)
    \.(?:zip|tgz|tbz2?|txz|tzst|tar(?:\.(?:gz|bz2|xz|zst))?)
    (?: /(?P=stem)(?=/|$) | (?=/) )  # Often its one file or folder has its name.
    """
)


def as_if_unpacked(path: str) -> str:
    """web-1.zip/app.log becomes web-1/app.log, and app.log.1.zip/app.log.1 becomes app.log.1."""
    return _ARCHIVE_AS_FOLDER.sub(r"\g<stem>", path)
