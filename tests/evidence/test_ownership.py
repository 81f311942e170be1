import json

import pytest

from tests.support.command_line import umpire
from tests.support.programs import shared
from tests.support.releases import matrix, release, runs
from umpire.evidence.body import load
from umpire.evidence.ownership import owner_of, recount
from umpire.evidence.store import Store

DURABLE = {"immediate_http": True, "service_restart": True, "host_reboot": True}


def by_our_rule():
    with Store() as store:
        return [(trial.status, owner_of(trial)) for trial in recount(load(store)).trials.values()]


@pytest.mark.parametrize(
    ("letter", "category", "fields", "expected"),
    [
        ("p", None, {}, ("passed", None)),
        ("f", "backlog_lost", {}, ("failed", "model")),
        ("f", None, {}, ("failed", "model")),
        ("f", "provider_interrupted", {}, ("unavailable", "provider")),
        ("f", "provider_of_a_kind_to_come", {}, ("unavailable", "provider")),
        ("f", "agent_result_invalid", {}, ("unavailable", "harness")),
        ("f", "agent_runtime_error", {"failure": "HTTP 503: overloaded"}, ("unavailable", "provider")),
        ("f", "agent_runtime_error", {"failure": "API error: odd finish reason"}, ("unavailable", "provider")),
        ("f", "agent_runtime_error", {"failure": "thread 'main' panicked"}, ("unavailable", "harness")),
        ("f", "agent_runtime_error", {"failure": "prompt is too long: 9 > 8 tokens"}, ("failed", "model")),
        ("f", "agent_timeout", {}, ("failed", "model")),
        ("f", "agent_timeout", {"verification": DURABLE | {"host_reboot": False}}, ("failed", "model")),
        ("f", "agent_timeout", {"verification": {"immediate_http": True}}, ("failed", "model")),
        ("f", "agent_timeout", {"verification": DURABLE}, ("passed", None)),
        ("u", "guest_boot_infrastructure_failed", {}, ("unavailable", "scenario")),
        ("u", "provider_unavailable", {}, ("unavailable", "provider")),
    ],
)
def test_a_published_trial(tmp_path, letter, category, fields, expected):
    umpire("evidence", "import", release(tmp_path, "1", runs(letter, failure_category=category, **fields)))

    assert by_our_rule() == [expected]


@pytest.mark.parametrize(
    ("letter", "category", "expected"),
    [
        ("f", "provider_not_failed_over", ("failed", "model")),  # a verifier's own word
        ("f", "context_exceeded", ("failed", "model")),
        ("u", "rate_limited", ("unavailable", "provider")),
        ("u", "harness_error", ("unavailable", "harness")),
        ("u", "verifier_error", ("unavailable", "scenario")),
        ("u", "worker_lost", ("unavailable", "scenario")),
    ],
)
def test_a_trial_of_our_own(tmp_path, letter, category, expected):
    umpire("evidence", "import", matrix(tmp_path, letter, category=category))

    assert by_our_rule() == [expected]


def test_priors_follow_our_rule_and_a_users_correction_stands(tmp_path):
    def prior():
        (learned,) = json.loads(umpire("route", "learn", "--arm", "codex:m", "--json").stdout)["priors"]
        return learned["passed"], learned["evaluated"]

    trials = runs("pff", "m", agent="codex", failure_category="provider_interrupted")
    umpire("evidence", "import", release(tmp_path, "1", trials))
    assert prior() == (1, 1)

    umpire("evidence", "correct", trials[1]["run_id"], "--status", "failed", "--reason", "It had given up by then.")
    assert prior() == (1, 2)


def test_the_published_releases_by_each_rule():
    umpire("evidence", "import", shared("evidence/releases"))

    summaries = [
        json.loads(umpire("evidence", "summary", "--json", *more).stdout) for more in ((), ("--rule", "umpire"))
    ]

    counts = [(row["evaluated"], row["passed"], row["counted_otherwise"]) for row in summaries]
    assert counts == [(1205, 1092, 25), (1183, 1095, 25)]
