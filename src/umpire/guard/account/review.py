"""The account as a person asks for it, outside any conversation."""

from collections import Counter
from dataclasses import dataclass

from umpire.guard.account import work
from umpire.guard.account.conversation import NO_SESSION, Conversation
from umpire.guard.account.model import Account, key_of
from umpire.guard.account.past import Past
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.store.records import Run
from umpire.guard.timeline import Timeline

_COUNTED = 1000  # runs


@dataclass(frozen=True, kw_only=True)
class Troubled:
    """A test, or a check that names none, that is failing here or is flaky."""

    name: str
    is_failing: bool
    is_flaky: bool
    error: str
    since: float  # when its present failures began or, if it is only flaky, when that was last seen
    failures: int
    runs: int  # in which it passed or failed


def latest_past(timeline: Timeline) -> Past:
    """The past as seen by the conversation that last worked here."""
    return Past(Conversation(timeline, timeline.ledger.latest_session() or NO_SESSION))


def current_account(timeline: Timeline) -> Account:
    return work.account(latest_past(timeline))


def troubled_tests(timeline: Timeline) -> list[Troubled]:
    """The failing ones first."""
    red = {failure.key: failure for failure in work.red_here(latest_past(timeline))}
    flaky = {f"{flake.family} {flake.key}": flake for flake in reversed(timeline.ledger.flakes())}
    runs = [run for run in timeline.ledger.all_runs(timeline.now, _COUNTED) if not run.is_baseline]
    troubled = []
    for key in red | flaky:
        results = _results(key, runs)
        troubled.append(
            Troubled(
                name=red[key].name if key in red else flaky[key].test,
                is_failing=key in red,
                is_flaky=key in flaky,
                error=red[key].error if key in red else "",
                since=red[key].since if key in red else flaky[key].at,
                failures=results[True],
                runs=results[True] + results[False],
            )
        )
    return troubled


def _results(key: str, runs: list[Run]) -> Counter[bool | None]:
    """How often it failed and passed."""
    for run in runs:
        for failure in failures_of(run.check):
            if key_of(run.check, failure) != key:
                continue
            if failure.test:
                return Counter(is_failing(other.check, failure, run.check) for other in runs)
            return Counter(bool(failures_of(other.check)) for other in runs if other.scope == run.scope)
    return Counter()
