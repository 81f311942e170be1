import io
import os
import signal
import subprocess

import pytest

from tests.flow.steps import apply, query, question, role, says, shell, store
from tests.support.arms import Script, reports, writes
from tests.support.programs import missing
from tests.support.shop import BIN, BUG, CHECK, RIGHT, code
from umpire.cli.runs.flow_report import Progress
from umpire.flow.secrets import Secrets
from umpire.system.processes import bubblewrap


def statuses(done):
    return {name: step["status"] for name, step in done["steps"].items()}


def test_independent_steps_run_together_and_a_named_step_is_waited_for(flow):
    def meet(own, other):
        return shell(own, f"touch {own}; until [ -e {other} ]; do sleep 0.01; done; echo {own}", timeout="20s")

    done = flow(shell("both", "echo {{ steps.a.output }}{{ steps['b'] }}"), meet("a", "b"), meet("b", "a"))
    assert done["result"] == "ab"


def test_a_failed_step_stops_the_rest_unless_it_may_fail(flow):
    steps = shell("bad", "echo why >&2; exit 3"), shell("next", "echo {{ steps.bad.exit_code }} {{ steps.bad.failed }}")
    done = flow(*steps, code=1)
    assert (statuses(done), done["steps"]["bad"]["error"]) == ({"bad": "failed", "next": "not_run"}, "exit code 3\nwhy")
    assert flow(*steps, continue_on_error=True)["result"] == "3 true"


@pytest.mark.parametrize(("own", "whole"), [({"timeout": 200}, {}), ({}, {"timeout": 200, "continue_on_error": True})])
def test_a_timeout_is_in_milliseconds_and_has_its_kinds_code(flow, own, whole):
    assert flow(shell("slow", "sleep 60", **own), **whole, code=20)["outcome"]["failure"]["kind"] == "timeout"


def test_a_shell_step_is_retried(flow):
    flaky = shell("flaky", "echo >> tries; [ $(wc -l < tries) = 3 ]", retries=2, retry_delay=1)
    assert statuses(flow(flaky)) == {"flaky": "completed"}


@pytest.mark.parametrize(
    ("listing", "expression"),
    [
        ("a b\nskip\nc", "steps.items.output | lines"),
        ("a b, skip, c", "steps.items"),
        ('["a b","skip","c"]', "steps.items.output"),
    ],
)
def test_for_each_and_if(flow, listing, expression):
    each = shell("each", "printf '<%s>' {{ item }}", for_each=expression, **{"if": "item != 'skip'"})
    off = shell("off", "exit 1", **{"if": "args.absent"})
    done = flow(shell("items", says(listing)), each, off)
    assert (done["result"], statuses(done)["off"]) == ("<a b>\n<c>", "skipped")


def test_each_item_has_its_own_line_and_entry(bare):
    step = shell("each", "echo {{ item.n }}; [ {{ item.n }} != 2 ]", for_each="[{'n': 1}, {'n': 2}, {'n': 3}]")
    done = bare(step, code=1)
    entries = [(item["index"], item["item"], item["status"], item["output"]) for item in done["steps"]["each"]["items"]]
    assert entries == [(0, {"n": 1}, "completed", "1"), (1, {"n": 2}, "failed", "2"), (2, {"n": 3}, "not_run", "")]
    assert 'each[1/3 {"n": 1}]: completed' in done["stderr"] and 'each[2/3 {"n": 2}]: failed' in done["stderr"]
    after = shell("after", "echo {{ steps.each.results | map(attribute='failed') | join }}")
    assert bare(step, after, continue_on_error=True)["result"] == "false, true, false"


def test_an_item_that_json_cannot_hold_still_has_an_entry(bare):
    done = bare(shell("each", "true", for_each="[args.absent, args.n | float, {(1, 2): 3}]"), args=["n=inf"])
    assert [item["item"] for item in done["steps"]["each"]["items"]] == [None, "Infinity", {}]


def test_an_output_is_never_read_as_a_template_and_may_be_long(flow):
    long = shell("long", "printf '{''{ 7*7 }}'; seq 100000")
    assert (
        flow(long, shell("use", "printf %s {{ steps.long.output }} | sed -n '1p;$p'"))["result"] == "{{ 7*7 }}1\n100000"
    )


def test_first_asks_one_arm_and_fallback_goes_on(flow):
    down, up = Script("down", reports("quota_exhausted")), Script("up", "echo hello")
    flow(query(), roles=role(down, up), code=19)
    assert up.prompts == []
    assert flow(query(), roles=role(down, up, execution="fallback"))["result"] == "hello"


