"""Claude Code's status line: how full the context is, and when to hand off."""

import contextlib
import json
import sys

HAND_OFF_PERCENT = 50
BAR_CELLS = 10


def print_status_line() -> None:
    # Claude Code gives no percentage before the first reply, and then there is nothing to say.
    with contextlib.suppress(ValueError, LookupError, TypeError):
        percent = round(json.loads(sys.stdin.buffer.read())["context_window"]["used_percentage"])
        full = min(BAR_CELLS, round(percent * BAR_CELLS / 100))
        line = f"context {'█' * full}{'░' * (BAR_CELLS - full)} {percent}%"
        if percent > HAND_OFF_PERCENT:
            line += " · past half: write a handoff, then /clear"
        sys.stdout.buffer.write(f"{line}\n".encode())
