"""Shortens a line around the part that matters. Only redacted text may be clipped."""

from __future__ import annotations

import re

GAP = " … "
_TROUBLE = re.compile(
    r"(?i)error|fail|fatal|exception|panic|denied|refused|undefined|cannot|timed out|not found"
)
_WIDE_SPACE = re.compile(r"(?<=\S)[ \t]{3,}")
_RULE = re.compile(r"([-=_.*#~─━┈])\1{11,}")


def clip(text: str, limit: int, focus: int | None = None) -> str:
    """Keep the line's start, which says what it is, its focus, and its end."""
    text = text.rstrip()
    if len(text) > limit:
        before = text[:focus] if focus else ""
        text = _tidy(text)
        focus = len(_tidy(before)) if focus else focus
    if len(text) <= limit:
        return text
    if focus is None:
        found = _TROUBLE.search(text)
        focus = found.start() if found else 0
    end = limit // 6
    if focus < limit // 2:
        return text[: limit - end] + GAP + text[-end:]
    start = limit // 4
    middle = max(start, min(focus - limit // 5, len(text) - (limit - start)))
    rest = text[middle : middle + limit - start]
    return (
        text[:start]
        + GAP * (middle > start)
        + rest
        + GAP.rstrip() * (middle + len(rest) < len(text))
    )


def _tidy(text: str) -> str:
    return _RULE.sub(r"\1\1\1…", _WIDE_SPACE.sub("  ", text))
