"""Runs a command, passes signals on to it, and keeps all that it prints in a private file."""

from __future__ import annotations

import contextlib
import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from logscout.cache import create_private
from logscout.model import LogscoutError

OUTPUT_PREFIX = "run-"
# The statuses that shells and timeout(1) use.
TIMED_OUT, CANNOT_RUN, NOT_FOUND, SIGNALLED = 124, 126, 127, 128
KILL_AFTER_SECONDS = 5
# How long the command's background processes may go on printing after it has ended.
LINGER_SECONDS = 1
POLL_SECONDS = 0.05
BLOCK_BYTES = 1 << 16


class CannotStart(LogscoutError):
    def __init__(self, name: str, error: OSError) -> None:
        missing = isinstance(error, FileNotFoundError)
        advice = "no such command; for pipes and the like, run sh -c '...'"
        super().__init__(f"{name}: {advice if missing else error.strerror}")
        self.status = NOT_FOUND if missing else CANNOT_RUN


@dataclass(frozen=True)
class Outcome:
    status: int
    ending: str
    output: Path
    notices: tuple[str, ...]


def capture(command: Sequence[str], timeout: float | None = None) -> Outcome:
    file, path = create_private(OUTPUT_PREFIX, ".log")
    with file:
        job = _Job(timeout)
        with job.passing_signals():
            try:
                job.start(command)
            except OSError as error:
                path.unlink()
                raise CannotStart(command[0], error) from error
            notices = _keep(job.output(), file)
            status, ending = job.result()
    if job.left_running:
        notices.append("it left a process running, whose further output has nowhere to go")
    return Outcome(status, ending, path, tuple(notices))


def _keep(blocks: Iterator[bytes], file: BinaryIO) -> list[str]:
    try:
        for block in blocks:
            while block:
                block = block[os.write(file.fileno(), block) :]
    except OSError as error:
        lost = sum(map(len, blocks)) + len(block)  # The command must not stall on a full pipe.
        return [f"the last {lost:,} bytes of output were not kept ({error.strerror})"]
    return []


class _Job:
    def __init__(self, timeout: float | None) -> None:
        self.left_running = False
        self._timeout = timeout
        self._timed_out = False
        self._received: list[int] = []
        self._deadline = time.monotonic() + (timeout or math.inf)
        # A group of its own lets a signal reach all that the command started, but takes away
        # the terminal, where sudo and ssh ask for passwords.
        self._own_group = timeout is not None or not _in_foreground()

    @contextlib.contextmanager
    def passing_signals(self) -> Iterator[None]:
        numbers = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)
        before = {
            number: signal.signal(number, lambda got, _: self._received.append(got))
            for number in (*numbers, signal.SIGUSR1, signal.SIGUSR2)
            if signal.getsignal(number) != signal.SIG_IGN  # As under nohup.
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def start(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=self._own_group,
            close_fds=False,  # The command may be given <(...) or make's job server.
        )

    def output(self) -> Iterator[bytes]:
        assert self._process.stdout
        stop_at = math.inf
        with self._process.stdout as pipe:
            while time.monotonic() < stop_at:
                if select.select([pipe], [], [], POLL_SECONDS)[0]:
                    if not (block := os.read(pipe.fileno(), BLOCK_BYTES)):
                        return
                    yield block
                if not self._tend():
                    stop_at = min(stop_at, time.monotonic() + LINGER_SECONDS)
        self.left_running = not self._timed_out

    def result(self) -> tuple[int, str]:
        while self._tend():  # It may close its output long before it ends.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(POLL_SECONDS)
        code = self._process.returncode
        if self._timed_out:
            self._send(signal.SIGKILL)
            return TIMED_OUT, f"timed out after {self._timeout:g} s"
        if code < 0:
            return SIGNALLED - code, f"ended by signal {-code} ({signal.strsignal(-code)})"
        return code, f"exit status {code}"

    def _tend(self) -> bool:
        """Deliver the signals that are due, and say whether the command still runs."""
        while self._received:
            number = self._received.pop(0)
            # In our group the command has already had these two from the keyboard.
            if self._own_group or number not in (signal.SIGINT, signal.SIGQUIT):
                self._send(number)
        running = self._process.poll() is None
        if running and time.monotonic() > self._deadline:
            self._send(signal.SIGKILL if self._timed_out else signal.SIGTERM)
            self._timed_out = True
            self._deadline = time.monotonic() + KILL_AFTER_SECONDS
        return running

    def _send(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if self._own_group:
                os.killpg(self._process.pid, number)
            else:
                self._process.send_signal(number)


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False
