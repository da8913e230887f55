"""The summary's tables: exact, and the same for any order, cut or size."""

import json
import random
import re
import string
from dataclasses import replace

import polars as pl
import pytest
from making import chatter, events, plain, quoted, stamp, write
from places import SAMPLES

import logscout
from logscout.scan import rare_words, shape_cache
from logscout.scan.catalog import open_catalog
from logscout.summary.scanner import Scanner
from logscout.summary.summary import summarize


def shop(count=6000, seed=0):
    rng = random.Random(seed)
    for index in range(count):
        version = "1.5.0" if index > count / 2 and index % 3 == 0 else "1.4.2"
        country = rng.choice(["CH", "DE", "FR"])
        failing = (version, country) == ("1.5.0", "CH")
        yield {
            "time": stamp(index * 7),
            "level": "error" if failing else "info",
            "service": "shop",
            "pod": f"shop-{index % 3}",
            "msg": "checkout failed"
            if failing
            else f"heap is {100 + index // 10}.5MB, lag {-index} s",
            "version": version,
            "country": country,
            "order": f"{rng.getrandbits(40):x}9",
            "api_key": f"fake{index % 2}x9Qz81LmT",
        }


def summary_of(paths, **options):
    return logscout.Logs(paths, logscout.ScanOptions(**options)).summary


def totals(table, *by):
    return sorted(table.group_by(*by).agg(pl.col("events", "failing").sum()).rows())


def test_values_are_counted_exactly_for_failing_and_other_events():
    records = list(shop())
    summary = summary_of(write("x.log", list(map(json.dumps, records))), chunk_bytes=100_000)
    table = pl.DataFrame(records).with_columns(events=1, failing=pl.col("level") == "error")
    for name in ("version", "country"):
        assert totals(summary.values.filter(name=name), "value") == totals(table, name)
    assert totals(summary.instances, "instance") == totals(table, "pod")
    # Ids are too many to count, and secrets are not kept.
    assert set(summary.values["name"]) == {"version", "country", "pod"}
    start = summary.values.filter(value="1.5.0")["time"].min() - summary.cells["first"].min()
    assert start / 1000 == pytest.approx(3003 * 7, abs=(1 << summary.shifts[0]) / 1000)


def test_numbers_are_followed_over_time_in_one_unit():
    sizes = ["900MB", "1.5GB", "2 GiB", "n/a"]
    lines = [(at, "INFO", f"cache holds {sizes[at % 4]}") for at in range(8)]
    numbers = summary_of(write("y.log", plain(lines))).numbers.sort("time")
    assert numbers["mean"].to_list() == [9e8, 1.5e9, 2 * 1024**3] * 2
    assert set(numbers.select("name", "unit").rows()) == {("holds", "bytes")}
    numbers = summary_of(write("x.log", list(map(json.dumps, shop())))).numbers
    heap, lag = numbers.filter(name="is"), numbers.filter(name="lag")
    assert heap["mean"].is_sorted() and len(heap) > 50
    assert (heap["least"].min(), heap["most"].max(), lag["least"].min()) == (
        100.5e6,
        699.5e6,
        -5999e3,
    )


def test_the_deploy_seconds_before_is_blamed_and_not_the_one_that_shares_its_bucket():
    week, onset = 7 * 86400, 5 * 86400 + 1000
    lines = chatter(20_000, week) + [(onset + n * 20, "ERROR", "cart is gone") for n in range(300)]
    lines += [(onset - early, "INFO", f"deployed release {900 + early}") for early in (3, 600)]
    digest = logscout.scan(write("x.log", plain(lines)))
    summary = summary_of("x.log")
    assert (
        summary.cells.filter(pl.col("variant").is_in(summary.changes["variant"].to_list())).height
        == 1
    )
    assert (
        "release 903" in quoted(digest.findings[0])
        and "3 s after a change" in digest.findings[0].why
    )


def comparable(summary):
    """Without positions, which do depend on the order."""
    named = summary.variants.select("variant", "pattern", "service", "level", "template")
    tables = [
        summary.cells.drop("first_at", "last_at"),
        summary.changes.drop("position"),
        summary.traces,
    ]
    rows = [sorted(table.join(named, "variant").drop("variant", "log").rows()) for table in tables]
    return [*rows, summary.values.rows(), summary.numbers.rows()]


