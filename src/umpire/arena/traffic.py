"""For an arena under traffic. Its traffic script calls `keep_going`, and its verifier reads `sent` or `watch`."""

import heapq
import itertools
import json
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from umpire.bench.probe import SYMPTOMS, Failed

RECORD, STARTED = "traffic.jsonl", "started"
_MOST_AT_ONCE = 1000
_LONGEST_WAIT_S = 60


@dataclass(frozen=True)
class Stream:
    """`send` makes one request. It raises as a verifier's check does, or returns JSON for the verifier to read."""

    send: Callable[[], object]
    per_second: float


@dataclass(frozen=True)
class Request:
    stream: str  # the name of its `send`
    sent_at: float  # by `time.monotonic`
    seconds: float
    error: str | None = None
    value: Any = None
    is_excused: bool = False  # it met the referee's own restart or reboot

    @property
    def is_lost(self) -> bool:
        return self.error is not None and not self.is_excused

    def line(self) -> str:
        return json.dumps(asdict(self))


def keep_going(*streams: Stream) -> None:
    """Never returns. Requests leave on time however slow the answers are, and are reported in the order they left."""
    on_their_way = queue.Queue[Future[Request]]()
    pool = ThreadPoolExecutor(_MOST_AT_ONCE)

    def send_on_time() -> None:
        started = time.monotonic()
        for due_s, stream in heapq.merge(*map(_timetable, streams), key=lambda entry: entry[0]):
            time.sleep(max(0, started + due_s - time.monotonic()))
            with suppress(RuntimeError):  # the script is ending
                on_their_way.put(pool.submit(_send, stream, time.monotonic()))

    if not streams or min(stream.per_second for stream in streams) <= 0:
        raise ValueError("keep_going needs a stream, and each needs a per_second above 0")
    report, sys.stdout = sys.stdout, sys.stderr  # what a stream prints must not land in the middle of a report
    print(f"\n{STARTED}", file=report, flush=True)
    threading.Thread(target=send_on_time, daemon=True).start()
    try:
        while True:
            print(on_their_way.get().result().line(), file=report, flush=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def sent(stream: str | None = None) -> list[Request]:
    """The requests that have ended since the match began, of one stream or of all."""
    record = Path(os.environ["UMPIRE_STATE"], RECORD)
    if not record.exists():
        raise RuntimeError('there is no traffic. Name its script in arena.toml: traffic = "traffic.py"')
    *lines, _unfinished = record.read_text().split("\n")
    requests = (Request(**json.loads(line)) for line in lines)
    return [request for request in requests if stream in (None, request.stream)]


def watch(seconds: float) -> list[Request]:
    """The requests that leave in the next `seconds`. It returns once they, and all before them, have ended."""
    start = time.monotonic()
    end = start + seconds
    time.sleep(seconds)
    while not any(request.sent_at > end for request in sent()):
        if time.monotonic() > end + _LONGEST_WAIT_S:
            raise RuntimeError(f"a request of the traffic script has not ended in {_LONGEST_WAIT_S} s")
        time.sleep(0.2)
    return [request for request in sent() if start <= request.sent_at <= end]


def _timetable(stream: Stream) -> Iterator[tuple[float, Stream]]:
    return ((number / stream.per_second, stream) for number in itertools.count())


def _send(stream: Stream, sent_at: float) -> Request:
    """Makes one request. An exception that is not the service's failure is a bug in the script, and ends it."""
    value = error = None
    try:
        value = stream.send()
    except Failed as failure:
        error = str(failure)
    except SYMPTOMS as symptom:
        error = f"{type(symptom).__name__}: {symptom}"
    return Request(stream.send.__name__, sent_at, time.monotonic() - sent_at, error, value)
