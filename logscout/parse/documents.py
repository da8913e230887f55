"""Finds the records in JSON that holds many: an export, a query's reply or a batch."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from logscout.parse.lookup import roles_by_ending
from logscout.parse.members import names, plain_name

Node = dict[str, Any]
_JSON = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,]*")


def side_by_side(line: bytes) -> list[bytes]:
    """Each of the objects that follow one another with no newline, and what is left after them."""
    text, parts, at = line.decode(errors="replace"), [], 0
    try:
        while text.startswith("{", at):
            end = _JSON.raw_decode(text, at)[1]
            parts.append(text[at:end])
            at = _BETWEEN.match(text, end).end()  # type: ignore[union-attr]
    except (ValueError, RecursionError):
        pass
    return [part.encode() for part in (*parts, text[at:]) if part] if parts else [line]


def unbatch(line: bytes) -> list[bytes]:
    try:
        found = list(_records_in(json.loads(line), {}))
        return [
            json.dumps(record, ensure_ascii=False).encode(errors="replace") for record in found
        ] or [line]
    except (ValueError, RecursionError):
        return [line]


def _records_in(node: Any, inherited: Node) -> Iterator[Node]:
    if node and isinstance(node, list) and isinstance(row := _plain_value(node), dict):
        yield from _records_in(row, inherited)
    elif isinstance(node, list):
        for item in node:
            yield from _records_in(item, inherited)
    elif isinstance(node, dict):
        yield from _records_of(node, inherited)


def _records_of(node: Node, inherited: Node) -> Iterator[Node]:
    if (rows := _rows_of(node)) is not None:
        yield from (inherited | row for row in rows)
        return
    keys = [key for key, value in node.items() if value and not isinstance(value, list)]
    own = set(map(plain_name, keys))
    message, time, level = (own.intersection(names(role)) for role in ("message", "time", "level"))
    if not (message or (time and level)):
        inner = list(_records_below(node, inherited))
        timed = time or any("time" in roles_by_ending(key) for key in keys)
        if inner or not timed:
            yield from inner
            return
    attributes = _plain_value(node.pop("attributes", []))
    fields = {key: _plain_value(value) for key, value in node.items()}
    yield from _at_both_ends(
        inherited | fields | (attributes if isinstance(attributes, dict) else {})
    )


def _records_below(node: Node, inherited: Node) -> Iterator[Node]:
    """Below a record that has its own time, only another message counts: the rest is its data."""
    resource = node.get("resource")
    known = _plain_value(resource.get("attributes")) if isinstance(resource, dict) else None
    if isinstance(known, dict) and "service.name" in known:
        inherited = inherited | {"service.name": known["service.name"]}
    inherited = inherited | {key: node[key] for key in ("logGroup", "logStream") if key in node}
    timed = not set(map(plain_name, node)).isdisjoint(names("time"))
    for value in node.values():
        if isinstance(value, list if timed else list | dict) and value is not resource:
            for record in _records_in(value, inherited):
                if not timed or not set(map(plain_name, record)).isdisjoint(names("message")):
                    yield record


def _rows_of(node: Node) -> list[Node] | None:
    """Loki gives a stream's labels and its pairs of time and line. Azure gives columns and rows."""
    labels, columns = node.get("stream"), node.get("columns")
    rows = node.get("values", node.get("rows"))
    if not (isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        return None
    if isinstance(labels, dict):
        return [dict(zip(("timestamp", "line"), row, strict=False)) | labels for row in rows]
    if isinstance(columns, list):
        titles = [str(one.get("name") if isinstance(one, dict) else one) for one in columns]
        return [dict(zip(titles, row, strict=False)) for row in rows]
    return None


def _at_both_ends(record: Node) -> Iterator[Node]:
    """A Kubernetes event says when it first and last happened, and how often."""
    count, first = record.get("count"), record.get("firstTimestamp")
    if first and first != record.get("lastTimestamp") and isinstance(count, int) and count > 1:
        yield record | {"count": 1, "lastTimestamp": first}
        record = record | {"count": count - 1}
    yield record


def _plain_value(value: Any) -> Any:
    """Unwrap {"stringValue": x}, and turn a list of keys and values into an object."""
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if key.endswith("Value") or key == "values":
            return _plain_value(inner)
    if isinstance(value, list) and all(_is_pair(item) for item in value):
        return {str(i.get("key") or i.get("field")): _plain_value(i["value"]) for i in value}
    return value


def _is_pair(item: Any) -> bool:
    return isinstance(item, dict) and "value" in item and ("key" in item or "field" in item)
