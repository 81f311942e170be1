"""Starts the programs that keep a territory going, and waits until each says that it is ready."""

import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from umpire.sandbox.territory import SERVICES, TerritoryError, last_words
from umpire.system.processes.children import Process

_READY = "listening"
_IDLE = f"echo; echo {_READY}; exec sleep infinity"
_SUPERVISE = f"""mkdir -p {SERVICES} || exit
[ -n "$(command -v runsvdir; ls {SERVICES})" ] || {{ {_IDLE}; }}
(
    for _ in $(seq 200); do
        sv status {SERVICES}/*/ 2>&1 | grep -v '[*]' | grep -qE '^(fail|warning):' || break
        sleep 0.01
    done
    echo; echo {_READY}
) &
exec runsvdir -P {SERVICES}"""
_KEPT_OUTPUT = 64 * 1024


def init_script(services: bool) -> str:
    """The `sh` script of a territory's first process. The territory is up for as long as it runs."""
    return _SUPERVISE if services else _IDLE


def script(name: str, *arguments: str) -> list[str]:
    """The command for one of this package's scripts."""
    return [sys.executable, "-I", "-S", str(Path(__file__).parent / name), *arguments]


def start(
    trouble: str, argv: Sequence[str], env: Mapping[str, str], *, cwd: Path = Path("/"), seconds: float = 30
) -> Process:
    """Raises TerritoryError, which begins with `trouble`, if the program ends or stays silent."""
    ready = threading.Event()
    deadline = time.monotonic() + seconds

    def on_line(line: str) -> None:
        if line == _READY:
            ready.set()

    with ExitStack() as stack:
        process = stack.enter_context(Process(argv, cwd=cwd, env=env, merge=True, keep=_KEPT_OUTPUT, on_line=on_line))
        while not ready.wait(0.02):
            if process.exit_code is not None or time.monotonic() > deadline:
                ended = process.wait(timeout=0)
                reasons = [line for line in ended.stdout.splitlines() if line.startswith(("bwrap:", "OSError:"))]
                raise TerritoryError(f"{trouble}: {reasons[-1] if reasons else last_words(ended)}")
        stack.pop_all()
    return process
