"""`umpire run --tasks`."""

import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support.arms import QUICK, Script, configure, reports
from tests.support.shop import BIN

TASK = 'TASK=$(head -1 "$UMPIRE_PROMPT_FILE"); echo "$TASK" >> "$HOME/started"'
DO = 'touch "$TASK.txt"'


@pytest.fixture
def night(shop, home):
    """Runs the tasks t1, t2 and so on. Each is done when its file exists."""
    configure(QUICK)

    def words(arms, count, options):
        lines = [json.dumps({"prompt": f"t{n}", "check": f"test -f t{n}.txt"}) for n in range(1, count + 1)]
        (home / "night.jsonl").write_text("\n".join(lines))
        chosen = [word for arm in arms for word in ("--arm", arm.arm)]
        return ["run", "--tasks", str(home / "night.jsonl"), *chosen, *options]

    def night(*arms, count=3, options=(), code=0):
        done = shop.umpire(*words(arms, count, options), "--json", code=code)
        return json.loads(done.stdout) | {"stderr": done.stderr}

    night.words = words
    night.started = lambda: (home / "started").read_text().split()
    return night


def states(done):
    return [task["state"] for task in done["tasks"]]


def test_each_task_gets_its_own_branch_and_a_second_start_repeats_none(shop, night):
    arm = Script("arm", TASK, '[ "$TASK" = t2 ] ||' + DO, "echo Done.")
    done = night(arm, count=4, options=["--jobs", "3"], code=1)
    assert states(done) == ["verified", "failed", "verified", "verified"]
    assert [task["changed_files"] for task in done["tasks"]] == [["t1.txt"], [], ["t3.txt"], ["t4.txt"]]
    assert (shop.sh("git status --porcelain").stdout, len(shop.sh("git worktree list").stdout.splitlines())) == ("", 1)
    assert states(night(arm, count=5, code=1)) == [*states(done), "verified"]
    assert sorted(night.started()) == ["t1", "t2", "t3", "t4", "t5"]
    for task in done["tasks"]:
        shop.umpire("runs", "accept", task["id"])
    assert shop.sh("git ls-files '*.txt'").stdout.split() == ["t1.txt", "t3.txt", "t4.txt"]


def test_tasks_run_side_by_side(night, home):
    meet = f'touch {home}/"at-$TASK"; until [ -f {home}/at-t1 ] && [ -f {home}/at-t2 ]; do sleep 0.05; done'
    done = night(Script("arm", TASK, meet, DO), count=2, options=["--jobs", "2", "--timeout", "60"])
    assert states(done) == ["verified", "verified"]


def test_later_tasks_are_routed_by_what_earlier_ones_taught(night):
    locked_out, good = Script("locked", reports("authentication")), Script("good", TASK, DO)
    assert states(night(locked_out, good, count=6, options=["--seed", "1"])) == ["verified"] * 6
    assert len(locked_out.prompts) == 1


def test_it_waits_out_a_cooldown_and_tries_the_task_again(night):
    configure("[retry]\ntimes = 0\n")
    arm = Script("arm", f'[ "$TURN" = 1 ] && {reports("network", wait=3)} && exit', TASK, DO)
    done = night(arm, count=2, options=["--timeout", "1m"])
    assert states(done) == ["verified", "verified"] and "Waiting" in done["stderr"]


def test_a_cause_that_only_the_user_can_mend_halts_it(night):
    arm = Script("arm", reports("authentication"))
    done = night(arm, code=13)
    assert (states(done), len(arm.prompts)) == (["unavailable", "waiting", "waiting"], 1)
    assert "as scripted" in done["stopped"]


def test_the_cost_limit_holds_across_starts(night):
    arm = Script("arm", TASK, DO, reports(result="Done.", cost=1))
    for _ in range(2):
        done = night(arm, count=4, options=["--max-cost", "2"], code=1)
        assert (states(done), done["cost_usd"]) == (["verified", "verified", "waiting", "waiting"], 2)
    assert night(arm, count=4, options=["--max-cost", "9"])["cost_usd"] == 4


def test_an_unknown_cost_is_not_zero(night):
    done = night(Script("arm", TASK, DO), options=["--max-cost", "5"], code=1)
    assert states(done) == ["verified", "waiting", "waiting"] and "reported no cost" in done["stopped"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_after_a_signal_the_same_command_goes_on(shop, night, home, number):
    stall = f'[ "$TASK" = t2 ] && mkdir {home}/once && touch half && kill -{int(number)} $(cat {home}/pid) && sleep 60'
    arm = Script("arm", TASK, stall, DO)
    argv = ["sh", "-c", f'echo $$ > {home}/pid; exec "$@"', "sh", BIN / "umpire", *night.words([arm], 3, [])]
    stopped = subprocess.run(argv, cwd=shop.root, env=shop.env, capture_output=True, timeout=60)
    assert stopped.returncode == {signal.SIGINT: 17, signal.SIGKILL: -9}[number]
    assert states(night(arm)) == ["verified"] * 3
    assert night.started() == ["t1", "t2", "t2", "t3"]
    assert len(shop.sh("git worktree list").stdout.splitlines()) == 1


def test_a_task_that_cannot_start_does_not_hold_up_the_rest(shop, home):
    (home / "night.md").write_text("- [ ] t1\n  check: no-such-runner\n- [ ] t2\n")
    done = shop.json("run", "--tasks", home / "night.md", "--arm", Script("arm", TASK, DO).arm, code=1)
    assert states(done) == ["refused", "unverified"] and "no-such-runner" in done["tasks"][0]["error"]


def test_a_terminal_gets_a_live_table(shop, night):
    argv = [BIN / "umpire", *night.words([Script("arm", TASK, "sleep 1", DO)], 1, [])]
    reader, terminal = pty.openpty()
    with subprocess.Popen(argv, cwd=shop.root, env=shop.env | {"TERM": "xterm", "COLUMNS": "200"}, stderr=terminal):
        os.close(terminal)
        shown = b""
        while b"To review" not in shown:
            shown += os.read(reader, 65536)
    os.close(reader)
    assert b"1 running" in shown and b"Attempt 1" in shown and b"1 verified" in shown
