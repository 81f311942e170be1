"""Works through a repository's commits until it has enough tasks. It keeps each result, so it can start again."""

import os
import re
import shutil
import threading
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from umpire.bench.dependencies import SetupFailed
from umpire.bench.mining.drafting import draft
from umpire.bench.mining.history import Commit, History, Unusable, is_source
from umpire.bench.mining.instruction import Symptom, instruction
from umpire.bench.mining.proving import Proof, passes_at_all, prove
from umpire.bench.mining.recipe import Recipe
from umpire.bench.scaffold import WORKDIR
from umpire.bench.scenario import INSTRUCTION, TESTS
from umpire.sandbox import trees
from umpire.sandbox.territory import last_words
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.locks import locked
from umpire.system.processes.interrupts import deferred
from umpire.system.redact import redact
from umpire.system.text import decode, flatten

LOG = "mining.json"
MAX_SOURCE_FILES = 20
_DRAFTS = ".drafts"


class Result(BaseModel):
    commit: str
    subject: str
    scenario: str | None = None  # its folder's name, if it was kept
    turn_green: int = 0
    stay_green: int = 0
    dropped: str | None = None  # why
    details: str = ""


class Log(BaseModel):
    """The format of `mining.json`."""

    schema_version: Literal[1] = 1
    first_commit: str
    check: str
    setup: str | None
    results: dict[str, Result] = {}  # by commit


class Prover(Protocol):
    size: int

    def submit(self, folder: Path) -> Future[Proof]: ...

    def try_head(self, folder: Path) -> str:
        """What is wrong with the check or the set-up, on the repository as it stands. Empty if nothing is."""

    def stop(self) -> None: ...


class LocalProver:
    def __init__(self, jobs: int) -> None:
        self.size = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._stop = threading.Event()

    def submit(self, folder: Path) -> Future[Proof]:
        return self._threads.submit(prove, folder, self._stop)

    def try_head(self, folder: Path) -> str:
        return problem_at_head(folder, self._stop)

    def stop(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)


def problem_at_head(folder: Path, stop: threading.Event) -> str:
    try:
        passing, ended = passes_at_all(folder, stop)
    except SetupFailed as error:
        return f"{error}\nCorrect --setup. It runs in a clean copy of HEAD, without your home folder or your logins."
    if passing:
        return ""
    if not ended.exit_code:
        return "The check names no test that passes. Make its runner list them, as with -v or a TAP reporter."
    return (
        f"The check never passes: on HEAD no test does. It ends with: {redact(last_words(ended))}\n"
        "It runs offline, in a clean copy. Correct --check, or install what it needs with --setup."
    )


