"""What real systems write: prefixes, records over many lines or many to a line, codes and times."""

import json
from datetime import UTC, datetime

import pytest
from making import chatter, events, plain, stamp, text, write
from plain_reading import all_at_once, one_by_one

import logscout
from logscout.parse.layout import sniff
from logscout.parse.lines import LineReader
from logscout.rules.loader import builtin_rules

NANO = "2025-03-11T09:06:17.120441903Z"
WHEN = datetime(2025, 3, 11, 9, 6, 17, tzinfo=UTC)
POD = "api-7d9f8b6c5d-x2x4z"
PREFIXES = {
    "kubectl --timestamps": (f"{NANO} ", {}),
    "with a pod": (f"[pod/{POD}/server] {NANO} ", {"pod": POD}),
    "compose logs -t": (f"api-1  | {NANO} ", {}),
    "stack": (f"{NANO} shop_api.1.x7k2@node1    | ", {"host": "node1"}),
    "aws logs tail": ("2025-03-11T09:06:17.120000+00:00 ecs/api/0f3a5c7e9b1d ", {}),
    "logcli": ('2025-03-11T09:06:17Z {app="api", pod="api-0"}   ', {"pod": "api-0"}),
    "stern": (f"{POD} server ", {"pod": POD, "container": "server"}),
    "stern -t": (f"shop {POD} server {NANO} ", {"namespace": "shop"}),
    "stern, a stateful set": ("db-0 db ", {"pod": "db-0"}),
    "grep": ("logs/api.log:12:", {"file": "logs/api.log"}),
    "grep -n": ("12:", {}),
    "fly": ("2025-03-11T09:06:17Z app[e2865641be9786] ams [info]", {"region": "ams"}),
    "cf": ("   2025-03-11T09:06:17.12+0000 [APP/WEB/0] ERR ", {"instance": "APP/WEB/0"}),
    "service wrapper": ("INFO   | jvm 1    | 2025/03/11 09:06:17 | ", {}),
    "heroku": ("2025-03-11T09:06:17.120441+00:00 app[web.1]: ", {"instance": "web.1"}),
    "syslog with its length": ("99 <14>1 2025-03-11T09:06:17Z web1 api 7 - - ", {"host": "web1"}),
    "unknown": ("2025-03-11 09:06:17 web1.example ", {"host": "web1.example"}),
}
RECORDS = [
    '{"time":"2025-03-11T09:06:17Z","level":50,"msg":"pool is drained"}',
    'time=2025-03-11T09:06:17Z level=error msg="pool is drained"',
    "2025-03-11 09:06:17,120 ERROR pool is drained",
]
TRACEBACK = [
    "Traceback (most recent call last):",
    '  File "/srv/shop/api.py", line 11, in handle',
    "    return price(order)",
    '  File "/srv/shop/price.py", line 3, in price',
    "    raise_for(order)",
    "KeyError: 'warehouse'",
]


def read(lines, name="x.log", **options):
    return events(write(name, lines), **options)


def second(event):
    return event["time"] and event["time"].replace(microsecond=0)


def counts(path):
    return {pattern.template: pattern.count for pattern in logscout.Logs(path).patterns()}


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("name", PREFIXES)
def test_a_record_is_read_behind_any_prefix(name, record):
    prefix, fields = PREFIXES[name]
    [event] = read([prefix + record])
    assert (event["level"], event["message"], second(event)) == ("error", "pool is drained", WHEN)
    assert fields.items() <= dict(event["fields"]).items()


@pytest.mark.parametrize("name", PREFIXES.keys() - {"unknown"})
def test_a_trace_behind_a_prefix_is_one_event(name):
    prefix = PREFIXES[name][0]
    lines = [RECORDS[2], *TRACEBACK, "2025-03-11 09:06:18,120 INFO served"]
    found = counts(write("x.log", [prefix + line for line in lines]))
    assert found == {"pool is drained ← KeyError: 'warehouse'": 1, "served": 1}


