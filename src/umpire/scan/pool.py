"""Replays many transcripts on every core, holding only a few results at a time."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from umpire.harnesses.transcripts import Transcript
from umpire.scan.conversation import Conversation
from umpire.scan.replay import replay
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError

_OBJECTS_PER_COLLECTION = 50_000  # at the default of 700, collecting costs twice as much as parsing the JSON
_WAITING_PER_CORE = 16  # lets the other cores go on while one is busy with a long transcript


def replay_all(
    transcripts: list[Transcript], settings: Settings, *, in_detail: bool = False
) -> Generator[Conversation, None, None]:
    """In the order given."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    workers = min(len(transcripts), _cores())
    if workers < 2:
        yield from (replay(transcript, settings, in_detail=in_detail) for transcript in transcripts)
        return
    pool = ProcessPoolExecutor(workers, initializer=_start_worker)
    waiting: deque[Future[Conversation]] = deque()
    try:
        for transcript in transcripts:
            waiting.append(pool.submit(replay, transcript, settings, in_detail=in_detail))
            if len(waiting) > workers * _WAITING_PER_CORE:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
        pool.shutdown()
    except BrokenProcessPool:
        raise UmpireError("A process of the scan was killed, perhaps for lack of memory. Scan fewer files.") from None
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
