"""The plugin's agent, skills and hooks, reworded for a copy that stands outside any plugin."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from logscout.claude_code.program import executable, program
from logscout.claude_code.settings import Setting
from logscout.resources import data_folder

PLUGIN_TOOLS, TOOLS = "mcp__plugin_logscout_logscout", "mcp__logscout"
# Bash rules are left out, since `logscout scan *` would reach any file and `run` any program.
APPROVED = (TOOLS, "Skill(investigate-logs)")
# The name where it starts a command: in code marks, in a Bash rule, or first in a hook.
_COMMAND = re.compile(r"(?:(?<=`)|(?<=Bash\()|\A)logscout(?= [a-z])")


def files() -> Iterator[tuple[str, bytes]]:
    """Each file's place under .claude, and its content."""
    # Declared in the agent, the server runs only while the agent does, and only it has the tools.
    server = json.dumps([{"logscout": {"command": executable(), "args": ["mcp"]}}])
    for kind in ("agents", "skills"):
        folder = data_folder(kind)
        for path in sorted(folder.rglob("*.md")):
            text = _reword(path.read_text(encoding="utf-8"))
            if kind == "agents":
                text = text.replace("\n---\n", f"\nmcpServers: {server}\n---\n", 1)
            yield f"{kind}/{path.relative_to(folder).as_posix()}", text.encode()


def settings(status_line: bool) -> Iterator[Setting]:
    events = json.loads((data_folder("hooks") / "hooks.json").read_bytes())["hooks"]
    for event, groups in events.items():
        for group in groups:
            hooks = [{**hook, "command": _reword(hook["command"])} for hook in group["hooks"]]
            yield Setting(keys=("hooks", event), value={**group, "hooks": hooks})
    for rule in APPROVED:
        yield Setting(keys=("permissions", "allow"), value=rule)
    if status_line:
        command = {"type": "command", "command": f"{program()} statusline"}
        yield Setting(keys=("statusLine",), value=command, in_list=False)


def _reword(text: str) -> str:
    text = text.replace(PLUGIN_TOOLS, TOOLS).replace("logscout:log-", "log-")
    return _COMMAND.sub(lambda _: program(), text)