def test_interleaved_traces_of_two_pods_stay_apart():
    other = [line.replace("KeyError: 'warehouse'", "OSError: gone") for line in TRACEBACK]
    lines = [
        f"[pod/{pod}/app] {NANO} {line}"
        for pair in zip(TRACEBACK, other, strict=True)
        for pod, line in zip(("api-0", "api-1"), pair, strict=True)
    ]
    assert counts(write("x.log", lines)) == {"KeyError: 'warehouse'": 1, "OSError: gone": 1}


@pytest.mark.parametrize(
    "line",
    [
        '2025-03-11 09:06:17 DEBUG reply {"level":"error","msg":"out of memory"}',
        '2025-03-11 09:06:17 DEBUG {"level":"error","msg":"Error: gone"}',
        '{"level":"debug","msg":"{\\"level\\":\\"error\\",\\"msg\\":\\"gone\\"}"}',
        '2025-03-11 09:06:17 DEBUG reply\n{\n  "error": "no such cart",\n  "fatal": true\n}',
        '2025-03-11 09:06:17 DEBUG reply\n{"error": "no such cart"}',
    ],
)
def test_json_that_a_debug_line_quotes_is_no_failure(line):
    assert [event["level"] for event in read([line])] == ["debug"]


HEADERS = {
    "logcat": "2025-03-11 09:06:17.120  8123  8190 E Cart    : {}",
    "oslo": "2025-03-11 09:06:17.120 2211 ERROR shop.api.orders {}",
    "oslo with a request": "2025-03-11 09:06:17.120 2211 ERROR shop.api [req-0a1b - - -] {}",
    "airflow": "[2025-03-11 09:06:17,120] ERROR - {}",
    "a logger": "2025-03-11T09:06:17Z ERROR shop.api: {}",
    "journalctl": "Mar 11 09:06:17 web1 python3[71]: {}",
    "json": lambda line: json.dumps({"time": stamp(0), "level": "error", "msg": line}),
    "journald": lambda line: json.dumps(
        {"__REALTIME_TIMESTAMP": "1741683977000000", "PRIORITY": "3", "MESSAGE": line}
    ),
    "csv": lambda line: '{},ERROR,"{}"'.format(stamp(0), line.replace('"', '""')),
    "trimmed csv": lambda line: '{},ERROR,"{}"'.format(stamp(0), line.strip().replace('"', '""')),
}
JAVA = [
    "java.lang.IllegalStateException: no cart",
    "\tat shop.Cart.load(Cart.java:3)",
    "Caused by: java.io.IOException: gone",
    "\tat shop.Disk.read(Disk.java:9)",
    "\t... 3 more",
]


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        (TRACEBACK, "KeyError: 'warehouse'"),
        ([*TRACEBACK[:-1], "NoValidHost: none is left"], "NoValidHost: none is left"),
        (JAVA, "java.io.IOException: gone"),
    ],
)
@pytest.mark.parametrize("name", HEADERS)
def test_a_header_on_every_line_of_a_trace_makes_one_event(name, trace, cause):
    spell = HEADERS[name] if callable(HEADERS[name]) else HEADERS[name].format
    above = ["ERROR request failed" if name.startswith("journal") else "request failed"]
    lines = [spell(line) for line in [*above, *trace, "cleanup failed"] * 3]
    path = write("x.log", ["time,level,message"] * ("csv" in name) + lines)
    found = counts(path)
    assert sorted(found.values()) == [3, 3], found
    assert any(template.endswith(cause) for template in found)
    assert cause in text(path)


def test_errors_that_follow_each_other_stay_events_of_their_own():
    lines = [f"{stamp(n)} ERROR {said}" for n in range(3) for said in ("KeyError: 1", "no cart")]
    assert len(read(lines)) == 6


