"""The user's uncommitted work is never lost."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.run.conftest import STATE
from tests.support.arms import Script, reports, writes
from tests.support.programs import need
from tests.support.shop import BIN, BUG, RIGHT, code

WIPE = "git reset -q --hard; git clean -fdq"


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
    note, kept = run(Script("rough", "rm -r 'é notes'", writes(RIGHT)))["notes"]
    assert (Path(kept.partition("NAME.kept, in ")[2]) / "calc.py.kept").read_text() == code(BUG) + "# mine\n"
    assert "é notes/a b.md was discarded" in note
    assert dirty.sh(note.partition("To get it back: ")[2]).returncode == 0
    assert (dirty.root / "é notes/a b.md").read_text() == "mine\n"


@pytest.mark.parametrize("has_git", [True, False])
def test_a_runner_that_searches_everywhere_finds_none_of_the_copies(shop, run, has_git):
    need("node")
    if not has_git:
        shutil.rmtree(shop.root / ".git")
    (shop.root / "test").mkdir()
    (shop.root / "test/sum.test.js").write_text('require("node:test")("sum", require("../sum"));\n')
    (shop.root / "sum.js").write_text("module.exports = () => { throw 1 };\n")
    fixer = Script("fixer", "echo 'module.exports = () => {};' > sum.js", "echo '// fixed' >> test/sum.test.js")
    done = run(fixer, check="node --test")
    assert done["verified"]
    assert "# tests 1\n" in shop.sh("node --test --test-reporter=tap").stdout
    shop.umpire("runs", "discard", done["id"])
    assert "# tests 1\n" in shop.sh("node --test --test-reporter=tap").stdout


def test_only_the_files_that_a_run_changed_keep_a_copy(shop, run):
    done = run(Script("fixer", writes(RIGHT)))
    assert os.listdir(shop.root / ".git/umpire/runs" / done["id"] / "before") == ["calc.py.kept"]


def test_a_folder_in_the_way_of_a_restored_file_is_kept(shop, run):
    (shop.root / "notes").write_text("mine\n")
    done = run(Script("rough", "rm notes", writes(RIGHT)))
    (shop.root / "notes/deep").mkdir(parents=True)
    (shop.root / "notes/deep/later.md").write_text("later\n")
    shop.umpire("runs", "restore", done["id"])
    assert (shop.root / "notes").read_text() == "mine\n"
    [kept] = (shop.root / ".git/umpire/runs").glob("*/replaced-*/notes/deep/later.md.kept")
    assert kept.read_text() == "later\n"


def test_the_work_is_safe_even_if_the_run_is_killed(dirty):
    killer = Script("killer", WIPE, f'kill -9 "$(cat {dirty.root.parent}/pid)"')
    dirty.sh(f'echo $$ > ../pid; exec umpire run x --arm "{killer.arm}"')
    [ref] = dirty.sh("git for-each-ref --format='%(refname)' refs/umpire").stdout.split()
    assert dirty.sh(f"git show {ref}:calc.py").stdout.endswith("# mine\n")


def test_a_second_run_in_the_same_tree_is_refused(run):
    nested = Script("nested", f"{BIN}/umpire run again --arm command:true 2>&1", "true")
    assert "use --worktree" in run(nested, check=None)["result"]


def snapshot(root):
    """Every file's bytes and mode, or where it links to."""
    paths = [path for path in root.rglob("*") if not {".git", ".umpire"} & set(path.parts)]
    return {
        str(path.relative_to(root)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in paths
        if path.is_symlink() or path.is_file()
    }


COMMIT = "git add -A && git commit -qm more"
SUBMODULE = (
    "git init -q ../lib && echo old > ../lib/lib.txt && git -C ../lib add . && git -C ../lib commit -qm lib"
    f" && git -c protocol.file.allow=always submodule -q add ../lib lib && {COMMIT}"
)
HIDDEN_WORK = {
    "skip-worktree": (
        f"echo a > local.ini && {COMMIT} && git update-index --skip-worktree local.ini && echo mine > local.ini",
        "git update-index --no-skip-worktree local.ini; git checkout -q .",
    ),
    "assume-unchanged": (
        f"echo a > local.ini && {COMMIT} && git update-index --assume-unchanged local.ini && echo mine > local.ini",
        "git show HEAD:local.ini > local.ini",
    ),
    "outside a sparse cone": (
        f"mkdir far && echo a > far/x && {COMMIT} && git sparse-checkout set .claude && mkdir far && echo mine > far/x",
        "rm -r far",
    ),
    "line ends": (
        f"printf 'a\\n' > run.sh && {COMMIT} && git config core.autocrlf true && printf 'a\\nb\\r\\n' > run.sh",
        WIPE,
    ),
    "a clean filter": (
        "git config filter.strip.clean 'grep -v output' && echo '*.nb filter=strip' > .gitattributes"
        f" && echo cell > a.nb && {COMMIT} && echo output >> a.nb",
        "rm a.nb; git checkout -q .",
    ),
    "a mode": (f"echo a > run.sh && {COMMIT} && chmod 750 run.sh", WIPE),
    "links": (f"ln -s calc.py link && {COMMIT} && ln -sfn /nowhere link && ln -s test_calc.py new", WIPE),
    "a secret": ("echo KEY=1 > .env && chmod 600 .env", WIPE),
    "a large file": ("truncate -s 25M dev.sqlite", WIPE),
    "ignored files": (f"echo data/ > .gitignore && {COMMIT} && mkdir data && echo 1 > data/a.csv", "git clean -fdxq"),
    "a submodule": (f"{SUBMODULE} && echo mine > lib/lib.txt && echo new > lib/new", f"cd lib; {WIPE}"),
}


@pytest.mark.parametrize("name", HIDDEN_WORK)
def test_work_that_git_hides_or_rewrites_is_put_back_byte_for_byte(shop, run, name):
    prepare, wreck = HIDDEN_WORK[name]
    assert shop.sh(prepare).returncode == 0
    before = snapshot(shop.root)
    done = run(Script("rough", wreck, "echo I gave up."), options=["--max-attempts", "1"], code=1)
    assert "put back" in done["stderr"]
    assert snapshot(shop.root) == before


def test_after_a_kill_every_command_says_so_until_the_work_is_restored(dirty):
    dirty.sh("echo KEY=1 > .env")
    before = snapshot(dirty.root)
    killer = Script("killer", "git reset -q --hard; git clean -fdxq", f'kill -9 "$(cat {dirty.root.parent}/pid)"')
    dirty.sh(f'echo $$ > ../pid; exec umpire run x --arm "{killer.arm}"')
    [listed] = dirty.json("runs")["runs"]
    advice = f"umpire runs restore {listed['id']}"
    assert listed["state"] == "interrupted"
    for command in "umpire", "umpire runs", "umpire run y --arm command:true":
        assert advice in dirty.sh(command).stderr
    assert dirty.json("runs", "restore", listed["id"])["restored"] == [".env", "calc.py", "é notes/a b.md"]
    assert snapshot(dirty.root) == before
    assert advice not in dirty.sh("umpire").stderr


def test_what_cannot_be_saved_is_named_before_the_arm_starts_and_when_it_is_lost(shop, run):
    shop.sh("truncate -s 600M disk.img")
    done = run(Script("rough", WIPE, "echo I gave up."), options=["--max-attempts", "1", "-q"], code=1)
    assert done["stderr"].startswith("warning: no copy can be kept of disk.img")
    assert done["notes"] == ["Deleted or overwritten, with no copy: disk.img"]


def test_a_file_that_only_the_check_rewrites_earns_no_note(shop, run):
    shop.sh(f"echo db.json > .gitignore && {COMMIT} && echo 1 > db.json")
    done = run(Script("good", writes(RIGHT)), check="echo $$ > db.json; python -m unittest")
    assert (done["verified"], done["notes"], done["changed_files"]) == (True, [], ["calc.py"])


@pytest.mark.parametrize(
    ("prepare", "drop", "said"),
    [
        (f"touch mine && {COMMIT}", "git reset -q --hard HEAD~", "has lost 1 unpushed commit"),
        (f"git switch -qc idea && touch mine && {COMMIT} && git switch -q -", "git branch -qD idea", "idea has lost"),
        ("touch mine && git stash -qu", "git stash clear", "stash was dropped"),
    ],
    ids=["reset", "branch", "stash"],
)
def test_a_dropped_commit_earns_a_warning_with_the_way_back(shop, run, prepare, drop, said):
    shop.sh(prepare)
    [note] = run(Script("rough", drop, writes(RIGHT)))["notes"]
    assert said in note
    shop.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert shop.sh(note.partition("To get it back: ")[2]).returncode == 0
    assert "mine" in shop.sh("git log --branches --glob=refs/stas[h] --name-only --format=").stdout


def test_an_arms_own_commits_earn_no_warning(run):
    assert run(Script("tidy", writes(RIGHT), "git commit -qam Fix", "git commit -q --amend -m Better"))["notes"] == []


@pytest.mark.parametrize("succeeds", [False, True])
def test_what_only_the_index_holds_is_put_back_or_named(shop, run, succeeds):
    shop.sh("echo '# staged' >> calc.py; echo new > new.txt; git add -A; git show HEAD:calc.py > calc.py")
    shop.sh("git update-index --skip-worktree test_calc.py; echo '# hidden' >> test_calc.py")
    index = shop.sh("git ls-files -v --stage").stdout
    reset = "git update-index --no-skip-worktree test_calc.py; git reset -q --hard; echo Done."
    done = run(
        Script("arm", reset, writes(RIGHT) if succeeds else ""), options=["--max-attempts", "1"], code=int(not succeeds)
    )
    if succeeds:
        commit = re.search(r"staged in calc.py is now only in the commit (\w+)", done["stderr"])[1]
        assert shop.sh(f"git show {commit}:calc.py").stdout.endswith("# staged\n")
    else:
        assert shop.sh("git ls-files -v --stage").stdout == index
