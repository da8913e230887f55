"""Archives are read as folders are, and what is not text is refused with a way to get text."""

import bz2
import gzip
import io
import lzma
import os
import random
import resource
import shlex
import shutil
import sqlite3
import stat
import subprocess
import sys
import tarfile
import warnings
import zipfile
from pathlib import Path

import polars as pl
import pytest
from making import chatter, events, plain, quoted, stamp, write

import logscout
from logscout import cache
from logscout.claude_code.access import Access
from logscout.investigate.handoff.resume import resume_text
from logscout.mcp_server import Investigations, ScanArguments
from logscout.read.archives import spool, unpacking
from logscout.read.sources import stream, walk
from logscout.read.sources.unpack import zstd_module
from logscout.summary import saved, scanner


def joined(lines):
    return "".join(f"{line}\n" for line in lines).encode()


FAILURES = [(500 + n, "ERROR", "ledger volume is read-only") for n in range(5)]
API = joined(plain(chatter(200) + FAILURES))
WEB = joined(plain(chatter(100, seed=1)))
LONG = joined(plain(chatter(20_000, seed=2)))
LOGS = {"logs/api.log": API, "logs/web.log": WEB}


class Unseekable(io.BytesIO):
    def seek(self, *_):
        raise OSError


def pairs(members):
    return members.items() if isinstance(members, dict) else members


def zipped(members, method=zipfile.ZIP_DEFLATED, file=None):
    file = file or io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(file, "w", method) as archive:
        for name, content in pairs(members):
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members, form=tarfile.PAX_FORMAT):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=form) as archive:
        for name, content in pairs(members):
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def tgz(members):
    return gzip.compress(tarred(members))


KINDS = {
    "zip": zipped,
    "stored zip": lambda members: zipped(members, zipfile.ZIP_STORED),
    "bzip2 zip": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "lzma zip": lambda members: zipped(members, zipfile.ZIP_LZMA),
    "streamed zip": lambda members: zipped(members, file=Unseekable()),
    "zip.gz": lambda members: gzip.compress(zipped(members)),
    "tar": tarred,
    "gnu tar": lambda members: tarred(members, tarfile.GNU_FORMAT),
    "tar.gz": tgz,
    "tar.bz2": lambda members: bz2.compress(tarred(members)),
    "tar.xz": lambda members: lzma.compress(tarred(members)),
    "tar.zst": lambda members: zstd_module().compress(tarred(members)),
}
both_kinds = pytest.mark.parametrize("pack", [zipped, tgz])


def lines_of(digest):
    return {log.name: log.lines for log in digest.logs}


def shown(path, line):
    [excerpt] = logscout.Logs(path).show(f"{path}:{line}-{line}").groups[0].excerpts
    return excerpt.text


def line(content, number):
    return content.decode().split("\n")[number - 1]


def refusal(path, **options):
    with pytest.raises(logscout.LogscoutError) as caught:
        logscout.scan(path, **options)
    return str(caught.value)


@pytest.fixture
def unpackings(monkeypatch):
    calls, real = [], unpacking.unpack_archive
    monkeypatch.setattr(
        unpacking, "unpack_archive", lambda *given: calls.append(given[1]) or real(*given)
    )
    return calls


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_gives_the_digest_of_its_folder(kind):
    members = LOGS | {"logs/old/db.log.1.gz": gzip.compress(LONG), "app/main.py": b"raise Error"}
    for name, content in members.items():
        write(f"bundle/{name}", content)
    expected = logscout.digest_text(logscout.scan("bundle"))
    shutil.rmtree("bundle")
    assert logscout.digest_text(logscout.scan(write("bundle", KINDS[kind](members)))) == expected
    assert "read-only" in expected
    assert os.listdir() == ["bundle"]


