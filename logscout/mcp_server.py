"""The investigation as MCP tools on stdio: scan, the follow-ups, and conclude."""

from __future__ import annotations

import asyncio
import gc
import secrets
import signal
from collections import OrderedDict
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from logscout.api import Logs
from logscout.claude_code.access import Access
from logscout.investigate.diagnosis import Diagnosis
from logscout.investigate.prompt import repair_request, scrub
from logscout.investigate.session import Session
from logscout.model import LogscoutError, ScanOptions
from logscout.tools import TOOLS, find_tool

SCAN_ID = "scan_id"
# Each holds its summary in memory, so the one that has waited longest makes room.
MAX_OPEN_SCANS = 8


class ScanArguments(BaseModel):
    """The options of a scan that a model may set. The budget and redaction are not among them."""

    model_config = ConfigDict(extra="forbid")

    paths: list[str] = Field(description="Files, folders or globs")
    question: str = ""
    baseline: tuple[str, ...] = Field((), description="Logs of a good run")
    since: str = Field("", description="ISO time, 09:30 or 15m")
    until: str = ""
    tz: str = ""
    encoding: str = ""
    date_order: str = Field("", description="dmy, mdy or ymd")


@dataclass
class _OpenScan:
    session: Session
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)
    asked_to_repair: bool = False

    def conclude(self, arguments: dict[str, Any]) -> str:
        diagnosis = Diagnosis.model_validate(arguments)
        if (problems := self.session.check(diagnosis)) and not self.asked_to_repair:
            self.asked_to_repair = True
            raise _Repair(repair_request(problems))
        return self.session.conclude(diagnosis).summary


class _Repair(Exception):
    """The citations that failed, which a model gets one chance to correct."""


class Investigations:
    """Every call after a scan names it, so that agents who share a server never mix."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._scans: OrderedDict[str, _OpenScan] = OrderedDict()

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        if name == "scan":
            session = await asyncio.to_thread(self._scan, ScanArguments.model_validate(arguments))
            scan_id = secrets.token_hex(4)
            self._scans[scan_id] = _OpenScan(session)
            if len(self._scans) > MAX_OPEN_SCANS:
                self._scans.popitem(last=False)
                gc.collect()  # Its tables are few objects, which set off no collection.
            return f"{SCAN_ID}: {scan_id}\n{session.digest_text()}"
        tool = None if name == "conclude" else find_tool(name)
        scan_id = str(arguments.pop(SCAN_ID, ""))
        if not (scan := self._scans.get(scan_id)):
            raise LogscoutError(f"no open scan has that {SCAN_ID}: call scan, and pass on its id")
        self._scans.move_to_end(scan_id)
        async with scan.busy:
            if tool:
                return await asyncio.to_thread(scan.session.follow_up, tool.name, arguments)
            return await asyncio.to_thread(scan.conclude, arguments)

    def _scan(self, arguments: ScanArguments) -> Session:
        named = [*arguments.paths, *arguments.baseline]
        for argument in named:
            self._access.check_argument(argument)
        options = {key: value for key, value in arguments if value and key != "paths"}
        logs = Logs(arguments.paths, ScanOptions(**options))
        self._check_files(logs, named)  # Only now are the members of an archive known.
        session = Session(logs, arguments.question)
        self._check_files(logs, named)  # A rotation during the scan makes it look for them again.
        return session

    def _check_files(self, logs: Logs, named: list[str]) -> None:
        for entry in logs.catalog.entries:
            self._access.check_file(entry.source.path, " or ".join(named))


def tool_list() -> list[types.Tool]:
    return [
        _tool("scan", "Reduce logs to ranked findings.", ScanArguments.model_json_schema()),
        *(_tool(tool.name, tool.description, tool.schema) for tool in TOOLS),
        _tool("conclude", "Check citations, write the handoff.", Diagnosis.model_json_schema()),
    ]


def _tool(name: str, description: str, schema: dict[str, Any]) -> types.Tool:
    schema.pop("description", None)
    schema = _terse(schema, schema.pop("$defs", {}))
    if name != "scan":
        schema["properties"] = {SCAN_ID: {"type": "string"}, **schema["properties"]}
        schema["required"] = [SCAN_ID, *schema["required"]]
    hints = types.ToolAnnotations(
        read_only_hint=name != "conclude", destructive_hint=False, open_world_hint=False
    )
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


def _terse(part: Any, definitions: dict[str, Any]) -> Any:
    """A schema goes out with every request, so it keeps only what a model needs."""
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        part = definitions[part["$ref"].rpartition("/")[2]]
    dropped = ("title", "default", "additionalProperties")
    return {key: _terse(part[key], definitions) for key in part if key not in dropped}


def make_server(access: Access) -> Server[Any]:
    investigations = Investigations(access)

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tool_list())

    async def call_tool(
        _: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            return _result(await investigations.call(request.name, dict(request.arguments or {})))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return _result(scrub("; ".join(faults)), failed=True)
        except (LogscoutError, OSError) as error:
            return _result(scrub(str(error)), failed=True)
        except _Repair as repair:
            return _result(str(repair), failed=True)
        except Exception as error:  # Its message may quote a log.
            return _result(f"an internal fault ({type(error).__name__})", failed=True)

    return Server(
        "logscout", version=version("logscout"), on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve(access: Access) -> None:
    async def run() -> None:
        server = make_server(access)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    # Clients stop a server with SIGINT, and Python would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(run())


def _result(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)], is_error=failed
    )
