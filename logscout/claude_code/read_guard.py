"""Decides whether a tool call would pour a large log into the context, and says what to run."""

import os
import re
import shlex

from logscout.claude_code.program import program
from logscout.claude_code.shell import printed_files

# About 26,000 tokens of log, which is six digests.
LARGE_BYTES = 50_000
MAX_NAMED = 5
SAMPLE_BYTES = 4096
_ROTATION = r"([.-][\d-]+)*(\.(gz|bz2|xz|zst))?$"
_LOG_NAME = rf"(?i)([._]log|^syslog|^catalina\.out|^nohup\.out){_ROTATION}"
# Files named like this hold logs and much else, so their folder or their lines decide.
_VAGUE_NAME = rf"(?i)(^[^.]+|\.(txt|out|err|jsonl|ndjson)){_ROTATION}"
_LOG_LINE = (
    rb'(?i)^[^{]{0,60}\d\d:\d\d:\d\d|^\{(?=.*"(msg|message)":).*"(level|severity)":\s*"?\w+"?[,}]'
)


def objection(tool: str, arguments: dict[str, object], folder: str) -> str:
    """Why the call is declined, or nothing."""
    files = []
    if tool == "Bash":
        files = printed_files(str(arguments["command"]), folder)
    elif tool == "Read" and not arguments.get("limit") and arguments.get("offset") in (None, 0, 1):
        files = [os.path.join(folder, os.path.expanduser(str(arguments["file_path"])))]
    logs = [file for file in files if os.path.isfile(file) and _is_log(file)]
    size = sum(map(os.path.getsize, logs))
    if size <= int(os.environ.get("LOGSCOUT_LARGE_LOG_BYTES", LARGE_BYTES)):
        return ""
    named = logs if len(logs) <= MAX_NAMED else [os.path.commonpath(logs)]
    return (
        f"That is {size // 1000:,} KB of log, too much to read whole. Ask the log-investigator"
        f" agent for the cause, or run: {program()} scan {shlex.join(named)}\n"
        "Bounded reads are allowed: Read with a limit, head, tail, grep."
    )


def _is_log(path: str) -> bool:
    folder, name = os.path.split(path)
    if re.search(_LOG_NAME, name):
        return True
    if not re.search(_VAGUE_NAME, name):
        return False
    if os.path.basename(folder).lower() in ("log", "logs"):
        return True
    with open(path, "rb") as file:
        lines = file.read(SAMPLE_BYTES).splitlines()
    return 2 * sum(bool(re.search(_LOG_LINE, line)) for line in lines) > len(lines)
