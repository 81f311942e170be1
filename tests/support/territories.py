"""For tests that run territories."""

import os
import time
from pathlib import Path

from tests.support.programs import missing
from umpire.evidence.trial import Trial
from umpire.sandbox import host
from umpire.system.processes import bubblewrap

REAL_KEY = "the-real-key-7f3a9c41d2"  # of no shape that the redactor knows
KEY_VARIABLE = "SCRIPTED_CREDENTIAL"  # nor is its name
SWITCH = {
    "scenario.toml": 'title = "A switch"\nworkdir = "/srv"\nstages = ["immediate"]\n[check]\ncommand = "test -e on"\n',
    "instruction.md": "Turn it on.",
    "oracle.sh": "touch on",
}


def need_territories(*scenarios):
    packages = [*host.missing(host.NEEDS), *(each for scenario in scenarios for each in scenario.missing_packages())]
    if packages or not bubblewrap.works():
        missing(", ".join(packages) or "bubblewrap")


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def processes_naming(text):
    """The ids of the processes that have this in their command line."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            found += [int(pid)] * (os.fsencode(text) in Path(f"/proc/{pid}/cmdline").read_bytes())
        except OSError:
            continue
    return found


def trials_in(folder):
    """Every try of a matrix, oldest first."""
    tries = (Trial.model_validate_json(file.read_bytes()) for file in Path(folder, "trials").glob("*.json"))
    return sorted(tries, key=lambda each: each.started_at)
