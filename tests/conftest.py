import os
import subprocess
import sys

import pytest

from logscout.scan.kernel.loading import kernel


@pytest.fixture(autouse=True, scope="session")
def compiled_kernel():
    """Else whichever test came first would find a word about compiling on stderr."""
    kernel()


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """No test sees real credentials, the user's cache or the checkout as its working folder."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "LOGSCOUT_", "AWS_", "GOOGLE_", "XDG_")):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LOGSCOUT_CACHE_DIR", str(home / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Run the real command, and return the finished process with its output as text."""

    def run(*arguments, stdin="", **options):
        command = [sys.executable, "-m", "logscout", *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options
        )

    return run
