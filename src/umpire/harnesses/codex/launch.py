"""Starts `codex exec`. The command line carries the guard's hooks, and trusts those hooks alone."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from umpire.failures.prices import Model
from umpire.harnesses import user_folder
from umpire.harnesses.codex import trust
from umpire.harnesses.codex.install import Codex
from umpire.harnesses.codex.result import CodexReader
from umpire.harnesses.node import Node
from umpire.harnesses.running.credentials import keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode, take_option
from umpire.settings.loading import Settings
from umpire.system.project import find_project

_FLAGS_FILE = "/<session-flags>/config.toml"  # the file that Codex says `-c` settings come from
_BUILT_IN_PROVIDERS = ("openai", "amazon-bedrock", "ollama", "lmstudio")  # they take no settings
_LOOSENING = ("--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me", "--full-auto")


class CodexLaunch(Launch):
    reads_with = CodexReader

    @classmethod
    def claimed(cls, environ: Mapping[str, str], settings: Settings) -> set[str]:
        providers = Node.load(Path(user_folder("codex", environ), "config.toml"))["model_providers"]
        return {name for provider in providers for name in _named_by(provider)}

    def credentials(self) -> set[str]:
        name = self._setting("model_provider").text or "openai"
        provider = self._setting("model_providers", name)
        keys = _named_by(provider)
        if env_key := self._setting("model_providers", name, "env_key").text:
            keys.add(env_key)
        if name == "openai" or provider["requires_openai_auth"]:
            keys |= keys_of("openai", "codex") | {"CODEX_ACCESS_TOKEN"}
        elif name in _BUILT_IN_PROVIDERS:
            keys |= keys_of(name)
        return keys

    def plan(self) -> Plan:
        args, project = list(self.arm.args), find_project(str(self.cwd))
        if self.job.read_only:
            args = [*take_option(args, "-s", "--sandbox", flags=_LOOSENING).rest, "--sandbox", "read-only"]
        if not (project and project.in_git) and "--skip-git-repo-check" not in args:
            args.append("--skip-git-repo-check")
        overrides = [word for key, value in self._overrides().items() for word in ("-c", f"{key}={_toml(value)}")]
        argv = [*self._program(), "exec", "--json", *self._model(), *overrides, *args, "-"]
        return Plan(argv, self._environment(), encode(self.job.prompt))

    def _asked_for(self) -> Model:
        provider = "local" if "--oss" in self.arm.args else self._setting("model_provider").text
        return Model(self.arm.model or self._setting("model").text, provider)

    def _overrides(self) -> dict[str, object]:
        hooks = Codex(None).hooks()
        entries = [(event, at, group) for event, groups in hooks.items() for at, group in enumerate(groups)]
        handlers = trust.handlers_in(_FLAGS_FILE, entries)
        trusted = {handler.key: {"trusted_hash": handler.hash} for handler in handlers}
        overrides: dict[str, object] = {f"hooks.{event}": groups for event, groups in hooks.items()}
        overrides |= {"hooks.state": trusted, "approval_policy": "never"}
        overrides["features.unbounded_connection_retries"] = False
        if self._setting("sandbox_mode").text != "danger-full-access":
            overrides["sandbox_mode"] = "workspace-write"
        provider = self._setting("model_provider").text
        if provider and provider not in _BUILT_IN_PROVIDERS and "." not in provider:
            overrides |= {f"model_providers.{provider}.{kind}_max_retries": 0 for kind in ("request", "stream")}
        return overrides

    def _setting(self, *path: str) -> Node:
        """From the arm's `-c`, or else its profile, or else the user's `config.toml`."""
        for given in reversed(take_option(self.arm.args, "-c", "--config").values):
            key, _, value = given.partition("=")
            if key.strip() == ".".join(path):
                return Node(value.strip("\"' "))
        profiles = [f"{name}.config.toml" for name in take_option(self.arm.args, "-p", "--profile").values]
        for name in (*profiles, "config.toml"):
            found = Node.load(self.user_folder / name)
            for key in path:
                found = found[key]
            if found:
                return found
        return Node()


def _named_by(provider: Node) -> set[str]:
    return {name.text for name in (provider["env_key"], *provider["env_http_headers"]) if name.text}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value)


LAUNCH = CodexLaunch
