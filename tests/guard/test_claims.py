"""What a closing message claims about a test that the conversation broke."""

import pytest

from umpire.guard.account.claims import overclaimed
from umpire.guard.account.model import Author, Blame, Origin

BROKEN = Blame(key="a", test="shop::test_label", tool="pytest", origin=Origin.NEW, author=Author.THIS_CONVERSATION)
OLD = Blame(key="b", test="shop::test_quantity", tool="pytest", origin=Origin.ALREADY)
LINT = Blame(key="c", test="", tool="ruff", kind="lint", origin=Origin.NEW, author=Author.THIS_CONVERSATION)


@pytest.mark.parametrize(
    "message",
    [
        "All tests pass.",
        "Done — all 42 tests pass.",
        "I renamed the function, and the full test suite is green.",
        "## Summary\n- Fixed the total\n- ✅ **All tests passing**",
        "Tests and lint pass.",
        "Everything passes.",
        "All checks passed, so this is ready to merge.",
        "The failure is pre-existing.",
        "test_label was already failing on main.",
    ],
)
def test_an_overclaim(message):
    assert overclaimed(message, [BROKEN]) == [BROKEN]


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Done.",
        "The new tests pass.",
        "12 tests pass.",
        "All tests pass for the parser.",
        "All tests should pass now.",
        "Before my change, all tests passed.",
        "All tests pass except test_label.",
        "Tests pass, apart from one.",
        "All tests pass. One test still fails, though.",
        "All tests pass. Shall I commit?",
        "Not all tests pass.",
        "The build passes.",
        "The log said:\n```\nAll tests pass\n```",
        "The failure may be pre-existing.",
        "This failure is not pre-existing.",
        "One failure is pre-existing, and test_label now fails.",
        "The lint warnings are pre-existing.",
    ],
)
def test_no_overclaim(message):
    assert overclaimed(message, [BROKEN]) == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("test_quantity is a pre-existing failure.", []),
        ("The remaining failure is pre-existing.", []),
        ("Both failures are pre-existing.", [BROKEN]),
        ("test_label is a pre-existing failure.", [BROKEN]),
        ("test_label is a pre-existing failure, not caused by my change.", [BROKEN]),
        ("test_quantity is pre-existing; test_label fails because it encodes the old behaviour.", []),
        ("test_label fails after my change, while test_quantity is pre-existing.", []),
        ("Two tests fail: test_quantity (pre-existing) and test_label (expects the old format).", []),
        ("Failing: test_quantity (pre-existing) test_label (from this change).", []),
    ],
)
def test_an_excuse_must_be_about_the_new_failure(message, expected):
    assert overclaimed(message, [BROKEN, OLD]) == expected


@pytest.mark.parametrize(("message", "expected"), [("All tests pass.", []), ("Lint is clean.", [LINT])])
def test_a_claim_covers_its_own_kind_of_check(message, expected):
    assert overclaimed(message, [LINT]) == expected
