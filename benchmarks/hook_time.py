"""Whole-process hook time, as a multiple of `python -I -S -c pass` measured in the same run.

    python -m benchmarks.hook_time [--rounds N]

Each call goes through the installed command and a shell, as a harness makes it. The cases are shuffled, so that
a busy machine slows them all alike, and medians are compared. Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from umpire.guard.store.ledger import Ledger
from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.rehearsal import Rehearsal
from umpire.harnesses.installing.setup import Event, setup_for
from umpire.resident.folder import Folder
from umpire.resident.launcher import ensure_launcher, install_launcher
from umpire.system.digest import digest
from umpire.system.project import Project

STORED, FILES = 100_000, 20_000
ORDINARY, BLOCK, COLD = 0.8, 2, 10  # the targets
REST = 0.02  # seconds before each call, for what the last one left running
FILLER = "".join(
    f"def helper_{n}(items, rate=0.{n}):\n    kept = [each for each in items if each['qty'] > {n}]\n"
    f"    if not kept:\n        return None\n    return sum(each['price'] for each in kept) * rate\n\n\n"
    for n in range(85)
)
CODE = (
    FILLER
    + "def total(items):\n    subtotal = 0\n    for item in items:\n        subtotal += {}\n    return subtotal\n"
)
BUG, WRONG, OTHER = (CODE.replace("{}", f"item['price']{rest}") for rest in ("", " + item['qty']", " * len(item)"))
TEST = """import unittest

from price import total


