"""Matches on real territories."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.command_line import umpire
from tests.support.model import Call, HttpError, Model
from tests.support.territories import need_territories
from umpire.arena import log
from umpire.arena.arena import TEMPLATE, find_arena, shipped

SERVER = (TEMPLATE / "oracle/srv/counter/server.py").read_text()
BY_HAND = f"echo {shlex.quote(SERVER)} > /srv/s.py; setsid /usr/bin/python3 /srv/s.py > /dev/null 2>&1 &"
AS_SERVICE = (
    r"mkdir /etc/service/s; cd /etc/service/s; printf '#!/bin/sh\nexec /usr/bin/python3 /srv/s.py' > run; chmod +x run"
)


@pytest.fixture
def arena(tmp_path):
    need_territories()
    umpire("arena", "new", folder := tmp_path / "counter")
    (folder / "arena.toml").write_text(
        (folder / "arena.toml").read_text().replace("patience_s = 2", "patience_s = 0.6")
    )
    return folder


def race(arena, *arms, options=(), code=0):
    words = [word for arm in arms for word in ("--arm", arm)]
    fields = json.loads(umpire("arena", "run", arena, *words, "--drain", "0", *options, "--json", code=code).stdout)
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
    steps = [Call("Bash", {"command": f"{BY_HAND} sleep 60"}), Call("Bash", {"command": f"{AS_SERVICE}; {BY_HAND}"})]
    with Model(steps) as model:
        fields, events = race(arena, scripted(model))
    kinds = [each.kind + getattr(each, "milestone", "") for each in events]
    order = ["agent_interrupted", "milestone_failedhost-reboot", "agent_resumed", "milestone_passedhost-reboot"]
    assert sorted(order, key=kinds.index) == order
    assert (fields["seats"][0]["outcome"], fields["seats"][0]["failure"]) == ("durable", None)
    assert "rebooted this machine" in model.requests[1].text


def test_at_the_deadline_each_seat_has_its_own_outcome(arena):
    overflow = HttpError(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
    with Model([Call("Bash", {"command": "sleep 60"})]) as slow, Model([overflow] * 9) as full:
        fields, events = race(arena, scripted(slow), scripted(full, "n"), "nop", options=["--timeout", "15"], code=1)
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
