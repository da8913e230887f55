"""A trace stays with its error, in every envelope and wherever a chunk ends."""

import csv
import io
import json

import pytest
from making import chatter, events, plain, quoted, stamp, write

import logscout

LIBRARY = [f"\tat org.springframework.web.Filter{n}.next(Filter.java:{n})" for n in range(80)]
# name: (lines, what the first finding must show)
TRACES = {
    "python": (
        [
            "Traceback (most recent call last):",
            '  File "/srv/shop/zones.py", line 41, in band',
            "    return BANDS[zone]",
            "KeyError: 'far'",
            "",
            "The above exception was the direct cause of the following exception:",
            "",
            "Traceback (most recent call last):",
            '  File "/srv/shop/quote.py", line 9, in quote',
            "    band(zone)",
            "shop.Rejected: no price",
        ],
        ["KeyError: 'far'", "zones.py", "shop.Rejected: no price"],
    ),
    "exception group": (
        [
            "  + Exception Group Traceback (most recent call last):",
            '  |   File "/srv/shop/sync.py", line 3, in main',
            "  | ExceptionGroup: unhandled errors (2 sub-exceptions)",
            "  +-+---------------- 1 ----------------",
            "    | ValueError: bad hour",
            "    +---------------- 2 ----------------",
            "    | PermissionError: no export",
            "    +------------------------------------",
        ],
        ["ValueError: bad hour", "PermissionError: no export"],
    ),
    "java": (
        [
            'Exception in thread "main" org.shop.WebException: handler threw',
            *LIBRARY,
            "Caused by: java.security.cert.CertificateExpiredException: "
            "NotAfter: Tue Mar 11 09:06:00 UTC 2025",
            "\tat com.shop.Trust.check(Trust.java:48)",
            "\t... 54 more",
        ],
        ["handler threw", "CertificateExpiredException", "Trust.java:48"],
    ),
    "go": (
        [
            "panic: runtime error: invalid memory address or nil pointer dereference",
            "[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47]",
            "",
            "goroutine 7 [running]:",
            "main.(*Cart).Add(0x0, {0x4, 0x9})",
            "\t/src/shop/cart.go:117 +0x6b",
            "created by main.serve in goroutine 1",
            "\t/src/shop/main.go:9 +0x1d",
        ],
        ["nil pointer dereference", "cart.go:117"],
    ),
    "rust": (
        [
            "thread 'main' panicked at src/chute.rs:93:27:",
            "the len is 12 but the index is 12",
            "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace",
        ],
        ["chute.rs:93", "the len is 12"],
    ),
    "node": (
        [
            "/srv/shop/geo.js:34",
            "    throw new Error('lookup gave up', { cause: err });",
            "    ^",
            "",
            "Error: lookup gave up",
            "    at locate (/srv/shop/geo.js:34:11) {",
            "  [cause]: Error: getaddrinfo ENOTFOUND geo.example.com",
            "      at GetAddrInfoReqWrap.onlookupall (node:dns:120:26)",
            "}",
        ],
        ["lookup gave up", "ENOTFOUND", "geo.js:34:11"],
    ),
    ".net": (
        [
            "fail: Shop.Checkout[13]",
            "      An unhandled exception was thrown by the application.",
            "      System.InvalidOperationException: Cannot save.",
            "       ---> Npgsql.NpgsqlException (0x80004005): The pool is empty",
            "         at Shop.Store.Open() in /src/Shop/Store.cs:line 31",
            "         --- End of inner exception stack trace ---",
        ],
        ["Cannot save", "The pool is empty", "Store.cs:line 31"],
    ),
    "ruby": (
        [
            "/srv/shop/cart.rb:12:in 'Cart#total': undefined method 'sum' for nil (NoMethodError)",
            "\tfrom /srv/shop/main.rb:4:in '<main>'",
        ],
        ["undefined method 'sum'", "main.rb:4"],
    ),
    "rails": (
        [
            "F, [2025-03-11T09:05:00.100000 #41] FATAL -- : [a1]",
            "NoMethodError (undefined method `sum' for nil):",
            "",
            "app/models/cart.rb:12:in `total'",
        ],
        ["undefined method `sum'", "cart.rb:12"],
    ),
    "php": (
        [
            "PHP Fatal error:  Uncaught PDOException: table is missing in /srv/shop/Db.php:31",
            "Stack trace:",
            "#0 /srv/shop/Cart.php(12): Db->query()",
            "#1 {main}",
            "  thrown in /srv/shop/Db.php on line 31",
        ],
        ["table is missing", "Cart.php(12)"],
    ),
    "postgresql": (
        [
            "2025-03-11 09:05:00.200 UTC [21] ERROR:  violates foreign key",
            "2025-03-11 09:05:00.200 UTC [21] DETAIL:  Key (id)=(907) is not present.",
            "2025-03-11 09:05:00.200 UTC [21] STATEMENT:  SELECT scan(id)",
            "\tFROM staging",
        ],
        ["foreign key", "(907)", "FROM staging"],
    ),
}
ABOVE, BELOW = plain(chatter(60))[:30], plain(chatter(60))[30:]


