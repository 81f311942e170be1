"""The agent's settings, with the command line's flags on top."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from umpire.agent.permissions.rules import Rule, Rules
from umpire.agent.providers.endpoint import PRESETS, Endpoint, choose
from umpire.settings.loading import Settings, read_file
from umpire.settings.schema import option
from umpire.system import home
from umpire.system.errors import UmpireError

_ADDRESS = ("base_url", "api_key_env")


@dataclass(frozen=True)
class Config:
    settings: Settings
    flags: Mapping[str, Any]  # those that were given, by the name of their setting

    @classmethod
    def checked(cls, settings: Settings, given: Mapping[str, Any]) -> Config:
        flags = {key: value for key, value in given.items() if value not in (None, [])}
        for key in ("allow", "ask", "deny"):
            for rule in flags.get(key, ()):
                Rule.parse(rule)
        for key, value in flags.items():
            option(f"agent.{key}").check("--" + key.removesuffix("_s").replace("_", "-"), value)
        return cls(settings, flags)

    def __getitem__(self, key: str) -> Any:
        """A flag adds to a list, and replaces anything else."""
        stored = self.settings[f"agent.{key}"]
        return stored + self.flags.get(key, []) if isinstance(stored, list) else self.flags.get(key, stored)

    def resuming(self, choice: Mapping[str, str]) -> Config:
        """A resumed conversation keeps its model and endpoint, unless the flags name a model or a profile."""
        return self if self.flags.keys() & {"model", "profile"} else replace(self, flags={**choice, **self.flags})

    def choice(self, endpoint: Endpoint) -> dict[str, str]:
        """The flags that would choose this endpoint again."""
        given = {key: self.flags[key] for key in _ADDRESS if self.flags.get(key) == getattr(endpoint, key)}
        return {"model": endpoint.label, "profile": endpoint.profile, **given}

    def endpoint(self) -> Endpoint:
        return choose(self.settings, self.flags, self.flags.get("profile", ""))

    def other_endpoint(self, name: str, current: Endpoint) -> Endpoint:
        """The endpoint of a profile or a model. A model reuses the current or first address, if its provider fits."""
        if name in self.settings["profiles"]:
            return choose(self.settings, {}, name)
        if not name.isprintable() or " " in name or name.endswith(":"):
            raise UmpireError("Write a profile's name, or PROVIDER:NAME.")
        provider, _, bare = name.partition(":")
        if provider not in PRESETS or not bare:
            provider, bare = current.provider, name
        for known in (current, self.endpoint()):
            if known.preset.base_url == PRESETS[provider].base_url:
                return known.renamed(provider, bare)
        return choose(self.settings, {"model": name})

    def rules(self) -> Rules:
        def parsed(key: str) -> list[Rule]:
            return [Rule.parse(text) for text in self[key]]

        return Rules(allow=parsed("allow"), ask=parsed("ask"), deny=parsed("deny"))

    def key_variables(self) -> Iterator[str]:
        """Every variable that is named as holding a key, also by a setting that is overridden or waits for trust."""
        yield self.flags.get("api_key_env", "")
        for values in (self.settings.values, self.settings.waiting, read_file(home.config_file(), [])):
            yield values.get("agent.api_key_env", "")
            for tables in (values.get("profiles", {}), values.get("mcp", {})):
                yield from (table.get("api_key_env", "") for table in tables.values())

    def untrusted(self) -> list[str]:
        return [name for name in self.settings.waiting if name.partition(".")[0] in ("agent", "profiles", "mcp")]
