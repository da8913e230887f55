"""An investigation as JSON, and a request as text that a person can audit."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from logscout.investigate.session import Investigation
from logscout.render.data import digest_data, to_json


def investigation_json(result: Investigation) -> str:
    """The fields of `scan --json`, and then the investigation's."""
    return to_json(
        digest_data(result.digest)
        | {
            "summary": result.summary,
            "conclusion": asdict(result.conclusion),
            "handoff": str(result.handoff),
            "model": result.model,
            "failure": result.failure or None,
            "usage": asdict(result.usage),
        }
    )


def request_text(request: dict[str, Any]) -> str:
    settings = {key: value for key, value in request.items() if key not in ("system", "messages")}
    sections = {
        "settings": to_json(settings),
        "system": request["system"][0]["text"],
        "user": request["messages"][0]["content"][0]["text"],
    }
    return "\n\n".join(f"--- {title}\n{text}" for title, text in sections.items())