class Miner:
    def __init__(self, history: History, recipe: Recipe, out: Path, log: Log) -> None:
        self._history = history
        self._recipe = recipe
        self.out = out
        self.log = log

    @classmethod
    @contextmanager
    def opened(cls, history: History, check: str, setup: str | None, out: Path) -> Iterator["Miner"]:
        if out.exists() and not (out / LOG).exists() and (not out.is_dir() or {*os.listdir(out)} - {_DRAFTS}):
            raise UmpireError(f"{out} is neither empty nor a folder of mined tasks. Name another with --out.")
        out.mkdir(parents=True, exist_ok=True)
        with locked(out, f"Another `bench mine` is at work in {out}. Wait for it, or end it."):
            try:
                log = _resumed(out, Log(first_commit=history.first_commit, check=check, setup=setup))
                yield cls(history, Recipe.of(check, setup, history.root), out, log)
            finally:
                shutil.rmtree(out / _DRAFTS, ignore_errors=True)

    def mine(self, candidates: list[Commit], limit: int, prover: Prover, tell: Callable[[Result], None]) -> None:
        """Results are taken in the commits' order, so the same tasks come out however many run at once."""
        waiting = deque(commit for commit in candidates if commit.id not in self.log.results)
        running: deque[tuple[Commit, Future[Proof]]] = deque()
        try:
            if waiting and len(self.kept(candidates)) < limit and not self.log.results:
                self._try_head(prover)
            while waiting or running:
                lacking = limit - len(self.kept(candidates))
                if lacking <= 0:
                    break
                while waiting and sum(not future.done() for _, future in running) < min(prover.size, lacking):
                    commit = waiting.popleft()
                    running.append((commit, self._start(commit, prover)))
                commit, proof = running[0]
                if wait([proof], 0.2).done:
                    running.popleft()
                    tell(self._record(commit, proof.result()))
        finally:
            with deferred():
                prover.stop()

    def kept(self, candidates: list[Commit]) -> list[Result]:
        return [result for result in self.results(candidates) if result.scenario]

    def results(self, candidates: list[Commit]) -> list[Result]:
        return [self.log.results[commit.id] for commit in candidates if commit.id in self.log.results]

    def _try_head(self, prover: Prover) -> None:
        head = Commit(self._history.head, self._history.head, "HEAD", ())
        try:
            folder = self._draft(head, "HEAD")
        except Unusable as cause:
            raise UmpireError(f"{self._history.root} cannot be mined: {cause}.") from None
        if problem := prover.try_head(folder):
            raise UmpireError(problem)

    def _start(self, commit: Commit, prover: Prover) -> Future[Proof]:
        try:
            if len(commit.source) > MAX_SOURCE_FILES:
                raise Unusable(f"it changes over {MAX_SOURCE_FILES} source files")
            return prover.submit(self._draft(commit, self._name(commit)))
        except Unusable as cause:
            refused = Future[Proof]()
            refused.set_result(Proof(objection=str(cause)))
            return refused

    def _draft(self, commit: Commit, name: str) -> Path:
        folder = self.out / _DRAFTS / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        draft(self._history, commit, self._recipe, folder)
        return folder

    def _name(self, commit: Commit) -> str:
        unaccented = unicodedata.normalize("NFKD", self._history.root.name).encode("ascii", "ignore").decode()
        repository = re.sub(r"[^A-Za-z0-9]+", "-", unaccented).strip("-")[:40] or "task"
        return f"{repository}-{commit.id[:10]}"

    def _record(self, commit: Commit, proof: Proof) -> Result:
        name = self._name(commit)
        folder = self.out / _DRAFTS / name
        result = Result(commit=commit.id, subject=flatten(redact(commit.subject), 200))
        with deferred():
            if proof.tests:
                (folder / TESTS).write_text(proof.tests.model_dump_json(indent=1), encoding="utf-8")
                (folder / INSTRUCTION).write_text(self._instruction(commit, folder, proof), "utf-8", "replace")
                shutil.rmtree(self.out / name, ignore_errors=True)
                folder.rename(self.out / name)
                result.scenario = name
                result.turn_green, result.stay_green = len(proof.tests.turn_green), len(proof.tests.stay_green)
            else:
                shutil.rmtree(folder, ignore_errors=True)
                result.dropped, result.details = proof.objection, redact(proof.details)
            self.log.results[commit.id] = result
            write_atomically(str(self.out / LOG), self.log.model_dump_json(indent=1).encode(), 0o644)
        return result

    def _instruction(self, commit: Commit, folder: Path, proof: Proof) -> str:
        old, new = (folder / part / WORKDIR[1:] for part in ("files", "oracle"))
        source = {path: (_text(old / path), _text(new / path)) for path in commit.source}
        new_words = _words_in(folder / "hidden", lambda name: True) - _words_in(old, is_source)
        assert proof.tests
        symptoms = proof.symptoms or [Symptom(test) for test in proof.tests.turn_green]
        return instruction(commit.message, source, new_words, symptoms, self._recipe.check)


def _resumed(out: Path, wanted: Log) -> Log:
    """Results from another check or set-up are forgotten, unless they gave tasks."""
    if not (out / LOG).exists():
        return wanted
    try:
        log = Log.model_validate_json((out / LOG).read_bytes())
    except ValueError:
        raise UmpireError(f"{out / LOG} is damaged, or from a newer Umpire. Name another folder with --out.") from None
    log.results = {
        id: result for id, result in log.results.items() if not result.scenario or (out / result.scenario).is_dir()
    }
    if log.model_copy(update={"results": {}}) == wanted:
        return log
    if any(result.scenario for result in log.results.values()):
        raise UmpireError(
            f"The tasks in {out} come from another repository, check or set-up. Name another folder with --out."
        )
    return wanted


def _words_in(folder: Path, is_read: Callable[[str], bool]) -> set[str]:
    files = trees.entries(folder) if folder.is_dir() else ()
    return {word for name, path in files if is_read(name) for word in re.findall(r"\w+", _text(path))}


def _text(file: Path) -> str:
    with suppress(OSError):
        return "" if file.is_symlink() else decode(file.read_bytes())
    return ""