def docker(line):
    return json.dumps({"log": line + "\n", "stream": "stderr", "time": stamp(300)})


def table(rows):
    out = io.StringIO()
    csv.writer(out, delimiter=";").writerows([["Logs"], [], ["Time", "Pod", "Message"], *rows])
    return out.getvalue()


def interleaved(lines, prefix):
    return [row for line in lines for row in (prefix("shop") + line, prefix("edge") + "INFO tick")]


ENVELOPES = {
    "bare": lambda lines: lines,
    "docker": lambda lines: list(map(docker, lines)),
    "cri": lambda lines: [f"{stamp(300)} stderr F {line}" for line in lines],
    "compose": lambda lines: interleaved(lines, lambda name: f"{name}-1  | "),
    "kubectl": lambda lines: interleaved(
        lines, lambda name: f"[pod/api-{len(name)}{ord(name[0])}/c] "
    ),
    "syslog": lambda lines: interleaved(lines, lambda name: f"Mar 11 09:05:00 web {name}[7]: "),
    "csv of docker": lambda lines: table([stamp(300), "shop", docker(line)] for line in lines),
}


@pytest.mark.parametrize("envelope", ENVELOPES)
@pytest.mark.parametrize("runtime", TRACES)
def test_a_trace_is_one_event(runtime, envelope):
    lines, wanted = TRACES[runtime]
    digest = logscout.scan(
        write("x.log", ENVELOPES[envelope](ABOVE + lines + BELOW)), chunk_bytes=3000
    )
    assert (digest.verdict, digest.errors) == ("incident", 1)
    assert [text for text in wanted if text not in quoted(digest.findings[0])] == []


@pytest.mark.parametrize("runtime", ["python", "java", "go", "node"])
@pytest.mark.parametrize("holder", ["json", "csv", "document"])
def test_a_trace_inside_a_field(runtime, holder):
    lines, wanted = TRACES[runtime]
    rows = [(stamp(at), message) for at, _, message in chatter(20)]
    rows.insert(12, (stamp(350), "\n".join(lines)))
    records = [{"timestamp": time, "message": message} for time, message in rows]
    content = {
        "json": list(map(json.dumps, records)),
        "csv": table([time, "shop", message] for time, message in rows),
        "document": json.dumps({"events": records}, indent=2),
    }[holder]
    digest = logscout.scan(write("x.log", content))
    assert (digest.events, digest.errors) == (21, 1)
    assert digest.findings[0].first_seen == "2025-03-11T09:05:50Z"
    assert [text for text in wanted if text not in quoted(digest.findings[0])] == []


def test_library_frames_are_folded_and_the_source_files_named():
    finding = logscout.scan(write("x.log", ABOVE + TRACES["java"][0] + BELOW)).findings[0]
    assert quoted(finding).count("springframework") <= 1
    assert finding.source_files == ("Trust.java:48",)


def test_cri_pieces_are_joined_a_stream_at_a_time():
    lines = [
        f"{stamp(1)} stderr P ERROR seg",
        f"{stamp(1)} stdout F INFO tick",
        f"{stamp(1)} stderr P ment 42 is ",
        f"{stamp(1)} stderr F broken",
    ]
    found = [(event["line"], event["message"]) for event in events(write("0.log", lines))]
    assert found == [(1, "segment 42 is broken"), (2, "tick")]


