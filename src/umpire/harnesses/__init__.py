"""One package for each coding agent: `hooks` translates its events, and `setup` installs them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# Each harness's package, and the files that may hold its hook entries, which the agent must leave alone.
REGISTRY = {
    "claude-code": ("claude_code", ".claude/settings.json .claude/settings.local.json ~/.claude/settings.json"),
}


def load(name: str, module: str) -> ModuleType:
    return __import__(f"{__name__}.{REGISTRY[name][0]}.{module}", fromlist=["_"])
