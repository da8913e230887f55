"""The commands that read logs and use no model. Each imports what it needs when it runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from logscout.cli.options import (
    AsJson,
    Baseline,
    Budget,
    Cluster,
    Context,
    DateOrder,
    Encoding,
    NoRedact,
    Paths,
    Question,
    Since,
    Until,
    Zone,
    scan_options,
)
from logscout.cli.output import emit, notify
from logscout.model import DEFAULT_BUDGET, Answer, LogscoutError

if TYPE_CHECKING:
    from logscout.api import Logs

INCIDENT = 1


def scan(
    paths: Paths,
    budget: Budget = DEFAULT_BUDGET,
    as_json: AsJson = False,
    question: Question = "",
    baseline: Baseline = None,
    context: Context = None,
    fail_on_incident: Annotated[
        bool, Option("--fail-on-incident", help="Exit with 1 on an incident.")
    ] = False,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    no_redact: NoRedact = False,
    cluster: Cluster = None,
) -> None:
    """Print the digest: the likeliest cause first, with its evidence. Uses no model."""
    digest = _open(paths, locals()).digest()
    from logscout.render.data import digest_json
    from logscout.render.text import digest_text

    emit(digest_json(digest) if as_json else digest_text(digest))
    if fail_on_incident and digest.verdict == "incident":
        raise typer.Exit(INCIDENT)


def show(
    target: Annotated[
        str, Argument(metavar="FILE:LINE[-LINE]|ID", help="A place, or a pattern's id.")
    ],
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH...]", help="The logs, for an id.")
    ] = None,
    budget: Budget = DEFAULT_BUDGET,
    as_json: AsJson = False,
    context: Context = None,
    baseline: Baseline = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    no_redact: NoRedact = False,
) -> None:
    """Print a window of one file, or more examples of one pattern."""
    arguments = dict(locals())
    from logscout.evidence.window import read_place

    place = read_place(target)
    if not (place or paths):
        raise LogscoutError(f"{target} has no line number: give FILE:LINE, or an id and its logs")
    if place and not paths:
        paths = [place[0]]
        target = target.replace("-", "stdin", 1) if place[0] == "-" else target
    _answer(_open(paths or [], arguments).show(target), as_json)


def search(
    regex: Annotated[str, Argument(metavar="REGEX", help="Start it with (?i) to ignore case.")],
    paths: Paths,
    budget: Budget = DEFAULT_BUDGET,
    as_json: AsJson = False,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    no_redact: NoRedact = False,
    cluster: Cluster = None,
) -> None:
    """Find lines of any level, grouped by pattern and counted."""
    _answer(_open(paths, locals()).search(regex), as_json)


def trace(
    request_id: Annotated[str, Argument(metavar="ID", help="A request or trace id.")],
    paths: Paths,
    budget: Budget = DEFAULT_BUDGET,
    as_json: AsJson = False,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    no_redact: NoRedact = False,
    cluster: Cluster = None,
) -> None:
    """Follow one request across all files, in time order."""
    _answer(_open(paths, locals()).trace(request_id), as_json)


def patterns(
    paths: Paths,
    budget: Annotated[
        int | None, Option(metavar="TOKENS", help="Stop at this many tokens.")
    ] = None,
    as_json: AsJson = False,
    baseline: Baseline = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    cluster: Cluster = None,
) -> None:
    """List every pattern with its count, level and first and last time."""
    logs = _open(paths, locals())
    from logscout.evidence.fit import fit
    from logscout.render.data import patterns_json
    from logscout.render.text import patterns_text

    found = logs.patterns()
    count = len(found)
    if budget:
        count = fit(count, int, lambda kept: patterns_text(found[:kept], len(found) - kept), budget)
    _notices(logs)
    emit((patterns_json if as_json else patterns_text)(found[:count], len(found) - count))


def export(
    paths: Paths,
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write here; as Parquet if it ends in .parquet."
        ),
    ] = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    no_redact: NoRedact = False,
    cluster: Cluster = None,
) -> None:
    """Write one JSON line for each event, or a Parquet file."""
    logs = _open(paths, locals())
    from logscout.render.events import json_lines, write_events

    _notices(logs)
    if output:
        write_events(logs.export(), logs.output_path(output))
    else:
        for frame in logs.export():
            emit(json_lines(frame), end="")


def _open(paths: list[str], arguments: dict[str, Any]) -> Logs:
    options = scan_options(arguments)
    from logscout.api import Logs

    return Logs(paths, options)


def _notices(logs: Logs) -> None:
    for notice in logs.summary.notices:
        notify(notice)


def _answer(answer: Answer, as_json: bool) -> None:
    from logscout.render.data import answer_json
    from logscout.render.text import answer_text

    emit(answer_json(answer) if as_json else answer_text(answer))


COMMANDS = (scan, show, search, trace, patterns, export)
