"""The settings of the built-in agent."""

from __future__ import annotations

import math
import re
from typing import Any
from urllib.parse import urlsplit

from umpire.settings.schema import Option, are_texts, texts
from umpire.settings.tables import Tables, switch, text, variables, words

RULE = re.compile(r"(?s)\s*([\w*-]+)(?:\((.+)\))?\s*")  # a tool, and a pattern for what it acts on
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def _one_of(default: str, values: tuple[str, ...], about: str, *, ordered: bool = True) -> Option:
    """`values` run from the loosest to the strictest."""
    expected = ", ".join(f'"{value}"' for value in values[:-1]) + f' or "{values[-1]}"'
    return Option(default, expected, lambda value: value in values, values.index if ordered else None, about)


def _amount(default: float | None, about: str, *, whole: bool = False, is_limit: bool = False) -> Option:
    """An untrusted project may lower a limit. 0 means no limit, so it counts as the highest value."""
    kinds, expected = ((int,), "a whole number from 0") if whole else ((int, float), "a number from 0")
    strictness = (lambda n: -(n or math.inf)) if is_limit else None
    return Option(default, expected, lambda n: type(n) in kinds and 0 <= n < 1e8, strictness, about)


def _seconds(default: float, about: str) -> Option:
    return Option(default, "a number above 0", lambda n: type(n) in (int, float) and 0 < n < 1e8, None, about)


def _rules(about: str, *, tightens: bool) -> Option:
    def valid(value: Any) -> bool:
        return are_texts(value) and all(map(RULE.fullmatch, value))

    return Option(
        [], 'a list of rules, such as ["Bash(git *)", "Edit(src/**)"]', valid, len if tightens else None, about
    )


def _address(about: str) -> Option:
    def valid(value: Any) -> bool:
        if not isinstance(value, str) or not value.isprintable() or " " in value:
            return False
        try:
            parts = urlsplit(value)
            return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
        except ValueError:
            return False

    return Option("", "an address that starts with http:// or https://", valid, None, about)


def _variable(about: str) -> Option:
    """Errors never quote the value, because the usual mistake is to write the key itself."""

    def valid(value: object) -> bool:
        return isinstance(value, str) and value.isidentifier()

    return Option("", "the name of an environment variable", valid, None, about, private=True)


ENDPOINT = {
    "model": text("The model, as `provider:name`."),
    "base_url": _address("The endpoint's address, if it is not the provider's own."),
    "api_key_env": _variable("The environment variable that holds the API key."),
    "api_key_cmd": text("A shell command that prints the API key. If it is set, `api_key_env` is ignored."),
    "reasoning": _one_of("", _EFFORTS, "The reasoning effort. If it is not set, the provider decides.", ordered=False),
    "max_output_tokens": _amount(
        0, "The most tokens in one reply. 0 means the provider's default, or 32,000 for `anthropic`.", whole=True
    ),
    "context_window": _amount(
        0, "The size of the model's context window, in tokens. With 0, Umpire looks it up.", whole=True
    ),
    "stall_s": _seconds(
        600, "Seconds to wait while the provider sends nothing. If it sends keep-alives, the wait is six times as long."
    ),
    "prompt_caching": switch(True, "Ask the provider to cache prompts."),
    "input_price": _amount(None, "Dollars per million input tokens. It is used only if `output_price` is set too."),
    "output_price": _amount(None, "Dollars per million output tokens."),
    "cache_read_price": _amount(None, "Dollars per million cached tokens. If it is not set, `input_price` applies."),
}
MCP_SERVER = {
    "command": words("The server's program and arguments."),
    "env": variables("Environment variables to set for the server."),
    "url": _address("The address of a Streamable HTTP server. Use it instead of `command`."),
    "api_key_env": _variable("The environment variable that holds the bearer token for `url`."),
    "timeout_s": _seconds(120, "Seconds that one tool call may take. The server has at most 30 seconds to start."),
}

OPTIONS: dict[str, Option] = {
    **{f"agent.{key}": option for key, option in ENDPOINT.items()},
    "agent.profile": text("The profile to use when no model is named."),
    "agent.key_timeout_s": _seconds(10, "Seconds that `api_key_cmd` may take."),
    "agent.max_turns": _amount(
        200, "The most model replies for one prompt. 0 means no limit.", whole=True, is_limit=True
    ),
    "agent.timeout_s": _amount(0, "Seconds that the agent may spend on one prompt. 0 means no limit.", is_limit=True),
    "agent.max_cost": _amount(0, "Dollars that one run may spend. 0 means no limit.", is_limit=True),
    "agent.permission_mode": _one_of(
        "default",
        ("bypass", "accept-edits", "default", "plan"),
        "Which kinds of tool call run, need your approval, or are denied.",
    ),
    "agent.allow": _rules("Tool calls that run without your approval.", tightens=False),
    "agent.ask": _rules("Tool calls that always need your approval.", tightens=True),
    "agent.deny": _rules("Tool calls that are always denied.", tightens=True),
    "agent.pre_tool_hook": text(
        "A shell command that sees each tool call first, and can allow it, deny it or ask you."
    ),
    "agent.start_hook": text("A shell command to run when a conversation starts. The model is told what it prints."),
    "agent.post_tool_hook": text("A shell command to run after each tool call. The model is told what it prints."),
    "agent.turn_end_hook": text("A shell command to run when a turn ends."),
    "agent.hook_timeout_s": _seconds(30, "Seconds that each hook may take."),
    "agent.sandbox": _one_of(
        "auto",
        ("off", "auto", "required"),
        "Whether bubblewrap limits where Bash commands can write. `auto` uses it if it works on this machine.",
    ),
    "agent.writable": texts(
        'a list of folders, such as ["~/.cache"]', "More folders that Bash commands may write to in the sandbox."
    ),
    "profiles": Tables(
        ENDPOINT, "A model and its endpoint, which you can then choose by this name.", required=("model",)
    ),
    "mcp": Tables(MCP_SERVER, "An MCP server whose tools the agent may use."),
}
