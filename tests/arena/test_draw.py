import json
import re
import shutil
import subprocess
from collections import Counter
from math import sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.arena.matches import decided
from tests.support.command_line import umpire
from tests.support.programs import REPOSITORY
from umpire.arena import draw
from umpire.arena.bracket import standings, week_of
from umpire.arena.season import Player, Rules

MANIFEST = 'id = "weekly"\narenas = ["first-build"]\n' + "".join(
    f'[[fleet]]\nid = "e{n}"\nharness = "oracle"\n' for n in range(7)
)


def drawn(size, seats=(3,), salt=""):
    fleet = [Player(id=f"e{number}", harness="nop") for number in range(size)]
    arenas = [draw.Ground(id=f"a{at}", source="a", territories=each, sha256="") for at, each in enumerate(seats)]
    return draw.make("s", "2026-W37", salt, fleet, Rules(), arenas, "")


def played(made, down=lambda heat: ()):
    attempts = {}
    while pending := (week := week_of(made, attempts)).pending:
        for heat in pending:
            attempts[heat.id] = [*heat.attempts, decided(heat.seats, down=down(heat))]
    return week


@pytest.mark.parametrize("size", range(2, 65))
def test_every_fleet_fills_its_heats(size):
    check_the_bracket(drawn(size))


@given(st.integers(2, 64), st.lists(st.integers(2, 6), min_size=1, max_size=3), st.text("abc"))
def test_everyone_is_seated_once_a_round_or_has_a_bye_and_one_champion_results(size, seats, salt):
    check_the_bracket(drawn(size, seats, salt))


def check_the_bracket(made):
    week, field = played(made), [each.id for each in made.fleet]
    territories = {each.id: each.territories for each in made.arenas}
    for each in week.rounds:
        assert sorted([*each.byes, *(seat for heat in each.heats for seat in heat.seats)]) == sorted(field)
        assert {len(heat.seats) for heat in each.heats} == {min(territories[each.arena], len(field))}
        assert len(each.byes) < territories[each.arena]
        field = [heat.winner for heat in each.heats] + each.byes + each.wildcards
        assert len(set(field)) == len(field)
    assert field == [week.champion] and week.status == "complete"


@pytest.mark.parametrize("size", [2, 4, 7, 11, 64])
def test_byes_and_seats_are_fair_over_salts(size):
    salts, places, fleet = 1500, Counter(), [f"e{number}" for number in range(size)]
    for salt in range(salts):
        first = draw.derive("s", "2026-W37", str(salt), fleet, {"a": 3})[0]
        places.update((name, at) for heat in first.heats for at, name in enumerate(heat.seats))
        places.update((name, "bye") for name in first.byes)
    for place in {place for _, place in places}:
        chance = sum(places[name, place] for name in fleet) / (salts * size)
        worst = max(abs(places[name, place] - salts * chance) for name in fleet)
        assert worst < 4.5 * sqrt(salts * chance * (1 - chance))


def test_wildcards_go_by_milestones():
    first = played(drawn(8)).rounds[0]
    assert first.wildcards == [heat.seats[1] for heat in first.heats]


def test_an_outage_earns_one_replay_and_a_repeat_is_a_forfeit_and_no_loss():
    once, always = played(drawn(3), lambda heat: ["e0"] * (not heat.attempts)), played(drawn(3), lambda heat: ["e0"])
    for week, forfeits, rate in (once, 0, 0.5), (always, 1, 0):
        row = next(each for each in standings([(week, [])]) if each["entrant"] == "e0")
        assert (len(week.heats[0].attempts), row["forfeits"], row["evaluated_rate"]) == (2, forfeits, rate)
        assert row["wins"] + row["losses"] == 1 - forfeits


def test_forfeits_that_empty_the_bracket_leave_no_champion():
    week = played(drawn(7), lambda heat: heat.seats)
    assert (week.status, week.champion) == ("incomplete", None)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "s.toml").write_text(MANIFEST, "utf-8-sig", newline="\r\n")
    umpire("season", "draw", "s.toml", "--week", "2026-W37", "--salt", "é x", "--out", "w", cwd=tmp_path)
    return tmp_path / "w"


def test_the_shell_script_in_the_docs_repeats_the_draw(folder):
    script = re.search(r"(?s)```sh\n(for name.*?)```", (REPOSITORY / "docs/seasons.md").read_text())[1]
    given = {
        "season": "weekly",
        "week": "2026-W37",
        "salt": "é x",
        "entrants": "e0 e1 e2 e3 e4 e5 e6",
        "PATH": "/usr/bin:/bin",
    }
    first = json.loads((folder / "draw.json").read_text())["rounds"][0]
    order = [seat for heat in first["heats"] for seat in heat["seats"]] + first["byes"]
    assert subprocess.check_output(["sh", "-c", script], env=given, text=True).split() == order


