"""The commands that serve Claude Code and other agents. Each imports what it needs when it runs."""

from __future__ import annotations

import contextlib
import os
from typing import Annotated

import typer
from typer import Argument, Option

from logscout.cli.options import AsJson, Baseline, Budget, Encoding, NoRedact, scan_options
from logscout.cli.output import emit, notify
from logscout.model import DEFAULT_BUDGET, LogscoutError

ForUser = Annotated[bool, Option("--user", help="In ~/.claude, for all of your projects.")]


def run(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="With its arguments.")],
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="End it after this long, with status 124.")
    ] = None,
    budget: Budget = DEFAULT_BUDGET,
    as_json: AsJson = False,
    baseline: Baseline = None,
    encoding: Encoding = "utf-8",
    no_redact: NoRedact = False,
) -> None:
    """Run a command, and print its output if it is short or a digest if it is long."""
    options = scan_options(locals())
    from logscout.claude_code.capture import CannotStart, capture
    from logscout.claude_code.run_report import Report, report
    from logscout.read.sources.source import decoder
    from logscout.render.data import SCHEMA, to_json

    if timeout is not None and not timeout > 0:
        raise LogscoutError(f"--timeout {timeout:g} is no time at all: give seconds above 0")
    decoder(encoding)  # A bad name is refused now, and not after an hour's build.
    try:
        outcome = capture(command, timeout)
    except CannotStart as error:
        notify(str(error))
        raise typer.Exit(error.status) from None
    # From here on the status is the command's, whatever becomes of the report.
    try:
        shown = report(outcome.output, options)
    except Exception as error:
        shown = Report()
        notify(f"no digest: {error}")
    facts = {"schema": SCHEMA, "status": outcome.status, "output": str(outcome.output)}
    with contextlib.suppress(typer.Exit, OSError):
        emit(to_json({**facts, **shown.data()}) + "\n" if as_json else shown.text(), end="")
    for notice in (*outcome.notices, f"{outcome.ending}; the output is in {outcome.output}"):
        notify(notice)
    raise typer.Exit(outcome.status)


def install(
    user: ForUser = False,
    status_line: Annotated[
        bool, Option("--status-line", help="Also show how full the context is.")
    ] = False,
) -> None:
    """Add the subagent, skills and hooks to Claude Code in this project."""
    from logscout.claude_code import install as setup
    from logscout.claude_code.program import NAME, executable

    emit("\n".join(setup.install(setup.claude_folder(user), status_line)))
    if executable() != NAME:
        notify(
            f"Claude Code may not find {NAME} on PATH, so it will run {executable()}."
            f" Before you share these files, put {NAME} on PATH and install again"
        )


def uninstall(user: ForUser = False) -> None:
    """Remove what install added, and keep what you edited."""
    from logscout.claude_code import install as setup

    emit("\n".join(setup.uninstall(setup.claude_folder(user))))


def mcp(
    allow: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Let the model scan here too. Also LOGSCOUT_ALLOW=PATH:PATH."),
    ] = None,
) -> None:
    """Serve the investigator's tools over MCP on stdio, for logs in the current folder."""
    from logscout.claude_code.access import Access

    listed = os.environ.get("LOGSCOUT_ALLOW", "").split(os.pathsep)
    reach = Access(filter(None, [*(allow or ()), *listed]))
    from logscout.mcp_server import serve

    serve(reach)


COMMANDS = (run, install, uninstall, mcp)
