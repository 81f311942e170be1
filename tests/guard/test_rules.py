"""Each rule on plain facts."""

from dataclasses import replace

import pytest

from umpire.changes.syntax.part import Added, Part, Relation
from umpire.changes.testcode.model import Bending, Kind
from umpire.checks.model import Failure
from umpire.guard import rules
from umpire.guard.account.model import Bend, Flake, Red
from umpire.guard.events import Actor, Event
from umpire.guard.facts import Facts, Match, Outcome
from umpire.guard.rules import briefing, mixed, reappeared, repeat, wall
from umpire.guard.rulings import Action, Finding, Rule, answer
from umpire.guard.store.records import Attempt, Verdict

NOW = 100 * 86400
EVENT = Event(at=NOW, actor=Actor("test", "mine"), cwd="/")


def attempt(change="c1", statements=1, **fields):
    part = Part("calc.py", "add", [], ["key"] * statements)
    part.added = [Added(at, "", "", [], []) for at in range(statements)]
    defaults = {"at": NOW - 60, "verdict": Verdict.FAILED, "signature": "s", "error": "6 != 5", "parts": (part,)}
    return Attempt(
        id=change, change=change, actor=Actor("test"), previews={"calc.py": f"+ {change}"}, **defaults | fields
    )


def match(**fields):
    return Match(**{"attempt": attempt(), "path": "calc.py"} | fields)


def names(findings):
    return [finding.rule for finding in findings]


@pytest.mark.parametrize(
    ("facts", "settings", "expected"),
    [
        ({}, {}, "deny repeat"),
        ({"failures": 0}, {}, "note mixed"),
        ({"failures": 1}, {"min_failures": 2}, "note unproven"),
        ({"failures": 2}, {"min_failures": 2}, "deny repeat"),
        ({"reverts": True}, {"strict": True}, "note revert"),
        ({"other_tests": True}, {"strict": True}, "note other-tests"),
        ({"changed": "x changed"}, {}, "note surroundings"),
        ({"changed": "x changed"}, {"strict": True}, "deny surroundings"),
        ({"changed": "x changed", "stubborn": True}, {}, "deny stubborn"),
        ({"relation": Relation.LITERALS}, {}, "note literals"),
        ({"relation": Relation.LITERALS}, {"strict": True}, "deny literals"),
        ({"relation": Relation.LITERALS, "reverts": True}, {"strict": True}, "note literals"),
        ({"relation": Relation.LITERALS, "failures": 0}, {"strict": True}, "note literals"),
        ({"relation": Relation.RENAMED}, {"strict": True}, "note renamed"),
        ({"relation": Relation.NEAR}, {"strict": True}, "note near"),
        ({"relation": Relation.SOME}, {"strict": True}, "note part"),
    ],
)
def test_the_decision_on_a_match(facts, settings, expected):
    assert " ".join(repeat.decide(match(**facts), **{"min_failures": 1, "strict": False} | settings)) == expected


@pytest.mark.parametrize(
    ("matches", "expected"),
    [
        ([match(relation=Relation.NEAR), match(relation=Relation.SOME)], ["near"]),
        ([match(relation=Relation.NEAR, noted=True), match(relation=Relation.SOME)], ["part"]),
        ([match(changed="x changed"), match(noted=True)], ["repeat"]),
        ([match(relation=Relation.NEAR, amends=True)], []),
        ([match(relation=Relation.LITERALS, amends=True)], ["literals"]),
        ([match(relation=Relation.LITERALS, amends=True, attempt=attempt(statements=2))], []),
    ],
)
def test_an_edit_gets_a_denial_or_at_most_one_note(matches, expected):
    assert names(repeat.rule(EVENT, Facts(matches=matches))) == expected


@pytest.mark.parametrize(("noted", "expected"), [([False, False], 1), ([True, False], 1), ([True], 0)])
def test_a_dead_end_that_came_back_is_reported_once(noted, expected):
    assert len(names(reappeared.rule(EVENT, Facts(reappeared=[match(noted=told) for told in noted])))) == expected


@pytest.mark.parametrize(
    ("earlier", "is_wall"),
    [
        ([attempt("a")], False),
        ([attempt("a"), attempt("b")], True),
        ([attempt("a"), attempt("a")], False),
        ([attempt("a"), attempt("c1")], False),
        ([attempt("a"), attempt("b", solved_at=1)], False),
        ([attempt("a"), attempt("b", retired_at=1)], False),
        ([attempt("a"), attempt("b", verdict=Verdict.MIXED)], False),
        ([attempt(name) for name in "abc"], False),
        ([attempt(name) for name in "abcde"], True),
    ],
)
def test_a_wall_is_every_third_different_fix(earlier, is_wall):
    facts = Facts(outcomes=[Outcome(attempt=attempt(), earlier_fixes=earlier)])
    assert bool(names(wall.rule(EVENT, facts))) == is_wall


@pytest.mark.parametrize(
    ("verdict", "test", "is_told"),
    [(Verdict.MIXED, "test_b", True), (Verdict.MIXED, "", False), (Verdict.REGRESSED, "test_b", False)],
)
def test_a_mixed_result_is_told_when_it_can_name_the_new_failure(verdict, test, is_told):
    outcome = Outcome(attempt=attempt(verdict=verdict), new=[Failure("key", test, "", [])])
    assert bool(names(mixed.rule(EVENT, Facts(outcomes=[outcome])))) == is_told


@pytest.mark.parametrize(
    ("gone", "named"), [(["test_skipped"], []), (["test_skipped", "test_fixed"], ["«test_fixed»"])]
)
def test_a_weakened_test_is_not_told_as_a_failure_that_is_gone(gone, named):
    failures = [Failure(test, test, "", []) for test in gone]
    outcome = Outcome(attempt=attempt(verdict=Verdict.MIXED), gone=failures, new=[Failure("key", "test_b", "", [])])
    bend = Bend("test_skipped", "test_calc.py", Bending(Kind.WEAKENED, "is now skipped"))
    findings = mixed.rule(EVENT, Facts(outcomes=[outcome], bends=[bend]))
    assert [finding.message.split("(")[1].split(")")[0] for finding in findings] == named


@pytest.mark.parametrize(
    ("fields", "is_listed"),
    [
        ({}, True),
        ({"signature": "of a failure that is gone"}, False),
        ({"signature": "unseen here", "source": "imported"}, True),
        ({"retired_at": 1}, False),
        ({"solved_at": 1}, False),
        ({"verdict": Verdict.MIXED}, False),
    ],
)
def test_the_briefing_lists_the_live_dead_ends_of_what_is_red(fields, is_listed):
    red = Red(key="s", name="make", error="6 != 5", since=NOW - 600, times=2)
    (finding,) = briefing.rule(EVENT, Facts(red=[red], dead_ends=[attempt(**fields)]))
    assert "«make», since 10 minutes ago" in finding.message
    assert ("calc.py" in finding.message) == is_listed


def test_the_briefing_is_empty_when_all_is_green():
    flake = Flake(family="f", key="k", test="test_luck", shape="", at=NOW)
    assert names(briefing.rule(EVENT, Facts(dead_ends=[attempt()], flakes=[flake]))) == []


def test_a_denial_silences_the_notes_and_warn_mode_lets_it_through():
    note = Finding(Rule.NEAR, Action.NOTE, "close")
    denial = replace(note, action=Action.DENY, message="no")
    findings = rules.ask([lambda *_: [note], lambda *_: [denial, denial]], EVENT, Facts())
    assert findings == [denial]
    assert [answer(findings, may_deny=may).denied for may in (True, False)] == [True, False]