class Price(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([{"price": 10, "qty": 2}]), 20)
"""
BARE = [sys.executable, "-I", "-S", "-c", "pass"]
CHECK = f"{sys.executable} -m unittest"


@dataclass
class Case:
    name: str
    argv: list[str]
    cwd: Path
    given: Callable[[], str] = str  # prepares a round, and returns its standard input
    denied: bool = False
    seconds: list[float] = field(default_factory=list)
    env: dict[str, str] | None = None
    tidy: Callable[[], object] = str  # runs after each round

    def run(self, rest: float = REST) -> None:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as reply:
            given.write(self.given().encode())
            given.seek(0)
            time.sleep(rest)
            started = time.perf_counter()
            subprocess.run(self.argv, cwd=self.cwd, env=self.env, stdin=given, stdout=reply, check=True)
            self.seconds.append(time.perf_counter() - started)
            self.tidy()
            reply.seek(0)
            if (b"Umpire blocked" in reply.read()) != self.denied:
                sys.exit(f"{self.name}: the hook gave the wrong answer")

    @property
    def median(self) -> float:
        return statistics.median(self.seconds[2:])

    @property
    def p95(self) -> float:
        return statistics.quantiles(self.seconds[2:], n=20, method="inclusive")[-1]


def against_target(value: float, most: float) -> str:
    return f"{value:.2f} (missed)" if value > most else f"{value:.2f}"


def project(harness: str, root: Path, files: int = 0) -> Rehearsal:
    """A 600-line module with one dead end in it."""
    setup = setup_for(harness, root)
    setup.install()
    play = Rehearsal(setup, root, {"price.py": BUG, "other.py": FILLER, "test_price.py": TEST})
    for number in range(files):
        path = root / "vendor" / f"package_{number // 100}" / f"module_{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"VALUE = {number}\n")
    if files:
        time.sleep(1.1)  # or git would hash every file again, at each status
    git = "git -c user.name=b -c user.email=b@example.com -c gc.auto=0"
    subprocess.run(f"git add -A && {git} commit -qm all", shell=True, cwd=root, check=True)
    play.run(CHECK)
    play.write("price.py", WRONG)
    play.run(CHECK)
    play.write("price.py", BUG)
    return play


def fill(root: Path) -> None:
    """Older dead ends on 2,000 files, a hundredth of them on the very file that is edited."""
    with Ledger(Project(str(root)), patience=60) as ledger:
        (attempt,) = ledger.live(1)
        part, latest = attempt.parts[0], attempt.at
        for number in range(STORED):
            attempt.id = attempt.change = attempt.signature = digest(number, size=6)
            attempt.at, attempt.solved_at = latest - 60 * (number + 1), latest
            part.path = "price.py" if number % 100 == 0 else f"vendor/module_{number % 2000}.py"
            part.place = f"helper_{number % 85}"
            part.after[part.added[0].at] = attempt.id
            preview = attempt.previews.popitem()[1]
            attempt.previews[part.path] = preview
            ledger.put_attempt(attempt)
            if number % 5000 == 0:
                ledger.commit()
        ledger.commit()


def hook_case(name: str, play: Rehearsal, event: Callable[[], Event], *, denied: bool = False) -> Case:
    command = play.setup.command_for(event())
    assert command
    conversation = {"cwd": str(play.root), "session_id": play.session}
    return Case(name, ["sh", "-c", command], play.root, lambda: json.dumps(conversation | event().payload), denied)


def calls(play: Rehearsal) -> dict[str, tuple[Case, float]]:
    """Each kind of call, with its target."""
    setup, root = play.setup, play.root

    def after_a_script() -> Event:
        setup.shell_event("python3 script.py", None)  # a new call, which cannot pass for a second delivery
        return setup.shell_event("python3 script.py", (0, "done"))

    events: dict[str, tuple[Callable[[], Event], float]] = {
        "edit": (lambda: setup.write_event(root / "other.py", FILLER + "X = 1\n"), ORDINARY),
        "before `ls -l`": (lambda: setup.shell_event("ls -l", None), ORDINARY),
        "before a script": (lambda: setup.shell_event("python3 script.py", None), ORDINARY),
        "after a script": (after_a_script, ORDINARY),
        "before a check": (lambda: setup.shell_event("pytest -q", None), ORDINARY),
        "edit to a file with a dead end": (lambda: setup.write_event(root / "price.py", OTHER), BLOCK),  # it is parsed
        "block": (lambda: setup.write_event(root / "price.py", WRONG), BLOCK),
    }
    return {
        name: (hook_case(name, play, event, denied=name == "block"), most) for name, (event, most) in events.items()
    }


def cold_calls(play: Rehearsal, base: Path) -> list[Case]:
    """An edit with no resident: one that must start it, and one with `resident = false`."""
    cases = []
    for name, settings in (("first call", ""), ("resident = false", "resident = false\n")):
        home = base / f"state-{len(cases)}"
        case = replace(calls(play)["edit"][0], name=name, env=os.environ | {"UMPIRE_HOME": str(home)})
        ensure_launcher(case.env)
        (home / "config.toml").write_text(settings)
        case.tidy = Folder(str(home / "hook")).stop
        cases.append(case)
    return cases


def recording(play: Rehearsal) -> Case:
    """Each round records a new failed attempt."""
    output, rounds = play.run(CHECK)[2], iter(range(10**6))

    def event() -> Event:
        (play.root / "price.py").write_text(CODE.replace("{}", f"item['price'] + {next(rounds)}"))
        play.fire(play.setup.shell_event(CHECK, None))
        return play.setup.shell_event(CHECK, (1, output))

    return hook_case("recording", play, event)


def turn_end(play: Rehearsal) -> Case:
    """Each round ends a turn that has edited a file while a test is red."""
    rounds = iter(range(10**6))

    def event() -> Event:
        number = next(rounds)
        play.write("other.py", f"{FILLER}X = {number}\n")
        return Event("Stop", "", {"hook_event_name": "Stop", "last_assistant_message": f"Done with step {number}."})

    return hook_case("turn's end", play, event)


def run_all(cases: list[Case], rounds: int) -> None:
    rng = random.Random(0)
    for _ in range(rounds + 2):  # two to warm up
        for case in rng.sample(cases, len(cases)):
            case.run()


def compare_harnesses(base: Path, rounds: int) -> bool:
    table = {name: calls(project(name, base / name)) for name in REGISTRY if name != "claude-code"}
    bare = Case("bare", BARE, base)
    run_all([bare, *(case for row in table.values() for case, _ in row.values())], rounds)
    print("\n| Call, times bare | " + " | ".join(table) + " |\n" + "|---" * (len(table) + 1) + "|")
    held = True
    for call, (_, most) in next(iter(table.values())).items():
        ratios = [row[call][0].median / bare.median for row in table.values()]
        held &= max(ratios) <= most
        print(f"| {call} | " + " | ".join(against_target(ratio, most) for ratio in ratios) + " |")
    return held


def measure(harness: str, base: Path, rounds: int) -> bool:
    empty, full = project(harness, base / "empty"), project(harness, base / "full")
    fill(full.root)
    large = project(harness, base / "large", FILES)
    small_calls, full_calls = calls(empty), calls(full)
    bare = Case("bare", BARE, base)
    status = Case("status", ["git", "status"], large.root)
    records = [recording(project(harness, base / "small")), recording(large)]
    hooks = [case for name in small_calls for case, _ in (small_calls[name], full_calls[name])] + records
    ending = turn_end(large)
    cold = cold_calls(project(harness, base / "cold"), base)
    run_all([bare, status, *hooks, ending, *cold], rounds)

    held = True

    def judged(value: float, most: float) -> str:
        nonlocal held
        held &= value <= most
        return against_target(value, most)

    def times_bare(case: Case, most: float) -> str:
        return f"{judged(case.median / bare.median, most)} | {case.p95 / bare.median:.2f}"

    print(f"\n{harness}: a bare interpreter takes {bare.median * 1000:.1f} ms; medians of {rounds} rounds\n")
    print(f"| Call | Target | Median | p95 | With {STORED:,} attempts, times as long (target 1.10) |")
    print("|---|---|---|---|---|")
    for name, (case, most) in small_calls.items():
        growth = full_calls[name][0].median / case.median
        print(f"| {name} | {most} | {times_bare(case, most)} | {judged(growth, 1.1)} |")
    for case in cold:
        print(f"| {case.name} | {COLD} | {times_bare(case, COLD)} | |")
    ordinary = small_calls["after a script"][0].median
    print(f"\nRecording a failed attempt: {records[0].median / bare.median:.2f} times bare in a small repository.")
    print(
        f"With {FILES:,} files, in units of `git status` ({status.median * 1000:.0f} ms; target 2): "
        f"{judged((records[1].median - records[0].median) / status.median, 2)} on top of that, and "
        f"{judged((records[1].median - ordinary) / status.median, 2)} on top of an ordinary call."
    )
    extra = judged((ending.median - ordinary) / status.median, 2)
    print(f"The end of a turn, in the same units: {extra} on top of an ordinary call.")
    return held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        os.environ.update(HOME=str(base), UMPIRE_HOME=str(base / "state"))
        install_launcher()
        try:
            results = measure("claude-code", base, args.rounds), compare_harnesses(base, args.rounds)
        finally:
            Folder().stop()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
