"""A secret planted in a random shape and envelope comes out of no door. Seeded."""

import asyncio
import json
import random
import re
from pathlib import Path

import polars as pl
import pytest
from making import events, write
from secret_shapes import ENVELOPES, a_secret, planted

import logscout
from logscout.claude_code import run_report
from logscout.claude_code.access import Access
from logscout.evidence.redact import Redactor
from logscout.investigate.run import Investigator
from logscout.investigate.views import investigation_json
from logscout.mcp_server import Investigations
from logscout.render import html, markdown
from logscout.render.data import answer_json
from logscout.rules.loader import builtin_rules
from logscout.secrets.find import find_secrets
from logscout.secrets.screen import may_name_secret, may_show_secret


def from_the_library(path, **options):
    logs = logscout.Logs(path, logscout.ScanOptions(**options))
    digest = logs.digest()
    answers = [
        logs.show(f"{path}:1-{digest.logs[0].lines}"),
        *(logs.show(pattern.id) for pattern in logs.patterns()),
        *(logs.search(pattern) for pattern in (".", "Zq7", "ERROR|error")),
        logs.trace("rq-1234"),
    ]
    return [repr(digest), *map(answer_json, answers), repr(events(path, **options))]


def from_run(path, **options):
    reports = [logscout.ScanOptions(budget=budget, **options) for budget in (4000, 200)]
    return [json.dumps(run_report.report(Path(path), o).data()) for o in reports]


def from_an_investigation(path):
    result = logscout.investigate(path, via="offline")
    request = Investigator(path, logscout.ScanOptions(question="?"), logscout.InvestigateOptions())
    return [
        investigation_json(result),
        html.page(result.digest, result.conclusion),
        markdown.report(result.digest, result.conclusion),
        *(file.read_text() for file in result.handoff.parent.glob(f"{result.handoff.stem}.*")),
        json.dumps(request.first_request()),
    ]


async def from_mcp(path):
    server = Investigations(Access())
    digest = await server.call("scan", {"paths": [path]})
    scan = {"scan_id": re.match(r"scan_id: (\w+)", digest)[1]}
    calls = {"search": {"regex": "."}, "trace": {"id": "rq-1234"}}
    calls["conclude"] = {"cause": "?", "confidence": "insufficient", "evidence": []}
    return [digest, *[await server.call(name, scan | given) for name, given in calls.items()]]


def from_every_door(path):
    doors = [*from_the_library(path), *from_run(path), *from_an_investigation(path)]
    return "\n".join([*doors, *asyncio.run(from_mcp(path))])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("envelope", ENVELOPES)
def test_a_planted_secret_comes_out_of_no_door(envelope, seed):
    rng = random.Random(f"{envelope} {seed}")
    secret = a_secret(rng)
    write("x.log", ENVELOPES[envelope](f"rq-1234 broke {planted(rng, secret)}", rng))
    shown = from_every_door("x.log")
    assert secret[:8] not in shown and secret[-8:] not in shown
    assert "rq-1234" in shown and "[redacted-" in shown
    assert logscout.Logs("x.log").search(secret[-8:]).total == 0
    # The doors would have shown it.
    assert secret in "".join(from_the_library("x.log", redact=False))


@pytest.mark.parametrize("envelope", ["xml", "csv"])
def test_a_line_break_inside_a_record_still_ties_a_secret_to_its_name(envelope):
    secret = a_secret(random.Random(0))
    write("x.log", ENVELOPES[envelope](f"rq-1234 broke client_secret: |\n    {secret}", None))
    assert secret not in from_every_door("x.log")
    assert logscout.Logs("x.log").search(secret).total == 0


def test_many_more_shapes_are_found_and_pass_the_bulk_screen():
    rng = random.Random(0)
    secrets = [a_secret(rng) for _ in range(5000)]
    texts = [f"broke {planted(rng, secret)}" for secret in secrets]
    for text, secret in zip(texts, secrets, strict=True):
        assert any(secret in text[a:b] for a, b, _ in find_secrets(text, builtin_rules())), text
    lines = pl.Series(texts)
    assert (
        lines.filter(~(may_name_secret(lines) | may_show_secret(lines, builtin_rules()))).to_list()
        == []
    )


@pytest.mark.parametrize(
    "secret", ["zq7fake4w9x2lower", "Zq7FaKe4W9x2MiXed", "5d41402abc4b2a76b971"]
)
def test_a_secret_is_hidden_though_many_harmless_lines_have_its_shape(secret):
    rng = random.Random(secret)
    texts = {f"broke {planted(rng, secret)}" for _ in range(400)}
    texts = sorted(text for text in texts if "\n" not in text and secret not in Redactor()(text))
    write("x.log", [line for text in texts for line in [text.replace(secret, "7")] * 12 + [text]])
    assert len(texts) > 200 and secret not in repr(events("x.log"))
    assert logscout.Logs("x.log").search(secret).total == 0


@pytest.mark.parametrize("envelope", ["docker", "cri pieces"])
def test_the_real_commands(cli, envelope):
    rng = random.Random(envelope)
    secret = a_secret(rng)
    key = f"-----BEGIN PRIVATE KEY-----\n{secret}\n-----END PRIVATE KEY-----"
    write("x.log", ENVELOPES[envelope](f"rq-1234 broke password={secret}\n{key}", rng))
    for command in (
        *("scan x.log", "show x.log:1", "search . x.log", "trace rq-1234 x.log", "patterns x.log"),
        *("export x.log", "run -- cat x.log", "investigate x.log --dry-run"),
    ):
        done = cli(*command.split())
        assert "broke" in done.stdout and secret[-8:] not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "name",
    ["logs/kim@example.com.log", "logs/token=Zq7FakeFake9/app.log", "logs/a-password=Zq7.gz"],
)
def test_a_secret_in_a_name_is_hidden_and_the_name_still_leads_to_the_file(cli, name):
    write(name, ["INFO ready", "ERROR rq-1234 the disk is gone"])
    write(name.replace("kim", "lee").replace("Zq7", "Yp6"), ["INFO another"])
    write("logs/secret=Zq7Empty.log", b"")
    result = logscout.investigate("logs", via="offline")
    shown = [*from_an_investigation("logs"), *asyncio.run(from_mcp("logs")), repr(events("logs"))]
    shown += [investigation_json(logscout.investigate(name, via="offline", baseline=()))]
    assert not re.search("kim@|Zq7", "".join(shown))

    assert "2 of 2 logs unchanged" in cli("resume", result.handoff).stdout
    cited = result.conclusion.citations[0].file
    assert "the disk is gone" in cli("show", f"{cited}:2").stdout
    assert "the disk is gone" in asyncio.run(from_mcp(cited))[0]
    again = logscout.investigate(resume=logscout.investigate(name, via="offline").handoff)
    assert again.conclusion.citations[0].file == cited
    assert name in cli("scan", "logs", "--no-redact").stdout
