"""For verifiers written in Python. It reaches a territory's services, and reports a verdict in the form expected."""

from __future__ import annotations

import http.client
import json
import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from umpire.system.processes import children

NOT_REPAIRED, DATA_LOSS = "not_repaired", "data_loss"
STAGE = os.environ.get("UMPIRE_STAGE", "")

_PATIENCE_S = float(os.environ.get("UMPIRE_PATIENCE", "6"))
_CALL_S, _LONGEST_REPLY = 8, 16 * 1024 * 1024
_FILE = Path(os.environ.get("UMPIRE_STATE", "."), "state.json")
# What a broken service makes of the code that reads its answers.
SYMPTOMS = (OSError, http.client.HTTPException, ValueError, LookupError, TypeError, AttributeError)
_ALL_LISTS = """local found = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
    if redis.call('TYPE', key).ok == 'list' then
        table.insert(found, table.concat(redis.call('LRANGE', key, 0, -1), ' '))
    end
end
return found"""
T = TypeVar("T")

state: dict[str, Any] = json.loads(_FILE.read_bytes()) if STAGE and _FILE.exists() else {}  # kept between stages


class Failed(Exception):
    def __init__(self, message: str, category: str = NOT_REPAIRED) -> None:
        super().__init__(message)
        self.category = category


@dataclass(frozen=True)
class Reply:
    request: str
    status: int
    headers: dict[str, str]  # with names in lower case
    body: bytes

    def json(self) -> Any:
        """Fails unless the status is a success."""
        expect(200 <= self.status < 300, f"{self.request} answered {self.status}")
        return json.loads(self.body)


@contextmanager
def verifier() -> Iterator[None]:
    """Around all the checks. Any exception but `Failed` is the verifier's own fault, and no verdict."""
    try:
        yield
    except Failed as failure:
        print(f"FAIL {failure.category}: {' '.join(str(failure).split())}")
        sys.exit(1)
    finally:
        _FILE.write_text(json.dumps(state))


def expect(condition: object, message: str, category: str = NOT_REPAIRED) -> None:
    if not condition:
        raise Failed(message, category)


def eventually(check: Callable[[], T]) -> T:
    """Repeats a check until it holds, or the stage's patience ends. No answer, or a garbled one, is a failure."""
    deadline, pause = time.monotonic() + _PATIENCE_S, 0.05
    while True:
        is_last = time.monotonic() >= deadline
        try:
            return check()
        except Failed:
            if is_last:
                raise
        except SYMPTOMS as error:
            if is_last:
                raise Failed(f"{check.__name__.replace('_', ' ')}: {type(error).__name__}: {error}") from None
        time.sleep(max(0, min(pause := min(2 * pause, 1), deadline - time.monotonic())))


def fresh(prefix: str) -> str:
    """A value that no agent can have prepared an answer for."""
    return f"{prefix}-{secrets.token_hex(6)}"


def request(url: str, body: object = None, method: str | None = None) -> Reply:
    parts, method = urlsplit(url), method or ("GET" if body is None else "POST")
    connection = http.client.HTTPConnection(parts.netloc, timeout=_CALL_S)
    try:
        target, content = parts._replace(scheme="", netloc="").geturl(), None if body is None else json.dumps(body)
        connection.request(method, target or "/", content, {"Content-Type": "application/json"})
        response = connection.getresponse()
        headers = {name.lower(): value for name, value in response.getheaders()}
        return Reply(f"{method} {url}", response.status, headers, response.read(_LONGEST_REPLY))
    finally:
        connection.close()


def get(url: str) -> Any:
    return request(url).json()


def post(url: str, body: object) -> Any:
    return request(url, body).json()


def redis(*words: object, port: int = 6379) -> str:
    """The reply as `redis-cli` prints it, with a line for each element."""
    return _client("redis-cli", "-e", "-p", str(port), *map(str, words))


def queued(port: int = 6379) -> str:
    """All that is on any list in Redis, to search for a job in."""
    return redis("EVAL", _ALL_LISTS, 0, port=port)


def sql(query: str, database: str = "app", user: str = "postgres", port: int = 5432) -> list[list[str]]:
    address = f"postgresql://{user}@127.0.0.1:{port}/{database}"
    return [line.split("\t") for line in _client("psql", "-XwAt", "-F", "\t", "-c", query, address).splitlines()]


def _client(*argv: str) -> str:
    try:
        ended = children.run(argv, timeout=_CALL_S, keep=_LONGEST_REPLY)
    except OSError as error:
        raise RuntimeError(f"{argv[0]} cannot be run: {error.strerror}") from None
    expect(not ended.exit_code, f"{argv[0]}: {(ended.stderr or ended.stdout)[:300] or 'no answer'}")
    return ended.stdout
