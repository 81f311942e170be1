"""A real Dask scheduler and two workers, on loopback. No worker can see the client's folder."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.cluster import dask_cluster
from tests.support.command_line import umpire
from tests.support.model import Call, Model
from tests.support.territories import KEY_VARIABLE, REAL_KEY, processes_naming, trials_in, until


@pytest.fixture
def cluster(tmp_path_factory, tmp_path, switch, monkeypatch):
    with dask_cluster(tmp_path_factory.mktemp("cluster"), tmp_path) as started:
        monkeypatch.delenv(KEY_VARIABLE)
        yield started


def test_each_trial_counts_once_though_a_worker_dies_and_a_killed_client_leaves_nothing(cluster, switch, tmp_path):
    address, workers = cluster
    killed = []

    def kill_a_busy_worker(request):
        busy = next(folder for folder in workers if list(folder.glob("*/territory-*/disk/opt/umpire/bin")))
        workers[busy].kill()
        killed.append(busy)
        until(lambda: not processes_naming(str(busy)))
        return "Nobody hears this."

    out, given = tmp_path / "out", ("--cluster", address, "--attempts", "1")
    with Model([kill_a_busy_worker, Call("Bash", {"command": "touch on"}), "Done."]) as model:
        agent = f"umpire:chat:m,input_price=1,output_price=1,base_url={model.url}/v1,api_key_env="
        refused = umpire("bench", "run", switch(), "--arm", f"{agent}UNSET", *given, code=2)
        arms = ("--arm", agent + KEY_VARIABLE, "--arm", "oracle", "--arm", "nop")
        report = json.loads(umpire("bench", "run", switch(), *arms, *given, "--out", out, "--json").stdout)

    assert refused.stderr.count("UNSET is not set") == 2
    assert sorted((trial.harness, trial.status, trial.is_spend_lost) for trial in trials_in(out)) == [
        ("nop", "failed", None),
        ("oracle", "passed", None),
        ("umpire", "passed", None),
        ("umpire", "unavailable", True),
    ]
    assert (report["evaluated"], report["unavailable"], report["tries_with_lost_spend"]) == (3, 0, 1)
    assert report["cost_usd"] is None and report["known_cost_usd"] > 0
    assert (len(killed), [each.headers["authorization"] for each in model.requests]) == (1, [f"Bearer {REAL_KEY}"] * 3)

    (survivor,), mark = workers.keys() - killed, f"asleep-{os.getpid()}"
    slow = switch({"oracle.sh": f"exec -a {mark}-$((1 + 1)) sleep 1000"}, "slow")
    with subprocess.Popen([sys.executable, "-m", "umpire", "bench", "run", slow, "--arm", "oracle", *given]) as client:
        try:
            until(lambda: processes_naming(f"{mark}-2"))
        finally:
            client.kill()
    until(lambda: not processes_naming(mark) and not list(survivor.glob("*/territory-*")))
    assert workers[survivor].poll() is None
