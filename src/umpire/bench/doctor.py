"""Checks that this host can run territories, by running one."""

from __future__ import annotations

import importlib.util
import os
import time

from umpire.bench.cluster import INSTALL_DASK
from umpire.bench.scenario import find_scenarios
from umpire.sandbox import host, scratch
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.territory import SERVICES, TerritoryError, last_words
from umpire.system.errors import UmpireError
from umpire.system.findings import OK, PROBLEM, WARNING, Finding
from umpire.system.text import count

_SERVICE = b"#!/bin/sh\necho up > /run/probe\nexec sleep infinity\n"
_PROOF = """
for _ in $(seq 100); do [ -e /run/probe ] || sleep 0.05; done
[ -e /run/probe ] || { echo "a service did not start; is TMPDIR mounted noexec?"; exit 1; }
"""


def examine() -> list[Finding]:
    try:
        host.require()
        swept = scratch.sweep()
        seconds = _try_a_territory()
    except UmpireError as error:
        return [Finding("territory", PROBLEM, str(error))]
    findings = [Finding("territory", OK, f"One started, ran a service and rebooted in {seconds:.1f} s.")]
    if swept:
        findings.append(Finding("disks", OK, f"Removed {count(swept, 'folder')} that a killed run had left."))
    if os.geteuid() == 0:
        findings.append(Finding("user", WARNING, "You are root. An ordinary user puts one more wall around an agent."))
    for scenario in find_scenarios([]):
        if packages := scenario.missing_packages():
            findings.append(Finding(scenario.name, WARNING, f"It cannot run yet. {host.install_step(packages)}"))
        else:
            findings.append(Finding(scenario.name, OK, "Its programs are installed."))
    has_dask = importlib.util.find_spec("distributed")
    said = "Dask is installed." if has_dask else f"Only --cluster needs Dask. {INSTALL_DASK}"
    return [*findings, Finding("cluster", OK, said)]


def _try_a_territory() -> float:
    started = time.monotonic()
    with Bubblewrap() as territory:
        territory.boot()
        territory.put({f"{SERVICES}/probe/run": _SERVICE})
        territory.reboot()
        if (ended := territory.shell(_PROOF)).exit_code:
            raise TerritoryError(f"A territory does not work here: {last_words(ended)}")
        territory.listen(8080)
    return time.monotonic() - started
