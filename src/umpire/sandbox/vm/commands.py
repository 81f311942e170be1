"""Runs a command in a virtual machine. Both ends are here, and use the standard library alone.

    commands.py POWER USER CWD PROGRAM...

As a script, it is the host's end: it passes on its environment, streams and ending. POWER is a file that is locked
while the machine is on. `serve` is the machine's end. They exchange frames: a kind, a length, and that many bytes.
"""

import fcntl
import marshal
import os
import select
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader

HOST, MACHINE, PORT = "169.254.0.1", "169.254.0.2", 1
CANNOT_ENTER, CANNOT_RUN = 125, 127
_INPUT, _OUTPUT, _ERRORS, _ORDER, _ENDED = range(5)  # a stream's kind is its descriptor
_HEADER = struct.Struct("!BI")
_CHUNK = 1 << 16
_MARSHAL_VERSION = 4  # the two ends may have different Pythons

Enter = Callable[[str], None]  # makes this process one of that user's
EndAll = Callable[[int], None]  # ends a child and its descendants


def run(power: str, user: str, cwd: str, *argv: str) -> None:
    lock = os.open(power, os.O_RDONLY)
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        _quit(CANNOT_ENTER, "the territory cannot be entered: it is down")
    threading.Thread(target=_die_with_the_machine, args=(lock,), daemon=True).start()
    try:
        line = socket.create_connection((MACHINE, PORT))
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # so that its death is noticed
        order = user, cwd, argv, dict(os.environ), os.path.sameopenfile(_OUTPUT, _ERRORS)
        _send(line, _ORDER, marshal.dumps(order, _MARSHAL_VERSION))
        signal.signal(signal.SIGTERM, lambda *_: line.shutdown(socket.SHUT_WR))
        threading.Thread(target=_send_input, args=(line,), daemon=True).start()
        frames = line.makefile("rb")
        kind, data = _receive(frames)
        while kind != _ENDED:
            _write(kind, data)
            kind, data = _receive(frames)
    except OSError as error:
        _quit(CANNOT_ENTER, f"the territory cannot be entered: {error}")
    _end_with(int(data))


def _die_with_the_machine(lock: int) -> None:
    fcntl.flock(lock, fcntl.LOCK_SH)
    os.kill(os.getpid(), signal.SIGKILL)


def _send_input(line: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(_INPUT, _CHUNK):
            _send(line, _INPUT, data)
        _send(line, _INPUT, b"")


def _end_with(code: int) -> None:
    if -code in (signal.SIGTERM, signal.SIGINT):
        signal.signal(-code, signal.SIG_DFL)
    if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        os.kill(os.getpid(), -code)
    os._exit(code if code >= 0 else 128 - code)


def serve(server: socket.socket, enter: Enter, end_all: EndAll) -> None:
    """Each command has a process of its own here. Only the host is served."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with suppress(OSError):
            line, (peer, _) = server.accept()
            with line:
                if peer == HOST and not os.fork():
                    try:
                        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                        server.close()
                        _attend(line, enter, end_all)
                    finally:
                        os._exit(0)


def _attend(line: socket.socket, enter: Enter, end_all: EndAll) -> None:
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    frames = line.makefile("rb")
    user, cwd, argv, env, is_merged = marshal.loads(_receive(frames)[1])
    stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        for number, pipe in enumerate((stdin[0], stdout[1], stdout[1] if is_merged else stderr[1])):
            os.dup2(pipe, number)
        _become(enter, user, cwd, argv, env)
    for pipe in stdin[0], stdout[1], stderr[1]:
        os.close(pipe)
    threading.Thread(target=_receive_input, args=(frames, stdin[1]), daemon=True).start()
    kinds = {stdout[0]: _OUTPUT, stderr[0]: _ERRORS}
    try:
        _send_output(line, kinds, child)
        _send(line, _ENDED, b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    except OSError:
        end_all(child)
        _send(line, _ENDED, b"%d" % -signal.SIGTERM)
    while kinds:  # a daemon that it started may go on writing
        for pipe in select.select(list(kinds), [], [])[0]:
            if not os.read(pipe, _CHUNK):
                del kinds[pipe]
    _await_hang_up(line)


def _become(enter: Enter, user: str, cwd: str, argv: tuple[str, ...], env: dict[str, str]) -> None:
    try:
        enter(user)
        os.chdir(cwd)
    except OSError as error:
        _quit(CANNOT_ENTER, f"the territory cannot be entered: {error}")
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        _quit(CANNOT_RUN, f"{argv[0]}: {error.strerror}")


def _receive_input(frames: BufferedReader, pipe: int) -> None:
    with suppress(OSError):
        while data := _receive(frames)[1]:
            _write(pipe, data)
    os.close(pipe)


def _send_output(line: socket.socket, kinds: dict[int, int], child: int) -> None:
    """Passes on the child's output until it has ended. Raises OSError if the host hangs up before that."""
    poller = select.poll()
    ending = os.pidfd_open(child)
    poller.register(line, select.POLLRDHUP)
    for descriptor in (*kinds, ending):
        poller.register(descriptor, select.POLLIN)
    ready: set[int] = set()
    while ending not in ready:
        ready = {descriptor for descriptor, _ in poller.poll()}
        if line.fileno() in ready:
            raise ConnectionAbortedError
        for pipe in ready & kinds.keys():
            if data := os.read(pipe, fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)):
                _send(line, kinds[pipe], data)
            else:
                poller.unregister(pipe)


def _await_hang_up(line: socket.socket) -> None:
    """Closing the connection with input unread would reset it, and the host could lose the last frames."""
    poller = select.poll()
    poller.register(line, select.POLLHUP)
    poller.poll()


def _send(line: socket.socket, kind: int, data: bytes) -> None:
    line.sendall(_HEADER.pack(kind, len(data)) + data)


def _receive(frames: BufferedReader) -> tuple[int, bytes]:
    header = frames.read(_HEADER.size)
    if len(header) < _HEADER.size:
        raise ConnectionAbortedError("it hung up")
    kind, length = _HEADER.unpack(header)
    return kind, frames.read(length)


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _quit(code: int, message: str) -> None:
    os.write(_ERRORS, os.fsencode(f"{message}\n"))
    os._exit(code)


if __name__ == "__main__":
    run(*sys.argv[1:])
