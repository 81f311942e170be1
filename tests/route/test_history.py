"""The history on disk: sharing, rebuilding and damage."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.route import Kind, Policy, Router
from umpire.route.choice import standings
from umpire.route.events import Observation, Reset
from umpire.route.state import State, apply
from umpire.system.errors import UmpireError

A, B = "one:a", "one:b"
WRITER = """
import sys
from umpire.route import Router
print(flush=True)
sys.stdin.read()
router = Router(sys.argv[1], ["one:a", "one:b"])
for _ in range(40):
    router.record("one:a", 0.9)
    print(router.record("one:b", 0))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "route.db"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def fill(path, times):
    with Router(path, [A]) as router:
        for _ in range(times):
            router.record(A, 0.9)


def grades(router):
    return router.standings()[0].belief.evidence.grades


def test_sixteen_processes_lose_nothing_and_agree_on_the_streak(path):
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    writers = [start([sys.executable, "-c", WRITER, path]) for _ in range(16)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    verdicts = []
    for writer in writers:
        with writer:
            verdicts += writer.stdout.read().split()
    assert [writer.returncode for writer in writers] == [0] * 16
    a, b = Router(path, [A, B]).standings()
    assert (a.belief.evidence.grades, b.streak, verdicts.count("SKIP")) == (640, 640, 3)


def test_an_open_router_sees_what_another_records(path):
    first, second = Router(path, [A, "two:a"]), Router(path, [])
    second.record(A, 0, "network")
    assert {first.pick() for _ in range(20)} == {"two:a"}


def test_beliefs_are_rebuilt_under_new_settings(path):
    fill(path, 250)
    strict = Router(path, [A], policy=Policy(floor=0.95, streak=10)).standings()[0]
    assert (strict.streak, strict.belief.evidence.grades, strict.belief.evidence.mean) == (250, 240, 0)
    assert Router(path, [A]).standings()[0].belief.evidence.mean == pytest.approx(0.9)


def test_a_reset_keeps_the_observations_and_survives_a_rebuild(path):
    fill(path, 5)
    Router(path, []).reset(A)
    assert grades(Router(path, [], policy=Policy(decay=0.5))) == 0
    assert sql(path, "SELECT count(*) FROM events WHERE action = 'record'") == [(5,)]


def test_opening_reads_only_the_events_after_the_checkpoint(path):
    fill(path, 250)
    sql(path, "DELETE FROM events WHERE id <= 200")
    assert grades(Router(path, [A])) == 250


def test_a_wrong_checkpoint_is_rebuilt_from_the_events(path):
    fill(path, 250)
    before = Router(path, [A]).standings()
    sql(path, "UPDATE checkpoints SET state = replace(state, '0.9', '0.1')")
    assert Router(path, [A]).standings() == before


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"not a database" * 100),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "lost table": lambda path: sql(path, "DROP TABLE events"),
    "bad grade": lambda path: sql(path, "UPDATE events SET grade = 'abc' WHERE id = 2"),
    "bad kind": lambda path: sql(path, "UPDATE events SET failure = 'x' WHERE id = 2"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_state_is_set_aside_and_reported(path, damage, caplog):
    fill(path, 5)
    DAMAGE[damage](path)
    router = Router(path, [A])
    assert (router.record(A, 0.9), grades(router)) == ("UPDATE", 1)
    [report] = caplog.messages
    kept = min(path.parent.glob("route.db.damaged-*"))
    assert "was damaged" in report and kept.name in report


def test_verify_finds_damage_behind_the_checkpoint(path):
    fill(path, 600)
    data = bytearray(path.read_bytes())
    data[4 * 4096 : 5 * 4096] = b"\xff" * 4096
    path.write_bytes(data)
    reports = []
    router = Router(path, [A], on_damage=reports.append)
    router.verify()
    assert (len(reports), grades(router)) == (1, 0)


def test_an_open_router_follows_a_history_that_was_replaced(path):
    router = Router(path, [A])
    router.record(A, 0.9)
    for file in path.parent.iterdir():
        file.unlink()
    fill(path, 2)
    router.record(A, 0.9)
    assert grades(Router(path, [A])) == 3


def test_a_history_from_a_newer_version_is_left_alone(path):
    fill(path, 1)
    sql(path, "PRAGMA user_version = 99")
    with pytest.raises(UmpireError, match="newer Umpire"):
        Router(path, [A])
    assert sql(path, "SELECT count(*) FROM events") == [(1,)]


MOMENTS, ARMS = st.floats(0, 1e6), st.sampled_from([A, B, "two:a"])
OBSERVATIONS = st.builds(
    Observation,
    MOMENTS,
    ARMS,
    st.floats(0, 1),
    st.none() | st.sampled_from(Kind),
    st.sampled_from(["", "docs"]),
    st.none() | st.floats(0, 9),
    st.none() | MOMENTS,
    st.just(""),
)
EVENTS = st.lists(OBSERVATIONS | st.builds(Reset, MOMENTS, ARMS, st.booleans()), max_size=20)


@given(EVENTS, EVENTS, st.sampled_from([1e-300, 0.5, 1]))
def test_a_checkpoint_changes_nothing_and_beliefs_stay_in_range(earlier, later, decay):
    state, policy = State(), Policy(decay=decay, streak=1)
    for event in earlier:
        apply(state, event, policy)
    restored = State.from_json(json.loads(json.dumps(state.to_json())))
    for event in later:
        assert apply(restored, event, policy) == apply(state, event, policy)
    assert restored == state
    for each in standings(restored, [A, B], "docs", policy, 0):
        low, high = each.belief.interval
        assert 0 <= low <= each.belief.mean <= high <= 1
