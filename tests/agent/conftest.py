import os
import signal
import threading
import uuid

import pytest

from tests.agent.rig import KEY, PROTOCOLS, Project
from tests.support.shop import BIN


@pytest.fixture
def project(tmp_path, monkeypatch):
    """With a dummy key, and none of the developer's own keys, addresses or proxies."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "OLLAMA_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    made = Project(tmp_path / "project")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture(params=PROTOCOLS)
def provider(request):
    return request.param


@pytest.fixture
def interrupt():
    """Presses Ctrl-C on an agent that runs in this process. It is for the scripted model's thread."""
    return lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.fixture
def nap():
    """A long command that no other process has for its arguments."""
    return f"sleep 300.{uuid.uuid4().int % 10**12}"
