"""Allow, ask and deny rules, such as `Bash(git *)` and `Edit(src/**)`, and what each mode does without them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from umpire.agent.globs import path_matches, text_matches
from umpire.agent.permissions.commands import every_command, plain_commands
from umpire.settings.agent import RULE
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

Answer = Literal["allow", "ask", "deny"]
BUILT_IN = ("Read", "Write", "Edit", "Glob", "Grep", "Bash", "Jobs", "WebFetch", "TodoWrite", "Agent")
_WRITERS, _READERS = ("Write", "Edit"), ("Read", "Glob", "Grep")


class Effect(Enum):
    READ = auto()
    EDIT = auto()
    FETCH = auto()
    RUN = auto()


_UNASKED = {
    "plan": {Effect.READ},
    "default": {Effect.READ},
    "accept-edits": {Effect.READ, Effect.EDIT},
    "bypass": set(Effect),
}


@dataclass(frozen=True)
class Use:
    """A call as the rules see it."""

    tool: str
    effect: Effect
    subject: str  # the command, the address, or the file's real path in the workspace
    paths: tuple[str, ...] = ()  # the real path, relative and absolute, and then the same as it was written
    host: str = ""

    @classmethod
    def of_path(cls, tool: str, effect: Effect, root: Path, given: str, real: Path) -> Self:
        inside, written = real.relative_to(root).as_posix(), os.path.normpath(root / given)
        return cls(tool, effect, inside, (inside, real.as_posix(), os.path.relpath(written, root), written))

    def titled(self, subject: str) -> Self:
        return replace(self, subject=subject)

    @property
    def title(self) -> str:
        return f"{self.tool}({flatten(self.subject, 200)})"


@dataclass(frozen=True)
class Rule:
    tool: str
    pattern: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = RULE.fullmatch(text)
        tool = found[1] if found else ""
        if not found or not (tool.startswith("mcp__") or any(text_matches(tool, name) for name in BUILT_IN)):
            raise UmpireError(
                f"`{flatten(text, 80)}` is not a rule. Write TOOL or TOOL(PATTERN), such as 'Bash(git *)'. "
                f"The tools are {', '.join(BUILT_IN)} and mcp__SERVER__TOOL."
            )
        return cls(tool, (found[2] or "").strip())

    def __str__(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    def names(self, tool: str) -> bool:
        """`Edit` and `Write` stand for each other, `Read` for searches too, and `mcp__SERVER` for all its tools."""
        if self.tool in _WRITERS and tool in _WRITERS:
            return True
        if self.tool == "Read" and tool in _READERS:
            return True
        return text_matches(self.tool, tool) or tool.startswith(f"{self.tool}__")

    def grants(self, use: Use) -> bool:
        """Whether this allow rule covers the call. For a link, only its target counts."""
        if not self.names(use.tool):
            return False
        if self.pattern in ("", "*"):
            return True
        return self._fits_path(use.paths[:2], str) if use.paths else self._fits(use)

    def catches(self, use: Use) -> bool:
        """Whether this deny or ask rule covers the call. In doubt, it does.

        A rule against reading a file also covers editing it, since an edit would show what the file holds.
        """
        if not (self.names(use.tool) or (self.tool == "Read" and self.pattern and use.tool in _WRITERS)):
            return False
        if self.pattern in ("", "*"):
            return True
        if use.paths:
            folders = [str(folder) for path in use.paths for folder in PurePosixPath(path).parents if folder.name]
            return self._fits_path([*use.paths, *folders], str.casefold)
        if use.tool == "Bash":
            return any(self._fits(use.titled(command)) for command in every_command(use.subject))
        return self._fits(use)

    def _fits(self, use: Use) -> bool:
        if use.host and "://" not in self.pattern:
            return text_matches(self.pattern.removeprefix("domain:").lower(), use.host)
        pattern = self.pattern.removesuffix(":*") + " *" if self.pattern.endswith(":*") else self.pattern
        return text_matches(pattern, use.subject) or text_matches(pattern.removesuffix(" *"), use.subject)

    def _fits_path(self, paths: Iterable[str], fold: Callable[[str], str]) -> bool:
        """A pattern that starts with a slash is an absolute path, or else one from the workspace's root."""
        pattern = fold(os.path.expanduser(self.pattern))
        is_rooted = pattern.startswith("/")

        def fits(path: str) -> bool:
            if path.startswith("/"):
                return is_rooted and path_matches(pattern, fold(path))
            return path_matches(f".{pattern}" if is_rooted else pattern, fold(path))

        return any(map(fits, paths))


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    reason: str = ""
    is_fixed: bool = False  # neither the hook nor an earlier approval can loosen it


@dataclass
class Rules:
    allow: list[Rule] = field(default_factory=list)
    ask: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)

    def decide(self, use: Use, mode: str) -> Verdict:
        if rule := next((rule for rule in self.deny if rule.catches(use)), None):
            return Verdict("deny", f"the rule {rule} denies it", is_fixed=True)
        if mode == "plan" and use.effect in (Effect.EDIT, Effect.RUN):
            return Verdict("deny", "plan mode changes nothing and runs no command", is_fixed=True)
        if rule := next((rule for rule in self.ask if rule.catches(use)), None):
            return Verdict("ask", f"the rule {rule} asks for approval", is_fixed=True)
        if use.effect in _UNASKED[mode] or self._allows(use):
            return Verdict("allow")
        return Verdict("ask", f"{mode} mode asks for approval")

    def restricts(self, use: Use) -> bool:
        """Whether a rule bars something that a call meets on its way, such as a file in a search or a redirect.

        Nobody can be asked at that point, so an ask rule with a pattern bars it too.
        """
        asking = [rule for rule in self.ask if rule.pattern]
        return any(rule.catches(use) for rule in (*self.deny, *asking))

    def _allows(self, use: Use) -> bool:
        """A command line is allowed if it is plain and each command in it is, or if a rule spells it out whole."""
        if use.tool != "Bash":
            return any(rule.grants(use) for rule in self.allow)
        rules = [rule for rule in self.allow if rule.names("Bash")]
        if any(rule.pattern in ("", "*", use.subject.strip()) for rule in rules):
            return True
        commands = plain_commands(use.subject)
        if commands is None:
            return False
        return all(any(rule.grants(use.titled(command)) for rule in rules) for command in commands)
