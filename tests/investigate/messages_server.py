"""A Messages API on loopback that replies from a script, and rejects what the real one does."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "output_config"}
FIELDS |= {"anthropic_version"}
UNSUPPORTED = {"oneOf", "not", "minimum", "maximum", "minLength", "maxLength", "maxItems"}
USAGE = {"input_tokens": 1000, "output_tokens": 100}
HANG = object()


@dataclass
class Raw:
    status: int
    body: str
    kind: str = "application/json"


def failure(status, message="no"):
    return Raw(status, json.dumps({"type": "error", "error": {"type": "x", "message": message}}))


def says(text, stop="end_turn", **fields):
    text = text if isinstance(text, str) else json.dumps(text)
    return {"content": [{"type": "text", "text": text}], "stop_reason": stop, **fields}


def asks(*calls, stop="tool_use", **fields):
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
    return {"content": blocks, "stop_reason": stop, **fields}


class MessagesServer(ThreadingHTTPServer):
    """Each step is a reply, a Raw, HANG or a function that gives one. The last repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.paths, self.rejections = [], [], [], []
        self.history = []
        self.asked, self.closing = threading.Event(), threading.Event()

    def reply(self, request):
        if fault := next(faults(request, self.history), None):
            self.rejections.append(fault)
            return failure(400, fault)
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step() if callable(step) else step
        if not isinstance(step, dict):
            return step
        turn = len(self.requests)
        content = [{"type": "thinking", "thinking": "", "signature": f"signed-{turn}"}]
        for index, block in enumerate(step["content"]):
            content.append(block | ({"id": f"toolu_{turn}_{index}"} if "input" in block else {}))
        self.history = [*request["messages"], {"role": "assistant", "content": content}]
        message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "m"}
        return Raw(200, json.dumps({**message, "usage": USAGE, **step, "content": content}))

    def results(self):
        """Every tool result that the last request held."""
        blocks = (block for m in self.requests[-1]["messages"] for block in m["content"])
        return [block for block in blocks if block["type"] == "tool_result"]

    def opening(self):
        return self.requests[-1]["messages"][0]["content"][0]["text"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.paths.append(self.path)
        self.server.asked.set()
        authorized = self.headers["authorization"] or self.headers["x-api-key"]
        reply = self.server.reply(request) if authorized else failure(401)
        if reply is HANG:
            self.server.closing.wait()
            return
        self.send_response(reply.status)
        self.send_header("content-type", reply.kind)
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        pass


def faults(request, history):
    messages, config = request["messages"], request.get("output_config", {})
    yield from (f"{name} is not accepted" for name in request.keys() - FIELDS)
    if messages[-1]["role"] != "user":
        yield "assistant prefill is not accepted"
    if request.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "a forced tool is not accepted"
    if "effort" in config and "haiku-4-5" in request.get("model", ""):
        yield "this model has no effort"
    if len(messages) > 1 and messages[: len(history)] != history:
        yield "an earlier turn was changed"
    if sum("cache_control" in part for part in parts(request)) > 4:
        yield "too many cache marks"
    owed = []
    for message in messages:
        blocks = message["content"]
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            yield "empty content"
        if [b.get("tool_use_id") for b in blocks[: len(owed)]] != owed:
            yield "each tool_use needs its tool_result, first in the next message"
        owed = [b["id"] for b in blocks if b["type"] == "tool_use"]
        if owed and "tools" not in request:
            yield "tool_use without tools"
    for part in parts(config.get("format", {}).get("schema")):
        if part.get("type") == "object" and part.get("additionalProperties") is not False:
            yield "objects need additionalProperties: false"
        if part.keys() & UNSUPPORTED or part.get("minItems", 0) > 1:
            yield "the schema has an unsupported keyword"


def parts(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from parts(child)
