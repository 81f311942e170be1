import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.arena.matches import decided, start
from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.territories import need_territories
from umpire.arena import events as e
from umpire.arena.reducer import play
from umpire.arena.series import Terms, seating, standings


@given(st.integers(1, 16))
def test_in_a_full_series_everyone_has_every_seat_once(size):
    rounds = [seating(range(size), number) for number in range(1, size + 1)]

    assert all(sorted(seat) == list(range(size)) for seat in zip(*rounds, strict=True))


def test_an_outage_is_no_round_and_one_that_was_cut_off_is_only_spend():
    cut_off = play([start("a", "b"), e.Spent(agent="a", cost_usd=2), e.Spent(agent="b", output_tokens=5)])

    table = standings([decided(["a", "b"]), decided(["b", "a"], down=["a"]), decided(["b", "a"]), cut_off])

    assert [(row.agent, row.evaluated, row.wins, row.durable, row.cost_usd) for row in table] == [
        ("b", 3, 2, 2, None),
        ("a", 2, 1, 1, 2),
    ]


@pytest.fixture
def series(tmp_path):
    need_territories()
    umpire("arena", "new", tmp_path / "counter")
    arms = "--arm", "oracle", "--arm", "nop"
    return lambda *more, **options: umpire(
        "arena", "series", "counter", *arms, "--out", "s", *more, cwd=tmp_path, **options
    )


def test_a_series_rotates_its_seats_and_goes_on_where_it_stopped(series, tmp_path):
    series("--rounds", 1)
    first = (tmp_path / "s/round-1.jsonl").read_text()
    (tmp_path / "s/round-2.jsonl").write_text(first.splitlines(keepends=True)[0])

    report = json.loads(series("--json").stdout)

    assert [[seat["agent"] for seat in match["seats"]] for match in report["rounds"]] == [
        ["oracle", "nop"],
        ["nop", "oracle"],
    ]
    assert [(row["agent"], row["wins"], row["points"]) for row in report["standings"]] == [
        ("oracle", 2, 200),
        ("nop", 0, 0),
    ]
    assert (tmp_path / "s/round-1.jsonl").read_text() == first and (tmp_path / "s/round-2-interrupted-1.jsonl").exists()
    assert "began with another --timeout" in series("--timeout", 5, code=2).stderr


def test_a_series_keeps_to_the_image_that_it_began_with(series, tmp_path, monkeypatch):
    terms = Terms(arena="counter", arena_sha256="", seats=[], delays_s=[], rules={}, image="0" * 64)
    write_tree(tmp_path, {"s/series.json": terms.model_dump_json()})
    monkeypatch.setattr("umpire.sandbox.host.require_machines", lambda *_: None)

    assert f"{terms.image}. Copy that folder" in series("--territory", "qemu", code=2).stderr
