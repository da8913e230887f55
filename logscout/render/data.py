"""JSON: the same evidence as the text, for programs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from logscout.model import Answer, Digest, Pattern

SCHEMA = 1
_FOR_CHARTS = ("slice_labels", "activity", "patterns")


def digest_data(digest: Digest) -> dict[str, Any]:
    data = asdict(replace(digest, activity=(), patterns=()))
    return {"schema": SCHEMA, **{key: data[key] for key in data if key not in _FOR_CHARTS}}


def digest_json(digest: Digest) -> str:
    return to_json(digest_data(digest))


def answer_json(answer: Answer) -> str:
    return to_json({"schema": SCHEMA, **asdict(answer)})


def patterns_json(patterns: Sequence[Pattern], omitted: int = 0) -> str:
    listed = [asdict(pattern) for pattern in patterns]
    return to_json({"schema": SCHEMA, "patterns": listed, "omitted": {"patterns": omitted}})


def to_json(data: Any) -> str:
    # A path can hold bytes that are not UTF-8, and those have no JSON spelling but an escape.
    return json.dumps(data, ensure_ascii=False).encode(errors="backslashreplace").decode()
