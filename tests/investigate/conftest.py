import threading

import pytest
from messages_server import MessagesServer, says
from shop_incident import DIAGNOSIS, write_logs


@pytest.fixture
def log():
    return write_logs()


@pytest.fixture
def api(monkeypatch):
    """The real SDK, pointed at a strict server on loopback."""
    with MessagesServer() as server:
        server.script = [says(DIAGNOSIS)]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.closing.set()
        server.shutdown()
    assert server.rejections == []
