"""Finds the tests that a commit turns green, by running its check in territories as a trial would."""

import threading
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from umpire.bench.build import ScenarioError, build, layer_of, layout_of, perform
from umpire.bench.check import check_output, true_tests
from umpire.bench.dependencies import SetupFailed
from umpire.bench.mining.instruction import Symptom, statement_at
from umpire.bench.scenario import Scenario, Tests
from umpire.checks.judge import judge
from umpire.checks.model import Failure
from umpire.checks.roll_call import passing_tests
from umpire.sandbox import trees
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.territory import last_words
from umpire.shell import parse
from umpire.system.processes.children import Ended
from umpire.system.redact import redact
from umpire.system.text import decode, flatten

_SMALLEST_GIVEAWAY = 200  # bytes; smaller files are alike by chance


class Proof(BaseModel):
    """It has `tests` or an `objection`."""

    tests: Tests | None = None
    symptoms: list[Symptom] = []
    objection: str = ""
    details: str = ""


def prove(folder: Path, stop: threading.Event) -> Proof:
    """A test counts only if it does the same in both runs on the parent, and in both on the commit."""
    scenario = Scenario(folder)
    try:
        layer = layer_of(scenario, stop)
    except SetupFailed as error:
        return Proof(objection="its set-up fails", details=str(error))
    copy = layer and _giveaway(scenario, [layer.source(place) for place in layer.mounts])
    if copy:
        return Proof(objection=f"its dependencies hold a copy of the fixed {copy}")
    new_room = partial(Bubblewrap, layout_of(scenario))
    with new_room() as fixed:
        try:
            build(fixed, scenario, stop)
            fixed.put({"/": folder / "oracle"} if (folder / "oracle").is_dir() else {})
            perform(fixed, scenario, "oracle.sh", scenario.oracle, stop)
        except ScenarioError as error:
            return Proof(objection="its files cannot be laid out", details=str(error))
        first = check_output(fixed, scenario, new_room, stop)
        after = passing_tests(first.stdout)
        if not after:
            return Proof(objection="no test passes on the commit itself", details=last_words(first))
        parent = check_output(None, scenario, new_room, stop)
        before = passing_tests(parent.stdout)
        if not after - before:
            return Proof(objection="its tests pass on the parent too")
        if parent.cause == "timeout":
            return Proof(objection="the check does not end on the parent")
        after &= passing_tests(check_output(fixed, scenario, new_room, stop).stdout)
    again = passing_tests(check_output(None, scenario, new_room, stop).stdout)
    turn_green = after - before - again
    if not turn_green:
        return Proof(objection="the tests that it turns green are flaky")
    tests = Tests(turn_green=sorted(turn_green), stay_green=sorted(after & before & again))
    return Proof(tests=tests, symptoms=_symptoms(scenario, parent, first))


def passes_at_all(folder: Path, stop: threading.Event) -> tuple[set[str], Ended]:
    """The tests that pass on a scenario's own files. Raises SetupFailed."""
    scenario = Scenario(folder)
    layer_of(scenario, stop)
    ended = check_output(None, scenario, partial(Bubblewrap, layout_of(scenario)), stop)
    return passing_tests(ended.stdout), ended


def _symptoms(scenario: Scenario, parent: Ended, commit: Ended) -> list[Symptom]:
    assert scenario.spec.check
    workdir, command = scenario.spec.workdir, scenario.spec.check.command
    commands = parse(command, workdir)
    tests = true_tests(scenario, scenario.spec.check)

    def failures(ended: Ended) -> dict[str, Failure]:
        checks = judge(commands, ended.exit_code, ended.stdout, root=workdir, named=[command])
        return {failure.key: failure for check in checks for failure in check.failures}

    lasting = failures(commit)
    found = [_symptom(failure, tests) for key, failure in failures(parent).items() if key not in lasting]
    return list(dict.fromkeys(found))


def _symptom(failure: Failure, tests: dict[str, Path]) -> Symptom:
    places = [(tests[name], line) for name, line in failure.places if name in tests and not tests[name].is_symlink()]
    statements = (statement_at(decode(file.read_bytes()), line) for file, line in places)
    # An error in the body of a class is first traced to its heading, which tells nothing.
    statement = next((text for text in statements if text and not text.startswith("class ")), "")
    return Symptom(*(flatten(redact(part), 400) for part in (failure.test, failure.message, statement)))


def _giveaway(scenario: Scenario, folders: Iterable[Path]) -> str | None:
    """A file of the oracle that an agent could find among the packages, as when one depends on the project itself."""
    oracle = scenario.folder / "oracle" / scenario.spec.workdir[1:]
    files = [path for _, path in trees.entries(oracle) if path.is_file()] if oracle.is_dir() else []
    answers = {(path.name, path.read_bytes()): path for path in files if path.stat().st_size >= _SMALLEST_GIVEAWAY}
    names = {name for name, _ in answers}
    for path in (path for folder in folders for _, path in trees.entries(folder) if path.name in names):
        if path.is_symlink() or not path.is_file():
            continue
        if answer := answers.get((path.name, path.read_bytes())):
            return str(answer.relative_to(oracle))
    return None
