"""The follow-up tools, defined once for the API loop and the MCP server.

None takes a path to open or a budget, so a model reaches only the scanned logs, a little at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from logscout.api import Logs
from logscout.model import Answer, LogscoutError

ANSWER_TOKENS = 1500
MAX_ARGUMENT_CHARS = 1000


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    argument: str
    method: Callable[[Logs, str, int], Answer]

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {self.argument: {"type": "string"}},
            "required": [self.argument],
            "additionalProperties": False,
        }

    def call(self, logs: Logs, arguments: Mapping[str, object]) -> Answer:
        value = arguments.get(self.argument)
        if not isinstance(value, str) or not 0 < len(value) <= MAX_ARGUMENT_CHARS:
            raise LogscoutError(
                f"{self.name} needs `{self.argument}`: 1 to {MAX_ARGUMENT_CHARS:,} characters"
            )
        return self.method(logs, value, min(ANSWER_TOKENS, logs.catalog.options.budget))


TOOLS = (
    Tool("show", "Read FILE:LINE, FILE:LINE-LINE, or more of a finding's id.", "target", Logs.show),
    Tool("search", "Find lines of any level, grouped and counted.", "regex", Logs.search),
    Tool("trace", "Follow one request id across the logs in time order.", "id", Logs.trace),
)


def find_tool(name: str) -> Tool:
    for tool in TOOLS:
        if tool.name == name:
            return tool
    raise LogscoutError(f"there is no such tool: use {', '.join(tool.name for tool in TOOLS)}")
