"""Service names from pod names and file names."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence

# Past this many, numbered files are parts of one log and not services of their own.
MAX_NUMBERED_LOGS = 32
# Kubernetes draws generated names from an alphabet without vowels.
_POD_SUFFIX = re.compile(
    r"(?:-[b-df-hj-np-tv-z0-9]{8,10})-[b-df-hj-np-tv-z0-9]{5}$|-[0-9a-f]{8,10}-[a-z0-9]{5}$"
    r"|-(?=[a-z]*\d)(?=\d*[a-z])[b-df-hj-np-tv-z0-9]{5}$|\.service$"
)
_FILE_SUFFIX = re.compile(
    r"(?i)(?:\.(?:gz|bz2|xz|zst|log|txt|out|jsonl?|ndjson|csv|tsv|old|bak|backup|orig|copy|\d+)|-json(?=\.log)"
    r"| \(\d+\)|(?: - |[ _-])copy(?: \d+)?(?=\.log))+$"
)
_DATE = re.compile(r"[-_.]?(?:\d{4}-?\d\d-?\d\d|\d\d[-_]\d\d(?=[-_.]|$))(?:[-_.T]\d+)*")
_EC2_HOST = re.compile(r"\bip(?:-\d{1,3}){4}\b")
_KUBELET_FOLDER = re.compile(r"[^_]+_([^_]+)_[0-9a-f-]{32,36}")


def service_of_pod(name: str) -> str:
    return _POD_SUFFIX.sub("", name.strip()[:120]) or name[:120]


def log_names(paths: Sequence[str]) -> list[str]:
    """Name the log that each file belongs to. The files of a rotated set share a name."""
    paths = [os.fsencode(path).decode(errors="replace") for path in paths]
    stems = [log_stem(path) for path in paths]
    folders = [_undated(os.path.basename(os.path.dirname(path))) for path in paths]
    homes: dict[str, set[str]] = defaultdict(set)
    for stem, folder in zip(stems, folders, strict=True):
        homes[stem].add(folder)
    names = [
        f"{service_of_pod(folder)}/{stem}" if len(homes[stem]) > 1 and folder else stem
        for stem, folder in zip(stems, folders, strict=True)
    ]
    if len(set(names)) > MAX_NUMBERED_LOGS:
        return [re.sub(r"[-_.]?\b[0-9a-f]*\d[0-9a-f]*\b|[-_.]?\d+", "", n) or "log" for n in names]
    return names


def _undated(name: str) -> str:
    return name if _EC2_HOST.search(name) else _DATE.sub("", name)


def log_stem(path: str) -> str:
    folder, file = os.path.split(path)
    stem = _FILE_SUFFIX.sub("", _undated(file)).strip("-_.")
    if stem.isdigit() or not stem:  # The kubelet writes NAMESPACE_POD_UID/CONTAINER/0.log.
        pod = _KUBELET_FOLDER.fullmatch(os.path.basename(os.path.dirname(folder)))
        stem = pod[1] if pod else os.path.basename(folder) or file
    return service_of_pod(stem)
