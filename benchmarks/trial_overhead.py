"""What a trial of a mined task costs beyond its agent and its check, with a small and a large dependency layer.

    python -m benchmarks.trial_overhead [--files N] [--layer-mb N] [--trials N]

It builds a repository, mines it, and times `umpire bench run` with an arm that does nothing and a check that takes no
time. A matrix of one trial is subtracted from one of many, which leaves the cost of a trial. Exits 1 if that is over
two seconds with the large layer.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_S = 2.0
CHECK = "sh tests/test_answer.sh"
TEST = 'echo "ok 1 - runs"\nif grep -q {} src/answer.py; then echo "ok 2 - {}"; else echo "not ok 2"; exit 1; fi\n'
FILES_A_MEGABYTE = 40


def make_repository(root: Path, files: int) -> None:
    for number in range(files):
        file = root / f"src/part{number % 40}/module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"VALUE_{number} = {number}\n" * 200)
    (root / "tests").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    for answer in ("first", "second"):
        (root / "src/answer.py").write_text(f"ANSWER = '{answer}'\n")
        (root / "tests/test_answer.sh").write_text(TEST.format(answer, answer))
        commit = f"git add -A && git -c user.name=dev -c user.email=dev@localhost commit -qm 'Give the {answer} answer'"
        subprocess.run(commit, shell=True, cwd=root, check=True)


def umpire(*words: str | Path) -> float:
    """Returns its seconds."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "umpire", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def seconds_a_trial(folder: Path, megabytes: int, trials: int) -> float:
    split = f"head -c {megabytes}M /dev/urandom | split -a 6 -b {1024 * 1024 // FILES_A_MEGABYTE}"
    setup, tasks = f"mkdir -p node_modules/big && cd node_modules/big && {split}", folder / f"tasks-{megabytes}"
    umpire("bench", "mine", folder / "repository", "--check", CHECK, "--setup", setup, "--out", tasks)
    run = "bench", "run", tasks, "--arm", "command:true", "--jobs", "1", "--attempts"
    one, many = umpire(*run, "1"), umpire(*run, str(trials + 1))
    return (many - one) / trials


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=300, help="in the repository")
    parser.add_argument("--layer-mb", type=int, default=500)
    parser.add_argument("--trials", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["UMPIRE_HOME"] = f"{folder}/state"
        make_repository(Path(folder, "repository"), options.files)
        small, large = (seconds_a_trial(Path(folder), size, options.trials) for size in (1, options.layer_mb))
    print(f"A trial in {options.files:,} files: {small:.2f} s with a layer of 1 MB")
    print(f"{large:.2f} s with {options.layer_mb} MB, or {large / small:.2f} times that")
    return int(large > TARGET_S)


if __name__ == "__main__":
    sys.exit(main())
