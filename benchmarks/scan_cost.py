"""The memory of `umpire scan` as the number of files grows, and on one 200 MB transcript.

`benchmarks.conversations` measures its CPU time, on real conversations.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.recordings import CHECK, GREEN, Claude

FEW, MANY = 200, 2000
LARGE_BYTES = 200 * 10**6
MODULE = "".join(f"def step_{number}(value):\n    return value + {number}\n\n\n" for number in range(300))


@dataclass
class Scan:
    document: dict
    cpu: float  # of all its processes
    wall: float
    megabytes: float  # of its largest process


def scan(path):
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([sys.executable, "-m", "umpire", "scan", "--json", path], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        process.returncode = status
        output.seek(0)
        return Scan(json.load(output), usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def json_seconds(folder):
    """The best of three passes over the same lines, with reading left out."""
    passes = [0.0] * 3
    for path in folder.iterdir():
        lines = path.read_bytes().splitlines()
        for number in range(len(passes)):
            started = time.process_time()
            for line in lines:
                with suppress(ValueError):
                    json.loads(line)
            passes[number] += time.process_time() - started
    return min(passes)


def write_conversation(path, id, size):
    """Rounds of reading, a fix that fails, and one that passes."""
    claude = Claude({"calc.py": MODULE + "def add(a, b):\n    return a + b + 0\n"}, id=id)
    with path.open("w") as file:
        round = 0
        while file.tell() < size:
            for _ in range(5):
                claude.run("git log -p -3", MODULE)
            claude.edit("calc.py", f"a + b + {round}\n", f"a * b + {round}\n")
            claude.fail(f"{6 + round} != 5", test=f"test_{id}")
            round += 1
            claude.edit("calc.py", f"a * b + {round - 1}\n", f"a + b + {round}\n")
            claude.run(CHECK, GREEN)
            file.writelines(json.dumps(row) + "\n" for row in claude.rows)
            claude.rows.clear()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, large = Path(scratch, "many"), Path(scratch, "large.jsonl")
        folder.mkdir()
        peaks = []
        for first, last in (0, FEW), (FEW, MANY):
            for number in range(first, last):
                write_conversation(folder / f"{number}.jsonl", str(number), 1)
            peaks.append(scan(folder).megabytes)
        print(f"{FEW} files: {peaks[0]:.0f} MB. {MANY} files: {peaks[1] / peaks[0]:.2f} x that.")
        write_conversation(large, "large", LARGE_BYTES)
        run = scan(large)
        summary = run.document["summary"]
        print(f"200 MB, {summary['edits']} edits, {summary['checks']}: {run.wall:.0f} s, {run.megabytes:.0f} MB.")
    return 0 if peaks[1] <= 1.1 * peaks[0] else 1


if __name__ == "__main__":
    sys.exit(main())
