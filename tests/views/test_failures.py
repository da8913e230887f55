"""A result never replaces a log or a handoff, and no failure passes for an incident."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import logscout
from logscout import cache
from logscout.read import index

LOGSCOUT = f"{sys.executable} -m logscout"


@pytest.fixture(autouse=True)
def log():
    lines = [f"2025-03-11T09:00:{n:02}Z INFO served order {n}\n" for n in range(59)]
    Path("x.log").write_text("".join(lines) + "2025-03-11T09:01:00Z ERROR the disk is gone\n")


def shell(command):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("handoff", "command"),
    [
        ("h.md", "export x.log -o h.md"),
        ("h.md", "export x.log -o h.json"),
        ("h.md", "export x.log -o link"),
        ("h.html", "scan x.log --html h.html"),
        ("h.md", "export x.log -o other.log"),
    ],
)
def test_a_result_replaces_no_handoff_and_no_log(cli, handoff, command):
    logscout.investigate("x.log", via="offline", handoff=handoff)
    os.symlink(handoff, "link")
    Path("other.log").write_text("ready\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cli(*command.split()).returncode == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_earlier_export_may_be_replaced(cli):
    assert [cli("export", "x.log", "-o", "events.log").returncode for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(("handoff", "page"), [("x.html", "./x.html"), ("h.md", "h.json")])
def test_the_page_and_the_handoff_cannot_share_a_name(cli, handoff, page):
    done = cli("investigate", "x.log", "--handoff", handoff, "--html", page)
    assert (done.returncode, os.listdir()) == (2, ["x.log"])


def test_a_twin_with_any_field_of_a_wrong_type_is_refused_in_a_line():
    handoff = logscout.investigate("x.log", via="offline", handoff="h.md").handoff
    state = json.loads(Path("h.json").read_text())
    damaged = [state | {name: {"a": [5]}} for name in state if name not in ("settings", "usage")]
    damaged += [state | {"settings": {name: 5}} for name in state["settings"]]
    for twin in [*map(json.dumps, damaged), "[]", "[" * 100_000]:
        Path("h.json").write_text(twin)
        with pytest.raises(logscout.LogscoutError, match="is damaged"):
            logscout.investigate(resume=handoff, via="offline")


@pytest.mark.parametrize(
    "damage", [(b"[", b"[1"), (b"[", b"[1e999,"), (b",", b"\xff"), (b"\n", b"")]
)
def test_a_damaged_line_index_is_not_believed(monkeypatch, damage):
    monkeypatch.setattr(index, "MIN_BYTES", 0)
    options = logscout.ScanOptions(chunk_bytes=500)
    logscout.scan("x.log", options)
    [kept] = cache.cache_folder().iterdir()
    kept.write_bytes(kept.read_bytes().replace(*damage))
    [shown] = logscout.Logs("x.log", options).show("x.log:50-50").groups[0].excerpts
    assert shown.text.endswith("order 49")


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("scan x.log >&-", 2),
        ("export x.log >&-", 2),
        ("export x.log -o events.jsonl >&-", 0),
        ("run -- sh -c 'echo a; exit 7' >&-", 7),
        ("scan missing.log 2>&-", 2),
        ("scan missing.log 2>/dev/full", 2),
        ("--help | true", 0),
        ("scan x.log | true", 0),
    ],
)
def test_a_closed_stream(command, status):
    done = shell(f"{LOGSCOUT} {command}")
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (status, "", False)


def test_an_internal_fault_has_a_status_of_its_own_and_quotes_no_log():
    Path("faulty.py").write_text(
        "import logscout.api, logscout.__main__\n"
        "logscout.api.Logs.digest = lambda _: {}['hunter' + '2']\n"
        "logscout.__main__.main()\n"
    )
    done = shell(f"{sys.executable} faulty.py scan x.log --fail-on-incident")
    assert (done.returncode, done.stderr.count("\n")) == (4, 1)
    assert "KeyError" in done.stderr and "hunter2" not in done.stderr
    assert "Traceback" in shell(f"LOGSCOUT_DEBUG=1 {sys.executable} faulty.py scan x.log").stderr
