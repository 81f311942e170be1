"""The working tree at one moment: a commit, and how the files differ from it."""

import json
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from umpire.system.digest import digest

IGNORED = "ignored file "  # in `setup`, before the path of an edited file that git ignores
INSTALL = "install"  # in `setup`, the latest call that changed the environment
UNSEEN = "unseen change"  # in `setup`, the latest call whose effect on the files a transcript does not show
UNSEEN_EDIT = "unseen edit"  # in `setup`, the latest such call that may have been the agent's own edit


@dataclass(frozen=True)
class Tree:
    head: str | None  # "" before the first commit, None where there is no git
    # A stored text's id, a hash that starts with "#", or None for a deleted file.
    files: dict[str, str | None] = field(default_factory=dict)
    # Hashes of what git does not show: `.env` files, ignored files, modes, the last install.
    setup: dict[str, str] = field(default_factory=dict)

    @cached_property
    def id(self) -> str:
        return digest(self.dump())

    def dump(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        return json.dumps([self.head, self.files, self.setup], separators=(",", ":"), sort_keys=True)

    @staticmethod
    @lru_cache(64)  # each event asks again for the trees of the latest runs
    def load(text: str) -> "Tree":
        return Tree(*json.loads(text))

    def committed(self) -> "Tree":
        """The same tree without its uncommitted changes."""
        return Tree(self.head, {}, self.setup)
