"""One failing line of each format, and what must be read from it."""

import json

import pytest
from making import events, write

import logscout

T = "2025-03-11T09:06:17"
Z = "2025-03-11 09:06:17"
NO_DATE = None

# name: (line, time in UTC, service, message)
ERRORS = {
    "python": (f"{Z},123 - shop.cart - ERROR - cart is gone", Z, "x", "cart is gone"),
    "python default": ("ERROR:shop.cart:cart is gone", NO_DATE, "x", "cart is gone"),
    "django": (f"ERROR {Z},946 views 62 140245965178560 cart is gone", Z, "x", "cart is gone"),
    "loguru": (f"{Z}.576 | ERROR    | shop.cart:load:37 - cart is gone", Z, "x", "cart is gone"),
    "gunicorn": ("[2025-03-11 18:06:17 +0900] [48] [ERROR] cart is gone", Z, "x", "cart is gone"),
    "celery": (f"[{Z},001: ERROR/ForkPoolWorker-1] cart is gone", Z, "x", "cart is gone"),
    "log4j": (f"{Z},747 [main] ERROR com.shop.Cart - cart is gone", Z, "x", "cart is gone"),
    "logback": (
        "09:06:17.747 [pool-1] ERROR c.s.Cart - cart is gone",
        NO_DATE,
        "x",
        "cart is gone",
    ),
    "spring": (f"{T}.200Z ERROR 1 --- [exec-6] c.s.Cart   : cart is gone", Z, "x", "cart is gone"),
    "tomcat": ("11-Mar-2025 09:06:17.123 SEVERE [main] cart is gone", Z, "x", "cart is gone"),
    "rails": (f"E, [{T}.123456 #41] ERROR -- : [a1b2] cart is gone", Z, "x", "cart is gone"),
    "monolog": (f"[{Z}] production.ERROR: cart is gone", Z, "x", "cart is gone"),
    "serilog text": (f"{Z}.123 +00:00 [ERR] cart is gone", Z, "x", "cart is gone"),
    "serilog console": ("[09:06:17 ERR] cart is gone", NO_DATE, "x", "cart is gone"),
    "nlog": (f"{Z}.6060|ERROR|Shop.Cart|cart is gone", Z, "x", "cart is gone"),
    "zap console": (f"{T}.123Z\terror\tcart/load.go:31\tcart is gone", Z, "x", "cart is gone"),
    "env_logger": (f"[{T}Z ERROR shop::cart] cart is gone", Z, "x", "cart is gone"),
    "tracing": (f"{T}.100000Z ERROR shop::cart: cart is gone", Z, "x", "cart is gone"),
    "winston": (f"{T}.100Z error: cart is gone", Z, "x", "cart is gone"),
    "mysql": (f"{T}.123456Z 0 [ERROR] [MY-012574] [InnoDB] cart is gone", Z, "x", "cart is gone"),
    "apache error": (
        "[Tue Mar 11 09:06:17.123456 2025] [core:error] [pid 7:tid 9] cart is gone",
        Z,
        "x",
        "cart is gone",
    ),
    "nginx error": (
        "2025/03/11 09:06:17 [error] 8#8: *3 cart is gone, client: 192.0.2.1, server: a",
        Z,
        "x",
        "cart is gone",
    ),
    "envoy log": (f"[{Z}.123][17][error][upstream] cart is gone", Z, "x", "cart is gone"),
    "klog": (
        "E0311 09:06:17.100000       1 cart.go:206] cart is gone",
        NO_DATE,
        "x",
        "cart is gone",
    ),
    "postgresql": ("2025-03-11 18:06:17.200 JST [21] ERROR:  cart is gone", Z, "x", "cart is gone"),
    "rds": (f"{Z} UTC:10.0.0.1(5):a@b:[21]:ERROR:  cart is gone", Z, "x", "cart is gone"),
    "syslog 3164": (
        "<11>Mar 11 09:06:17 web shop[7]: cart is gone",
        NO_DATE,
        "shop",
        "cart is gone",
    ),
    "syslog 5424": (f'<11>1 {T}Z web shop 7 - [a b="c"] cart is gone', Z, "shop", "cart is gone"),
    "japanese": (
        "2025年3月11日 09:06:17 【エラー】 カートがありません",
        Z,
        "x",
        "カートがありません",
    ),
    "us clock": ("3/11/2025 9:06:17 AM ERROR cart is gone", Z, "x", "cart is gone"),
    "dotted date": ("11.03.2025 09:06:17 [ERROR] (main) cart is gone", Z, "x", "cart is gone"),
    "epoch first": ("1741683977.123 ERROR cart is gone", Z, "x", "cart is gone"),
    "logfmt": (f'ts={T}Z level=error service=shop msg="cart is gone"', Z, "shop", "cart is gone"),
    "cri": (f"{T}.100000417Z stderr F ERROR cart is gone", Z, "x", "cart is gone"),
    "compose": (f"shop-1  | {T}Z ERROR cart is gone", Z, "shop-1", "cart is gone"),
    "kubectl": (
        f"[pod/shop-7d9f8b6c5d-x2x4z/app] {T}Z ERROR cart is gone",
        Z,
        "shop",
        "cart is gone",
    ),
    "gh run view": (f"test\tRun\t{T}.1204410Z ERROR cart is gone", Z, "test", "cart is gone"),
    "jenkins": (f"[{T}.120Z] ERROR: cart is gone", Z, "x", "cart is gone"),
    "aws logs tail": (f"{T}.120000+00:00 web/9f3a ERROR cart is gone", Z, "x", "cart is gone"),
    "lambda": (f"{T}.120Z\t7b1e6f52-9c3d-4a88\tERROR\tcart is gone", Z, "x", "cart is gone"),
}
JSON_ERRORS = {
    "pino": {"level": 50, "time": 1741683977200, "msg": "cart is gone"},
    "bunyan": {"name": "a", "level": 50, "time": f"{T}Z", "msg": "cart is gone", "v": 0},
    "zap": {"level": "error", "ts": 1741683977.2, "caller": "a.go:3", "msg": "cart is gone"},
    "logrus": {"level": "error", "msg": "cart is gone", "time": "2025-03-11T10:06:17+01:00"},
    "structlog": {"event": "cart is gone", "level": "error", "timestamp": f"{T}.1Z"},
    "serilog": {"@t": f"{T}.1234567Z", "@mt": "cart is gone", "@l": "Error"},
    "python-json": {"asctime": f"{Z},100", "levelname": "ERROR", "message": "cart is gone"},
    "ecs": {"@timestamp": f"{T}Z", "log": {"level": "error"}, "message": "cart is gone"},
    "gelf": {"timestamp": 1741683977, "level": 3, "short_message": "cart is gone"},
    "mongodb": {"t": {"$date": f"{T}.123+00:00"}, "s": "E", "msg": "cart is gone"},
    "jsonlog": {"timestamp": f"{Z}.1 UTC", "error_severity": "ERROR", "message": "cart is gone"},
    "journald": {
        "__REALTIME_TIMESTAMP": "1741683977000001",
        "PRIORITY": "3",
        "MESSAGE": "cart is gone",
    },
    "docker": {"log": "ERROR cart is gone\n", "stream": "stderr", "time": f"{T}.264000417Z"},
    "gcp": {"severity": "ERROR", "timestamp": f"{T}Z", "jsonPayload": {"message": "cart is gone"}},
    "nanoseconds": {"time": 1741683977123456789, "level": "ERROR", "message": "cart is gone"},
}


