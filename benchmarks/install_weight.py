"""What a new user waits for, against an earlier commit in the same run. It needs a package index.

    python -m benchmarks.install_weight [--against COMMIT] [--rounds N]

Both versions are fresh clones, so uncommitted changes are not measured. Exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.model import Model
from tests.support.programs import REPOSITORY

WITH_THE_SDKS = "2232bf5"
PROVIDERS = ("anthropic", "openai", "chat")
REPLY_TARGET, DEMO_TARGET, SIZE_TARGET_MB = 1 / 3, 1 / 2, 150


def seconds(*argv: str | Path, cwd: Path, env: dict[str, str] | None = None) -> float:
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{argv} failed:\n{done.stderr}")
    return time.perf_counter() - started


class Version:
    def __init__(self, commit: str, folder: Path) -> None:
        self.folder, self.clone, self.venv = folder, folder / "clone", folder / "venv"
        folder.mkdir()
        commit = subprocess.check_output(["git", "rev-parse", commit], cwd=REPOSITORY, text=True).strip()
        seconds("git", "clone", REPOSITORY, self.clone, cwd=folder)
        seconds("git", "checkout", commit, cwd=self.clone)
        self._url = f"git+{self.clone.as_uri()}@{commit}"

    def install(self) -> float:
        """Megabytes on disk, with pip itself and the compiled modules."""
        seconds(sys.executable, "-m", "venv", self.venv, cwd=self.folder)
        seconds(self.venv / "bin/pip", "install", "--constraint", "constraints.txt", self._url, cwd=self.clone)
        return int(subprocess.check_output(["du", "-sk", self.venv]).split()[0]) * 1024 / 1e6

    def demo(self) -> float:
        return seconds("make", "demo", f"PYTHON={sys.executable}", cwd=self.clone)

    def reply(self, provider: str) -> float:
        with tempfile.TemporaryDirectory() as scratch, Model(["Done."]) as model:
            work = Path(scratch, "work")
            work.mkdir()
            url = model.url if provider == "anthropic" else f"{model.url}/v1"
            argv = ["agent", "-p", "Go.", "--model", f"{provider}:scripted", "--base-url", url]
            return seconds(self.venv / "bin/umpire", *argv, cwd=work, env={"PATH": os.environ["PATH"], "HOME": scratch})


def show(name: str, then: float, now: float) -> float:
    print(f"| {name} | {then:.2f} | {now:.2f} | {now / then:.2f} |", flush=True)
    return now / then


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default=WITH_THE_SDKS)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    print(f"| | {options.against} | HEAD | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        then, now = Version(options.against, Path(scratch, "then")), Version("HEAD", Path(scratch, "now"))
        size = now.install()
        show("An install, MB", then.install(), size)
        ratios = {}
        for provider in PROVIDERS:
            pairs = [(then.reply(provider), now.reply(provider)) for _ in range(options.rounds)]
            ratios[provider] = show(f"One reply from `{provider}`, s", *map(median, zip(*pairs, strict=True)))
        demo = show("`make demo` in a fresh clone, s", then.demo(), now.demo())
    sys.exit(size >= SIZE_TARGET_MB or ratios["anthropic"] > REPLY_TARGET or demo >= DEMO_TARGET)


if __name__ == "__main__":
    main()
