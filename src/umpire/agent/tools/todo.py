"""The model's to-do list."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field

from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.tools.base import Action, Arguments, Output, Workspace
from umpire.system.text import flatten

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}


class Item(BaseModel):
    content: str
    status: Literal["pending", "in_progress", "completed"]


class TodoWrite(Arguments):
    """Replaces your to-do list, which the user sees and compaction keeps. Use it for work of three steps or more, and
    update it as each one ends."""

    todos: list[Item] = Field(max_length=100)

    def plan(self, workspace: Workspace, call: str) -> Action:
        def run() -> Output:
            workspace.todos = "\n".join(f"{_MARKS[item.status]} {flatten(item.content, 300)}" for item in self.todos)
            return Output(workspace.todos or "The list is empty.")

        done = sum(item.status == "completed" for item in self.todos)
        return Action(Use("TodoWrite", Effect.READ, f"{done} of {len(self.todos)} done"), run)
