"""Where handoffs are kept. A hook imports this, so it loads only what Python starts with."""

import os
import zlib


def folders(project: str | os.PathLike[str] = ".") -> tuple[str, str]:
    """The project's own folder of handoffs, and the one used when the project is read-only."""
    project = os.path.realpath(project)
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    name = f"{os.path.basename(project)}-{zlib.crc32(os.fsencode(project)):08x}"
    return (
        os.path.join(project, ".logscout", "handoffs"),
        os.path.join(state, "logscout", "handoffs", name),
    )


def newest(project: str | os.PathLike[str] = ".") -> str | None:
    """The absolute path of the project's handoff that was last written or edited."""
    found = []
    for folder in folders(project):
        try:
            with os.scandir(folder) as entries:
                found += [
                    (entry.stat().st_mtime_ns, entry.path)
                    for entry in entries
                    # An empty one is a name that a running investigation has reserved.
                    if entry.name.endswith(".md")
                    and entry.is_file(follow_symlinks=False)
                    and entry.stat().st_size
                ]
        except OSError:
            continue
    return max(found)[1] if found else None
