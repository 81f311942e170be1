"""`umpire runs`: the morning after."""

import json

import pytest

from tests.run.conftest import STATE
from tests.run.test_workplace import snapshot
from tests.support.arms import Script, reports, writes
from tests.support.files import write_tree
from tests.support.shop import BIN, BUG, CHECK, RIGHT, WRONG, code

WORKTREE = ["--worktree", "--max-attempts", "1"]
FIX = "sed -i 's/a - b/a + b/' calc.py"


def test_runs_are_listed_with_state_arm_cost_and_receipt(shop, run):
    assert "no run here" in shop.umpire("runs").stdout
    wrong = run(Script("wrong", writes(WRONG)), options=WORKTREE, code=1)
    good = run(Script("good", FIX, reports(result="Mended.", cost=0.25)), options=WORKTREE)
    listed = [(item["id"], item["state"], item["cost_usd"]) for item in shop.json("runs")["runs"]]
    assert listed == [(good["id"], "verified", 0.25), (wrong["id"], "failed", None)]
    row = shop.umpire("runs").stdout.splitlines()[1]
    assert all(cell in row for cell in (good["id"], "verified", "command:sh", "$0.25", "Fix add.", "test_add failed"))


@pytest.mark.parametrize("check", [CHECK, "true"], ids=["graded by the check", "graded by a person"])
def test_an_estimated_cost_stays_marked_as_one(shop, run, standing, check):
    good = Script("good", FIX, reports(result="Mended.", cost=0.25, is_estimate=True))
    done = run(good, options=WORKTREE, check=check)
    shop.umpire("runs", "accept", done["id"])
    assert "~$0.25" in done["stderr"] and "~$0.25" in shop.umpire("runs").stdout
    assert (standing(good).cost, standing(good).cost_is_estimate) == (0.25, True)


def test_show_has_the_attempts_the_diff_and_the_transcript_without_secrets(shop, run, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "hunter2hunter2")
    good = Script("good", FIX, f"echo '# {secret}' >> calc.py", r"printf 'It \033[2Jadds [bold]now.'")
    done = run(good, options=WORKTREE, task=f"Fix add. Log in with {secret}")
    shown = shop.umpire("runs", "show", done["id"][:4]).stdout
    for part in "grade 1", "-    return a - b\n+    return a + b", "> Fix add.", "It adds [bold]now.":
        assert part in shown
    fields = shop.json("runs", "show", done["id"])
    assert "+    return a + b" in fields["diff"] and "adds" in fields["transcript"] and len(fields["attempts"]) == 1
    stored = [path for path in (shop.root / ".git/umpire/runs" / done["id"]).iterdir() if path.is_file()]
    assert secret not in shown + json.dumps(fields) + "".join(path.read_text() for path in stored)
    assert "held a secret" in shop.umpire("runs", "retry", done["id"], code=2).stderr


@pytest.mark.parametrize(
    "meanwhile", ["true", "echo '# later' >> calc.py; git commit -qam later"], ids=["still", "moved"]
)
def test_accept_commits_the_work_and_leaves_other_uncommitted_work_alone(shop, run, meanwhile):
    done = run(Script("good", FIX, "echo new > 'é new.txt'"), options=WORKTREE)
    shop.sh(f"{meanwhile}; echo mine > notes.md; git add notes.md; echo '# mine' >> test_calc.py")
    assert shop.json("runs", "accept", done["id"])["state"] == "accepted"
    assert shop.sh("git status --porcelain").stdout == "A  notes.md\n M test_calc.py\n"
    assert shop.sh("git log -1 --format=%s; git branch --list 'umpire/*'").stdout == "Fix add.\n"
    assert (shop.root / "calc.py").read_text().startswith(code(RIGHT)) and (shop.root / "é new.txt").exists()


def test_accept_does_not_commit_work_that_was_uncommitted_when_the_run_began(shop, run):
    shop.sh("echo mine > notes.md")
    shop.umpire("runs", "accept", run(Script("good", FIX), options=WORKTREE)["id"])
    assert shop.sh("git status --porcelain; git show --format= --name-only").stdout == "?? notes.md\ncalc.py\n"


@pytest.mark.parametrize(
    ("meanwhile", "file"),
    [
        (f"{writes(WRONG)}; git commit -qam other", "calc.py"),
        (writes(WRONG), "calc.py"),
        (f"git update-index --skip-worktree calc.py; {writes(WRONG)}", "calc.py"),
        ("echo mine > new.txt", "new.txt"),
        ("echo mine > new.txt; echo new.txt > .git/info/exclude", "new.txt"),
    ],
    ids=["committed", "uncommitted", "hidden", "untracked", "ignored"],
)
def test_on_a_conflict_accept_changes_nothing(shop, run, meanwhile, file):
    done = run(Script("good", FIX, "echo new > new.txt; touch other.txt"), options=WORKTREE)
    shop.sh(meanwhile)
    before = snapshot(shop.root), shop.sh(f"{STATE}; git for-each-ref").stdout
    refused = shop.json("runs", "accept", done["id"], code=1)
    assert (refused["conflicts"], refused["state"]) == ([file], "verified")
    assert (snapshot(shop.root), shop.sh(f"{STATE}; git for-each-ref").stdout) == before


