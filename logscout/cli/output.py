"""Results go to stdout, and notices to stderr."""

from __future__ import annotations

import os
import sys

import typer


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
    from logscout.evidence.redact import Redactor, one_line

    print(f"logscout: {one_line(Redactor()(text))}", file=sys.stderr)
