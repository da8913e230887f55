"""The cause comes first, wherever the fault lies and however loud the noise is."""

import json
import random
import re
import shutil

import pytest
from making import at_random, chatter, plain, quoted, stamp, text, write
from places import SAMPLES

import logscout


def system(fault=0.6, span=50.0, loudness=1, names=("db", "api", "edge"), seed=1):
    """A setting breaks the database; the application and the proxy fail after it, far louder."""
    rng, onset, tick = random.Random(seed), (fault or 0) * span, span / 5000
    logs = [chatter(600, span, seed + n) for n in range(3)]
    logs[0] += at_random(rng, 40 * loudness, 0, span, "ERROR", "duplicate key {n}")
    logs[1] += at_random(rng, 80 * loudness, 0, span, "ERROR", "no preview for item {n}")
    logs[1] += at_random(rng, 12, 0, span, "INFO", "deploy of assets {n} finished")
    logs[2] += at_random(rng, 60 * loudness, 0, span, "INFO", "GET /old/{n} 404")
    if fault:
        logs[0].append((onset - 20 * tick, "INFO", "parameter max_slots changed to 2"))
        for at in [onset, *(rng.uniform(onset, span) for _ in range(30))]:
            logs[0].append((at, "ERROR", "no free slot for client"))
            for copy in range(1, 4):
                logs[1].append(
                    (at + copy * tick, "ERROR", f"order {rng.randrange(999)} not stored")
                )
                logs[2].append((at + copy * tick * 1.5, "INFO", "POST /orders 502"))
    for name, lines in zip(names, logs, strict=True):
        write(f"logs/{name}.log", plain(lines))
    return "logs"


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"fault": 0.1},
        {"fault": 0.9},
        {"span": 5 * 86400},
        {"span": 5 * 86400, "fault": 0.1},
        {"loudness": 100},
        {"loudness": 100, "fault": 0.9},
        {"names": ("zz", "aa", "mm")},
    ],
    ids=str,
)
def test_the_cause_and_its_trigger_come_first(change):
    digest = logscout.scan(system(**change))
    cause, *effects = digest.findings
    assert (digest.verdict, cause.template) == ("incident", "no free slot for client")
    assert [e.text[-30:] for e in cause.excerpts if e.role == "change"] == [
        "parameter max_slots changed to 2"[-30:]
    ]
    assert cause.why[0] == "new"
    assert [(f.template, f.follows) for f in effects] == [
        ("order <*> not stored", cause.id),
        ("POST /orders 502", cause.id),
    ]
    assert {noise.template for noise in digest.background} >= {
        "duplicate key <*>",
        "no preview for item <*>",
    }


@pytest.mark.parametrize("seed", range(12))
def test_noise_at_one_rate_is_steady_and_still_shown(seed):
    digest = logscout.scan(system(fault=None, span=50 * 4 ** (seed % 6), seed=seed))
    assert digest.verdict == "steady"
    assert "no preview" in quoted(digest.findings[0])
    assert digest.episodes == ()


def test_a_log_without_errors_is_clean_and_short():
    shown = text(write("x.log", plain(chatter(2000))))
    assert shown.startswith("logscout: clean") and len(shown) < 400


@pytest.mark.parametrize(
    ("case", "first"),
    [
        ("bad-migration", ["RENAME COLUMN phone", 'column "phone" does not exist']),
        ("connection-leak", ["settlement backfill", "remaining connection slots"]),
        ("silent-worker", ["compacting cursor store"]),
        ("failing-tests", ["KeyError: 'de'", "test_gross_exceeds_net"]),
    ],
)
def test_the_samples_under_any_file_names(case, first):
    shutil.copytree(SAMPLES / case, "logs")
    renamed = [
        write(f"other/{chr(122 - i)}q.txt", p.read_bytes())
        for i, p in enumerate(sorted((SAMPLES / case).iterdir()))
    ]
    for paths in ("logs", renamed):
        finding = logscout.scan(paths).findings[0]
        assert [wanted for wanted in first if wanted not in quoted(finding)] == []


