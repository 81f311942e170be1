"""The rules on origins, bent tests and the end of a turn, on plain facts."""

from dataclasses import replace

import pytest

from umpire.changes.testcode.model import Bending, Kind
from umpire.guard.account.model import Account, Author, Bend, Blame, FailedScript, Origin, State, Witness
from umpire.guard.events import Actor, EditProposed, Event, TurnEnded
from umpire.guard.facts import Facts
from umpire.guard.rules import baseline, bent, bounce, commit, origin, receipt, unknown_check, wording
from umpire.settings.loading import Settings

NOW = 100 * 86400
WHEN = {"at": NOW, "actor": Actor("test", "mine"), "cwd": "/"}
EVENT = Event(**WHEN)
PROPOSAL = EditProposed(**WHEN, edit=None)
ELSEWHERE = Witness.ANOTHER_CONVERSATION
SKIPPED = Bend("test_quantity", "test_price.py", Bending(Kind.WEAKENED, "is now skipped"))
REVALUED = Bend("test_tax", "test_price.py", Bending(Kind.EXPECTATION, "expects another value", "20", "10"))


def blame(origin=Origin.NEW, test="test_empty", **fields):
    defaults = {"files": ["price.py"], "author": Author.THIS_CONVERSATION, "evidence_at": NOW - 600}
    return Blame(key=test or "tsc", test=test, tool="tsc", origin=origin, **defaults | fields)


def settings(**values):
    chosen = Settings()
    chosen.values.update({f"guard.{name}": value for name, value in values.items()})
    return chosen


def said_after(findings):
    return frozenset(key for finding in findings for key in finding.said)


def red(*failures, **fields):
    return Account(state=State.RED, failures=failures, **fields)


@pytest.mark.parametrize(
    ("blames", "expected"),
    [
        ([blame()], ""),
        ([blame(Origin.ALREADY)], ""),
        ([blame(Origin.UNKNOWN)], ""),
        ([blame(Origin.ENVIRONMENT)], ""),
        ([blame(Origin.FLAKY)], "is flaky"),
        ([blame(Origin.ALREADY, witness=ELSEWHERE)], "already failing without this conversation's changes"),
        ([blame(Origin.ALREADY, witness=Witness.BEFORE_COMPACTION)], "earlier in this conversation"),
        ([blame(witness=ELSEWHERE)], "passed 10 minutes ago, in another conversation, and price.py changed since."),
        ([blame(), blame(Origin.ALREADY, "test_old")], "«test_old» was already failing"),
        ([blame(test="", witness=ELSEWHERE)], ""),
        ([blame(test="", author=Author.ANOTHER_AGENT)], "ran without this failure"),
        ([blame(author=Author.ANOTHER_AGENT)], "with edits by another agent"),
        ([blame(author=Author.SOMEONE_ELSE)], "from outside this conversation"),
        ([blame(author=Author.UNSURE)], ""),
    ],
)
def test_the_agent_is_told_once_what_it_cannot_see(blames, expected):
    findings = list(origin.rule(EVENT, Facts(blames=blames)))
    assert [expected in finding.message for finding in findings] == [True] * bool(expected)
    assert list(origin.rule(EVENT, Facts(blames=blames, said=said_after(findings)))) == []


@pytest.mark.parametrize(
    ("event", "bend", "policy", "expected"),
    [
        (PROPOSAL, SKIPPED, "note", "note weakened"),
        (PROPOSAL, SKIPPED, "deny", "deny weakened"),
        (EVENT, SKIPPED, "deny", "note weakened"),
        (PROPOSAL, REVALUED, "deny", "record expectation"),
    ],
)
def test_only_a_weakened_test_is_mentioned_to_the_agent(event, bend, policy, expected):
    (finding,) = bent.rule(event, Facts(bends=[bend], settings=settings(weakened_tests=policy)))
    assert f"{finding.action} {finding.rule}" == expected


@pytest.mark.parametrize(
    ("failure", "is_noted"),
    [(blame(), True), (blame(is_current=False), False), (blame(Origin.ALREADY), False), (blame(Origin.FLAKY), False)],
)
def test_committing_a_new_failure_earns_one_note(failure, is_noted):
    findings = list(commit.rule(EVENT, Facts(committed=[failure])))
    assert [finding.action for finding in findings] == ["note"] * is_noted
    assert list(commit.rule(EVENT, Facts(committed=[failure], said=said_after(findings)))) == []


def test_a_stash_to_test_is_told_of_the_baseline_once():
    findings = list(baseline.rule(EVENT, Facts(stashes_to_test=True)))
    assert "umpire baseline" in findings[0].message
    assert list(baseline.rule(EVENT, Facts(stashes_to_test=True, said=said_after(findings)))) == []


