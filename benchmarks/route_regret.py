"""The router's regret beside the plain streak rule's, in simulated worlds.

    python -m benchmarks.route_regret [--seeds N] [--plot docs/route-regret.svg]

Exits 1 if, in the reference worlds, the mean ratio is above 0.55 or any is above 1.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from statistics import fmean

from benchmarks.route_plot import Curves, plot
from benchmarks.route_worlds import FURTHER, REFERENCE, StreakRule, World, regret, umpire

MEAN_TARGET, WORST_TARGET = 0.55, 1.0


def measure(title: str, worlds: dict[str, World], seeds: int) -> dict[str, Curves]:
    print(f"| {title} | Streak rule | Umpire | Ratio |\n|---|--:|--:|--:|")
    measured = {}
    for name, world in worlds.items():
        rule, ours = measured[name] = regret(world, StreakRule, seeds), regret(world, umpire, seeds)
        print(f"| {name} | {rule[-1]:.1f} | {ours[-1]:.1f} | {ours[-1] / rule[-1]:.2f} |", flush=True)
    print(f"| **mean** | | | **{fmean(ratios(measured)):.2f}** |\n")
    return measured


def ratios(measured: dict[str, Curves]) -> list[float]:
    return [ours[-1] / rule[-1] for rule, ours in measured.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--plot", type=Path, help="write the reference worlds' curves to this SVG file")
    options = parser.parse_args()
    reference = measure("Reference world", REFERENCE, options.seeds)
    if options.plot:
        options.plot.write_text(plot({name: (REFERENCE[name], curves) for name, curves in reference.items()}))
    measure("Further world", FURTHER, options.seeds)
    return int(fmean(ratios(reference)) > MEAN_TARGET or max(ratios(reference)) > WORST_TARGET)


if __name__ == "__main__":
    sys.exit(main())
