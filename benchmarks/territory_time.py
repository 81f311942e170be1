"""How long a territory takes to start, run a command, reboot and go, and each shipped scenario to be ready.

    python -m benchmarks.territory_time [--rounds N]

A start or a reboot is timed until a command has run inside. Exits 1 if the slowest of either is above a second.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from umpire.bench.build import build, layout_of
from umpire.bench.scenario import find_scenarios
from umpire.sandbox.bubblewrap import Bubblewrap

TARGET_S = 1.0
SCENARIO_ROUNDS = 3
times: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times[name].append(time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=30)
    for _ in range(parser.parse_args().rounds):
        with timed("start"):
            (territory := Bubblewrap()).boot()
            territory.listen(8080)
            assert not territory.run(["true"]).exit_code
        with timed("a command"):
            assert not territory.run(["true"]).exit_code
        with timed("reboot"):
            territory.reboot()
            assert not territory.run(["true"]).exit_code
        with timed("remove"):
            territory.close()
    for scenario in [each for each in find_scenarios([]) if not each.missing_packages()] * SCENARIO_ROUNDS:
        with Bubblewrap(layout_of(scenario)) as territory, timed(f"`{scenario.name}`, until its ports are open"):
            build(territory, scenario)
    print("| Step | Median | Slowest |\n|---|--:|--:|")
    for name, each in times.items():
        print(f"| {name} | {median(each):.2f} s | {max(each):.2f} s |")
    return int(max(times["start"] + times["reboot"]) > TARGET_S)


if __name__ == "__main__":
    sys.exit(main())
