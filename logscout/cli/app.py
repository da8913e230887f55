"""The list of commands, and what every one of them does on failure."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from logscout.cli import claude, examples, investigating, reading
from logscout.cli.output import notify, prepare_streams
from logscout.model import LogscoutError

BAD_INPUT = 2
COMMANDS: tuple[Callable[..., None], ...] = (
    *investigating.COMMANDS,
    *reading.COMMANDS,
    *claude.COMMANDS,
)


class Command(TyperCommand):
    """Shows each argument as its metavar is written, without Typer's braces and Python types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(name for name, _ in self._arguments())]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = [p for p in self.get_params(ctx) if not isinstance(p, TyperArgument)]
        records = [record for option in options if (record := option.get_help_record(ctx))]
        for title, rows in (("Arguments", self._arguments()), ("Options", records)):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        examples.write(examples.BY_COMMAND[self.name or ""], formatter)

    def _arguments(self) -> list[tuple[str, str]]:
        arguments = [p for p in self.params if isinstance(p, TyperArgument)]
        return [(argument.display_name_raw, argument.help or "") for argument in arguments]


class Group(TyperGroup):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        examples.write(examples.OVERALL, formatter)


app = typer.Typer(
    name="logscout",
    cls=Group,
    help="Find the cause of an incident in its logs.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    # `run` passes the options after its first word on to the command that it runs.
    settings = {"allow_interspersed_args": False} if command.__name__ == "run" else {}
    summary = (command.__doc__ or "").partition("\n")[0]  # Given whole, it wraps and is not cut.
    app.command(cls=Command, context_settings=settings, short_help=summary)(command)


def run() -> NoReturn:
    prepare_streams()
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="logscout", standalone_mode=False)
    except LogscoutError as error:
        status = _fail(str(error))
    except typer.TyperException as error:  # Bad usage.
        status = _fail(_usage(error))
    except OSError as error:
        status = _fail(f"{error.filename or 'cannot write the result'}: {error.strerror or error}")
    except SystemExit as stop:  # Typer and Rich exit with 1 where the reader has closed the pipe.
        status = 0 if isinstance(stop.__context__, BrokenPipeError) else stop.code
    sys.exit(status)


def _usage(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    message = error.format_message().replace("Value error, ", "").rstrip(".")
    stop = "" if message.endswith("?") else "."
    return f"{message}{stop} See {context.command_path if context else 'logscout'} --help."


def _fail(message: str) -> int:
    notify(message)
    return BAD_INPUT
