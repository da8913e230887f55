"""The API back end: a fresh conversation with a bounded number of follow-ups.

It sends no sampling, thinking or forced-tool settings and only ever appends to its history, since
current models answer anything else with a 400.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import anthropic
from anthropic.types import Message, ToolUseBlock

from logscout.investigate.backends.backend import Backend, ModelFailure, Step, read_diagnosis
from logscout.investigate.backends.client import Client, open_client, send
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.options import InvestigateOptions
from logscout.investigate.prompt import scrub, system_prompt
from logscout.investigate.session import Session
from logscout.investigate.usage import Call, list_price
from logscout.model import LogscoutError
from logscout.render.text import digest_text
from logscout.tokens import estimate_tokens
from logscout.tools import ANSWER_TOKENS, TOOLS

# Thinking counts against a reply's length.
REPLY_TOKENS = {"xhigh": 32_000, "max": 64_000}
USUAL_REPLY_TOKENS = 16_000
CALLS_PER_ROUND = 4
CACHED = {"cache_control": {"type": "ephemeral"}}
LAST_CALL = "No more follow-ups are possible. Give your best diagnosis now."
STOPS = {
    "max_tokens": "the reply was cut off: lower --effort",
    "model_context_window_exceeded": "the model's context is full: lower --budget",
}


class Conversation(Backend):
    _client: Client

    def __init__(self, session: Session, options: InvestigateOptions, step: Step) -> None:
        super().__init__(session, options, step)
        self._rounds_left = options.rounds
        if not self._can_afford_a_round(estimate_tokens(digest_text(session.digest))):
            self._rounds_left = 0
        self._has_tools = self._rounds_left > 0
        # Writing to the cache costs extra, which only a second call earns back.
        first = _text(self.opening(self._rounds_left)) | (CACHED if self._has_tools else {})
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": [first]}]

    def request(self) -> dict[str, Any]:
        effort = self.options.effort
        form = {"type": "json_schema", "schema": anthropic.transform_schema(Diagnosis)}
        request: dict[str, Any] = {
            "model": self.options.model_name,
            "max_tokens": REPLY_TOKENS.get(effort or "", USUAL_REPLY_TOKENS),
            "output_config": {"format": form} | ({"effort": effort} if effort else {}),
            "system": [_text(system_prompt()) | CACHED],
            "messages": list(self._messages),
        }
        if self._has_tools:
            request["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.schema}
                for t in TOOLS
            ]
            if not self._rounds_left:
                request["tool_choice"] = {"type": "none"}
        return request

    def diagnose(self) -> Diagnosis:
        with open_client(self.options.via) as self._client:
            return super().diagnose()

    def answer(self) -> Diagnosis:
        while (reply := self._call()).stop_reason == "tool_use" and self._rounds_left:
            asked = [block for block in reply.content if block.type == "tool_use"]
            results = [self._result(block, index) for index, block in enumerate(asked)]
            self._rounds_left -= 1
            if not self._can_afford_a_round(self.session.usage.calls[-1].sent):
                self._rounds_left = 0
            closing = [] if self._rounds_left else [_text(LAST_CALL)]
            self._messages.append({"role": "user", "content": results + closing})
        if reply.stop_reason == "refusal":
            category = reply.stop_details and reply.stop_details.category
            raise ModelFailure(
                f"the model refused ({category or 'no reason'}): try another --model"
            )
        if reply.stop_reason != "end_turn":
            unexpected = f"the model stopped without a diagnosis ({reply.stop_reason}): try again"
            raise ModelFailure(STOPS.get(str(reply.stop_reason), unexpected))
        return read_diagnosis("".join(b.text for b in reply.content if b.type == "text"))

    def tell(self, text: str) -> None:
        self._rounds_left = 0
        self._messages.append({"role": "user", "content": [_text(text)]})

    def _call(self) -> Message:
        seconds, request = self.seconds_left(), self.request()
        self.session.requests.append(request)
        try:
            reply = send(self._client, request, seconds)
        except TimeoutError:
            raise self.timed_out() from None
        usage = reply.usage
        call = Call(
            usage.input_tokens or 0,
            usage.output_tokens or 0,
            usage.cache_creation_input_tokens or 0,
            usage.cache_read_input_tokens or 0,
        )
        if self.options.via in ("auto", "api"):  # The clouds set their own prices.
            call = replace(call, cost=list_price(self.options.model_name, call))
        self.session.usage.calls.append(call)
        # As plain data, since the requests are saved.
        blocks = [block.to_dict(mode="json") for block in reply.content]
        self._messages.append({"role": "assistant", "content": blocks})
        return reply

    def _result(self, block: ToolUseBlock, index: int) -> dict[str, Any]:
        result = {"type": "tool_result", "tool_use_id": block.id}
        arguments = block.input if isinstance(block.input, dict) else {}
        try:
            if index >= CALLS_PER_ROUND or (index and self._past_half_time()):
                raise LogscoutError("not run: this round has reached its limit")
            self.step(scrub(" ".join(map(str, (block.name, *arguments.values())))))
            return result | {"content": self.session.follow_up(block.name, arguments)}
        except LogscoutError as error:
            return result | {"content": str(error), "is_error": True}

    def _can_afford_a_round(self, context_tokens: int) -> bool:
        """A round is two calls, the one that asks and the one that then concludes."""
        needed = 2 * (context_tokens + ANSWER_TOKENS) + ANSWER_TOKENS
        return needed <= self.tokens_left() and not self._past_half_time()

    def _past_half_time(self) -> bool:
        """The second half is kept for the diagnosis."""
        return self.seconds_left() < self.options.timeout / 2


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