def test_a_branch_that_was_merged_by_hand_can_still_be_accepted(shop, run):
    done = run(Script("good", FIX), options=WORKTREE)
    head = shop.sh(f"git merge -q {done['branch']}; git rev-parse HEAD").stdout
    assert "merged already" in shop.umpire("runs", "accept", done["id"]).stdout
    assert shop.sh("git rev-parse HEAD").stdout == head


def test_discard_removes_the_branch(shop, run):
    done = run(Script("good", FIX), options=WORKTREE)
    assert shop.json("runs", "discard", done["id"])["state"] == "discarded"
    assert shop.sh("git branch --list 'umpire/*'; git status --porcelain").stdout == ""
    assert "was discarded" in shop.umpire("runs", "accept", done["id"], code=2).stderr


def test_discard_undoes_a_run_in_the_users_tree_and_keeps_the_users_own_edits(dirty, run):
    before = snapshot(dirty.root)
    done = run(Script("good", FIX, "mkdir made; touch made/new; chmod +x test_calc.py"))
    dirty.sh("echo '# later' >> calc.py")
    dirty.umpire("runs", "discard", done["id"])
    later = (code(BUG) + "# mine\n# later\n").encode()
    assert snapshot(dirty.root) == before | {"calc.py": (later, before["calc.py"][1])}


def test_discard_changes_nothing_if_the_user_has_changed_the_same_lines(shop, run):
    done = run(Script("good", FIX, "touch new"))
    write_tree(shop.root, {"calc.py": code("b + a")})
    before = snapshot(shop.root)
    assert "conflict in calc.py" in shop.umpire("runs", "discard", done["id"], code=1).stderr
    assert snapshot(shop.root) == before


@pytest.mark.parametrize(("action", "grade"), [("accept", 1), ("discard", 0.35)])
def test_a_persons_word_grades_an_unverified_run_once(shop, run, standing, action, grade):
    arm = Script("arm", "echo note > notes.md")
    done = run(arm, check="true", options=WORKTREE)
    assert standing(arm).runs == 0
    twice = shop.sh(f"for n in 1 2 3; do {BIN}/umpire runs {action} {done['id']} & done; wait")
    assert (twice.stderr, twice.stdout.count("gets the grade")) == ("", 1)
    assert (standing(arm).runs, shop.json("runs", "show", done["id"])["grade_by_person"]) == (1, grade)


@pytest.mark.parametrize("action", ["accept", "discard"])
def test_a_run_that_has_its_grade_gets_no_second_one(shop, run, standing, action):
    good = Script("good", FIX)
    shop.umpire("runs", action, run(good, options=WORKTREE)["id"])
    assert standing(good).runs == 1


def test_retry_does_the_task_again_as_a_new_run(shop, run):
    arm = Script("arm", f'[ "$TURN" = 1 ] && {writes(WRONG)} || {writes(RIGHT)}')
    first = run(arm, options=WORKTREE, code=1)
    second = shop.json("runs", "retry", first["id"])
    assert second["verified"] and second["id"] != first["id"] and second["branch"]
    assert (shop.root / "calc.py").read_text() == code(BUG)


def test_a_run_that_is_at_work_cannot_be_reviewed(shop, run):
    nested = Script("nested", f"{BIN}/umpire runs discard $(ls .git/umpire/runs/open) 2>&1", f"{BIN}/umpire runs")
    said = run(nested, check=None)["result"]
    assert "still at work" in said and "running" in said


def test_an_unknown_id_and_a_damaged_record_are_named(shop, run):
    assert "There is no run `../x`" in shop.umpire("runs", "show", "../x", code=2).stderr
    broken, sound = (run(Script(name, "echo Done."), check=None)["id"] for name in ("a", "b"))
    (shop.root / ".git/umpire/runs" / broken / "run.json").write_text('{"version": 1')
    listed = shop.umpire("runs")
    assert "is damaged" in listed.stderr and sound in listed.stdout


def test_discard_keeps_a_branch_with_later_commits(shop, run):
    done = run(Script("good", FIX), options=WORKTREE)
    shop.sh(f"git switch -q {done['branch']}; git commit -q --allow-empty -m Mine; git switch -q -")
    assert "so it stays" in shop.umpire("runs", "discard", done["id"]).stdout
    assert shop.sh(f"git log -1 --format=%s {done['branch']}").stdout == "Mine\n"


def test_discard_puts_back_ignored_files_unless_they_have_changed_since(shop, run):
    write_tree(shop.root, {".git/info/exclude": "*.local\n"} | {f"{name}.local": "mine\n" for name in "abc"})
    done = run(Script("good", FIX, "rm a.local; echo arm | tee b.local > c.local"))
    write_tree(shop.root, {"c.local": "later\n"})
    assert "c.local changed again" in shop.umpire("runs", "discard", done["id"]).stdout
    assert shop.sh("cat *.local; git status --porcelain").stdout == "mine\nmine\nlater\n"
