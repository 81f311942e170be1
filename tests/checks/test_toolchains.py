"""Readers' details. The output in `IMITATED` was written after each tool's format, not recorded."""

import pytest

from tests.checks.helpers import OUTPUT, check
from umpire.checks.scope import covers

BROWSER = "Chrome Headless 131.0.0.0 (Linux x86_64)"
# A command, a failing run with the name of its test, and a passing run.
IMITATED = [
    (
        "php artisan test",
        "   FAILED  Tests\\Unit\\PriceTest > total\n  Failed asserting that 8 is 15.\n\n  at tests/PriceTest.php:9\n\n"
        "  Tests:    1 failed, 1 passed (2 assertions)\n",
        "Tests\\Unit\\PriceTest > total",
        "  Tests:    2 passed (2 assertions)\n  Duration: 0.1s\n",
    ),
    (
        "ng test --watch=false",
        f"{BROWSER} Price totals FAILED\n\tExpected 8 to be 15.\nTOTAL: 1 FAILED, 1 SUCCESS\n",
        "Price totals",
        f"{BROWSER}: Executed 2 of 2 SUCCESS (0.1 secs / 0.05 secs)\n",
    ),
    (
        "sbt 'testOnly *PriceSpec'",
        "[info] PriceSpec:\n[info] - totals *** FAILED ***\n[info]   8 did not equal 15 (PriceSpec.scala:9)\n",
        "totals",
        "[info] Tests: succeeded 2, failed 0, canceled 0, ignored 0, pending 0\n[success] Total time: 1 s\n",
    ),
    (
        "swift test",
        "/project/Tests/A.swift:9: error: -[ShopTests.PriceTests testTotal] : 8 is not equal to 15\n"
        "\t Executed 2 tests, with 1 failure (0 unexpected) in 0.1 (0.1) seconds\n",
        "PriceTests.testTotal",
        "\t Executed 2 tests, with 0 failures (0 unexpected) in 0.1 (0.1) seconds\n",
    ),
    (
        "xcodebuild -scheme Shop test",
        "✘ Test total() recorded an issue at A.swift:9:5: Expectation failed: 8 == 15\n** TEST FAILED **\n",
        "total()",
        "** TEST SUCCEEDED **\n",
    ),
    (
        "flutter test",
        "00:01 +1 -1: price total [E]\n  Expected: <15>\n    Actual: <8>\n\n00:01 +1 -1: Some tests failed.\n",
        "price total",
        "00:01 +2: All tests passed!\n",
    ),
    (
        "dotnet test",
        "  Fehler PriceTests.Total [3 ms]\n  Fehlermeldung:\n   8 statt 15\n  Stapelverfolgung:\n"
        "     at PriceTests.Total() in /project/PriceTests.cs:line 3\n",
        "PriceTests.Total",
        "Bestanden!   : Fehler:     0, erfolgreich:     2, übersprungen:     0, gesamt:     2, Dauer: 2 ms - A.dll\n",
    ),
]


@pytest.mark.parametrize(("command", "failing", "test", "passing"), IMITATED, ids=[row[0] for row in IMITATED])
def test_a_piped_run_is_read(command, failing, test, passing):
    (failure,) = check(f"{command} 2>&1 | tail -30", 0, failing).failures
    assert failure.test == test
    assert "15" in failure.message
    assert check(f"{command} 2>&1 | tail -30", 0, passing).verdict == "pass"


@pytest.mark.parametrize(
    ("command", "recording", "file"),
    [
        ("bun test", "bun-fail", "price.test.ts"),
        ("biome check", "biome-fail", "a.ts"),
        ("oxlint", "oxlint-agent", "a.ts"),
        ("golangci-lint run", "golangci-fail", "a.go"),
        ("cargo nextest run", "nextest-fail", "src/lib.rs"),
        ("deno test", "deno-fail", "a_test.ts"),
        ("deno test", "deno-types", "a_test.ts"),
        ("mix test", "mix-fail", "test/shop_test.exs"),
        ("bats a.bats", "bats-fail", "a.bats"),
        ("shellcheck a.sh", "shellcheck-fail", "a.sh"),
        ("ty check", "ty-fail", "a.py"),
    ],
)
def test_a_failure_is_read_whole_and_placed(command, recording, file):
    result = check(command, 1, OUTPUT[f"tool-{recording}"])
    assert (result.unread, result.partial, result.failures[0].places[0][0]) == (False, False, file)


@pytest.mark.parametrize(
    ("command", "recording", "stopped"),
    [("cargo nextest run", "nextest-stopped", True), ("cargo nextest run", "nextest-fail", False)],
)
def test_nextest_says_when_it_stopped(command, recording, stopped):
    assert check(command, 100, OUTPUT[f"tool-{recording}"]).stopped == stopped


def test_a_bun_test_keeps_its_key_when_tail_drops_its_file():
    whole = check("bun test", 1, OUTPUT["tool-bun-fail"])
    end = check("bun test | tail -7", 0, OUTPUT["tool-bun-fail"].partition(":7:20)\n")[2])
    assert [failure.key for failure in end.failures] == [whole.failures[-1].key]


def test_bun_tests_of_one_title_in_two_files_count_apart():
    assert len(check("bun test", 1, "a.test.ts:\n(fail) adds\nb.test.ts:\n(fail) adds\n").failures) == 2


@pytest.mark.parametrize(("arguments", "expected"), [("price", True), ("cart", False), ("-t zero", False)])
def test_a_bun_run_covers_the_tests_that_it_selects(arguments, expected):
    origin = check("bun test", 1, OUTPUT["tool-bun-fail"])
    run = check(f"bun test {arguments}", 0, OUTPUT["tool-bun-pass"])
    assert covers(run, origin.failures[0], origin) == expected
