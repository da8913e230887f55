import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from logscout.claude_code.read_guard import LARGE_BYTES, objection

LINE = "2025-03-11 09:11:29 INFO served a page\n"
LARGE = LINE * (LARGE_BYTES // len(LINE) + 1)


@pytest.fixture(autouse=True)
def project():
    Path("logs").mkdir()
    row = json.dumps({"time": "09:11:29", "level": "info", "msg": "hello"}) + "\n"
    for name, text in {
        "app.log": LARGE,
        "app.log.2": LARGE,
        "my app.log": LARGE,
        "ci-output.txt": LARGE,
        "events.jsonl": row * 2000,
        "logs/worker": "no stamps here\n" * 5000,
        "logs/a.log": LARGE[:30_000],
        "logs/b.log": LARGE[:30_000],
        "logs/rotate.py": "pass\n" * 20_000,
        "small.log": LINE,
        "novel.txt": "It was a dark and stormy night.\n" * 3000,
        "orders.jsonl": '{"id": 1, "at": "09:11:29"}\n' * 3000,
        "CHANGELOG": "* Fixed a thing.\n" * 5000,
    }.items():
        Path(name).write_text(text)


def event(tool, **arguments):
    return json.dumps({"tool_name": tool, "tool_input": arguments, "cwd": os.getcwd()})


@pytest.mark.parametrize(
    "command",
    [
        "cat app.log",
        "/bin/cat -n app.log.2",
        "cat 'my app.log'",
        "cat my\\ app.log",
        "cat logs/*.log",
        "cat < app.log",
        "cat \\\n app.log",
        "cd logs && cat worker",
        "echo start; cat app.log 2>/dev/null || echo none",
        "cat app.log 2>&1 | less",
        "cat ci-output.txt",
        "cat events.jsonl # all of it",
    ],
)
def test_printing_a_large_log_whole_is_declined(command):
    assert "logscout scan" in objection("Bash", {"command": command}, os.getcwd()).replace("'", "")


@pytest.mark.parametrize(
    "command",
    [
        "cat small.log",
        "cat logs/a.log",
        "cat missing.log",
        "cat novel.txt orders.jsonl CHANGELOG logs/rotate.py",
        "cat app.log | grep ERROR",
        "cat app.log |& tail -5",
        "cat app.log |\n tail -5",
        "cat app.log > copy.log",
        "cat app.log &> copy.log",
        "cat small.log >> app.log",
        "tail -n 50 app.log",
        "echo 'x; cat app.log'",
        "ls # ; cat app.log",
        "lines=$(true; cat app.log)",
        "for i in 1 2; do\ncat app.log\ndone | wc -l",
        "cat > run.sh <<END\ncat app.log\nEND",
        "cd $ELSEWHERE && cat app.log",
        "cat 'logs/*.log'",
        "",
    ],
)
def test_other_commands_pass(command):
    assert objection("Bash", {"command": command}, os.getcwd()) == ""


@pytest.mark.parametrize(
    ("arguments", "declined"),
    [({}, True), ({"offset": 1}, True), ({"limit": 50}, False), ({"offset": 900}, False)],
)
def test_a_read_is_declined_unless_it_is_bounded(arguments, declined):
    assert bool(objection("Read", {"file_path": "app.log", **arguments}, os.getcwd())) == declined


def test_the_size_can_be_set(monkeypatch):
    monkeypatch.setenv("LOGSCOUT_LARGE_LOG_BYTES", "10")
    assert objection("Read", {"file_path": "small.log"}, os.getcwd())


def test_the_command_in_a_refusal_runs_as_printed(cli):
    answer = json.loads(cli("hook", "pre-tool-use", stdin=event("Bash", command="cat my*")).stdout)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    reason = answer["hookSpecificOutput"]["permissionDecisionReason"]
    command = reason.split("run: ")[1].splitlines()[0]
    assert "1 file" in subprocess.check_output(command, shell=True, text=True)


@pytest.mark.parametrize("stdin", ["", "[]", "{", event("Read"), event("Read", file_path="a\0")])
@pytest.mark.parametrize("name", ["pre-tool-use", "session-start", "from-a-later-release"])
def test_a_fault_lets_the_call_through(cli, name, stdin):
    done = cli("hook", name, stdin=stdin)
    assert (done.returncode, done.stdout) == (0, "")


def test_only_a_recent_handoff_is_pointed_to(cli):
    def pointer():
        return cli("hook", "session-start", stdin=json.dumps({"cwd": os.getcwd()})).stdout

    assert pointer() == ""
    handoff = Path(".logscout/handoffs/one.md")
    handoff.parent.mkdir(parents=True)
    handoff.write_text("The cause")
    line = json.loads(pointer())["hookSpecificOutput"]["additionalContext"]
    assert f" {handoff}" in line
    assert "\n" not in line
    assert "The cause" not in line
    os.utime(handoff, (0, time.time() - 4 * 24 * 3600))
    assert pointer() == ""


@pytest.mark.parametrize(("used", "advised"), [(12.4, False), (50, False), (51, True), (100, True)])
def test_the_status_line_suggests_a_handoff_past_half(cli, used, advised):
    line = cli("statusline", stdin=json.dumps({"context_window": {"used_percentage": used}})).stdout
    assert f" {round(used)}%" in line
    assert ("handoff" in line) == advised


@pytest.mark.parametrize("stdin", ['{"context_window": {"used_percentage": null}}', "{}", ""])
def test_the_status_line_is_empty_before_the_first_reply(cli, stdin):
    done = cli("statusline", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("command", ["hook pre-tool-use", "hook session-start", "statusline"])
def test_hooks_load_no_library(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "logscout", *command.split()],
        input=event("Bash", command="cat app.log"),
        capture_output=True,
        text=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "json" in loaded
    assert "skipped" not in done.stderr
    assert not loaded & {"polars", "typer", "numpy", "pydantic", "regex", "logscout.model"}
