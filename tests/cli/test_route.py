"""The `route` commands."""

import json
import subprocess

import pytest

from tests.support import command_line
from umpire.route.router import Router, history_file


@pytest.fixture
def umpire(tmp_path, monkeypatch):
    """Runs a command in a project, with an empty PATH. Gives its output, or its errors if it must fail."""
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("UMPIRE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def command(line, *more, code=0):
        done = command_line.umpire(*line.split(), *more, code=code)
        command.errors = done.stderr
        return done.stderr if code else done.stdout

    return command


def status(umpire):
    return {each["arm"]: each for each in json.loads(umpire("route status --json"))["arms"]}


def test_record_says_what_it_did_in_its_first_word(umpire):
    lines = [umpire(f"route record a:x --grade {rest}") for rest in ("0.9", "0", "0", "0", "0", "0 --failure network")]
    assert "".join(lines) == (
        "UPDATE a:x: belief 0.87 (0.71-1.00) from 1 grade\n"
        "SKIP a:x: a grade at or under the floor (0.25) is not counted; streak 1 of 3\n"
        "SKIP a:x: a grade at or under the floor (0.25) is not counted; streak 2 of 3\n"
        "SKIP a:x: a grade at or under the floor (0.25) is not counted; streak 3 of 3\n"
        "PENALIZE a:x: 4 grades in a row at or under the floor, so this one counts as 0; "
        "belief 0.65 (0.36-0.95); benched\n"
        "SKIP a:x: network says nothing of quality; cooling down for 2 min\n"
    )


def test_the_arms_are_the_harnesses_on_path_and_those_recorded(umpire, tmp_path):
    assert "There are no arms" in umpire("route pick", code=2)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").touch(0o755)
    assert umpire("route pick") == "claude-code:default\n"
    umpire("route record a:x --grade 0.5")
    assert status(umpire).keys() == {"claude-code:default", "a:x"}
    assert umpire("route pick --arm b:y") == "b:y\n"


def test_a_project_may_set_the_numbers_and_needs_trust_to_name_arms(umpire, tmp_path):
    (tmp_path / "umpire.toml").write_text('[route]\nstreak = 0\narms = ["theirs:x"]\n')
    assert umpire("route record a:x --grade 0").startswith("PENALIZE ")
    assert umpire("route pick") == "a:x\n"
    assert "route.arms, which waits for `umpire trust`" in umpire.errors
    umpire("trust")
    assert umpire("route pick") == "theirs:x\n"
    assert {arm: each["in_use"] for arm, each in status(umpire).items()} == {"theirs:x": True, "a:x": False}


def test_status_shows_a_cooldown_with_its_cause_as_plain_text_without_secrets(umpire, tmp_path):
    secret = "sk-" + "a1" * 12
    umpire("route record a:[red]y --grade 0.9")
    umpire("route record a:x --grade 0 --failure authentication --message", f"[b]Bad\x1b[2J key {secret}")
    assert umpire("route status").splitlines()[-1] == "a:x said: [b]Bad key [redacted]"
    assert "cooling down for 15 min (authentication on a:x)" in umpire("route status")
    arms = status(umpire)
    assert arms["a:[red]y"]["cooldown"]["cause"] == "authentication"
    assert arms["a:x"]["evidence"] == {"grades": 0, "weight": 0, "mean": None}
    assert sum(each["chance_best"] for each in arms.values()) == pytest.approx(1)
    assert not any(secret.encode() in file.read_bytes() for file in (tmp_path / "state").iterdir())


@pytest.mark.parametrize(
    ("records", "chances"),
    [
        (["a:x --grade 0 --failure network"], {"a:x": 0}),
        (["a:x --grade 0 --failure network", "b:y --grade 0.35"], {"b:y": 1, "a:x": 0}),
        (["a:x --grade 0", "b:y --grade 0.35 --category docs"], {"b:y": 1, "a:x": 0}),
        (["a:x --grade 0.9", "a:x --grade 0 --failure network"], {"a:x": 1}),
    ],
)
@pytest.mark.parametrize("command", ["route status", "route status --category tests"])
def test_only_an_arm_with_evidence_can_be_best_or_head_the_list(umpire, command, records, chances):
    for record in records:
        umpire(f"route record {record}")
    arms = json.loads(umpire(command, "--json"))["arms"]
    assert [(arm["arm"], arm["chance_best"]) for arm in arms] == list(chances.items())
    assert all(arm["in_use"] and arm["has_evidence"] == bool(arm["chance_best"]) for arm in arms)
    assert ["%" in row for row in umpire(command).splitlines()[1:]] == [bool(chance) for chance in chances.values()]


def test_status_marks_a_cost_that_holds_an_estimate(umpire):
    with Router(history_file(), []) as router:
        router.record("a:x", 0.9, cost=1, cost_is_estimate=True)
        router.record("a:x", 0.9, cost=3)
        router.record("b:y", 0.9, cost=5)
    assert {name: arm["cost_is_estimate"] for name, arm in status(umpire).items()} == {"a:x": True, "b:y": False}
    assert " ~$2.00" in umpire("route status") and " $5.00" in umpire("route status")


def test_pick_keeps_stdout_for_the_arm_when_every_arm_is_cooling(umpire):
    umpire("route record a:x --grade 0 --failure quota_exhausted")
    umpire("route record b:y --grade 0 --failure rate_limited --retry-after 600")
    assert umpire("route pick") == "b:y\n"
    assert (
        umpire.errors
        == "Every arm is cooling down, and this one is free soonest: cooling down for 10 min (rate_limited).\n"
    )
    assert 500 < json.loads(umpire("route pick --json"))["wait_s"] <= 600


def test_explain_gives_the_arm_that_pick_gives_for_the_same_seed(umpire):
    umpire("route record a:x --grade 0.8 --category docs")
    umpire("route record b:y --grade 0.75 --category docs")
    reasons = set()
    for seed in range(8):
        arm, reason, *_ = umpire(f"route explain --category docs --seed {seed}").splitlines()
        assert umpire(f"route pick --category docs --seed {seed}") == arm + "\n"
        reasons.add(reason)
    assert reasons == {
        "It has the best belief of the arms in play, and its draw was the highest.",
        "Exploring: a:x has the best belief, but this arm's draw was higher.",
    }
    explained = json.loads(umpire("route explain --json"))
    assert explained["arm"] == max(explained["arms"], key=lambda each: each["draw"])["arm"]


def test_reset_clears_an_arm_and_forget_removes_it(umpire):
    for rest in ("0.9", "0", "0 --failure network"):
        umpire(f"route record a:x --grade {rest}")
    assert umpire("route reset a:x") == "Reset a:x.\n"
    arm = status(umpire)["a:x"]
    assert (arm["evidence"]["grades"], arm["streak"], arm["cooldown"]) == (0, 0, None)
    assert "Use one of: a:x" in umpire("route reset a:z", code=2)
    umpire("route reset a:x --forget")
    assert status(umpire) == {}


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("--grade nan", "from 0 to 1, not nan"),
        ("--grade 1.5", "from 0 to 1, not 1.5"),
        ("--grade abc", "from 0 to 1, not `abc`"),
        ("--grade 0 --failure slow", "not a failure kind"),
        ("--grade 0 --retry-after 5", "Add --failure"),
        ("--grade 1 --cost -1", "A cost must be"),
    ],
)
def test_bad_input_is_refused(umpire, rest, cause):
    assert cause in umpire(f"route record a:x {rest}", code=2)
    assert status(umpire) == {}


def test_damage_is_reported_on_stderr_and_the_grade_is_kept(umpire, tmp_path):
    umpire("route record a:x --grade 0.9")
    (tmp_path / "state/route.db").write_text("garbage" * 100)
    assert umpire("route record b:y --grade 0.9").startswith("UPDATE ")
    assert "was damaged" in umpire.errors
    assert status(umpire).keys() == {"b:y"}


def test_a_harness_alone_is_its_default_arm_as_in_run(umpire):
    umpire("config set --user route.arms", '["codex", "gemini"]')
    assert umpire("route record codex --grade 0 --failure quota_exhausted").startswith("SKIP codex:default: ")
    assert {arm: each["in_use"] for arm, each in status(umpire).items()} == {
        "codex:default": True,
        "gemini:default": True,
    }
    assert umpire("route pick") == "gemini:default\n"
    assert umpire("route reset codex") == "Reset codex:default.\n"
