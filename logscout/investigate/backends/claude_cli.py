"""The `--via claude-code` back end: the user's own `claude -p`, with no tools, in a single shot."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from logscout.investigate.backends.backend import Backend, ModelFailure, Step, read_diagnosis
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.options import InvestigateOptions
from logscout.investigate.prompt import fence, system_prompt
from logscout.investigate.session import Session
from logscout.investigate.usage import Call

# Nothing of the user's set-up loads, and nothing is kept. --bare would also drop their login.
ISOLATED = (
    "--safe-mode",
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
)
# Without this the client reads and sends any file that a log line names as @path.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


class _Tokens(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0


class _Result(BaseModel):
    is_error: bool
    subtype: str = ""
    result: str | None = None
    structured_output: Any = None
    usage: _Tokens = _Tokens()
    total_cost_usd: float | None = None


class ClaudeCli(Backend):
    def __init__(self, session: Session, options: InvestigateOptions, step: Step) -> None:
        super().__init__(session, options, step)
        self._prompt, self._reply = self.opening(rounds=0), ""

    def request(self) -> dict[str, Any]:
        return {
            "model": self.options.model_name,
            "effort": self.options.effort,
            "json_schema": Diagnosis.model_json_schema(),
            "system": [{"type": "text", "text": system_prompt()}],
            "messages": [{"role": "user", "content": [{"type": "text", "text": self._prompt}]}],
        }

    def answer(self) -> Diagnosis:
        finished = self._run()
        try:
            result = _Result.model_validate_json(finished.stdout)
        except ValidationError:
            said = finished.stderr.strip() or finished.stdout.strip()
            raise ModelFailure(f"claude gave no result, and may need updating: {said}") from None
        tokens = result.usage
        call = Call(
            tokens.input_tokens,
            tokens.output_tokens,
            tokens.cache_creation_input_tokens,
            tokens.cache_read_input_tokens,
            result.total_cost_usd,
        )
        self.session.usage.calls += [call] * bool(call.sent)
        if result.is_error:
            raise ModelFailure(f"claude failed: {result.result or result.subtype}")
        self._reply = json.dumps(result.structured_output, ensure_ascii=False)
        return read_diagnosis(self._reply)

    def tell(self, text: str) -> None:
        self._prompt += f"\n\nYou answered:\n{fence(self._reply, 'answer')}\n\n{text}"

    def _run(self) -> subprocess.CompletedProcess[str]:
        if not (program := shutil.which("claude")):
            raise ModelFailure("claude is not on PATH: install Claude Code, or use --via api")
        seconds, request = self.seconds_left(), self.request()
        with tempfile.TemporaryDirectory(prefix="logscout-") as folder:
            (system := Path(folder, "system.txt")).write_text(system_prompt(), encoding="utf-8")
            command = [
                os.path.abspath(program),
                "-p",
                *ISOLATED,
                f"--system-prompt-file={system}",
                f"--json-schema={json.dumps(request['json_schema'])}",
                "--output-format=json",
                *(f"--{name}={request[name]}" for name in ("model", "effort") if request[name]),
            ]
            self.session.requests.append(request)
            try:
                return subprocess.run(
                    command,
                    input=self._prompt,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    cwd=folder,
                    env=os.environ | NO_ATTACHMENTS,
                    timeout=seconds,
                )
            except subprocess.TimeoutExpired:
                raise self.timed_out() from None
            except OSError as error:
                raise ModelFailure(f"{program} cannot be run ({error.strerror})") from error