def test_a_draw_is_never_overwritten(folder):
    before = (folder / "draw.json").read_bytes()
    assert (
        "never overwritten"
        in umpire("season", "draw", "s.toml", "--week", "2026-W38", "--out", "w", cwd=folder.parent, code=2).stderr
    )
    assert (folder / "draw.json").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda fields: fields["rounds"][0]["heats"][1]["seats"].reverse(), "rounds[0].heats[1].seats[0]"),
        (lambda fields: fields["fleet"][0].update(harness="nop"), "`fleet`"),
        (lambda fields: fields["rules"].update(drain_s=1.0), "`rules`"),
        (lambda fields: fields["arenas"][0].update(sha256="0"), "`arenas`"),
        (lambda fields: fields.update(salt="other"), "`salt`"),
        (lambda fields: fields.update(seed_sha256="0"), "`seed_sha256`"),
        (lambda fields: fields["hashes"].clear(), "`season`"),
        (
            lambda fields: fields.update(draw.Draw.model_validate(fields | {"salt": "x"}).derived_again().fields()),
            "not the draw that was made",
        ),
    ],
)
def test_a_changed_draw_is_named_and_refused(folder, change, place):
    umpire("season", "verify", folder)
    change(fields := json.loads((folder / "draw.json").read_text()))
    (folder / "draw.json").write_text(json.dumps(fields))
    assert place in umpire("season", "verify", folder, code=1).stderr
    assert place in umpire("season", "run", folder, code=2).stderr


def test_a_changed_arena_is_refused(tmp_path):
    umpire("arena", "new", tmp_path / "mine")
    (tmp_path / "s.toml").write_text(MANIFEST.replace("first-build", "mine"))
    umpire("season", "draw", tmp_path / "s.toml", "--week", "2026-W37", "--out", tmp_path / "w")
    (tmp_path / "mine/contract.md").write_text("Do less.")
    for command, code in ("verify", 1), ("run", 2):
        assert "mine is not the arena" in umpire("season", command, tmp_path / "w", code=code).stderr


def test_a_moved_week_says_where_its_arena_goes(tmp_path):
    umpire("arena", "new", tmp_path / "mine")
    (tmp_path / "s.toml").write_text(MANIFEST.replace("first-build", "mine"))
    said = umpire("season", "draw", "s.toml", "--week", "2026-W37", "--out", "l été", cwd=tmp_path).stdout
    assert said.endswith("umpire season run 'l été'\n")
    moved = shutil.copytree(tmp_path / "l été", tmp_path / "far/w")
    assert f"Copy its folder to {moved / 'mine'}." in umpire("season", "run", moved, code=2).stderr
    shutil.copytree(tmp_path / "mine", moved / "mine")
    verified = umpire("season", "verify", moved / "draw.json")
    assert (verified.stderr, verified.stdout.splitlines()[1]) == ("", "It holds no results.")
    (moved / "mine/contract.md").write_text("Do less.")
    assert "mine is not the arena" in umpire("season", "verify", moved, code=1).stderr


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("week.json", lambda text: text.replace('"champion"', '"champion": "x", "champion"'), "`champion` is given"),
        ("draw.json", lambda text: text.replace('"salt"', '"salt": "x", "salt"', 1), "`salt` is given twice"),
        ("week.json", lambda text: text.replace('"titles": 1', '"titles": true'), "`standings[0].titles` is true"),
        ("logs/r2h1-1.jsonl", lambda text: text.replace("{", '{"kind": "durable", ', 1), "r2h1-1.jsonl:1 is not"),
        ("logs/r2h1-1.jsonl", lambda text: "null\n" + text, "r2h1-1.jsonl:1 is not"),
        ("logs/r2h1-1.jsonl", lambda text: text + '{"kind": "durable"', "is not an event"),
    ],
)
def test_an_edit_that_a_json_parser_would_overlook_is_named(tmp_path, name, change, said):
    week = shutil.copytree(REPOSITORY / "tests/formats/week-v1", tmp_path / "w")
    (week / name).write_text(change((week / name).read_text()))
    assert said in umpire("season", "verify", week, code=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"e1"', '"e0"', "two entrants are called `e0`"),
        (MANIFEST[MANIFEST.index('[[fleet]]\nid = "e1"') :], "", "a season needs two entrants or more"),
        ('"e1"', '"../e"', ":7: fleet[../e].id"),
        ('"oracle"', '"codex"', "must name its `provider`"),
        ('"oracle"', '"orcale"', "Did you mean `oracle`?"),
        ('"oracle"', '"umpire"\nprovider = "a"\nmodel = "m"\nbase_url = "http://u:hunter2@a"', "a draw is public"),
        ("first-build", "frist-build", ":2: arenas[1]"),
    ],
)
def test_a_manifests_problem_is_named(tmp_path, old, new, said):
    (tmp_path / "s.toml").write_text(MANIFEST.replace(old, new, 1))
    assert said in umpire("season", "draw", "s.toml", "--week", "2026-W37", "--out", "w", cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "w").exists()