def mixed_lines():
    rng = random.Random(1)
    forms = [
        "took {}",
        "job exited with code {}",
        "GET /a {} trace_id=ab12cd{}",
        "deployed {} times",
    ]
    values = ["0", "0.4", "9.5", "137", "503", "200", "20250311", "5ms", "2s"]
    texts = (rng.choice(forms).format(*rng.choices(values, k=2)) for _ in range(4000))
    return [f"{stamp(3 * at)} {text}" for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    "lines", [mixed_lines(), list(map(json.dumps, shop()))], ids=["text", "json"]
)
def test_no_order_of_lines_or_cut_between_chunks_changes_the_summary(lines):
    results = []
    for seed, chunk_bytes in enumerate([4 << 20, 30_000, 7000]):
        shape_cache._caches.clear()
        write("x.log", random.Random(seed).sample(lines, len(lines)) if seed else lines)
        results.append(comparable(summary_of("x.log", chunk_bytes=chunk_bytes, workers=seed + 1)))
    assert results[0] == results[1] == results[2] and len(results[0][0]) > 400


@pytest.mark.parametrize("case", ["bad-migration", "connection-leak", "silent-worker"])
def test_no_order_of_files_changes_the_summary(case):
    """Discovery sorts the files, so they are turned round after it."""
    catalog, results = open_catalog([str(SAMPLES / case)], logscout.ScanOptions()), []
    for entries in (catalog.entries, catalog.entries[::-1]):
        shape_cache._caches.clear()
        (scanner := Scanner()).feed(turned := replace(catalog, entries=entries))
        results.append(summarize(turned, scanner.snapshot()))
    assert set(results[0].cells["first_at"]) != set(results[1].cells["first_at"])
    assert comparable(results[0]) == comparable(results[1])


def test_events_with_no_time_are_counted_alike_in_any_chunks():
    write("x.log", [f"step {n} {'failed' if n % 97 == 0 else 'done'}" for n in range(30_000)])
    assert summary_of("x.log", chunk_bytes=5000).cells.equals(summary_of("x.log").cells)


def test_rare_words_are_masked_alike_in_any_order_and_no_service_is_invented(monkeypatch):
    monkeypatch.setattr(rare_words, "MAX_SHAPES", 300)
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase[6:], k=7)) for _ in range(6000)]
    records = [
        {"time": stamp(at), "service": words[at % 1500], "msg": f"looked up {words[at]}"}
        for at in range(6000)
    ]
    lines, results = list(map(json.dumps, records)), []
    for chunk_bytes in (4 << 20, 20_000):
        shape_cache._caches.clear()
        results.append(summary_of(write("x.log", lines), chunk_bytes=chunk_bytes))
        lines.reverse()
    assert comparable(results[0]) == comparable(results[1])
    assert set(results[0].variants["service"]) == set(words[:1500])
    assert set(results[0].variants["template"]) == {"looked up <*>"}
    assert [event["message"] for event in events("x.log")] == [r["msg"] for r in records[::-1]]


def test_a_project_s_rule_that_reads_digits_is_tried_on_every_line():
    write("logscout.toml", 'rules = ["rules.toml"]')
    write("rules.toml", "[[failure]]\nname = 'hot'\npattern = '^oven at 9\\d\\d$'")
    write("x.log", [f"{stamp(at)} oven at {heat}" for at, heat in enumerate([200, 950, 210])])
    assert [event["level"] for event in events("x.log")] == ["info", "error", "info"]


@pytest.mark.parametrize("first", [0.4, 1.4])
def test_a_slowdown_with_no_unit_is_seen_and_given_none(first):
    took = [first] + [0.4] * 599 + [9.5] * 200
    write("x.log", plain([(at, "INFO", f"query done duration={n}") for at, n in enumerate(took)]))
    said = re.fullmatch(
        r"slower: typically (\S+), now (\S+)", logscout.scan("x.log").findings[0].why[0]
    )
    assert list(map(float, said.groups())) == pytest.approx([0.4, 9.5], rel=0.04)


@pytest.mark.parametrize(("since", "until"), [(30_000, None), (None, 9000), (20_000, 20_900)])
def test_a_period_counts_exactly_its_own_events_and_what_came_before(since, until):
    write("x.log", list(map(json.dumps, shop())))
    ends = {name: stamp(at) for name, at in (("since", since), ("until", until)) if at}
    summary = summary_of("x.log", chunk_bytes=50_000, **ends)
    before = sum(7 * index < (since or 0) for index in range(6000))
    within = sum((since or 0) <= 7 * index <= (until or 10**9) for index in range(6000))
    versions = summary.values.filter(name="version").rename({"events": "count"})
    for table in (summary.cells, versions):
        assert [table.filter(before=side)["count"].sum() for side in (True, False)] == [
            before,
            within,
        ]
    assert comparable(summary) == comparable(summary_of("x.log", **ends))
