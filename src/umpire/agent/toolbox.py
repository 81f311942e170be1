"""The path of one tool call: its arguments, the rules and the hook, the guard, the user, and the tool."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic import ValidationError

from umpire.agent.events import Emit, Finished, Started
from umpire.agent.messages import Json, ToolCall, ToolResult
from umpire.agent.permissions.gate import Gate
from umpire.agent.permissions.rules import Use, Verdict
from umpire.agent.text import join_nonempty
from umpire.agent.tools.base import Action, Output, Tool, ToolError
from umpire.failures.envelope import DeniedCall, Denier
from umpire.system.confine import Outside
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_OTHER_NAMES = {"task": "agent"}
_FAULTS = (ToolError, UmpireError, UnicodeError, OSError)


class _Malformed(ToolError):
    """The model wrote a call that cannot be read."""


class _Denied(ToolError):
    """The message is for the model, and the reason for the user."""

    def __init__(self, message: str, use: Use, by: Denier, reason: str) -> None:
        super().__init__(message)
        self.call = DeniedCall(use.tool, use.subject, by, reason)


class Toolbox:
    def __init__(self, tools: Sequence[Tool], gate: Gate, after_run: Callable[[Use, Json, Output], str]) -> None:
        """`after_run` hears of each call that ran, and returns a note for the model."""
        self.specs, self._gate, self._after_run = [tool.spec for tool in tools], gate, after_run
        self._tools = {tool.spec.name.lower(): tool for tool in tools} | {tool.spec.name: tool for tool in tools}

    def use(self, call: ToolCall, emit: Emit) -> Finished:
        """A tool that fails is a result like any other."""
        title, diff, denied, is_malformed = flatten(call.name, 80), "", None, False
        try:
            arguments, action = self._plan(call)
            title = action.use.title
            guard_note, was_shown = self._clear(action, arguments)
            emit(Started(call, title))
            output = self._run(action, arguments, guard_note)
            diff = "" if was_shown or output.is_error else action.diff
        except _FAULTS as error:
            output = _failed(error)
            is_malformed = isinstance(error, _Malformed)
            denied = _denial(error, call)
        result = ToolResult(call.id, output.text, output.is_error, output.images)
        finished = Finished(call, title, result, diff, denied, is_malformed)
        emit(finished)
        return finished

    def _run(self, action: Action, arguments: Json, guard_note: str) -> Output:
        try:
            output = _with_note(action.run(), guard_note)
        except _FAULTS as error:
            output = _failed(error)
        return _with_note(output, self._after_run(action.use, arguments, output))

    def _plan(self, call: ToolCall) -> tuple[Json, Action]:
        name = call.name.lower()
        tool = self._tools.get(call.name) or self._tools.get(_OTHER_NAMES.get(name, name))
        if not tool:
            known = ", ".join(spec.name for spec in self.specs)
            raise _Malformed(f"There is no tool `{flatten(call.name, 80)}`. The tools are {known}.")
        try:
            arguments = call.arguments()
        except ValueError as error:
            raise _Malformed(f"The arguments of {tool.spec.name} must be one JSON object: {error}.") from None
        try:
            return arguments, tool.plan(arguments, call.id)
        except ValidationError as error:
            faults = "; ".join(f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}" for fault in error.errors()[:5])
            raise _Malformed(f"The arguments of {tool.spec.name} are wrong. {faults}.") from None

    def _clear(self, action: Action, arguments: Json) -> tuple[str, bool]:
        """Raises unless the call may run. Returns the guard's note, and whether the user was asked.

        The guard rules first, so that nobody is asked about a call that it would block.
        """
        verdict = self._gate.verdict(action.use, arguments)
        if verdict.answer == "deny" or (verdict.answer == "ask" and not self._gate.ask):
            raise _without_permission(action.use, verdict)
        ruling = action.vet()
        if ruling.denied:
            raise _Denied(ruling.message, action.use, Denier.GUARD, ruling.message)
        if verdict.answer == "ask":
            consent = self._gate.consent(action.use, action.diff, verdict)
            if not consent.given:
                ending = f", and said: {consent.message}" if consent.message else "."
                raise ToolError(f"The user declined this call{ending}")
        return ruling.message, verdict.answer == "ask"


def _without_permission(use: Use, verdict: Verdict) -> _Denied:
    for_model = for_user = verdict.reason.rstrip(".")
    if verdict.answer == "ask":
        for_model += ", and nobody is here to give it"
        for_user += ", and -p cannot ask"
    if verdict.answer == "ask" and not verdict.is_fixed:
        for_user += ". Use --allow or --permission-mode"
    return _Denied(f"Permission denied: {for_model}. Do not work around this.", use, Denier.PERMISSIONS, f"{for_user}.")


def _denial(error: Exception, call: ToolCall) -> DeniedCall | None:
    if isinstance(error, Outside):
        arguments = call.sendable()
        path = arguments.get("file_path") or arguments.get("path") or ""
        return DeniedCall(call.name, str(path), Denier.PERMISSIONS, str(error))
    return error.call if isinstance(error, _Denied) else None


def _failed(error: Exception) -> Output:
    if isinstance(error, OSError) and error.filename:
        return Output(f"{error.filename}: {error.strerror}.", is_error=True)
    return Output(str(error), is_error=True)


def _with_note(output: Output, note: str) -> Output:
    return replace(output, text=join_nonempty("\n", (output.text, note)))
