"""The handoff: what it holds, where it goes, and carrying on from it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from messages_server import asks, says
from shop_incident import DIAGNOSIS, FAILURE, PASSWORD, citing, stamped, write_logs

import logscout
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.handoff import saving, store
from logscout.investigate.handoff.resume import load, resume_text
from logscout.investigate.session import Session

FORMAT_1 = Path(__file__).with_name("format-1") / "handoff.md"


def offline(paths="logs", **settings):
    return logscout.investigate(paths, via="offline", **settings)


def twin(result):
    return json.loads(result.handoff.with_suffix(".json").read_text())


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_it_holds_the_working_state(api, log):
    result = logscout.investigate("logs", question="why do orders fail?")
    text, data = result.handoff.read_text(), twin(result)
    sections = dict(part.split("\n", 1) for part in text.split("\n## ")[1:])
    assert "why do orders fail?" in sections["Goal"]
    assert DIAGNOSIS["cause"] in sections["Conclusion"] and "high" in sections["Conclusion"]
    assert "logs/api.log:402" in sections["Evidence"] and FAILURE in sections["Evidence"]
    assert "typo" in sections["Guesses, not shown by the logs"]
    assert "DNS" in sections["Ruled out"] and "approved" in sections["Open questions"]
    assert "Not run: `git log -3 config/`" in sections["Next actions"]
    assert f"{log.absolute()}`: {log.stat().st_size:,} bytes" in sections["Logs"]
    assert data["logs"][0]["fingerprint"] in sections["Logs"] and "Do not load" in sections
    assert (data["format"], data["cause"]) == (1, DIAGNOSIS["cause"])


def test_its_commands_run_as_printed():
    write_logs("it's my `logs`")
    result = offline("it's my `logs`")
    commands = [each["command"] for each in twin(result)["commands"]]
    spans = [
        t.content for b in MarkdownIt().parse(result.handoff.read_text()) for t in b.children or ()
    ]
    assert {command.split()[1] for command in commands} == {"show", "trace", "patterns"}
    for command in commands:
        assert command in spans
        line = f"{shlex.quote(sys.executable)} -m {command}"
        assert "no free connection" in subprocess.check_output(line, shell=True, text=True)


@pytest.mark.parametrize("via", ["offline", "api"])
def test_untrusted_text_never_becomes_markup(api, via):
    markup = "`` ` ![x](http://a.test/x) <img src=x> [y]: http://a.test ` <b> `"
    write_logs(extra=markup)
    words = [markup, f"# {markup}", f"\\{markup}", "``<i>` ``<u>`", "```", "- # <b>"]
    api.script = [
        says(citing(shows=markup) | {"cause": markup, "chain": words, "next_checks": words})
    ]
    text = logscout.investigate("logs", via=via, question=f"# {markup}").handoff.read_text()
    page = MarkdownIt().render(text)
    assert "a.test" in page and page.count("<h1>") == 1
    assert not [tag for tag in ("<img", "<a ", "<b>", "<i>", "<u>", "<pre") if tag in page]


def test_it_stays_short_with_many_logs_of_long_names():
    for number in range(60):
        write_logs(f"logs/{'region-' * 25}{number}", healthy=number > 0)
    result = offline()
    assert len(result.handoff.read_text()) <= 10_000 and len(twin(result)["logs"]) == 60
    assert len(resume_text()) <= 10_000 and FAILURE in result.summary


def test_a_path_that_is_not_utf_8():
    write_logs(os.fsdecode(b"logs/caf\xe9"))
    assert "1 of 1 log unchanged" in resume_text(offline().handoff)


def test_the_folder_ignores_itself_and_no_handoff_is_overwritten(log):
    subprocess.run(["git", "init", "-q"], check=True)
    session = Session(logscout.Logs("logs"))
    paths = [session.conclude(Diagnosis(**DIAGNOSIS)).handoff for _ in range(3)]
    assert len(set(paths)) == 3 and {path.parent for path in paths} == {Path(store.folders()[0])}
    assert subprocess.check_output(["git", "status", "--short"], text=True) == "?? logs/\n"
    os.utime(paths[1], (2**31, 2**31))
    assert store.newest() == str(paths[1])


@pytest.mark.parametrize("taken", ["out.md", "out.json", "out.sent.json"])
def test_a_named_handoff_is_refused_before_the_model_is_asked(api, log, taken):
    Path(taken).write_text("mine")
    with pytest.raises(logscout.LogscoutError, match="never overwritten"):
        logscout.investigate("logs", handoff="out.md")
    assert Path(taken).read_text() == "mine" and not api.requests


def test_a_name_taken_while_the_model_works_loses_nothing(api, log):
    api.script = [lambda: Path("out.md").write_text("mine") and says(DIAGNOSIS)]
    result = logscout.investigate("logs", handoff="out.md")
    assert DIAGNOSIS["cause"] in result.handoff.read_text()
    assert [path.read_text() for path in Path().glob("out*")] == ["mine"]


def test_a_named_handoff_may_be_in_a_new_folder(log):
    assert offline(handoff="notes/today.md").handoff == Path("notes/today.md").absolute()
    assert "unchanged" in resume_text("notes/today.json")


def test_a_folder_that_takes_no_handoff_still_gets_one(log, monkeypatch, tmp_path_factory):
    Path(".logscout").touch()  # Unlike a mode, this stops root too.
    result = offline()
    assert result.handoff.is_relative_to(Path.home()) and str(result.handoff) in result.summary
    assert store.newest() == str(result.handoff)
    monkeypatch.setenv("XDG_STATE_HOME", str(log.absolute()))
    monkeypatch.setattr("tempfile.tempdir", str(temporary := tmp_path_factory.mktemp("temp")))
    assert offline().handoff.is_relative_to(temporary)


def test_an_interrupt_while_writing_leaves_nothing(log, monkeypatch):
    def interrupted(path, replacing=saving.replacing):
        if path.suffix == ".md":
            raise KeyboardInterrupt
        return replacing(path)

    monkeypatch.setattr(saving, "replacing", interrupted)
    with pytest.raises(KeyboardInterrupt):
        offline()
    assert os.listdir(".logscout/handoffs") == [".gitignore"]


@pytest.mark.parametrize(
    ("fate", "change"),
    [
        ("unchanged", lambda log: None),
        ("grown", lambda log: append(log, stamped(999, "INFO more"))),
        ("rotated", lambda log: log.write_text("INFO fresh\n")),
        ("rotated", lambda log: log.write_text("INFO fresh and longer\n" * 9000)),
        ("gone", Path.unlink),
    ],
)
def test_resume_says_what_became_of_each_log(log, fate, change):
    handoff = offline().handoff
    change(log)
    assert f"1 of 1 log {fate}" in resume_text()
    assert handoff.read_text().strip() in resume_text()


def test_carrying_on_keeps_what_was_ruled_out_and_every_note(api, log):
    api.script = [asks(("search", {"regex": "kestrel"})), says(DIAGNOSIS)]
    first = logscout.investigate("logs", question="why?", since="09:01").handoff
    first.write_text(first.read_text().replace("## Ruled out\n", "## Ruled out\n- Not the disk\n"))
    append(first, f"Rolled back at ten.\nWrong lead.\nlog in with password={PASSWORD}\n")
    api.script = [says(DIAGNOSIS | {"ruled_out": ["load: flat"]})]
    second = logscout.investigate(resume=first, question="is it over?")
    for kept in ("DNS: no lookup fails", "search kestrel", "Not the disk", "Rolled back at ten."):
        assert kept in api.opening() and kept in second.handoff.read_text()
    assert PASSWORD not in api.opening() and twin(second)["settings"]["since"] == "09:01"
    second.handoff.write_text(second.handoff.read_text().replace("Wrong lead.\n", ""))
    third = twin(offline(write_logs("newer"), resume=second.handoff))
    assert third["ruled_out"][:2] == ["DNS: no lookup fails", "load: flat"]
    assert (
        third["notes"][:2] == ["- Not the disk", "Rolled back at ten."] and len(third["notes"]) == 3
    )
    assert (third["question"], third["paths"]) == ("is it over?", ["newer/api.log"])


def test_notes_too_long_for_the_page_are_not_lost(log):
    notes = [f"note {number}: " + "words " * 30 for number in range(100)]
    append(handoff := offline().handoff, "\n".join(notes))
    for _ in range(2):
        handoff = offline(resume=handoff).handoff
    assert len(handoff.read_text()) <= 10_000 and list(load(handoff).notes) == notes


def test_carrying_on_from_another_folder_finds_the_same_logs(log, monkeypatch, tmp_path_factory):
    handoff = offline().handoff
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert "another folder" in resume_text(handoff)
    assert FAILURE in offline((), resume=handoff).summary


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "missing"), ("{", "damaged"), ("[]", "damaged"), ('{"format": 99}', "upgrade")],
)
def test_a_handoff_without_a_usable_twin_is_still_printed(log, content, words):
    handoff = offline().handoff
    handoff.with_suffix(".json").unlink()
    if content:
        handoff.with_suffix(".json").write_text(content)
    assert words in resume_text() and FAILURE in resume_text()
    with pytest.raises(logscout.LogscoutError, match=words):
        offline(resume=handoff)


@pytest.mark.parametrize(
    ("file", "words"),
    [(None, "no handoff"), ("x.md", "no such"), ("logs/api.log", "not a handoff")],
)
def test_resume_refuses_what_is_no_handoff(log, file, words):
    with pytest.raises(logscout.LogscoutError, match=words):
        resume_text(file)


def test_format_1_still_opens(log):
    assert "1 of 1 log gone" in resume_text(FORMAT_1)
    state = twin(offline(resume=FORMAT_1))
    assert (
        state["notes"] == ["Rolled back at ten."] and "DNS: no lookup fails" in state["ruled_out"]
    )
