"""Starts `opencode run`, with the guard's plugin named in its inline settings."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from umpire.harnesses import user_folder
from umpire.harnesses.hook_entries import parse
from umpire.harnesses.node import Node
from umpire.harnesses.opencode.install import OpenCode
from umpire.harnesses.opencode.result import OpenCodeReader
from umpire.harnesses.running.credentials import COMMON_PROVIDERS, keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode, take_option
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError

_INLINE = "OPENCODE_CONFIG_CONTENT"
_FILES = ("opencode.jsonc", "opencode.json")
_READ_ONLY = {"edit": "deny", "bash": "deny"}  # its plan agent may run any command


class OpenCodeLaunch(Launch):
    reads_with = OpenCodeReader

    @classmethod
    def claimed(cls, environ: Mapping[str, str], settings: Settings) -> set[str]:
        """Inline settings may hold a key."""
        providers = (provider for config in _configs(environ) for provider in config["provider"])
        return {_INLINE}.union(*map(_named_by, providers))

    def credentials(self) -> set[str]:
        """A project's settings may choose the model, but only the user's own may name a variable."""
        configs = _configs(self.env)
        project_configs = [Node.load(self.cwd / name) for name in _FILES]
        chosen = [config["model"].text for config in (*configs, *project_configs) if config["model"].text]
        models = [self.arm.model] if self.arm.model else chosen
        providers = [model.partition("/")[0] for model in models]
        if not providers:
            providers = [*COMMON_PROVIDERS, *(name for config in configs for name in config["provider"].table)]
        named = (_named_by(config["provider"][name]) for config in configs for name in providers)
        return keys_of("opencode", *providers).union(*named, ["OPENCODE_AUTH_CONTENT"])

    def plan(self) -> Plan:
        setup, args, theirs = OpenCode(None), list(self.arm.args), _inline(self.env)
        plugins = {
            self.scratch / "umpire.js": setup.plugin_files()[setup.file],
            self.scratch / "umpire-watch.js": files(__package__).joinpath("watch.js").read_text(encoding="utf-8"),
        }
        if not theirs and self.env.get(_INLINE, "").strip("{} \n"):
            raise UmpireError(f"{_INLINE} cannot be read as JSON. Correct it.")
        their_plugins = [plugin.value for plugin in theirs["plugin"]]
        config = theirs.table | {"plugin": [*their_plugins, *map(Path.as_uri, plugins)]}
        # Without this, OpenCode stops at the first call that its permissions deny.
        config["experimental"] = {"continue_loop_on_deny": True} | theirs["experimental"].table
        needed = {_INLINE: json.dumps(config)}
        if self.job.read_only:
            args = [*take_option(args, "--agent").rest, "--agent", "plan"]
            permissions = Node.parse(self.env.get("OPENCODE_PERMISSION", "")).table
            needed["OPENCODE_PERMISSION"] = json.dumps(permissions | _READ_ONLY)
        argv = [*self._program(), "run", "--format", "json", "--print-logs", "--log-level", "ERROR", *self._model()]
        if "--title" not in args:
            argv += ["--title", "umpire run"]
        argv += args
        return Plan(argv, self._environment(needed=needed), encode(self.job.prompt), plugins)


def _inline(env: Mapping[str, str]) -> Node:
    return Node(parse(".json", env.get(_INLINE)))


def _configs(env: Mapping[str, str]) -> list[Node]:
    folders = [user_folder("opencode", env)]
    if extra_folder := env.get("OPENCODE_CONFIG_DIR"):
        folders.insert(0, extra_folder)
    paths = [Path(env.get("OPENCODE_CONFIG", "")), *(Path(folder, name) for folder in folders for name in _FILES)]
    return [_inline(env), *map(Node.load, paths)]


def _named_by(provider: Node) -> set[str]:
    return {*re.findall(r"\{env:(\w+)\}", str(provider.value)), *(name.text for name in provider["env"])}


LAUNCH = OpenCodeLaunch
