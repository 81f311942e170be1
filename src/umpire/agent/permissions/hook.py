"""The user's pre-tool hook."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from umpire.agent.keys import platform_shell
from umpire.agent.messages import Json
from umpire.agent.permissions.rules import Verdict
from umpire.agent.providers.wire import string, table
from umpire.system.processes import children
from umpire.system.text import flatten


@dataclass(frozen=True)
class Hook:
    command: str
    root: Path
    env: Mapping[str, str]
    timeout_s: float

    def consult(self, payload: Json) -> Verdict | None:
        """None if it prints nothing. A hook that fails denies, since the user relies on it to."""
        given = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(self.root)} | payload).encode()
        try:
            ended = children.run(
                platform_shell(self.command),
                cwd=self.root,
                env=self.env,
                stdin=given,
                keep=32_768,
                timeout=self.timeout_s,
            )
        except OSError as error:
            return Verdict("deny", f"the pre-tool hook could not start: {error.strerror}")
        if ended.cause == "timeout":
            return Verdict("deny", f"the pre-tool hook gave no answer in {self.timeout_s:g} s")
        if ended.exit_code:
            return Verdict(
                "deny", flatten(f"the pre-tool hook exited {ended.exit_code}: {ended.stderr}", 500).strip(":")
            )
        return _verdict(ended.stdout)


def _verdict(output: str) -> Verdict | None:
    """It may also answer as a hook for Claude Code would."""
    try:
        answer = json.loads(output.strip().removeprefix("\ufeff") or "{}")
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
