"""Joins a territory's namespaces, and runs a program there.

    enter.py PID NETWORK inside CWD PROGRAM...     in all of them, with no capability
    enter.py PID NETWORK beside PROGRAM...         in its network alone

`nsenter` would have to start `setpriv` from the territory's own disk, with every capability, to drop them. This drops
them before anything in there is loaded. It runs as a script under `python -I -S`. NETWORK is the inode of the network
namespace, which proves that PID is still the territory's.
"""

import ctypes
import fcntl
import os
import signal
import sys
import warnings  # noqa: F401 - `execvp` imports it, when the host's library is already out of reach

CANNOT_ENTER, CANNOT_RUN = 125, 127
_NS_GET_USERNS = 0xB701
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_libc = ctypes.CDLL(None, use_errno=True)


def main(pid: str, network: str, mode: str, *argv: str) -> None:
    try:
        names = ("net", "ipc", "uts", "pid", "mnt", "user")
        spaces = {name: os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for name in names}
        if os.fstat(spaces["net"]).st_ino != int(network):
            raise ProcessLookupError("it is down")
        owner = fcntl.ioctl(spaces["net"], _NS_GET_USERNS)
        if mode == "beside":
            if os.geteuid() != 0:  # only root may join the network without the user namespace that owns it
                _join(owner)
            _join(spaces["net"])
            _become(argv)
        if os.path.sameopenfile(owner, spaces["user"]):
            del spaces["user"]
        _join(owner, *spaces.values())
        _libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        for capability in range(64):
            _libc.prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0)
        os.chdir(argv[0])
        child = os.fork()
        if not child:  # only a child is in the process namespace
            os.setsid()
            _become(argv[1:])
    except OSError as error:
        _quit(CANNOT_ENTER, f"the territory cannot be entered: {error}")
    _end_like(child)


def _join(*spaces: int) -> None:
    for space in spaces:
        if _libc.setns(space, 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        os.close(space)


def _become(argv: tuple[str, ...]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        _quit(CANNOT_RUN, f"{argv[0]}: {error.strerror}")


def _end_like(child: int) -> None:
    """Waits for the child, and ends in the same way. The keeper signals the child itself, so this ignores SIGTERM."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if -code in (signal.SIGTERM, signal.SIGINT):
        signal.signal(-code, signal.SIG_DFL)
    if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        os.kill(os.getpid(), -code)
    os._exit(code if code >= 0 else 128 - code)


def _quit(code: int, message: str) -> None:
    os.write(2, os.fsencode(f"{message}\n"))
    os._exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
