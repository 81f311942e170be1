"""Umpire's own time for each of many tasks, in a repository of 2,000 files, with arms and a check that take no time.

    python -m benchmarks.run_tasks [--tasks N] [--jobs N]

The time of a task is the wall time between two tasks' ends. Exits 1 if it is a second or more, or if the last quarter
of the tasks takes over 1.25 times as long as the first.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 2000
TARGET_S, MOST_GROWTH = 1.0, 1.25
ARM = 'command:sh -c "touch $(head -1); echo Done."'


def make_project(root: Path, env: dict[str, str]) -> None:
    for number in range(FILES):
        file = root / f"package{number % 50}" / f"module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"def function{n}(value):\n    return value + {number}\n\n\n" for n in range(60)))
    script = "git init -q && git add -A && git -c user.name=dev -c user.email=dev@example.com commit -qm start"
    subprocess.run(script, shell=True, cwd=root, env=env, check=True)


def children_s_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root, file = Path(folder, "project"), Path(folder, "tasks.jsonl")
        env = {"PATH": os.environ["PATH"], "HOME": folder}
        make_project(root, env)
        tasks = ({"prompt": f"done{n}.txt", "check": f"test -f done{n}.txt"} for n in range(options.tasks))
        file.write_text("\n".join(map(json.dumps, tasks)))
        argv = [sys.executable, "-m", "umpire", "run", "--tasks", str(file), "--jobs", str(options.jobs), "--arm", ARM]
        cpu, ends = children_s_cpu(), [time.monotonic()]
        with subprocess.Popen(argv, cwd=root, env=env, stderr=subprocess.PIPE, text=True) as process:
            ends += [time.monotonic() for line in process.stderr or () if line.startswith("verified ")]
        cpu = children_s_cpu() - cpu
    if len(ends) - 1 != options.tasks:
        sys.exit(f"Only {len(ends) - 1} of {options.tasks} tasks were verified.")
    quarter = options.tasks // 4
    quarters = [(ends[(n + 1) * quarter] - ends[n * quarter]) / quarter for n in range(4)]
    per_task = (ends[-1] - ends[0]) / options.tasks
    growth = quarters[-1] / quarters[0]
    print(f"{per_task:.2f} s a task ({cpu / options.tasks:.2f} s of CPU); target under {TARGET_S:g} s")
    print(f"By quarter: {', '.join(f'{seconds:.2f}' for seconds in quarters)} s; last to first {growth:.2f}")
    return int(per_task >= TARGET_S or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
