"""Plays every story in this folder's books through the installed hooks, with real edits and real test runs.

A book may extend another (`extends`), and a story may name programs that it `needs`. Beyond what replay.py knows,
a step may `expect = "silence"`, and may name another `agent`, which has a conversation of its own.
"""

import os
import sys
import tomllib
from pathlib import Path

import pytest

from tests.scenarios import replay
from tests.support.files import need_gnu
from tests.support.programs import need

FOLDER = Path(__file__).parent
REAL_HOME = Path.home()


def read_book(path):
    book = tomllib.loads(path.read_text(encoding="utf-8"))
    base = read_book(FOLDER / book["extends"]) if "extends" in book else {}
    return book | {part: base.get(part, {}) | book.get(part, {}) for part in ("files", "steps")}


STORIES = [
    pytest.param(book, story, id=f"{path.stem}/{story['id']}")
    for path in sorted(FOLDER.glob("*.toml"))
    for book in [read_book(path)]
    for story in book["scenario"]
]


@pytest.mark.parametrize(("book", "story"), STORIES)
def test_story(book, story, tmp_path, tmp_path_factory):
    folders = [str(Path(need(program)).parent) for program in [*story.get("needs", []), "sed"]]
    need_gnu("sed")
    guard = str(Path(sys.executable).with_name("umpire"))
    project = replay.Project(tmp_path.resolve(), guard, book["files"] | story.get("files", {}))
    project.env["PATH"] = os.pathsep.join([str(Path(guard).parent), *folders, project.env["PATH"]])
    project.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup"))
    project.env["GOCACHE"] = str(tmp_path_factory.getbasetemp().parent / "go-cache")

    for number, step in enumerate(replay.expand(story["steps"], book["steps"]), 1):
        project.session = project.session.partition("+")[0] + (f"+{step['agent']}" if "agent" in step else "")
        denied, told = project.play(step)
        expect, where = step.get("expect"), f"step {number}, {step}: {told or 'silence'}"
        assert denied == (expect in ("deny", "bounce")), where
        assert expect is None or bool(told) == (expect not in ("silence", "silent")), where
        assert "omits" not in step or step["omits"].lower() not in told.lower(), where
        assert step.get("mentions", "").lower() in told.lower(), where
    errors = project.root / ".umpire" / "errors.jsonl"
    assert not errors.exists(), errors.read_text()