def read_one(line):
    [event] = events(write("x.log", [line]))
    time = event["time"] and event["time"].strftime("%Y-%m-%d %H:%M:%S")
    return event["level"], time, event["service"], event["message"]


@pytest.mark.parametrize("name", ERRORS)
def test_text_formats(name):
    line, *expected = ERRORS[name]
    assert read_one(line) == ("error", *expected)


@pytest.mark.parametrize("name", JSON_ERRORS)
def test_json_formats(name):
    assert read_one(json.dumps(JSON_ERRORS[name])) == ("error", Z, "x", "cart is gone")


def test_one_file_may_mix_every_format():
    lines = [line for line, *_ in ERRORS.values()] + list(map(json.dumps, JSON_ERRORS.values()))
    found = events(write("x.log", lines))
    assert [event["line"] for event in found] == list(range(1, len(lines) + 1))
    assert {event["level"] for event in found} == {"error"}


@pytest.mark.parametrize(
    "layout",
    [
        '192.0.2.1 - - [11/Mar/2025:05:06:17 -0400] "GET /a/500 HTTP/1.1" {} 502 "-" "x" 0.004',
        '[2025-03-11T09:06:17.120Z] "GET /a/500 HTTP/1.1" {} - 0 502 30 - "-" "x"',
        "10.0.0.1:4 [11/Mar/2025:09:06:17.8] f b/a 0/0/0/4/4 {} 502 - - ---- "
        '1/1/0/0/0 0/0 "GET /a HTTP/1.1"',
        '{{"time":"2025-03-11T09:06:17Z","method":"GET","path":"/a","status":{},"bytes":502}}',
        "2025-03-11T09:06:17Z INFO GET /a -> {} (502 ms)",
        '[GIN] 2025/03/11 - 09:06:17 | {} |   502.1ms | 10.0.0.1 | GET "/a"',
    ],
)
def test_only_the_status_decides_the_level_of_a_request(layout):
    found = events(write("x.log", [layout.format(status) for status in (502, 200, 404, 200, 502)]))
    assert [event["level"] for event in found] == ["error", "info", "warn", "info", "error"]


