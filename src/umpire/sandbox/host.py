"""What territories need from the host, and how to get what is missing."""

from __future__ import annotations

import glob
import os
import platform
import shutil
from collections.abc import Mapping

from umpire.sandbox.territory import SYSTEM_PATH
from umpire.system.errors import UmpireError
from umpire.system.processes import bubblewrap as probe

NEEDS = {"runsvdir": "runit", "sv": "runit", "bash": "bash", "tar": "tar"}  # each program, and its Debian package
MACHINE_NEEDS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "mke2fs": "e2fsprogs",
    "ip": "iproute2",
    "flock": "util-linux",
}
TUN = "/dev/net/tun"
NAMESPACES_FIX = (
    "Allow user namespaces: on Ubuntu, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; "
    "on Debian, `sudo sysctl kernel.unprivileged_userns_clone=1`; in Docker, run with --privileged."
)


def bubblewrap() -> str:
    """The path of `bwrap`. Raises UmpireError if this host lacks it, or anything else that a territory needs."""
    if platform.system() != "Linux":
        raise UmpireError("Territories need Linux. Use a Linux virtual machine, or `--cluster` with Linux workers.")
    found = shutil.which("bwrap")
    if not found:
        raise UmpireError(f"Territories need bubblewrap, and nothing runs without one. {install_step(['bubblewrap'])}")
    if packages := missing(NEEDS):
        raise UmpireError(f"Territories need {' and '.join(packages)}. {install_step(packages)}")
    return found


def require() -> None:
    """Also tries bubblewrap, which may be installed and still be refused its namespaces."""
    bubblewrap()
    if not probe.works():
        raise UmpireError(f"Bubblewrap is installed, but it cannot make a sandbox here. {NAMESPACES_FIX}")


def require_machines(more: Mapping[str, str] = {}) -> None:
    """For virtual machines, which run inside bubblewrap."""
    if platform.system() != "Linux" or platform.machine() != "x86_64":
        raise UmpireError("Virtual machines need Linux on x86-64. Leave out `--territory qemu`, or use `--cluster`.")
    if packages := missing({"bwrap": "bubblewrap"} | NEEDS | MACHINE_NEEDS | dict(more)):
        raise UmpireError(f"Virtual machines need {', '.join(packages)}. {install_step(packages)}")
    if not os.access(TUN, os.R_OK | os.W_OK):
        raise UmpireError(
            f"Virtual machines need {TUN}, and you may not open it. Run `sudo modprobe tun && sudo chmod 666 {TUN}`, "
            f"or give Docker `--device {TUN}`."
        )
    require()


def missing(needs: Mapping[str, str]) -> list[str]:
    """The packages of those programs that a territory would not find. A program may be a path with `*`."""
    return list(dict.fromkeys(package for program, package in needs.items() if not locate(program)))


def locate(program: str) -> str | None:
    if os.path.isabs(program):
        return max(glob.glob(program), default=None)
    return shutil.which(program, path=SYSTEM_PATH)


def install_step(packages: list[str]) -> str:
    return f"On Debian or Ubuntu, run: sudo apt-get install --no-install-recommends {' '.join(packages)}"
