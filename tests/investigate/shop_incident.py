"""A small incident with planted secrets, and a diagnosis of it whose citation holds."""

from pathlib import Path

PASSWORD = "hunter2-Zq81xw"
CHANGE_LINE, FAILURE_LINE, QUIET_LINE = 401, 402, 100
FAILURE = "no free connection after 5000ms"
QUIET = "cache warmed in zone kestrel"
EVIDENCE = {"file": "api.log", "line": FAILURE_LINE, "quote": FAILURE, "shows": "first failure"}
DIAGNOSIS = {
    "cause": "The pool was cut from 40 to 4.",
    "confidence": "high",
    "evidence": [EVIDENCE],
    "chain": ["requests wait", "orders fail"],
    "guesses": ["the change was a typo"],
    "ruled_out": ["DNS: no lookup fails"],
    "open_questions": ["who approved it?"],
    "next_checks": ["git log -3 config/"],
}


def stamped(second, text):
    return f"2025-03-11T09:{second // 60:02}:{second % 60:02}Z {text}\n"


def write_logs(folder="logs", extra="", healthy=False):
    lines = [f"INFO served order {n} request_id=req{n:09}" for n in range(1, 401)]
    lines[QUIET_LINE - 1] = f"INFO {QUIET} password={PASSWORD}"
    if not healthy:
        lines.append("INFO config reloaded: pool size changed from 40 to 4")
        url = f"postgres://shop:{PASSWORD}@db/shop"
        lines += [f"ERROR {FAILURE} request_id=req{n:09} {url} {extra}" for n in range(402, 440)]
    path = Path(folder, "api.log")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(stamped(*line) for line in enumerate(lines)), encoding="utf-8")
    return path


def citing(**changes):
    return DIAGNOSIS | {"evidence": [EVIDENCE | changes]}
