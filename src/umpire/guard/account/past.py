"""Questions about the runs and trees that came before, as one conversation sees them."""

import re
from functools import cached_property

from umpire.changes.roles import INERT, is_code, is_generated, role_of
from umpire.changes.source import Excerpt, Opaque
from umpire.changes.testcode.bends import is_skipped
from umpire.changes.testcode.model import FailedTest
from umpire.changes.tree import UNSEEN, UNSEEN_EDIT, Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import Failure
from umpire.guard.account.conversation import NO_SESSION, Conversation, Moment
from umpire.guard.account.model import Author, Witness
from umpire.guard.store.records import Run

_MAX_COMPARED = 300  # files; with more, their content is not compared, and all count as different


class Past:
    """A question that cannot be settled is answered "no"."""

    def __init__(self, conversation: Conversation, tree: Tree | None = None) -> None:
        self.conversation = conversation
        self.timeline = conversation.timeline
        self._given = tree
        self._trees: dict[str, Tree | None] = {tree.id: tree} if tree else {}
        self._is_ancestor: dict[str, bool] = {}
        self._differences: dict[tuple[str, str], list[str] | None] = {}

    @cached_property
    def tree(self) -> Tree:
        """The files as they stand."""
        return self._given or self.conversation.snapshot

    @cached_property
    def start(self) -> Moment | None:
        """Where no hook saw the work begin, it is taken to have begun at HEAD."""
        if self.conversation.session == NO_SESSION and self.conversation.start is None and self.tree.head:
            return Moment(0, self.tree.committed())
        return self.conversation.start

    @cached_property
    def runs(self) -> list[Run]:
        """The latest conclusive runs in every worktree, baselines among them, the latest first."""
        return self.timeline.ledger.all_runs(self.timeline.now)

    def is_here(self, run: Run) -> bool:
        return run.worktree == self.timeline.ledger.worktree and not run.is_baseline

    def tree_of(self, run: Run) -> Tree | None:
        if run.tree not in self._trees:
            self._trees[run.tree] = self.timeline.ledger.tree(run.tree)
        return self._trees[run.tree]

    def differences(self, old: Tree | None, new: Tree | None) -> list[str] | None:
        """The files, other than docs, whose content differs. None if that is no longer known."""
        if old is None or new is None:
            return None
        if (old.id, new.id) not in self._differences:
            self._differences[old.id, new.id] = self._compare(old, new)
        return self._differences[old.id, new.id]

    def has_same_files(self, old: Tree | None, new: Tree) -> bool:
        return old is not None and old.setup.get(UNSEEN) == new.setup.get(UNSEEN) and self.differences(old, new) == []

    def lacks_the_changes(self, run: Run, failure: Failure, failed: Tree) -> bool:
        """Whether a run saw none of what has changed between the conversation's start and the tree that failed."""
        start, tree = self.start, self.tree_of(run)
        if start is None or tree is None:
            return False
        if run.at < start.at and not run.is_baseline:
            return True
        if run.worktree != self.timeline.ledger.worktree:
            return tree.head == start.tree.head and run.session != self.conversation.session
        changed, held = self.differences(start.tree, failed), self.differences(start.tree, tree)
        if changed is None or held is None:
            return False
        if tree.setup.get(UNSEEN_EDIT) != start.tree.setup.get(UNSEEN_EDIT) and not run.is_baseline:
            return False
        content = self.timeline.workspace.content
        committed = start.tree.committed()
        for path in held:
            if tree.head and content(tree, path) == content(committed, path):
                continue
            is_bystander = content(start.tree, path) is None and all(path != place for place, _ in failure.places)
            if not (run.is_baseline and is_bystander):  # a stash leaves new files where they are
                return False
        return True

    def ran_there(self, run: Run, failure: Failure, failed: Tree) -> bool:
        """Whether a run's tree had this test, and not skipped. Most runners do not list the tests that passed."""
        then = self.tree_of(run)
        changed = self.differences(then, failed)
        if then is None or changed is None:
            return False
        content = self.timeline.workspace.content
        names = _written_names(failure.test)
        for path in filter(is_code, changed if failure.test else ()):
            old, new = content(then, path) or "", content(failed, path) or ""
            is_its_file = any(path == place for place, _ in failure.places)
            if is_its_file and (isinstance(old, Opaque) or not old):
                return False
            if any(_has_word(new, name) and not _has_word(old, name) for name in names):
                return False
            test = FailedTest(failure.test)
            if is_its_file and not isinstance(old, Excerpt) and is_skipped(path, old, test):
                return False
        return True

    def follows_by_own_commits(self, head: str | None) -> bool:
        """Whether HEAD has come from that commit without a checkout, merge or reset."""
        if head and head not in self._is_ancestor:
            self._is_ancestor[head] = all(jump.start == jump.end for jump in self.timeline.workspace.jumps(head))
        return not head or self._is_ancestor[head]

    def author_of(self, files: list[str], since: float) -> Author:
        """Who changed the files. It is this conversation only if it edited some, and nobody else changed code."""
        editors = self.timeline.ledger.editors_since(since)
        mine = {path for path in files if self.conversation.session in editors.get(path, ())}
        if any(editors.get(path, set()) - {self.conversation.session} for path in files):
            return Author.ANOTHER_AGENT
        has_other_code = any(is_code(path) for path in files if path not in mine)
        if mine and not has_other_code:
            return Author.THIS_CONVERSATION
        return Author.SOMEONE_ELSE if has_other_code and not self._may_have_written(since) else Author.UNSURE

    def witness_of(self, run: Run) -> Witness:
        if run.session != self.conversation.session:
            return Witness.BASELINE if run.is_baseline else Witness.ANOTHER_CONVERSATION
        if run.agent != self.timeline.actor.agent:
            return Witness.ANOTHER_AGENT
        return Witness.THIS_AGENT if run.at >= self.conversation.context_start else Witness.BEFORE_COMPACTION

    def _may_have_written(self, since: float) -> bool:
        """Whether this conversation may have written files through the shell, as even a linter or a build can."""
        if not self.timeline.workspace.shows_everything or self.conversation.session == NO_SESSION:
            return True
        has_run_tools = any(run.at >= since and run.check.kind != "test" for run in self.runs)
        return has_run_tools or self.conversation.last_command >= since

    def _compare(self, old: Tree, new: Tree) -> list[str] | None:
        workspace = self.timeline.workspace
        try:
            paths = [path for path in workspace.changed(old, new) if role_of(path) != INERT and not is_generated(path)]
            if len(paths) > _MAX_COMPARED:
                return paths
            return [path for path in paths if workspace.content(old, path) != workspace.content(new, path)]
        except Lost:
            return None


def _has_word(text: str, word: str) -> bool:
    first = text.find(word)  # far quicker than a pattern that starts by looking behind
    return first >= 0 and re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(text, first) is not None


def _written_names(test: str) -> list[str]:
    """The pieces of a runner's name for a test that its source may spell out: its own, and a parent's in Go."""
    if re.match(r"Test\w+/", test):
        parent, *_, leaf = test.split("/")
        return [parent, leaf, leaf.replace("_", " ")]
    leaf = re.split(r"::| > | › ", re.sub(r"\[.*\]$", "", test))[-1]
    return [leaf if " " in leaf else re.split(r"[.#]", leaf)[-1]] if leaf else []
