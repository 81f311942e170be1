"""The record of who edited what waits in files, unless a call has a transaction anyway."""

import sqlite3
from contextlib import closing

import pytest

from umpire.guard.events import Actor
from umpire.guard.store.ledger import ACTIVITY, Ledger
from umpire.system.database import Busy
from umpire.system.project import Project

ACTOR = Actor(harness="claude-code", session="s")


@pytest.fixture
def ledger(tmp_path):
    with Ledger(Project(str(tmp_path)), patience=0) as ledger:
        yield ledger


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".umpire" / ACTIVITY


@pytest.mark.parametrize(("has_other_writes", "files"), [(False, 1), (True, 0)])
def test_an_edit_waits_only_without_a_transaction(ledger, folder, has_other_writes, files):
    ledger.put_edit("a.py", ACTOR, 1)
    if has_other_writes:
        ledger.remember("topic", "", 1)
    ledger.commit()
    assert len(list(folder.glob("*"))) == files
    assert list(ledger.editors_since(0)) == ["a.py"]


def test_an_edit_outlasts_a_locked_ledger(ledger):
    assert ledger.recall("topic") is None
    ledger.put_edit("a.py", ACTOR, 1)
    ledger.remember("topic", "", 1)
    with closing(sqlite3.connect(ledger.database.path)) as other, pytest.raises(Busy):
        other.execute("BEGIN IMMEDIATE")
        ledger.commit()
    assert list(ledger.editors_since(0)) == ["a.py"]


def test_a_damaged_file_is_set_aside_and_the_others_count(ledger, folder):
    for number in range(250):  # more than one transaction takes
        ledger.put_edit(f"{number}.py", ACTOR, 1)
        ledger.commit()
    (folder / "cut.json").write_text('{"version":1,"wri')
    assert len(ledger.editors_since(0)) == 250
    assert [path.name for path in folder.iterdir()] == ["cut.json.damaged"]
