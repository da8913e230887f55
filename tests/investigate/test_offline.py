"""The result with no model, and the command line around every back end."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from places import SAMPLES
from shop_incident import (
    CHANGE_LINE,
    DIAGNOSIS,
    FAILURE_LINE,
    PASSWORD,
    stamped,
    write_logs,
)

import logscout

MUST_NAME = {
    "bad-migration": ["RENAME COLUMN phone", 'column "phone" does not exist', "Effects: "],
    "connection-leak": ["remaining connection slots are reserved", "Effects: "],
    "failing-tests": ["test_gross_exceeds_net", "KeyError: 'de'"],
    "silent-worker": ["feedsync went silent", "compacting cursor store", "Effects: "],
}


@pytest.mark.parametrize("case", MUST_NAME)
def test_the_summary_names_the_cause_with_real_lines(case):
    result = logscout.investigate(SAMPLES / case)
    *lines, _, _ = result.summary.split("\n")
    assert re.match(
        r"(Likely cause|Leading suspect) \(\w+ confidence; no model was used\)", lines[0]
    )
    assert len(lines) <= 8 and len("\n".join(lines)) <= 1200
    assert [words for words in MUST_NAME[case] if words not in result.summary] == []
    for citation in result.conclusion.citations:
        line = Path(citation.file).read_text().split("\n")[citation.line - 1]
        assert citation.verified
        # A structured line is shown without its syntax, so its first words are compared.
        assert all(word in line for word in re.findall("[A-Za-z]{4,}", citation.quote)[:3])
    assert not result.handoff.with_suffix(".sent.json").exists()


def test_the_handoff_has_the_timeline_and_the_source_files():
    text = logscout.investigate(SAMPLES / "bad-migration").handoff.read_text()
    assert " change, " in text.split("## Timeline")[1].split("##")[0]
    assert "clinic/views.py" in text.split("## Source files")[1].split("##")[0]


def test_a_timeline_of_two_steps_is_in_the_handoff():
    lines = ["INFO served order"] * 300 + ["INFO deployed release 7", "ERROR disk is full"]
    Path("app.log").write_text("".join(stamped(*line) for line in enumerate(lines)))
    data = json.loads(logscout.investigate("app.log").handoff.with_suffix(".json").read_text())
    assert [(m["kind"], m["line"]) for m in data["timeline"]] == [("change", 301), ("failure", 302)]


def test_steady_errors_are_not_called_healthy_or_an_incident():
    lines = ("INFO served order", "INFO served basket", "ERROR mail relay refused the message")
    Path("app.log").write_text("".join(stamped(n, lines[n % 3]) for n in range(900)))
    summary = logscout.investigate("app.log").summary
    assert summary.startswith("Nothing began or got worse") and "relay refused" in summary
    assert "--baseline" in summary


def test_clean_logs_say_so():
    summary = logscout.investigate(write_logs(healthy=True)).summary
    assert summary.startswith("No failure found") and "Next: logscout search" in summary


def test_a_build_that_gives_no_reason_shows_its_last_output():
    lines = ["##[group]Run ./check.sh", "##[endgroup]", "these files need formatting: a.py"]
    Path("ci.log").write_text("\n".join([*lines, "##[error]Process completed with exit code 1.\n"]))
    summary = logscout.investigate("ci.log").summary
    assert "need formatting" in summary and "exit code 1" in summary


def test_the_smallest_budget_still_gives_a_result(log):
    assert f"api.log:{FAILURE_LINE}| " in logscout.investigate("logs", budget=200).summary


def test_the_command_prints_the_summary_and_resume_prints_the_handoff(log, cli):
    done = cli("investigate", "logs")
    assert (done.returncode, done.stderr) == (0, "") and PASSWORD not in done.stdout
    assert f"api.log:{CHANGE_LINE}| " in done.stdout and f"api.log:{FAILURE_LINE}| " in done.stdout
    handoff = Path(re.search("^Handoff: (.*)", done.stdout, re.MULTILINE)[1])
    assert handoff.read_text().strip() in cli("resume").stdout


def test_a_question_that_no_model_hears_is_pointed_out(log, cli):
    done = cli("investigate", "logs", "--language=Japanese", "--json")
    data = json.loads(done.stdout)
    assert "no model was asked" in done.stderr and done.returncode == 0
    assert (data["verdict"], data["model"]) == ("incident", None) and Path(data["handoff"]).exists()


def test_the_reports_carry_the_diagnosis(api, log, cli):
    done = cli("investigate", "logs", "--format=markdown", "--html=report.html")
    for text in (done.stdout, Path("report.html").read_text()):
        assert "The pool was cut from 40 to 4" in text and "not run" in text
        assert PASSWORD not in text


def test_a_dry_run_prints_the_very_request_and_does_nothing_else(api, log, cli):
    as_json, as_text = (cli("investigate", "logs", "--dry-run", *o) for o in (["--json"], []))
    assert not api.requests and not Path(".logscout").exists()
    assert logscout.investigate("logs").conclusion.cause == DIAGNOSIS["cause"]
    assert [json.loads(as_json.stdout)] == api.requests and api.opening() in as_text.stdout


@pytest.mark.parametrize("arguments", [[], ["logs", "--no-redact"], ["logs", "--via=pigeon"]])
def test_bad_usage_gets_one_line(api, log, cli, arguments):
    done = cli("investigate", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert not api.requests


@pytest.mark.parametrize(
    "setting",
    [
        {"via": "pigeon"},
        {"effort": "some"},
        {"rounds": -1},
        {"timeout": float("nan")},
        {"token_limit": 0},
        {"redact": False},
        {"handoff": "logs"},
        {"handoff": "logs/api.log/x.md"},
        {"question": "why " * 900},
    ],
)
def test_the_library_refuses_bad_settings(log, setting):
    with pytest.raises(logscout.LogscoutError):
        logscout.investigate("logs", **setting)


def test_every_public_name_loads_and_only_on_use():
    assert all(getattr(logscout, name).__name__ == name for name in logscout.__all__)
    script = (
        "import sys; known = set(sys.modules);"
        " from logscout.investigate.handoff.store import newest;"
        " print(*(name for name in set(sys.modules) - known if 'logscout' not in name))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"typing", "re", "pathlib", "dataclasses", "pydantic", "polars"} & set(loaded)
