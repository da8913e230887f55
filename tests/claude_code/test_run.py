import json
import os
import pty
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from logscout.tokens import estimate_tokens

RUN = [sys.executable, "-m", "logscout", "run"]
FAILING_BUILD = Path(__file__).parents[2] / "sample_logs/failing-tests/job.log"
LONG_THEN_HANG = "seq -f 'compiled unit %g' 5000; echo waiting for the lock; touch ready; sleep 60"


def kept(stderr):
    return Path(stderr.split("the output is in ")[1].strip())


def wait_for(name):
    deadline = time.monotonic() + 30
    while not Path(name).exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_short_output_comes_whole_and_in_order_with_the_status(cli):
    script = "cat; echo two >&2; echo three > /dev/stderr; exit 7"
    done = cli("run", "--", "sh", "-c", script, stdin="one\n")
    assert (done.returncode, done.stdout) == (7, "one\ntwo\nthree\n")
    assert kept(done.stderr).read_text() == done.stdout
    assert kept(done.stderr).stat().st_mode & 0o077 == 0


def test_options_after_the_command_are_its_own(cli):
    assert cli("run", "echo", "--json", "--budget").stdout == "--json --budget\n"


def test_short_output_is_redacted_and_the_kept_file_is_not(cli):
    done = cli("run", "--", "printf", r"1%%\r\033[31mpostgres://app:hunter2secret@db/x\r\n")
    assert done.stdout.startswith("postgres://app:[redacted")
    assert "hunter2secret" in kept(done.stderr).read_text()


@pytest.mark.parametrize("budget", [300, 1000, 4000])
def test_long_output_becomes_a_digest_within_the_budget(cli, budget):
    done = cli("run", "--budget", budget, "--", "sh", "-c", 'cat "$0"; exit 1', FAILING_BUILD)
    assert done.returncode == 1
    assert done.stdout.startswith("logscout: incident")
    assert estimate_tokens(done.stdout) <= budget
    assert kept(done.stderr).read_bytes() == FAILING_BUILD.read_bytes()


def test_json_holds_the_status_and_the_digest(cli):
    data = json.loads(cli("run", "--json", "--", "cat", FAILING_BUILD).stdout)
    assert (data["status"], data["text"], data["digest"]["verdict"]) == (0, None, "incident")
    assert Path(data["output"]).is_file()


def test_a_timeout_ends_all_that_the_command_started_and_shows_where_it_hung(cli):
    script = f"(trap 'touch ended; exit' TERM; sleep 60 & wait) & {LONG_THEN_HANG}"
    done = cli("run", "--timeout", "1", "--", "sh", "-c", script)
    assert done.returncode == 124
    assert "5001| waiting for the lock" in done.stdout
    assert "timed out after 1 s" in done.stderr
    assert Path("ended").exists()


def test_a_command_that_ignores_the_timeout_is_killed(monkeypatch):
    from logscout.claude_code import capture

    monkeypatch.setattr(capture, "KILL_AFTER_SECONDS", 0.1)
    script = "trap '' TERM; exec >&- 2>&-; sleep 20; touch survived"
    assert capture.capture(["sh", "-c", script], timeout=0.3).status == 124
    assert not Path("survived").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_passed_on_and_the_digest_still_comes(number):
    with subprocess.Popen(
        [*RUN, "--", "sh", "-c", LONG_THEN_HANG.replace("sleep", "exec sleep")],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for("ready")
        process.send_signal(number)
        assert "5001| waiting for the lock" in process.communicate(timeout=30)[0]
    assert process.returncode == 128 + number


def test_at_a_terminal_the_command_can_prompt_and_gets_one_ctrl_c():
    program = """if True:
        import signal, sys, time
        got = []
        signal.signal(signal.SIGINT, lambda *_: got.append(1))
        print("read", open("/dev/tty").readline().strip())
        open("ready", "w")
        while not got:
            time.sleep(0.01)
        time.sleep(0.3)
        sys.exit(40 + len(got))
    """
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [*RUN, "--", sys.executable, "-c", program], preexec_fn=lambda: os.login_tty(terminal)
    ) as process:
        os.write(keyboard, b"yes\n")
        wait_for("ready")
        os.write(keyboard, b"\x03")
        assert process.wait(30) == 41
    assert b"read yes" in os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)


def test_a_process_left_in_the_background_is_not_waited_for(cli):
    done = cli("run", "--", "sh", "-c", "sleep 300 & echo $!")
    os.kill(int(done.stdout), signal.SIGTERM)
    assert done.returncode == 0
    assert "left a process running" in done.stderr


def test_the_command_finishes_when_its_output_cannot_be_kept(cli):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = cli("run", "--", "sh", "-c", "seq 100000; exit 5", preexec_fn=small_disk)
    assert done.returncode == 5
    assert "587,895 bytes of output were not kept" in done.stderr


def test_the_status_survives_output_that_is_not_text(cli):
    done = cli("run", "--", "sh", "-c", "yes | tr y '\\1' | head -c 99999; exit 3")
    assert done.returncode == 3
    assert "binary" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--", "./no-such-command"], 127),
        (["--", "./"], 126),
        (["--timeout", "0", "--", "touch", "ran"], 2),
        (["--encoding", "klingon", "--", "touch", "ran"], 2),
        ([], 2),
    ],
)
def test_what_cannot_be_run_gets_one_line(cli, arguments, status):
    done = cli("run", *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1)
    assert not Path("ran").exists()
