"""Find the cause of an incident in its logs.

Hooks import this on every tool call, so everything in it loads on first use.
"""

import importlib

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
    "Answer": "model",
    "Digest": "model",
    "Finding": "model",
    "LogscoutError": "model",
    "ScanOptions": "model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'logscout' has no attribute {name!r}")
    return getattr(importlib.import_module(f"logscout.{_HOMES[name]}"), name)
