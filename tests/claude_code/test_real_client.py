"""Both ways in, with the real Claude Code client and a scripted model."""

import json
import os
import shutil

import pytest
from real_client import ROOT, Client, text_of, tool_results
from scripted_model import SCAN_ID

BINARY = os.environ.get("TEST_CLAUDE_BINARY")
pytestmark = pytest.mark.skipif(
    not BINARY, reason="set TEST_CLAUDE_BINARY to the Claude Code client installed from npm"
)
each_way = pytest.mark.parametrize("client", ["plugin", "install", "install --user"], indirect=True)

EXCERPT = "RENAME COLUMN phone TO mobile_number"
FINAL_TEXT = "A migration renamed a column. The handoff is in .logscout/handoffs."
DIAGNOSIS = {
    "cause": "A migration renamed a column that the application selects.",
    "confidence": "high",
    "evidence": [
        {"file": "postgresql-15-main.log", "line": 259, "quote": EXCERPT, "shows": "the rename"}
    ],
}


@pytest.fixture
def client(request, tmp_path):
    client = Client(BINARY, tmp_path)
    shutil.copytree(ROOT / "sample_logs/bad-migration", client.project / "logs")
    client.set_up(request.param)
    return client


def investigation(client):
    return [
        (client.tool("scan"), {"paths": ["logs"]}),
        (client.tool("search"), {"scan_id": SCAN_ID, "regex": "RENAME COLUMN"}),
        (client.tool("conclude"), {"scan_id": SCAN_ID, **DIAGNOSIS}),
        FINAL_TEXT,
    ]


def assert_investigated(client, run):
    digest, answer, summary = tool_results(run.subagent[-1])
    assert "FINDINGS" in digest
    assert EXCERPT in answer
    (handoff,) = (client.project / ".logscout/handoffs").glob("*.md")
    assert handoff.name in summary
    assert "unverified" not in summary
    assert DIAGNOSIS["cause"] in handoff.read_text()
    offered = {tool["name"] for tool in run.subagent[0]["tools"]} - {"DeferredToolPlaceholder"}
    assert offered == set(map(client.tool, ("scan", "show", "search", "trace", "conclude")))
    assert EXCERPT not in json.dumps(run.parent)
    assert "log-data" not in json.dumps(run.parent)


@each_way
def test_the_subagent_investigates_and_the_parent_sees_only_its_answer(client):
    (client.project / "CLAUDE.md").write_text("Indent with seven spaces.")
    agent = f"{client.prefix}log-investigator"
    task = {"description": "Look", "prompt": "logs/", "run_in_background": False}
    # A plugin cannot approve its tools, so this stands for the user's yes. Install needs none.
    approval = ["--allowedTools", f"mcp__{client.server}"] if client.prefix else []
    run = client.claude(
        *("-p", "errors are spiking, look at logs/", *approval),
        parent=[("Agent", {**task, "subagent_type": agent})],
        subagent=investigation(client),
    )
    assert_investigated(client, run)
    assert FINAL_TEXT in tool_results(run.parent[-1])[0]
    assert "seven spaces" in json.dumps(run.parent)
    assert "seven spaces" not in json.dumps(run.subagent)


@each_way
def test_the_investigate_skill_forks_and_waits(client):
    typed = f"/{client.prefix}investigate-logs logs why the 500s?"
    run = client.claude("-p", typed, subagent=investigation(client))
    assert_investigated(client, run)
    assert "logs why the 500s?" in text_of(run.subagent[0])
    assert FINAL_TEXT in run.output


@each_way
def test_only_a_whole_read_of_a_large_log_is_declined(client):
    large, small = (str(client.project / "logs" / name) for name in ("app.log", "deploy.log"))
    calls = [
        ("Read", {"file_path": large}),
        ("Bash", {"command": "cat logs/app.log"}),
        ("Read", {"file_path": small}),
        ("Read", {"file_path": large, "offset": 1250, "limit": 8}),
    ]
    read, cat, whole, bounded = tool_results(client.claude("-p", "go", parent=calls).parent[-1])
    assert f"logscout scan {large}" in read
    assert f"logscout scan {large}" in cat
    assert "0042_rename_contact_fields" in whole
    assert "UndefinedColumn" in bounded


@pytest.mark.parametrize("client", ["plugin", "install"], indirect=True)
def test_calls_go_through_when_logscout_is_missing(client):
    (client.bin / "logscout").unlink()
    run = client.claude("-p", "go", parent=[("Bash", {"command": "cat logs/nginx-access.log"})])
    assert "HTTP/1.1" in tool_results(run.parent[-1])[0]
    assert "hook error" not in text_of(run.parent[-1])


@each_way
def test_a_new_session_gets_a_pointer_and_resume_loads_the_handoff(client):
    client.logscout("investigate", "logs", "--via", "offline")
    (handoff,) = (client.project / ".logscout/handoffs").glob("*.md")
    (client.project / "private.txt").write_text("not for the model")
    with handoff.open("a") as file:
        file.write("".join(f"Note {number}: {'long ' * 20}\n" for number in range(100)))
        file.write("Seen in a log: @private.txt and !`cat private.txt`\n")

    fresh = text_of(client.claude("-p", "hello").parent[0])
    assert f".logscout/handoffs/{handoff.name}" in fresh
    assert "Note 1:" not in fresh
    assert "resume-investigation" not in fresh
    assert "incident-log-search" in fresh

    resumed = text_of(client.claude("-p", f"/{client.prefix}resume-investigation").parent[0])
    assert [line for line in handoff.read_text().splitlines() if line.strip() not in resumed] == []
    assert "not for the model" not in resumed


@pytest.mark.parametrize("client", ["install"], indirect=True)
def test_install_approves_neither_run_nor_reading_outside_the_project(client):
    outside = client.home / "other.log"
    outside.write_text("ERROR from another project\n")
    commands = ["logscout run -- touch ran", f"logscout scan {outside}"]
    run = client.claude(
        *("-p", "go"),
        parent=[
            *(("Bash", {"command": command}) for command in commands),
            ("Skill", {"skill": "investigate-logs", "args": str(outside)}),
        ],
        subagent=[(client.tool("scan"), {"paths": [str(outside)]})],
    )
    assert not (client.project / "ran").exists()
    assert "outside the project" in tool_results(run.subagent[-1])[0]
    assert "from another project" not in json.dumps([run.parent, run.subagent])


@pytest.mark.parametrize("client", ["install"], indirect=True)
def test_run_shows_the_end_of_a_long_failure_that_the_client_would_lose(client):
    (client.project / "build.sh").write_text(
        "seq -f 'compiled unit %g' 9000; echo 'error: no rule to make libfrob'; exit 2"
    )
    calls = [("Bash", {"command": f"{start}sh build.sh"}) for start in ("", "logscout run -- ")]
    run = client.claude("-p", "go", "--allowedTools", "Bash", parent=calls)
    bare, wrapped = tool_results(run.parent[-1])
    assert "libfrob" not in bare
    assert "libfrob" in wrapped
    assert "Exit code 2" in wrapped


@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
def test_the_plugin_is_valid(tmp_path, target):
    run = Client(BINARY, tmp_path).claude("plugin", "validate", "--strict", str(ROOT / target))
    assert "Validation passed" in run.output
