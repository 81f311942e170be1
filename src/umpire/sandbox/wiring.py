"""Points each harness at the proxy, with its one model, and with its own sandbox and its calls home switched off."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit

from umpire.agent.providers.endpoint import PRESETS
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.territory import HOME
from umpire.sandbox.upstream import Wire

PORT = 47100
URL = f"http://127.0.0.1:{PORT}"
TOKEN_VARIABLE = "UMPIRE_TRIAL_TOKEN"

SPEAKS: dict[str, tuple[Wire, ...]] = {
    "umpire": ("messages", "responses", "chat"),
    "claude-code": ("messages",),
    "codex": ("responses",),
    "copilot": ("chat", "responses", "messages"),
    "gemini": ("gemini",),
    "gptme": ("chat", "messages"),
    "opencode": ("chat", "responses", "messages"),
}
TAKES_EFFORT = ("umpire", "claude-code", "codex", "copilot", "opencode")


@dataclass(frozen=True)
class Wiring:
    model: str  # as the harness spells it
    env: dict[str, str]
    args: Sequence[str] = ()
    files: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)  # added to the `settings.json` that its launcher writes


def wire(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    """Nothing outside retries a request here, so each harness gets `retry.times` retries of its own."""
    return _WIRINGS[entrant.harness](entrant, token, images)


def _retries(entrant: Entrant) -> int:
    return int(entrant.retry.get("times", 0))


def _effort(entrant: Entrant, flag: str) -> list[str]:
    return [flag, entrant.reasoning] if entrant.reasoning else []


def _base(entrant: Entrant) -> str:
    return URL if entrant.wire == "messages" else f"{URL}/v1"


def _built_in(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    model = f"{entrant.provider if entrant.provider in PRESETS else 'chat'}:{entrant.model}"
    agent = {"model": model, "base_url": _base(entrant), "api_key_env": TOKEN_VARIABLE, "sandbox": "off"}
    config = tomlkit.dumps({"agent": agent | entrant.tuning, "retry": entrant.retry})
    args = [*_effort(entrant, "--reasoning"), *(word for image in images for word in ("--image", image))]
    return Wiring(model, {TOKEN_VARIABLE: token}, args, {f"{HOME}/.config/umpire/config.toml": config})


def _claude_code(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    model = str(entrant.model)
    env = {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": token, "CLAUDE_CODE_MAX_RETRIES": str(_retries(entrant))}
    env |= {f"ANTHROPIC_DEFAULT_{size}_MODEL": model for size in ("HAIKU", "SONNET", "OPUS")}
    env |= {"CLAUDE_CODE_SUBAGENT_MODEL": model, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    args = ["--dangerously-skip-permissions", "--disallowedTools", "WebSearch,WebFetch", *_effort(entrant, "--effort")]
    return Wiring(model, env, args)


def _codex(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    provider = {"name": "proxy", "base_url": _base(entrant), "env_key": TOKEN_VARIABLE, "wire_api": "responses"}
    counts = {f"{each}_max_retries": _retries(entrant) for each in ("request", "stream")}
    chosen = {f"model_providers.proxy.{key}": value for key, value in (provider | counts).items()}
    chosen |= {"model_provider": "proxy", "sandbox_mode": "danger-full-access", "web_search": "disabled"}
    chosen |= {"check_for_update_on_startup": False, "analytics.enabled": False, "feedback.enabled": False}
    chosen |= {"model_reasoning_effort": entrant.reasoning} if entrant.reasoning else {}
    args = [word for key, value in chosen.items() for word in ("-c", f"{key}={json.dumps(value)}")]
    args += [*(f"--image={image}" for image in images), "--skip-git-repo-check"]
    return Wiring(str(entrant.model), {TOKEN_VARIABLE: token}, args)


def _copilot(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    provider = {"BASE_URL": _base(entrant), "API_KEY": token}
    provider |= {"messages": {"TYPE": "anthropic"}, "responses": {"WIRE_API": "responses"}}.get(entrant.wire, {})
    env = {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
    env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
    return Wiring(
        str(entrant.model), env, ["--allow-all-paths", "--allow-all-urls", *_effort(entrant, "--reasoning-effort")]
    )


def _gemini(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    env = {"GEMINI_API_KEY": token, "GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_CLI_NO_RELAUNCH": "true"}
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "maxAttempts": _retries(entrant) + 1},
        "tools": {"exclude": ["google_web_search", "web_fetch"]},
    }
    return Wiring(str(entrant.model), env, ["--include-directories", f"/etc,/opt,/srv,/var,{HOME}"], settings=settings)


def _gptme(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    name, prefix = ("ANTHROPIC", "anthropic") if entrant.wire == "messages" else ("OPENAI", "local")
    env = {f"{name}_BASE_URL": _base(entrant), f"{name}_API_KEY": token, "GPTME_TIKTOKEN_TIMEOUT": "0"}
    env |= {"GPTME_TELEMETRY_ENABLED": "false", "GPTME_LLM_MAX_RETRIES": str(_retries(entrant) + 1)}
    return Wiring(f"{prefix}/{entrant.model}", env, ["--tool-format", "tool"])


def _opencode(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    package = {"messages": "anthropic", "responses": "openai"}.get(entrant.wire, "openai-compatible")
    effort = {"effort" if entrant.wire == "messages" else "reasoningEffort": entrant.reasoning}
    provider = {
        "npm": f"@ai-sdk/{package}",
        "options": {"baseURL": f"{URL}/v1", "apiKey": token},
        "models": {entrant.model: {"options": effort} if entrant.reasoning else {}},
    }
    model = f"proxy/{entrant.model}"
    config = {"share": "disabled", "provider": {"proxy": provider}, "small_model": model, "permission": "allow"}
    env = {
        f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    }
    return Wiring(model, env | {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_offline": "true"})


_WIRINGS: dict[str, Callable[[Entrant, str, Sequence[str]], Wiring]] = {
    "umpire": _built_in,
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "gptme": _gptme,
    "opencode": _opencode,
}
