"""The digest's budget, and the commands that show what it left out."""

import gzip
import json
import shlex
import shutil

import polars as pl
import pytest
from making import chatter, events, plain, stamp, text, write
from places import SAMPLES

import logscout
from logscout.read import index
from logscout.tokens import estimate_tokens


@pytest.mark.parametrize("budget", [300, 1000, 4000])
@pytest.mark.parametrize("case", ["connection-leak", "failing-tests"])
def test_everything_fits_its_budget(case, budget):
    shutil.copytree(SAMPLES / case, "logs")
    logs = logscout.Logs("logs", logscout.ScanOptions(budget=budget))
    digest = logs.digest()
    hit = next(e for e in digest.findings[0].excerpts if e.role == "hit")
    answers = [
        logs.search("(?i)error"),
        logs.show(f"{hit.file}:1-900"),
        logs.show(digest.findings[0].id),
    ]
    for shown in (logscout.digest_text(digest), *map(logscout.answer_text, answers)):
        assert estimate_tokens(shown) <= budget and len(shown) < 2 * budget
    assert all(answer.omitted.lines for answer in answers[:2]) and digest.omitted.lines


def test_japanese_gets_fewer_characters():
    lines = [f"{stamp(n)} ERROR {chr(0x4E00 + n) * 150}" for n in range(40)]
    assert len(text(write("x.log", lines), budget=1000)) < 1200


def test_a_long_line_is_clipped_around_what_matters():
    assert "fatal: disk is gone" in text(
        write("x.log", ["step " * 900 + "fatal: disk is gone " + "arg " * 900])
    )


def test_context_gives_a_fixed_window():
    write("x.log", plain([*chatter(100), (300, "ERROR", "gone")]))
    lines = [e.line for e in logscout.scan("x.log", context=3).findings[0].excerpts]
    assert lines == list(range(lines[0], lines[0] + 7))


def test_every_command_in_a_digest_runs_as_printed(cli):
    shutil.copytree(SAMPLES / "bad-migration", "my $logs")
    digest = json.loads(cli("scan", "my $logs", "--json", "--tz", "-05:00", "--since", "2h").stdout)
    assert digest["schema"] == 1 and len(digest["omitted"]["commands"]) == 2
    for command in digest["omitted"]["commands"]:
        done = cli(*shlex.split(command)[1:])
        assert done.returncode == 0 and done.stdout.count("\n") > 5


def test_fail_on_incident(cli):
    assert cli("scan", SAMPLES / "failing-tests", "--fail-on-incident").returncode == 1
    assert cli("scan", write("x.log", plain(chatter(9))), "--fail-on-incident").returncode == 0


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_show_and_search_give_true_lines(pack):
    lines = plain(chatter(3000))
    logs = logscout.Logs(
        write("x.log", pack("\n".join(lines).encode())), logscout.ScanOptions(chunk_bytes=9000)
    )
    assert [e.text for e in logs.show("x.log:2000-2004").groups[0].excerpts] == lines[1999:2004]
    answer = logs.search("refreshed|queued")
    assert sorted(g.count for g in answer.groups) == sorted(
        sum(word in line for line in lines) for word in ("refreshed", "queued")
    )
    assert all(lines[e.line - 1] == e.text for group in answer.groups for e in group.excerpts)
    with pytest.raises(logscout.LogscoutError, match="only 3,000 lines"):
        logs.show("x.log:4000")


def test_search_keeps_to_the_period():
    options = logscout.ScanOptions(since="09:05", until="09:05:09")
    assert logscout.Logs(write("x.log", plain(chatter(600))), options).search("INFO").total == 10


@pytest.mark.parametrize("pattern", ["(", r"(a+)+\1", "(?=a)", "(a{99}){99}", "a{5000}", ""])
def test_a_bad_or_costly_regex_is_refused(pattern):
    with pytest.raises(logscout.LogscoutError, match="regular expression"):
        logscout.Logs(write("x.log", ["a" * 5000])).search(pattern)


def test_trace_follows_one_request_across_zones_and_keeps_its_error():
    write(
        "logs/api.log",
        [
            f"{stamp(1)} INFO took rq-77",
            f"{stamp(2)} INFO took rq-777",
            f"{stamp(9)} ERROR lost rq-77",
            "KeyError: 'a'",
        ],
    )
    write("logs/db.log", ["2025-03-11 18:00:05 INFO ran rq-77"])
    [group] = logscout.Logs("logs").trace("rq-77").groups
    assert [(e.file, e.line) for e in group.excerpts] == [
        ("logs/api.log", 1),
        ("logs/db.log", 1),
        ("logs/api.log", 3),
        ("logs/api.log", 4),
    ]


def test_a_follow_up_reaches_only_the_scanned_files():
    write("private/x.log", ["secret plans"])
    logs = logscout.Logs(write("logs/y.log", ["ready"]))
    for name in ("private/x.log", "logs/../private/x.log", "/etc/hostname"):
        with pytest.raises(logscout.LogscoutError, match="not one of the scanned"):
            logs.show(f"{name}:1")


def test_the_remembered_line_counts_are_never_stale(monkeypatch):
    monkeypatch.setattr(index, "MIN_BYTES", 0)
    options, lines = logscout.ScanOptions(chunk_bytes=5000), plain(chatter(1000))
    logscout.scan(write("x.log", lines), options)
    # The same size and the same two ends, with one line fewer in the middle.
    write("x.log", [*lines[:400], f"{lines[400]} {lines[401]}", *lines[402:]])
    assert (
        logscout.Logs("x.log", options).show("x.log:900-900").groups[0].excerpts[0].text
        == lines[900]
    )


def test_export_and_patterns_agree(cli):
    case = SAMPLES / "bad-migration"
    assert cli("export", case, "-o", "events.parquet").returncode == 0
    table = pl.read_parquet("events.parquet")
    rows = [json.loads(line) for line in cli("export", case).stdout.splitlines()]
    assert (
        list(rows[0])
        == table.columns
        == ["file", "line", "time", "level", "service", "pattern", "message", "fields"]
    )
    assert [row["pattern"] for row in rows] == [event["pattern"] for event in events(case)]
    listed = json.loads(cli("patterns", case, "--json").stdout)["patterns"]
    assert {p["id"]: p["count"] for p in listed} == dict(table["pattern"].value_counts().rows())


def test_export_never_writes_over_a_log(cli):
    done = cli("export", write("x.log", ["ready"]), "-o", "x.log")
    assert (done.returncode, events("x.log")[0]["message"]) == (2, "ready")
