"""What the guard remembers of one conversation between its events."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from umpire.changes.roles import SOURCE, holds_runner_settings, role_of
from umpire.changes.tree import Tree
from umpire.guard.calls import Call
from umpire.guard.events import Result
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest

NO_SESSION = digest("")
_ANONYMOUS_PAUSE = 1800  # seconds
# Git says nothing of its own when a hook fails, so any failure that is not one of git's is taken for a hook's.
_HOOK_SPOKE = re.compile(
    r"(?s)\A(?!.*(?:nothing (?:added )?to commit|no changes added|^fatal: |\[rejected\]))", re.MULTILINE
)
WATCHED = "watched "  # the prefix of the notes on failures whose tests may be bent
_SAID = "said "
_BACKGROUND_FOR = 3600  # seconds after which a check that never reported is taken to be over


@dataclass(frozen=True)
class Moment:
    at: float
    tree: Tree


class Conversation:
    """The ledger's notes on one conversation. Subagents share their parent's."""

    def __init__(self, timeline: Timeline, session: str | None = None) -> None:
        """`session` is a hash, as the ledger stores it. It is that of the timeline's actor unless it is given."""
        self.timeline = timeline
        self.session = session or digest(timeline.actor.session)

    def get(self, name: str) -> Any:
        return self.timeline.ledger.note(self.session, name)

    def all(self, prefix: str) -> dict[str, Any]:
        return self.timeline.ledger.notes(self.session, prefix)

    def put(self, name: str, value: object) -> None:
        """None forgets."""
        self.timeline.ledger.put_note(self.session, name, value, self.timeline.now)

    def forget(self, name: str) -> None:
        if self.get(name) is not None:
            self.put(name, None)

    @cached_property
    def snapshot(self) -> Tree:
        return self.timeline.workspace.snapshot()

    def begin(self) -> None:
        """Records the files that the conversation starts from, unless that has been done."""
        if self.get("start") is None:
            self.timeline.take_first_look(self.snapshot)
            self._mark("start", self.snapshot)

    def restart_if_anonymous_and_idle(self) -> None:
        """Without an id, only a pause tells a new conversation from a compaction."""
        timeline = self.timeline
        if self.session == NO_SESSION and timeline.now - timeline.ledger.last_active(self.session) > _ANONYMOUS_PAUSE:
            for name in self.all(""):
                self.put(name, None)

    def hear_prompt(self) -> None:
        """Starts a turn. An interrupted turn goes on instead, since nobody has been told how it left the work."""
        self.begin()
        self.put("prompt", self.timeline.now)
        if self.get("turn has ended"):
            self._mark("turn", self.snapshot)
            self.forget("turn has ended")

    def end_turn(self, tree: Tree | None) -> None:
        """`tree` is None if the agent has been sent back to work."""
        self.put("turn has ended", True)
        if tree:
            self._mark("turn", tree)

    def hear_command(self, call: Call, result: Result) -> None:
        now = self.timeline.now
        if call.may_change_results:
            self.timeline.ledger.put_command(self.timeline.actor, now)
        if call.commits:
            self.put("last commit", now)
        if call.records_history and not call.skips_hooks:
            hook_failed = result.exit_code and _HOOK_SPOKE.search(result.output)
            self.put("hook failed", True if hook_failed else None)
        if call.stashes and not call.unstashes:
            self.put("is stashed", True)
        elif call.git:
            self.forget("is stashed")

    def may_bend(self, paths: Collection[str]) -> bool:
        """Whether a change to these files could bend a test. Plain source that no failure points into cannot."""
        watched = self.all(WATCHED).values()
        places = tuple(place for note in watched for place, _ in note["places"])
        plain = [path for path in paths if role_of(path) == SOURCE and not holds_runner_settings(path)]
        return bool(watched) and any(path not in plain or path.endswith(places) for path in paths)

    @property
    def last_command(self) -> float:
        return self.timeline.ledger.last_command(self.session)

    @property
    def start(self) -> Moment | None:
        return self._moment("start")

    @property
    def turn_start(self) -> Moment | None:
        return self._moment("turn") or self.start

    def forget_context(self) -> None:
        """The present agent can no longer see what came before."""
        self.put(f"context of {self.timeline.actor.agent}", self.timeline.now)

    @property
    def context_start(self) -> float:
        return float(self.get(f"context of {self.timeline.actor.agent}") or 0)

    def set_running(self, call: str, is_running: bool) -> None:
        self.put(f"running {call}", self.timeline.now if is_running else None)

    @property
    def is_checking(self) -> bool:
        return any(self.timeline.now - started < _BACKGROUND_FOR for started in self.all("running ").values())

    @property
    def said(self) -> frozenset[str]:
        """The keys of what must be said only once."""
        return frozenset(self.all(_SAID))

    def have_said(self, keys: tuple[str, ...]) -> None:
        for key in keys:
            self.put(_SAID + key, True)

    def _mark(self, name: str, tree: Tree) -> None:
        just_before = self.timeline.now - 1e-4  # so that an edit in the present event comes after it
        self.put(name, [just_before, self.timeline.keep_tree(tree)])

    def _moment(self, name: str) -> Moment | None:
        at, id = self.get(name) or (0, "")
        tree = self.timeline.ledger.tree(id)
        return Moment(at, tree) if tree else None
