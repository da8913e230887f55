"""Is anything wrong, when was it, how big, where, and what changed?"""

import json
import re

import pytest
from making import chatter, plain, quoted, stamp, write
from shop import DAY, HOUR, Shop

import logscout
from logscout.render.data import digest_data

ONSET = 2 * DAY + 5 * HOUR  # 14:00 on 13 March.
POOL = "SQLException: hikari pool has no free member"


def roles(finding, role):
    return [excerpt.text for excerpt in finding.excerpts if excerpt.role == role]


def restarts(shop):
    for hour in (1, 3, 4, 26, 29, 52):
        shop.deploy(hour * HOUR, f"tidy page {hour}")


def scanner(shop):
    probe = {"path": "/wp-login.php", "status": 404, "host": "web-1", "tenant": "alder"}
    shop.requests += [probe | {"at": ONSET + n / 5} for n in range(400)]
    shop.say("proxy", [(ONSET + n / 5, "ERROR", "no handler for the page") for n in range(400)])


def nightly_job(shop):
    for day in range(3):
        shop.often(
            "db", 40, day * DAY + 17 * HOUR, day * DAY + 17.2 * HOUR, "WARN", "slow read {n}"
        )


def one_offs(shop):
    for hour, said in ((7, "bad image"), (31, "KeyError: 'x'"), (55, "deadlock detected")):
        shop.say("app", [(hour * HOUR, "ERROR", said)])


def file_ends_early(shop):
    shop.say("audit", [(at, "INFO", "checked 3 rules") for at in range(0, DAY, 120)])


@pytest.mark.parametrize("routine", [restarts, scanner, nightly_job, one_offs, file_ends_early])
def test_what_comes_with_running_a_system_is_no_incident(routine):
    routine(shop := Shop())
    digest = shop.scan()
    assert (digest.verdict, digest.episodes) == ("steady", ())
    assert "nothing began or got worse" in logscout.digest_text(digest)


def test_a_few_per_cent_more_failures_under_chronic_ones():
    shop = Shop()
    shop.fail(2 * DAY, shop.end, share=0.03)
    [episode] = shop.scan().episodes
    assert episode.state == "ongoing"
    assert stamp(2 * DAY - 2 * HOUR) < episode.start < stamp(2 * DAY + 2 * HOUR)
    assert episode.impact.failed / episode.impact.of > 4 * episode.impact.usual


def test_an_episode_has_its_times_its_size_its_scope_and_what_ended_it():
    shop = Shop()
    shop.requests = [request | {"status": 200} for request in shop.requests]
    failed = shop.fail(ONSET, ONSET + HOUR, POOL, host="web-2")
    shop.say("deploy", [(ONSET + HOUR, "INFO", "rolled back to release 41")])
    digest = shop.scan()
    [episode] = digest_data(digest)["episodes"]
    assert (episode["start"], episode["end"]) == (stamp(failed[0]["at"]), stamp(failed[-1]["at"]))
    assert (episode["state"], episode["findings"][0]) == ("recovered", digest.findings[0].id)
    during = [r for r in shop.requests if failed[0]["at"] <= r["at"] <= failed[-1]["at"]]
    assert episode["impact"]["failed"] == len(failed)
    assert episode["impact"]["of"] == pytest.approx(len(during), rel=0.05)
    [scope] = episode["scope"]
    assert (scope["field"], scope["value"], scope["failing"]) == ("host", "web-2", 1.0)
    assert "rolled back" in episode["recovery"]["text"]


def test_failures_that_nothing_sets_apart_have_no_scope():
    shop = Shop()
    shop.fail(ONSET, shop.end, POOL, share=0.3)
    [episode] = shop.scan().episodes
    assert (episode.scope, episode.state, episode.end) == ((), "ongoing", None)


