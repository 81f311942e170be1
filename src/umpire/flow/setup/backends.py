"""A `[backends.NAME]` table as an arm: a program becomes a `command` arm, and an address the built-in agent."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from umpire.flow.secrets import variable_in
from umpire.harnesses.running.arms import BUILT_IN, COMMAND, Arm
from umpire.harnesses.running.credentials import keys_of
from umpire.system.errors import UmpireError

_KEY_VARIABLE = "UMPIRE_BACKEND_API_KEY"
_NO_KEY = "none"  # given in place of one, so that the user's OpenAI key never goes to another address
_OLLAMA_PORT = ":11434"
_USUAL_CLAUDE = "claude-sonnet-4-20250514"  # what llm-mux asks for
_KEYS_OF_PROGRAMS = {
    "claude": keys_of("anthropic") | {"CLAUDE_CODE_OAUTH_TOKEN"},
    "codex": keys_of("openai", "codex"),
    "gemini": keys_of("gemini"),
    "gemini-cli": keys_of("gemini"),
}


@dataclass(frozen=True)
class Player:
    """An arm in a role. What is None is left to the step and the settings."""

    name: str  # what templates call it
    arm: Arm
    is_backend: bool = False
    timeout_s: float | None = None
    retries: int | None = None
    retry_delay_s: float | None = None
    retries_rate_limits: bool = True
    retries_timeouts: bool = False


def player_for(name: str, table: Mapping[str, Any]) -> Player:
    return Player(
        name,
        _arm(name, table),
        is_backend=True,
        timeout_s=table.get("timeout"),
        retries=table.get("max_retries"),
        retry_delay_s=table["retry_delay"] / 1000 if "retry_delay" in table else None,
        retries_rate_limits=table.get("retry_rate_limit", True),
        retries_timeouts=table.get("retry_timeout", False),
    )


def _arm(name: str, table: Mapping[str, Any]) -> Arm:
    command = table.get("command", "").strip()
    if table.get("type") == "claude-api" or (not command and "api_key_env" in table):
        return _endpoint(
            name, {"api_key_env": "ANTHROPIC_API_KEY", **table}, f"anthropic:{table.get('model') or _USUAL_CLAUDE}"
        )
    if command.startswith(("http://", "https://")):
        address = command.rstrip("/")
        if address.endswith(_OLLAMA_PORT) and not urlsplit(address).path:
            address += "/v1"
        return _endpoint(name, table, f"chat:{table.get('model') or 'default'}", "--base-url", address)
    if not command:
        raise UmpireError(f"The backend `{name}` needs `command`: a program, or an address that starts with http.")
    words = [os.path.expanduser(command), *table.get("args", ())]
    keys = {key for word in words[:3] for key in _KEYS_OF_PROGRAMS.get(os.path.basename(word), ())}
    env, pass_env = dict(table.get("env", {})), (*sorted(keys), *table.get("pass_env", ()))
    return Arm(f"{COMMAND}:{name}", COMMAND, command=(*words, "{prompt}"), env=env, pass_env=pass_env)


def _endpoint(name: str, table: Mapping[str, Any], model: str, *flags: str) -> Arm:
    key, env = table.get("api_key", ""), dict(table.get("env", {}))
    variable = variable_in(key) if key else table.get("api_key_env")
    if not variable:
        variable, env[_KEY_VARIABLE] = _KEY_VARIABLE, key or _NO_KEY
    args = (*flags, "--api-key-env", variable)
    return Arm(f"{BUILT_IN}:{name}", BUILT_IN, model, args=args, env=env, pass_env=(variable,))
