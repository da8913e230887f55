"""What logscout costs and saves in Claude Code: tokens, hook time and MCP's overhead.

    TEST_CLAUDE_BINARY=path/to/claude uv run python benchmarks/claude_code.py [LARGE_LOG]

Tokens are estimates from the requests that the real client sends to a scripted model.
"""

import asyncio
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client as McpClient
from mcp import StdioServerParameters

from logscout.api import Logs
from logscout.investigate.session import Session
from logscout.tokens import estimate_tokens
from logscout.tools import ANSWER_TOKENS

ROOT = Path(__file__).absolute().parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "tests/claude_code")]
from real_client import Client, text_of, tool_results  # noqa: E402
from scripted_model import SCAN_ID  # noqa: E402

SAMPLES = ROOT / "sample_logs"
LOGSCOUT = str(Path(sys.executable).with_name("logscout"))
READ_CHARS = 40_000  # What fits in one call of Claude Code's Read.
HOOK_RUNS, TOOL_RUNS = 50, 5


def table(heading, rows):
    print(f"\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else cell for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def new_client(scratch, way=None):
    client = Client(os.environ["TEST_CLAUDE_BINARY"], Path(tempfile.mkdtemp(dir=scratch)))
    if way:
        client.set_up(way)
    return client


def tokens(request):
    loaded = [tool for tool in request["tools"] if not tool.get("defer_loading")]
    calls = [
        block["input"]
        for message in request["messages"]
        if message["role"] == "assistant"
        for block in message["content"]
        if isinstance(block, dict) and block["type"] == "tool_use"
    ]
    data = json.dumps([loaded, calls], separators=(",", ":"))
    return estimate_tokens(text_of([request["system"], request]) + data)


def session_costs(scratch):
    def first_request(way, tool_search):
        client = new_client(scratch, way)
        client.environment["ENABLE_TOOL_SEARCH"] = tool_search
        return tokens(client.claude("-p", "hello").parent[0])

    bare = {search: first_request(None, search) for search in ("true", "false")}
    for way in ("install", "plugin"):
        yield way, *(first_request(way, search) - bare[search] for search in bare)


def whole_reads(path):
    lines = path.read_text().splitlines()
    ends = itertools.accumulate(len(line) + 8 for line in lines)
    pages = itertools.groupby(enumerate(ends, start=1), lambda pair: pair[1] // READ_CHARS)
    for _, page in pages:
        numbers = [number for number, _ in page]
        yield "Read", {"file_path": str(path), "offset": numbers[0], "limit": len(numbers)}


def context_growth(scratch):
    def growth(client, **scripts):
        run = client.claude("-p", "errors are spiking, look at logs/", **scripts)
        assert not any('"is_error": true' in json.dumps(r) for r in (*run.parent, *run.subagent))
        return tokens(run.parent[-1]) - tokens(run.parent[0]), run

    for sample in sorted(path for path in SAMPLES.iterdir() if path.is_dir()):
        plain, helped = new_client(scratch), new_client(scratch, "install")
        for client in (plain, helped):
            shutil.copytree(sample, client.project / "logs")
        logs = sorted((plain.project / "logs").iterdir())
        read, _ = growth(plain, parent=[call for log in logs for call in whole_reads(log)])
        grep = {"command": "grep -rhiE -C3 'error|fatal|fail' logs | head -c 29000"}
        grepped, _ = growth(plain, parent=[("Bash", grep)])
        # A scripted model has no words of its own, so its answer is logscout's offline summary.
        answer = helped.logscout("investigate", "logs", "--via", "offline")
        task = {"description": "Investigate", "prompt": "Errors are spiking: logs/"}
        task |= {"subagent_type": "log-investigator", "run_in_background": False}
        steps = [
            (helped.tool("scan"), {"paths": ["logs"]}),
            (helped.tool("search"), {"scan_id": SCAN_ID, "regex": "(?i)error"}),
        ]
        grown, run = growth(helped, parent=[("Agent", task)], subagent=[*steps, answer])
        assert "Handoff" in tool_results(run.parent[-1])[0]
        yield sample.name, read, grepped, grown, tokens(run.subagent[-1])


def hook_times():
    folder = str(SAMPLES / "bad-migration")

    def event(command):
        return {"cwd": folder, "tool_name": "Bash", "tool_input": {"command": command}}

    cases = {
        "Python starting, for comparison": ([sys.executable, "-c", ""], {}),
        "a call that passes": ([LOGSCOUT, "hook", "pre-tool-use"], event("git status")),
        "a call that is declined": ([LOGSCOUT, "hook", "pre-tool-use"], event("cat app.log")),
        "session start": ([LOGSCOUT, "hook", "session-start"], {"cwd": folder}),
        "status line": ([LOGSCOUT, "statusline"], {"context_window": {"used_percentage": 60}}),
    }
    times = {name: [] for name in cases}
    for _, (name, (command, given)) in itertools.product(range(HOOK_RUNS), cases.items()):
        with timed(times[name]):
            subprocess.check_output(command, input=json.dumps(given), text=True)
    return [(name, round(statistics.median(taken))) for name, taken in times.items()]


@contextlib.contextmanager
def timed(milliseconds):
    start = time.perf_counter()
    yield
    milliseconds.append((time.perf_counter() - start) * 1000)


async def tool_times(path, scratch):
    logs = Logs(path)
    hit = next(e for finding in logs.digest().findings for e in finding.excerpts)
    word = max(filter(str.isalpha, hit.text.split()), key=len)
    asked = {"show": ("target", f"{hit.file}:{hit.line}"), "search": ("regex", word)}
    asked["trace"] = ("id", word)
    times = {name: ([], []) for name in ("scan", *asked)}
    cache = Path(os.environ["LOGSCOUT_CACHE_DIR"])
    server = StdioServerParameters(
        command=LOGSCOUT, args=["mcp", "--allow", str(path)], env=dict(os.environ), cwd=scratch
    )
    async with McpClient(server) as client:

        async def call(name, **arguments):
            with timed(times[name][1]):
                result = await client.call_tool(name, arguments)
            assert not result.is_error, result.content
            return result.content[0].text

        for _ in range(TOOL_RUNS):
            shutil.rmtree(cache, ignore_errors=True)
            with timed(times["scan"][0]):
                logs = Session(Logs(path)).logs
            shutil.rmtree(cache, ignore_errors=True)
            scan_id = (await call("scan", paths=[str(path)])).split()[1]
            for name, (argument, value) in asked.items():
                with timed(times[name][0]):
                    getattr(logs, name)(value, ANSWER_TOKENS)
                await call(name, scan_id=scan_id, **{argument: value})
    size = f"{sum(entry.source.size for entry in logs.catalog.entries) / 1e6:.1f} MB"
    medians = {name: list(map(statistics.median, both)) for name, both in times.items()}
    return [(size, n, round(a), round(b), f"{b / a:.2f}") for n, (a, b) in medians.items()]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LOGSCOUT_CACHE_DIR"] = f"{scratch}/cache"
        table(("hook", "median ms"), hook_times())
        paths = [SAMPLES / "bad-migration", *(Path(name).absolute() for name in sys.argv[1:])]
        rows = [row for path in paths for row in asyncio.run(tool_times(path, scratch))]
        table(("logs", "tool", "library ms", "MCP ms", "ratio"), rows)
        if "TEST_CLAUDE_BINARY" not in os.environ:
            sys.exit("\nFor the token tables, set TEST_CLAUDE_BINARY to the Claude Code client.")
        table(("way in", "tokens a session", "with tool search off"), session_costs(scratch))
        heading = ("sample", "Read", "one grep", "logscout", "the subagent's own context")
        table(heading, context_growth(scratch))


if __name__ == "__main__":
    main()