@both_kinds
def test_members_folders_and_globs_are_arguments(pack):
    write("in/b.bin", pack(LOGS | {"other/db.txt": WEB, "other/a[1].log": WEB}))
    api, web = "in/b.bin/logs/api.log", "in/b.bin/logs/web.log"
    for argument in ("in/b.bin/logs", "in/b.bin/logs/", "in/b.bin/l*/*.log", "in/b.bin/**/???.log"):
        assert lines_of(logscout.scan(argument)) == {api: 205, web: 100}
    for whole in ("in", "in/*.bin", "in/b.bin/", ["in/b.bin", api]):
        assert len(logscout.scan(whole).logs) == 4
    assert shown(api, 12) == line(API, 12)
    assert shown("in/b.bin/other/a[1].log", 3) == line(WEB, 3)
    assert "not in the archive" in refusal("in/b.bin/logs/gone.log")
    assert "no such file" in refusal(write("x.log", API) + "/api.log")
    with pytest.raises(logscout.LogscoutError, match="name one, such as"):
        logscout.Logs("in/b.bin").show("in/b.bin:3")


def test_a_baseline_in_an_archive_or_in_the_same_one():
    write("b.zip", zipped({"good/api.log": API, "bad/api.log": API + WEB}))
    write("good.tgz", tgz({"api.log": API}))
    for baseline, name in (("b.zip/good", "b.zip/good/api.log"), ("good.tgz", "good.tgz/api.log")):
        digest = logscout.scan("b.zip" if "zip" in name else "b.zip/bad", baseline=(baseline,))
        roles = {log.name: log.baseline for log in digest.logs}
        assert roles == {name: True, "b.zip/bad/api.log": False}


@both_kinds
@pytest.mark.parametrize("piped", [False, True])
def test_the_printed_commands_run_and_no_name_shows_a_secret(cli, pack, piped):
    content = pack({"mail/kim@example.com.log": API, "mail/lee@example.com.log": WEB})
    command = [sys.executable, "-m", "logscout", "scan", "-" if piped else write("b", content)]
    text = subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode()
    assert "example.com" not in text
    commands = [shlex.split(row)[1:] for row in text.split("\n") if row.startswith("  logscout ")]
    assert {words[0] for words in commands} == {"show", "patterns"}
    for words in commands:
        done = cli(*words)
        assert "read-only" in done.stdout and "example.com" not in done.stdout, done.stderr


def test_services_are_named_as_if_it_were_unpacked():
    write("logs/app.log", joined([f"{stamp(9)} INFO now"]))
    for day in ("09", "10"):
        name = f"app-2025-03-{day}.log"
        write(f"logs/{name}.zip", zipped({name: f"2025-03-{day}T09:00:00Z INFO then\n"}))
    for host in ("web-1", "web-2"):
        write(f"hosts/{host}.tar.gz", tgz({"nginx.log": WEB}))
    assert [event["service"] for event in events("logs")] == ["app"] * 3
    assert {event["service"] for event in events("hosts")} == {"web-1/nginx", "web-2/nginx"}


def test_an_archive_beside_its_unpacked_copy_counts_once():
    write("case/logs.tgz", tgz(LOGS))
    for name, content in LOGS.items():
        write(f"case/{name}", content)
    assert logscout.scan("case").events == 305


def test_archives_inside_archives_to_a_depth_of_three():
    third = zipped({"api.log.gz": gzip.compress(API), "4.zip": zipped({"web.log": WEB})})
    digest = logscout.scan(write("1.zip", zipped({"2.tgz": tgz({"3.zip": third})})))
    assert lines_of(digest) == {"1.zip/2.tgz/3.zip/api.log.gz": 205}
    assert digest.losses == (
        "1.zip/2.tgz/3.zip/4.zip: an archive inside 3 others: unpack the outer one",
    )
    assert shown("1.zip/2.tgz/3.zip/api.log.gz", 7) == line(API, 7)


