"""How long `umpire --help` takes, as a multiple of a bare interpreter's start.

python -m benchmarks.help_time
"""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROUNDS, TARGET = 40, 15
UMPIRE = str(Path(sys.executable).with_name("umpire"))
COMMANDS = {
    "bare": [sys.executable, "-I", "-S", "-c", "pass"],
    "umpire --help": [UMPIRE, "--help"],
    "umpire run --help": [UMPIRE, "run", "--help"],
}


def seconds(argv: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    rounds = [{name: seconds(argv) for name, argv in COMMANDS.items()} for _ in range(ROUNDS)]
    medians = {name: median(timings[name] for timings in rounds) for name in COMMANDS}
    for name, taken in medians.items():
        print(f"{name}: {taken * 1000:.0f} ms, {taken / medians['bare']:.1f} x")
    sys.exit(medians["umpire --help"] / medians["bare"] > TARGET)


if __name__ == "__main__":
    main()
