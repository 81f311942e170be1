"""The settings of the built-in agent."""

from __future__ import annotations

from umpire.core.settings_schema import Option
from umpire.core.settings_tables import Tables, text, variables, words

_ENDPOINT = {
    "model": text("The model, as `provider:name`."),
    "base_url": text("The endpoint's address."),
    "api_key_env": text("The variable that holds the key."),
    "api_key_cmd": text("A shell command that prints the key."),
}

OPTIONS: dict[str, Option] = {
    **{f"agent.{key}": option for key, option in _ENDPOINT.items()},
    "profiles": Tables(_ENDPOINT, "A model and its endpoint, under a name.", required=("model",)),
    "mcp": Tables(
        {"command": words("The server's program and arguments."), "env": variables("Variables to set for it.")},
        "An MCP server whose tools the agent may use.",
    ),
}
