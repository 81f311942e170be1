"""`umpire run` with `command` arms: real processes, real git and a real test runner."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support.arms import QUICK, Script, configure, reports, writes
from tests.support.shop import BIN, BUG, CHECK, RIGHT, WRONG, code
from umpire.failures.kinds import Failure, Kind
from umpire.route.router import Router, history_file


def kind(envelope):
    return (envelope["outcome"]["failure"] or {}).get("kind")


def test_a_fix_is_verified_and_graded(run, standing):
    good = Script("good", writes(RIGHT), reports(result="Fixed.", cost=0.25))
    done = run(good, options=["--category", "tests"])
    assert done["outcome"] == {"status": "completed", "failure": None}
    assert (done["result"], done["arm"], done["verified"]) == ("Fixed.", good.arm, True)
    assert (done["changed_files"], done["usage"]["cost_usd"], done["saved_as"]) == (["calc.py"], 0.25, None)
    assert good.prompts[0].startswith("Fix add.\n") and "-1 != 5" in good.prompts[0]
    assert (done["attempts"][0]["grade"], standing(good).runs, standing(good).cost) == (1, 1, 0.25)


def test_text_output_has_the_answer_on_stdout_and_the_verdict_on_stderr(shop):
    good = Script("good", writes(RIGHT), r"printf '\033[2Jdone'")
    done = shop.umpire("run", "-", "--arm", good.arm, "--check", CHECK, "-q", given="\ufeffé\r\nb")
    verdict = f"Verified: {good.arm} did it: test_add failed before, and now passes."
    assert (done.stdout, done.stderr) == ("done\n", f"{verdict}\nChanged 1 file: calc.py\n")
    assert good.prompts[0].startswith("é\nb\n")


@pytest.mark.parametrize("check", [CHECK, f"{CHECK} 2>&1 | tail -20", "grep -q 'a + b' calc.py"])
def test_an_arms_word_is_not_proof_and_a_miss_is_evidence(run, standing, check):
    idle = Script("idle", reports(result="All fixed!"))
    done = run(idle, check=check, code=1)
    assert (done["outcome"], done["result"]) == ({"status": "failed", "failure": None}, None)
    assert (done["attempts"][0]["grade"], standing(idle).streak, len(idle.prompts)) == (0.35, 0, 1)


def test_a_miss_lies_above_any_floor(run):
    configure("[route]\nfloor = 0.7\n")
    assert run(Script("idle", "echo Done."), code=1)["attempts"][0]["grade"] > 0.7


def test_a_harness_that_ends_with_no_answer_and_no_change_is_not_graded(run, standing):
    silent = Script("silent", "true")
    done = run(silent, code=1)
    assert (done["verified"], done["attempts"][0]["grade"], standing(silent).runs) == (False, None, 0)


def test_an_outage_is_retried_three_times_and_then_fails_over_without_a_grade(run, standing):
    limited, good = Script("limited", reports("rate_limited")), Script("good", writes(RIGHT))
    first, second = run(limited, good)["attempts"]
    assert (len(limited.prompts), first["outcome"]["failure"]["attempts"], first["grade"]) == (4, 4, None)
    assert standing(limited).cooldown.cause == "rate_limited"
    assert second["verified"] and "The files are as they were" in good.prompts[0]


def test_a_retry_can_succeed(run, standing):
    flaky = Script("flaky", '[ "$TURN" = 1 ] && exit 255', writes(RIGHT))
    assert len(run(flaky)["attempts"]) == 1
    assert (len(flaky.prompts), standing(flaky).cooldown) == (2, None)


@pytest.mark.parametrize("name", ["authentication", "quota_exhausted", "policy_rejection", "context_exceeded"])
def test_a_lasting_failure_is_not_retried_and_gives_its_exit_code(run, name):
    arm = Script("arm", reports(name))
    done = run(arm, code=Kind(name).exit_code)
    assert (kind(done), done["outcome"]["status"], len(arm.prompts)) == (name, Kind(name).counts_as, 1)


@pytest.mark.parametrize("options", [["--timeout", "20"], []], ids=["past the deadline", "another arm is free"])
def test_a_long_retry_after_is_not_sat_out_in_vain(run, options):
    limited, good = Script("limited", reports("rate_limited", wait=500)), Script("good", writes(RIGHT))
    run(*([limited] if options else [limited, good]), options=options, code=10 if options else 0)
    assert len(limited.prompts) == 1


def test_an_arm_that_changed_files_is_not_retried_and_the_next_is_told_everything(run):
    broken, good = Script("broken", writes(WRONG), reports("unavailable")), Script("good", writes(RIGHT))
    run(broken, good)
    assert len(broken.prompts) == 1
    for told in ("Fix add.", "calc.py (modified)", f"+    return {WRONG}", "6 != 5", "These fixes already failed"):
        assert told in good.prompts[0]


def test_a_lone_arm_that_was_cut_off_goes_on_after_its_cooldown(run):
    arm = Script("arm", f'[ "$TURN" = 2 ] && {writes(RIGHT)} && exit', writes(WRONG), reports("network", wait=2))
    assert run(arm)["verified"]
    assert "was stopped (network)" in arm.prompts[1]


def test_a_miss_speaks_for_the_run_over_a_later_outage(run):
    wrong, locked_out = Script("wrong", writes(WRONG)), Script("locked", reports("authentication"))
    done = run(wrong, locked_out, options=["--max-attempts", "2"], code=1)
    assert (done["arm"], [kind(each) for each in done["attempts"]]) == (wrong.arm, [None, "authentication"])


@pytest.mark.parametrize("limit", ["--attempt-timeout", "--idle-timeout"])
def test_work_that_ran_out_of_time_is_still_verified(run, limit):
    done = run(Script("slow", writes(RIGHT), "sleep 60"), options=[limit, "1"])
    assert (kind(done), kind(done["attempts"][0]), done["attempts"][0]["grade"]) == (None, "timeout", 1)


def test_the_time_limit_ends_the_run(run):
    stuck, good = Script("stuck", "sleep 60"), Script("good", writes(RIGHT))
    assert kind(run(stuck, good, check="false", options=["--timeout", "3"], code=20)) == "timeout"
    assert good.prompts == []


def test_a_check_that_passed_from_the_start_does_not_excuse_a_failure(run):
    done = run(Script("half", "touch half.py", reports("context_exceeded")), check="true", code=18)
    assert (done["verified"], done["attempts"][0]["grade"]) == (None, None)


@pytest.mark.parametrize(("cost", "said"), [(2, "cost limit of $1.5"), (None, "reported no cost")])
def test_the_cost_limit_stops_failover_and_an_unknown_cost_is_not_zero(run, cost, said):
    dear, good = Script("dear", reports(cost=cost)), Script("good", writes(RIGHT))
    done = run(dear, good, options=["--max-cost", "1.50"], code=20)
    assert said in done["outcome"]["failure"]["message"]
    assert (done["usage"]["cost_usd"], good.prompts) == (cost, [])


def test_with_no_check_the_work_is_unverified_and_nothing_is_learned(run, standing):
    arm = Script("arm", writes(WRONG))
    done = run(arm, check=None)
    assert (done["verified"], done["check"], standing(arm).runs) == (None, None, 0)
    assert "Unverified" in done["stderr"]


def test_the_ledgers_check_is_used_unless_the_ledger_came_with_the_repository(shop, run):
    shop.run(f"LEVEL='a b' {CHECK} 2>&1 | tail -30")
    shop.run(f"{CHECK} test_calc.Add.test_add")
    assert run(Script("idle", "true"), check=None, code=1)["check"]["command"] == f"LEVEL='a b' {CHECK}"
    shop.sh("git add -f .umpire/ledger.db")
    assert run(Script("other", "true"), check=None)["check"] is None


def test_a_check_that_cannot_run_blames_no_arm(shop, run, standing):
    arm = Script("arm", "true")
    assert "no-such-runner" in shop.umpire("run", "x", "--arm", arm.arm, "--check", "no-such-runner", code=2).stderr
    assert arm.prompts == []
    assert run(arm, check="./absent.sh", code=1)["check"]["verdict"] == "inconclusive"
    assert standing(arm).runs == 0


@pytest.mark.parametrize(("name", "wait", "code"), [("network", 2, 0), ("network", 900, 12), ("authentication", 1, 13)])
def test_when_every_arm_is_cooling_it_waits_within_its_budget_or_gives_the_cause(run, name, wait, code):
    good = Script("good", writes(RIGHT))
    with Router(history_file(), [good.arm]) as router:
        router.record(good.arm, 0, Failure(Kind(name), "it was down", retry_after_s=wait))
    done = run(good, options=["--timeout", "10m"], code=code)
    assert len(good.prompts) == (code == 0)
    assert code == 0 or "it was down" in done["outcome"]["failure"]["message"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_wait_cancels_the_run(shop, number):
    arm = Script("limited", reports("rate_limited", wait=59))
    argv = [BIN / "umpire", "run", "x", "--arm", arm.arm, "--json"]
    with subprocess.Popen(argv, cwd=shop.root, env=shop.env, stdout=-1, stderr=-1, text=True) as process:
        assert any("retry 1 of 3 in 59 s" in line for line in process.stderr)
        process.send_signal(number)
        assert process.wait(30) == 17
        assert json.load(process.stdout)["outcome"]["status"] == "cancelled"


def test_a_secret_reaches_no_prompt_or_output(shop, run, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "hunter2hunter2")
    arms = Script("first", f"echo {secret} > notes.py"), Script("second", "env")
    done = run(*arms, check='echo "$SHOP_TOKEN"; false', options=["--max-attempts", "2"], code=1)
    assert "[redacted]" in arms[1].prompts[0]
    assert secret not in json.dumps(done) + arms[1].prompts[0]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([" "], "task is empty"),
        (["x", "--arm", "nope:model"], "no such harness"),
        (["x", "--timeout", "nan"], "such as 90"),
        (["x", "--max-cost", "-1"], "above 0"),
        (["x", "--check", ""], "--check is empty"),
        ([], "either a task or --tasks"),
        (["x", "--tasks", "night.md"], "either a task or --tasks"),
        (["x", "--jobs", "2"], "Add --tasks"),
        (["x", "--setup", "make"], "Add --worktree"),
    ],
)
def test_bad_usage_is_refused(shop, words, said):
    assert said in shop.umpire("run", *words, code=2).stderr


def test_a_projects_arms_wait_for_trust(shop):
    configure(QUICK)
    arm = Script("arm", writes(RIGHT))
    (shop.root / "umpire.toml").write_text(
        f'route.arms = ["command:mine"]\n[arms."command:mine"]\ncommand = ["sh", "{arm.folder}/script"]\n'
    )
    assert "umpire trust" in shop.umpire("run", "x", code=2).stderr
    assert (shop.root / "calc.py").read_text() == code(BUG)
    shop.umpire("trust")
    assert shop.json("run", "x", "--check", CHECK)["arm"] == "command:mine"


def test_a_run_that_nobody_listens_to_still_ends_with_its_verdict(shop):
    good = Script("good", writes(RIGHT), "echo Done.")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "umpire", "run", "x", "--arm", good.arm, "--check", "grep -q + calc.py"]
    with open(writer, "w") as closed:
        assert subprocess.run(command, cwd=shop.root, stdout=closed, stderr=closed, timeout=60).returncode == 0


def test_the_advice_to_end_a_cooldown_can_be_pasted(shop, run):
    broke = Script("broke", reports("authentication"))
    run(broke, check=None, code=13)
    [note] = run(broke, check=None, code=13)["notes"]
    assert shlex.split(note.partition("cooldown: ")[2]) == ["umpire", "route", "reset", broke.arm]


def test_a_check_that_fails_after_its_tests_pass_is_not_summed_up_as_ok(run):
    done = run(Script("good", writes(RIGHT)), options=["--check", "false", "--max-attempts", "1"], code=1)
    assert done["check"]["summary"] == "exit code 1"


def test_an_envelope_is_found_after_a_flood_of_lines(run):
    flood = Script("flood", "yes | head -c 50000000", "yes | head -c 50000000 >&2", reports("authentication"))
    assert kind(run(flood, check=None, code=13)) == "authentication"


def test_bad_usage_has_the_fields_of_a_run(shop, run):
    refused = json.loads(shop.umpire("run", "--json", code=2).stdout)
    assert refused.keys() == run(Script("arm", "echo Done."), check=None).keys() - {"stderr"}