@both_kinds
def test_members_are_passed_over_by_name_and_read_if_named(pack):
    others = {
        ".env": b"TOKEN=left-in-the-archive\n",
        "__MACOSX/logs/._api.log": b"\0\5\26\7",
        "logs/._api.log": b"\0\5\26\7",
        "conf/app.yml": b"port: 80\n",
        ".pm2/logs/out.txt": WEB,
        ".old/x.zip": zipped({"db.log": WEB}),
    }
    digest = logscout.scan(write("b", pack(LOGS | others)), budget=20_000)
    assert digest.losses == ("b/.pm2/logs: is hidden, and so read only if named",)
    assert all(name in digest.notices[1] for name in (".env", "__MACOSX/", "conf/app.yml"))
    assert shown("b/conf/app.yml", 1) == "port: 80"
    assert lines_of(logscout.scan("b/.pm2/logs")) == {"b/.pm2/logs/out.txt": 100}
    assert shown("b/.old/x.zip/db.log", 2) == line(WEB, 2)
    for kept in cache.cache_folder().iterdir():
        assert b"left-in-the-archive" not in kept.read_bytes()
        assert kept.stat().st_mode & 0o077 == 0


@both_kinds
def test_odd_names_stay_inside_and_can_be_typed(pack, tmp_path):
    names = ["../../up.log", f"{tmp_path}/root.log", "./a\x1b[2J\nb.log", "日誌.log", "x" * 2000]
    digest = logscout.scan(write("deep/in/b", pack(dict.fromkeys(names, WEB))))
    inner = ["up.log", f"{tmp_path}/root.log"[1:], "a_[2J_b.log", "日誌.log"]
    assert set(lines_of(digest)) == {f"deep/in/b/{name}" for name in inner}
    assert all(shown(name, 1) == line(WEB, 1) for name in lines_of(digest))
    assert "a name of over" in digest.losses[0]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["b"]


@both_kinds
def test_members_of_one_name_are_both_read_and_their_overlap_once(pack):
    later = API + joined([f"{stamp(700)} FATAL out of memory"])
    digest = logscout.scan(write("b", pack([("api.log", API), ("api.log", later)])))
    assert (digest.events, lines_of(digest)) == (206, {"b/api (2).log": 206})
    assert "is numbered" in " ".join(digest.notices)
    assert shown("b/api (2).log", 206).endswith("out of memory")


def test_links_and_devices_are_named_and_not_followed():
    outside = os.path.abspath(write("outside.log", API))
    odd = []
    for name, kind in (("soft", tarfile.SYMTYPE), ("hard", tarfile.LNKTYPE), ("tty", b"3")):
        info = tarfile.TarInfo(name)
        info.type, info.linkname = kind, outside
        odd.append((info, b""))
    link = zipfile.ZipInfo("soft")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    write("in/a.tar", tarred([*odd, ("web.log", WEB)]))
    write("in/b.zip", zipped([(link, outside)]))
    digest = logscout.scan("in")
    assert lines_of(digest) == {"in/a.tar/web.log": 100}
    assert digest.notices == (
        "in/a.tar/hard, soft, in/b.zip/soft: a link, which is not followed in an archive",
        "in/a.tar/tty: a pipe or a device, not a file",
    )


@pytest.mark.parametrize(("at", "value", "said"), [(8, 1, "is encrypted"), (10, 9, "deflate64")])
def test_a_member_that_cannot_be_opened_is_a_loss(at, value, said):
    content = bytearray(zipped(LOGS))
    content[content.index(b"PK\1\2") + at] = value
    digest = logscout.scan(write("b.zip", bytes(content)))
    [loss] = digest.losses
    assert loss.startswith("b.zip/logs/api.log: ") and said in loss
    assert lines_of(digest) == {"b.zip/logs/web.log": 100}


