"""What the caller asks of an investigation. The command line reads its defaults from here."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Literal, get_args

from logscout.model import LogscoutError

Via = Literal["auto", "api", "bedrock", "vertex", "claude-code", "offline"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]

DEFAULT_MODEL = "claude-sonnet-5-6"
# The same model, where it goes by another name.
MODEL_NAMES = {"bedrock": f"global.anthropic.{DEFAULT_MODEL}", "claude-code": "sonnet"}
MAX_SECONDS = 24 * 3600


@dataclass(frozen=True)
class InvestigateOptions:
    via: Via = "auto"
    model: str | None = None
    effort: Effort | None = None
    rounds: int = 4
    token_limit: int = 80_000  # Sent and written, over all calls.
    timeout: float = 180.0  # Seconds, over all calls.
    language: str = ""
    handoff: str | os.PathLike[str] | None = None
    resume: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.via not in get_args(Via):
            raise LogscoutError(f"--via {self.via} is unknown: give {', '.join(get_args(Via))}")
        if self.effort not in (None, *get_args(Effort)):
            levels = ", ".join(get_args(Effort))
            raise LogscoutError(f"--effort {self.effort} is unknown: give {levels}")
        if self.rounds < 0:
            raise LogscoutError(f"--rounds {self.rounds} is negative: give 0 or more")
        if self.token_limit < 1:
            raise LogscoutError(f"--token-limit {self.token_limit} is too small: give 1 or more")
        if not 0 < self.timeout <= MAX_SECONDS:
            raise LogscoutError(f"--timeout {self.timeout:g}: give up to {MAX_SECONDS:,} seconds")

    @property
    def model_name(self) -> str:
        return self.model or MODEL_NAMES.get(self.via, DEFAULT_MODEL)
