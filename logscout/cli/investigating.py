"""The commands that write a handoff and read one. Each imports what it needs when it runs."""

from __future__ import annotations

from typing import Annotated

import typer
from typer import Argument, Option

from logscout.cli.options import (
    AsJson,
    Baseline,
    Cluster,
    Context,
    DateOrder,
    Encoding,
    Format,
    Html,
    OptionalPaths,
    Question,
    Since,
    Until,
    Zone,
    check_outputs,
    scan_options,
)
from logscout.cli.output import emit, notify, progress, show_conclusion, write_html
from logscout.cli.targets import output_path
from logscout.investigate.options import DEFAULT_MODEL, Effort, InvestigateOptions, Via
from logscout.model import DEFAULT_BUDGET

MODEL_FAILED = 3
USUAL = InvestigateOptions()


def investigate(
    paths: OptionalPaths = None,
    question: Question = "",
    via: Annotated[
        Via,
        Option(
            metavar="NAME",
            help="api, bedrock, vertex, claude-code or offline. auto is api if there is a key.",
        ),
    ] = USUAL.via,
    model: Annotated[str | None, Option(metavar="ID", help=f"[default: {DEFAULT_MODEL}]")] = None,
    effort: Annotated[
        Effort | None, Option(metavar="LEVEL", help="low, medium, high, xhigh or max.")
    ] = None,
    rounds: Annotated[
        int, Option(metavar="N", help="Rounds of follow-ups; 0 is a single shot.")
    ] = USUAL.rounds,
    token_limit: Annotated[
        int, Option(metavar="TOKENS", help="End the follow-ups before this many are spent.")
    ] = USUAL.token_limit,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="Wait this long for the model, in all.")
    ] = USUAL.timeout,
    language: Annotated[
        str, Option(metavar="NAME", help="Have the model answer in it.", show_default=False)
    ] = "",
    handoff: Annotated[
        str | None, Option(metavar="FILE", help="Write the handoff to this new file.")
    ] = None,
    resume: Annotated[
        str | None, Option(metavar="FILE", help="Carry on from this handoff; PATH is optional.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print what would be sent, and send nothing.")
    ] = False,
    as_json: AsJson = False,
    form: Format = "text",
    html: Html = None,
    budget: Annotated[
        int, Option(metavar="TOKENS", help="The size of the digest.")
    ] = DEFAULT_BUDGET,
    baseline: Baseline = None,
    context: Context = None,
    since: Since = None,
    until: Until = None,
    tz: Zone = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    cluster: Cluster = None,
    # Taken only so that its refusal can say why.
    no_redact: Annotated[bool, Option("--no-redact", hidden=True)] = False,
) -> None:
    """Find the cause, say it in a few lines and write a handoff."""
    arguments = dict(locals())
    check_outputs(as_json, form, html)
    options = InvestigateOptions(**{name: arguments[name] for name in vars(USUAL)})
    from logscout.investigate.run import Investigator
    from logscout.investigate.views import investigation_json, request_text
    from logscout.render.data import to_json
    from logscout.render.markdown import report

    with progress() as status:
        work = Investigator(paths or [], scan_options(arguments), options, status.read, status.step)
        page = output_path(html, work.logs, handoff) if html else None
        outcome = work.first_request() if dry_run else work.run()
    if outcome is None:
        notify(
            "nothing would be sent: no model is asked offline, or of clean logs with no question"
        )
        return
    if isinstance(outcome, dict):
        emit(to_json(outcome) if as_json else request_text(outcome))
        return
    troubled = outcome.digest.verdict != "clean"
    if outcome.failure:
        notify(f"the model failed, so this is the offline result; {outcome.failure}")
    elif not outcome.model and via == "auto" and (question or (troubled and (language or model))):
        notify("no model was asked: set ANTHROPIC_API_KEY, or give --via claude-code")
    if as_json:
        emit(investigation_json(outcome))
    elif form == "markdown":
        emit(report(outcome.digest, outcome.conclusion))
    else:
        show_conclusion(outcome.conclusion, outcome.summary)
    if page:
        write_html(page, outcome.digest, outcome.conclusion)
        notify(f"wrote {page}")
    if outcome.failure:
        raise typer.Exit(MODEL_FAILED)


def resume(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A handoff. The default is the newest.")
    ] = None,
) -> None:
    """Print the newest handoff, and whether its logs have changed."""
    from logscout.investigate.handoff.resume import resume_text

    emit(resume_text(file))


COMMANDS = (investigate, resume)
