"""No line is dropped or counted twice in silence."""

import bz2
import gzip
import json
import lzma
import zlib

import pytest
from backports import zstd
from making import chatter, events, plain, quoted, stamp, text, write

import logscout
from logscout.read import chunks
from logscout.read.sources import stream
from logscout.render import html, markdown

LINES = plain(chatter(12_000))
CONTENT = "".join(f"{line}\n" for line in LINES).encode()
CODECS = {
    "gzip": (gzip.compress, lambda: zlib.decompressobj(31)),
    "zstd": (zstd.compress, zstd.ZstdDecompressor),
    "xz": (lzma.compress, lzma.LZMADecompressor),
    "bzip2": (lambda data: bz2.compress(data, 1), bz2.BZ2Decompressor),
}


def joined(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def read_back(path):
    [entry] = logscout.Logs(path).catalog.entries
    return b"".join(chunk.read().own for chunk in chunks.chunks_of(entry.source, 1 << 20))


@pytest.mark.parametrize("share", [0.4, 0.77, 0.9999])
@pytest.mark.parametrize("codec", CODECS)
def test_a_truncated_file_gives_all_that_its_codec_can(codec, share):
    compress, decompressor = CODECS[codec]
    packed = compress(CONTENT)
    cut = packed[: int(len(packed) * share)]
    assert read_back(write("x.log", cut)).rstrip() == decompressor().decompress(cut).rstrip()
    assert logscout.scan("x.log").losses == ("x.log: is cut short; read up to there",)


@pytest.mark.parametrize("damage", ["no trailer", "wrong checksum", "junk after it"])
@pytest.mark.parametrize("count", [2, 12_000])
def test_the_last_line_of_a_damaged_gzip_is_read(count, damage):
    packed = gzip.compress(joined([*LINES[:count], f"{stamp(700)} FATAL out of memory"]))
    endings = {
        "no trailer": b"",
        "wrong checksum": b"x" * 8,
        "junk after it": packed[-8:] + b"x" * 20,
    }
    digest = logscout.scan(write("x.gz", packed[:-8] + endings[damage]))
    assert (digest.events, len(digest.losses)) == (count + 1, 1)
    assert "out of memory" in quoted(digest.findings[0])


@pytest.mark.parametrize("codec", CODECS)
def test_streams_that_follow_each_other_and_padding(codec):
    compress = CODECS[codec][0]
    write("x.log", compress(joined(LINES[:5])) + compress(joined(LINES[5:9])) + bytes(512))
    assert (read_back("x.log"), logscout.scan("x.log").notices) == (joined(LINES[:9]), ())


def test_a_zstd_cut_before_its_first_block_is_refused_by_name():
    with pytest.raises(logscout.LogscoutError, match=r"x\.zst: is cut short, before any text"):
        logscout.scan(write("x.zst", zstd.compress(joined(LINES[:50]))[:-9]))


def test_a_crash_loop_is_no_bomb():
    loop = f"{stamp(1)} ERROR cannot open the queue\n" * 700_000
    packed = zstd.compress(f"{loop}{stamp(2)} FATAL out of memory\n".encode())
    digest = logscout.scan(write("x.zst", packed))
    assert (digest.events, digest.notices) == (700_001, ())


@pytest.mark.parametrize("limit", [("BOMB_BYTES", 1 << 20), ("BOMB_LINES", 200_000)])
def test_a_bomb_is_cut_off(monkeypatch, limit):
    monkeypatch.setattr(stream, *limit)
    digest = logscout.scan(write("x.gz", bz2.compress(b"tick\n" * 4_000_000)))
    assert digest.events < 400_000
    assert any("expands over" in loss for loss in digest.losses)


def test_a_file_that_is_cut_before_its_first_line_says_so(monkeypatch):
    monkeypatch.setattr(stream, "BOMB_LINES", 2_000_000)
    with pytest.raises(logscout.LogscoutError, match=r"what could be read .*expands over"):
        logscout.scan(write("x.gz", bz2.compress(b"\n" * 4_000_000 + b"ERROR late\n")))


@pytest.mark.parametrize(
    "empty", [f"{stamp(3)} ERROR ", f"{stamp(3)} ERROR [main] a.B: ", '{"level":"error","msg":""}']
)
def test_an_error_with_no_message_is_an_error(empty):
    digest = logscout.scan(write("x.log", [*LINES[:3], empty, empty, *LINES[4:9]]))
    assert (digest.events, digest.errors) == (10, 2)


def test_losses_come_first_are_joined_and_reach_every_view():
    write("logs/app.log", LINES[:50])
    for n in range(40):
        write(f"logs/empty-{n}.log", b"")
    for name in ("y", "z"):
        write(f"logs/{name}.log.gz", gzip.compress(joined(LINES[:50]))[:-8])
    write("logs/.pm2/logs/out.txt", ["ERROR unseen"])
    write("logs/.git/logs/HEAD", ["commit"])
    result = logscout.investigate("logs", via="offline", budget=1000)
    digest, logs = result.digest, logscout.Logs("logs")
    assert digest.notices[:2] == digest.losses
    assert digest.losses == (
        "logs/y.log.gz, z.log.gz: are cut short; read up to there",
        "logs/.pm2/logs: is hidden, and so read only if named",
    )
    assert "logs/.git/" in digest.notices[2] and "more: are empty" in digest.notices[3]
    views = [
        logscout.digest_text(digest),
        result.summary,
        result.handoff.read_text(),
        html.page(digest),
        markdown.report(digest),
    ]
    assert all("in what could be read" in view for view in views)
    views += map(logscout.answer_text, (logs.search("order"), logs.trace("order")))
    assert all("z.log.gz" in view and ".pm2/logs" in view for view in views)
    assert result.conclusion.confidence == "low"


def test_a_loss_that_the_budget_cannot_name_is_still_counted():
    write("logs/app.log", [*LINES[:50], f"{stamp(700)} ERROR the disk is gone"])
    write(f"logs/{'long-name-' * 20}.gz", gzip.compress(joined(LINES[:50]))[:-8])
    assert "1 of them about what could not be read" in text("logs", budget=200)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ('ERROR cannot resolve "db\r" to an address', ['cannot resolve "db␍" to an address']),
        ("ERROR copied 3/4 from a\r, and b\r too", ["copied 3/4 from a␍, and b␍ too"]),
        ("get 1%\rget 50%\rget 100%\r", ["get 100%"]),
        ("\r\x1b[2Kunpacking a\r\x1b[2Kdone", ["done"]),
        ("get 1%\rlink failed\r\x1b[Kget 50%\rget 99%", ["link failed␍get 99%"]),
        (f"{stamp(1)} INFO working\r{stamp(2)} ERROR boom", ["working", "boom"]),
        ("2025-03-11T09:00:00.0000000Z get 1%\rget 9%", ["get 9%"]),
        (json.dumps({"level": "error", "msg": 'no host "db\r"'}), ['no host "db␍"']),
    ],
)
def test_a_carriage_return_deletes_nothing_but_a_progress_bar(written, read):
    *found, last = events(write("x.log", [written, f"{stamp(3)} INFO next"]))
    assert [(event["line"], event["message"]) for event in found] == [(1, text) for text in read]
    assert last["line"] == 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_keep_their_numbers_after_a_long_progress_bar(pack):
    bar = "".join(f"\rDownloading {n / 15:.1f}% [{'#' * 20}]" for n in range(1500))
    write("x.log", pack(joined([bar, *LINES[:50], "ERROR the disk is gone"])))
    assert logscout.scan("x.log").findings[0].excerpts[-1].line == 52


