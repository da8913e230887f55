"""The list of commands, and what every one of them does on failure."""

from __future__ import annotations

import sys
from typing import NoReturn

import typer

from logscout.cli import claude, investigating, reading
from logscout.cli.output import notify
from logscout.model import LogscoutError

BAD_INPUT = 2

app = typer.Typer(
    name="logscout",
    help="Find the cause of an incident in its logs.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (*investigating.COMMANDS, *reading.COMMANDS, *claude.COMMANDS):
    # `run` passes the options after its first word on to the command that it runs.
    settings = {"allow_interspersed_args": False} if command.__name__ == "run" else {}
    app.command(context_settings=settings)(command)


def run() -> NoReturn:
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="logscout", standalone_mode=False)
    except LogscoutError as error:
        status = _fail(str(error))
    except typer.TyperException as error:  # Bad usage.
        status = _fail(f"{error.format_message()} See --help.")
    except OSError as error:
        status = _fail(f"{error.filename or 'cannot write the result'}: {error.strerror or error}")
    sys.exit(status)


def _fail(message: str) -> int:
    notify(message)
    return BAD_INPUT
