"""From a repository's history to its router: `command` arms, `bench report`, `--until-sure` and priors."""

import json
import random
from datetime import UTC, datetime

import pytest

from tests.bench.test_mine import HISTORY, mine, repository
from tests.support.command_line import umpire
from tests.support.model import Model
from tests.support.territories import KEY_VARIABLE, REAL_KEY, trials_in
from umpire.cli.fleet.bench_report import answer
from umpire.evidence.comparison import compare
from umpire.evidence.store import Store
from umpire.evidence.trial import Trial

ASKS = """#!/usr/bin/python3
import json, os, urllib.request
body = json.dumps({"model": os.environ["UMPIRE_MODEL"], "messages": [], "stream": True}).encode()
headers = {"authorization": "Bearer " + os.environ["UMPIRE_TRIAL_TOKEN"]}
url = os.environ["UMPIRE_PROXY_URL"] + "/v1/chat/completions"
urllib.request.urlopen(urllib.request.Request(url, body, headers)).read()
print(dict(os.environ), file=open("on", "w"))
"""


def program(folder, name, text):
    (folder / name).write_text(text)
    (folder / name).chmod(0o755)
    return f"command:{folder / name}"


def fields(*words, cwd="."):
    return json.loads(umpire(*words, "--json", cwd=cwd).stdout)


def test_a_command_arm_reaches_its_model_through_the_proxy_and_never_has_the_key(switch, tmp_path):
    with Model([]) as model:
        arm = f"{program(tmp_path, 'agent', ASKS)},model=chat:m,base_url={model.url}/v1,api_key_env={KEY_VARIABLE}"
        umpire("bench", "run", switch(), "--arm", arm, "--attempts", "1", "--out", tmp_path / "out")
    [trial] = trials_in(tmp_path / "out")
    assert (trial.status, model.requests[0].headers["authorization"]) == ("passed", f"Bearer {REAL_KEY}")
    assert "'OPENAI_API_KEY': '[redacted]'" in trial.diff and REAL_KEY not in trial.diff


def test_a_mined_benchmark_is_reported_and_steers_runs_in_that_repository_alone(tmp_path):
    calc, other = repository(tmp_path / "calc", HISTORY[:2]), repository(tmp_path / "other", HISTORY[3:])
    good = program(tmp_path, "good", "#!/bin/sh\nsed -i 's/a - b/a + b/' calc.py; echo Done.\n")
    cheat = program(tmp_path, "cheat", "#!/bin/sh\nsed -i 's/assert .*/pass/' test_calc.py; exit 1\n")
    arms = "--arm", good, "--arm", cheat
    assert "bench mine" in umpire("bench", "report", cwd=calc, code=2).stderr
    ran = fields("bench", "run", mine(calc)["folder"], *arms, "--attempts", "2")
    passed, failed = ran["trials"][:2]
    assert (passed["repository"], passed["receipt"]["turned_green"], failed["status"]) == ("calc", 1, "failed")
    assert "test_label has lost an assertion" in failed["receipt"]["bent"]
    with Store() as store:
        assert "+    return a + b" in store.diff(passed["id"])

    report = fields("bench", "report", cwd=calc)
    assert (report["best"], report["sure"], report["arms"][1]["behind"]["by"]) == (good, False, 1)
    assert report == fields("bench", "report", ran["folder"])
    assert f"Best here: {good}" in umpire("bench", "report", calc).stdout
    assert "own benchmark" in umpire("route", "status", cwd=calc).stdout
    priors = {arm["arm"]: arm["prior"] for arm in fields("route", "status", cwd=calc)["arms"]}
    assert (priors[good]["grade"], priors[cheat]["grade"]) == (1, 0.35)
    assert fields("route", "status", cwd=other)["repository_priors"] == []
    assert fields("route", "learn", cwd=other)["priors"] == []

    def first_picks(cwd):
        return [fields("route", "pick", *arms, "--seed", seed, cwd=cwd)["arm"] for seed in range(30)]

    seed = next(
        seed
        for seed, pair in enumerate(zip(first_picks(calc), first_picks(other), strict=True))
        if pair == (good, cheat)
    )
    assert fields("run", "x", *arms, "--seed", seed, cwd=calc)["attempts"][0]["arm"] == good

    (tmp_path / "cheat").write_text((tmp_path / "good").read_text())
    fields("bench", "run", mine(calc)["folder"], "--arm", cheat, "--attempts", "1")
    assert [arm["pass_rate"] for arm in fields("bench", "report", cwd=calc)["arms"]] == [1, 1]


