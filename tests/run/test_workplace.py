"""The user's uncommitted work is never lost."""

import shutil

import pytest

from tests.support import command_line
from tests.support.arms import Script, reports, writes
from tests.support.files import write_tree
from tests.support.shop import BIN, BUG, RIGHT, WRONG, code

WIPE = "git reset -q --hard; git clean -fdq"
STATE = "git status --porcelain; git diff --cached; git stash list; git rev-parse HEAD; git branch --show-current"


@pytest.fixture
def dirty(shop):
    write_tree(shop.root, {"calc.py": code(BUG) + "# staged\n"})
    shop.sh("git add calc.py")
    write_tree(shop.root, {"calc.py": code(BUG) + "# mine\n", "é notes/a b.md": "mine\n"})
    return shop


def test_a_run_that_changes_nothing_leaves_nothing(dirty, run):
    before = dirty.sh(f"{STATE}; git for-each-ref").stdout
    assert run(Script("idle", "true"), code=1)["saved_as"] is None
    assert dirty.sh(f"{STATE}; git for-each-ref").stdout == before


def test_work_that_a_failing_arm_discards_is_put_back(dirty, run):
    done = run(Script("rough", WIPE, reports("authentication")), code=13)
    assert (dirty.root / "calc.py").read_text() == code(BUG) + "# mine\n"
    assert (dirty.root / "é notes/a b.md").read_text() == "mine\n"
    assert dirty.sh(f"git show {done['saved_as']}^:calc.py").stdout.endswith("# staged\n")


@pytest.mark.parametrize("has_git", [True, False])
def test_work_that_a_successful_arm_discards_comes_back_with_the_command_shown(dirty, run, has_git):
    if not has_git:
        shutil.rmtree(dirty.root / ".git")
    [note] = run(Script("rough", "rm -r 'é notes'", writes(RIGHT)))["notes"]
    assert "é notes/a b.md was discarded" in note
    assert dirty.sh(note.partition("To get it back: ")[2]).returncode == 0
    assert (dirty.root / "é notes/a b.md").read_text() == "mine\n"


def test_the_work_is_safe_even_if_the_run_is_killed(dirty):
    killer = Script("killer", WIPE, f'kill -9 "$(cat {dirty.root.parent}/pid)"')
    dirty.sh(f'echo $$ > ../pid; exec umpire run x --arm "{killer.arm}"')
    [ref] = dirty.sh("git for-each-ref --format='%(refname)' refs/umpire").stdout.split()
    assert dirty.sh(f"git show {ref}:calc.py").stdout.endswith("# mine\n")


def test_a_worktree_leaves_a_branch_and_the_users_tree_alone(dirty, run):
    write_tree(dirty.root, {".env": "KEY=1\n"})
    before = dirty.sh(STATE).stdout
    good = Script("good", "sed -i 's/a - b/a + b/' calc.py", "echo new > new.txt")
    done = run(good, check="echo x > report.xml; python -m unittest", options=["--worktree"])
    assert dirty.sh(STATE).stdout == before
    assert len(dirty.sh("git worktree list").stdout.splitlines()) == 1
    assert dirty.sh(f"git log -2 --format=%s {done['branch']}").stdout == "Fix add.\nUncommitted work before a run\n"
    assert done["changed_files"] == ["calc.py", "new.txt"]
    assert ".env" not in dirty.sh(f"git ls-tree --name-only {done['branch']}").stdout
    assert dirty.sh(done["notes"][0].partition("To take them: ")[2]).returncode == 0
    assert (dirty.root / "calc.py").read_text() == code(RIGHT) + "# mine\n"


def test_a_worktree_keeps_the_arms_commits_and_shares_the_ledger(shop, run, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    wrong = Script("wrong", writes(WRONG), "git -c user.name=a -c user.email=a@b.c commit -qam Mine", "touch left.md")
    done = run(wrong, options=["--worktree", "--max-attempts", "1"], code=1)
    assert shop.sh(f"git log --format=%s HEAD..{done['branch']}").stdout == "Fix add.\nMine\n"
    assert shop.edit(WRONG)[0]


def test_a_worktree_in_which_nothing_changed_leaves_no_branch(shop, run):
    assert run(Script("idle", "true"), options=["--worktree"], code=1)["branch"] is None
    assert shop.sh("git branch --list 'umpire/*'").stdout == ""


def test_a_second_run_in_the_same_tree_is_refused(run):
    nested = Script("nested", f"{BIN}/umpire run again --arm command:true 2>&1", "true")
    assert "use --worktree" in run(nested, check=None)["result"]


def test_a_branch_is_taken_whole_from_a_subfolder_whatever_the_diff_settings(dirty):
    dirty.sh("git config diff.noprefix true")
    good = Script("good", "cd ..", "sed -i 's/a - b/a + b/' calc.py")
    done = command_line.umpire("run", "x", "--arm", good.arm, "--worktree", cwd=dirty.root / "é notes")
    assert dirty.sh("cd 'é notes'; " + done.stderr.partition("To take them: ")[2]).returncode == 0
    assert (dirty.root / "calc.py").read_text() == code(RIGHT) + "# mine\n"
