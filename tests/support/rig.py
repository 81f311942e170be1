"""Runs a real harness against the scripted model, cut off from everything else.

Harnesses phone home, so one only ever runs in a new network namespace that has loopback alone, with an empty
environment, a scratch home folder and a dummy key. A process namespace ends whatever it leaves running.
"""

import functools
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.files import write_tree
from tests.support.model import Model
from tests.support.programs import REPOSITORY, missing, need

PORT = 8765  # always free, as each run has a network of its own
MODEL_URL = f"http://127.0.0.1:{PORT}"
DUMMY_KEY = "dummy"
PROMPT = "Fix the failing test."
_GIT_CONFIG = "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@dataclass
class Run:
    exit_code: int | None  # None if it ran out of time
    stdout: str
    stderr: str
    requests: list  # of `model.Request`, in order

    def told(self, text, route=None):
        """Whether the text reached the model: the main agent's, or the one on a route."""
        return any(text in request.text for request in self.requests if request.route == route)


def run(argv, *, cwd, steps=(), routes=None, env=None, home=None, settings=None, timeout=90):
    """`steps` and `routes` are the model's script. Give a scratch `home` to prepare it, or to keep it between runs.

    `settings` are files for the home folder, unless it has them. The PATH holds this Python's folder, and so
    `umpire`, and the system's programs.
    """
    isolate = _isolation()
    with tempfile.TemporaryDirectory(prefix="rig-") as scratch:
        home, temporary, exchange = Path(home or f"{scratch}/home"), Path(scratch, "tmp"), Path(scratch, "exchange")
        for folder in home, temporary:
            folder.mkdir(exist_ok=True)
        files = {".gitconfig": _GIT_CONFIG, **(settings or {})}
        write_tree(home, {name: text for name, text in files.items() if not (home / name).exists()})
        path = f"{Path(sys.executable).parent}:{_SYSTEM_PATH}"
        env = {"PATH": path, "HOME": str(home), "TMPDIR": str(temporary), "LANG": "C.UTF-8", **(env or {})}
        exchange.write_bytes(pickle.dumps(([*map(str, argv)], str(cwd), env, list(steps), routes, timeout)))
        entry = f"from tests.support.rig import _inside; _inside({str(exchange)!r})"
        subprocess.run(
            [*isolate, sys.executable, "-c", entry],
            cwd=REPOSITORY,
            env={"PATH": path},
            timeout=timeout + 30,
            check=True,
        )
        return pickle.loads(exchange.read_bytes())


@functools.cache
def _isolation():
    """The words that put a command into new namespaces, with loopback up."""
    ip = shutil.which("ip", path="/usr/sbin:/sbin") or need("ip")
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    namespaces = [need("unshare"), *user, "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
    words = [*namespaces, "/bin/sh", "-c", '"$0" link set lo up && exec "$@"', ip]
    probe = subprocess.run([*words, need("true")], env={}, capture_output=True, text=True)
    if probe.returncode:
        missing(f"network and process namespaces ({probe.stderr.strip()})")
    return words


def _inside(exchange):
    """The namespace's first process. When it returns, the kernel ends all the others."""
    if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        sys.exit(f"refusing to run with the network interfaces {interfaces}")
    argv, cwd, env, steps, routes, timeout = pickle.loads(Path(exchange).read_bytes())
    # Files, not pipes: a process left in the background would hold a pipe open.
    with Model(steps, routes, PORT) as model, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            code = subprocess.run(argv, cwd=cwd, env=env, timeout=timeout, **streams).returncode
        except subprocess.TimeoutExpired:
            code = None
        Path(exchange).write_bytes(pickle.dumps(Run(code, _written(out), _written(err), model.requests)))


def _written(file):
    file.seek(0)
    return file.read().decode(errors="replace")
