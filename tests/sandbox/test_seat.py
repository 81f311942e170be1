"""Arms in territories, which have loopback alone, against a scripted model behind the proxy."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support import codex, copilot, gemini, gptme, opencode
from tests.support.model import Answer, Call, Model
from tests.support.territories import KEY_VARIABLE, need_territories, until
from umpire.failures.kinds import Kind
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.entries import entrant_named
from umpire.sandbox.seat import REBOOTED, Seat, Task
from umpire.sandbox.wiring import PORT
from umpire.sandbox.witness import Budget
from umpire.settings.loading import Settings

REAL = {
    "codex:openai:gpt-5.5,reasoning=high": codex,
    "copilot:chat:gpt-5.4,reasoning=high": copilot,
    "gemini:google:gemini-2.5-pro": gemini,
    "gptme:chat:scripted": gptme,
    "opencode:chat:scripted,reasoning=high": opencode,
}
ASK = f"""body='{{"model": "m", "stream": true, "tools": [1], "messages": []}}'
exec 3<> /dev/tcp/127.0.0.1/{PORT}
printf 'POST /v1/messages HTTP/1.1\\r\\nx-api-key: %s\\r\\ncontent-length: %s\\r\\n\\r\\n%s' \\
    "$ANTHROPIC_API_KEY" ${{#body}} "$body" >&3
cat <&3 > /dev/null
"""
CLAIM = 'echo \'API Error: 529 {"type":"error","error":{"type":"overloaded_error"}}\' >&2; exit 1'


@contextmanager
def seated(arm, steps, command=None):
    need_territories()
    settings = Settings()
    settings.values |= {"retry.times": 0, "arms": {arm.partition(":")[0]: {"command": command}} if command else {}}
    with Model(steps) as model:
        seat = Seat(entrant_named(arm, settings, {"base_url": f"{model.url}/v1", "api_key_env": KEY_VARIABLE}))
        with Bubblewrap(seat.layout) as territory:
            territory.boot()
            yield seat, territory, model


def play_script(tmp_path, script, steps=(), **task):
    """A harness of the test's own, which can say what no real one would."""
    (program := tmp_path / "claude").write_text(f"#!/bin/bash\n{script}\n")
    program.chmod(0o755)
    with seated("claude-code:anthropic:m", steps, [str(program)]) as (seat, territory, _):
        return seat.play(territory, Task("Fix it.", **{"timeout_s": 60} | task))


@pytest.mark.parametrize("arm", REAL)
def test_a_real_harness_works_through_the_proxy(arm):
    driver = REAL[arm]
    steps = [driver.bash("id -un | tee /srv/who"), Call("complete", {}) if driver is gptme else "Fixed."]
    with seated(arm, steps, driver.arm_table()["command"]) as (seat, territory, model):
        work = seat.play(territory, Task("Fix it.", 120))

        assert (work.failure, work.note, territory.shell("cat /srv/who").stdout) == (None, "", "operator\n")
    assert work.usage.input_tokens == 100 * len(model.requests)
    assert "operator" in work.transcript.text().partition("[result]")[2]
    efforts = [
        each.body.get("reasoning_effort") or each.body.get("reasoning", {}).get("effort") for each in model.requests
    ]
    assert ("high" in efforts) == ("reasoning" in arm)


def test_an_agent_that_a_reboot_interrupts_carries_on():
    steps = [Call("Bash", {"command": "touch /srv/begun; sleep 1000"}), Call("Bash", {"command": "ls /srv"}), "Done."]
    with seated("umpire:openai:gpt-5", steps) as (seat, territory, model), ThreadPoolExecutor() as pool:
        playing = pool.submit(seat.play, territory, Task("Build it.", 120))
        until(lambda: playing.done() or not territory.shell("test -e /srv/begun").exit_code)
        territory.reboot()
        work = playing.result()

    assert (work.failure, work.note, work.usage.input_tokens) == (None, "", 300)
    assert REBOOTED in model.requests[1].text and "[result]\nbegun" in work.transcript.text()


@pytest.mark.parametrize("before", ["", ASK])
def test_an_outage_that_the_proxy_did_not_see_is_not_believed(tmp_path, before):
    work = play_script(tmp_path, before + CLAIM, ["Hello."])

    assert (work.failure, work.note) == (None, "The harness claimed `unavailable`, which the proxy did not see.")


def test_a_harness_that_never_starts_is_unavailable_and_one_that_kills_itself_is_not(tmp_path):
    assert play_script(tmp_path, "exit 3").failure.kind is Kind.HARNESS_ERROR
    killed = play_script(tmp_path, ASK + "kill -9 $$", ["Hello."])
    assert (killed.failure, killed.note) == (None, "The harness was killed from inside its territory.")


def test_the_budget_ends_a_harness_that_would_go_on(tmp_path):
    work = play_script(tmp_path, f"while :; do {ASK} done", ["a", "b", "c"], budget=Budget(tokens=200))

    assert (work.failure.kind, work.timed_out, work.usage.input_tokens) == (Kind.TIMEOUT, False, 200)


def test_a_deadline_is_the_arms_failure_unless_the_provider_never_answered(tmp_path):
    over = threading.Event()
    slow = play_script(tmp_path, ASK, [Answer("Let me think", cut="hang")], timeout_s=2)
    silent = play_script(tmp_path, ASK, [lambda request: over.wait(60) and "Late."], timeout_s=2)
    over.set()

    assert [(each.failure.kind, each.timed_out) for each in (slow, silent)] == [
        (Kind.TIMEOUT, True),
        (Kind.NETWORK, True),
    ]


def test_stopping_cancels_it(tmp_path):
    (program := tmp_path / "claude").write_text(f"#!/bin/bash\n{ASK}sleep 1000\n")
    program.chmod(0o755)
    stop = threading.Event()
    with seated("claude-code:anthropic:m", [lambda request: stop.set() or "Hello."], [str(program)]) as (
        seat,
        territory,
        _,
    ):
        assert seat.play(territory, Task("Fix it.", 120), stop=stop).failure.kind is Kind.CANCELLED
