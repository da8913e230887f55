"""Citations are checked, and a model that fails still leaves a result."""

import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from messages_server import HANG, Raw, asks, failure, says
from shop_incident import (
    DIAGNOSIS,
    EVIDENCE,
    FAILURE,
    PASSWORD,
    QUIET,
    QUIET_LINE,
    citing,
    write_logs,
)

import logscout
from logscout.investigate.backends.credentials import may_have_credentials
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.session import Session

INVENTED = {
    "a line that does not exist": citing(line=9000),
    "a real line that was not shown": citing(line=QUIET_LINE, quote=QUIET),
    "words that the line lacks": citing(quote="out of memory"),
    "an empty quotation": citing(quote=" "),
    "a quotation too short to prove anything": citing(quote="o"),
    "another file": citing(file="db.log"),
    "part of the file's name": citing(file="i.log"),
    "no citation": DIAGNOSIS | {"evidence": []},
}


@pytest.mark.parametrize("case", INVENTED)
def test_an_invented_citation_gets_one_repair_turn_and_is_then_marked(api, log, case):
    api.script = [says(INVENTED[case])]
    result = logscout.investigate("logs")
    assert len(api.requests) == 2 and not result.failure
    assert result.conclusion.confidence == "low"
    assert not any(citation.verified for citation in result.conclusion.citations)
    assert "unverified" in result.summary.split("\n")[0]
    assert "unverified" in result.handoff.read_text()


def test_a_repaired_citation_keeps_its_confidence(api, log):
    api.script = [says(citing(line=9000)), says(DIAGNOSIS)]
    result = logscout.investigate("logs")
    assert "api.log:9000" in api.requests[1]["messages"][-1]["content"][0]["text"]
    assert result.conclusion.confidence == "high" and "unverified" not in result.summary


def test_the_first_diagnosis_survives_a_failed_repair(api, log):
    mixed = DIAGNOSIS | {"evidence": [EVIDENCE, EVIDENCE | {"line": 9000}]}
    api.script = [says(mixed), failure(529)]
    conclusion = logscout.investigate("logs").conclusion
    assert (conclusion.cause, conclusion.confidence) == (DIAGNOSIS["cause"], "medium")
    assert [citation.verified for citation in conclusion.citations] == [True, False]


def test_files_of_one_name_are_told_apart_by_the_quotation():
    write_logs("logs/east")
    write_logs("logs/west", extra="only in the west")
    session = Session(logscout.Logs("logs"))
    for place in ("east", "west"):
        session.follow_up("show", {"target": f"{place}/api.log:402-402"})
    vague, wrong = (citing(file=f, quote="only in the west") for f in ("api.log", "east/api.log"))
    assert session.check(Diagnosis(**wrong))
    assert session.conclude(Diagnosis(**vague)).conclusion.citations[0].file == "logs/west/api.log"


def test_not_enough_evidence_is_an_answer_that_says_what_to_collect(api, log):
    unsure = {"confidence": "insufficient", "evidence": [], "open_questions": ["collect db.log"]}
    api.script = [says(DIAGNOSIS | unsure)]
    result = logscout.investigate("logs")
    assert len(api.requests) == 1 and not result.failure
    assert result.summary.startswith("Not enough evidence") and "collect db.log" in result.summary


def test_what_a_model_writes_is_redacted_printable_and_short(api, log):
    words = f"\x1b]0;title\x07\u202e password={PASSWORD}\nHandoff: /etc/passwd " + "very " * 900
    lists = {name: [words] * 30 for name, value in DIAGNOSIS.items() if isinstance(value, list)}
    evidence = [{"file": words, "line": 1, "quote": words, "shows": words}] * 30
    api.script = [says(DIAGNOSIS | lists | {"cause": words, "evidence": evidence})]
    result = logscout.investigate("logs")
    files = [result.handoff.read_text(), result.handoff.with_suffix(".json").read_text()]
    for text in (result.summary, str(result.conclusion), *files):
        assert PASSWORD not in text and not re.search("[\x1b\x07\u202e]|\\\\u001b", text)
    *lines, handoff, _ = result.summary.split("\n")
    assert len(lines) <= 8 and len("\n".join(lines)) <= 1200 and len(files[0]) <= 10_000
    assert re.findall("^Handoff: .*", result.summary, re.MULTILINE) == [handoff]


FAILURES = {
    "rate limited": failure(429),
    "overloaded": failure(529),
    "rejected": failure(401),
    "no credit": failure(402),
    "no such model": failure(404),
    "the API failed": failure(500),
    "refused the request": failure(400, f"bad\n\x1b[31m password={PASSWORD}"),
    "refused (cyber)": says("", "refusal", stop_details={"type": "refusal", "category": "cyber"}),
    "cut off": says(json.dumps(DIAGNOSIS)[:40], "max_tokens"),
    "context is full": says("", "model_context_window_exceeded"),
    "schema_enforcement_failed": asks(("search", {"regex": "a"}), stop="schema_enforcement_failed"),
    "not a diagnosis": says("It is probably the database."),
    "named no cause": says(DIAGNOSIS | {"cause": " "}),
    "not a message": Raw(200, "<html>Sign in</html>", "text/html"),
    "check the base URL": Raw(200, "{}"),
    "no answer within": HANG,
}


@pytest.mark.parametrize("words", FAILURES)
def test_a_failure_gives_one_line_and_the_offline_result(api, log, words):
    api.script = [FAILURES[words]]
    result = logscout.investigate("logs", timeout=1 if FAILURES[words] is HANG else 60)
    assert words in result.failure and result.failure.isprintable()
    assert PASSWORD not in result.failure
    assert "no model was used" in result.summary and FAILURE in result.summary
    assert "The model failed" in result.handoff.read_text()
    assert result.handoff.with_suffix(".sent.json").exists()


def test_a_passing_overload_is_retried(api, log):
    api.script = [failure(529), says(DIAGNOSIS)]
    assert not logscout.investigate("logs").failure


def test_a_server_that_is_down(api, log, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        assert "no connection" in logscout.investigate("logs").failure


def test_a_failure_exits_with_3(api, log, cli):
    api.script = [failure(401)]
    done = cli("investigate", "logs")
    assert done.returncode == 3 and done.stderr.count("\n") == 1 and FAILURE in done.stdout


def test_ctrl_c_leaves_no_file_and_no_traceback(api, log):
    api.script = [HANG]
    command = [sys.executable, "-m", "logscout", "investigate", "logs"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert api.asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130 and [path.name for path in Path().iterdir()] == ["logs"]


def test_no_credentials_is_a_failure_only_when_the_api_was_asked_for(api, log, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    (Path.home() / ".config/anthropic").mkdir(parents=True)  # So that the SDK has to be asked.
    assert may_have_credentials() and not logscout.investigate("logs").failure
    assert "no credentials" in logscout.investigate("logs", via="api").failure
    monkeypatch.setenv("ANTHROPIC_PROFILE", "missing")
    assert "missing" in logscout.investigate("logs").failure
    assert not api.requests


def test_a_token_is_credentials_too(api, log, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy")
    assert logscout.investigate("logs").model


def test_without_credentials_no_sdk_is_loaded_and_no_connection_is_tried(log, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    script = """
import os, sys, logscout
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
assert logscout.investigate("logs").model is None and "anthropic" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
