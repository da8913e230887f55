"""CI and build logs: the failing step, its first real error and the runner's summary."""

from making import quoted, text, write
from places import SAMPLES

import logscout

CHATTER = [
    f"Compiling unit_{n} of the {word} library" for n, word in enumerate(["core", "net"] * 200)
]


def actions(*steps):
    lines = ["Complete job name: unit tests"]
    for command, output, status in steps:
        lines += [
            f"##[group]Run {command}",
            command,
            "shell: /usr/bin/bash -e {0}",
            "##[endgroup]",
            *output,
        ]
        lines += [f"##[error]Process completed with exit code {status}."] * bool(status)
    lines += ["Post job cleanup.", "fatal: no such remote", "Cleaning up orphan processes"]
    return write(
        "job.txt",
        [f"2025-03-11T09:00:{n // 99:02}.1204410Z {line}" for n, line in enumerate(lines)],
    )


def test_the_failing_step_and_not_errors_that_others_let_pass():
    failure = [
        "FAIL src/cutoff.test.ts",
        "  ● cutoff › moves orders",
        "",
        '    Expected: "Monday"',
        '    Received: "Saturday"',
        "",
        "      at Object.<anonymous> (src/cutoff.test.ts:42:31)",
    ]
    digest = logscout.scan(
        actions(
            ("npm ci", ["error: optional package skipped", *CHATTER], 0),
            ("npm test", [*CHATTER, *failure, *CHATTER, "Tests: 1 failed, 80 passed"], 1),
        )
    )
    cause, step = digest.findings[:2]
    assert [line for line in failure if line.strip() not in quoted(cause)] == []
    for wanted in ("unit tests", "Run npm test", "1 failed, 80 passed", "exit code 1"):
        assert wanted in quoted(step)
    assert "no such remote" not in logscout.digest_text(digest)


def test_where_no_error_word_appears_the_end_of_the_step_is_shown():
    digest = logscout.scan(
        actions(("make tidy", [*CHATTER, "These files need tidying:", "src/a.c"], 2))
    )
    assert "These files need tidying:\nsrc/a.c" in quoted(digest.findings[0])


def test_a_green_job_is_no_incident():
    assert (
        logscout.scan(actions(("npm test", ["Error: expected by a test", "80 passed"], 0))).verdict
        != "incident"
    )


def test_many_failures_with_one_cause_are_shown_once_with_a_count():
    digest = logscout.scan(SAMPLES / "failing-tests")
    assert digest.findings[0].count == 24
    assert text(SAMPLES / "failing-tests").count("RATES[country.lower()]") == 1


def test_the_first_error_and_not_the_clean_up_after_it():
    lines = [
        *CHATTER,
        "src/scan.c:71:18: error: no member named 'gate'",
        "   71 |   return s->gate;",
        "make: *** [Makefile:40: all] Error 2",
        *CHATTER,
        "error: cannot remove build root",
    ]
    finding = logscout.scan(write("build.log", lines)).findings[0]
    assert "return s->gate" in quoted(finding)
    assert finding.source_files == ("src/scan.c:71",)


def test_the_cause_may_be_in_a_sibling_file():
    write(
        "logs/build.log", ["Executing(%prep): /bin/sh", *CHATTER[:20], "Child return code was: 11"]
    )
    write(
        "logs/root.log",
        [
            f"DEBUG util.py:4:  {line}"
            for line in [*CHATTER, "Error: nothing provides libqr", *CHATTER]
        ],
    )
    assert "nothing provides libqr" in quoted(logscout.scan("logs").findings[0])


def test_an_installer_s_explanation_stays_with_its_error():
    lines = [f"Collecting {name}" for name in ("alpha", "beta", "gamma")] + [
        "ERROR: Cannot install alpha and beta==1.0 because these package versions have conflicting"
        " dependencies.",
        "",
        "The conflict is caused by:",
        "    The user requested beta==1.0",
        "    alpha 2.0 depends on beta>=1.5",
        "",
        "ERROR: ResolutionImpossible",
    ]
    digest = logscout.scan(write("install.log", lines))
    assert digest.kind == "build"
    assert "alpha 2.0 depends on beta>=1.5" in quoted(digest.findings[0])
