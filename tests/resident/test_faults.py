"""Whatever happens to the resident, each call is answered in time, with the same ruling, and counts once."""

import json
import os
import random
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.residents import eventually, family_of, is_answering, running_resident
from tests.support.shop import BUG, CHECK, WRONG, code
from umpire.resident.folder import Folder

CALLERS = 16
FAILURE = "Exit code 1\nFAIL: test_add (test_calc.Add.test_add)\nRan 1 test in 0.0s\n\nFAILED (failures=1)"


def rows(shop, table, where="1"):
    with closing(sqlite3.connect(shop.ledger)) as ledger:
        return ledger.execute(f"SELECT count(*) FROM {table} WHERE {where}").fetchone()[0]


def kill_it(resident):
    os.killpg(resident, signal.SIGKILL)
    eventually(lambda: not family_of(resident))


def stop_it(resident):
    os.killpg(resident, signal.SIGSTOP)


def stop_its_workers(resident):
    for pid in set(family_of(resident)) - {resident}:
        os.kill(pid, signal.SIGSTOP)


def stop_only_itself(resident):
    os.kill(resident, signal.SIGSTOP)


def leave_it_half_started(resident):
    """It has its lock and its FIFOs, and no worker."""
    stop_only_itself(resident)
    for pid in set(family_of(resident)) - {resident}:
        os.kill(pid, signal.SIGKILL)


def install_another_version(resident):
    stop_only_itself(resident)  # or it would leave before any call came
    with open(Folder().launcher, "a") as launcher:
        launcher.write("# another version\n")
    assert not is_answering()


def make_its_folder_unusable(resident):
    """A read-only home would not hold back root, as which these tests may run."""
    Folder().stop()
    os.rename(Folder().path, Folder().path + ".old")
    Path(Folder().path).touch()


FAULTS = [
    kill_it,
    stop_it,
    stop_its_workers,
    stop_only_itself,
    leave_it_half_started,
    install_another_version,
    make_its_folder_unusable,
]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_sixteen_callers_get_their_ruling(shop, fault):
    shop.fail()
    resident = running_resident()
    fault(resident)
    with ThreadPoolExecutor(CALLERS) as pool:
        rulings = list(pool.map(lambda _: shop.edit(WRONG)[0], range(CALLERS)))
    assert rulings == [True] * CALLERS, shop.errors()
    assert rows(shop, "decisions", "kind = 'deny'") == CALLERS
    Folder().stop()
    eventually(lambda: not family_of(resident))


def test_a_stopped_resident_costs_under_a_second_and_is_replaced(shop):
    def seconds(call):
        began = time.monotonic()
        assert "Umpire blocked" in shop.sh(call, shop.payload("PreToolUse", tool_name="Write", tool_input=given)).stdout
        return time.monotonic() - began

    given = {"file_path": str(shop.root / "calc.py"), "content": code(WRONG)}
    shop.fail()
    delays = []
    for _ in range(2):  # the better of two, as the machine may be busy
        resident = running_resident()
        os.utime(Folder().process, (0, 0), follow_symlinks=False)  # it is no longer new
        stop_it(resident)
        delays.append(seconds(shop.hook_command) - seconds("umpire hook claude-code"))
        eventually(lambda: not family_of(resident))  # noqa: B023
    assert min(delays) < 1


def sabotage(method, moment, number):
    """Has each worker send itself a signal before or after a method. A cold call is left in peace."""
    module, owner, name = method.rsplit(".", 2)
    stop = f"os.getppid() == os.getpgrp() and Folder().resident() == os.getppid() and os.kill(os.getpid(), {number:d})"
    steps = f"[{stop}, real(*a, **k)][1]" if moment == "before" else f"[real(*a, **k), {stop}][0]"
    patch = (
        f"import os; from umpire.resident.folder import Folder; from {module} import {owner}; "
        f"real = {owner}.{name}; {owner}.{name} = lambda *a, **k: {steps}; "
    )
    launcher = Path(Folder().launcher)
    launcher.write_text(launcher.read_text().replace("from umpire.hook", patch + "from umpire.hook"))


@pytest.mark.parametrize(
    ("method", "moment", "number"),
    [
        ("umpire.harnesses.deliveries.Delivery.__init__", "after", signal.SIGKILL),
        ("umpire.guard.store.scratch.ScratchFiles.drop", "after", signal.SIGKILL),
        ("umpire.guard.store.ledger.Ledger.commit", "before", signal.SIGKILL),
        ("umpire.guard.store.ledger.Ledger.commit", "after", signal.SIGKILL),
        ("umpire.guard.store.ledger.Ledger.commit", "after", signal.SIGSTOP),
        ("umpire.harnesses.deliveries.Delivery.close", "after", signal.SIGKILL),
    ],
)
def test_a_worker_s_death_at_any_step_changes_nothing(shop, method, moment, number):
    sabotage(method, moment, number)
    resident = running_resident()
    workers = set(family_of(resident))
    shop.edit(WRONG)
    told = shop.run()[1]
    shop.edit(BUG)
    assert shop.edit(WRONG)[0]
    assert not workers <= set(family_of(resident)), "no worker died"
    assert (rows(shop, "runs"), rows(shop, "attempts"), rows(shop, "decisions", "kind = 'deny'")) == (1, 1, 1)
    assert rows(shop, "decisions", "kind = 'note'") == bool(told), "a note was stored and not given"
    assert shop.errors() == ""


def is_in_a_call(pid):
    with suppress(OSError):
        return any(".event" in os.readlink(file) for file in Path(f"/proc/{pid}/fd").iterdir())
    return False


def test_hundreds_of_kills_lose_no_event_and_count_none_twice(shop):
    """The events have no id, so the ledger itself could not tell one that it has seen before."""
    shop.fail()
    before = rows(shop, "runs")
    residents, kills, done = set(), [], threading.Event()

    def kill_workers_in_calls():
        rng = random.Random(0)
        while len(kills) < 200 and not done.is_set():
            resident = Folder().resident()
            residents.add(resident)
            for worker in filter(is_in_a_call, family_of(resident)):
                time.sleep(rng.uniform(0, 0.01))
                with suppress(ProcessLookupError):
                    os.kill(-resident if len(kills) % 50 == 49 else worker, signal.SIGKILL)
                    kills.append(worker)
            time.sleep(0.002)
        done.set()

    def report_failures(caller):
        fields = {"tool_name": "Bash", "tool_input": {"command": CHECK}, "error": FAILURE}
        event = json.loads(shop.payload("PostToolUseFailure", session_id=f"s{caller}", **fields))
        del event["tool_use_id"]
        sent = 0
        while not done.is_set() and sent < 200:
            assert shop.sh(shop.hook_command, json.dumps(event)).returncode == 0
            sent += 1
        return sent

    running_resident()
    with ThreadPoolExecutor(CALLERS + 1) as pool:
        killer = pool.submit(kill_workers_in_calls)
        try:
            sent = sum(pool.map(report_failures, range(CALLERS)))
        finally:
            done.set()
        killer.result()
    shop.briefing()  # applies any writes that had to wait
    assert len(kills) >= 200
    assert rows(shop, "runs") - before == sent
    assert os.listdir(Folder().calls) == []
    Folder().stop()
    eventually(lambda: not any(map(family_of, residents - {None})))
    assert sorted(os.listdir(Folder().path)) == ["calls", "lock"]
