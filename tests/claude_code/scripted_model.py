"""Runs the real Claude Code client against a scripted model, inside a network namespace.

Reads a plan as JSON on stdin, and prints the client's result with every request that it made.
"""

import json
import re
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# A script writes this where it needs the id that the scan tool returned.
SCAN_ID = "<scan id>"
AGENT_PROMPT = "Find the root cause of the failure"


def next_block(script, request):
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    step = script[turn] if turn < len(script) else "Done."
    history = json.dumps(request["messages"])
    if isinstance(step, str):
        return {"type": "text", "text": step}
    name, arguments = step
    if scans := re.findall(r"scan_id: (\w+)", history):
        arguments = json.loads(json.dumps(arguments).replace(SCAN_ID, scans[-1]))
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}


def stream(block, model):
    if block["type"] == "text":
        empty, stop = {**block, "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": block["text"]}
    else:
        empty, stop = {**block, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    events = {
        "message_start": {"message": {**message, "model": model, "content": [], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": empty},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
        "message_stop": {},
    }
    return "".join(
        f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
        for kind, fields in events.items()
    )


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            count = len(json.dumps(request["messages"])) // 2
            kind, body = "application/json", json.dumps({"input_tokens": count})
        else:
            agent = "subagent" if AGENT_PROMPT in json.dumps(request["system"]) else "parent"
            self.server.requests[agent].append(request)
            block = next_block(self.server.plan[agent], request)
            kind, body = "text/event-stream", stream(block, request["model"])
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def main():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.plan = plan = json.load(sys.stdin)
    server.requests = {"parent": [], "subagent": []}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    client = subprocess.run(
        plan["command"],
        cwd=plan["folder"],
        env={
            **plan["environment"],
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    json.dump({"status": client.returncode, "output": client.stdout, **server.requests}, sys.stdout)


if __name__ == "__main__":
    main()
