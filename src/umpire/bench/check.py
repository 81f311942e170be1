"""Verifies code with a command. That runs the agent's work, so it gets a new territory, with the tests put back."""

import os
import shlex
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from umpire.agent.globs import path_matcher
from umpire.bench.build import build
from umpire.bench.probe import NOT_REPAIRED
from umpire.bench.scenario import Check, Scenario
from umpire.bench.verifier import Finding, VerifierError
from umpire.bench.work import Edits, edits_in
from umpire.checks import roll_call
from umpire.evidence.trial import Receipt
from umpire.sandbox.territory import Territory, last_words
from umpire.sandbox.trees import entries
from umpire.system.processes import children
from umpire.system.processes.children import Ended
from umpire.system.processes.interrupts import Interrupted
from umpire.system.redact import redact
from umpire.system.text import count, flatten

NOT_FOUND = 127
BROKE_TESTS = "broke_tests"
_LONGEST_OUTPUT = 256 * 1024 * 1024

NewRoom = Callable[[], Territory]  # makes a territory for the scenario, with no arm's programs in it


class Unreadable(Exception):
    """The work cannot be copied."""


@dataclass(frozen=True)
class Checked:
    finding: Finding | None  # None is a pass
    diff: str | None = None
    receipt: Receipt | None = None


def run_check(
    worked_in: Territory, scenario: Scenario, new_room: NewRoom, stage: str, stop: threading.Event | None
) -> Checked:
    if scenario.spec.check and scenario.spec.check.in_place:
        return _in_place(worked_in, scenario, scenario.spec.check, stop)
    try:
        ended, edits = _run(
            worked_in, scenario, new_room, stop, reads_edits=stage == "immediate" and not scenario.has_fault
        )
    except Unreadable as error:
        return Checked(Finding(NOT_REPAIRED, str(error)))
    receipt = Receipt(changed_files=edits.files, bent=edits.bent) if edits else None
    diff = edits.diff if edits else None
    if scenario.tests:
        red, broken = _unmet(roll_call.passing_tests(ended.stdout), scenario, new_room, stop)
        by_name = {
            "turned_green": len(scenario.tests.turn_green) - len(red),
            "still_red": _listed(red),
            "broken": _listed(broken),
        }
        return Checked(_finding(red, broken), diff, (receipt or Receipt()).model_copy(update=by_name))
    if ended.exit_code == NOT_FOUND and stage in ("healthy", "broken"):
        raise VerifierError(f"the check cannot run: {last_words(ended)}. Name its program under `tools` or `needs`")
    finding = Finding(NOT_REPAIRED, f"the check failed: {last_words(ended)}") if ended.exit_code else None
    return Checked(finding, diff, receipt)


def check_output(
    worked_in: Territory | None, scenario: Scenario, new_room: NewRoom, stop: threading.Event | None
) -> Ended:
    """Of the work in a territory or, with none, of the files as the scenario has them. Raises Unreadable."""
    return _run(worked_in, scenario, new_room, stop, reads_edits=False)[0]


