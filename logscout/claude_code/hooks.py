"""Answers Claude Code's hooks. One runs before every Read and Bash call, so imports are few."""

import json
import os
import sys
import time

RECENT_HOURS = 72


def answer_hook(event: str) -> None:
    """Print the answer to the event on stdin. No answer, as after a fault, lets it through."""
    try:
        name, answer = _EVENTS[event]
        if fields := answer(json.loads(sys.stdin.buffer.read())):
            print(json.dumps({"hookSpecificOutput": {"hookEventName": name, **fields}}))
    except Exception as error:
        print(f"logscout: the hook was skipped ({error!r})", file=sys.stderr)


def _guard_read(event: dict[str, object]) -> dict[str, str]:
    from logscout.claude_code.read_guard import objection

    arguments = event["tool_input"]
    assert isinstance(arguments, dict)
    reason = objection(str(event["tool_name"]), arguments, str(event["cwd"]))
    return {"permissionDecision": "deny", "permissionDecisionReason": reason} if reason else {}


def _point_to_handoff(event: dict[str, object]) -> dict[str, str]:
    from logscout.claude_code.program import program
    from logscout.investigate.handoff.store import newest

    folder = os.path.realpath(str(event["cwd"]))
    path = newest(folder)
    if not path or not path.isprintable():
        return {}
    hours = (time.time() - os.path.getmtime(path)) / 3600
    if hours > RECENT_HOURS:
        return {}
    age = f"{hours:.0f} h" if hours >= 1 else "under an hour"
    return {
        "additionalContext": f"A log investigation's handoff, {age} old, is at"
        f" {path.removeprefix(folder + os.sep)}. If the task concerns it, run `{program()} resume`."
    }


_EVENTS = {
    "pre-tool-use": ("PreToolUse", _guard_read),
    "session-start": ("SessionStart", _point_to_handoff),
}