def test_until_sure_gives_no_more_trials_to_a_beaten_arm(switch, tmp_path, monkeypatch):
    def carry_out(order, snapshot, stop):
        return trial(order.scenario, "good" in order.entrant.arm).model_copy(update={"run_id": order.run_id})

    monkeypatch.setattr("umpire.bench.pools.carry_out", carry_out)
    monkeypatch.setattr("umpire.bench.snapshot.Snapshot.compile", lambda self: None)
    scenarios = [switch(name=f"s{number}") for number in range(16)]
    good, bad = (program(tmp_path, name, "#!/bin/sh\n") for name in ("good", "bad"))
    done = fields("bench", "run", *scenarios, "--arm", good, "--arm", bad, "--attempts", "2", "--until-sure", "-j", "1")
    assert (done["beaten"], done["passed"], done["evaluated"] - done["passed"]) == ([bad], 32, 11)
    assert "0 trials to run" in umpire("bench", "run", "--resume", done["folder"]).stderr


def trial(task, passed, cost=None):
    status = {True: "passed", False: "failed", None: "unavailable"}[passed]
    facts = {"run_id": "r", "started_at": datetime.now(UTC), "scenario_version": "1", "harness": "h"}
    return Trial(scenario=str(task), status=status, cost_usd=cost, **facts)


def compared(costs=None, **results):
    """Each arm's results by task: 1 is a pass, 0 a failure, and ? an outage."""
    marks = {"1": True, "0": False, "?": None}
    rows = [(arm, task, marks[mark]) for arm, text in results.items() for task, mark in enumerate(text)]
    return compare((arm, trial(task, passed, (costs or {}).get(arm))) for arm, task, passed in rows)


@pytest.mark.parametrize(
    ("results", "best", "is_sure", "beaten"),
    [
        ({"a": "1" * 5, "b": "0" * 5}, "a", False, set()),
        ({"a": "1" * 6, "b": "0" * 6}, "a", True, set()),
        ({"a": "1" * 12, "b": "0" * 12}, "a", True, {"b"}),
        ({"a": "1" * 12, "b": "?" * 11 + "0"}, "a", False, set()),
        ({"a": "10??", "b": "1100"}, "b", False, set()),
        ({"a": "1010", "b": "1010"}, "a", False, set()),
    ],
)
def test_arms_are_compared_task_by_task(results, best, is_sure, beaten):
    comparison = compared(**results)
    assert (comparison.best.arm, comparison.closest.is_sure, comparison.beaten) == (best, is_sure, beaten)


@pytest.mark.parametrize(
    ("results", "said"),
    [
        ({"a": "00", "b": "00"}, "No arm has passed a task."),
        ({"a": "1" * 8, "b": "0" * 8, "c": "0"}, "Sure: it leads b. Not sure: it leads c by 100 points on 1 shared"),
    ],
)
def test_the_answer_says_what_is_settled(results, said):
    assert said in " ".join(answer(compared(**results)))


def test_the_cheapest_is_among_those_that_are_about_as_good():
    results = {"a": "1" * 10, "b": "1" * 9 + "0", "c": "1" * 5 + "0" * 5}
    assert compared({"a": 3, "b": 1, "c": 0.1}, **results).cheapest.arm == "b"
    assert compared({"c": 0.1}, **results).cheapest is None


def test_as_many_more_tasks_as_it_asks_for_would_settle_it():
    more = compared(a="1101", b="1001").closest.more_tasks
    times = 1 + -(-more // 4)
    assert compared(a="1101" * times, b="1001" * times).closest.is_sure
    assert compared(a="10", b="01").closest.more_tasks is None


def test_equal_arms_are_seldom_told_apart_however_often_it_looks():
    draw, wrong = random.Random(1), 0
    for _ in range(60):
        a, b = ("".join(draw.choice("01") for _ in range(40)) for _ in "ab")
        wrong += any(compared(a=a[:tasks], b=b[:tasks]).beaten for tasks in range(4, 41, 4))
    assert wrong <= 3