def test_docker_pieces_are_joined():
    pieces = ["ERROR " + "x " * 8200, "is broken\n"]
    lines = [
        json.dumps({"log": p, "stream": "stdout", "time": stamp(1)}, separators=(",", ":"))
        for p in pieces
    ]
    [event] = events(write("x.log", lines))
    assert event["message"].endswith("x is broken")


@pytest.mark.parametrize("indent", [None, 2])
def test_otlp_batches_and_whole_documents(indent):
    records = [
        {
            "timeUnixNano": f"17416839{70 + n}000000000",
            "severityNumber": 17 if n == 2 else 9,
            "body": {"stringValue": "door dropped" if n == 2 else "tick"},
            "attributes": [{"key": "door", "value": {"intValue": "14"}}],
        }
        for n in range(4)
    ]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "yard"}}]}
    batch = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}
    digest = logscout.scan(write("yard.json", json.dumps(batch, indent=indent)))
    finding = digest.findings[0]
    assert (digest.events, finding.service, finding.first_seen) == (
        4,
        "yard",
        "2025-03-11T09:06:12Z",
    )
    assert "door dropped door=14" in quoted(finding)


@pytest.mark.parametrize("indent", [None, 4])
def test_an_array_of_rows_from_a_query_export(indent):
    rows = [
        [
            {"field": "@timestamp", "value": "2025-03-11 09:06:12.000"},
            {"field": "@message", "value": text},
        ]
        for text in ("INFO tick", "ERROR door dropped")
    ]
    for document in (rows_as_objects(rows), {"results": rows, "status": "Complete"}):
        found = events(write("x.json", json.dumps(document, indent=indent)))
        assert [(e["level"], e["message"]) for e in found] == [
            ("info", "tick"),
            ("error", "door dropped"),
        ]


def rows_as_objects(rows):
    return [{cell["field"]: cell["value"] for cell in row} for row in rows]


def test_java_util_logging_takes_its_time_from_the_line_above():
    lines = ["Mar 11, 2025 9:06:17 AM com.shop.Cart load", "SEVERE: cart is gone"]
    assert logscout.scan(write("x.log", lines)).findings[0].first_seen == "2025-03-11T09:06:17Z"


def test_postgresql_csvlog():
    row = (
        '2025-03-11 18:06:17.364 JST,"a","b",10,"[local]",6b.3f,1,"INSERT",2025-03-11 18:00:00 JST,'
        '4/1,8,{},23505,"{}","Key (id)=(7) exists.",,,,,'
        '"INSERT INTO t\nVALUES (7)",,,"web","client backend",,0'
    )
    lines = [row.format("LOG", "fine"), row.format("ERROR", "duplicate key")]
    finding = logscout.scan(write("pg.csv", lines)).findings[0]
    assert finding.first_seen == "2025-03-11T09:06:17.364Z"
    cited = {e.text.strip(): e.line for e in finding.excerpts}
    assert cited["DETAIL:  Key (id)=(7) exists."] == 3
    assert cited["VALUES (7)"] == 4


def test_event_viewer_gives_its_message_no_title():
    rows = [
        f'Error,3/11/2025 9:0{n}:00 AM,Disk,7,None,"The device has a bad block."' for n in range(3)
    ]
    name = write("system.csv", ["Level,Date and Time,Source,Event ID,Task Category", *rows])
    assert {event["message"] for event in events(name)} == {"The device has a bad block."}


def test_a_kernel_report_is_shown_whole():
    lines = [
        *(f"[{n}.000000] eth0: link {n} is up" for n in range(30)),
        "[81520.000000] java invoked oom-killer: gfp_mask=0xcc0",
        *(f"[81520.0001{n:02}] [ {n}] 1000 2290 helper" for n in range(40)),
        "[81520.000180] memory: usage 524288kB, limit 524288kB, failcnt 3018",
        "[81520.000230] Memory cgroup out of memory: Killed process 5120 (java)",
    ]
    [finding] = logscout.scan(write("dmesg", lines)).findings
    assert "limit 524288kB" in quoted(finding)
    assert "Killed process 5120" in quoted(finding)
    assert finding.first_seen is None
