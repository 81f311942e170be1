"""The sub-agent."""

from __future__ import annotations

from collections.abc import Callable

from pydantic import Field

from umpire.agent.limits import Stop
from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.text import clip
from umpire.agent.tools.base import MAX_OUTPUT, Action, Arguments, Output, Tool, ToolError
from umpire.failures.kinds import Kind


class Agent(Arguments):
    """Gives a self-contained task to a sub-agent with a fresh context, and returns its report. Use it for a wide
    search whose details you do not need. It sees nothing of this conversation, has your permissions and no more, and
    cannot start another."""

    prompt: str = Field(min_length=1, pattern=r"\S", description="The whole task, and what to report.")
    description: str = Field("", description="The task in a few words, for the user.")


def delegating_to(work: Callable[[str], str]) -> Tool:
    """The tool that starts a sub-agent. It needs no approval, since each of its calls passes the parent's gate."""

    def run(prompt: str) -> Output:
        try:
            return Output(clip(work(prompt), MAX_OUTPUT))
        except Stop as stop:
            if stop.failure.kind is Kind.TIMEOUT or stop.failure.kind.counts_as != "failed":
                raise  # the limits and the provider are the parent's too
            raise ToolError(f"The sub-agent stopped with {stop.failure.kind}: {stop.failure.message}") from None

    def plan(arguments: Agent, call: str) -> Action:
        use = Use("Agent", Effect.READ, arguments.description or arguments.prompt)
        return Action(use, lambda: run(arguments.prompt))

    return Agent.tool(plan)
