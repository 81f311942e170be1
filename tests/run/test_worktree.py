"""A worktree has the user's files and dependencies, and its check sees its own code."""

import os
import sys
from pathlib import Path

import pytest

from tests.run.conftest import STATE
from tests.run.test_workplace import COMMIT, HIDDEN_WORK, SUBMODULE, snapshot
from tests.support import command_line
from tests.support.arms import Script, writes
from tests.support.files import write_tree
from tests.support.programs import need
from tests.support.shop import BUG, RIGHT, TEST, WRONG, Shop, code
from tests.test_baseline import PROJECTS

WORKTREE = ["--worktree", "--max-attempts", "1"]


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


def test_a_branch_is_taken_whole_from_a_subfolder_whatever_the_diff_settings(dirty):
    dirty.sh("git config diff.noprefix true")
    good = Script("good", "cd ..", "sed -i 's/a - b/a + b/' calc.py")
    done = command_line.umpire("run", "x", "--arm", good.arm, "--worktree", cwd=dirty.root / "é notes")
    assert dirty.sh("cd 'é notes'; " + done.stderr.partition("To take them: ")[2]).returncode == 0
    assert (dirty.root / "calc.py").read_text() == code(RIGHT) + "# mine\n"


@pytest.mark.parametrize("name", HIDDEN_WORK)
def test_the_worktree_has_the_users_exact_files_and_the_branch_has_only_the_arms_work(shop, run, name, tmp_path):
    assert shop.sh(HIDDEN_WORK[name][0]).returncode == 0
    before = snapshot(shop.root)
    done = run(Script("good", f"cp -a . {tmp_path}/seen", writes(RIGHT)), options=WORKTREE)
    assert snapshot(tmp_path / "seen") == before == snapshot(shop.root)
    assert shop.sh(f"git show --format= --name-only {done['branch']}").stdout == "calc.py\n"
    shop.umpire("runs", "accept", done["id"])
    assert (shop.root / "calc.py").read_text() == code(RIGHT)
    assert snapshot(shop.root) | {"calc.py": before["calc.py"]} == before


@pytest.mark.parametrize(
    ("prepare", "work", "path"),
    [
        (SUBMODULE, "echo new > lib/lib.txt", "lib/lib.txt"),
        (SUBMODULE, "echo new > lib/lib.txt; git -C lib commit -qam x; git commit -qam y", "lib/lib.txt"),
        (HIDDEN_WORK["skip-worktree"][0], "echo new > local.ini", "local.ini"),
        (
            f"mkdir far && touch far/x && {COMMIT} && git sparse-checkout set .claude",
            "mkdir far; echo new > far/x",
            "far/x",
        ),
        ("true", "echo new > .env", ".env"),
        ("true", "git init -q inner; echo new > inner/x", "inner/x"),
    ],
    ids=["submodule", "submodule's commit", "hidden edit", "outside the cone", "secret", "new repository"],
)
def test_an_arms_work_survives_wherever_it_is(shop, run, prepare, work, path):
    assert shop.sh(prepare).returncode == 0
    done = run(Script("good", work, writes(RIGHT)), options=WORKTREE)
    assert path in done["changed_files"]
    if pointer := shop.sh(f"git rev-parse -q --verify {done['branch']}:lib").stdout:
        assert shop.sh(f"git -C lib cat-file -e {pointer}").returncode == 0
    shop.umpire("runs", "accept", done["id"])
    shop.sh("git sparse-checkout disable")
    assert (shop.root / path).read_text() == "new\n"


def python_project(shop, environment):
    shop.sh("git rm -q calc.py test_calc.py")
    write_tree(shop.root, {"src/calc.py": code(BUG), "tests/test_calc.py": TEST, ".gitignore": ".venv/\n"})
    shop.sh(f"{COMMIT}; {sys.executable} -m venv --without-pip {environment}")
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "__editable__.calc-1.0.pth").write_text(f"{shop.root}/src\n")
    return packages


