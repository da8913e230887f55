"""Whatever people hand over is read, skipped by name, or refused in one line."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
from pathlib import Path

import pytest
from backports import zstd
from making import chatter, events, plain, quoted, stamp, text, write

import logscout
from logscout.read import chunks

LINES = plain([*chatter(200), (400, "ERROR", "Größe 容量 is exceeded")])
CONTENT = "".join(f"{line}\n" for line in LINES)
ERROR_LINE = next(number for number, line in enumerate(LINES, start=1) if "ERROR" in line)


SAVED = {
    "gz": lambda: gzip.compress(CONTENT.encode()),
    "bz2": lambda: bz2.compress(CONTENT.encode()),
    "xz": lambda: lzma.compress(CONTENT.encode()),
    "zst": lambda: zstd.compress(CONTENT.encode()),
    "bom": lambda: CONTENT.encode("utf-8-sig"),
    "utf-16": lambda: CONTENT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 in gz": lambda: gzip.compress(CONTENT.encode("utf-16")),
    "crlf": lambda: CONTENT.replace("\n", "\r\n").encode(),
    "cr": lambda: CONTENT.replace("\n", "\r").encode(),
    "no last newline": lambda: CONTENT.rstrip().encode(),
    "colour": lambda: CONTENT.replace("ERROR", "\x1b[1;31mERROR\x1b[0m").encode(),
    "progress": lambda: CONTENT.replace("2025", "\r10%\r\x1b[2K90%\r2025").encode(),
    "copytruncate": lambda: bytes(300_000) + CONTENT.encode(),
}


@pytest.mark.parametrize("chunk_bytes", [700, 4 << 20])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(way, chunk_bytes):
    # The name says gzip throughout, as when a browser has unpacked a download.
    digest = logscout.scan(write("x.log.gz", SAVED[way]()), chunk_bytes=chunk_bytes)
    [hit] = [excerpt for excerpt in digest.findings[0].excerpts if excerpt.role == "hit"]
    assert (hit.line, hit.text) == (ERROR_LINE, LINES[ERROR_LINE - 1])
    assert (digest.events, digest.notices) == (len(LINES), ())


def test_bytes_that_do_not_decode_are_reported_and_the_option_reads_them():
    write("x.log", f"{stamp(1)} ERROR 容量が不足\n".encode("shift_jis"))
    assert "--encoding" in text("x.log")
    assert "容量が不足" in text("x.log", encoding="shift_jis")


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("top", [[], ["Export of 11 March", ""], ["sep=;"]])
def test_a_table_as_spreadsheets_save_it(delimiter, top):
    rows = [
        ["DATE", "Time", "Message", "Log Level"],
        ["11.03.2025", "09:00:01", "ready", "Info"],
        ["", "", "", ""],
        ["11.03.2025", "09:00:02", f'"unit ""B2""{delimiter} is out\nof range"', "Error"],
    ]
    found = events(write("x.csv", top + [delimiter.join(row) for row in rows]))
    assert [(e["line"] - len(top), e["level"], f"{e['time']:%F %T}") for e in found] == [
        (2, "info", "2025-03-11 09:00:01"),
        (4, "error", "2025-03-11 09:00:02"),
    ]
    assert found[1]["message"] == f'unit "B2"{delimiter} is out\nof range'


def test_a_folder_with_other_things_in_it():
    write("logs/deep/api.log", CONTENT)
    write("logs/photo.bin", bytes(range(256)) * 9)
    write("logs/empty.log", b"")
    write("logs/deploy.py", "raise Error")
    write("logs/bad.gz", b"\x1f\x8b\x08" + bytes(20) + b"\xff" * 50)
    os.mkfifo("logs/pipe")
    os.symlink("..", "logs/deep/loop")
    os.symlink("deep/api.log", "logs/same.log")
    os.symlink("/dev/zero", "logs/zero")
    digest = logscout.scan("logs")
    assert [log.name for log in digest.logs] == ["logs/deep/api.log"]
    assert digest.notices == (
        "logs/bad.gz: is damaged, before any text",
        "logs/photo.bin: is binary, not text",
        "logs/deep/loop: is a link to what was already read",
        "logs/deploy.py: not a log by its name; name it to read it",
        "logs/empty.log: is empty",
        "logs/pipe, zero: a pipe or a device, not a file",
    )


def test_globs_and_names_that_look_like_them():
    write("a[1].log", CONTENT)
    write("sub/b.log", CONTENT)
    assert len(logscout.scan("a[1].log").logs) == 1
    assert len(logscout.scan("**/*.log").logs) == 2


def test_services_are_named_from_paths():
    names = [
        "web-1/app.log",
        "web-2/app.log",
        "db-2025-03-11.log.1",
        f"ns_cart-7d9f8b6c5d-x2x4z_{'a' * 32}/c/0.log",
    ]
    found = events([write(name, LINES[:1]) for name in names])
    assert {event["service"] for event in found} == {"web-1/app", "web-2/app", "db", "cart"}


@pytest.mark.parametrize(
    ("content", "arguments", "said"),
    [
        (None, [], "no such file"),
        (b"", [], "is empty"),
        (b"\n \n", [], "holds no log lines"),
        (bytes(range(256)) * 9, [], "is binary"),
        (b"ok\n", ["--budget", "5"], "too small"),
        (b"ok\n", ["--budget", "many"], "--budget"),
        (b"ok\n", ["--encoding", "klingon"], "--encoding klingon is unknown"),
        (b"ok\n", ["--since", "5m"], "these logs give none"),
        (b"ok\n", ["--colour"], "--colour"),
    ],
)
def test_bad_input_gets_one_line(cli, content, arguments, said):
    if content is not None:
        write("x.log", content)
    done = cli("scan", "x.log", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_endless_line_is_clipped_and_the_next_keeps_its_number(monkeypatch, pack):
    monkeypatch.setattr(chunks, "MAX_LINE_BYTES", 1 << 20)
    content = b"ready\n" + b"word " * 1_000_000 + b"\nERROR disk is gone\n"
    digest = logscout.scan(write("x.log", pack(content)), chunk_bytes=1 << 19)
    assert digest.findings[0].excerpts[-1].line == 3
    assert "clipped" in digest.notices[0]


def test_deeply_nested_json_is_named_and_the_rest_read():
    digest = logscout.scan(write("x.log", ['{"a":' * 20_000 + "1" + "}" * 20_000, *LINES]))
    assert "nested too deeply" in " ".join(digest.notices)
    assert "is exceeded" in quoted(digest.findings[0])


def test_a_file_that_grows_or_rotates_during_the_scan():
    write("x.log", CONTENT)
    grown = logscout.Logs("x.log")
    with open("x.log", "a") as file:
        file.write(f"{stamp(900)} ERROR too late\n")
    assert grown.digest().events == len(LINES)

    rotated = logscout.Logs("x.log")
    os.rename("x.log", "old")
    write("x.log", [f"{stamp(901)} INFO reopened", f"{stamp(902)} ERROR new trouble"])
    assert rotated.digest().findings[0].excerpts[-1].line == 2
    with pytest.raises(logscout.LogscoutError, match="rotated or rewritten"):
        grown.show("x.log:3")


def test_piped_input_can_be_followed_up(cli):
    digest = cli("scan", "-", stdin=CONTENT).stdout
    command = next(line for line in digest.split("\n") if "logscout show" in line).split()
    assert "is exceeded" in cli(*command[1:]).stdout
    assert Path(command[2].rpartition(":")[0]).stat().st_mode & 0o077 == 0


def test_a_closed_pipe_and_a_full_disk_give_no_traceback():
    write("x.log", plain(chatter(20_000)))
    export = f"{sys.executable} -m logscout export x.log"
    closed = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"{export} | head -1"], capture_output=True
    )
    assert (closed.returncode, closed.stderr) == (0, b"")
    full = subprocess.run(["bash", "-c", f"{export} > /dev/full"], capture_output=True, text=True)
    assert (full.returncode, full.stderr.count("\n")) == (2, 1)
    assert "No space left" in full.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(cli):
    write(os.fsdecode(b"logs/caf\xe9.log"), LINES)
    done = cli("scan", "logs")
    assert (done.returncode, done.stderr) == (0, "")
    assert "caf" in done.stdout


def test_chunks_shrink_for_a_flood_of_short_lines_after_an_ordinary_start():
    def size(content):
        [entry] = logscout.Logs(write("x.log", content)).catalog.entries
        return chunks.chunk_size(entry.source, 4 << 20)

    assert size(CONTENT * 10 + "ok\n" * 1_000_000) < size(CONTENT * 300) / 4
