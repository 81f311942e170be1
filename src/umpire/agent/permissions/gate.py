"""Puts the rules, the hook and the user's word together. A sub-agent passes the same gate as its parent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from umpire.agent.hooks.permission import PermissionHook
from umpire.agent.messages import Json
from umpire.agent.permissions.rules import Effect, Rules, Use, Verdict


@dataclass(frozen=True)
class Question:
    use: Use
    diff: str
    reason: str  # empty if it is only the mode that asks
    always: str  # what a lasting approval would cover; empty if none can be given


@dataclass(frozen=True)
class Consent:
    given: bool
    always: bool = False
    message: str = ""  # for the model


@dataclass
class Gate:
    mode: str
    rules: Rules
    hook: PermissionHook | None = None
    ask: Callable[[Question], Consent] | None = None  # None when nobody is there
    _approved: set[tuple[str, str]] = field(default_factory=set)

    def verdict(self, use: Use, arguments: Json) -> Verdict:
        """It may say to ask even when nobody is there."""
        verdict = self.rules.decide(use, self.mode)
        if self.hook and verdict.answer != "deny":
            said = self.hook.consult({"tool_name": use.tool, "tool_input": arguments, "permission_mode": self.mode})
            verdict = said if said and (said.answer == "deny" or not verdict.is_fixed) else verdict
        if verdict.answer == "ask" and not verdict.is_fixed and _scope(use) in self._approved:
            return Verdict("allow")
        return verdict

    def consent(self, use: Use, diff: str, verdict: Verdict) -> Consent:
        assert self.ask
        reason, always = (verdict.reason, "") if verdict.is_fixed else ("", _scope(use)[0])
        consent = self.ask(Question(use, diff, reason, always))
        if consent.given and consent.always and always:
            self._approved.add(_scope(use))
        return consent


def _scope(use: Use) -> tuple[str, str]:
    """What "always" covers, in words, and whatever else tells one such approval from another."""
    if use.effect is Effect.EDIT:
        return "all edits", ""
    return ("this command", use.subject) if use.tool == "Bash" else (use.host or use.tool, use.tool)
