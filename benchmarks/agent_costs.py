"""What `umpire agent` itself costs, against a scripted model on loopback.

    python -m benchmarks.agent_costs [--rounds N]

Each figure is of the whole command. Exits 1 if Ctrl-C takes half a second, or a gigabyte of output adds 50 MB.
"""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.support.model import Call, HttpError, Model

PROVIDERS = ("anthropic", "openai", "chat")
CANCEL_TARGET_S, MEMORY_TARGET_MB = 0.5, 50
TURNS = 50


@contextmanager
def agent(provider: str, steps: list[object]) -> Iterator[subprocess.Popen[str]]:
    with tempfile.TemporaryDirectory() as scratch, Model(steps) as model:
        work = Path(scratch, "work")
        work.mkdir()
        (work / "notes.txt").write_text("a line of notes\n" * 200)
        url = model.url if provider == "anthropic" else f"{model.url}/v1"
        argv = [sys.executable, "-m", "umpire", "agent", "-p", "Go.", "--progress", "--permission-mode", "bypass"]
        with subprocess.Popen(
            [*argv, "--model", f"{provider}:scripted", "--base-url", url],
            cwd=work,
            env={"PATH": os.environ["PATH"], "HOME": scratch},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            yield process


def run(provider: str, steps: list[object]) -> tuple[float, float]:
    """Seconds, and the peak resident megabytes of the largest process."""
    with agent(provider, steps) as process:
        start = time.perf_counter()
        assert process.stderr
        progress = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and "failed" not in progress, progress
        return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def cancel(provider: str) -> float:
    with agent(provider, [HttpError(429, headers={"Retry-After": "30"})]) as process:
        assert process.stderr and any(line.startswith("Retrying") for line in process.stderr)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 17
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = range(parser.parse_args().rounds)
    print("| Provider | One reply | Each further turn | Slowest Ctrl-C | Memory | Added by 1 GB of output |")
    print("|---|---|---|---|---|---|")
    is_met = True
    for provider in PROVIDERS:
        seconds, megabytes = map(median, zip(*(run(provider, ["Done."]) for _ in rounds), strict=True))
        longer = median(run(provider, [Call("Read", {"file_path": "notes.txt"})] * TURNS)[0] for _ in rounds)
        slowest = max(cancel(provider) for _ in rounds)
        added = run(provider, [Call("Bash", {"command": "yes 'a line of output' | head -c 1000000000"})])[1] - megabytes
        is_met &= slowest < CANCEL_TARGET_S and added < MEMORY_TARGET_MB
        turn_ms = (longer - seconds) / TURNS * 1000
        times = f"{seconds:.1f} s | {turn_ms:.0f} ms | {slowest:.2f} s"
        print(f"| {provider} | {times} | {megabytes:.0f} MB | {added:.0f} MB |")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
