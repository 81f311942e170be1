"""The first process of a virtual machine. It lays out the territory, starts its services, and serves commands.

It runs as root on the image's own files. The operator's processes have the disk for their root, and see none of those.
Each import slows every boot.
"""

import ctypes
import os
import resource
import signal
import socket
import warnings  # noqa: F401 - `execvpe` imports it, when the image's library may be out of reach
from collections.abc import Iterable

from umpire.sandbox.vm import commands
from umpire.system.processes import keeper

SHARED, DISK = "/mnt/territory", "/srv"
ROOT = "root"
_USER_ID = 1000
_READ_ONLY, _NO_SETUID, _REMOUNT, _SYNCED_FOLDERS, _NO_ACCESS_TIMES, _BIND = 1, 2, 32, 128, 1024, 4096
_libc = ctypes.CDLL(None, use_errno=True)


def main(
    *,
    hostname: str,
    network: str,
    disks: dict[str, str],
    from_image: list[str],
    from_host: list[str],
    scratch: list[str],
    processes: int,
    init: str,
    env: dict[str, str],
) -> None:
    """Returns when the services' supervisor has ended, and that halts the machine."""

    def enter(user: str) -> None:
        os.setsid()
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        _set("/proc/self/oom_score_adj", 0)
        if user != ROOT:
            resource.setrlimit(resource.RLIMIT_NPROC, (processes, processes))
            resource.setrlimit(resource.RLIMIT_NOFILE, (8192, 65536))
            os.chroot(DISK)
            os.chdir("/")
            os.setgid(_USER_ID)
            os.setuid(_USER_ID)

    _mount("proc", "/proc", "proc")
    _set("/proc/self/oom_score_adj", -1000)
    _set("/proc/sys/vm/dirty_writeback_centisecs", 0)  # so that what a power cut loses is not a matter of luck
    socket.sethostname(hostname)
    os.spawnv(os.P_WAIT, "/bin/sh", ["sh", "-ec", network])
    _lay_out(disks, from_image, from_host, scratch)
    with socket.create_server((commands.MACHINE, commands.PORT)) as server:
        if not os.fork():
            commands.serve(server, enter, lambda child: keeper.end_all(-1, child))
    supervisor = os.fork()
    if not supervisor:
        enter("operator")
        os.execve("/bin/sh", ["sh", "-c", init], env)
    while os.wait()[0] != supervisor:
        pass


def _lay_out(disks: dict[str, str], from_image: list[str], from_host: list[str], scratch: list[str]) -> None:
    _mount("tmpfs", "/tmp", "tmpfs")
    for place, device in disks.items():
        _mount(device, _folder(place), "ext4", _SYNCED_FOLDERS | _NO_ACCESS_TIMES)
    for place in filter(os.path.exists, from_image):
        _bind(place, place)
    if any(place.startswith("/usr/") for place in from_host):
        os.mkdir("/tmp/upper")
        os.mkdir("/tmp/work")
        _mount(
            "overlay", f"{DISK}/usr", "overlay", options=f"lowerdir={DISK}/usr,upperdir=/tmp/upper,workdir=/tmp/work"
        )
    _mount("proc", _folder("/proc"), "proc", options="hidepid=invisible")
    _mount("/dev", _folder("/dev"), flags=_BIND)
    _mount("devpts", _folder("/dev/pts"), "devpts")
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        os.symlink(f"/proc/self/fd{target}", f"/dev/{name}")
    _make_empty(("/dev/shm", "/run", "/tmp"))
    for place in from_host:
        _bind(SHARED + place, place)
    _make_empty(scratch)
    _mount("", f"{DISK}/usr", flags=_REMOUNT | _BIND | _READ_ONLY)


def _make_empty(places: Iterable[str]) -> None:
    for place in places:
        _mount("tmpfs", _folder(place), "tmpfs", options=f"uid={_USER_ID},gid={_USER_ID}")


def _bind(source: str, place: str) -> None:
    if os.path.isdir(source):
        _folder(place)
    elif not os.path.exists(DISK + place):
        _folder(os.path.dirname(place))
        os.mknod(DISK + place)
    _mount(source, DISK + place, flags=_BIND)


def _folder(place: str) -> str:
    """The path of a folder on the disk. If it is missing, it is made and given to the operator."""
    if not os.path.isdir(DISK + place):
        _folder(os.path.dirname(place))
        os.mkdir(DISK + place)
        os.chown(DISK + place, _USER_ID, _USER_ID)
    return DISK + place


def _mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    if _libc.mount(*names, ctypes.c_ulong(flags | _NO_SETUID), os.fsencode(options)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), target.removeprefix(DISK))


def _set(file: str, value: int) -> None:
    with open(file, "w") as opened:
        opened.write(str(value))