LONG = f"ERROR {'x ' * 8185}the disk is gone"
HALVES = LONG[:16384], LONG[16384:]
NANOS = "2025-03-11T09:00:00.123456789Z "


@pytest.mark.parametrize(
    "lines",
    [
        [
            json.dumps({"log": piece, "stream": "stderr", "attrs": {"tag": "t" * 90}, "time": at})
            for piece, at in ((HALVES[0], stamp(1)), (HALVES[1] + "\n", stamp(3)))
        ],
        [
            json.dumps({"MESSAGE": piece, "CONTAINER_ID": "a1", "CONTAINER_PARTIAL_MESSAGE": more})
            for piece, more in zip(HALVES, ("true", "false"), strict=True)
        ],
        [NANOS + HALVES[0] + NANOS + HALVES[1]],
    ],
    ids=["json-file", "journald", "docker logs -t"],
)
def test_the_pieces_of_a_long_line_are_joined(lines):
    [event] = events(write("x.log", lines))
    assert event["message"].endswith("x x the disk is gone")


def test_a_container_s_last_words_are_not_joined_to_its_next_start():
    entries = [("ready\n", 1), ("ERROR dying", 2), ("INFO starting\n", 9)]
    lines = [json.dumps({"log": log, "stream": "stdout", "time": stamp(at)}) for log, at in entries]
    assert [event["message"] for event in events(write("x.log", lines))][1:] == [
        "dying",
        "starting",
    ]


