"""The commands that read logs and use no model. Each imports what it needs when it runs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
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
    Format,
    Html,
    NoRedact,
    Paths,
    Question,
    Since,
    Until,
    Zone,
    check_outputs,
    scan_options,
)
from logscout.cli.output import emit, notify, present, progress, write_html
from logscout.cli.targets import output_path
from logscout.model import DEFAULT_BUDGET, Answer, LogscoutError
from logscout.notices import join_alike

if TYPE_CHECKING:
    from logscout.api import Logs

INCIDENT = 1
NAME_CHARS = 4000


def scan(
    paths: Paths,
    budget: Budget = DEFAULT_BUDGET,
    as_json: AsJson = False,
    form: Format = "text",
    html: Html = None,
    question: Question = "",
    baseline: Baseline = None,
    context: Context = None,
    fail_on_incident: Annotated[
        bool, Option("--fail-on-incident", help="Exit with 1 on an incident.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Also print each finding's features and score.")
    ] = False,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    no_redact: NoRedact = False,
    cluster: Cluster = None,
) -> None:
    """Print the likeliest cause and its evidence. Uses no model."""
    check_outputs(as_json, form, html, no_redact)
    with _opened(paths, locals(), "Scanning") as logs:
        page = output_path(html, logs) if html else None
        digest = logs.digest()
    from logscout.render.data import digest_json
    from logscout.render.markdown import report
    from logscout.render.text import digest_text, explanation

    if page:
        write_html(page, digest)
    if as_json:
        emit(digest_json(digest))
    elif form == "markdown":
        emit(report(digest))
    else:
        present(digest_text(digest), lambda terminal: terminal.digest(digest))
    if explain and not as_json:  # The JSON has the scores anyway.
        emit(f"\n{explanation(digest)}")
    if page:
        notify(f"wrote {page}")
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
    from logscout.query.window import read_place

    place = read_place(target)
    if not (place or paths):
        raise LogscoutError(f"{target} has no line number: give FILE:LINE, or an id and its logs")
    if place and not paths:
        paths = [place[0]]
        target = target.replace("-", "stdin", 1) if place[0] == "-" else target
    with _opened(paths or [], arguments, "Reading") as logs:
        answer = logs.show(target)
    _answer(answer, as_json)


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
    with _opened(paths, locals(), "Searching") as logs:
        answer = logs.search(regex)
    _answer(answer, as_json)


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
    with _opened(paths, locals(), "Tracing") as logs:
        answer = logs.trace(request_id)
    _answer(answer, as_json)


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
    """List every pattern with its count, level and time span."""
    with _opened(paths, locals(), "Scanning") as logs:
        found = logs.patterns()
    from logscout.evidence.budget import fit
    from logscout.render.data import patterns_json
    from logscout.render.text import patterns_text

    count = len(found)
    if budget:
        count = fit(count, int, lambda kept: patterns_text(found[:kept], len(found) - kept), budget)
    _notices(logs)
    shown, left = found[:count], len(found) - count
    if as_json:
        emit(patterns_json(shown, left))
    else:
        present(patterns_text(shown, left), lambda terminal: terminal.patterns(shown, left))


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
    with _opened(paths, locals(), "Exporting") as logs:
        from logscout.render.events import json_lines, write_events

        target = output_path(output, logs) if output else None
        _notices(logs)
        if target:
            write_events(logs.export(), target)
            return
    for frame in logs.export():
        emit(json_lines(frame), end="")


@contextlib.contextmanager
def _opened(paths: list[str], arguments: dict[str, Any], work: str) -> Iterator[Logs]:
    """The logs, with progress shown until the block ends."""
    options = scan_options(arguments)
    from logscout.api import Logs

    with progress() as status:
        logs = Logs(paths, options, status.read)
        status.step(work)
        yield logs


def _notices(logs: Logs) -> None:
    for notice in join_alike(logs.summary.notices, NAME_CHARS):
        notify(str(notice))


def _answer(answer: Answer, as_json: bool) -> None:
    from logscout.render.data import answer_json
    from logscout.render.text import answer_text

    if as_json:
        emit(answer_json(answer))
    else:
        present(answer_text(answer), lambda terminal: terminal.answer(answer))


COMMANDS = (scan, show, search, trace, patterns, export)
