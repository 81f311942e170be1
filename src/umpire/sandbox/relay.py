"""Carries connections from a port of a territory's loopback to a socket in the current folder of the host.

    relay.py PORT SOCKET

It runs as a script beside the territory, where an agent can neither see nor end it.
"""

import socket
import sys
import threading
from contextlib import suppress


def main(port: int, path: str) -> None:
    with socket.create_server(("127.0.0.1", port)) as server:
        print("listening", flush=True)
        while True:
            with suppress(OSError, RuntimeError):  # out of files or threads, for now
                threading.Thread(target=_carry, args=(server.accept()[0], path), daemon=True).start()


def _carry(near: socket.socket, path: str) -> None:
    with suppress(OSError), near, socket.socket(socket.AF_UNIX) as far:
        near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        far.connect(path)
        back = threading.Thread(target=_pour, args=(far, near), daemon=True)
        back.start()
        _pour(near, far)
        back.join()


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
