"""A real Dask scheduler and two workers, on loopback. No worker can see the folder that is hidden."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.territories import until

DASK = (sys.executable, "-m", "dask")
QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask_cluster(top, hidden):
    """Its address, and each worker's process by its folder for territories."""
    with ExitStack() as stack:

        def start(*argv, **env):
            process = stack.enter_context(
                subprocess.Popen(argv, cwd=top, env=os.environ | env, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start(*DASK, "scheduler", "--port", "0", "--scheduler-file", top / "scheduler.json", *QUIET)
        address = until(lambda: address_in(top / "scheduler.json"))
        blind = ("bwrap", "--dev-bind", "/", "/", "--tmpfs", hidden, "--die-with-parent")
        workers = {}
        for folder in (top / "one", top / "two"):
            folder.mkdir()
            options = ("--nthreads", "1", "--no-nanny", *QUIET)
            workers[folder] = start(*blind, *DASK, "worker", address, *options, TMPDIR=str(folder))
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, workers


def address_in(file):
    try:
        return json.loads(file.read_text())["address"]
    except (OSError, ValueError):
        return None