REPORTS = {
    "rabbitmq": [
        f"2025-03-11 09:06:17.120441+00:00 [error] <0.812.0> {line}"
        for line in (
            "** Generic server <0.812.0> terminating",
            "** Last message in was flush",
            "** When Server state == {q,[]}",
            "** Reason for termination ==",
            "** {{badmatch,{error,enospc}},",
            '    [{rabbit_queue_index,flush,1,[{file,"index.erl"},{line,9}]}]}',
            "",
        )
    ],
    "erlang": [
        "=CRASH REPORT==== 11-Mar-2025::09:06:17.120441 ===",
        "  crasher:",
        "    initial call: store:init/1",
        "    exception exit: {badmatch,{error,enospc}}",
        "    ancestors: [store_sup]",
        "",
    ],
    "json": [
        '{"timestamp": "2025-03-11T09:06:17Z", "level": "ERROR", "message": "flush failed", ',
        '"stacktrace": ["java.io.IOException: enospc",',
        '"at shop.Disk.read(Disk.java:9)"] }',
    ],
    "paragraphs": [
        "2025-03-11-09.06.17.120441+000 E894625E489     LEVEL: Error",
        "PID     : 20417     TID : 140213",
        "MESSAGE : cannot flush: enospc",
        "          on the first volume",
        "CALLED  : write",
        "",
    ],
    "a list of labels": [
        "Event[0]:",
        "  Log Name: Application",
        "  Date: 2025-03-11T09:06:17.1200000Z",
        "  Level: Error",
        "  Description: ",
        "The queue says enospc.",
        "",
    ],
    "java.util.logging": ["Mar 11, 2025 9:06:17 AM com.shop.Cart load", "GRAVE: enospc"],
    "a header alone": [
        "[2025/03/11 09:06:17.120441,  0] ../../source3/smbd/open.c:78(open_file)",
        "  open failed: enospc",
    ],
    "a number, then its text": [
        "2025-03-11 09:06:17.12 spid76      Error: 9002, Severity: 17, State: 2.",
        "2025-03-11 09:06:17.12 spid76      The log is full: enospc.",
    ],
    "native frames": [
        "2025.03.11 09:06:17.120441 [ 729 ] {9be4} <Error> Store: enospc, at:",
        "",
        "0. Store::Exception::Exception(int) @ 0x000000000daff3bb",
        "1. ? @ 0x00007f3a1c894ac3",
    ],
    "loguru": [
        "2025-03-11 09:06:17.120 | ERROR    | store:flush:44 - no flush",
        "Traceback (most recent call last):",
        '> File "/app/store.py", line 42, in flush',
        "    write(batch)",
        "OSError: enospc",
    ],
    "xml": [
        "<record>",
        "  <date>2025-03-11T09:06:17Z</date>",
        "  <level>SEVERE</level>",
        "  <message>disk &lt;sda&gt; says enospc</message>",
        "</record>",
    ],
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_over_many_lines_is_one_event_that_names_its_reason(name):
    found = read(REPORTS[name] * 4)
    assert [(event["level"], second(event)) for event in found] == [("error", WHEN)] * 4
    [template] = counts("x.log")
    assert "enospc" in template


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_is_whole_wherever_a_chunk_ends(name):
    path = write("x.log", REPORTS[name] * 3000)
    digest = logscout.scan(path, chunk_bytes=150_000)
    assert (digest.events, digest.errors, digest.pattern_count) == (3000, 3000, 1)


def test_a_legend_above_a_tables_header_is_left_out_but_a_log_is_not():
    table = ["ID,Date,Time,Description", *["10,03/21/25,09:06:17,Assign"] * 3]
    assert len(read([f"{n}\tA lease was denied." for n in range(20)] + table)) == 3
    assert len(read(plain(chatter(8)) + table, "y.log")) == 12


def test_a_log_that_was_pasted_with_an_indent_reads_as_it_did():
    lines = [*plain(chatter(9)), f"{stamp(9)} ERROR no price", *TRACEBACK, *plain(chatter(3))]
    pasted = write("y.log", ["Here is the log:", "", *(f"    {line}" for line in lines)])
    assert counts(pasted) == counts(write("x.log", lines)) | {"Here is the log:": 1}


def test_a_slow_query_is_one_event_with_its_time_and_duration():
    entry = [
        "# Time: 2025-03-11T09:06:17.120441Z",
        "# User@Host: shop[shop] @ localhost []  Id:     8",
        "# Query_time: 12.5  Lock_time: 0.0 Rows_sent: 1  Rows_examined: 900",
        "SET timestamp=1741683965;",
        "SELECT * FROM orders",
        "  WHERE note = 'late';",
    ]
    banner = ["mysqld, Version: 8.0.36 (MySQL). started with:", "Time   Id Command    Argument"]
    first, _ = read(banner + entry * 2)
    assert (first["line"], second(first)) == (7, WHEN)
    assert first["message"] == "slow query: SELECT * FROM orders WHERE note = 'late';"
    numbers = logscout.Logs("x.log").summary.numbers.filter(name="Query_time")
    assert numbers.select("unit", "most").rows() == [("ms", 12_500)]


def windows_event(level, message):
    return (
        "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System>"
        f"<Provider Name='Shop'/><EventID>7034</EventID><Level>{level}</Level>"
        f"<TimeCreated SystemTime='{NANO}'/><Computer>app1</Computer></System>"
        f"<EventData><Data>{message}</Data></EventData></Event>"
    )


GOOD = {"time": "2025-03-11T09:06:17Z", "level": "info", "msg": "served"}
BAD = GOOD | {"level": "error", "msg": "pool is drained"}
CALL = {"eventTime": GOOD["time"], "eventName": "PutObject", "resources": [{"type": "bucket"}]}
STREAM = {
    "stream": {"app": "db"},
    "values": [["1741683977000000000", json.dumps(r)] for r in (GOOD, BAD)],
}
FRAMES = [f"<{p}>1 2025-03-11T09:06:17Z h a - - - {m}" for p, m in ((14, "up 1"), (11, "drained"))]
LOKI = {"data": {"resultType": "streams", "result": [STREAM]}}
TRAIL = {"Records": [CALL, CALL | {"errorCode": "SlowDown"}]}
TABLE = {"columns": [{"name": n} for n in GOOD], "rows": [[*GOOD.values()], [*BAD.values()]]}
BATCHES = {
    "back to back": json.dumps(GOOD) + json.dumps(BAD),
    "cloudtrail": json.dumps(TRAIL),
    "pretty cloudtrail": json.dumps(TRAIL, indent=2),
    "loki": json.dumps(LOKI),
    "pretty loki": json.dumps(LOKI, indent=2),
    "azure": json.dumps({"tables": [TABLE]}),
    "firehose": "".join(
        json.dumps({"logEvents": [{"timestamp": 1741683977000, "message": message}]})
        for message in ("up", "it failed")
    ),
    "windows": "<Events>" + windows_event(4, "up") + windows_event(2, "pool\nis dry") + "</Events>",
    "syslog over tcp": "".join(f"{len(frame)} {frame}" for frame in FRAMES),
}


@pytest.mark.parametrize("name", BATCHES)
def test_many_records_in_one_are_each_an_event(name):
    found = read(BATCHES[name])
    assert [(event["level"], second(event)) for event in found] == [("info", WHEN), ("error", WHEN)]


def test_a_kubernetes_event_counts_as_often_as_it_says_from_its_first_time_to_its_last():
    item = {
        "count": 20,
        "firstTimestamp": stamp(0),
        "lastTimestamp": stamp(600),
        "involvedObject": {"kind": "Pod", "name": POD},
        "message": "Back-off restarting container",
        "type": "Warning",
    }
    path = write("x.json", json.dumps({"items": [item], "kind": "List"}, indent=4))
    [pattern] = logscout.Logs(path).patterns()
    assert (pattern.count, pattern.service, pattern.level) == (20, "api", "error")
    assert (pattern.first_seen, pattern.last_seen) == (
        "2025-03-11T09:00:00Z",
        "2025-03-11T09:10:00Z",
    )


@pytest.mark.parametrize(
    "again",
    [
        "web1 ledgerd[8]: message repeated {} times: [ write failed]",
        "web1 last message repeated {} times",
        "web1 syslogd: last message repeated {} times",
    ],
)
def test_a_repeated_message_counts(again):
    said = [
        "web1 ledgerd[8]: write failed",
        again.format(870),
        again.format(9),
        "web1 cron[3]: ran",
    ]
    path = write("x.log", [f"Mar 11 09:06:17 {line}" for line in said])
    assert counts(path) == {"write failed": 880, "ran": 1}


W3C = "date time cs-method cs-uri-stem sc-status time-taken"
REQUESTS = {
    "iis": (["#Version: 1.0", f"#Fields: {W3C}"], "2025-03-11 09:06:17 GET /pay {} 7"),
    "cloudfront": (
        [f"#Fields: {W3C} x-edge-location"],
        "2025-03-11\t09:06:17\tGET\t/pay\t{}\t0.007\tFRA2",
    ),
    "alb": (
        [],
        "https 2025-03-11T09:06:17.120441Z app/shop/50dc 192.0.2.1:2817 10.0.0.1:80 0.000 0.007"
        ' 0.000 {} 200 34 366 "GET https://shop.example:443/pay HTTP/1.1" "curl/8"',
    ),
    "uwsgi": (
        [],
        "[pid: 7|app: 0|req: 1/1] 192.0.2.1 () {{34 vars in 600 bytes}} [Tue Mar 11 09:06:17 2025]"
        " GET /pay => generated 12 bytes in 7 msecs (HTTP/1.1 {}) 2 headers",
    ),
    "cloudflare": (
        [],
        '{{"ClientRequestMethod":"GET","ClientRequestURI":"/pay","EdgeResponseStatus":{},'
        '"EdgeStartTimestamp":1741683977120441903,"EdgeTimeToFirstByteMs":7}}',
    ),
    "traefik": (
        [],
        '{{"DownstreamStatus":{},"Duration":7000000,"RequestMethod":"GET","RequestPath":"/pay",'
        '"level":"info","msg":"","time":"2025-03-11T09:06:17Z"}}',
    ),
    "unknown names": (
        [],
        '{{"meta":{{"recvTime":"2025-03-11T09:06:17Z"}},"httpVerb":"GET","origUrl":"/pay",'
        '"finalStatus":{},"took":"7ms"}}',
    ),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_has_its_status_and_its_duration_in_the_right_unit(name):
    header, line = REQUESTS[name]
    found = read(header + [line.format(status) for status in (200, 503, 404)])
    assert [event["level"] for event in found] == ["info", "error", "warn"]
    assert {second(event) for event in found} == {WHEN}
    assert any("/pay 503" in template for template in counts("x.log"))
    reader = LineReader(builtin_rules(), sniff("\n".join([*header, line.format(200)]), None))
    record = reader.read_with_values(line.format(200))
    assert float(record.duration) * record.unit_ms == pytest.approx(7)


def test_columns_that_change_inside_a_file_are_named():
    lines = [f"#Fields: {W3C}", "2025-03-11 09:06:17 GET /a 200 7", f"#Fields: s-ip {W3C}"]
    assert "columns change" in logscout.scan(write("x.log", lines)).losses[0]


AT, SYSLOG = "2025-03-11 09:06:17", "Mar 11 09:06:17 web1"
AUDIT = "type=SYSCALL msg=audit(1741683977.120:41): syscall=2 success="
TCP = "10.0.0.1:418 [11/Mar/2025:09:06:17.828] db db/pg1 1/0/3004 0"
JOURNAL = {"__REALTIME_TIMESTAMP": "1741683977000000", "PRIORITY": "3", "MESSAGE": "ready"}
GELF = {"timestamp": 1741683977, "level": 3, "short_message": "ready"}
LEVELS = {
    "error": [
        f"{TCP} SC 1/1/0/0/3 0/0",
        '[2025-03-11T09:06:17.120Z] "- - -" 0 UF,URX 0 0 3 - "-" "-" "-" "-" "10.0.0.7:5432"',
        f"{SYSLOG} postfix/smtp[7]: 4F2A: to=<a@example.org>, dsn=5.1.1, status=bounced (no user)",
        '[INFO] 10.0.0.1:53 - 41 "A IN db.shop. udp 40 false 512" SERVFAIL qr,rd 40 2.0s',
        f"{AUDIT}no exit=-13",
        f"{SYSLOG} 41: %OSPF-3-NBR: neighbour is lost",
        "ORA-01653: no room to extend table SHOP.ORDERS",
        "03-11 09:06:17.431  4121  4160 E ShopStore: cart is gone",
        "03-11 09:06:17.431 E/ShopStore( 4121): cart is gone",
        f"{AT}.120441 E | etcdserver: cart is gone",
        "2025-03-11T09:06:17Z E! [outputs.file] cart is gone",
        "[E 250311 09:06:17 web:1871] cart is gone",
        "E20250311 09:06:17.120441 41 cart.cc:9] cart is gone",
        "2025-03-11T09:06:17.120+0000 7f1c2d3e4640 -1 osd.3 41 heartbeat_check: no reply",
        "2025-03-11T09:06:17.120441+0000 mon.a (mon.0) 41 : cluster [ERR] 1 full osd(s)",
        '{"level":"info","msg":"record","record":{"error_severity":"ERROR","message":"no slot"}}',
        '{"levelno":40,"msg":"cart is gone"}',
        '{"ts":1741683977120.441,"msg":"sync","err":"leader changed"}',
        '{"when":"2025-03-11T09:06:17Z","entry":{"sev":"error"},"what":"the cart is gone"}',
        json.dumps(JOURNAL),
        json.dumps(JOURNAL | {"_TRANSPORT": "stdout"}),
        json.dumps(GELF),
        "[2025-03-11 09:06:17 +0000] error/Listener: no route",
        '<![LOG[No cart]LOG]!><time="09:06:17.120+000" date="03-11-2025" component="Shop"'
        ' context="" type="3" thread="4" file="cart.cpp:2">',
        "[3/11/25 9:06:17:898 UTC] 0000002c FreePool      E   no connection is left",
        f"{AT} INFO [child] 09:06:17.120 request_id=4f2a [error] no cart",
        f"{AT} INFO [child] [ERROR] no cart",
        "worker 0 failed",
        "GPU 0 error: fell off the bus",
    ],
    "warn": [f"{AT}.120441 W | etcdserver: slow", f"{SYSLOG} %ASA-4-106023: Deny tcp src outside"],
    "info": [
        f"{TCP} CD 1/1/0/0/3 0/0",
        '[2025-03-11T09:06:17.120Z] "- - -" 0 - 9 12 3 - "-" "-" "-" "-" "10.0.0.7:5432"',
        f"{SYSLOG} postfix/smtp[7]: 4F2A: to=<error@example.org>, dsn=2.0.0, status=sent (250 ok)",
        f"{AUDIT}yes exit=3 key=denied",
        f"{SYSLOG} 41: %SEC-6-IPACCESSLOGP: list edge denied tcp",
        f"{SYSLOG} 41: %LINK-3-UPDOWN: Interface Gi0/1, changed state to up",
        json.dumps(JOURNAL | {"CONTAINER_ID": "0f3a5c7e9b1d"}),
        json.dumps(GELF | {"_container_id": "0f3a5c7e9b1d"}),
        '{"reqId":"a","level":1,"remoteAddr":"192.0.2.7","app":"files","message":"stored"}',
        '{"msg":"sync","error":false}',
        "web1 : ok=11   changed=4    unreachable=0    failed=0",
        "Last_errno: 0",
        "12 passed 0 failed",
        "copied 529 files, none failed",
        f"{AT} INFO [uvicorn.error] Started server process",
        f"{AT} | SUCCESS  | shop:retry:9 - the failed order is stored",
        f"{AT} E = 3",
    ],
}


@pytest.mark.parametrize(("level", "line"), [(k, line) for k in LEVELS for line in LEVELS[k]])
def test_levels_and_results(level, line):
    assert [event["level"] for event in read([line])] == [level]


def test_the_kernel_reads_all_these_as_the_parser_does():
    lines = [line for some in LEVELS.values() for line in some]
    lines += [prefix + record for prefix, _ in PREFIXES.values() for record in RECORDS]
    lines += [windows_event(level, f"cart {level}7") for level in range(6)]
    lines += [line.replace("0 ", "3 ").replace("-3-", "-6-").replace("=0", "=2") for line in lines]
    for ordered in (lines, lines[::-1]):
        for line, *readings in zip(ordered, one_by_one(ordered), all_at_once(ordered), strict=True):
            assert readings[0] == readings[1], line


@pytest.mark.parametrize(("quiet", "grave"), [(1, 3), (2, 4), (0, 8), (4, 2), (20, 40), (6, 3)])
def test_level_numbers_on_an_unknown_scale_are_settled_by_the_file(quiet, grave):
    said = [(quiet, "served")] * 20 + [(grave, "write failed")] * 2
    lines = [json.dumps({"time": stamp(0), "level": level, "msg": msg}) for level, msg in said]
    assert [event["level"] for event in read(lines)] == ["info"] * 20 + ["error"] * 2
    assert bool(logscout.scan("x.log").assumptions) == (quiet != 6)


def test_a_message_that_journalctl_left_out_is_named():
    [loss] = logscout.scan(write("x.json", [json.dumps(JOURNAL | {"MESSAGE": None})])).losses
    assert "--all" in loss


@pytest.mark.parametrize(
    "line",
    [
        '{"ts":1741683977120.441,"msg":"up"}',
        '{"ts":1.741683977120441e+09,"msg":"up"}',
        '{"TimeCreated":"\\/Date(1741683977120)\\/","Message":"up"}',
        '{"at":{"timestamp":{"seconds":1741683977}},"msg":"up"}',
        "1741683977: up",
        "till|2025.03.11|9:06:17.120|INFO|up",
        "250311  9:06:17 [Note] up",
        "250311 090617 143 INFO up",
        "20250311090617 INFO up",
        "  812:20250311:090617.120 up",
        "11. März 2025 09:06:17 INFO up",
        "11 mars 2025 09:06:17 INFO up",
        "mars 11, 2025 9:06:17 AM INFO up",
        "11-мар-2025 09:06:17 INFO up",
        "2025年3月11日 09:06:17 INFO up",
    ],
)
def test_times(line):
    later = line.replace("977", "978").replace("17", "18", line[-9:].count("O") or "|" in line)
    found = read([line, later])
    assert (second(found[0]), found[0]["message"]) == (WHEN, "up")
    assert abs((found[1]["time"] - found[0]["time"]).total_seconds()) <= 1


@pytest.mark.parametrize(
    "stray",
    [
        "ends 3 2025/03/12 09:00:00;",
        "1741770000 aa:bb:cc:dd:ee:ff 10.0.0.5",
        '{"id": 7, "created": 1741770000}',
        "{}dhcpd[7]: lease 2025/03/12 09:00:00",
        "{}dhcpd[7]: 2025/03/12 09:00:00 is when the lease ends",
    ],
)
def test_a_date_in_a_body_is_not_the_time(stray):
    head = f"{SYSLOG} " if "{}" in stray else "2025-03-11 09:06:17 INFO "
    path = write("x.log", [f"{head}cron[3]: ran"] * 9 + [stray.replace("{}", head)])
    assert logscout.scan(path).span.startswith(("Mar 11 09:06:17 (", "2025-03-11 09:06:17 ("))


def dated(*days):
    return [f"{day} 09:06:17 INFO served" for day in days for _ in range(1500)]


@pytest.mark.parametrize(
    ("days", "beside", "first", "named"),
    [
        (["11/03/2025", "13/03/2025"], False, "2025-03-11", False),
        (["11/03/2025", "12/03/2025"], False, "2025-03-11", False),
        (["11/03/2025"], True, "2025-03-11", False),
        (["11/03/2025"], False, "2025-11-03", True),
        (["25/03/11"], True, "2025-03-11", False),
        (["25/03/11"], False, "2025-03-11", True),
        (["11.03.25"], False, "2025-03-11", False),
        (["03/03/2025"], False, "2025-03-03", False),
    ],
)
def test_a_date_is_settled_by_its_file_and_its_neighbours_or_named(days, beside, first, named):
    paths = [write("x.log", dated(*days)), *[write("y.log", plain(chatter(20)))] * beside]
    assert str(events(paths)[0]["time"].date()) == first
    assert any("--date-order" in said for said in logscout.scan(paths).assumptions) == named


def test_a_saved_scan_is_not_used_once_a_neighbour_settles_its_dates():
    write("logs/x.log", dated(*["11/03/2025"] * 30))
    assert logscout.scan("logs").span.startswith("2025-11-03")
    write("logs/y.log", plain(chatter(20)))
    assert logscout.scan("logs").span.startswith("2025-03-11 09:00:00 to 09:09:30")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (
            "[192.0.2.7] [stock counted] at /srv/a.php line 3",
            "[stock counted] at /srv/a.php line 3",
        ),
        ('[store.go:31] ["cart lost"] [id=7]', '["cart lost"] [id=7]'),
        ("[the volume is read-only] giving up", "[the volume is read-only] giving up"),
        ("[IPC Server handler 3 on 8020] cart is gone", "cart is gone"),
        ("[main] 42", "42"),
    ],
)
def test_a_message_in_brackets_is_not_a_header(rest, message):
    assert read([f"{AT} ERROR {rest}"])[0]["message"] == message