@pytest.mark.parametrize("kind", ["zip", "stored zip", "streamed zip", "tar", "tar.gz", "tar.xz"])
def test_a_truncated_archive_gives_what_it_has(kind):
    content = KINDS[kind]({"api.log": API, "in.zip": zipped({"web.log": WEB}), "long.log": LONG})
    digest = logscout.scan(write("b", content[: len(content) // 2]))
    counts = lines_of(digest)
    assert (counts["b/api.log"], counts["b/in.zip/web.log"]) == (205, 100)
    assert 8000 < counts["b/long.log"] < 10_000
    assert shown("b/long.log", 8000) == line(LONG, 8000)
    assert "b/long.log: " in " ".join(digest.losses) and "cut short" in digest.losses[0]


def test_a_zip_cut_after_an_inner_zip_is_not_taken_for_that_one():
    content = zipped({"api.log": API, "in.zip": zipped({"web.log": WEB})}, zipfile.ZIP_STORED)
    digest = logscout.scan(write("b", content[: content.rindex(b"PK\1\2", 0, -100)]))
    assert lines_of(digest) == {"b/api.log": 205, "b/in.zip/web.log": 100}


@pytest.mark.parametrize(("pack", "said"), [(zipped, "b/long.log"), (tarred, "may be missing")])
def test_members_after_a_damaged_one_are_read(pack, said):
    content = bytearray(pack({"web.log": WEB, "long.log": LONG, "api.log": API}))
    at = content.index(b"long.log") + (50_000 if pack is zipped else 0)
    content[at : at + 300] = b"\xff" * 300
    digest = logscout.scan(write("b", bytes(content)))
    assert (lines_of(digest)["b/web.log"], lines_of(digest)["b/api.log"]) == (100, 205)
    assert said in digest.losses[0] and "is damaged" in digest.losses[0]


@pytest.mark.parametrize("kind", KINDS)
def test_no_damage_is_a_fault(kind):
    rng, whole = random.Random(kind), KINDS[kind]({"é" * 60: WEB[:300], "b.gz": gzip.compress(WEB)})
    for _ in range(60):
        content = bytearray(whole.rstrip(b"\0") if rng.random() < 0.3 else whole)
        for _ in range(3):
            content[rng.randrange(min(len(content), 3000))] = rng.choice([0, 255, 55, 1])
        try:
            logscout.Logs(write("b", bytes(content[: rng.choice([None, rng.randrange(999)])])))
        except logscout.LogscoutError as error:
            assert "cannot be read" not in str(error) and "cannot be unpacked" not in str(error)


def stamped(lines, fraction):
    rows = (f"2025-03-11T09:00:{n:02}.{fraction}Z {text}\r\n" for n, text in lines)
    return ("\ufeff" + "".join(rows)).encode()


JOB = list(
    enumerate(
        [
            "Current runner version: '2.322.0'",
            "",
            "##[group]Run make test",
            "##[endgroup]",
            "error: the linker found no main",
            "##[error]Process completed with exit code 2.",
            "Cleaning up orphan processes",
        ]
    )
)
STEPS = {
    "test (3.12)/1_Set up job.txt": stamped(JOB[:2], "1000000"),
    "test (3.12)/2_Run make test.txt": stamped(JOB[2:6], "1000000"),
    "test (3.12)/10_Complete job.txt": stamped(JOB[6:], "1000000"),
}


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize("number", ["0", "1", "-2147483648"])
def test_an_actions_download_counts_each_line_once(number, unpacked):
    members = STEPS | {f"{number}_test (3.12).txt": stamped(JOB, "1000450")}
    for name, content in members.items() if unpacked else ():
        write(f"run/{name}", content)
    digest = logscout.scan("run" if unpacked else write("run", zipped(members)))
    assert lines_of(digest) == {f"run/{number}_test (3.12).txt": 7}
    assert "found no main" in quoted(digest.findings[0])
    assert (digest.losses, len(digest.notices)) == ((), 1)


def test_steps_out_of_order_and_a_runner_log_that_the_job_lacks():
    members = {
        "0_test.txt": stamped(JOB, "1000450"),
        "test/1_Late.txt": stamped(JOB[2:], "1000000"),
        "test/2_Early.txt": stamped(JOB[:2], "1000000"),
        "test/system.txt": stamped([(0, "Waiting for a runner to pick up this job...")], "0000000"),
    }
    digest = logscout.scan(write("run.zip", zipped(members)))
    assert lines_of(digest) == {"run.zip/0_test.txt": 7, "run.zip/test/system.txt": 1}
    assert digest.kind == "build" and "found no main" in quoted(digest.findings[0])


def test_steps_give_what_their_job_lacks():
    write("run.zip", zipped(STEPS | {"0_test (3.12).txt": stamped(JOB[:4], "1000450")}))
    messages = [event["message"] for event in events("run.zip")]
    assert len(messages) == len(set(messages)) == len(events(write("all.zip", zipped(STEPS))))
    assert any("found no main" in message for message in messages)


@both_kinds
@pytest.mark.parametrize("limit", [("BOMB_BYTES", 5 << 20), ("BOMB_LINES", 1_000_000)])
def test_the_limit_on_expansion_is_for_the_whole_archive(monkeypatch, pack, limit):
    monkeypatch.setattr(stream, *limit)
    bombs = {f"{n}.log.bz2": bz2.compress(b"tick\n" * 400_000) for n in range(20)}
    logs = logscout.Logs(write("b", pack(bombs)))
    assert len(logs.catalog.entries) < 5
    assert "expands over 500 times" in min(logs.catalog.notices).text


def test_a_bomb_in_a_zip_costs_no_log_and_what_it_keeps_out_is_named(monkeypatch):
    monkeypatch.setattr(stream, "BOMB_BYTES", 1 << 20)
    bombs = dict.fromkeys(["a.log", "b.log"], b"tick" * 2_000_000)
    digest = logscout.scan(write("b.zip", zipped(bombs | LOGS, zipfile.ZIP_BZIP2)))
    assert lines_of(digest)["b.zip/logs/api.log"] == 205
    assert digest.losses[-1] == "b.zip/b.log: is past the limit, and read only if named"


def test_a_hole_of_nuls_keeps_line_numbers_and_a_bomb_of_them_says_what_it_is(monkeypatch):
    assert shown(write("a.tgz", tgz({"a.log": bytes(700_001) + API})) + "/a.log", 2) == line(API, 2)
    monkeypatch.setattr(stream, "BOMB_BYTES", 12 << 20)
    bombs = {f"{n}.log": bytes(5 << 20) for n in range(4)}
    assert "expands over 500 times" in refusal(write("b.zip", zipped(bombs)))


@both_kinds
def test_too_many_files_are_refused(monkeypatch, pack):
    monkeypatch.setattr(walk, "MAX_FILES", 10)
    six = pack({f"{n}.log": WEB for n in range(6)})
    assert "over 10 files" in refusal(write("nested", pack({"a": six, "b": six})))
    assert "over 10 files" in refusal(write("flat", pack({f"{n}.log": b"" for n in range(30)})))
    assert "over 10 files" in refusal([write("in/a", six), write("in/b", six)])


def test_the_unpacked_file_is_bounded(monkeypatch):
    monkeypatch.setattr(spool, "PLAIN_BYTES", 20_000)
    monkeypatch.setattr(spool, "MAX_BYTES", 400_000)
    members = {"api.log": API} | {f"{name}.log": LONG for name in "bcdefgh"}
    digest = logscout.scan(write("b.tgz", tgz(members)))
    [kept] = cache.cache_folder().glob("unpacked-*")
    assert kept.stat().st_size < 500_000 < len(LONG)
    assert "in the cache, so only its first part" in " ".join(digest.losses)
    assert lines_of(digest)["b.tgz/b.log"] == 20_000
    assert shown("b.tgz/h.log", 19_999) == line(LONG, 19_999)


def test_unpacked_files_give_way_in_a_full_cache_and_come_back(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", len(LONG) * 3 // 2)
    monkeypatch.setattr(cache, "LARGE_BYTES", 1 << 19)
    for name in "abcd":
        write(f"in/{name}.zip", zipped({f"{name}.log": LONG}))
    assert logscout.scan("in").events == 80_000
    assert sum(p.stat().st_size for p in cache.cache_folder().glob("unpacked-*")) < cache.MAX_BYTES


def test_later_commands_neither_unpack_nor_scan_again(monkeypatch, unpackings):
    monkeypatch.setattr(saved, "MIN_BYTES", 0)
    expected = logscout.scan(write("b.tgz", tgz(LOGS | {"main.py": b"pass"})))
    monkeypatch.setattr(scanner, "do_job", None)
    assert logscout.scan("b.tgz") == expected
    assert shown("b.tgz/logs/web.log", 5) == line(WEB, 5)
    assert len(logscout.Logs("b.tgz/logs").catalog.entries) == 2
    assert unpackings == [""]


def test_a_rewritten_archive_is_never_stale(monkeypatch):
    monkeypatch.setattr(saved, "MIN_BYTES", 0)
    members = {"a.log": LONG, "api.log": API, "z.log": LONG}
    logs = logscout.Logs(write("b.tar", tarred(members)))
    assert "read-only" in quoted(logs.digest().findings[0])
    before = os.stat("b.tar")
    write("b.tar", tarred(members | {"api.log": API.replace(b"read-only", b"too small")}))
    with pytest.raises(logscout.LogscoutError, match="rewritten"):
        logs.show("api.log:1")
    os.utime("b.tar", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "too small" in quoted(logscout.scan("b.tar").findings[0])


def test_the_cache_may_be_damaged_or_deleted():
    logs = logscout.Logs(write("b.zip", zipped(LOGS)))
    shutil.rmtree(cache.cache_folder())
    expected = logs.digest()
    for kept in cache.cache_folder().iterdir():
        kept.write_bytes(kept.read_bytes().replace(b"read-only", b"all right"))
    assert logscout.scan("b.zip") == expected


def test_a_full_disk_is_one_line_and_leaves_nothing(cli):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = cli("scan", write("b.zip", zipped({"a.log": LONG})), preexec_fn=small_disk)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "LOGSCOUT_CACHE_DIR" in done.stderr
    assert not list(cache.cache_folder().iterdir())


def test_a_worker_with_a_cache_of_its_own_unpacks_for_itself(monkeypatch, tmp_path):
    from distributed import LocalCluster

    expected = logscout.scan(write("b.tgz", tgz(LOGS)))
    settings = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings, env={"LOGSCOUT_CACHE_DIR": str(tmp_path / "far")}) as cluster:
        assert logscout.scan("b.tgz", cluster=cluster.scheduler_address) == expected
    assert list(tmp_path.glob("far/kept/unpacked-*"))


@both_kinds
def test_resume_tells_what_became_of_each_member(pack):
    names = ["same.log", "kim@example.com.log", "grown.log.gz", "edited.log", "lost.log"]
    members = dict.fromkeys(names, API) | {"grown.log.gz": gzip.compress(API)}
    handoff = logscout.investigate(write("b", pack(members)), via="offline").handoff
    shutil.rmtree(cache.cache_folder())
    assert "5 of 5 logs unchanged" in resume_text(handoff)
    assert logscout.investigate(resume=handoff, via="offline").digest.events == 5 * 205
    del members["lost.log"]
    members["grown.log.gz"] = gzip.compress(API + WEB)
    members["edited.log"] = API[:5000] + b"x" + API[5001:]
    write("b", pack(members))
    report = resume_text(handoff)
    for said in ("unchanged: same", "still hold): grown", "no longer hold): edited", "lost.log"):
        assert said in report
    os.remove("b")
    assert "5 of 5 logs gone" in resume_text(handoff)


def test_a_result_is_not_written_over_the_archive(cli):
    done = cli("export", write("b", zipped(LOGS)) + "/logs", "-o", "b")
    assert "is one of the logs" in done.stderr
    assert cli("export", "b", "-o", write("old.jsonl", b"x")).returncode == 0


def test_a_model_reaches_the_logs_of_an_archive_and_no_credentials():
    def scan(path):
        return Investigations(Access())._scan(ScanArguments(paths=[path])).digest_text()

    private = [".env", "app/prod.env", ".aws/config", "logs/id_rsa", "logs/id_rsa"]
    members = [*LOGS.items(), (".pm2/logs/out", API), *((name, b"ERROR k3y\n") for name in private)]
    write("b.zip", zipped([*members, ("in.tgz", tgz(members))]))
    for path in ("b.zip", "b.zip/logs", "b.zip/in.tgz/logs/api.log", "b.zip/.pm2/logs"):
        assert "read-only" in (text := scan(path)) and "k3y" not in text
    for inner in (*private, ".aws", "app/*", "**", "in.tgz/.env", "logs/id*", "logs/id_rsa (2)"):
        with pytest.raises(logscout.LogscoutError, match=r"private file|credentials file"):
            scan(f"b.zip/{inner}")
    outside = write(Path.home() / "far.zip", zipped(LOGS))
    os.symlink(outside, "near.zip")
    for path in (f"{outside}/logs", "near.zip/logs/api.log", "near.zip/none"):
        with pytest.raises(logscout.LogscoutError, match="outside the project"):
            scan(path)


def database():
    with sqlite3.connect("made.db") as connection:
        connection.execute("create table log (line)")
    connection.close()
    return Path("made.db").read_bytes()


def parquet():
    pl.DataFrame({"line": ["a"]}).write_parquet(file := io.BytesIO())
    return file.getvalue()


def padded(start):
    return lambda: start + bytes(range(256))


NOT_TEXT = {
    "save it as CSV": lambda: zipped({"[Content_Types].xml": "<a/>", "xl/workbook.xml": "<a/>"}),
    "a spreadsheet": lambda: zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
    "xls spreadsheet": padded(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    "wevtutil qe FILE /lf:true /f:RenderedXml > FILE.xml": lambda: b"ElfFile\0" + bytes(4000),
    "journalctl --file FILE -o json --all": padded(b"LPKSHHRH"),
    "7z x": padded(b"7z\xbc\xaf\x27\x1c"),
    "unrar x": padded(b"Rar!\x1a\x07\x01\0"),
    "lz4 -d": padded(b"\x04\x22\x4d\x18"),
    "tcpdump": padded(b"\xd4\xc3\xb2\xa1"),
    "a packet capture": padded(b"\n\r\r\n\x1c\0\0\0\x4d\x3c\x2b\x1a"),
    "sqlite3": database,
    "a Parquet table": parquet,
    "pdftotext": lambda: b"%PDF-1.7\n1 0 obj\n",
    "a document": lambda: zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<a/>"}),
    "a Java program": lambda: zipped({"META-INF/MANIFEST.MF": "a", "A.class": "b"}),
    "a Python package": lambda: zipped({"a-1.dist-info/WHEEL": "a", "a/data.txt": "b"}),
    "is binary, not text": lambda: random.Random(0).randbytes(5000),
}


@pytest.mark.parametrize("said", NOT_TEXT)
def test_what_is_not_text_is_told_by_content(said):
    content = NOT_TEXT[said]()
    for path in (write("x.log", content), write("x.gz", gzip.compress(content))):
        assert said in refusal(path) and "--encoding" not in refusal(path)
    digest = logscout.scan(write("b.zip", zipped(LOGS | {"x.log": content})))
    [notice] = digest.notices
    assert notice.startswith("b.zip/x.log: ") and said in notice


def test_a_file_that_was_compressed_twice():
    twice = gzip.compress(gzip.compress(API))
    assert "is compressed twice" in refusal(write("x.gz", twice))
    assert logscout.scan(write("b.zip", zipped({"x.gz": twice}))).events == 205


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be"])
def test_encoding_is_suggested_for_what_could_be_utf16(encoding):
    content = API.decode().encode(encoding)
    for path in (write("x.log", content), write("b.zip", zipped({"x.log": content}))):
        assert "give --encoding" in refusal(path)
        assert logscout.scan(path, encoding=encoding).events == 205