@pytest.mark.parametrize(
    "line",
    [
        "lint finished: 0 errors, 0 warnings",
        "request done error=null",
        'ts=2025-03-11T09:00:00Z msg="done" err=<nil> failed=false',
        "cc -Wall -Werror -c src/error.c",
        "Compiling error.c",
        "tests/test_api.py::test_error PASSED",
        "  ✓ throws an Error when the cart is missing (3 ms)",
        "--- PASS: TestFailure (0.00s)",
        "test parse::should_fail - should panic ... ok",
        "Tests run: 64, Failures: 0, Errors: 0, Skipped: 0",
        "ERROR SUMMARY: 0 errors from 0 contexts",
        "Installing libgpg-error-1.47",
        "Downloading http-errors@2.0.0",
        "2025-03-11T09:00:00Z INFO retrying after error in upload",
        "2025-03-11T09:00:00Z INFO error rate is fine",
        "GET /errors/list 200",
        '{"level":"info","msg":"job failed last week","error":null}',
        '{"severity":"ERROR","logName":"projects/a/logs/stderr","textPayload":"listening on 80"}',
        '{"severity":"ERROR","logName":"projects/a/logs/stderr","textPayload":"INFO ready"}',
        "同期が完了しました（エラー0件）",
    ],
)
def test_no_false_alarm(line):
    assert read_one(line)[0] in ("debug", "info")


@pytest.mark.parametrize(
    "line",
    [
        "DEBUG util.py:459:  Error: nothing provides libfoo",
        "2025-03-11T09:00:00Z INFO worker: Segmentation fault (core dumped)",
        "[81520.000230] Out of memory: Killed process 5120 (java)",
        "62:M 02 Jan 2027 13:51:10.893 # Failed opening the RDB file: Permission denied",
        "lint finished: 10 errors",
        "error: no space left on device",
        '{"severity":"ERROR","logName":"projects/a/logs/stderr","textPayload":"cannot open a.db"}',
    ],
)
def test_a_real_failure_is_found_at_any_level(line):
    assert read_one(line)[0] in ("error", "fatal")


def test_values_that_change_the_meaning_keep_lines_apart():
    messages = [
        *("call 1 ended with status 503", "call 22 ended with status 401"),
        *("[Errno 28] on a", "[Errno 13] on a"),
        *("job exited with code 0", "job exited with code 137"),
        *("sync: 0 failed", "sync: 3 failed"),
        *("saw S3Error here", "saw Http2Error here"),
        *("report was filed", "report was failed"),
    ]
    again = ["call 9 ended with status 503", "sync: 41 failed"]
    found = events(write("x.log", [f"{T}Z ERROR {message}" for message in messages + again]))
    patterns = [event["pattern"] for event in found]
    assert len(set(patterns)) == len(messages)
    assert patterns[-2:] == [patterns[0], patterns[7]]


def test_only_the_telling_value_stays_in_the_template():
    lines = [
        f"{T}Z ERROR job 1 exited with code 1 on attempt 1",
        json.dumps({"level": 50, "msg": "gave up after 50 tries"}),
    ]
    templates = {pattern.template for pattern in logscout.Logs(write("x.log", lines)).patterns()}
    assert templates == {"job <*> exited with code 1 on attempt <*>", "gave up after <*> tries"}


def test_ids_paths_and_names_are_masked():
    lines = [
        f"{T}Z INFO stored {key} at /var/{user}/a.dat for user {user} today"
        for user in ("ann", "bo", "cy")
        for key in ("7b1e6f52-cafe-4a88-b0e4-52d7c1f9a603", "deadbeef", "Xk29fLq0Zt", "41")
    ]
    assert len({event["pattern"] for event in events(write("x.log", lines))}) == 1


def test_escaped_japanese_is_text_and_not_an_id():
    lines = [json.dumps({"msg": message}) for message in ("保存に成功です", "保存に失敗です")]
    assert [event["level"] for event in events(write("x.log", lines))] == ["info", "error"]


def test_a_value_that_stands_twice_is_read_from_its_own_place():
    line = '{{"time":"2025-03-11T09:00:{}Z","level":{},"msg":"tick"}}'
    found = events(write("x.log", [line.format(30, 30), line.format(30, 50), line.format(50, 30)]))
    assert [event["level"] for event in found] == ["info", "error", "info"]
