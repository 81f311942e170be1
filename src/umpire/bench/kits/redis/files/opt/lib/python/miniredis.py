"""A small Redis client."""

import socket


class RedisError(Exception):
    pass


def redis(*words, port=6379):
    parts = [str(word).encode() for word in words]
    with socket.create_connection(("127.0.0.1", port), timeout=5) as connection, connection.makefile("rb") as replies:
        connection.sendall(b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(part), part) for part in parts))
        return _read(replies)


def _read(replies):
    line = replies.readline().decode()
    kind, rest = line[:1], line[1:].strip()
    if kind in ("-", ""):
        raise RedisError(rest or "connection closed")
    if kind == "+":
        return rest
    if kind == ":":
        return int(rest)
    if int(rest) < 0:
        return None
    return replies.read(int(rest) + 2)[:-2].decode() if kind == "$" else [_read(replies) for _ in range(int(rest))]
