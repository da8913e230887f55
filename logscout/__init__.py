"""Find the cause of an incident in its logs.

Hooks import this on every tool call, so everything in it loads on first use.
"""

import importlib

TYPE_CHECKING = False  # Type checkers know the name, and importing typing would slow every hook.
if TYPE_CHECKING:
    from logscout.api import Logs, scan
    from logscout.investigate.options import InvestigateOptions
    from logscout.investigate.run import investigate
    from logscout.investigate.session import Investigation
    from logscout.model import Answer, Conclusion, Digest, Finding, LogscoutError, ScanOptions
    from logscout.render.text import answer_text, digest_text

__all__ = [
    "Answer",
    "Conclusion",
    "Digest",
    "Finding",
    "InvestigateOptions",
    "Investigation",
    "Logs",
    "LogscoutError",
    "ScanOptions",
    "answer_text",
    "digest_text",
    "investigate",
    "scan",
]

# Two of the functions share their names with subpackages. Python binds a subpackage's name when it
# first loads, so both are loaded here, empty as they are, and their names freed for the functions.
for _name in ("scan", "investigate"):
    importlib.import_module(f"logscout.{_name}")
    del globals()[_name]

_HOMES = {
    "scan": "api",
    "Logs": "api",
    "digest_text": "render.text",
    "answer_text": "render.text",
    "investigate": "investigate.run",
    "InvestigateOptions": "investigate.options",
    "Investigation": "investigate.session",
    "Answer": "model",
    "Conclusion": "model",
    "Digest": "model",
    "Finding": "model",
    "LogscoutError": "model",
    "ScanOptions": "model",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'logscout' has no attribute {name!r}")
    return getattr(importlib.import_module(f"logscout.{_HOMES[name]}"), name)
