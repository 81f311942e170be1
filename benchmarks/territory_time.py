"""How long a territory takes to start, run a command, reboot and go, and each shipped scenario to be ready.

    python -m benchmarks.territory_time [--rounds N] [--territory qemu]

A start or a reboot is timed until a command has run inside. The targets are multiples of the time to start Python,
and it exits 1 if the median of either is above its target.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from umpire.bench.build import build, layout_of
from umpire.bench.scenario import find_scenarios
from umpire.sandbox.backends import Backend
from umpire.sandbox.kinds import TerritoryKind
from umpire.sandbox.scratch import Scratch

TARGETS = {TerritoryKind.BUBBLEWRAP: 25, TerritoryKind.QEMU: 800}
times: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times[name].append(time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--territory", type=TerritoryKind, default=TerritoryKind.BUBBLEWRAP)
    options = parser.parse_args()
    backend = Backend.named(options.territory)
    for _ in range(options.rounds):
        with timed("starting Python"):
            subprocess.run([sys.executable, "-c", "pass"], check=True)
        with timed("start"):
            territory = backend.territory()
            territory.boot()
            territory.listen(8080)
            assert not territory.run(["true"]).exit_code
        with timed("a command"):
            assert not territory.run(["true"]).exit_code
        with timed("reboot"):
            territory.reboot()
            assert not territory.run(["true"]).exit_code
        with timed("remove"):
            territory.close()
    for scenario in find_scenarios([]):
        if scenario.runs_on(backend) and not scenario.missing_packages(backend):
            with Scratch("variant") as scratch:
                drawn = scenario.drawn(scenario.variant("1", 1), scratch.path)
                with backend.territory(layout_of(drawn)) as territory, timed("a scenario, until its ports are open"):
                    build(territory, drawn)
    print("| Step | Median | Slowest |\n|---|--:|--:|")
    for name, seconds in times.items():
        print(f"| {name} | {median(seconds):.2f} s | {max(seconds):.2f} s |")
    ratio = max(median(times["start"]), median(times["reboot"])) / median(times["starting Python"])
    print(f"A start or a reboot takes {ratio:.0f} starts of Python. The target is {TARGETS[options.territory]}.")
    return int(ratio > TARGETS[options.territory])


if __name__ == "__main__":
    sys.exit(main())
