import subprocess
import sys

from tests.support.programs import REPOSITORY


def test_a_slice_of_the_precision_benchmark():
    argv = [sys.executable, "-m", "benchmarks.precision", "--only", "Python", "--files", "6", "-v"]
    done = subprocess.run(argv, cwd=REPOSITORY, capture_output=True, text=True)
    assert "| Python | 6 |" in done.stdout and "Caught 100.00% of repeats, with 0 false blocks" in done.stdout, (
        done.stdout
    )
