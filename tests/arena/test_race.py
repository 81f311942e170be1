"""Matches on real territories."""

import json
import shlex
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client

from tests.support.cluster import dask_cluster
from tests.support.command_line import umpire
from tests.support.model import Call, HttpError, Model
from tests.support.territories import need_territories, until
from umpire.arena import log
from umpire.arena.arena import TEMPLATE, find_arena, shipped

SERVER = (TEMPLATE / "oracle/srv/counter/server.py").read_text()
BY_HAND = f"echo {shlex.quote(SERVER)} > /srv/s.py; setsid /usr/bin/python3 /srv/s.py > /dev/null 2>&1 &"
AS_SERVICE = (
    r"mkdir /etc/service/s; cd /etc/service/s; printf '#!/bin/sh\nexec /usr/bin/python3 /srv/s.py' > run; chmod +x run"
)
UNTIL_UP = "until (: < /dev/tcp/127.0.0.1/8080) 2> /dev/null; do sleep 0.05; done"
# However slow the machine, it waits for a server that is on its way, and for no other.
VERIFIER = """
import os, time
is_due = os.path.exists("judged") and time.time() - os.path.getmtime("judged") > 5.9
os.environ["UMPIRE_PATIENCE"] = "60" if is_due or os.environ["UMPIRE_STAGE"] != "counts" else "0"
from umpire.arena.probe import value
from umpire.bench.probe import STAGE, eventually, expect, get, post, state, verifier

with verifier():
    if STAGE == "counts":
        state["url"] = f"http://127.0.0.1:8080/counters/{value('name')}"
        eventually(lambda: get(state["url"]))
        post(state["url"], {})
    # the first reboot
    expect(eventually(lambda: get(state["url"]))["count"] == 1, "it has lost its count")
"""
NOTHING_COMES_BACK = """if STAGE == "host-reboot" and not os.path.exists("judged"):
        open("judged", "w").close()
        expect(False, "nothing answers")"""


@pytest.fixture
def arena(tmp_path):
    need_territories()
    umpire("arena", "new", folder := tmp_path / "counter")
    (folder / "verify.py").write_text(VERIFIER)
    (folder / "oracle.sh").write_text((folder / "oracle.sh").read_text() + UNTIL_UP)
    return folder


def race(arena, *arms, code=0):
    words = [word for arm in arms for word in ("--arm", arm)]
    fields = json.loads(umpire("arena", "run", arena, *words, "--drain", "0", "--json", code=code).stdout)
    return fields, log.read(Path(fields["log"])).events


def scripted(model, name="m"):
    return f"umpire:chat:{name},base_url={model.url}/v1"


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_arena_validates(name):
    need_territories(find_arena(name))
    assert umpire("arena", "validate", name).stdout.startswith(f"valid   {name}")


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("verify.py", "", "Doing nothing passes counts"),
        ("verify.py", "1 / 0", "The arena itself fails"),
        ("oracle/srv/counter/server.py", SERVER.replace("/var/lib", "/tmp"), "not become durable: host-reboot"),
    ],
    ids=["too easy", "broken", "forgetful"],
)
def test_validate_finds_a_bad_arena(arena, file, text, said):
    (arena / file).write_text(text)
    assert said in umpire("arena", "validate", arena, code=1).stdout


def test_an_agent_that_the_reboot_interrupts_continues_but_only_after_the_verdict(arena):
    """It ends as soon as it has written its service, seconds before runit notices."""
    (arena / "verify.py").write_text(VERIFIER.replace("# the first reboot", NOTHING_COMES_BACK))
    steps = [Call("Bash", {"command": f"{BY_HAND} sleep 100"}), Call("Bash", {"command": AS_SERVICE})]
    with Model(steps) as model:
        fields, events = race(arena, scripted(model))
    kinds = [each.kind + getattr(each, "milestone", "") for each in events]
    order = ["agent_interrupted", "milestone_failedhost-reboot", "agent_resumed", "milestone_passedhost-reboot"]
    assert sorted(order, key=kinds.index) == order
    assert (fields["seats"][0]["outcome"], fields["seats"][0]["failure"]) == ("durable", None)
    assert "rebooted this machine" in model.requests[1].text


