"""Every log ends up on one clock, and no date is invented."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from making import START, chatter, events, plain, quoted, stamp, text, write

import logscout


def local(lines, hours, layout="%Y-%m-%d %H:%M:%S.%f"):
    return [
        f"{START + timedelta(hours=hours, seconds=at):{layout}} {level} {message}"
        for at, level, message in sorted(lines)
    ]


def failures(start, message):
    return [(at, "ERROR", message) for at in range(start, 600, 10)]


@pytest.mark.parametrize("hours", [9, -7, 5.5, 0])
@pytest.mark.parametrize(
    "layout",
    ["%Y-%m-%d %H:%M:%S.%f", "%b %d %H:%M:%S", "%H:%M:%S.%f"],
    ids=["local", "yearless", "clock"],
)
def test_a_log_without_a_zone_is_lined_up_and_the_assumption_stated(hours, layout):
    write("logs/api.log", plain(chatter(300) + failures(404, "order lost")))
    write("logs/db.log", local(chatter(200) + failures(400, "volume is full"), hours, layout))
    digest = logscout.scan("logs")
    assert (digest.findings[0].service, digest.findings[0].first_seen) == (
        "db",
        "2025-03-11T09:06:40Z",
    )
    assert any(notice.startswith("db: ") and "read as UTC" in notice for notice in digest.notices)
    summary = logscout.investigate("logs", via="offline").summary
    assert ("Assumed: db: " in summary) == bool(hours)


@pytest.mark.parametrize("zoned", [True, False])
@pytest.mark.parametrize("deploys", [2, 30])
def test_a_log_is_not_shifted_because_its_change_would_line_up(zoned, deploys):
    app = chatter(600, 3600) + [(at, "ERROR", "cache miss storm") for at in range(1800, 3600, 9)]
    write("logs/app.log", plain(app) if zoned else local(app, 0))
    steps = [(1795 - n * 20, "INFO", "deploy: rolled out release 41") for n in range(deploys)]
    write("logs/deploy.log", local(steps, -6))
    assert {e["time"].hour for e in events("logs") if e["service"] == "deploy"} == {3}
    digest = logscout.scan("logs")
    assert " s after" not in logscout.digest_text(digest)
    assert ("outside the other logs' time" in "".join(digest.assumptions)) == zoned


def test_logs_with_no_zone_that_were_cut_on_the_hour_stay_where_they_are():
    write("logs/api.log", local(chatter(3600, 3600), 0))
    write("logs/db.log", local(chatter(3600, 3600), -6))
    assert logscout.scan("logs").span.startswith("2025-03-11 03:00:00 to 09:59")


@pytest.mark.parametrize("coinciding", ["large", "small"])
def test_logs_that_ran_together_with_no_zone_are_never_torn_apart(coinciding):
    write("logs/api.log", plain([(at + 100, *rest) for at, *rest in chatter(300)]))
    late = {name: 100 if name == coinciding else 170 for name in ("large", "small")}
    for name, count in (("large", 200), ("small", 50)):
        lines = [(at + late[name], *rest) for at, *rest in chatter(count, 400)]
        write(f"logs/{name}.log", local(lines, -4))
    hours = {e["time"].hour for e in events("logs") if e["service"] != "api"}
    assert hours == ({9} if coinciding == "large" else {5})


def autumn(start=0, stop=240):
    """A line a minute in Berlin, where 02:00 to 03:00 comes twice."""
    times = [
        datetime(2025, 10, 25, 23, tzinfo=UTC) + timedelta(minutes=n) for n in range(start, stop)
    ]
    return times, [f"{t.astimezone(ZoneInfo('Europe/Berlin')):%F %T} INFO tick" for t in times]


@pytest.mark.parametrize("chunk_bytes", [300, 4 << 20])
@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("minutes", [(0, 240), (0, 100), (0, 150), (90, 240), (140, 240)])
def test_the_repeated_hour_of_autumn(minutes, step, chunk_bytes):
    times, lines = autumn(*minutes)
    found = events(write("x.log", lines[::step]), tz="Europe/Berlin", chunk_bytes=chunk_bytes)
    assert [event["time"] for event in found] == times[::step]


def test_a_search_and_a_period_know_the_repeated_hour_too():
    write("x.log", autumn()[1])
    options = logscout.ScanOptions(tz="Europe/Berlin", since="2025-10-26T01:30:00Z")
    logs = logscout.Logs("x.log", options)
    assert logs.search("tick").total == logs.digest().events == 90


def test_a_log_with_no_year_follows_its_zone_past_a_change_of_clocks():
    times = [datetime(2025, 3, 29, 12, tzinfo=UTC) + timedelta(hours=n) for n in range(24)]
    berlin = [time.astimezone(ZoneInfo("Europe/Berlin")) for time in times]
    write("logs/api.log", [f"{time.isoformat()} INFO tick" for time in times])
    write("logs/sys.log", [f"{time:%b %d %T} INFO tock" for time in berlin])
    assert [event["time"] for event in events("logs", tz="Europe/Berlin")] == times * 2


@pytest.mark.parametrize(
    ("wild", "at"),
    [
        *(("2099-01-01T00:00:00Z", at) for at in (0, 300, 1000)),
        ("2027-01-01T00:00:00Z", 300),
        ("2025-03-11T18:05:00Z", 300),
    ],
)
def test_one_wild_stamp_does_not_move_the_end_of_the_logs(wild, at):
    lines = plain(chatter(600) + failures(500, "volume is full"))
    lines.insert(at, f"{wild} INFO tick")
    digest = logscout.scan(write("x.log", lines), since="2m")
    assert (digest.verdict, digest.errors) == ("incident", 10)
    assert "2099" not in digest.span


def test_a_host_whose_clock_is_far_ahead_does_not_either():
    write("logs/api.log", plain(chatter(600) + failures(500, "volume is full")))
    write("logs/db.log", [line.replace("2025", "2099", 1) for line in plain(chatter(50))])
    assert logscout.scan("logs", since="2m").errors == 10


def test_lines_that_are_truly_years_apart_keep_their_times():
    lines = [f"{year}-01-01T00:00:00Z INFO renewed" for year in (2016, 2019, 2022)]
    found = events(write("x.log", lines + plain(chatter(50))))
    assert [event["time"].year for event in found[:4]] == [2016, 2019, 2022, 2025]


def test_tz_settles_the_zone_with_daylight_saving():
    write("x.log", ["2025-01-10 12:00:00 ERROR a", "2025-07-10 12:00:00 ERROR b"])
    assert [event["time"].hour for event in events("x.log", tz="America/New_York")] == [17, 16]


def test_hourly_parts_of_one_log_are_not_shifted_onto_each_other():
    write("logs/app-1.log", local(chatter(100, 3590), 0))
    write("logs/app-2.log", local(chatter(100, 3590), 1))
    assert logscout.scan("logs").span.startswith("2025-03-11 09:00:00 to 10:59")


@pytest.mark.parametrize(
    ("earlier", "later"), [("Dec 31 23:5", "Jan  1 00:0"), ("23:5", "00:0")], ids=["year", "day"]
)
def test_a_log_that_crosses_new_year_or_midnight(earlier, later):
    lines = [f"{earlier}{m}:{s}0 INFO tick {m}" for m in range(9) for s in range(6)]
    lines += [f"{earlier}9:{s}0 ERROR disk is failing" for s in range(3)]
    lines += [f"{later}0:{s}0 ERROR bundle not written" for s in range(3)]
    lines += [f"{later}{m}:00 INFO tick {m}" for m in range(1, 9)]
    digest = logscout.scan(write("x.log", lines))
    assert "disk is failing" in quoted(digest.findings[0])
    assert digest.findings[0].first_seen is None
    assert "2000" not in logscout.digest_text(digest)


def test_newest_first_and_shuffled_logs_give_the_same_onset():
    lines = plain(chatter(300) + failures(400, "volume is full"))
    for order in (lines[::-1], lines[1::2] + lines[::2]):
        finding = logscout.scan(write("x.log", order)).findings[0]
        assert finding.first_seen == "2025-03-11T09:06:40Z"
        [hit] = [excerpt for excerpt in finding.excerpts if excerpt.role == "hit"]
        assert order[hit.line - 1].startswith(stamp(400))


def test_a_rotated_set_is_one_service():
    lines = plain(chatter(300) + failures(150, "key is retired"))
    for index, name in enumerate(["api.log.2", "api.log-20250311", "api.log"]):
        write(f"logs/{name}", lines[index * 120 : index * 120 + 120])
    [finding] = logscout.scan("logs").findings
    assert (finding.service, finding.count) == ("api", 45)


def test_dates_that_read_two_ways():
    write("x.log", ["01/02/2025 09:00:00 ERROR a"])
    assert "--date-order" in text("x.log")
    assert events("x.log", date_order="dmy")[0]["time"].month == 2
    write("x.log", ["01/02/2025 09:00:00 ERROR a", "13/02/2025 09:00:00 ERROR a"])
    assert [event["time"].month for event in events("x.log")] == [2, 2]
    assert "--date-order" not in text("x.log")


@pytest.mark.parametrize(
    ("since", "until", "count"),
    [
        ("2025-03-11T09:05:00Z", None, 300),
        ("2025-03-11T18:05:00+09:00", "2025-03-11 09:05:59", 60),
        ("09:08", None, 120),
        ("1m30s", None, 91),
        ("2 minutes ago", "1m", 61),
        ("2025-03-11", "09:00:09", 10),
    ],
)
def test_since_and_until(since, until, count):
    write("x.log", plain(chatter(600)))
    assert logscout.scan("x.log", since=since, until=until).events == count


def test_what_lies_before_since_is_the_baseline():
    write(
        "x.log", plain(chatter(600) + failures(0, "no preview") * 3 + failures(300, "pool empty"))
    )
    digest = logscout.scan("x.log", since="09:05")
    assert [(f.template, f.why[0]) for f in digest.findings] == [
        ("pool empty", "not in the baseline")
    ]
    assert digest.background[0].template == "no preview"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"since": "teatime"}, "--since teatime is not a time"),
        ({"since": "2026-01-01"}, "the logs run from 2025-03-11 09:00:00"),
        ({"since": "09:05", "until": "09:01"}, "comes after"),
        ({"since": "01/02/2025"}, "day or month first"),
        ({"tz": "Mars/Base"}, "--tz Mars/Base is unknown"),
    ],
)
def test_a_bad_period_is_explained(options, said):
    with pytest.raises(logscout.LogscoutError, match=said):
        logscout.scan(write("x.log", plain(chatter(60))), **options)


def test_a_spreadsheet_s_count_of_days():
    write("x.csv", ["time,level,message", "45727.375694,ERROR,b"])
    assert events("x.csv")[0]["time"].isoformat().startswith("2025-03-11T09:01:00")
