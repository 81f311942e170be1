"""The memory of the resident and its workers after many calls, and their CPU time while idle. Linux only.

    python -m benchmarks.resident_memory [--calls N]

Each call goes through the installed command. Exits 1 if a target is missed.
"""

import argparse
import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.hook_time import calls, project
from umpire.resident.folder import Folder
from umpire.resident.launcher import install_launcher

MEGABYTES = 80
IDLE_SECONDS = 10
SAMPLE_EVERY, REPORT_EVERY = 100, 5000  # calls


def with_workers(resident: int) -> list[Path]:
    workers = Path(f"/proc/{resident}/task/{resident}/children").read_text().split()
    return [Path("/proc", str(pid)) for pid in (resident, *workers)]


def megabytes(resident: int) -> float:
    """The proportional set size, which counts a page that the processes share once."""
    kilobytes = 0
    for process in with_workers(resident):
        try:
            kilobytes += int((process / "smaps_rollup").read_text().split("\nPss:")[1].split()[0])
        except (OSError, IndexError):  # the worker has just left
            continue
    return kilobytes / 1000


def cpu_nanoseconds(resident: int) -> int:
    return sum(int((process / "schedstat").read_text().split()[0]) for process in with_workers(resident))


def measure(base: Path, number: int) -> bool:
    cases = [case for case, _ in calls(project("claude-code", base / "shop")).values()]
    resident = Folder().resident()
    if resident is None:
        sys.exit("No resident started. `umpire doctor` says why.")
    peak = 0.0
    for index, case in enumerate(itertools.islice(itertools.cycle(cases), number)):
        case.run(rest=0)
        if Folder().resident() != resident:
            sys.exit(f"The resident was replaced after {index:,} calls.")
        if index % SAMPLE_EVERY == 0:
            peak = max(peak, megabytes(resident))
        if index and index % REPORT_EVERY == 0:
            print(f"{index:,} calls: {peak:.0f} MB at most so far.", flush=True)

    time.sleep(2)  # its last deadline passes
    before = cpu_nanoseconds(resident)
    time.sleep(IDLE_SECONDS)
    idle = cpu_nanoseconds(resident) - before
    print(f"After {number:,} calls: {megabytes(resident):.0f} MB, and {peak:.0f} MB at most (target {MEGABYTES}).")
    print(f"CPU time in {IDLE_SECONDS} idle seconds: {idle} ns (target 0).")
    return peak <= MEGABYTES and not idle


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--calls", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        os.environ.update(HOME=str(base), UMPIRE_HOME=str(base / "state"))
        install_launcher()
        try:
            return 0 if measure(base, args.calls) else 1
        finally:
            Folder().stop()


if __name__ == "__main__":
    sys.exit(main())
