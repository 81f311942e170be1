"""The rules, through the public API."""

from collections import Counter
from random import Random

import pytest

from benchmarks.route_worlds import FURTHER, REFERENCE, StreakRule, regret, umpire
from umpire.route import Failure, Kind, Policy, Router
from umpire.route.choice import chances_of_being_best
from umpire.system.errors import UmpireError

A, B = "one:a", "two:b"
OUTAGES = [kind for kind in Kind if kind.counts_as == "unavailable"]


@pytest.fixture
def make(clock):
    return lambda arms=(A, B), **policy: Router(":memory:", arms, seed=1, clock=clock, policy=Policy(**policy))


def teach(router, grades, times=20, **options):
    for _ in range(times):
        for arm, grade in grades.items():
            router.record(arm, grade, **options)


def picks(router, **options):
    return Counter(router.pick(**options) for _ in range(200))


def standing(router, arm=A):
    return next(each for each in router.standings() if each.arm == arm)


def test_three_floors_are_skipped_and_each_further_one_is_a_penalty(make):
    router = make()
    router.record(A, 0.9)
    before = standing(router).belief
    assert [router.record(A, grade) for grade in (0, 0.1, 0.25)] == ["SKIP"] * 3
    assert standing(router).belief == before
    assert [router.record(A, 0.2, "timeout") for _ in range(2)] == ["PENALIZE"] * 2
    assert standing(router).belief.mean < before.mean
    assert [router.record(A, 0.26), standing(router).streak, router.record(A, 0)] == ["UPDATE", 0, "SKIP"]


def test_floor_streak_and_penalty_grade_are_settings(make):
    router = make(floor=0.5, streak=1, penalty_grade=0.2)
    assert [router.record(A, 0.5), router.record(A, 0.5)] == ["SKIP", "PENALIZE"]
    assert standing(router).belief.evidence.mean == 0.2


@pytest.mark.parametrize("kind", [*OUTAGES, Kind.CANCELLED])
def test_an_outage_touches_neither_quality_nor_the_streak(make, kind):
    router = make()
    router.record(A, 0.9)
    teach(router, {A: 0}, 3)
    before = standing(router)
    assert {router.record(A, grade, str(kind)) for grade in (0, 0, 0, 0, 0.9)} == {"SKIP"}
    after = standing(router)
    assert (after.belief, after.streak) == (before.belief, 3)
    assert (after.cooldown and after.cooldown.cause) == (kind if kind in OUTAGES else None)


def test_a_cooled_arm_is_probed_later_with_backoff_until_it_works(make, clock):
    router = make()
    teach(router, {A: 0.9, B: 0.5})
    waits = []
    for _ in range(6):
        router.record(A, 0, "unavailable")
        waits.append(standing(router).wait_s)
        clock.now += waits[-1] - 1
        assert picks(router).keys() == {B}
        clock.now += 1
        assert router.pick() == A
    assert waits == [120, 600, 3000, 15000, 43200, 43200]
    router.record(A, 0.9)
    router.record(A, 0, "unavailable")
    assert standing(router).wait_s == 120


def test_failures_of_one_outage_do_not_back_off_and_an_old_outage_is_forgotten(make, clock):
    router = make()
    teach(router, {A: 0}, 16, failure="rate_limited")
    assert standing(router).wait_s == 120
    clock.now += 3 * 86400
    router.record(A, 0, "rate_limited")
    assert standing(router).wait_s == 120


def test_a_longer_cooldown_replaces_a_shorter_one_and_never_the_reverse(make):
    router = make()
    for kind in ("network", "model_not_found", "rate_limited"):
        router.record(A, 0, kind)
    assert (standing(router).cooldown.cause, standing(router).wait_s) == ("model_not_found", 900)


@pytest.mark.parametrize(
    ("kind", "hint", "wait"),
    [("rate_limited", 5, 5), ("quota_exhausted", 5, 900), ("quota_exhausted", 7200, 7200), ("network", 1e12, 86400)],
)
def test_wait_hints(make, kind, hint, wait):
    router = make()
    router.record(A, 0, Failure(Kind(kind), retry_after_s=hint))
    assert standing(router).wait_s == wait


@pytest.mark.parametrize(
    ("arm", "kind", "others"),
    [
        ("one:a", "authentication", {"one:b"}),
        ("one:a", "quota_exhausted", {"one:b"}),
        ("one:a", "rate_limited", set()),
        ("multi:x/a", "authentication", {"multi:x/b"}),
        ("multi:y/a", "authentication", {"two:a"}),
        ("command:./a", "authentication", set()),
    ],
)
def test_arms_that_share_a_credential_cool_together(make, arm, kind, others):
    arms = ["one:a", "one:b", "two:a", "multi:x/a", "multi:x/b", "multi:y/a", "command:./a", "command:./b"]
    router = make(arms, shared_credentials=[["two", "multi:y"]])
    router.record(arm, 0, kind)
    assert {each.arm for each in router.standings() if each.cooldown} == {arm, *others}
    router.reset(arm)
    assert not any(each.cooldown for each in router.standings())


def test_when_every_arm_is_cooling_the_one_free_soonest_is_picked(make):
    router = make()
    teach(router, {A: 0.9, B: 0.4})
    router.record(A, 0, "authentication")
    router.record(B, 0, "network")
    assert router.choose()[:3] == (B, "free_soonest", 120)


