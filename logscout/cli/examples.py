"""The examples that end each command's --help."""

from typing import Any

OVERALL = """
logscout investigate /var/log/myapp        # diagnose, and write a handoff
logscout scan app.log db.log --since 15m   # the evidence alone, offline
kubectl logs deploy/api | logscout scan -
logscout scan --help                       # each command has more examples
"""

BY_COMMAND = {
    "investigate": """
logscout investigate logs/ -q 'Why do checkouts time out?'
logscout investigate logs/ --html incident.html
logscout investigate logs/ --dry-run       # see what would be sent
""",
    "resume": """
logscout resume
logscout resume handoff.md
""",
    "scan": """
logscout scan logs/ --since 15m
logscout scan failed.log --baseline passed.log
logscout scan logs/ --html incident.html
logscout scan build.log --format markdown >> "$GITHUB_STEP_SUMMARY"
journalctl -u api --since today | logscout scan -
""",
    "show": """
logscout show logs/app.log:1250
logscout show logs/app.log:1245-1262
logscout show 5f7e74 logs/                 # an id from scan or patterns
""",
    "search": """
logscout search '(?i)timed? ?out' logs/
logscout search 'status=5..' logs/ --since 09:30 --until 09:45
""",
    "trace": """
logscout trace 4bf92f3577b34da6 logs/
""",
    "patterns": """
logscout patterns logs/
logscout patterns logs/ --budget 1000 --json
""",
    "export": """
logscout export logs/ | jq 'select(.level == "error")'
logscout export logs/ --output events.parquet
""",
    "run": """
logscout run -- pytest -v
logscout run --timeout 600 -- make all
""",
    "install": """
logscout install
logscout install --user --status-line
""",
    "uninstall": """
logscout uninstall --user
""",
    "mcp": """
logscout mcp --allow /var/log/myapp
""",
}


def write(examples: str, formatter: Any) -> None:
    """Never wrapped, so that each can be pasted."""
    formatter.write("\nExamples:" + examples.rstrip().replace("\n", "\n  ") + "\n")
