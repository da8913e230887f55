"""`--via claude-code`, with the real client in a network namespace that has only loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from shop_incident import DIAGNOSIS, FAILURE, PASSWORD, citing, write_logs

import logscout

BINARY = os.environ.get("TEST_CLAUDE_BINARY") and os.path.abspath(os.environ["TEST_CLAUDE_BINARY"])
MODEL = Path(__file__).parents[1] / "claude_code" / "scripted_model.py"
PRIVATE = "the launch is on Tuesday"
real_client = pytest.mark.skipif(not BINARY, reason="TEST_CLAUDE_BINARY names no Claude Code")


def put_on_path(script):
    folder = Path.home() / "bin"
    folder.mkdir()
    (folder / "claude").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "claude").chmod(0o755)
    return folder


def investigate(reply, before=""):
    folder = put_on_path(f'{before}\nexec "{BINARY}" "$@"')
    plan = {
        "command": [sys.executable, "-m", "logscout", "investigate", "logs", "--via=claude-code"],
        "folder": os.getcwd(),
        "environment": {"HOME": str(Path.home()), "PATH": f"{folder}:/usr/bin:/bin"},
        "subagent": [reply],
    }
    printed = subprocess.check_output(
        ["unshare", "--map-root-user", "--net", sys.executable, MODEL],
        input=json.dumps(plan),
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
        text=True,
    )
    result = json.loads(printed)
    return result["status"], result["output"], result["subagent"] + result["parent"]


@real_client
@pytest.mark.parametrize("guarded", [True, False])
def test_an_at_path_in_a_log_line_is_never_read(guarded):
    """Unguarded, the client does send the file, which shows that the test can fail."""
    (private := Path.home() / "plan.txt").write_text(PRIVATE)
    write_logs(extra=f"see @{private} ")
    before = "" if guarded else "unset CLAUDE_CODE_DISABLE_ATTACHMENTS"
    status, output, requests = investigate(["StructuredOutput", DIAGNOSIS], before)
    assert status == 0 and f"@{private}" in json.dumps(requests), output
    assert (PRIVATE in json.dumps(requests)) != guarded


@real_client
def test_the_client_gets_no_tools_and_none_of_the_users_instructions(log):
    (Path.home() / ".claude").mkdir()
    for folder in (Path(), Path.home() / ".claude"):
        (folder / "CLAUDE.md").write_text(PRIVATE)
    status, output, requests = investigate(["StructuredOutput", citing(line=9000)])
    assert status == 0 and DIAGNOSIS["cause"] in output and "unverified" in output
    assert "in 2 calls" in output and "api.log:9000: " in json.dumps(requests[-1])
    assert {tool["name"] for request in requests for tool in request["tools"]} == {
        "StructuredOutput"
    }
    assert PRIVATE not in json.dumps(requests) and PASSWORD not in json.dumps(requests)


@real_client
def test_a_prose_reply_gives_the_offline_result(log):
    status, output, _ = investigate("It is probably the database.")
    assert status == 3 and FAILURE in output


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (None, "not on PATH"),
        ("echo unknown option >&2; exit 1", "unknown option"),
        ("""echo '{"is_error": true, "result": "Not logged in"}'; exit 1""", "Not logged in"),
        ("exec /bin/sleep 60", "no answer within"),
    ],
)
def test_a_missing_or_failing_client(log, monkeypatch, script, words):
    monkeypatch.setenv("PATH", str(put_on_path(script) if script else Path.home()))
    timeout = 0.5 if "sleep" in str(script) else 60
    result = logscout.investigate("logs", via="claude-code", timeout=timeout)
    assert words in result.failure and FAILURE in result.summary
