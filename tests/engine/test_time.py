"""Every log ends up on one clock, and no date is invented."""

from datetime import timedelta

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