def test_parallel_collects_the_answers_and_retries_as_run_does(flow):
    one, two, limited = Script("one", "echo 1"), Script("two", "echo 2"), Script("limited", reports("rate_limited"))
    use = shell("use", "echo {{ steps.ask.outputs.values() | join('+') }}")
    assert flow(query(), use, roles=role(one, limited, two, execution="parallel"))["result"] == "1+2"
    assert len(limited.prompts) == 4
    flow(query(parallel=True, min_success=2, retries=0), roles=role(one, limited), code=10)


def test_a_query_sees_the_files_and_cannot_change_them(shop, flow):
    if not bubblewrap.works():
        missing("bubblewrap")
    (shop.root / "new.txt").write_text("untracked")
    before = shop.sh("git status --porcelain; git for-each-ref").stdout
    vandal = Script("vandal", writes(RIGHT), "git commit -qam x", f"rm {shop.root}/calc.py", "cat new.txt")
    assert flow(query(), roles=role(vandal))["result"] == "untracked"
    assert (shop.root / "calc.py").read_text() == code(BUG)
    assert shop.sh("git status --porcelain; git for-each-ref").stdout == before


def test_a_run_step_is_a_supervised_task(shop, flow):
    task = {"name": "task", "type": "run", "role": "helper", "prompt": "Fix {{ args.what }}.", "verify": CHECK}
    flow(task, args=["what=add"], roles=role(Script("idle", "true")), code=1)
    good = Script("good", writes(RIGHT), "echo Done.")
    assert flow(task, args=["what=add"], roles=role(good))["result"] == "Done."
    assert good.prompts[0].startswith("Fix add.")


def test_a_dry_run_prints_the_plan_and_has_no_effect(shop, flow, tmp_path, home):
    arm, fresh = Script("arm", "true"), tmp_path / "fresh"
    others = question("sure"), store("{{ steps.ask.output }}"), shell("recall", "echo {{ memory.facts }}")
    flow(shell("one", "touch {{ args.name }}"), query(depends_on=["one"]), apply(), *others, roles=role(arm), code=2)
    subprocess.run(["git", "init", "-q", fresh], check=True)
    before = sorted([*fresh.rglob("*"), *home.rglob("*")])
    out = shop.sh(f"umpire flow run {flow.path} 'name=a b' --dry-run", cwd=fresh).stdout
    assert all(each in out for each in ("touch 'a b'", arm.arm, CHECK, "Well?", "memory.db"))
    assert sorted([*fresh.rglob("*"), *home.rglob("*")]) == before


def test_a_projects_roles_and_variables_wait_for_trust(shop, flow):
    arm = Script("arm", 'echo "level $LEVEL"')
    (shop.root / "umpire.toml").write_text(f'arms.command.env.LEVEL = "2"\nroles.helper.arms = ["{arm.arm}"]\n')
    assert "waits for trust" in flow(query(), code=2)["stderr"]
    assert flow(query(), roles=role(arm))["result"] == "level"
    shop.umpire("trust")
    assert flow(query())["result"] == "level 2"


def test_secrets_are_not_printed(flow, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "hunter2hunter2")
    assert secret not in str(flow(shell("a", "echo $SHOP_TOKEN"), shell("b", "echo $SHOP_TOKEN >&2; false"), code=1))


def test_a_signal_cancels_every_step(shop, flow):
    flow(shell("a", "true"))
    flow.path.write_text('[[steps]]\nname = "a"\ntype = "shell"\nrun = "echo $$ > fifo; exec sleep 60"\n')
    os.mkfifo(shop.root / "fifo")
    with subprocess.Popen([BIN / "umpire", "flow", "run", flow.path], cwd=shop.root, stderr=-3) as process:
        pid = (shop.root / "fifo").read_text().strip()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 17
    assert not os.path.exists(f"/proc/{pid}")


def test_on_a_terminal_a_line_clears_the_spinners_first(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    with Progress(False, Secrets()) as progress:
        progress.started("one")
        progress.said("one", "hello")
    before = screen.getvalue().partition("one: ")[0]
    assert "0:00:00" in before and "0:00:00" not in before.rpartition("\x1b[2K")[2]


def test_bad_usage_has_the_fields_of_a_workflow_that_ran(bare):
    assert bare(shell("a", "true"), args=["--bogus"], code=2).keys() == bare(shell("a", "true")).keys()


def test_a_cooldown_that_stops_a_query_comes_with_the_way_out(bare):
    roles = role(Script("arm", reports("authentication"), "exit 13"), execution="routed")
    bare(query(), roles=roles, code=13)
    assert "umpire route reset" in bare(query(), roles=roles, code=13)["stderr"]
