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


@dataclass(frozen=True)
class _Scope:
    """What an answer of "always" covers."""

    description: str
    key: str = ""  # tells apart approvals that have the same description


@dataclass
class Gate:
    mode: str
    rules: Rules
    hook: PermissionHook | None = None
    ask: Callable[[Question], Consent] | None = None  # None when nobody is there
    _approved: set[_Scope] = field(default_factory=set)

    def verdict(self, use: Use, arguments: Json) -> Verdict:
        """The answer may be `ask` even when nobody is there to ask."""
        verdict = self.rules.decide(use, self.mode)
        if self.hook and verdict.answer != "deny":
            said = self.hook.consult({"tool_name": use.tool, "tool_input": arguments, "permission_mode": self.mode})
            if said and (said.answer == "deny" or not verdict.is_fixed):
                verdict = said
        if verdict.answer == "ask" and not verdict.is_fixed and _scope(use) in self._approved:
            return Verdict("allow")
        return verdict

    def consent(self, use: Use, diff: str, verdict: Verdict) -> Consent:
        assert self.ask
        reason = verdict.reason if verdict.is_fixed else ""
        always = "" if verdict.is_fixed else _scope(use).description
        consent = self.ask(Question(use, diff, reason, always))
        if consent.given and consent.always and always:
            self._approved.add(_scope(use))
        return consent


def _scope(use: Use) -> _Scope:
    if use.effect is Effect.EDIT:
        return _Scope("all edits")
    if use.tool == "Bash":
        return _Scope("this command", use.subject)
    return _Scope(use.host or use.tool, use.tool)