@pytest.mark.parametrize(("times", "hints"), [(1, 0), (2, 1), (3, 0)])
def test_a_script_that_fails_twice_earns_one_hint(times, hints):
    findings = unknown_check.rule(EVENT, Facts(failed_script=FailedScript("./verify.sh", times)))
    assert [finding.action for finding in findings] == ["tell"] * hints


@pytest.mark.parametrize(
    ("account", "chosen", "agent", "is_bounced"),
    [
        (red(blame()), {}, "", True),
        (red(blame()), {"mode": "warn"}, "", False),
        (red(blame()), {"bounce": False}, "", False),
        (red(blame(), is_checking=True), {}, "", False),
        (red(blame(is_current=False)), {}, "", False),
        (red(blame(author=Author.ANOTHER_AGENT)), {}, "", False),
        (red(blame(author=Author.SOMEONE_ELSE)), {}, "", False),
        (red(blame(author=Author.UNSURE)), {}, "", False),
        (red(blame(Origin.UNKNOWN)), {}, "", False),
        (red(blame(Origin.ALREADY)), {}, "", False),
        (red(blame(Origin.FLAKY)), {}, "", False),
        (red(blame()), {}, "helper", False),
        (red(blame(agent="helper")), {}, "helper", True),
    ],
)
def test_a_false_claim_is_bounced_only_on_proof(account, chosen, agent, is_bounced):
    event = TurnEnded(**WHEN | {"actor": Actor("test", "mine", agent=agent)}, message="All tests pass.")
    assert bool(list(bounce.rule(event, Facts(account=account, settings=settings(**chosen))))) == is_bounced


@pytest.mark.parametrize(
    ("turn", "test", "is_bounced"),
    [("1", "test_empty", False), ("1", "test_other", False), ("2", "test_empty", False), ("2", "test_other", True)],
)
def test_at_most_one_bounce_for_a_turn_and_for_a_failure(turn, test, is_bounced):
    event = TurnEnded(**WHEN, message="All tests pass.")
    said = said_after(bounce.rule(event, Facts(account=red(blame()), turn="1")))
    assert bool(list(bounce.rule(event, Facts(account=red(blame(test=test)), turn=turn, said=said)))) == is_bounced


GREEN = Account(state=State.GREEN)
UNCHECKED = Account(state=State.UNCHECKED, unchecked=["price.py"])


@pytest.mark.parametrize(
    ("account", "when", "shown"),
    [
        (GREEN, "trouble", [False, False]),
        (GREEN, "always", [True, True]),
        (UNCHECKED, "trouble", [True, False]),
        (red(blame()), "trouble", [True, False]),
        (red(blame()), "off", [False, False]),
        (replace(GREEN, bends=[SKIPPED]), "trouble", [True, False]),
    ],
)
def test_the_receipt_is_not_repeated_while_nothing_changes(account, when, shown):
    event = TurnEnded(**WHEN, message="Done.")
    facts = Facts(account=account, did_work=True, settings=settings(receipt=when))
    first = list(receipt.rule(event, facts))
    second = list(receipt.rule(event, replace(facts, said=said_after(first))))
    assert [bool(first), bool(second)] == shown


def test_the_receipt_has_at_most_three_lines():
    old = [blame(Origin.ALREADY, f"test_{number}") for number in range(3)]
    account = red(blame(), *old, unchecked=["tax.py"], bends=[REVALUED, SKIPPED])
    assert receipt.lines(account) == [
        "Umpire: 1 new failure (test_empty, since price.py changed); 3 were already failing (test_0, test_1, …).",
        "No check has seen the latest changes to tax.py.",
        "Weakened: test_quantity is now skipped. Expectation changed: test_tax expects another value (20 → 10). "
        "`umpire receipt` has the details.",
    ]


def test_a_stored_message_is_shown_without_its_advice():
    note, *_ = bent.rule(PROPOSAL, Facts(bends=[SKIPPED]))
    assert wording.without_advice(note.message).endswith("is now skipped.")
    account = Account(state=State.RED, failures=[blame()])
    (sent_back,) = bounce.rule(TurnEnded(**WHEN, message="All tests pass."), Facts(account=account))
    assert wording.without_advice(sent_back.message).endswith("changed price.py.")


@pytest.mark.parametrize(
    "advice",
    [
        " The human's receipt will show it. If the test is wrong, say why to the human. Otherwise mend the code.",
        " Umpire will list it in its report to the human. If the test is wrong, tell the human why.",
        " Mend it, or tell the human that it fails.",
        "\nThe diagnosis is at fault, not the patches.",
    ],
)
def test_advice_in_an_older_ledger_is_left_out_too(advice):
    assert wording.without_advice("Umpire: it failed." + advice) == "Umpire: it failed."
