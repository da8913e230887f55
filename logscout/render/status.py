"""The lines on stderr that show work in progress, and go away when it ends."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from rich.console import Console, Group
from rich.filesize import decimal
from rich.live import Live
from rich.text import Text

# The steps so far, and for the last one the bytes read and their total.
State = tuple[Sequence[str], tuple[int, int | None] | None]

STEPS_SHOWN = 8
BAR_CELLS = 20
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def live_status(state: Callable[[], State]) -> Live:
    def draw() -> Group:
        steps, read = state()
        now = Text(f"{SPINNER[int(time.monotonic() * 8) % len(SPINNER)]} {steps[-1]}")
        lines = [*(Text(f"✓ {step}", "dim") for step in steps[-STEPS_SHOWN:-1]), now]
        if read:
            now.append(f"  {_amount(*read)}")
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        return Group(*lines)

    return Live(
        console=Console(stderr=True),
        get_renderable=draw,
        refresh_per_second=8,
        transient=True,
        redirect_stdout=False,
    )


def _amount(done: int, total: int | None) -> str:
    if not total:  # A compressed log's length is known only at its end.
        return decimal(done)
    done = min(done, total)
    filled = BAR_CELLS * done // total
    return f"{'━' * filled:·<{BAR_CELLS}} {decimal(done)} of {decimal(total)}"
