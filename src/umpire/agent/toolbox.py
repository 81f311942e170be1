"""The path of one tool call: its arguments, the rules and the hook, the guard, the user, and then the tool."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import ValidationError

from umpire.agent.events import Emit, Finished, Started
from umpire.agent.messages import Json, ToolCall, ToolResult
from umpire.agent.permissions.gate import Gate
from umpire.agent.tools.base import Action, Output, Tool, ToolError
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_OTHER_NAMES = {"task": "agent"}


class _Malformed(ToolError):
    """The model wrote a call that cannot be read."""


class Toolbox:
    def __init__(self, tools: Sequence[Tool], gate: Gate) -> None:
        self.specs, self._gate = [tool.spec for tool in tools], gate
        self._tools = {tool.spec.name.lower(): tool for tool in tools} | {tool.spec.name: tool for tool in tools}

    def use(self, call: ToolCall, emit: Emit) -> tuple[ToolResult, bool]:
        """The result, and whether the call was malformed. A tool that fails is a result like any other."""
        title, diff, is_malformed = flatten(call.name, 80), "", False
        try:
            arguments, action = self._plan(call)
            title = action.use.title
            note, was_shown = self._clear(action, arguments)
            emit(Started(call, title))
            output = action.run()
            output = Output("\n".join(filter(None, (output.text, note))), output.is_error, output.images)
            diff = "" if was_shown else action.diff
        except (ToolError, UmpireError, UnicodeError) as error:
            output, is_malformed = Output(str(error), is_error=True), isinstance(error, _Malformed)
        except OSError as error:
            output = Output(f"{error.filename}: {error.strerror}." if error.filename else str(error), is_error=True)
        result = ToolResult(call.id, output.text, output.is_error, output.images)
        emit(Finished(call, title, result, diff))
        return result, is_malformed

    def _plan(self, call: ToolCall) -> tuple[Json, Action]:
        name = call.name.lower()
        if not (tool := self._tools.get(call.name) or self._tools.get(_OTHER_NAMES.get(name, name))):
            known = ", ".join(spec.name for spec in self.specs)
            raise _Malformed(f"There is no tool `{flatten(call.name, 80)}`. The tools are {known}.")
        try:
            arguments = call.arguments()
        except ValueError as error:
            raise _Malformed(f"The arguments of {tool.spec.name} must be one JSON object: {error}.") from None
        try:
            return arguments, tool.plan(arguments, call.id)
        except ValidationError as error:
            faults = "; ".join(f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}" for each in error.errors()[:5])
            raise _Malformed(f"The arguments of {tool.spec.name} are wrong. {faults}.") from None

    def _clear(self, action: Action, arguments: Json) -> tuple[str, bool]:
        """The guard's note, and whether the user was asked. Nobody is asked about what the guard would deny."""
        verdict = self._gate.verdict(action.use, arguments)
        if verdict.answer == "deny":
            raise ToolError(f"Permission denied: {verdict.reason.rstrip('.')}. Do not work around this.")
        if (ruling := action.vet()).denied:
            raise ToolError(ruling.message)
        if verdict.answer == "ask" and not (consent := self._gate.consent(action.use, action.diff, verdict)).given:
            raise ToolError(
                f"The user declined this call{f', and said: {consent.message}' if consent.message else '.'}"
            )
        return ruling.message, verdict.answer == "ask"
