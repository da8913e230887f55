"""A saved scan costs only what is new, and is never stale."""

import gzip
import json
import os
import time
from pathlib import Path

import pytest
from making import chatter, plain, stamp, write
from test_summary import comparable, shop

import logscout
from logscout import cache
from logscout.summary import jobs, saved

LINES = list(map(json.dumps, shop(8000)))
TRACE = ["Traceback (most recent call last):", '  File "a.py", line 1, in f', "KeyError: 'CH'"]


@pytest.fixture
def read(monkeypatch):
    """The size of each chunk that a scan reads."""
    sizes, reader = [], jobs.read_events

    def counting(batch, reading):
        sizes.extend(piece.chunk.stop - piece.chunk.start for piece in batch.pieces)
        return reader(batch, reading)

    monkeypatch.setattr(jobs, "read_events", counting)
    return sizes


def scanned(path="logs", **options):
    time.sleep(0.06)  # A file that was written within the clock's last tick is checked again.
    logs = logscout.Logs(path, logscout.ScanOptions(**{"chunk_bytes": 100_000} | options))
    return logs.digest(), comparable(logs.summary)


def afresh(path="logs", **options):
    for file in cache.cache_folder().iterdir():
        file.unlink()
    return scanned(path, **options)


def append(name, text):
    with open(name, "a") as file:
        file.write(text)


def test_a_second_command_or_another_question_reads_nothing_again(read):
    write("logs/app.log", LINES)
    first = scanned()
    assert sum(read) == os.path.getsize("logs/app.log")
    read.clear()
    assert scanned() == first
    scanned(question="why did checkout fail?", budget=1000)
    assert not read
    scanned(since="10m")
    assert 0 < sum(read) < os.path.getsize("logs/app.log") / 5
    assert {path.stat().st_mode & 0o077 for path in cache.cache_folder().parent.rglob("*")} == {0}


@pytest.mark.parametrize("cut", [0, 20, 60], ids=["line", "half a line", "half an event"])
def test_a_grown_file_costs_its_end_and_gives_what_a_new_scan_gives(read, cut):
    more = "\n".join([f"{stamp(57_000)} ERROR x", *TRACE, *plain(chatter(300, 100_000)), ""])
    write("logs/old.log.gz", gzip.compress("\n".join(plain(chatter(500))).encode()))
    write("logs/app.log", LINES)
    append("logs/app.log", more[:cut])
    scanned()
    append("logs/app.log", more[cut:])
    write("logs/aaa.log", plain(chatter(100, seed=3)))
    read.clear()
    grown = scanned()
    assert sum(read) < 250_000
    assert grown == afresh()


def edited_in_the_middle(path, grown):
    status, text = path.stat(), path.read_bytes()
    at = text.index(b'"info"', len(text) // 2)
    with path.open("r+b") as file:
        file.seek(at)
        file.write(b'"crit"')
    append(path, LINES[0] + "\n" if grown else "")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "edited": lambda path: edited_in_the_middle(path, grown=False),
    "edited and grown": lambda path: edited_in_the_middle(path, grown=True),
    "cut": lambda path: write(str(path), LINES[:7000]),
    "rotated": lambda path: (path.rename("logs/app.log.1"), write(str(path), plain(chatter(50)))),
    "another removed": lambda path: os.remove("logs/db.log"),
    "new rules": lambda path: (
        write("logscout.toml", 'rules = ["r.toml"]'),
        write("r.toml", "[[mask]]\npattern = 'heap'"),
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_no_change_leaves_it_stale(change):
    write("logs/app.log", LINES)
    write("logs/db.log", plain(chatter(50, seed=1)))
    before = scanned()
    change(Path("logs/app.log"))
    after = scanned()
    assert after != before and after == afresh()


@pytest.mark.parametrize("fault", ["damaged", "another version", "another user's"])
def test_one_that_cannot_be_trusted_is_dropped(read, monkeypatch, fault):
    write("logs/app.log", LINES)
    first = scanned()
    [path] = cache.cache_folder().glob("scan-*")
    if fault == "damaged":
        path.write_bytes(path.read_bytes()[:-9] + b"0" * 9)
    elif fault == "another version":
        monkeypatch.setattr(saved, "_version", lambda: ("next",))
    elif os.geteuid() == 0:
        os.chown(path, 12345, 12345)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    read.clear()
    assert scanned() == first and sum(read) == os.path.getsize("logs/app.log")


def test_a_pattern_keeps_its_id_as_the_log_grows_and_through_a_pipe(cli):
    def ids(*arguments, **options):
        listed = json.loads(cli("patterns", "--json", *arguments, **options).stdout)["patterns"]
        return {pattern["template"]: pattern["id"] for pattern in listed}

    lines = plain(
        [
            (at, "ERROR", f"no stock in {town} today")
            for at, town in enumerate(["oslo", "bern", "rome"])
        ]
    )
    early = ids(write("app.log", lines[:2]))
    late = ids(write("app.log", lines))
    assert late == {"no stock in <*> today": early["no stock in oslo today"]}
    assert ids("-", stdin="\n".join(lines)) == ids("app.log", "--since", stamp(0)) == late
    assert "3 in all" in cli("show", early["no stock in bern today"], "app.log").stdout
