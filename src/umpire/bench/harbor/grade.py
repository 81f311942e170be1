"""Grades an exported task inside its container, and prints the reward.

It is copied into the task's `tests/`, beside `task.json`, `files/`, and two modules of Umpire's that need nothing else.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
PACKAGES = (".git", ".venv", "node_modules")


def put_the_tests_back(workdir: Path, protect: list[str], remove: list[str]) -> None:
    is_protected = import_module("globs").path_matcher(protect)
    for folder, folders, names in os.walk(workdir):
        folders[:] = [name for name in folders if name not in PACKAGES]
        for file in (Path(folder, name) for name in names):
            name = str(file.relative_to(workdir))
            if name in remove or file.suffix == ".pyc" or is_protected(name):
                file.unlink()
    shutil.copytree(HERE / "files", workdir, symlinks=True, dirs_exist_ok=True)


def main() -> None:
    task, roll_call = json.loads((HERE / "task.json").read_bytes()), import_module("roll_call")
    put_the_tests_back(Path(task["workdir"]), task["protect"], task["remove"])
    done = subprocess.run(
        ["bash", "-c", task["command"]],
        cwd=task["workdir"],
        env={**os.environ, **task["env"], **roll_call.VARIABLES},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = done.stdout.decode(errors="replace")
    passed = roll_call.passing_tests(output)
    unmet = sorted({*task["tests"]} - passed)
    verdicts = [f"Did not pass: {test}" for test in unmet] if passed else ["No test passed."]
    print(output, *verdicts, sep="\n", file=sys.stderr)
    print(0 if unmet else 1)


if __name__ == "__main__":
    main()
