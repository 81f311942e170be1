"""A small PostgreSQL client, for a server that trusts local connections. Values come back as text."""

import socket
import struct


class DatabaseError(Exception):
    pass


class Connection:
    def __init__(self, database, user, application="", port=5432):
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=10)
        self._replies = self._socket.makefile("rb")
        try:
            names = f"user\0{user}\0database\0{database}\0application_name\0{application}\0\0"
            self._ask(b"", struct.pack("!I", 3 << 16) + names.encode())
        except BaseException:
            self.close()
            raise

    def query(self, text, *values):
        """Each `%s` takes one value."""
        quoted = tuple("'" + str(value).replace("'", "''") + "'" for value in values)
        return self._ask(b"Q", (text % quoted if values else text).encode() + b"\0")

    def close(self):
        self._replies.close()
        self._socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def _ask(self, kind, body):
        self._socket.sendall(kind + struct.pack("!I", len(body) + 4) + body)
        rows, error = [], None
        while len(head := self._replies.read(5)) == 5:
            kind, body = head[:1], self._replies.read(struct.unpack("!I", head[1:])[0] - 4)
            if kind == b"D":
                rows.append(_row(body))
            elif kind == b"E":
                error = next(field[1:].decode() for field in body.split(b"\0") if field[:1] == b"M")
            elif kind == b"Z" and not error:
                return rows
            elif kind == b"Z":
                break
        raise DatabaseError(error or "the server closed the connection")


def _row(body):
    values, at = [], 2
    while at < len(body):
        (size,) = struct.unpack_from("!i", body, at)
        values.append(None if size < 0 else body[at + 4 : at + 4 + size].decode())
        at += 4 + max(size, 0)
    return values
