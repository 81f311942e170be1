"""Mines a repository, and says how it went."""

import os
import shlex
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from umpire.bench import cluster
from umpire.bench.mining.cluster import ClusterProver
from umpire.bench.mining.history import Commit, History
from umpire.bench.mining.miner import LocalProver, Miner, Prover, Result
from umpire.cli.output import cancellable, say, show_json, shown, tell, warn
from umpire.sandbox import host
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import count, duration, flatten

_DEEPEN = "Run `git fetch --unshallow` there"


def mine(
    repository: Path,
    check: str,
    setup: str | None,
    *,
    limit: int,
    since: str | None,
    out: Path | None,
    jobs: int | None,
    address: str | None,
    as_json: bool,
) -> int:
    """Returns the exit code."""
    if not check.strip():
        raise UmpireError('--check is empty. Give it a command, such as --check "pytest -q".')
    if any(redact(command) != command for command in (check, setup or "")):
        raise UmpireError("--check or --setup holds a secret, which every task would store. Take it out.")
    history, started = History(repository), time.monotonic()
    candidates = _candidates(history, since)
    out = (out or Path(home.state_folder(), "mined", f"{history.root.name}-{history.first_commit[:8]}")).resolve()
    with cancellable("Run the same command again to go on."), ExitStack() as stack:
        prover: Prover
        if address:
            prover = ClusterProver(stack.enter_context(cluster.connect(address)), jobs)
        else:
            host.require()
            prover = LocalProver(jobs or os.cpu_count() or 1)
        miner = stack.enter_context(Miner.opened(history, check, setup, out))
        tell(f"{count(len(candidates), 'commit')} changed both source and tests. Tasks go to {shown(out)}")
        with _progress(limit, len(miner.kept(candidates))) as on_result:
            miner.mine(candidates, limit, prover, on_result)
    results, seconds = miner.results(candidates), time.monotonic() - started
    kept = [result for result in results if result.scenario]
    if as_json:
        dropped = [
            result.model_dump(include={"commit", "subject", "dropped", "details"})
            for result in results
            if result.dropped
        ]
        tasks = [
            result.model_dump(exclude={"dropped", "details"}) | {"path": str(out / str(result.scenario))}
            for result in kept
        ]
        show_json(
            {
                "folder": str(out),
                "candidates": len(candidates),
                "tasks": tasks,
                "dropped": dropped,
                "seconds": round(seconds, 1),
            }
        )
    else:
        _summarise(results, out, seconds)
    if history.is_shallow and len(kept) < limit:
        warn(f"{history.root} is a shallow clone, so older commits were not seen. {_DEEPEN} for more.")
    return 0 if kept else 1


def _candidates(history: History, since: str | None) -> list[Commit]:
    commits = history.commits(since)
    if candidates := [commit for commit in commits if commit.is_candidate]:
        return candidates
    if history.is_shallow:
        raise UmpireError(f"{history.root} is a shallow clone, and lacks the commits to mine. {_DEEPEN}.")
    where = f"after {flatten(since, 80)}" if since else f"in {history.root}"
    raise UmpireError(
        f"No commit {where} changes both source and tests (of {len(commits):,}, without merges and the first). "
        "To make one task by hand: umpire bench new --from-repo"
    )


@contextmanager
def _progress(limit: int, kept: int) -> Iterator[Callable[[Result], None]]:
    """A line for each commit, and on a terminal a bar beneath them."""
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TextColumn("tasks"), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=limit, completed=kept)

        def on_result(result: Result) -> None:
            bar.advance(task, bool(result.scenario))
            word = ("kept     ", "green") if result.scenario else ("dropped  ", "yellow")
            why = result.dropped or f"{count(result.turn_green, 'test')} to fix, {result.stay_green:,} to keep passing"
            tell(word, f"{result.commit[:10]}  {flatten(result.subject, 60)}", (f": {why}", "dim"))

        yield on_result


def _summarise(results: list[Result], out: Path, seconds: float) -> None:
    kept = sum(result.scenario is not None for result in results)
    say((f"{count(kept, 'task')} from {count(len(results), 'commit')}", "bold"), f", in {duration(seconds)}.")
    for why, times in Counter(result.dropped for result in results if result.dropped).most_common():
        say(f"{times:>5} dropped: {why}")
        if example := next((result for result in results if result.dropped == why and result.details), None):
            say((f"      {example.commit[:10]} said: {flatten(example.details, 400)}", "dim"))
    if kept:
        say(f"Next: umpire bench run {shlex.quote(str(out))} --arm HARNESS:PROVIDER:MODEL --arm ...")