def test_two_faults_each_keep_their_own_trigger():
    rng = random.Random(2)
    lines = [
        *chatter(3000),
        (149, "INFO", "cache shutting down"),
        (449, "INFO", "flag new_tax enabled"),
    ]
    lines += at_random(rng, 40, 150, 200, "ERROR", "cache is away") + at_random(
        rng, 40, 450, 600, "ERROR", "tax is negative"
    )
    found = {f.template: f for f in logscout.scan(write("x.log", plain(lines))).findings}
    assert "shutting down" in quoted(found["cache is away"])
    assert "new_tax" in quoted(found["tax is negative"])
    assert [finding.follows for finding in found.values()] == [None, None]


def test_a_chronic_error_that_surges():
    rng = random.Random(3)
    lines = (
        chatter(3000)
        + at_random(rng, 30, 0, 600, "ERROR", "upstream timed out")
        + at_random(rng, 200, 400, 460, "ERROR", "upstream timed out")
    )
    [finding] = logscout.scan(write("x.log", plain(lines))).findings
    assert "times its usual rate" in finding.why[0]
    assert stamp(395) < finding.first_seen < stamp(405)


def test_a_new_name_is_not_lost_among_its_chronic_siblings():
    rng, lines = random.Random(4), chatter(3000)
    for name, count, start in (
        ("fax", 900, 0),
        ("pager", 900, 0),
        ("telex", 900, 0),
        ("phone", 40, 400),
    ):
        lines += at_random(rng, count, start, 600, "ERROR", f"column {name} does not exist")
    digest = logscout.scan(write("x.log", plain(lines)))
    assert digest.findings[0].template == "column phone does not exist"
    assert [(noise.count, noise.note) for noise in digest.background] == [
        (2700, "at its usual rate")
    ]


def test_start_up_and_shutdown_errors_are_background():
    lines = [
        (0, "INFO", "starting server"),
        *((0.1 * n, "ERROR", "db not ready yet") for n in range(1, 6)),
    ]
    lines += [*chatter(3000), (598, "INFO", "received SIGTERM, shutting down")]
    lines += [(598.1 + 0.1 * n, "ERROR", f"request {n} cancelled") for n in range(15)]
    digest = logscout.scan(write("x.log", plain(lines)))
    assert digest.verdict != "incident"
    assert {noise.note for noise in digest.background} == {"around a start or stop"}


@pytest.mark.parametrize(
    ("last_words", "verdict"), [("waiting for lock", "incident"), ("export finished", "clean")]
)
def test_a_service_that_goes_silent(last_words, verdict):
    write("logs/api.log", plain(chatter(1000)))
    write(
        "logs/sync.log",
        plain(
            [*((at, "INFO", f"copied {at} rows") for at in range(300)), (300, "INFO", last_words)]
        ),
    )
    digest = logscout.scan("logs")
    assert digest.verdict == verdict
    assert [(f.kind, f.template) for f in digest.findings] == [("silent", last_words)] * (
        verdict == "incident"
    )


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_step_that_stops_following_its_predecessor(with_ids):
    lines = chatter(900)
    for n in range(300):
        request = f" request_id=rq{n:06}" * with_ids
        lines.append((2 * n, "INFO", f"payment taken{request}"))
        lines += [(2 * n + 0.1, "INFO", f"receipt sent{request}")] * (n < 180 or n % 4 == 0)
    finding = logscout.scan(write("x.log", plain(lines))).findings[0]
    assert (finding.kind, "payment taken" in finding.template) == ("skipped", True)
    assert "receipt sent" in finding.why[0]


def test_a_slowdown_across_units_and_no_alarm_for_a_counter():
    lines = [
        (at, "INFO", f"search took {'2s' if at > 400 else f'{20 + at % 9}ms'}") for at in range(600)
    ]
    lines += [(at, "INFO", f"elapsed: {at * 1000} ms so far") for at in range(600)]
    [finding] = logscout.scan(write("x.log", plain(lines))).findings
    assert (finding.kind, finding.template) == ("slow", "search took <*>")
    assert re.fullmatch(r"slower: typically 2\d ms, now 2.0 s", finding.why[0])


