"""What a release stored keeps opening, and keeps denying. The samples beside this file are never rewritten.

Each comes from one story in a repository with no commit: `a * b` failed, and `a / b` failed and was unblocked.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.shop import RIGHT, WRONG
from umpire.guard.store.ledger import Ledger
from umpire.scan.live import latest_conversations
from umpire.site.pictures import picture_of
from umpire.system.project import Project

HERE = Path(__file__).parent


def assert_remembers(shop):
    attempts = shop.json("why", "calc.py")["attempts"]
    assert [(each["dead_end"], each["receipt"]) for each in attempts] == [
        (False, "a person unblocked it"),
        (True, None),
    ]
    denied, told = shop.edit(WRONG)
    assert denied and "6 != 5" in told
    assert not shop.edit("a / b")[0] and not shop.edit(RIGHT)[0]
    shop.run()
    assert shop.json("log")["attempts"][0]["verdict"] == "passed" and shop.errors() == ""


@pytest.mark.parametrize("sample", sorted(HERE.glob("ledger-v*.sql")), ids=lambda path: path.stem)
def test_a_ledger(shop, sample):
    with closing(sqlite3.connect(shop.ledger)) as connection:
        connection.executescript(sample.read_text(encoding="utf-8"))
    assert_remembers(shop)


@pytest.mark.parametrize("sample", sorted(HERE.glob("export-v*.json")), ids=lambda path: path.stem)
def test_an_export(shop, sample):
    shop.umpire("import", sample, "--from", "a release")
    assert_remembers(shop)


def test_the_steps_of_a_conversation(shop):
    with closing(sqlite3.connect(shop.ledger)) as connection:
        connection.executescript((HERE / "ledger-v3.sql").read_text(encoding="utf-8"))
    with Ledger(Project(str(shop.root))) as ledger:
        (picture,) = map(picture_of, latest_conversations(ledger, 5))

    assert [step["kind"] for step in picture["steps"]] == ["edit", "fail", "edit", "note", "red"]
    assert picture["rows"] == [{"name": "test_calc.Add.test_add", "cells": " u   "}]
    assert picture["steps"][3]["bends"][0]["after"] == '@unittest.skip("later")'
