"""Briefs the model again in a harness that compacts a conversation without firing a start event.

Such a harness takes no context from its compaction hook, so the briefing goes with the next prompt or tool result.
"""

import os

from umpire.guard import Ruling
from umpire.harnesses.hooked import HookedGuard, as_text, join_lines
from umpire.harnesses.transcripts.rows import Row
from umpire.system.project import find_project

_ANNOUNCED = "compaction announced"
_LAST_SEEN = "compaction seen"


class Compactions:
    """Tracks the compactions of the agent that sent the hook event `payload`."""

    def __init__(self, harness: str, payload: Row, *, root: str | None = None) -> None:
        start = {key: payload[key] for key in ("session_id", "agent_id", "cwd", "timestamp") if key in payload}
        self._guard = HookedGuard(harness, start | {"hook_event_name": "SessionStart", "source": "compact"}, root=root)
        self._cwd, self._agent = as_text(payload.get("cwd")), as_text(payload.get("agent_id"))

    def announce(self) -> None:
        self._keep(_ANNOUNCED, "yes")

    def take(self, latest: str = "") -> bool:
        """True once for each compaction. `latest` names the last one that the transcript shows, if any."""
        was_announced = bool(self._guard.take(_ANNOUNCED + self._agent))
        if not latest:
            return was_announced
        last_seen = self._guard.take(_LAST_SEEN + self._agent)
        is_watched = self._keep(_LAST_SEEN, latest)
        return was_announced or (is_watched and latest != last_seen)

    def brief(self, ruling: Ruling, latest: str = "") -> Ruling:
        """Adds the briefing to a note, if there has been a compaction since the last one."""
        if ruling.denied or not self.take(latest):
            return ruling
        return Ruling(message=join_lines(ruling.message, self._guard.briefing()))

    def _keep(self, name: str, text: str) -> bool:
        """Returns whether the text was kept. A folder that Umpire does not watch yet needs no briefing, and is left
        alone.
        """
        project = find_project(self._cwd)
        if not project or not os.path.isdir(project.state):
            return False
        self._guard.keep(name + self._agent, text)
        return True