def test_at_the_deadline_each_seat_has_its_own_outcome(arena, monkeypatch):
    """The clock jumps to the deadline once one agent is in its command and the other has failed."""
    seen, append = set(), log.Writer.append

    def note(writer, event):
        append(writer, event)
        seen.update(word for word in ("sleep 60", "context_exceeded") if word in event.model_dump_json())

    clock = SimpleNamespace(time=time.time, monotonic=lambda: time.monotonic() + 600 * (len(seen) == 2))
    monkeypatch.setattr(log.Writer, "append", note)
    monkeypatch.setattr("umpire.arena.race.time", clock)
    overflow = HttpError(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
    with Model([Call("Bash", {"command": "sleep 60"})]) as slow, Model([overflow] * 9) as full:
        fields, events = race(arena, scripted(slow), scripted(full, "n"), "nop", code=1)
    assert [seat["outcome"] for seat in fields["seats"]] == ["incomplete", "failed", "incomplete"]
    assert (fields["decided_by"], [each.kind for each in events if "agent_" in each.kind][-1]) == (
        "deadline",
        "agent_stopped",
    )
    replayed = json.loads(umpire("arena", "replay", fields["log"], "--json").stdout)
    assert replayed == fields


def test_the_seed_reaches_the_verifier_and_no_log_or_territory(arena):
    (arena / "leak.sh").write_text('echo "FAIL: ${#AOE_SCENARIO_SEED} ${UMPIRE_SCENARIO_SEED:3:20}"')
    (arena / "arena.toml").write_text((arena / "arena.toml").read_text().replace("verify.py", "leak.sh"))
    (arena / "oracle.sh").write_text("cat /proc/*/environ 2> /dev/null | grep -c SCENARIO_SEED")
    details = [each.detail for each in race(arena, "oracle", code=1)[1] if hasattr(each, "detail")]
    assert sorted(details) == ["64 [redacted]", "The oracle exited 1: 0"]


def test_a_week_is_played_on_workers_and_counts_what_a_dead_one_had_spent(arena, tmp_path, tmp_path_factory):
    def kill_the_worker(request):
        with Client(address, set_as_default=False) as client:
            until(
                lambda: "cost_usd" in str(client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.task_metadata))
            )
        next(worker for folder, worker in workers.items() if list(folder.glob("*/territory-*"))).kill()
        return "Nobody hears this."

    with Model([Call("Bash", {"command": "true"}), kill_the_worker, "I give up."]) as model:
        agent = (
            f'provider = "chat"\nmodel = "m"\nbase_url = "{model.url}/v1"\ninput_price = 100.0\noutput_price = 0.0\n'
        )
        fleet = f'[[fleet]]\nid = "m"\nharness = "umpire"\n{agent}[[fleet]]\nid = "n"\nharness = "nop"\n'
        (tmp_path / "s.toml").write_text(f'id = "s"\narenas = ["counter"]\n{fleet}')
        umpire("season", "draw", "s.toml", "--week", "2026-W37", "--out", "w", cwd=tmp_path)
        with dask_cluster(tmp_path_factory.mktemp("cluster"), tmp_path) as (address, workers):
            week = json.loads(umpire("season", "run", tmp_path / "w", "--cluster", address, "--json").stdout)

    assert sorted(week["logs"]) == ["r1h1-1-interrupted-1.jsonl", "r1h1-1.jsonl"]
    assert next(row["cost_usd"] for row in week["standings"] if row["entrant"] == "m") == 2 * 0.01
    assert "follow from 2 logs. The seed matches" in umpire("season", "verify", tmp_path / "w").stdout


def test_a_command_arm_races(arena, tmp_path):
    script = tmp_path / "my agent.sh"
    script.write_text(
        f'test -n "$UMPIRE_TRIAL_TOKEN" || exit\necho {shlex.quote(SERVER)} > /srv/s.py\n{AS_SERVICE}\n{UNTIL_UP}'
    )
    fields, _ = race(arena, f"command:sh {shlex.quote(str(script))}")
    assert fields["seats"][0]["outcome"] == "durable"
