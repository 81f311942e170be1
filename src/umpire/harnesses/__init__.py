"""One package for each coding agent: `hooks` translates its events, `setup` installs them, `launch` starts it
headless, and `reader` reads what it printed."""

from __future__ import annotations

import os
from collections.abc import Mapping
from types import ModuleType

_GPTME_PLUGIN = "plugins/umpire_guard/__init__.py", "plugins/umpire_guard/hooks/guard.py"

# For each harness: the variable that moves its user folder, and that folder without it. Then the files that keep
# its hooks running, which the agent must leave alone: those in a project, and those in the user folder.
REGISTRY = {
    "claude-code": (
        "$CLAUDE_CONFIG_DIR ~/.claude",
        ".claude/settings.json .claude/settings.local.json",
        "settings.json",
    ),
    "codex": ("$CODEX_HOME ~/.codex", ".codex/hooks.json .codex/config.toml", "hooks.json config.toml"),
    "copilot": (
        "$COPILOT_HOME ~/.copilot",
        ".github/hooks/umpire.json .github/copilot/settings.json",
        "hooks/umpire.json settings.json config.json",
    ),
    "gemini": ("$GEMINI_CLI_HOME/.gemini ~/.gemini", ".gemini/settings.json", "settings.json trustedFolders.json"),
    "gptme": (
        "~/.config/gptme",
        "gptme.toml .github/gptme.toml " + " ".join(f".gptme/{name}" for name in _GPTME_PLUGIN),
        "config.toml " + " ".join(_GPTME_PLUGIN),
    ),
    "opencode": ("$XDG_CONFIG_HOME/opencode ~/.config/opencode", ".opencode/plugins/umpire.js", "plugins/umpire.js"),
}


def load(name: str, module: str) -> ModuleType:
    if name not in REGISTRY:
        raise LookupError(f"`{name}` is not a harness that Umpire knows")
    return __import__(f"{__name__}.{name.replace('-', '_')}.{module}", fromlist=["_"])


def user_folder(name: str, env: Mapping[str, str] = os.environ) -> str:
    *moved, default = REGISTRY[name][0].split()
    for variable, _, rest in (each[1:].partition("/") for each in moved):
        if base := env.get(variable):
            return os.path.abspath(os.path.join(base, rest))
    return os.path.expanduser(default.replace("~", env.get("HOME") or "~", 1))


def hook_files(root: str) -> list[str]:
    """The usual user folder counts beside a moved one, since `umpire run` moves Gemini CLI's."""
    paths = (
        f"{folder}/{file}"
        for name, (_, in_project, for_user) in REGISTRY.items()
        for folder, files in ((root, in_project), (user_folder(name), for_user), (user_folder(name, {}), for_user))
        for file in files.split()
    )
    return list(dict.fromkeys(paths))
