"""Other programs that tests need. Without one a test skips by name; in CI that is a failure."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("UMPIRE_TEST_TOOLS", REPOSITORY / ".tools"))
SEARCH_PATH = os.pathsep.join([str(TOOLS / "bin"), str(TOOLS / "node_modules" / ".bin"), os.environ["PATH"]])


def missing(what):
    if os.environ.get("UMPIRE_TEST_NO_SKIPS"):
        pytest.fail(f"needs {what}, which .ci/run should have installed")
    pytest.skip(f"needs {what}")


def need(program):
    """The program's path."""
    return shutil.which(program, path=SEARCH_PATH) or missing(program)


def pinned(harness):
    """The pinned program, never whichever one the developer has on their PATH."""
    path = TOOLS / "bin" / harness
    return str(path) if path.exists() else missing(f"{harness} (.ci/tools installs it)")


def shared(name):
    """A file of the sample data that may sit beside the checkout, and is no part of it."""
    path = REPOSITORY.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}")
    return path


def mostly_thorough(harnesses):
    """For a side case. Two harnesses that start quickly try it at each commit, and the rest in the thorough tier."""
    quick = ("claude-code", "codex")
    return [name if name in quick else pytest.param(name, marks=pytest.mark.thorough) for name in harnesses]
