"""The time of `pick` plus `record` in one process, on a history file, as the history grows.

    python -m benchmarks.route_speed [--rounds N]

The sizes are interleaved, so that a busy machine slows them all alike. Exits 1 if a mean is above 1 ms.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import fmean, median, quantiles

from umpire.route import Router
from umpire.route.events import Observation
from umpire.route.history import MIGRATIONS, insertion
from umpire.system.database import Database

SIZES = (0, 10_000, 1_000_000)
ARMS = [f"harness{n}:model{n}" for n in range(7)]
TARGET_MS = 1.0


def fill(path: str, size: int, random: Random) -> None:
    database = Database(path, MIGRATIONS, patience=5)
    database.write(insertion(Observation(n, random.choice(ARMS), random.uniform(0.2, 1))) for n in range(size))
    database.close()


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def play(router: Router, random: Random) -> None:
    router.record(router.pick(), random.uniform(0.2, 1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5000)
    rounds, random = parser.parse_args().rounds, Random(0)
    with tempfile.TemporaryDirectory() as folder:
        openers, rebuilds = {}, {}
        for size in SIZES:
            path = os.path.join(folder, f"{size}.db")
            fill(path, size, random)
            openers[size] = partial(Router, path, ARMS, seed=0)
            rebuilds[size] = milliseconds(openers[size])
        routers = {size: opener() for size, opener in openers.items()}
        times: dict[int, list[float]] = {size: [] for size in SIZES}
        for _ in range(rounds):
            for size, router in routers.items():
                times[size].append(milliseconds(partial(play, router, random)))
        print("| Observations | Median | Mean | 99th percentile | Open | Rebuild |\n|--:|--:|--:|--:|--:|--:|")
        for size, samples in times.items():
            opening = median(milliseconds(openers[size]) for _ in range(21))
            figures = median(samples), fmean(samples), quantiles(samples, n=100)[-1], opening
            print(f"| {size:,} |", *(f"{figure:.2f} ms |" for figure in figures), f"{rebuilds[size] / 1000:.2f} s |")
    return int(max(map(fmean, times.values())) > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
