"""`/diff` and `/undo`, over what real commands do to a real repository."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import bash, read_tree
from umpire.agent.journal import Journal
from umpire.agent.text import unified_diff
from umpire.changes.patches import apply_unified
from umpire.system.errors import UmpireError


def turn(journal, *commands):
    journal.begin_turn()
    for command in commands:
        with journal.watching():
            assert bash(command, ".").returncode == 0


@pytest.mark.parametrize("folder", [".", "app"])
def test_turns_are_undone_one_by_one_and_the_users_own_work_stays(project, monkeypatch, folder):
    project.add({f"{folder}/{name}": "old\r\n" for name in ("clean", "dirty", "gone", "run *.sh")})
    project.commit()
    project.add({f"{folder}/dirty": "the user's\n", f"{folder}/untracked": "the user's\n"})
    monkeypatch.chdir(folder)
    start, journal = read_tree("."), Journal(project.root / folder)
    turn(journal, "echo new | tee clean dirty >/dev/null; rm gone untracked", "mkdir d; echo x > d/made; chmod +x run*")
    middle = read_tree(".")
    turn(journal, "echo again >> clean; git add -A .; git commit -qm more")
    turn(journal, "true")
    assert "-the user's\n+new" in journal.diff() and "+++ b/d/made\n@@ -0,0 +1 @@\n+x" in journal.diff()
    assert (journal.undo(), read_tree(".")) == (["clean"], middle)
    assert journal.undo() == ["clean", "d/made", "dirty", "gone", "run *.sh", "untracked"]
    assert (read_tree("."), journal.diff(), os.access("run *.sh", os.X_OK)) == (start, "", False)
    with pytest.raises(UmpireError, match="nothing to undo"):
        journal.undo()


@pytest.mark.parametrize("since", ["echo mine >> b", "rm b", "chmod +x b", "mv b c; ln -s c b"])
def test_undo_is_refused_whole_if_a_file_has_changed_since(project, since):
    bash("git init -q", ".")
    journal = Journal(project.root)
    turn(journal, "echo x | tee a b")
    bash(since, ".")
    before = read_tree(".")
    with pytest.raises(UmpireError, match="Nothing was undone: b changed since"):
        journal.undo()
    assert read_tree(".") == before


def test_a_change_by_the_user_in_mid_turn_is_not_lost_either(project):
    project.commit()
    journal = Journal(project.root)
    turn(journal, "echo one >> calc.py")
    bash("echo mine >> calc.py", ".")
    with journal.watching():
        bash("echo two >> calc.py", ".")
    with pytest.raises(UmpireError, match=r"calc\.py changed since"):
        journal.undo()


def test_a_file_that_stops_being_ignored_is_not_taken_for_a_new_one(project):
    project.add({".gitignore": ".env\nbuild/\n", ".env": "precious", "build/out": "precious"})
    project.commit()
    start, index, journal = read_tree("."), (project.root / ".git/index").read_bytes(), Journal(project.root)
    turn(journal, "touch calc.py; rm .gitignore")
    assert (journal.undo(), read_tree(".")) == ([".gitignore"], start)
    assert (project.root / ".git/index").read_bytes() == index


@given(
    st.integers(0, 20), st.integers(0, 4), st.lists(st.sampled_from(["new\n", "3\n", "-- x\n", "@@ +1\n"]), max_size=3)
)
def test_a_diff_applies_and_gives_the_true_line_numbers(start, dropped, added):
    lines = [f"{number}\n" for number in range(1, 25)]
    old, new = "".join(lines), "".join(lines[:start] + added + lines[start + dropped :])
    if old != new:
        diff = unified_diff("f", old, new)
        assert apply_unified(diff + "\n", lambda name: old) == {"f": new}
        header, *body = diff.split("\n")[2:]
        assert header.startswith(f"@@ -{next(line[1:] for line in body if line[0] != '+')},")
