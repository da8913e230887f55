"""A project and a home folder in which to run the real Claude Code client, off the network."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from places import ROOT

PLUGIN_PARTS = (".claude-plugin", "agents", "hooks", "skills")


class Client:
    def __init__(self, binary, folder):
        self.binary = str(Path(binary).absolute())
        self.home, self.project, self.bin = (folder / name for name in ("home", "project", "bin"))
        for made in (self.home, self.project, self.bin):
            made.mkdir(parents=True)
        (self.bin / "logscout").symlink_to(Path(sys.executable).with_name("logscout"))
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        (self.home / ".claude.json").write_text(json.dumps({"projects": trusted}))
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            # The default with Anthropic's own API, which a base URL would turn off.
            "ENABLE_TOOL_SEARCH": "true",
            # A scripted model answers at once, which can be before a plugin's server is up.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",
        }
        self.prefix, self.server = "", "logscout"

    def set_up(self, way):
        if way == "plugin":
            copy = self.home / "checkout"  # Only the plugin, without a checkout's .venv.
            for part in PLUGIN_PARTS:
                shutil.copytree(ROOT / part, copy / part)
            self.claude("plugin", "marketplace", "add", str(copy))
            self.claude("plugin", "install", "logscout@logscout")
            self.prefix, self.server = "logscout:", "plugin_logscout_logscout"
        else:
            self.logscout(*way.split())

    def tool(self, name):
        return f"mcp__{self.server}__{name}"

    def logscout(self, *arguments):
        command = [Path(sys.executable).with_name("logscout"), *arguments]
        return subprocess.check_output(command, cwd=self.project, env=self.environment, text=True)

    def claude(self, *arguments, parent=(), subagent=()):
        """A step of either script is a text to say, or a tool's name and arguments."""
        plan = {
            "command": [self.binary, *arguments],
            "folder": str(self.project),
            "environment": self.environment,
            "parent": parent,
            "subagent": subagent,
        }
        script = Path(__file__).with_name("scripted_model.py")
        printed = subprocess.check_output(
            ["unshare", "--map-root-user", "--net", sys.executable, script],
            input=json.dumps(plan),
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            text=True,
        )
        result = SimpleNamespace(**json.loads(printed))
        assert result.status == 0, result.output
        return result


def tool_results(request):
    """What each tool call of a conversation returned, in order."""
    return [
        text_of(block["content"])
        for message in request["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_result"
    ]


def text_of(part):
    """All the text in part of a request, free of JSON's escapes."""
    if isinstance(part, list):
        return "\n".join(map(text_of, part))
    if isinstance(part, dict):
        return text_of([part[key] for key in ("text", "content", "messages") if key in part])
    return part