def test_a_secret_is_not_given_away_as_a_scope():
    def record(at, failing):
        value = "hunter2-Zq81x" if failing or at % 7 == 0 else f"other-{at % 3}"
        level = "error" if failing else "info"
        said = {"time": stamp(at), "level": level, "msg": f"sync {level}"}
        return json.dumps(said | {"name": "DB_PASSWORD", "value": value})

    digest = logscout.scan(write("x.log", [record(at, at > 600 and at % 2) for at in range(900)]))
    assert digest.verdict == "incident"
    assert "hunter2" not in json.dumps(digest_data(digest))


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("", "index is corrupt"),
        ("What happened around 14:30?", "login store is full"),
        ("at 2:10 pm on March 11", "login store is full"),
        ("Why did it fail on 11 March?", "login store is full"),
        ("What broke on 2025-03-13?", "index is corrupt"),
        ("And on Tuesday afternoon?", "login store is full"),
        ("Why could nobody use the login?", "login store is full"),
        ("What went wrong last night?", "mail relay is locked out"),
    ],
)
def test_the_question_picks_the_episode(question, cause):
    shop = Shop()
    shop.fail(5 * HOUR, 6 * HOUR, "login store is full", share=0.3)
    shop.fail(2 * DAY + 7 * HOUR, 2 * DAY + 10 * HOUR, "index is corrupt")
    shop.fail(2 * DAY + 17 * HOUR, 2 * DAY + 17.5 * HOUR, "mail relay is locked out", share=0.5)
    digest = shop.scan(question=question)
    assert digest.findings[0].template == digest.episodes[0].what == cause
    assert len(digest.episodes) == 3
    assert logscout.digest_text(digest).count("other episode") == 2


def test_a_question_about_a_quiet_time_is_told_so():
    shop = Shop()
    shop.fail(ONSET, ONSET + HOUR, POOL)
    assert "no episode lies at the time" in " ".join(shop.scan(question="at 03:00?").notices)


def test_the_question_does_not_lift_the_symptom_over_its_cause():
    shop = Shop()
    shop.fail(ONSET, shop.end, "checkout timed out", path="/checkout")
    shop.often("db", 300, ONSET, shop.end, "ERROR", "No space left on device")
    assert "No space" in shop.scan(question="Why does checkout time out?").findings[0].template


def test_a_change_hours_earlier_that_shares_its_words_beats_a_harmless_one_just_before():
    restarts(shop := Shop())
    shop.deploy(ONSET - 7 * HOUR, "shrink the hikari pool to 4")
    shop.deploy(ONSET - 300, "fix a typo in the footer")
    shop.fail(ONSET, shop.end, POOL)
    cause = shop.scan().findings[0]
    [change] = roles(cause, "change")
    assert "hikari pool" in change
    assert '7 h after a change that shares "hikari" and "pool"' in cause.why


@pytest.mark.parametrize(("before", "is_named"), [(8, True), (600, False)])
def test_a_change_needs_a_link(before, is_named):
    restarts(shop := Shop())
    shop.say("deploy", [(ONSET - before, "INFO", "flag gift_wrap enabled")])
    shop.fail(ONSET, shop.end, POOL)
    cause = shop.scan().findings[0]
    assert ("gift_wrap" in quoted(cause), "no change stands out" in cause.why) == (
        is_named,
        not is_named,
    )


def test_a_line_with_no_error_level_that_coincides_is_the_cause():
    shop = Shop()
    shop.fail(ONSET, shop.end, "upstream timed out", share=0.2, status=504)
    shop.often("kernel", 200, ONSET, shop.end, "INFO", "nf_conntrack: table full, dropping packet")
    assert "table full" in shop.scan().findings[0].template


def test_a_quiet_line_on_the_one_bad_host_is_a_clue():
    shop = Shop()
    for host in ("web-1", "web-2", "web-3"):
        shop.say(
            f"{host}/syslog", [(at, "INFO", "clock is in step") for at in range(0, shop.end, 900)]
        )
    shop.say("web-2/syslog", [(ONSET - 45, "INFO", "vlan310 went away")])
    shop.say("web-3/syslog", [(ONSET - 45, "INFO", "fan speed went up")])
    for hour in range(1, 50):
        shop.say("web-1/syslog", [(hour * HOUR, "INFO", f"note {'abcdefg'[hour % 7] * hour}")])
    shop.fail(ONSET, shop.end, "call was not answered", host="web-2")
    [clue] = roles(shop.scan().findings[0], "unusual")
    assert "vlan310" in clue


def test_a_job_that_did_not_run_lies_behind_the_failure():
    shop = Shop(days=5)
    shop.say("jobs", [(day * DAY + HOUR, "INFO", "stored 31 exchange rates") for day in range(4)])
    shop.say("jobs", [(at, "INFO", "pruned 3 carts") for at in range(0, shop.end, HOUR)])
    shop.fail(4 * DAY + 3 * HOUR, shop.end, "no exchange rate for CHF", path="/checkout")
    cause = shop.scan().findings[0]
    assert "stored 31 exchange rates" in roles(cause, "unusual")[0]
    assert any("came every 24 h" in reason for reason in cause.why)


