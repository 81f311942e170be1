import gc
import os

import pytest
from hypothesis import settings

from tests.support.residents import stop_residents
from tests.support.shop import Shop

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than the cores, as many tests wait for a child process."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets its own home folder and git identity, and leaves no resident running."""
    path = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_", "CLAUDE", "CODEX_", "COPILOT_", "GEMINI_")) or name == "UMPIRE_HOME":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    (path / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
    yield path
    stop_residents(tmp_path_factory.getbasetemp())


@pytest.fixture(autouse=True)
def no_collector_callbacks():
    """Hypothesis leaves one behind. Python ignores a Ctrl-C that lands inside it, and tests send some."""
    gc.callbacks.clear()


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")
