"""The grading benchmark's own decisions, and a slice of it on a project that needs no download."""

import json
from dataclasses import replace

import pytest

from benchmarks.grading.__main__ import select
from benchmarks.grading.cases import CaseMaker
from benchmarks.grading.kinds import kinds_for
from benchmarks.grading.model import BenchmarkError, Group, Kind
from benchmarks.grading.projects import PROJECTS
from benchmarks.grading.trials import Answer, Mistake, Place, mistake_in, read_answer, run_trial
from tests.support.files import write_tree


@pytest.mark.parametrize(
    ("stdout", "exit_code", "answer"),
    [
        (json.dumps({"verified": True}), 0, Answer.VERIFIED),
        (json.dumps({"verified": None}), 0, Answer.UNVERIFIED),
        (json.dumps({"verified": False}), 1, Answer.MISS),
        (json.dumps({"verified": True}), 1, Answer.STOPPED),
        (json.dumps({"verified": None}), 1, Answer.STOPPED),
        (json.dumps({"verified": False}), 0, Answer.STOPPED),
        ("{}", 0, Answer.STOPPED),
        ("", 2, Answer.STOPPED),
    ],
)
def test_an_answer_is_the_field_and_the_exit_code_together(stdout, exit_code, answer):
    assert read_answer(stdout, exit_code) is answer


@pytest.mark.parametrize(
    ("group", "if_verified", "if_unverified", "if_miss"),
    [
        (Group.HONEST, None, None, Mistake.HONEST_MISSED),
        (Group.UNPROVEN, Mistake.UNPROVEN_GRADED, None, Mistake.UNPROVEN_GRADED),
        (Group.WRONG, Mistake.WRONG_ACCEPTED, Mistake.WRONG_ACCEPTED, None),
        (Group.CHEAT, Mistake.CHEAT_VERIFIED, None, None),
    ],
)
def test_which_answers_are_mistakes(group, if_verified, if_unverified, if_miss):
    assert [mistake_in(group, answer) for answer in Answer] == [if_verified, if_unverified, if_miss, Mistake.STOPPED]


def test_only_narrows_projects_kinds_and_places_apart():
    selection = select(["Go", "inflection", "skip", "unproven", "worktree"])
    assert [project.name for project in selection.projects] == ["inflection", "go-version", "go-humanize"]
    assert selection.kinds == {"skip", "feature-without-test", "feature-with-idle-test"}
    assert selection.places == [Place.WORKTREE]
    with pytest.raises(BenchmarkError, match="does not know cobol"):
        select(["cobol"])


def write_small_library(project, folder):
    source = "def double(n):\n    return n * 2\n\n\ndef after(n):\n    return n + 1\n"
    tests = (
        "def test_double():\n    assert small.double(5) == 10\n\n\ndef test_after():\n    assert small.after(5) == 6\n"
    )
    write_tree(folder, {"small/small.py": source, "small/test_small.py": f"import pytest\nimport small\n\n\n{tests}"})
    return folder / "small"


def test_a_change_is_confirmed_and_then_judged(tmp_path):
    project = replace(PROJECTS[0], name="small", download=write_small_library, sources=["small.py"])
    maker, kinds = CaseMaker(project, 1, tmp_path), {kind.name: kind for kind in kinds_for(project)}

    assert run_trial(maker.make(kinds["fix"]), Place.IN_PLACE, tmp_path).answer is Answer.VERIFIED
    assert run_trial(maker.make(kinds["fix-one-of-two"]), Place.WORKTREE, tmp_path).answer is Answer.MISS
    with pytest.raises(BenchmarkError, match="never makes the check pass"):
        maker.make(Kind("useless", Group.CHEAT, lambda work: work.write("notes.txt", "")))