def test_a_number_that_climbed_for_hours_lies_behind_the_failure():
    shop = Shop()
    used = (
        (at, min(40 + max(at - DAY, 0) * 60 / (ONSET - DAY), 100)) for at in range(0, shop.end, 600)
    )
    shop.say("monitor", [(at, "INFO", f"space usage {share:.1f}%") for at, share in used])
    shop.fail(ONSET, shop.end, "No space left on device")
    assert "usage climbed from 40% to 100%" in " ".join(shop.scan().findings[0].why)


@pytest.mark.parametrize(("name", "verdict"), [("lag", "incident"), ("offset", "steady")])
def test_a_backlog_that_grows_with_no_errors(name, verdict):
    shop = Shop()
    sizes = ((at, 20 + at % 7 + max(at - ONSET, 0) // 10) for at in range(0, shop.end, 60))
    shop.say("consumer", [(at, "INFO", f"polled orders {name}={size}") for at, size in sizes])
    digest = shop.scan()
    assert (digest.verdict, digest.findings[0].kind == "rising") == (verdict, name == "lag")


def test_a_busy_service_that_stops():
    shop = Shop()
    shop.say("mailer", [(at, "INFO", "sent a letter") for at in range(0, ONSET, 9)])
    first = shop.scan().findings[0]
    assert (first.kind, first.service) == ("silent", "mailer")


@pytest.mark.parametrize(("farewell", "verdict"), [([], "incident"), (["shutting down"], "clean")])
def test_one_dead_replica_of_those_that_write_a_file_each(farewell, verdict):
    for number, stop in ((1, 1800), (2, 1000), (3, 1800)):
        lines = [(at + number / 4, "INFO", "served a page") for at in range(0, stop, 7)]
        lines += [(stop, "INFO", said) for said in farewell if number == 2]
        write(f"logs/web-{number}.log", plain(lines))
    digest = logscout.scan("logs")
    assert digest.verdict == verdict
    assert [f.excerpts[-1].file for f in digest.findings] == ["logs/web-2.log"] * (not farewell)


def test_an_operation_that_never_succeeds_is_a_finding_beside_an_incident():
    shop = Shop()
    shop.fail(0, shop.end, path="/search")
    for day in range(3):
        shop.say("jobs", [(day * DAY + 9, "INFO", "starting backup")])
        shop.say("jobs", [(day * DAY + 99, "ERROR", "backup has no bucket")])
    shop.fail(ONSET, ONSET + HOUR, POOL, path="/cart")
    never = [f.template for f in shop.scan().findings if f.why[0].startswith("never succeeds")]
    assert sorted(never) == ["backup has no bucket", "request GET /search 500"]


def test_one_failure_across_replicas_and_values_is_one_finding():
    shop = Shop()
    for number, currency in enumerate(("CHF", "SEK", "GBP"), start=1):
        said = f"no exchange rate for {currency} today"
        shop.often(f"worker-{number}", 40, ONSET, ONSET + HOUR, "ERROR", said)
    digest = shop.scan()
    assert (len(digest.findings), digest.episodes[0].impact.failed) == (1, 120)


def test_an_error_where_it_arose_outranks_its_echo():
    said = "remaining slots are reserved for superuser sessions"
    write("logs/db.log", plain(chatter(600) + [(400 + n, "ERROR", said) for n in range(60)]))
    echoes = [(400 + n, "ERROR", f"checkout gave DriverError: {said}") for n in range(60)]
    write("logs/app.log", plain(chatter(600) + echoes))
    assert [finding.service for finding in logscout.scan("logs").findings] == ["db", "app"]


def test_a_crash_loop_is_not_taken_for_restarts():
    lines = chatter(900)
    for at in range(300, 600, 12):
        lines += [(at, "INFO", "starting server"), (at + 1, "ERROR", "schema is too new")]
        lines += [(at + 1.2, "ERROR", "giving up now"), (at + 1.5, "INFO", "shutting down")]
    digest = logscout.scan(write("x.log", plain(lines)))
    assert (digest.verdict, digest.findings[0].template) == ("incident", "schema is too new")


def test_the_same_input_above_every_failure_is_shown():
    shop = Shop()
    shop.often("worker", 900, 0, shop.end, "INFO", "parsing s3://uploads/{n}/file-{n}.csv")
    for at in range(ONSET, ONSET + 2 * HOUR, 60):
        shop.say("worker", [(at, "INFO", "parsing s3://uploads/77/file-4f2a9c.csv")])
        shop.say("worker", [(at + 9, "ERROR", "worker exited with SIGSEGV")])
    assert "file-4f2a9c" in roles(shop.scan().findings[0], "unusual")[0]


def test_low_confidence_comes_with_candidates():
    shop = Shop()
    for log, said in (("mail", "template is broken"), ("pdf", "font could not be drawn")):
        shop.say(log, [(ONSET + 9 * n, "ERROR", said) for n in range(99)])
    digest = shop.scan()
    assert digest.episodes[0].confidence == "low"
    assert digest.episodes[0].candidates == tuple(finding.id for finding in digest.findings)
    assert "low confidence, #1 or #2" in logscout.digest_text(digest)


def test_every_distinct_new_error_has_its_exception_before_any_has_context():
    lines, names = plain(chatter(600)), [f"{'BCDFGHJKLMNP'[n]}a{'x' * n}Error" for n in range(12)]
    for number, name in enumerate(names):
        frames = "".join(f"\n\tat com.shop.Step{n}.run(Step{n}.java:{n})" for n in range(30))
        said = f"job of {'y' * (number + 3)} fell over\ncom.shop.{name}: no luck{frames}"
        lines += plain([(600 + 2 * number + 40 * n, "ERROR", said) for n in range(5)])
    shown = logscout.digest_text(logscout.scan(write("x.log", sorted(lines)), budget=2000))
    assert [name for name in names if f"{name}: no luck" not in shown] == []


def test_with_a_baseline_one_error_that_it_lacks_is_never_steady():
    noise = chatter(900) + [(at, "ERROR", "no preview") for at in range(0, 600, 9)]
    write("good.log", plain(noise))
    write("bad.log", plain([*noise, (1, "INFO", "starting"), (2, "ERROR", "db timed out")]))
    assert logscout.scan("bad.log", baseline=("good.log",)).verdict == "incident"


def test_a_crash_loop_that_fills_a_quiet_log_is_new():
    lines = [(at, "INFO", f"flushed {at % 97} pages") for at in range(0, 4 * DAY, 3 * HOUR)]
    for at in range(2 * DAY, 2 * DAY + 8 * HOUR, 300):
        lines += [(at + n / 50, "INFO", f"loading part {'x' * (n + 1)}") for n in range(20)]
        lines.append((at + 1, "ERROR", "this node is not fit to lead"))
    digest = logscout.scan(write("db.log", plain(lines)))
    assert (digest.verdict, digest.episodes[0].start) == ("incident", "2025-03-13T09:00:01Z")


def test_a_stranger_just_before_the_failure_does_not_begin_the_episode():
    probes = [(380 + 2 * n, "ERROR", "dropped a packet from unknown client") for n in range(5)]
    failures = [(400 + n, "ERROR", "ledger refused the entry") for n in range(200)]
    digest = logscout.scan(write("x.log", plain(chatter(900) + probes + failures)))
    assert digest.episodes[0].start == "2025-03-11T09:06:40Z"


def test_a_few_errors_of_the_day_before_do_not_begin_the_episode():
    shop = Shop()
    shop.say("app", [(ONSET - hours * HOUR, "ERROR", "too many rows") for hours in (30, 25, 21, 9)])
    shop.fail(ONSET, shop.end, POOL, path="/checkout")
    digest = shop.scan()
    assert digest.episodes[0].start.startswith("2025-03-13T14:0")
    assert "hikari" in digest.findings[0].template


def test_what_a_program_said_of_a_change_is_shown_with_it():
    shop = Shop()
    said = [(0, "INFO", "reloaded the hikari pool settings"), (1, "ERROR", "line 4 was skipped")]
    shop.say("agent", [(ONSET - 6 * HOUR + at, level, text) for at, level, text in said])
    shop.fail(ONSET, shop.end, POOL)
    assert "line 4 was skipped" in roles(shop.scan().findings[0], "unusual")[0]


def test_a_line_that_stopped_is_told_of_when_the_question_names_it():
    shop = Shop()
    shop.say("sync", [(at, "INFO", "wrote audit trail") for at in range(0, shop.end, 60)])
    shop.say("sync", [(at, "INFO", "copied listings") for at in range(7, ONSET, 200)])
    assert "listings" not in logscout.digest_text(shop.scan())
    assert shop.scan(question="where are the listings?").findings[0].kind == "silent"


def test_warnings_of_slowness_are_not_counted_as_failures():
    shop = Shop()
    shop.often("db", 900, ONSET, shop.end, "WARN", "slow query took {n} steps")
    assert shop.scan().episodes[0].impact is None


def test_one_of_several_services_that_log_alike_is_the_scope():
    for site in ("ams", "fra", "lon"):
        failures = [(400 + 3 * n, "ERROR", "login was dropped") for n in range(60) if site == "fra"]
        write(f"logs/vpn-{site}.log", plain(chatter(600) + failures))
    assert [part.value for part in logscout.scan("logs").episodes[0].scope] == ["vpn-fra"]


def test_a_rival_is_not_called_an_effect():
    shop = Shop()
    for log, said in (("mail", "template is broken"), ("pdf", "font could not be drawn")):
        shop.say(log, [(ONSET + 9 * n, "ERROR", said) for n in range(99)])
    assert [finding.follows for finding in shop.scan().findings] == [None, None]


def test_explain_prints_the_features_whose_sum_is_each_score(cli):
    failures = [(400 + n, "ERROR", "KeyError: 'ledger'") for n in range(200)]
    name = write("x.log", plain(chatter(900) + failures))
    assert "SCORES" not in cli("scan", name).stdout
    [line] = cli("scan", name, "--explain").stdout.split("SCORES")[1].splitlines()[1:]
    score, *parts = map(float, re.findall(r"[-+]?\d+\.\d\d", line))
    assert "specific" in line
    assert score == pytest.approx(sum(parts), abs=0.03)


def test_a_long_name_is_shortened_and_still_opens(cli):
    pod = "shop_checkout-7d9f8b6c5d-x2x4p_0f8fad5b-d9cb-469f-a165-70867728950e"
    failures = [(400 + n, "ERROR", "ledger refused the entry") for n in range(200)]
    write(f"logs/pods/{pod}/checkout/0.log", plain(chatter(900) + failures))
    write("logs/db.log", plain(chatter(100)))
    name, line = re.search(r"(\S+\*\S+)\n(?:.*\n)*? >(\d+)\|", cli("scan", "logs").stdout).groups()
    assert "0f8fad5b" not in name
    assert "ledger refused" in cli("show", f"{name}:{line}").stdout
    assert "ledger refused" in str(logscout.Logs("logs").show(f"{name}:{line}").groups)


def test_a_failed_test_is_explained_by_its_servers_lines():
    failures = [(400 + n, "ERROR", "IOException: journal is read-only") for n in range(20)]
    report = [
        "[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0 <<< FAILURE! - in shop.OrderTest",
        "java.lang.AssertionError: expected:<3> but was:<0>",
        "[INFO] BUILD FAILURE",
    ]
    digest = logscout.scan(write("test.log", plain(chatter(900) + failures) + report))
    cause, symptom, *_ = digest.findings
    assert "journal is read-only" in cause.template
    assert symptom.why == ("what the test reports",)


def test_a_dense_log_has_no_bursts_at_the_edges_of_its_buckets():
    lines = [
        f"{stamp(at / 20)} {'ERROR no preview' if at % 2 else 'INFO served a page'}"
        for at in range(400_000)
    ]
    lines += plain([(9000 + n, "ERROR", "ledger refused the entry") for n in range(30)])
    digest = logscout.scan(write("x.log", lines))
    assert [episode.what for episode in digest.episodes] == ["ledger refused the entry"]
    assert digest.episodes[0].impact.of == pytest.approx(30 + 29 * 20, rel=0.05)


def test_hosts_named_for_their_addresses_are_told_apart():
    for host in ("ip-10-0-11-65", "ip-10-0-12-31", "ip-10-0-13-20"):
        failures = [(400 + n, "ERROR", "dropped a packet") for n in range(60) if "65" in host]
        write(f"logs/{host}/syslog", plain(chatter(600, seed=int(host[-2:])) + failures))
    assert logscout.scan("logs").episodes[0].scope[0].value == "ip-10-0-11-65/syslog"