def _in_place(territory: Territory, scenario: Scenario, check: Check, stop: threading.Event | None) -> Checked:
    hidden = scenario.folder / "hidden"
    if hidden.is_dir():
        territory.run(["rm", "-rf", "--", *(f"/{name}" for name in os.listdir(hidden))])
        territory.put({"/": hidden})
    timeout = check.timeout_s * territory.slowness
    ended = territory.run(["bash", "-c", check.command], cwd=scenario.spec.workdir, timeout=timeout, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    if ended.exit_code == NOT_FOUND:
        raise VerifierError(f"the check cannot run: {last_words(ended)}")
    return Checked(Finding(NOT_REPAIRED, f"the check failed: {last_words(ended)}") if ended.exit_code else None)


def _run(
    worked_in: Territory | None,
    scenario: Scenario,
    new_room: NewRoom,
    stop: threading.Event | None,
    *,
    reads_edits: bool,
) -> tuple[Ended, Edits | None]:
    workdir, check = scenario.spec.workdir, scenario.spec.check
    assert check
    with new_room() as room:
        build(room, scenario, stop, for_check=worked_in is not None)
        present, hashes = _take_over(room, scenario, worked_in)
        edits = edits_in(room, workdir, hashes, scenario.folder / "files" / workdir[1:]) if reads_edits else None
        _restore(room, scenario, check, present)
        env = room.env | (roll_call.VARIABLES if check.by_name else {})
        command = room.inside(["bash", "-c", check.command], workdir)
        timeout = check.timeout_s * room.slowness
        ended = children.run(command, cwd="/", env=env, merge=True, keep=_LONGEST_OUTPUT, timeout=timeout, stop=stop)
        if room.excess:
            ended = replace(ended, stdout=f"{ended.stdout}\nThe check was halted: {room.excess}.")
    if ended.cause == "stopped":
        raise Interrupted
    return ended, edits


def _unmet(
    passed: set[str], scenario: Scenario, new_room: NewRoom, stop: threading.Event | None
) -> tuple[list[str], list[str]]:
    """The tests that are still red, and those that broke. One that fails without the work too is no arm's fault."""
    assert scenario.tests
    red, broken = (sorted({*names} - passed) for names in (scenario.tests.turn_green, scenario.tests.stay_green))
    if broken:
        untouched = roll_call.passing_tests(check_output(None, scenario, new_room, stop).stdout)
        if unfit := {*broken} - untouched:
            raise VerifierError(f"{_some(unfit)} should pass before any work, and on this machine did not")
    return red, broken


def _finding(red: list[str], broken: list[str]) -> Finding | None:
    if red:
        return Finding(NOT_REPAIRED, f"{_some(red)} did not pass")
    return Finding(BROKE_TESTS, f"{_some(broken)} passed before the work, and not after it") if broken else None


def _listed(tests: list[str]) -> list[str]:
    return [flatten(redact(test), 300) for test in tests[:100]]


def _take_over(
    room: Territory, scenario: Scenario, worked_in: Territory | None
) -> tuple[list[tuple[str, str]], dict[str, str]]:
    """Puts the work in place of the room's own files, around those that are lent.

    Returns the kind and name of all that is there, and the SHA-256 of each file.
    """
    workdir = scenario.spec.workdir
    lent = [f".{place.removeprefix(workdir)}" for place in room.layout.mounts if place.startswith(f"{workdir}/")]
    pruned = "".join(f" -path {shlex.quote(place)} -prune -o" for place in lent)
    holders = "".join(
        f" -path ./{shlex.quote(str(folder))} -o" for place in lent for folder in Path(place).parents[:-1]
    )
    copy = f"""
        find . {pruned} -type d ! -perm -u+rwx -exec chmod u+rwx {{}} \\;
        find . -mindepth 1 {pruned} {holders} -prune -exec rm -rf {{}} +
        tar -xf - --no-same-owner
    """
    listing = f"""
        find . -mindepth 1 {pruned} -printf '%y%P\\0'
        find . {pruned} -name .git -prune -o -type f -printf '%P\\0' | xargs -0r sha256sum -z -- | sed -z 's/^/#/'
    """
    command = room.inside(["bash", "-eo", "pipefail", "-c", copy + listing if worked_in else listing], workdir)
    if worked_in:
        excluded = [f"--exclude={place}" for place in lent]
        pack = ["/bin/tar", "--anchored", "--no-wildcards", *excluded, "--mode=u+rwX", "-cf", "-", "."]
        pipeline = f"{shlex.join(worked_in.inside(pack, workdir))} | {shlex.join(command)}"
        command = ["/bin/bash", "-o", "pipefail", "-c", pipeline]
    timeout = scenario.spec.setup_timeout_s * room.slowness
    ended = children.run(command, env=room.env, keep=_LONGEST_OUTPUT, timeout=timeout)
    if ended.exit_code:
        raise Unreadable(f"{workdir} cannot be read: {flatten(ended.stderr, 400)}")
    found = [(entry[0], entry[1:]) for entry in ended.stdout.split("\0") if entry]
    hashes = {line[66:]: line[:64] for kind, line in found if kind == "#"}
    return [(kind, name) for kind, name in found if kind != "#"], hashes


def true_tests(scenario: Scenario, check: Check) -> dict[str, Path]:
    """The protected files, with the hidden ones on top."""
    pristine = _files(scenario.folder / "files" / scenario.spec.workdir[1:])
    is_protected = path_matcher(check.protect)
    protected = {name: path for name, path in pristine if is_protected(name) and name not in check.remove}
    return protected | dict(_files(scenario.folder / "hidden"))


def _restore(room: Territory, scenario: Scenario, check: Check, present: list[tuple[str, str]]) -> None:
    """A protected file that the agent added goes, since a new `conftest.py` can pass anything. So does bytecode."""
    workdir, originals = scenario.spec.workdir, true_tests(scenario, check)
    folders = {str(parent) for name in originals for parent in Path(name).parents}
    is_protected = path_matcher(check.protect)
    doomed = [
        name
        for kind, name in present
        if name in originals
        or name in check.remove
        or os.path.basename(name) == "__pycache__"
        or (kind != "d" and (name in folders or is_protected(name)))
    ]
    if doomed:
        room.run(["xargs", "-0", "rm", "-rf", "--"], cwd=workdir, stdin="\0".join(doomed).encode())
    room.put({f"{workdir}/{name}": path for name, path in originals.items()})


def _files(folder: Path) -> list[tuple[str, Path]]:
    listed = entries(folder) if folder.is_dir() else ()
    return [(name, path) for name, path in listed if path.is_symlink() or not path.is_dir()]


def _some(tests: Collection[str]) -> str:
    return f"{count(len(tests), 'test')} ({flatten(', '.join(sorted(tests)[:3]), 300)})"
