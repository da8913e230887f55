import asyncio
import json
import os
import re
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from logscout.claude_code.access import Access
from logscout.claude_code.capture import capture
from logscout.mcp_server import MAX_OPEN_SCANS, make_server, tool_list
from logscout.model import LogscoutError

pytestmark = pytest.mark.anyio
SECRET = "hunter2secret"


@pytest.fixture
def anyio_backend():
    return "asyncio"


def write_log(path, failure):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    calm = "".join(f"2025-03-11 09:00:{n:02} INFO req=r-{n}x served\n" for n in range(50))
    path.write_text(f"{calm}2025-03-11 09:01:00 ERROR {failure}\n")
    return path


@pytest.fixture
def outside():
    return write_log(Path.home() / "elsewhere/other.log", "from another project")


@pytest.fixture
async def client():
    write_log("logs/app.log", f"cannot reach postgres://app:{SECRET}@db/shop")
    async with Client(make_server(Access())) as client:
        yield client


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


async def open_scan(client, path="logs"):
    return re.match(r"scan_id: (\w+)", await call(client, "scan", paths=[path]))[1]


def diagnosis(quote, file="app.log"):
    evidence = [{"file": file, "line": 51, "quote": quote, "shows": "the failure"}]
    return {"cause": "The database is down.", "confidence": "high", "evidence": evidence}


def test_the_schemas_stay_under_1000_tokens():
    sent = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
        for tool in tool_list()
    ]
    # Schemas cost less than logs: ctok counted 2.47 characters a token on these.
    assert len(json.dumps(sent, separators=(",", ":"))) / 2.4 < 1000


async def test_an_investigation_ends_in_a_handoff_and_shows_no_secret(client):
    digest = await call(client, "scan", paths=["logs"], question="Why the errors?")
    scan_id = digest.split()[1]
    answers = [
        digest,
        await call(client, "show", scan_id=scan_id, target="app.log:51"),
        await call(client, "search", scan_id=scan_id, regex="cannot"),
        await call(client, "trace", scan_id=scan_id, id="postgres"),
        await call(client, "conclude", scan_id=scan_id, **diagnosis("cannot reach postgres")),
    ]
    handoff = Path(re.search(r"Handoff: (.+)", answers[-1])[1]).read_text()
    assert "Why the errors?" in handoff
    for text in (*answers, handoff):
        assert "cannot reach postgres" in text
        assert SECRET not in text


async def test_an_invented_citation_gets_one_repair_and_is_then_marked(client):
    invented = {"scan_id": await open_scan(client), **diagnosis("the disk is full")}
    assert "app.log:51" in await call(client, "conclude", fails=True, **invented)
    assert not Path(".logscout").exists()
    assert "unverified" in await call(client, "conclude", **invented)


async def test_two_investigations_at_once_do_not_mix(client):
    write_log("other/queue.log", "queue overflow")
    first, second = await asyncio.gather(open_scan(client), open_scan(client, "other"))
    assert "overflow" in await call(client, "search", scan_id=second, regex="ERROR")
    assert "overflow" not in await call(client, "search", scan_id=first, regex="ERROR")
    await call(client, "show", fails=True, scan_id=first, target="other/queue.log:51")
    borrowed = diagnosis("queue overflow", "other/queue.log")
    await call(client, "conclude", fails=True, scan_id=first, **borrowed)
    assert "unverified" not in await call(client, "conclude", scan_id=second, **borrowed)


async def test_the_scan_that_waited_longest_is_closed(client):
    first, second, *_ = [await open_scan(client) for _ in range(MAX_OPEN_SCANS)]
    await call(client, "show", scan_id=first, target="app.log:1")
    await open_scan(client)
    await call(client, "show", scan_id=first, target="app.log:1")
    assert "call scan" in await call(client, "show", fails=True, scan_id=second, target="app.log:1")


async def test_no_path_leads_outside_the_project(client, outside):
    write_log("mixed/own.log", "ours")
    Path("mixed/link.log").symlink_to(outside)
    Path("linked").symlink_to(outside.parent)
    ways = [
        *(outside, outside.parent, outside.parent / "*.log", outside.with_name("absent.log")),
        *(os.path.relpath(outside), "~/elsewhere", "mixed", "mixed/link.log", "linked", "link*/*"),
    ]
    for way in map(str, ways):
        for arguments in ({"paths": [way]}, {"paths": ["logs"], "baseline": [way]}):
            assert "outside the project" in await call(client, "scan", fails=True, **arguments)
    assert "without .." in await call(client, "scan", fails=True, paths=["**/../*"])


async def test_a_linked_folder_without_logs_gives_away_no_names(client, tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    (private / "merger-plan.py").write_text("x")
    write_log("mixed/own.log", "ours")
    Path("mixed/linked").symlink_to(private)
    for way in ("mixed", "mix*", "mixed/*/*"):
        refusal = await call(client, "scan", fails=True, paths=[way])
        assert "outside the project" in refusal and "merger" not in refusal


async def test_hidden_files_are_read_only_if_they_are_logs(client):
    write_log(".env", "x")
    write_log(".aws/credentials", "x")
    write_log(".pm2/logs/out.txt", "x")
    private = ["services/log-shipper/.env", "logs/.netrc", "logs/.aws/config", "logs/prod.env"]
    private += [".pm2/logs/.env", ".log-shipper/config", "certs/log.key"]
    for path in private:
        write_log(path, "x")
    for path in (".env", ".aws", ".aws/credentials", *private, "services/*/.e*"):
        assert "hidden" in await call(client, "scan", fails=True, paths=[path])
    await open_scan(client, ".pm2/logs")


async def test_the_output_of_run_is_read_by_its_exact_name_alone(client):
    output = capture(["echo", "ERROR the build broke"]).output
    assert "the build broke" in await call(client, "scan", paths=[str(output)])
    for path in (output.parent, output.with_name("run-*.log")):
        await call(client, "scan", fails=True, paths=[str(path)])


def test_the_root_folder_is_no_project(monkeypatch, outside):
    monkeypatch.chdir("/")
    with pytest.raises(LogscoutError, match="outside the project"):
        Access().check_argument(str(outside))


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("scan", {"paths": ["logs"], "redact": False}, "redact"),
        ("scan", {"paths": ["logs"], "budget": 10**6}, "budget"),
        ("scan", {"paths": ["-"]}, "give a file"),
        ("scan", {"paths": ["pipe"]}, "a pipe"),
        ("scan", {"paths": ["absent"]}, "no such file"),
        ("scan", {"paths": []}, "no logs"),
        ("scan", {"paths": ["logs"], "tz": "Mars/Olympus"}, "Mars/Olympus"),
        ("scan", {}, "paths"),
        ("search", {"regex": "x"}, "call scan"),
        ("delete", {}, "no such tool"),
    ],
)
async def test_bad_arguments_get_one_line(client, tool, arguments, says):
    os.mkfifo("pipe")
    answer = await call(client, tool, fails=True, **arguments)
    assert says in answer
    assert "\n" not in answer


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_command_serves_stdio_and_reads_where_the_user_allowed(outside, mode):
    also = write_log(Path.home() / "also/third.log", "from a third place")
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "logscout", "mcp", "--allow", str(outside.parent)],
        env={**os.environ, "LOGSCOUT_ALLOW": str(also.parent)},
    )
    async with Client(server, mode=mode) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["scan", "show", "search", "trace", "conclude"]
        assert "from another project" in await call(client, "scan", paths=[str(outside)])
        assert "from a third place" in await call(client, "scan", paths=[str(also)])
        await call(client, "scan", fails=True, paths=["~"])
