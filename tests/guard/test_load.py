"""Large working trees, and a ledger that must not grow for ever."""

import time
from dataclasses import replace

import pytest

from tests.support.files import write_tree
from tests.support.shop import WRONG, code
from umpire.changes import checkout
from umpire.changes.checkout import Checkout
from umpire.changes.tree import Tree
from umpire.guard.store.expiry import expire
from umpire.guard.store.ledger import Ledger
from umpire.system.project import Project

DAY = 86400


@pytest.fixture
def ledger(shop):
    with Ledger(Project(str(shop.root))) as ledger:
        yield ledger


@pytest.fixture
def workspace(shop, ledger):
    workspace = Checkout(Project(str(shop.root)), ledger)
    yield workspace
    workspace.close()


@pytest.mark.parametrize("folder", ["data", "nested"])
def test_data_past_the_budget_is_not_read_but_its_changes_show(shop, workspace, monkeypatch, folder):
    shop.sh("mkdir data; git init -q nested")
    for number in range(5):
        write_tree(shop.root, {f"{folder}/{number}.csv": "1,2\n" * 100})
    write_tree(shop.root, {"calc.py": code(WRONG)})
    monkeypatch.setattr(checkout, "MAX_READ_BYTES", 1000)
    read, real = [], workspace.read
    monkeypatch.setattr(workspace, "read", lambda path: read.append(path) or real(path))
    before = workspace.snapshot()
    assert sorted(read) == ["calc.py", f"{folder}/0.csv", f"{folder}/1.csv"]
    assert workspace.snapshot() == before
    write_tree(shop.root, {f"{folder}/4.csv": "3,4\n"})
    assert workspace.snapshot() != before


@pytest.mark.parametrize("is_settled", [False, True])
def test_a_file_past_the_budget_is_read_once_it_is_edited(shop, workspace, monkeypatch, is_settled):
    monkeypatch.setattr(checkout, "MAX_READ_FILES", 2)
    monkeypatch.setattr(checkout, "_SETTLED_NS", 0 if is_settled else 10**12)
    for name in ("a.py", "b.py", "z.py"):
        write_tree(shop.root, {name: "formatted = 1\n"})
    before = workspace.snapshot()
    workspace.watch(["z.py"])
    write_tree(shop.root, {"z.py": "edited = 1\n"})
    after = workspace.snapshot()
    assert [workspace.content(tree, "z.py") for tree in (before, after)] == ["formatted = 1\n", "edited = 1\n"]
    assert workspace.changed(before, after) == ["z.py"]


def test_a_retired_dead_ends_snapshot_expires_and_a_live_ones_stays(shop):
    shop.fail()
    now = time.time()
    with Ledger(Project(str(shop.root))) as ledger:
        (live,) = ledger.live(5)
        tree = ledger.tree(live.proof.tree)
        ledger.put_text("own", "text")
        retired = ledger.put_tree(Tree(tree.head, tree.files | {"own.py": "own"}), now, forever=True)
        ledger.put_attempt(replace(live, id="retired", retired_at=now, proof=replace(live.proof, tree=retired)))
        ledger.commit()
    for days, is_kept in ((2, True), (40, False)):
        with Ledger(Project(str(shop.root))) as ledger:
            expire(ledger, now + days * DAY)
            ledger.commit()
            assert ledger.has_text(retired) == ledger.has_text("own") == is_kept
            assert ledger.text(tree.files["calc.py"]) == code(WRONG) and ledger.tree(live.proof.origin)
    assert shop.edit(WRONG)[0]
