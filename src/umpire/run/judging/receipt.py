"""A run's receipt. It has the form of the guard's: each failure with its origin, and the bent tests."""

from umpire.guard.account.model import Account, Author, Blame, LatestRun, Origin, State, Witness
from umpire.guard.rules.receipt import on_bends, on_failures
from umpire.run.judging.model import Fault
from umpire.run.judging.proof import Case
from umpire.system.redact import redact
from umpire.system.text import flatten


def account_of(case: Case) -> Account:
    latest = case.after.latest
    failures = [_blame(case, key, fault) for key, fault in {**case.after.steady, **case.after.flaky}.items()]
    state = _state(case)
    return Account(
        state=state,
        checks=[LatestRun(redact(latest.command), latest.verdict, latest.at)],
        failures=failures,
        unchecked=case.changed if state is State.UNCHECKED else (),
        bends=case.tampering.bends,
    )


def lines(account: Account, reason: str) -> list[str]:
    """What the judge's reason leaves unsaid. Nothing for a check that simply passes."""
    said = []
    if any(blame.test for blame in account.failures):
        said.append(on_failures(account.failures))
    if len(account.bends) > 1 or any(bend.how.what not in reason for bend in account.bends):
        said.append(on_bends(account.bends))
    return said


def _state(case: Case) -> State:
    if case.after.steady:
        return State.RED
    return State.GREEN if case.after.is_conclusive else State.UNCHECKED


def _blame(case: Case, key: str, fault: Fault) -> Blame:
    origin, check = _origin(case, key, fault), fault.check
    return Blame(
        key=key,
        test=flatten(redact(fault.test), 300),
        tool=check.tool if check else fault.name,
        family=check.family if check else "",
        error=flatten(redact(fault.message[:2000]), 200),
        origin=origin,
        failed_at=case.after.latest.at,
        evidence_at=case.before.latest.at if origin in (Origin.NEW, Origin.ALREADY) else None,
        witness=Witness.BASELINE,
        files=case.changed if origin is Origin.NEW else (),
        author=Author.THIS_CONVERSATION,
    )


def _origin(case: Case, key: str, fault: Fault) -> Origin:
    before = case.before
    if case.blames_the_environment(key, fault):
        return Origin.ENVIRONMENT
    if key in case.after.flaky or key in before.flaky or key in case.after.latest.known_flakes:
        return Origin.FLAKY
    if key in before.steady:
        return Origin.ALREADY
    ran_them_all = not any(check.stopped or check.partial or not check.built for check in before.latest.checks)
    return Origin.NEW if before.is_conclusive and ran_them_all and case.changed else Origin.UNKNOWN