UNKNOWN = {
    "no header": [f"<<{n}>> zone {n} offline" for n in range(50)],
    "no message": [json.dumps({"ts": stamp(n), "op": "Q", "rc2": "X"}) for n in range(50)],
    "another encoding": "".join(f"{stamp(n)} ошибка записи\n" for n in range(50)).encode("cp1251"),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_a_log_that_was_not_understood_is_not_called_healthy(name):
    path = write("x.log", UNKNOWN[name])
    first, _, note, *_ = text(path).split("\n")
    assert "no sign of health" in first
    assert note == f"note: {logscout.scan(path).not_understood[0]}"
    summary = logscout.investigate(path, via="offline").summary
    assert summary.startswith("Little understood: x.log")


def test_how_much_was_understood_is_measured_for_each_file():
    known = write("a.log", plain(chatter(300)))
    mixed = write("b.log", plain(chatter(10)) + UNKNOWN["no header"][:30])
    digest = logscout.scan([known, mixed, write("c.log", UNKNOWN["no header"])])
    shares = [(file.events, file.times, file.levels, file.messages) for file in digest.understood]
    assert shares == [(300, 1, 1, 1), (40, 0.25, 0.25, 1), (50, 0, 0, 1)]
    assert digest.not_understood == ("c.log: no time or level was recognised in any of its events",)
    assert "in what could be read" in logscout.digest_text(digest).split("\n")[0]


def test_a_log_with_no_levels_promises_only_that_it_has_no_words_of_failure():
    path = write("x.log", [f"{stamp(n)} Schreiben fehlgeschlagen" for n in range(50)])
    assert text(path).startswith("logscout: clean (no words of failure)")


@pytest.mark.parametrize(
    "messages",
    [
        ["closed after 812 bytes, lasted <1 sec", "closed after 2150 bytes (2.1 KB), lasted 00:41"],
        ["copy took 300 ms", "copy took 2 minutes 5 seconds", "copy took 4.1s"],
        ["cdn.shop.io:443 opened", "a.example.com.au:80 opened", "192.0.2.1:80 opened"],
        ["purged seg_1", "purged seg_2 seg_3 seg_4"],
        ["north.shop lost its lease", "south.shop lost its lease"],
        ["SELECT a FROM b WHERE c IN ('x', 'y')", "SELECT a FROM b WHERE c IN (1, 2)"],
        ["till.exe - drawer opened", "kiosk.exe *64 - drawer opened"],
    ],
)
def test_optional_parts_and_names_do_not_split_a_pattern(messages):
    path = write("x.log", [f"{stamp(n)} INFO {message}" for n, message in enumerate(messages)])
    assert list(counts(path).values()) == [len(messages)]


def test_two_plain_words_do_split_a_pattern():
    path = write(
        "x.log", [f"{stamp(1)} INFO {verb} of the index is over" for verb in ("load", "save")]
    )
    assert len(counts(path)) == 2