@pytest.mark.parametrize("where", ["in the project", "outside it"])
@pytest.mark.parametrize(("fix", "verified"), [(RIGHT, True), (WRONG, False)])
def test_an_editable_install_leads_to_the_worktree(shop, run, where, fix, verified, tmp_path, monkeypatch):
    environment = shop.root / ".venv" if where == "in the project" else tmp_path / "env"
    packages = python_project(shop, environment)
    before = snapshot(packages)
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    arm = Script("arm", "cd src", writes(fix))
    done = run(
        arm, check='"$VIRTUAL_ENV/bin/python" -I -m unittest discover -s tests', options=WORKTREE, code=1 - verified
    )
    assert (done["verified"], snapshot(packages)) == (verified, before)


@pytest.mark.parametrize(
    ("prepare", "check"),
    [("true", "cd {root} && python -m unittest"), ("ln -s {root}/calc.py sums.py", "python -m unittest")],
    ids=["command", "link"],
)
def test_a_check_that_would_test_another_tree_is_refused_before_any_arm_starts(shop, prepare, check):
    shop.sh(prepare.format(root=shop.root))
    arm = Script("good", writes(RIGHT))
    done = shop.umpire("run", "x", "--arm", arm.arm, "--check", check.format(root=shop.root), "--worktree", code=2)
    assert "would test the original tree" in done.stderr
    assert (arm.prompts, shop.json("runs")["runs"]) == ([], [])
    assert len(shop.sh("git worktree list; git branch").stdout.splitlines()) == 2


def test_the_set_up_command_prepares_the_worktree_and_its_files_are_not_the_arms(shop, run):
    check = "test -f generated.txt && python -m unittest"
    done = run(Script("good", writes(RIGHT)), check=check, options=[*WORKTREE, "--setup", "touch generated.txt"])
    assert (done["verified"], done["changed_files"]) == (True, ["calc.py"])
    assert shop.sh(f"git show --format= --name-only {done['branch']}").stdout == "calc.py\n"


def test_a_set_up_that_fails_starts_no_arm(shop):
    arm = Script("good", writes(RIGHT))
    shop.umpire("config", "set", "--user", "run.setup", "echo no such package; exit 3")
    said = shop.umpire("run", "x", "--arm", arm.arm, "--worktree", code=2).stderr
    assert "exited 3" in said and "no such package" in said
    assert (arm.prompts, len(shop.sh("git worktree list").stdout.splitlines())) == ([], 1)


def test_a_killed_worktree_run_leaves_its_work_on_its_branch(shop):
    killer = Script("killer", writes(RIGHT), f'kill -9 "$(cat {shop.root.parent}/pid)"')
    shop.sh(f'echo $$ > ../pid; exec umpire run x --worktree --arm "{killer.arm}"')
    [listed] = shop.json("runs")["runs"]
    assert (listed["state"], listed["changed_files"]) == ("interrupted", ["calc.py"])
    assert len(shop.sh("git worktree list").stdout.splitlines()) == 1
    assert shop.sh(f"git show {listed['branch']}:calc.py").stdout == code(RIGHT)


@pytest.mark.parametrize("name", ["editable", "pnpm"])
def test_a_really_installed_project_is_tested_in_the_worktree(tmp_path, monkeypatch, name):
    files, program, set_up, path, check = PROJECTS[name]
    monkeypatch.setenv("PATH", f"{Path(need(program)).parent}{os.pathsep}{os.environ['PATH']}")
    shop = Shop(tmp_path / "the café", files | {path: files[path].replace(RIGHT, WRONG)})
    assert shop.sh(f"{set_up} && {COMMIT} --allow-empty").returncode == 0
    good = Script("good", f"sed -i 's/a \\* b/a + b/' {path}", check)
    assert shop.json("run", "x", "--arm", good.arm, "--check", check, *WORKTREE)["verified"]
    assert shop.sh(check).returncode != 0
