"""An account as JSON, with the evidence for each origin in words."""

import time
from typing import Any

from umpire.guard.account.model import Account, Author, Blame, Origin, Witness
from umpire.guard.store.history import timestamp
from umpire.system.text import ago

_MAX_FILES = 10
_WHERE = {Witness.ANOTHER_CONVERSATION: " in another conversation", Witness.BASELINE: " in a baseline run"}
_WHO = {
    Author.ANOTHER_AGENT: ", with edits by another agent",
    Author.SOMEONE_ELSE: ", with changes from outside the conversation",
}
_EVIDENCE = {
    Origin.ENVIRONMENT: "its error names a missing service, program, port, network or credential",
    Origin.FLAKY: "it has both passed and failed with nothing changed",
    Origin.UNKNOWN: "no earlier run shows it passing, or failing in this way, without these changes",
}


def describe_account(account: Account) -> dict[str, Any]:
    failures = [
        {
            "test": blame.test or None,
            "tool": blame.tool,
            "origin": blame.origin,
            "error": blame.error or None,
            "evidence": evidence(blame, time.time()),
            "failed_at": timestamp(blame.failed_at),
            "passed_at": timestamp(blame.evidence_at) if blame.origin is Origin.NEW else None,
            "failed_before_at": timestamp(blame.evidence_at) if blame.origin is Origin.ALREADY else None,
            "files": list(blame.files),
            "current": blame.is_current,
        }
        for blame in account.failures
    ]
    bends = [
        {
            "rule": bend.how.kind,
            "subject": bend.subject,
            "file": bend.path or None,
            "what": bend.how.what,
            "before": bend.how.before or None,
            "after": bend.how.after or None,
        }
        for bend in account.bends
    ]
    checks = [{"command": run.command, "verdict": run.verdict, "at": timestamp(run.at)} for run in account.checks]
    return {
        "state": account.state,
        "checks": checks,
        "failures": failures,
        "unchecked": list(account.unchecked),
        "bent": bends,
    }


def evidence(blame: Blame, now: float) -> str:
    when = ago(now - (blame.evidence_at or now)) + _WHERE.get(blame.witness, "")
    if blame.origin is Origin.NEW:
        who = _WHO.get(blame.author, "")
        return f"it {blame.passed} {when}, and {some_files(list(blame.files))} changed since{who}"
    if blame.origin is Origin.ALREADY:
        return f"it failed the same way {when}, without these changes"
    return _EVIDENCE[blame.origin]


def some_files(paths: list[str]) -> str:
    rest = len(paths) - _MAX_FILES
    return ", ".join(paths[:_MAX_FILES]) + (f" and {rest} more" if rest > 0 else "")
