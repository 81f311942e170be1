"""Checks that this host can run territories, by running one."""

from __future__ import annotations

import importlib.util
import os
import time

from umpire.bench.scenario import find_scenarios
from umpire.sandbox import scratch
from umpire.sandbox.backends import Backend
from umpire.sandbox.kinds import TerritoryKind
from umpire.sandbox.territory import SERVICES, TerritoryError, last_words
from umpire.sandbox.vm.qemu import KVM, has_kvm
from umpire.system.errors import UmpireError
from umpire.system.findings import OK, PROBLEM, WARNING, Finding
from umpire.system.text import count

_SERVICE = b"#!/bin/sh\necho up > /run/probe\nexec sleep infinity\n"
_PROOF = """
for _ in $(seq 100); do [ -e /run/probe ] || sleep 0.05; done
[ -e /run/probe ] || { echo "a service did not start; is TMPDIR mounted noexec?"; exit 1; }
"""


def examine(kind: TerritoryKind | None) -> list[Finding]:
    try:
        backend = Backend.named(kind)
        backend.require()
        swept = scratch.sweep()
        seconds = _try_a_territory(backend)
    except UmpireError as error:
        return [Finding("territory", PROBLEM, str(error))]
    findings = [Finding("territory", OK, f"One started, ran a service and rebooted in {seconds:.1f} s.")]
    if backend.image:
        findings.append(Finding("image", OK, f"Its SHA-256 is {backend.image}."))
    if backend.image and not has_kvm():
        findings.append(Finding("kvm", WARNING, f"{KVM} cannot be used, so machines are emulated, which is slow."))
    if swept:
        findings.append(Finding("disks", OK, f"Removed {count(swept, 'folder')} that a killed run had left."))
    if os.geteuid() == 0:
        findings.append(Finding("user", WARNING, "You are root. An agent is better contained under an ordinary user."))
    for scenario in find_scenarios([]):
        if not scenario.runs_on(backend):
            findings.append(Finding(scenario.name, OK, "It runs only with `--territory qemu`."))
        elif packages := scenario.missing_packages(backend):
            findings.append(Finding(scenario.name, WARNING, f"It cannot run yet. {backend.install_step(packages)}"))
        else:
            findings.append(Finding(scenario.name, OK, "Its programs are installed."))
    has_dask = importlib.util.find_spec("distributed")
    said = "Dask is installed." if has_dask else "Dask is not installed. Only --cluster needs it."
    return [*findings, Finding("cluster", OK, said)]


def _try_a_territory(backend: Backend) -> float:
    started = time.monotonic()
    with backend.territory() as territory:
        territory.boot()
        territory.put({f"{SERVICES}/probe/run": _SERVICE})
        territory.sync()
        territory.reboot()
        ended = territory.shell(_PROOF)
        if ended.exit_code:
            raise TerritoryError(f"A territory does not work here: {last_words(ended)}")
        territory.listen(8080)
    return time.monotonic() - started
