"""What the back ends that use a model share: their limits, their failure and the repair turn."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from logscout.evidence.clip import clip
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.options import InvestigateOptions
from logscout.investigate.prompt import opening, repair_request, scrub
from logscout.investigate.session import Session

Step = Callable[[str], None]
FAILURE_CHARS = 300


class ModelFailure(Exception):
    """The model gave no diagnosis. The message is one safe line that says why."""

    def __init__(self, message: str) -> None:
        super().__init__(clip(scrub(message), FAILURE_CHARS, 0))


class NoCredentials(ModelFailure):
    """No failure if the back end was left to logscout: it then works offline."""


class Backend(ABC):
    def __init__(self, session: Session, options: InvestigateOptions, step: Step) -> None:
        self.session, self.options, self.step = session, options, step
        self._deadline = time.monotonic() + options.timeout

    @abstractmethod
    def request(self) -> dict[str, Any]:
        """What is sent next, in the shape of a Messages request."""

    @abstractmethod
    def answer(self) -> Diagnosis: ...

    @abstractmethod
    def tell(self, text: str) -> None:
        """Add the user's reply to the last answer."""

    def diagnose(self) -> Diagnosis:
        self.step(f"Asking {self.options.model_name}")
        first = self.answer()
        if not (problems := self.session.check(first)) or self.tokens_left() <= 0:
            return first
        self.step("Asking it to correct its citations")
        self.tell(repair_request(problems))
        try:
            return self.answer()
        except ModelFailure:
            return first  # Its faulty citations are marked when it is concluded.

    def opening(self, rounds: int) -> str:
        session = self.session
        earlier = session.earlier.briefing() if session.earlier else ""
        return opening(
            session.digest_text(), session.question, earlier, self.options.language, rounds
        )

    def tokens_left(self) -> int:
        return self.options.token_limit - self.session.usage.sent - self.session.usage.output

    def seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise self.timed_out()
        return left

    def timed_out(self) -> ModelFailure:
        return ModelFailure(f"no answer within {self.options.timeout:g} s: raise --timeout")


def read_diagnosis(reply: str) -> Diagnosis:
    try:
        diagnosis = Diagnosis.model_validate_json(reply)
    except ValidationError:
        raise ModelFailure(
            "the reply was not a diagnosis: use a --model that has structured output"
        ) from None
    if not scrub(diagnosis.cause):
        raise ModelFailure("the reply named no cause: try again")
    return diagnosis
