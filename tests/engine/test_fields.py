"""Records keep their fields, and every view either shows them or says that it does not."""

import json

import polars as pl
import pytest
from making import chatter, events, plain, quoted, stamp, write

import logscout
from logscout.parse.layout import Layout
from logscout.parse.lines import LineReader
from logscout.rules.loader import builtin_rules

T = stamp(0)
WIDE = {"time": T, "level": 50, "msg": "cart is gone", "pid": 41, "note": None}
WIDE |= {"kubernetes": {"pod_name": "shop-7d9f8b6c5d-x2x4z"}} | {
    f"k{n}": f"v{n}" for n in range(20)
}
# line: (instance, fields)
FIELDS = {
    '{"msg":"sent 3 letters","host":"web-2","app":{"version":"1.5.0"},"ok":true,"to":["a","b"]}': (
        "web-2",
        {"host": "web-2", "app.version": "1.5.0", "ok": "true", "to": "a,b", "sent": "3"},
    ),
    f'ts={T} msg="no stock" pod=shop-1 region="eu west"': (
        "shop-1",
        {"pod": "shop-1", "region": "eu west"},
    ),
    f"[pod/shop-7d9f8b6c5d-x2x4z/app] {T} INFO up": (
        "shop-7d9f8b6c5d-x2x4z",
        {"pod": "shop-7d9f8b6c5d-x2x4z", "container": "app", "service": "shop-7d9f8b6c5d-x2x4z"},
    ),
    f"{T} stderr F down": ("", {"stream": "stderr"}),
    "Mar 11 09:06:17 db1 sshd[41]: bye": ("db1", {"host": "db1", "service": "sshd", "pid": "41"}),
    '192.0.2.2 - kim [11/Mar/2025:05:00:00 +0000] "GET /a/7?b=c HTTP/1.1" 503 91 "-" "curl/8"': (
        "",
        {"client": "192.0.2.2", "user": "kim", "bytes": "91", "agent": "curl/8"}
        | {"method": "GET", "route": "/a/7", "status": "503"},
    ),
    f"{T} WARN [tenant=oak] replica 10.0.0.7:5432 is 40 MB behind, was 2 and is 3": (
        "",
        {"tenant": "oak", "replica": "10.0.0.7:5432", "is": "40", "was": "2", "is_2": "3"},
    ),
}


@pytest.mark.parametrize("line", FIELDS)
def test_fields_have_names_and_spans_and_are_exported(line):
    instance, fields = FIELDS[line]
    record = LineReader(builtin_rules(), Layout()).read_with_values(line)
    assert record.instance == instance
    assert all(line[slice(*f.span)] == f.value for f in record.fields if f.name != "to")
    assert events(write("x.log", [line]))[0]["fields"] == fields


def test_export_writes_fields_as_an_object_and_as_a_map(cli):
    write("x.log", [f"{T} INFO ready", f'{T} INFO saved name="a b"'])
    expected = [{}, {"name": "a b"}]
    assert [
        json.loads(row)["fields"] for row in cli("export", "x.log").stdout.splitlines()
    ] == expected
    cli("export", "x.log", "-o", "x.parquet")
    assert pl.read_parquet("x.parquet")["fields"].to_list() == expected


@pytest.mark.parametrize("repeats", [1, 40])
def test_a_secret_is_in_no_field_s_value_or_name(repeats):
    lines = [
        f"{T} INFO login with password hunter2x and 3 tries",
        f"{T} INFO password: Marmalade 5 left",
        '{"msg":"x","auth":{"token":"q7Lm20Xz9aB"},"kim@example.com":1,"url":"db://a:hunter2x@h/1"}',
        '{"msg":"x","env":{"name":"DB_PASSWORD","value":"hunter2x"}}',
    ]
    exported = json.dumps([event["fields"] for event in events(write("x.log", lines * repeats))])
    assert not any(secret in exported for secret in ("hunter2x", "Marmalade", "q7Lm", "kim@"))
    assert '"and": "3"' in exported and "@h/1" in exported


def test_a_shape_that_is_harmless_in_bulk_does_not_let_a_key_through():
    lines = [f"{T} INFO cache hit for key item:{n:x}a7 ok" for n in range(100, 200)]
    lines[70] = f"{T} INFO cache hit for key item:AKIAFAKE7FAKE2FAKE3Q ok"
    assert "AKIAFAKE" not in str(events(write("x.log", lines)))
    assert logscout.Logs("x.log").search("item:AKIAF").total == 0


def test_an_excerpt_counts_the_fields_that_it_leaves_out_and_show_has_them_all():
    logs = logscout.Logs(write("x.log", [json.dumps(WIDE)]))
    assert quoted(logs.digest().findings[0]).endswith("k13=v13 … +8 fields")
    [excerpt] = logs.show("x.log:1").groups[0].excerpts
    for wanted in ("pid=41", "note=null", "pod_name=shop-7d9f8b6c5d-x2x4z", "k19=v19", T):
        assert wanted in excerpt.text


@pytest.mark.parametrize(
    "pattern", ["ERROR cart", "k19=v19", '"level": 50', 'said "né"', r"said \\\\?.n"]
)
def test_search_matches_what_is_displayed_and_what_is_stored(pattern):
    lines = [json.dumps(WIDE | {"msg": f'cart {n} said "né"'}) for n in range(30)] + plain(
        chatter(9)
    )
    assert logscout.Logs(write("x.log", lines)).search(pattern).total == 30


def test_search_groups_by_the_patterns_that_patterns_lists():
    lines = []
    for at, error in enumerate(["KeyError: 'a'", "OSError: gone"] * 3):
        lines += [f"{stamp(at)} ERROR job failed", "Traceback (most recent call last):", error]
    logs = logscout.Logs(write("x.log", lines))
    assert [group.count for group in logs.search("job failed").groups] == [3, 3]
    assert [pattern.count for pattern in logs.patterns()] == [3, 3]


@pytest.mark.parametrize("ending", ["end", ""])
def test_cells_over_several_lines_are_whole_wherever_a_chunk_starts(ending):
    rows = [f'{stamp(n)},ERROR,"boom\n{T} more\n{ending}",{n}' for n in range(4000)]
    write("x.csv", ["time,level,message,n", *rows])
    found = events("x.csv", chunk_bytes=7001)
    assert [event["fields"] for event in found] == [{"n": str(n)} for n in range(4000)]


@pytest.mark.parametrize(
    ("lines", "message", "fields"),
    [
        ([r'{"level":"error","msg":"boom \ud83d","\udc00":1}'], "boom \ufffd", {"\ufffd": "1"}),
        (
            [rf'{T} ERROR no why="bad \"x\" here."'],
            r'no why="bad \"x\" here."',
            {"why": 'bad "x" here.'},
        ),
        (["time,message,x,x", f"{T},boom,1,2"], "boom", {"x": "1", "x_2": "2"}),
        (["[{", ' "msg": "a"', "}", ",{", ' "msg": "boom",', ' "n": 1', "}]"], "boom", {"n": "1"}),
    ],
)
def test_odd_spellings_keep_their_values(lines, message, fields):
    last = events(write("x.log", lines))[-1]
    assert (last["message"], last["fields"]) == (message, fields)


def test_a_chunk_with_no_event_is_exported_as_none(cli):
    write("x.log", f"{T} ERROR boom\n" + "\n" * 4_000_000 + f"{T} INFO bye\n")
    assert [json.loads(row)["line"] for row in cli("export", "x.log").stdout.splitlines()] == [
        1,
        4_000_002,
    ]
