"""The hooks that hear of a conversation's start, of each tool's result and of a turn's end. They decide nothing."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from umpire.agent.config import Config
from umpire.agent.events import Emit, Warned
from umpire.agent.hooks.runner import HookRunner
from umpire.agent.keys import Keys
from umpire.agent.messages import Json
from umpire.agent.providers.wire import string, table
from umpire.agent.text import clip
from umpire.system.text import strip_colours

_LONGEST_NOTE = 10_000


class Moment(Enum):
    """When a hook runs. Each has a setting, and the name that Claude Code gives the event."""

    START = "start_hook", "SessionStart"
    AFTER_TOOL = "post_tool_hook", "PostToolUse"
    TURN_END = "turn_end_hook", "Stop"

    def __init__(self, setting: str, event: str) -> None:
        self.setting, self.event = setting, event


@dataclass(frozen=True)
class Lifecycle:
    config: Config
    runner: HookRunner
    keys: Keys
    emit: Emit
    context: Callable[[], Json]  # what every event says of the conversation

    def is_hooked(self, moment: Moment) -> bool:
        return bool(self.config[moment.setting])

    def tell(self, moment: Moment, details: Json) -> str:
        """Runs the hook and returns its note for the model.

        Hooks often log their input, so it is scrubbed of secrets. A hook that fails only causes a warning.
        """
        if not self.is_hooked(moment):
            return ""
        run = self.runner.run(self.config[moment.setting], moment.event, self.context() | self.keys.scrub(details))
        if run.trouble:
            self.emit(Warned(f"`agent.{moment.setting}` {self.keys.scrub(run.trouble).rstrip('.')}."))
        return clip(self.keys.without_keys(strip_colours(_note_in(run.output))), _LONGEST_NOTE)


def _note_in(output: str) -> str:
    """The output as it is, or the note inside it if it is JSON in the form of Claude Code's hooks."""
    try:
        answer = json.loads(output)
    except (ValueError, RecursionError):
        return output
    if answer == {} or "hookSpecificOutput" in table(answer):
        return string(table(answer.get("hookSpecificOutput")).get("additionalContext"))
    return output