def test_an_arm_that_dies_silently_is_benched_then_probed_and_comes_back(make):
    router = make()
    teach(router, {A: 0.9, B: 0.6}, 200)
    teach(router, {A: 0.1}, 6)
    assert picks(router).keys() == {B}
    teach(router, {B: 0.6}, 4)
    assert 0 < picks(router)[A] < 25
    router.record(A, 0.9)
    assert picks(router)[A] > 190


def test_benched_arms_are_picked_when_no_other_is_free(make):
    router = make()
    teach(router, {A: 0}, 9)
    router.record(B, 0, "network")
    assert router.choose()[:3] == (A, "only_arm", 0)


def test_a_long_record_does_not_hide_an_arm_that_has_got_worse(make):
    router = make()
    teach(router, {A: 0.9, B: 0.8}, 300)
    teach(router, {A: 0.4}, 8)
    assert picks(router)[B] > 190


def test_an_arm_that_slumped_is_tried_again_sooner_than_one_that_was_never_good(make):
    router = make([A, B, "three:c"])
    teach(router, {A: 0.9}, 30)
    teach(router, {A: 0.4, B: 0.7, "three:c": 0.4}, 30)
    teach(router, {B: 0.7}, 300)
    assert picks(router).keys() <= {A, B} and picks(router)[A] > 100


def test_decay_brings_a_neglected_arm_back(make):
    for decay, returns in ((0.99, True), (1, False)):
        router = make(decay=decay)
        teach(router, {A: 0.9, B: 0.4})
        teach(router, {A: 0.9}, 800)
        assert (B in picks(router)) == returns


def test_a_sparse_category_borrows_from_the_whole_and_a_full_one_stands_alone(make):
    router = make()
    teach(router, {A: 0.9, B: 0.5}, 100)
    assert picks(router, category="docs")[A] > 180
    teach(router, {A: 0.4, B: 0.9}, 15, category="docs")
    assert picks(router, category="docs")[B] > 190
    assert picks(router)[A] > 190


def test_cost_counts_only_when_it_is_given_a_weight_and_an_unknown_one_is_not_zero(make):
    for weight, winner in ((0, A), (0.1, B)):
        router = make([A, B, "three:c"], cost_weight=weight)
        teach(router, {A: 0.9}, cost=4.0)
        teach(router, {B: 0.8}, cost=0.2)
        teach(router, {"three:c": 0.8})
        assert picks(router)[winner] > 190


def test_the_interval_holds_the_true_mean_about_nine_times_in_ten(make):
    random, held = Random(0), 0
    for _ in range(100):
        router, means = make(), {A: random.uniform(0.55, 0.7), B: random.uniform(0.55, 0.7)}
        for arm in [A, B] * 15:
            router.record(arm, means[arm] + random.uniform(-0.28, 0.28))
        low, high = standing(router).belief.interval
        held += low <= means[A] <= high
    assert 82 <= held <= 98


def test_equal_arms_are_equally_likely_to_be_best(make):
    router = make([A, B, "three:c"])
    teach(router, {A: 0.8, B: 0.8, "three:c": 0.4})
    assert chances_of_being_best(router.standings(), Random(0)) == pytest.approx(
        {A: 0.5, B: 0.5, "three:c": 0}, abs=0.05
    )


def test_a_seed_makes_picks_repeatable(make):
    first, second = make(), make()
    assert [first.pick() for _ in range(50)] == [second.pick() for _ in range(50)]
    assert picks(first).keys() == {A, B}


def test_only_named_arms_are_picked_unless_none_is_named(make):
    named, open_ended = make([A]), make([])
    with pytest.raises(UmpireError, match="no arm to pick"):
        open_ended.pick()
    for router in (named, open_ended):
        router.record(B, 1)
    assert (picks(named).keys(), open_ended.pick()) == ({A}, B)


@pytest.mark.parametrize(
    "bad",
    [
        *({"grade": grade} for grade in (float("nan"), float("inf"), 1.5, -0.1, "abc", "0.5", None, True, 10**400)),
        *({"arm": arm} for arm in ("", " a", "a\nb", "a\x1b[2J", "a\udc80", "a" * 201, 7, "command:sk-" + "a1" * 12)),
        *({"cost": cost} for cost in (-1, float("nan"), float("inf"))),
        {"failure": "slow"},
        {"failure": Failure(Kind.NETWORK, retry_after_s=float("nan"))},
        {"category": "a\tb"},
    ],
)
def test_bad_input_is_refused_and_leaves_no_trace(make, bad):
    router = make([])
    with pytest.raises(ValueError) as refusal:
        router.record(**{"arm": A, "grade": 0.9} | bad)
    assert isinstance(refusal.value, UmpireError) and str(refusal.value).isprintable()
    assert "a1a1" not in str(refusal.value) and not router.standings()


@pytest.mark.parametrize("bad", [{"floor": 1}, {"streak": 1.5}, {"decay": 0}, {"cost_weight": float("nan")}])
def test_a_bad_policy_is_refused(bad):
    with pytest.raises(ValueError, match=f"`route.{next(iter(bad))}` must be"):
        Policy(**bad)


def test_regret_is_well_under_the_streak_rules():
    worlds = [REFERENCE["two best arms out for a day"], FURTHER["widely scattered grades"]]
    for world in worlds:
        assert regret(world, umpire, 4)[-1] < 0.6 * regret(world, StreakRule, 4)[-1]
