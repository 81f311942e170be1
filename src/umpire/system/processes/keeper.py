"""The process between Umpire and a program that it starts. It ends all that the program leaves behind.

A process group is not enough: harnesses start their tools in new sessions, daemons fork twice, and nothing is
signalled when Umpire itself is killed. So the keeper adopts orphans (on Linux), and holds a socket to Umpire.
When that closes, for whatever reason, it ends every descendant.

It runs as a script under `python -I -S`, so it imports only the standard library, and little of that.
It reads `(program, argv, env)` from the socket, and answers with lines: `started PID` or `failed ERRNO`, then
`exited CODE`.
"""

import marshal
import os
import select
import signal
import sys
import time

GRACE_S = 2.0  # between SIGTERM and SIGKILL
_GIVE_UP_S = 5.0  # after SIGKILL, on a process that cannot be signalled or is stuck in the kernel
_PR_SET_CHILD_SUBREAPER = 36


def main(line: int) -> None:
    os.set_inheritable(line, False)
    with open(line, "rb", closefd=False) as reader:
        program, argv, env = marshal.load(reader)
    _adopt_orphans()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        child = _spawn(program, argv, env)
    except OSError as error:
        _tell(line, f"failed {error.errno}")
        return
    _tell(line, f"started {child}")
    for stream in (0, 1, 2):  # so that the program's pipes close when it does
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    while _reap(line, child) or _signal(-child, 0):
        ready = select.select([line, woken], [], [], 1)[0]
        if line in ready or (ready and set(os.read(woken, 4096)) - {signal.SIGCHLD}):
            end_all(line, child)
            return


def _spawn(program: str, argv: list[str], env: dict[str, str]) -> int:
    """In a session of its own. Some builds of Python, conda's among them, cannot ask that of `posix_spawn`."""
    hears, tells = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
                signal.signal(number, signal.SIG_DFL)
            os.execve(program, argv, env)
        except OSError as error:
            os.write(tells, str(error.errno).encode())
        except ValueError:
            os.write(tells, b"22")  # EINVAL
        finally:
            os._exit(127)
    os.close(tells)
    if failure := os.read(hears, 16):
        os.waitpid(child, 0)
        raise OSError(int(failure), "")
    return child


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        try:
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        except (ImportError, OSError):
            pass


def _reap(line: int, child: int) -> bool:
    """Returns whether any child is left."""
    try:
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                return True
            if pid == child:
                _tell(line, f"exited {os.waitstatus_to_exitcode(status)}")
    except ChildProcessError:
        return False


def end_all(line: int, child: int) -> None:
    started = time.monotonic()
    for target in (-child, *_descendants(outside=child)):
        _signal(target, signal.SIGTERM)
        _signal(target, signal.SIGCONT)
    while _reap(line, child) or _signal(-child, 0):
        waited = time.monotonic() - started
        if waited >= GRACE_S + _GIVE_UP_S:
            return
        if waited > GRACE_S:
            for target in (-child, *_descendants(outside=child)):
                _signal(target, signal.SIGKILL)
        time.sleep(0.005)


def _descendants(outside: int) -> list[int]:
    """The descendants that are not in the process group `outside`. Without /proc, it finds none."""
    children: dict[int, list[tuple[int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else []):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group, *_ = file.read().rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue
        children.setdefault(int(parent), []).append((int(name), int(group)))
    found = children.pop(os.getpid(), [])
    for pid, _ in found:
        found += children.pop(pid, [])
    return [pid for pid, group in found if group != outside]


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except OSError:
        return False
    return True


def _tell(line: int, message: str) -> None:
    try:  # noqa: SIM105 - every child process would wait for contextlib
        os.write(line, f"{message}\n".encode())
    except OSError:  # Umpire has gone
        pass


if __name__ == "__main__":
    main(int(sys.argv[1]))
