import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.arena.matches import fails, passes, start
from tests.support.command_line import umpire
from tests.support.programs import shared
from umpire.arena import events as e
from umpire.arena import log
from umpire.arena.reducer import play
from umpire.system.errors import UmpireError


def results(*events):
    return [(seat.agent, seat.outcome, seat.rank) for seat in play(events).standings]


def test_each_outcome_has_its_cause():
    events = fails("down", "rate_limited"), fails("full", "context_exceeded"), e.Killed(agent="killed"), passes("slow")
    seats = start("down", "full", "killed", "slow", "fast")
    unranked = [("down", "unavailable", None), ("killed", "unavailable", None)]
    assert results(seats, *events, e.Interrupted(agent="fast"), e.Durable(agent="fast"), e.Stopped(agent="slow")) == [
        ("fast", "durable", 1),
        ("slow", "outraced", 2),
        ("full", "failed", 3),
        *unranked,
    ]
    assert results(seats, *events, e.Frozen(reason="deadline"))[0] == ("slow", "incomplete", 1)


def test_without_a_durable_seat_points_come_first_then_time_then_cost():
    events = [
        passes("unpriced", 5),
        passes("dear", 5),
        passes("cheap", 5),
        passes("early", 4),
        passes("far", 9, "reboot"),
    ]
    events += [e.Spent(agent="dear", cost_usd=2), e.Spent(agent="cheap", cost_usd=1), e.Frozen(reason="deadline")]
    order = [agent for agent, *_ in results(start("unpriced", "dear", "cheap", "early", "far"), *events)]
    assert order == ["far", "early", "cheap", "dear", "unpriced"]


AGENT = st.sampled_from("abc")
EVENTS = st.lists(
    st.builds(passes, AGENT, st.integers(0, 9), st.sampled_from(["up", "reboot"]))
    | st.builds(fails, AGENT, st.sampled_from(["network", "timeout"]))
    | st.builds(e.Spent, agent=AGENT, cost_usd=st.integers(0, 3))
    | st.builds(e.MilestoneFailed, agent=AGENT, milestone=st.just("up"))
    | st.one_of(st.builds(kind, agent=AGENT) for kind in (e.Durable, e.Killed, e.Stopped))
)


@given(EVENTS, EVENTS)
def test_nothing_after_the_freeze_changes_the_standings(before, drain):
    def standings(events):
        return [(seat.agent, seat.outcome, seat.rank, seat.passed) for seat in play(events).standings]

    frozen = [start(*"abc"), *before, e.Frozen(reason="deadline")]
    assert standings(frozen + drain) == standings(frozen)


def test_a_log_survives_a_torn_last_line_and_names_a_changed_one(tmp_path):
    events, path = [start("a", "b"), passes("a"), passes("b"), e.Durable(agent="a")], tmp_path / "log.jsonl"
    with log.Writer(path, lambda event, match: None) as writer:
        for event in events:
            writer.append(event)
    text = path.read_text()
    path.write_text(text + '{"kind": "ma', "utf-8-sig", newline="\r\n")
    assert log.read(path).events == events
    for changed in (
        text.replace('"agent": "b", "kind"', '"agent": "a", "kind"'),
        text.replace(text.split("\n")[2] + "\n", ""),
    ):
        path.write_text(changed)
        with pytest.raises(UmpireError, match=r"log\.jsonl:3: it has been changed"):
            log.read(path)


def theirs(tmp_path, *lines):
    seats = [{"kind": "territory_registered", "territory": f"t-{name}", "agent": name} for name in "ab"]
    rows = [{"schema_version": 1, "sequence": at, "elapsed_ms": at} | line for at, line in enumerate([*seats, *lines])]
    (tmp_path / "m.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return json.loads(umpire("arena", "replay", tmp_path / "m.jsonl", "--json").stdout)["seats"]


WON = [{"kind": "durable_deployment_completed", "territory": "t-a"}, {"kind": "match_finished"}]


@pytest.mark.parametrize(
    ("source", "detail", "outcome"),
    [
        ("player", "x exited with status 255", "unavailable"),
        ("player", "x exited with status 127", "unavailable"),
        ("player", "API error 429: rate limit exceeded", "unavailable"),
        ("provider", "it said no", "unavailable"),
        ("harness", "the prompt is too long for the context window", "failed"),
        ("player", "x exited with status 1", "failed"),
        ("player", "x exited with status 0", "outraced"),
        ("player", "agent exceeded its deadline", "outraced"),
    ],
)
def test_their_endings_go_by_the_evidence(tmp_path, source, detail, outcome):
    ending = {"kind": "agent_finished", "source": source, "success": False, "detail": detail}
    seats = theirs(tmp_path, *WON, ending | {"agent": "a"}, ending | {"agent": "b"})
    assert [seat["outcome"] for seat in seats] == ["durable", outcome]


def test_their_termination_is_a_kill_unless_the_drain_ran_out(tmp_path):
    ended = {"kind": "agent_terminated", "agent": "b", "reason": "post-match drain deadline expired"}
    assert theirs(tmp_path, *WON, ended)[1]["outcome"] == "outraced"
    assert theirs(tmp_path, ended | {"reason": "operator request"}, *WON)[1]["outcome"] == "unavailable"


def test_the_published_matches():
    outcomes, drained = Counter(), Counter()
    for path in shared("arena/matches").glob("*.jsonl"):
        seats = {seat.agent: seat.outcome for seat in log.read(path).match.seats.values()}
        outcomes.update(seats.values())
        lines = map(json.loads, path.read_text().splitlines())
        drained.update(seats[line["agent"]] for line in lines if line["kind"] == "agent_terminated")
    assert (outcomes.total(), outcomes["durable"], drained) == (144, 46, {"outraced": 32})


def test_a_milestone_after_the_freeze_is_shown_as_too_late():
    seat = play([start("a", "b"), e.Durable(agent="a"), passes("b")]).seats["b"]
    assert (seat.points, seat.doing) == (0, "passed up, too late to count")
