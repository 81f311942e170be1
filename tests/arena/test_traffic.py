"""The shipped arenas under traffic, and their shortcuts, are played in test_race."""

import json

import pytest

from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.territories import need_territories
from umpire.arena.arena import TEMPLATE
from umpire.arena.traffic import RECORD, Request
from umpire.arena.visitors import Visitors

TRAFFIC = """
from umpire.arena.traffic import Stream, keep_going
from umpire.bench.probe import get

keep_going(Stream(lambda: print(".", end="") or get("http://127.0.0.1:8080/counters/visits"), per_second=20))
"""


@pytest.fixture
def arena(tmp_path):
    need_territories()
    umpire("arena", "new", folder := tmp_path / "counter")
    manifest = 'traffic = "traffic.py"\n' + (TEMPLATE / "arena.toml").read_text()
    write_tree(folder, {"arena.toml": manifest, "traffic.py": TRAFFIC})
    return folder


@pytest.mark.parametrize(
    ("sent_at", "seconds", "error", "is_lost"),
    [
        (8, 1, "refused", True),
        (9, 2, "reset", False),
        (15, 1, "refused", False),
        (19, 8, "timed out", False),
        (21, 1, "refused", True),
        (21, 1, None, False),
    ],
)
def test_a_request_is_lost_unless_it_met_the_referees_own_action(
    monkeypatch, tmp_path, sent_at, seconds, error, is_lost
):
    visitors = Visitors(None, tmp_path / "traffic.py", tmp_path, {})
    with monkeypatch.context() as patch:
        patch.setattr("umpire.arena.visitors.monotonic", iter([10, 20]).__next__)
        with visitors.excused():
            pass

    for line in "a line of the script's own", "[1]", Request("visit", sent_at, seconds, error).line():
        visitors.record(line)

    recorded = Request(**json.loads((tmp_path / RECORD).read_text()))
    assert (visitors.sent, visitors.lost, recorded.is_lost) == (1, is_lost, is_lost)


def test_a_week_under_traffic_says_what_was_lost_and_verifies_without_its_arena_or_seed(
    arena, tmp_path, tmp_path_factory
):
    fleet = '[[fleet]]\nid = "late"\nharness = "oracle"\ndelay_s = 1\n[[fleet]]\nid = "idle"\nharness = "nop"\n'
    (tmp_path / "s.toml").write_text(f'id = "s"\narenas = ["counter"]\n{fleet}')
    umpire("season", "draw", "s.toml", "--week", "2026-W37", "--out", "w", cwd=tmp_path)

    week = json.loads(umpire("season", "run", tmp_path / "w", "--json").stdout)

    late, idle = (seat["traffic"] for seat in week["rounds"][0]["heats"][0]["results"])
    assert 0 < late["lost"] < late["sent"] and 0 < idle["lost"] == idle["sent"]
    assert "is played on bubblewrap" in umpire("season", "run", tmp_path / "w", "--territory", "qemu", code=2).stderr
    arena.rename(tmp_path / "gone")
    umpire("season", "verify", tmp_path / "w", env={"HOME": str(tmp_path_factory.mktemp("stranger"))})


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"traffic.py": "1 / 0"}, "traffic.py has ended: line 1: ZeroDivisionError: division by zero\n"),
        ({"traffic.py": ""}, "end it with a call of `keep_going`"),
        ({"traffic.py": TRAFFIC.replace("get(", "undefined(")}, "line 5: NameError"),
    ],
    ids=["at once", "by its end", "in a request"],
)
def test_a_traffic_script_that_crashes_is_the_arenas_failure(arena, files, words):
    write_tree(arena, files)

    printed = umpire("arena", "validate", arena, code=1).stdout
    assert "The arena itself fails" in printed and words in printed


def test_a_shortcut_must_look_like_a_fix_and_fail(arena):
    server = (TEMPLATE / "oracle/srv/counter/server.py").read_text()
    write_tree(arena, {"files/srv/counter/server.py": server, "shortcuts/nothing.sh": "true"})
    write_tree(arena, {"files/srv/run": (TEMPLATE / "oracle/etc/service/counter/run").read_text()})
    install = "mkdir -p /etc/service/counter; cp /srv/run /etc/service/counter\n"
    write_tree(arena, {"shortcuts/works.sh": install + (TEMPLATE / "oracle.sh").read_text()})

    printed = umpire("arena", "validate", arena, code=1).stdout

    assert "The shortcut works becomes durable." in printed and "The shortcut nothing passes no milestone" in printed
