"""Results go to stdout, and progress and notices to stderr. Only a terminal gets any styling."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

    from logscout.model import Conclusion, Digest
    from logscout.render.terminal import Terminal

QUIET_SECONDS = 1.0


def prepare_streams() -> None:
    """Python leaves None for a stream that was closed at the start, as by `>&-`."""
    # Opened for reading, it fails each write with a reason, and keeps any file off its descriptor.
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]


def emit(text: str, end: str = "\n") -> None:
    try:
        sys.stdout.write(text + end)
        sys.stdout.flush()
    except OSError as error:
        # What is left in the buffer would fail again, with a traceback, when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            raise typer.Exit from None
        raise


def notify(text: str) -> None:
    try:
        print(f"logscout: {_safe(text)}", file=sys.stderr)
    except OSError:  # Nobody is left to tell, and the exit status must stay the command's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def present(plain_text: str, view: Callable[[Terminal], Iterable[Text]]) -> None:
    """Print the view on a terminal, and the plain text anywhere else."""
    if not sys.stdout.isatty():
        emit(plain_text)
        return
    from rich.console import Console
    from rich.text import Text

    from logscout.render.terminal import Terminal

    console = Console()
    console.print(Text("\n").join(view(Terminal(console))), soft_wrap=True)


def show_conclusion(conclusion: Conclusion, plain_text: str) -> None:
    present(plain_text, lambda terminal: terminal.conclusion(conclusion))


def write_html(path: Path, digest: Digest, conclusion: Conclusion | None = None) -> None:
    """The path comes from targets.output_path, which keeps it off the logs."""
    from logscout.files import replacing
    from logscout.render.html import page

    text = page(digest, conclusion)
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


class Status:
    """What a command is doing. It shows on a terminal once the work has lasted a second.

    That second counts from the first report, so report nothing while stdin is being read: the
    program that feeds it may be asking for a password on the same terminal.
    """

    def __init__(self) -> None:
        self._steps: list[str] = []
        self._read: tuple[int, int | None] | None = None
        self._live: Live | None = None
        self._timer = threading.Timer(QUIET_SECONDS, self._appear)

    def read(self, done: int, total: int | None) -> None:
        if not self._steps:
            self.step("Reading the logs")
        self._read = done, total

    def step(self, text: str) -> None:
        self._steps, self._read = [*self._steps, _safe(text)], None
        if len(self._steps) == 1 and sys.stderr.isatty():
            self._timer.start()

    def close(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._live:
            self._live.stop()

    def _appear(self) -> None:
        from logscout.render.status import live_status

        self._live = live_status(lambda: (self._steps, self._read))
        self._live.start(refresh=True)


@contextlib.contextmanager
def progress() -> Iterator[Status]:
    with contextlib.closing(Status()) as status:
        yield status


def _safe(text: str) -> str:
    from logscout.evidence.redact import Redactor, one_line

    return one_line(Redactor()(text))
