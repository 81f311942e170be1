"""The hook that rules on a tool call before it runs."""

from __future__ import annotations

import json
from dataclasses import dataclass

from umpire.agent.hooks.runner import HookRunner
from umpire.agent.messages import Json
from umpire.agent.permissions.rules import Verdict
from umpire.agent.providers.wire import string, table
from umpire.system.text import flatten


@dataclass(frozen=True)
class PermissionHook:
    command: str
    runner: HookRunner

    def consult(self, call: Json) -> Verdict | None:
        """None if the hook prints nothing. A hook that fails denies the call, since the user relies on it."""
        run = self.runner.run(self.command, "PreToolUse", call)
        return Verdict("deny", f"the pre-tool hook {run.trouble}") if run.trouble else _verdict(run.output)


def _verdict(output: str) -> Verdict | None:
    """Reads Umpire's form of answer, or that of Claude Code's hooks."""
    try:
        answer = json.loads(output or "{}")
    except (ValueError, RecursionError):
        answer = None
    if answer == {}:
        return None
    theirs = table(table(answer).get("hookSpecificOutput"))
    decision = theirs.get("permissionDecision") or table(answer).get("decision")
    if decision not in ("allow", "deny", "ask"):
        return Verdict("deny", 'the pre-tool hook must print {"decision": "allow"}, "deny" or "ask", or nothing')
    reason = flatten(string(theirs.get("permissionDecisionReason") or answer.get("reason")), 500)
    return Verdict(decision, f"the pre-tool hook says {reason or decision}", is_fixed=True)
