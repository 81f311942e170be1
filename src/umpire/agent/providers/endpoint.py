"""Which model to ask, where, and how: from the flags, a profile, the settings and the presets."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from umpire.settings.agent import ENDPOINT
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.text import flatten


@dataclass(frozen=True)
class Preset:
    wire: str  # a module of this package
    key_variable: str
    base_url: str
    url_variable: str = ""  # the one that the provider's own SDK reads
    headers_variable: str = ""  # likewise: lines of `Name: value`
    header_variables: Mapping[str, str] = field(default_factory=dict)  # by the header that each one fills


_OPENAI = Preset(
    wire="responses",
    key_variable="OPENAI_API_KEY",
    base_url="https://api.openai.com/v1",
    url_variable="OPENAI_BASE_URL",
    headers_variable="OPENAI_CUSTOM_HEADERS",
    header_variables={"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
)
PRESETS = {
    "anthropic": Preset(
        wire="messages",
        key_variable="ANTHROPIC_API_KEY",
        base_url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        headers_variable="ANTHROPIC_CUSTOM_HEADERS",
    ),
    "openai": _OPENAI,
    "chat": replace(_OPENAI, wire="chat"),
    "openrouter": Preset("chat", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    "ollama": Preset("chat", "OLLAMA_API_KEY", "http://localhost:11434/v1"),
}
_OF_THE_PROVIDER = ("base_url", "api_key_env", "api_key_cmd")
_OF_ANY_MODEL = ("reasoning", "stall_s", "prompt_caching")
_EXAMPLE = "such as anthropic:claude-sonnet-5, openai:gpt-5 or ollama:qwen3-coder"


@dataclass(frozen=True)
class Endpoint:
    provider: str
    name: str
    base_url: str = ""
    api_key_env: str = ""
    api_key_cmd: str = ""
    reasoning: str = ""
    max_output_tokens: int = 0
    context_window: int = 0
    stall_s: float = ENDPOINT["stall_s"].default
    prompt_caching: bool = True
    input_price: float | None = None
    output_price: float | None = None
    cache_read_price: float | None = None
    profile: str = ""

    def renamed(self, provider: str, name: str) -> Endpoint:
        """Another model at the same address, where this one's window and prices do not apply."""
        if (provider, name) == (self.provider, self.name):
            return self
        return Endpoint(provider, name, **_only(vars(self), (*_OF_THE_PROVIDER, *_OF_ANY_MODEL, "profile")))

    @property
    def label(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def preset(self) -> Preset:
        return PRESETS[self.provider]

    @property
    def url(self) -> str:
        return (self.base_url or os.environ.get(self.preset.url_variable) or self.preset.base_url).rstrip("/")

    @property
    def extra_headers(self) -> dict[str, str]:
        headers = {name: os.environ.get(variable, "") for name, variable in self.preset.header_variables.items()}
        for line in os.environ.get(self.preset.headers_variable, "").splitlines():
            name, _, value = line.partition(":")
            headers[name.strip()] = value.strip()
        return {name: value for name, value in headers.items() if name and value}

    @property
    def key_variable(self) -> str:
        return self.api_key_env or self.preset.key_variable

    @property
    def needs_key(self) -> bool:
        """A server of the user's own may want none."""
        return bool(self.api_key_env) or (self.url == self.preset.base_url and self.provider != "ollama")


def choose(settings: Settings, flags: Mapping[str, Any], profile: str = "") -> Endpoint:
    """Flags outrank the profile, or else `[agent]`. What is set for one provider is never used for another."""
    stored = {key: settings.values[f"agent.{key}"] for key in ENDPOINT if f"agent.{key}" in settings.values}
    if not profile and not flags.get("model"):
        profile = settings["agent.profile"]
    if profile:
        stored = _only(stored, _OF_ANY_MODEL) | _profile(settings, profile)
    label = flags.get("model") or stored.get("model")
    provider, name = _split(label, settings)
    if stored.get("model", label) != label:
        is_same_provider = stored["model"].partition(":")[0] == provider
        stored = _only(stored, _OF_ANY_MODEL + _OF_THE_PROVIDER if is_same_provider else _OF_ANY_MODEL)
    if flags.get("api_key_env"):
        stored.pop("api_key_cmd", None)
    fields = stored | _only(flags, tuple(ENDPOINT))
    del fields["model"]
    endpoint = Endpoint(provider, name, **fields, profile=profile)
    ENDPOINT["base_url"].check(endpoint.preset.url_variable, endpoint.url)
    return endpoint


def _only(values: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values}


def _profile(settings: Settings, name: str) -> dict[str, Any]:
    if name in settings.waiting.get("profiles", {}) and name not in settings["profiles"]:
        raise UmpireError(f"The profile `{name}` is in the project's umpire.toml. Read it, and run `umpire trust`.")
    if name not in settings["profiles"]:
        known = ", ".join(settings["profiles"])
        fix = f"Use one of: {known}." if known else "Add [profiles.NAME] with a `model` to your config.toml."
        raise UmpireError(f"There is no profile `{flatten(name, 60)}`. {fix}")
    return dict(settings["profiles"][name])


def _split(label: str | None, settings: Settings) -> tuple[str, str]:
    if not label:
        waits = {"agent.model", "agent.profile"} & settings.waiting.keys()
        stored = "run `umpire trust` to use the project's" if waits else "set `agent.model`"
        raise UmpireError(f"No model is chosen. Give --model PROVIDER:NAME, {_EXAMPLE}, or {stored}.")
    provider, _, name = label.partition(":")
    if provider not in PRESETS or not name.strip() or not name.isprintable():
        raise UmpireError(
            f"`{flatten(label, 80)}` is not a model. Write PROVIDER:NAME, {_EXAMPLE}. "
            f"The providers are {', '.join(PRESETS)}."
        )
    return provider, name
