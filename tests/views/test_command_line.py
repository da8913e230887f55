import contextlib
import io
import os
import pty
import re
import shlex
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
import typer
from places import ROOT, SAMPLES

from logscout import digest_text, scan
from logscout.cli import examples, output
from logscout.cli.app import app

GROUP = typer.main.get_command(app)
COLOUR = re.compile(r"\x1b\[(?:\d+;)*3\dm")


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "COLUMNS": "80", "LINES": "24", "HOME": os.environ["HOME"], **variables}
    command = [sys.executable, "-m", "logscout", *map(str, arguments)]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, env=env) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    assert process.returncode == 0
    return shown.decode()


def test_a_terminal_gets_colour_unless_it_asks_for_none(incident):
    logs = incident("stray [/bold] :warning:")
    coloured, bare = on_a_terminal("scan", logs), on_a_terminal("scan", logs, NO_COLOR="1")
    assert COLOUR.search(coloured)
    assert not COLOUR.search(bare)
    assert "INCIDENT" in bare
    assert "[/bold] :warning:" in bare


def test_a_pipe_gets_the_plain_text_and_the_page_is_written_too(cli, incident):
    logs = incident()
    done = cli("scan", logs, "--html", "r.html", env={**os.environ, "FORCE_COLOR": "1"})
    assert done.stdout == digest_text(scan(logs)) + "\n"
    assert done.stderr == "logscout: wrote r.html\n"
    assert "no free connection" in Path("r.html").read_text()


def test_markdown_keeps_the_exit_status(cli, incident):
    done = cli("scan", incident(), "--format", "markdown", "--fail-on-incident")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "## logscout: incident")


def test_the_actions_recipe_writes_a_summary_and_a_page(tmp_path):
    manual = (ROOT / "docs/reports.md").read_text(encoding="utf-8")
    script = textwrap.dedent(re.search(r"pipx install .*\n((?: {4}.*\n)+)", manual)[1])
    (tmp_path / "job.log").write_bytes((SAMPLES / "failing-tests/job.log").read_bytes())
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md"}
    installed = f'logscout() {{ {shlex.quote(sys.executable)} -m logscout "$@"; }}\n'
    subprocess.run(["bash", "-ec", installed + script], env={**os.environ, **runner}, check=True)
    assert "KeyError" in Path("summary.md").read_text(encoding="utf-8")
    assert "KeyError" in Path("logscout.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("--html link.html logs", "is one of the logs"),
        ("--html logs/api.log logs/web.log", "ends in .html"),  # What `--html logs/*` becomes.
        ("--html missing/r.html logs", "cannot be written"),
        ("--html r.html --no-redact logs", "drop --no-redact"),
        ("--format markdown --no-redact logs", "drop --no-redact"),
        ("--format markdown --json logs", "give one"),
        ("--format pdf logs", "See logscout scan --help"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(cli, incident, arguments, advice):
    log = incident() / "api.log"
    Path("link.html").symlink_to(log)
    before = log.read_bytes()
    done = cli("scan", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert advice in done.stderr
    assert log.read_bytes() == before
    assert sorted(os.listdir()) == ["link.html", "logs"]


@pytest.mark.parametrize("name", GROUP.commands)
def test_each_command_has_examples_that_it_accepts(name, capsys):
    app([name, "--help"], prog_name="logscout", standalone_mode=False)
    shown = capsys.readouterr().out.partition("Examples:\n")[2].splitlines()
    assert shown
    for line in shown + examples.OVERALL.splitlines():
        if found := re.search(rf"logscout {name}\b([^|>#]*)", line.replace("--help", ".")):
            GROUP.commands[name].make_context(name, shlex.split(found[1]))


def test_help_loads_no_heavy_library(cli):
    done = cli("--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"polars", "numpy", "pydantic", "rich", "anthropic", "jinja2", "mcp"}


@pytest.mark.parametrize(
    ("typed", "completed"),
    [("pat", "patterns"), ("scan --ht", "--html"), ("scan --format m", "markdown")],
)
def test_completion(cli, typed, completed):
    asked = {
        "_LOGSCOUT_COMPLETE": "complete_bash",
        "COMP_WORDS": f"logscout {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert cli(env={**os.environ, **asked}).stdout.split() == [completed]


class Screen(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, words):
        for _ in range(600):
            if words in self.getvalue():
                return
            time.sleep(0.05)
        pytest.fail(f"never showed {words}")


def test_long_work_shows_its_progress_and_steps_and_then_clears_them(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(output, "QUIET_SECONDS", 0)
    with contextlib.redirect_stderr(Screen()) as screen, output.progress() as status:
        status.read(25_000_000, 100_000_000)
        screen.wait_for("25.0 MB of 100.0 MB")
        status.step("search [/bold] password=hunter2hunter2 \x1b[2J")
        screen.wait_for("search [/bold] password=[redacted")
    assert "\x1b[2J" not in screen.getvalue()
    assert screen.getvalue().endswith("\x1b[2K")


@pytest.mark.parametrize(
    ("stream", "quiet_seconds", "steps"),
    [(Screen, 600, ["quick"]), (io.StringIO, 0, ["piped"]), (Screen, 0, [])],
)
def test_otherwise_stderr_stays_empty(monkeypatch, stream, quiet_seconds, steps):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(output, "QUIET_SECONDS", quiet_seconds)
    with contextlib.redirect_stderr(stream()) as stderr, output.progress() as status:
        for step in steps:
            status.step(step)
        time.sleep(0.1)
    assert stderr.getvalue() == ""
