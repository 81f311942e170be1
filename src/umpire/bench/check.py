"""Verifies code with a command. That runs the agent's work, so it gets a new territory, with the tests put back."""

from __future__ import annotations

import os
import threading
from pathlib import Path

from umpire.agent.globs import path_matches
from umpire.bench.build import build
from umpire.bench.scenario import Check, Scenario
from umpire.bench.verifier import Finding, VerifierError
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.territory import Layout, Territory, last_words
from umpire.sandbox.trees import entries
from umpire.system.processes import children
from umpire.system.processes.interrupts import Interrupted

NOT_FOUND = 127
_WORK = "/opt/umpire/work"
_LONGEST_LISTING = 256 * 1024 * 1024


def run_check(
    worked_in: Territory, scenario: Scenario, check: Check, layout: Layout, stage: str, stop: threading.Event | None
) -> Finding | None:
    workdir = scenario.spec.workdir
    with Bubblewrap(layout | Layout({_WORK: worked_in.disk})) as room:
        build(room, scenario, stop)
        copy = (
            f"chmod -R u+rwX {workdir}; rm -rf {workdir}; cp -aT {_WORK}{workdir}/ {workdir}; chmod -R u+rwX {workdir}"
        )
        if (copied := room.shell(copy, timeout=scenario.spec.setup_timeout_s)).exit_code:
            return Finding("not_repaired", f"{workdir} cannot be read: {last_words(copied)}")
        _restore(room, scenario, check)
        ended = room.run(["bash", "-c", check.command], cwd=workdir, timeout=check.timeout_s, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    if ended.exit_code == NOT_FOUND and stage in ("healthy", "broken"):
        raise VerifierError(f"the check cannot run: {last_words(ended)}. Name its program under `tools` or `needs`")
    return Finding("not_repaired", f"the check failed: {last_words(ended)}") if ended.exit_code else None


def _restore(room: Territory, scenario: Scenario, check: Check) -> None:
    """A protected file that the agent added goes, since a new `conftest.py` can pass anything. So does bytecode."""
    workdir, hidden = scenario.spec.workdir, scenario.folder / "hidden"
    pristine = scenario.folder / "files" / workdir[1:]
    originals = {name: path for name, path in _files(pristine) if _is_protected(name, check)} | dict(_files(hidden))
    listing = children.run(
        room.inside(["find", ".", "-mindepth", "1", "-printf", r"%y%P\0"], workdir), env=room.env, keep=_LONGEST_LISTING
    )
    folders = {str(parent) for name in originals for parent in Path(name).parents}
    doomed = [
        name
        for kind, name in ((each[0], each[1:]) for each in listing.stdout.split("\0") if each)
        if name in originals
        or os.path.basename(name) == "__pycache__"
        or (kind != "d" and (name in folders or _is_protected(name, check)))
    ]
    if doomed:
        room.run(["xargs", "-0", "rm", "-rf", "--"], cwd=workdir, stdin="\0".join(doomed).encode())
    room.put({f"{workdir}/{name}": path for name, path in originals.items()})


def _files(folder: Path) -> list[tuple[str, Path]]:
    listed = entries(folder) if folder.is_dir() else ()
    return [(name, path) for name, path in listed if path.is_symlink() or not path.is_dir()]


def _is_protected(name: str, check: Check) -> bool:
    return any(path_matches(pattern, name) for pattern in check.protect)
