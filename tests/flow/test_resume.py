import json
import os
import subprocess

import pytest

from tests.flow.steps import apply, diff, in_turn, query, role, shell
from tests.support.arms import Script, reports
from tests.support.files import write_tree
from tests.support.shop import BIN, RIGHT, WRONG
from umpire.flow.plan import Plan
from umpire.flow.results import Result, Status
from umpire.flow.resuming.reuse import Entry, decide

RESUME = ["--resume"]
ENDINGS = {"+": Status.COMPLETED, "*": Status.COMPLETED, "x": Status.FAILED, "-": Status.SKIPPED}


def records(home):
    return list(home.glob(".local/state/umpire/flows/*"))


@pytest.mark.parametrize(
    ("recorded", "changed", "reused"),
    [  # a, b and c ended as: + completed, * completed and lost a secret, x failed, - skipped, . not at all
        ("++x", "", "ab"),
        ("++x", "b", "a"),
        ("++x", "a", ""),
        ("x+x", "", "ab"),  # b's answer rests on a's failure
        ("xx.", "", ""),
        ("+-x", "", "a"),
        ("x-+", "", "abc"),
        (".+x", "", ""),
        ("*+x", "", "b"),  # c's command needs a's secret
        ("*++", "", "abc"),
        ("+*x", "", "ab"),
    ],
)
def test_which_steps_still_count(bare, recorded, changed, reused):
    bare.write(shell("a", ":"), query("b", prompt="{{ steps.a }}"), shell("c", ": {{ steps.a }} {{ steps.b }}"))
    marks = {name: mark for name, mark in zip("abc", recorded, strict=True) if mark != "."}
    entries = {name: Entry("", Result(ENDINGS[mark]), mark == "*") for name, mark in marks.items()}
    assert decide(Plan(bare.path), entries, entries.keys() - set(changed), ()).steps == list(reused)


def test_a_finished_step_is_not_paid_for_again(bare, home):
    arm = Script("arm", reports(result="wise", cost=0.5))
    ask = query(prompt="{{ args.topic }} at {{ 'now' | strftime('%f') }}")

    def run(command, args, code):
        last = shell("last", f"echo {{{{ steps.ask.output }}}} {{{{ args.topic }}}}; {command}")
        return bare(ask, last, roles=role(arm), args=args, code=code)

    assert "no unfinished run" in run("false", [*RESUME, "topic=é"], 2)["stderr"]
    assert run("false", ["topic=é"], 1)["resume"] == f"umpire flow run {bare.path} --resume"
    assert run("true", [*RESUME, "--dry-run"], 0)["steps"]["ask"]["resumed"]
    done = run("true", RESUME, 0)
    assert (done["result"], done["steps"]["ask"]["resumed"], done["usage"]["cost_usd"]) == ("wise é", True, None)
    assert (len(arm.prompts), records(home)) == (1, [])


def test_a_step_runs_again_if_its_argument_has_changed_and_so_do_those_after_it(bare):
    steps = (
        shell("a", "echo a{{ args.n }} >> log"),
        shell("other", "echo other >> log"),
        shell("b", "echo b >> log", depends_on=["a"]),
        shell("last", "[ {{ args.n }} = 2 ]"),
    )
    bare(*steps, sequential=True, args=["n=1"], code=1)
    bare(*steps, sequential=True, args=[*RESUME, "n=2"])
    assert (bare.root / "log").read_text().split() == ["a1", "other", "b", "a2", "b"]


def test_finished_items_survive_a_kill(bare):
    bare.write(
        shell(
            "each",
            "echo {{ item }} >> log; [ {{ item }} = 1 ] || [ -e go ] || { echo > fifo; exec sleep 60; }",
            for_each="[1, 2, 3]",
        )
    )
    os.mkfifo(bare.root / "fifo")
    with subprocess.Popen([BIN / "umpire", "flow", "run", bare.path, "-q"], cwd=bare.root) as process:
        (bare.root / "fifo").read_text()
        refusal = bare.umpire("flow", "run", bare.path, *RESUME, code=2).stderr
        process.kill()
    assert "still running" in refusal
    (bare.root / "go").touch()
    [step] = json.loads(bare.umpire("flow", "run", bare.path, *RESUME, "--json").stdout)["steps"]
    assert [item["resumed"] for item in step["items"]] == [True, False, False]
    assert (bare.root / "log").read_text().split() == ["1", "2", "2", "3"]


def test_a_command_never_gets_a_redacted_value(bare, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2hunter2")
    steps = shell("login", "echo $SHOP_TOKEN"), shell("use", "[ -e go ] && [ {{ steps.login }} = $SHOP_TOKEN ]")
    bare(*steps, code=1)
    (bare.root / "go").touch()
    assert not bare(*steps, args=RESUME)["steps"]["login"]["resumed"]


def test_a_resumed_apply_can_still_ask_again(flow):
    arm, check = in_turn(diff(WRONG), diff(RIGHT)), "grep -q 'a + b' calc.py"
    flow(query(), apply(verify=check), roles=role(arm), code=1)
    done = flow(query(), apply(verify=check, verify_retries=1), roles=role(arm), args=RESUME)
    assert (done["steps"]["fix"]["verified"], len(arm.prompts)) == (True, 2)


def test_a_damaged_entry_runs_again_and_a_newer_record_is_refused(bare, home):
    steps = shell("a", "echo a"), shell("b", "false", depends_on=["a"])
    bare(*steps, code=1)
    [record] = records(home)
    for entry in record.glob("step-*"):
        entry.write_text('{"version": 1, "result": {')
    assert not bare(*steps, args=RESUME, code=1)["steps"]["a"]["resumed"]
    (record / "run.json").write_text('{"version": 2}')
    assert "newer Umpire" in bare(*steps, args=RESUME, code=2)["stderr"]


def test_a_record_that_cannot_be_written_stops_nothing(bare, home):
    write_tree(home, {".local/state/umpire/flows": "a file"})
    done = bare(shell("a", "echo ran"))
    assert done["result"] == "ran" and done["stderr"].count("cannot be resumed") == 1