@pytest.mark.parametrize(("seconds", "verdict"), [(2, "clean"), (20, "incident")])
def test_a_slow_moment_is_no_incident(seconds, verdict):
    slow = range(1000, 1000 + 40 * seconds)
    lines = [(n / 40, "INFO", f"search took {900 if n in slow else 20}ms") for n in range(4000)]
    assert logscout.scan(write("x.log", plain(lines))).verdict == verdict


def test_a_shift_in_status_codes():
    lines = [(at / 2, "INFO", f"GET /account {401 if at > 800 else 200}") for at in range(1200)]
    digest = logscout.scan(write("x.log", plain(lines)))
    assert (digest.verdict, digest.findings[0].template) == ("incident", "GET /account 401")


def test_a_baseline_tells_what_is_new_in_a_log_that_is_all_outage():
    rng = random.Random(5)
    noise = chatter(500) + at_random(rng, 200, 0, 600, "ERROR", "no preview")
    write("good.log", plain(noise))
    write("bad.log", plain(noise + at_random(rng, 30, 0, 600, "ERROR", "ledger is locked")))
    assert logscout.scan("bad.log").verdict == "steady"
    digest = logscout.scan("bad.log", baseline=("good.log",))
    assert (digest.verdict, [f.template for f in digest.findings]) == (
        "incident",
        ["ledger is locked"],
    )


def test_a_question_lifts_what_it_mentions():
    logs = system()
    assert (
        logscout.scan(logs, question="why is it failing?").findings[0].template
        == "no free slot for client"
    )
    lifted = [
        f.template for f in logscout.scan(logs, question="Why are previews missing?").findings
    ]
    assert "no preview for item <*>" in lifted


def test_context_comes_from_the_same_request():
    lines = [
        *chatter(900),
        (399, "INFO", "coupon SPRING read request_id=rq000777"),
        (405, "ERROR", "total is negative request_id=rq000777"),
    ]
    lines += [(at, "INFO", f"coupon SPRING read request_id=rq{at:06}") for at in range(0, 600, 3)]
    finding = logscout.scan(write("x.log", plain(lines))).findings[0]
    assert [e.text[-8:] for e in finding.excerpts] == ["rq000777"] * 2


def test_a_change_that_only_a_field_tells_from_routine_ones():
    def record(at, level, message, **fields):
        return at, json.dumps({"time": stamp(at), "level": level, "msg": message, **fields})

    lines = [record(*line) for line in chatter(3000)]
    lines += [record(at, "INFO", "config changed", key="banner") for at in range(5, 600, 20)]
    lines += [record(398, "INFO", "config changed", key="pool_size")]
    lines += [record(at, "ERROR", "no connection free") for at in range(406, 600, 3)]
    cause = logscout.scan(write("x.log", [line for _, line in sorted(lines)])).findings[0]
    assert "pool_size" in next(e.text for e in cause.excerpts if e.role == "change")


def store_and_edge(errors, flood_from):
    write("logs/store.log", plain(chatter(1500) + [(at, "ERROR", said) for at, said in errors]))
    flood = [(flood_from + n / 2, "ERROR", "order not stored") for n in range(300)]
    write("logs/edge.log", plain(chatter(1500, seed=2) + flood))
    return logscout.scan("logs").findings[0].service


@pytest.mark.parametrize(("at", "first"), [(399.7, "store"), (330, "edge"), (420, "edge")])
def test_a_lone_error_leads_only_if_a_flood_follows_at_once(at, first):
    assert store_and_edge([(at, "ledger is out of balance")], 400) == first


@pytest.mark.parametrize("said", ["panic: nil map write", "write refused: permission denied"])
def test_words_for_a_crash_or_a_root_cause_break_a_tie(said):
    assert store_and_edge([(400 + 9 * n, said) for n in range(20)], 400) == "store"