SOME = LINES[:300]
COPIES = {
    "its own gz": {"app.log": joined(SOME), "app.log.gz": gzip.compress(joined(SOME))},
    "grown since": {"app.log": joined(SOME), "app.log.gz": gzip.compress(joined(SOME[:99]))},
    "copied mid-line": {"app.log": joined(SOME), "app.log.bak": joined(SOME)[:5020]},
    "downloaded twice": {"app.log": joined(SOME), "app (1).log": joined(SOME)},
    "in an archive": {"app.log": joined(SOME), "old/app.log.1": joined(SOME[100:200])},
    "rotated with overlap": {
        "app.log.2.gz": gzip.compress(joined(SOME[:120])),
        "app.log.1": joined(SOME[100:250]),
        "app.log": joined(SOME[248:]),
    },
}


@pytest.mark.parametrize("chunk_bytes", [700, 4 << 20])
@pytest.mark.parametrize("case", COPIES)
def test_what_two_files_hold_is_counted_once(case, chunk_bytes):
    for name, content in COPIES[case].items():
        write(f"logs/{name}", content)
    logs = logscout.Logs("logs", logscout.ScanOptions(chunk_bytes=chunk_bytes))
    digest, found = logs.digest(), events("logs", chunk_bytes=chunk_bytes)
    assert digest.events == logs.search("INFO").total == len({e["time"] for e in found}) == 300
    assert "counted once" in digest.notices[0]
    for event in found[::37]:
        [shown] = logs.show(f"{event['file']}:{event['line']}-{event['line']}").groups[0].excerpts
        assert shown.text.endswith(event["message"])


def test_two_exports_that_overlap_under_their_headers():
    rows = [line.replace(" ", ",", 2) for line in SOME]
    write("logs/app.1.csv", ["time,level,message", *rows[:200]])
    write("logs/app.csv", ["time,level,message", *rows[150:]])
    assert logscout.scan("logs").events == 300


@pytest.mark.parametrize(
    ("names", "lines"),
    [
        (["web-1/app.log", "web-2/app.log"], SOME),
        (["job.log", "job.log.1"], ["building", "done"]),
        (["app.log", "app.log.1"], [SOME[0]] * 5),
    ],
    ids=["replicas", "two runs with no stamps", "one line again and again"],
)
def test_lines_that_only_look_alike_all_count(names, lines):
    assert logscout.scan([write(name, lines) for name in names]).events == 2 * len(lines)


@pytest.mark.parametrize("digit", ["３", "٣", "²", "①"])
def test_digits_of_other_scripts_cause_no_crash(digit):
    lines = [
        f"{stamp(1)} INFO job 7: # errors in # files, exit code # or #, took ##ms",
        '{"level":"#0","time":"1#","status":"50#","duration":"#","MESSAGE":["#"]}',
        "[   #.000000] E031# 09:00:00.1 # a.go:#] x",
        "2025-0#-11T09:00:0#Z ERROR GET /a 50#",
        "<#>Mar 1# 09:00:00 node# app[#]: failed",
    ]
    write(f"logs/{digit}.log", [line.replace("#", digit) for line in lines])
    assert logscout.scan("logs").events == len(events("logs")) == 5
