"""Tells whether a file is on a network filesystem."""

import os
import re
import subprocess
from pathlib import Path

_LINUX_TABLE = Path("/proc/self/mounts")
IS_CHEAP = _LINUX_TABLE.exists()  # elsewhere, asking starts a process
_NETWORK = re.compile(
    r"nfs4?|cifs|smb\w*|afs|afpfs|webdav|ceph|lustre|gpfs|beegfs|9p|vboxsf|fuse\.(?:sshfs|glusterfs|ceph-fuse|rclone)"
)


def network_filesystem(path: str) -> str | None:
    """Its type, such as `nfs4`. None for a local disk, or if it cannot be told."""
    mounted = table()
    if not any(map(_NETWORK.fullmatch, mounted.values())):
        return None
    real = Path(os.path.realpath(path))
    kind = next((mounted[str(folder)] for folder in real.parents if str(folder) in mounted), "")
    return kind if _NETWORK.fullmatch(kind) else None


def table() -> dict[str, str]:
    """The type of filesystem at each mount point."""
    try:
        if IS_CHEAP:
            return read_linux(os.fsdecode(_LINUX_TABLE.read_bytes()))
        return read_bsd(os.fsdecode(subprocess.run(["/sbin/mount"], capture_output=True, timeout=2).stdout))
    except (OSError, subprocess.TimeoutExpired):
        return {}


def read_linux(listing: str) -> dict[str, str]:
    rows = (line.split(" ", 3) for line in listing.splitlines())
    return {row[1].replace(r"\040", " "): row[2] for row in rows if len(row) > 2}


def read_bsd(listing: str) -> dict[str, str]:
    return dict(re.findall(r"(?m) on (/.*) \((\w+)[^()]*\)$", listing))
