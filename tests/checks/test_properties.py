import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checks.helpers import PYTEST_PASS, RECORDINGS, check, checks, pytest_fail
from umpire import shell
from umpire.checks.commands import changes_environment

FAILING = [row for row in RECORDINGS if row["expect"] == "fail"]
PASSING = [row for row in RECORDINGS if row["expect"] == "pass"]
LINES = sorted({line for row in RECORDINGS for line in row["output"].splitlines()})
COMMANDS = sorted({row["command"] for row in RECORDINGS})
WORDS = sorted({word for command in COMMANDS for word in command.split()} | {"&", "(", ")", "$X", "''", "--", "run"})


@given(st.sampled_from(COMMANDS), st.lists(st.sampled_from(LINES) | st.text(), max_size=40), st.integers(-9, 255))
def test_any_output_gets_a_sound_verdict(command, lines, exit_code):
    for result in checks(command, exit_code, "\n".join(lines)):
        assert bool(result.signature) == (result.verdict == "fail")
        assert result.verdict == "fail" or not result.failures


@given(st.lists(st.sampled_from(WORDS), max_size=10), st.sampled_from(RECORDINGS))
def test_any_command_line_can_be_judged(words, row):
    checks(" ".join(words), row["exit_code"], row["output"])
    for command in shell.parse(" ".join(words), "/project"):
        changes_environment(command)


@given(st.sampled_from(FAILING), st.data())
def test_a_failing_run_that_is_cut_short_never_passes(row, data):
    end = data.draw(st.integers(0, len(row["output"])))
    assert check(row["command"], row["exit_code"], row["output"][:end], cut=True).verdict != "pass"


@given(st.sampled_from(PASSING), st.data())
def test_a_passing_run_that_is_cut_short_never_fails(row, data):
    end = data.draw(st.integers(0, len(row["output"])))
    assert check(row["command"], row["exit_code"], row["output"][:end], cut=True).verdict != "fail"


@given(st.sampled_from(FAILING), st.sampled_from(["/srv/app", "/tmp/x1/my project", "/Users/zoë/a+b (2)"]))
def test_the_project_may_lie_anywhere(row, root):
    here = check(row["command"], row["exit_code"], row["output"])
    there = check(row["command"], row["exit_code"], row["output"].replace("/project", root), root=root)
    assert there.signature == here.signature
    assert [(each.key, each.places) for each in there.failures] == [(each.key, each.places) for each in here.failures]


@given(st.permutations(["a", "b", "c"]), st.integers(), st.integers())
def test_a_signature_ignores_order_and_keeps_values(names, value, other):
    def signature(names, value):
        lines = [f"FAILED t.py::test_{name} - assert {value} == 0.5\n" for name in names]
        return check("pytest", 1, "".join(lines) + "3 failed in 0.1s\n").signature

    assert (signature(names, value) == signature("abc", other)) == (value == other)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("<A object at 0x7fd6de38c3d0>", "<A object at 0x7f999d088810>", True),
        ("no file '/tmp/tmpab12/in.txt'", "no file '/var/folders/x/T/tmp9z/in.txt'", True),
        ("gave up after 1.52s", "gave up after 1.49s", True),
        ("app.Calc@1b6d3586", "app.Calc@4554617c", True),
        ("assert 0x10 == 0xff", "assert 0x11 == 0xff", False),
        ("'/api/v1/users' != '/'", "'/api/v2/users' != '/'", False),
        ("'12:30' != '1h'", "'12:45' != '1h'", False),
    ],
)
def test_noise_and_values(one, other, same):
    signatures = {check("pytest", 1, pytest_fail(message=message)).signature for message in (one, other)}
    assert (len(signatures) == 1) == same


@pytest.mark.parametrize("unit", ["a", " ", "\n", "a/", "1 ", "E   x\n", "  1) a\n", "_ a _\n", "\x1b["])
def test_huge_output_is_read_quickly_and_its_end_still_counts(unit):
    output = unit * (10_000_000 // len(unit)) + "\n\n" + PYTEST_PASS
    start = time.process_time()
    assert check("make test", 0, output).verdict == "pass"
    assert time.process_time() - start < 3
