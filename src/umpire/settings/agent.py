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
    expected = ", ".join(f'"{each}"' for each in values[:-1]) + f' or "{values[-1]}"'
    return Option(default, expected, lambda value: value in values, values.index if ordered else None, about)


def _amount(default: float | None, about: str, *, whole: bool = False, is_limit: bool = False) -> Option:
    """A project may lower a limit without trust, and 0 is the highest."""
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
        try:
            parts = urlsplit(value) if isinstance(value, str) and value.isprintable() and " " not in value else None
            return bool(parts and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
        except ValueError:
            return False

    return Option("", "an address that starts with http:// or https://", valid, None, about)


def _variable(about: str) -> Option:
    """Private, since the usual mistake is to write the key itself."""

    def valid(value: object) -> bool:
        return isinstance(value, str) and value.isidentifier()

    return Option("", "the name of an environment variable", valid, None, about, private=True)


ENDPOINT = {
    "model": text("The model, as `provider:name`."),
    "base_url": _address("The endpoint's address, if it is not the provider's own."),
    "api_key_env": _variable("The variable that holds the key."),
    "api_key_cmd": text("A shell command that prints the key. It outranks `api_key_env`."),
    "reasoning": _one_of("", _EFFORTS, "The reasoning effort. Unset, the provider decides.", ordered=False),
    "max_output_tokens": _amount(
        0, "The longest reply. 0 is the provider's default; for anthropic, 32,000.", whole=True
    ),
    "context_window": _amount(0, "The tokens that the model can hold. With 0 it is looked up.", whole=True),
    "stall_s": _seconds(
        600, "How long the provider may send nothing. It may send only keep-alives for six times as long."
    ),
    "prompt_caching": switch(True, "Ask for prompt caching."),
    "input_price": _amount(None, "Dollars for a million input tokens. It counts only with `output_price`."),
    "output_price": _amount(None, "Dollars for a million output tokens."),
    "cache_read_price": _amount(None, "Dollars for a million cached tokens. Unset, `input_price` applies."),
}
MCP_SERVER = {
    "command": words("The server's program and arguments."),
    "env": variables("Variables to set for it."),
    "url": _address("In place of `command`, the address of a server that speaks Streamable HTTP."),
    "api_key_env": _variable("With `url`, the variable that holds its bearer token."),
    "timeout_s": _seconds(120, "How long one of its tools may take. It has 30 s at most to start."),
}

OPTIONS: dict[str, Option] = {
    **{f"agent.{key}": option for key, option in ENDPOINT.items()},
    "agent.profile": text("The profile to use when no model is named."),
    "agent.key_timeout_s": _seconds(10, "How long `api_key_cmd` may take."),
    "agent.max_turns": _amount(200, "The most turns for one prompt. 0 is no limit.", whole=True, is_limit=True),
    "agent.timeout_s": _amount(0, "The time for one prompt. 0 is no limit.", is_limit=True),
    "agent.max_cost": _amount(0, "The dollars that one run may spend. 0 is no limit.", is_limit=True),
    "agent.permission_mode": _one_of(
        "default", ("bypass", "accept-edits", "default", "plan"), "What runs without asking."
    ),
    "agent.allow": _rules("Calls that run without asking.", tightens=False),
    "agent.ask": _rules("Calls that always need approval.", tightens=True),
    "agent.deny": _rules("Calls that never run.", tightens=True),
    "agent.pre_tool_hook": text("A shell command that rules on each tool call."),
    "agent.start_hook": text("A shell command to run when a conversation starts. The model is told what it prints."),
    "agent.post_tool_hook": text("A shell command to run after each tool call. The model is told what it prints."),
    "agent.turn_end_hook": text("A shell command to run when a turn ends."),
    "agent.hook_timeout_s": _seconds(30, "How long each hook may take."),
    "agent.sandbox": _one_of("auto", ("off", "auto", "required"), "Whether bubblewrap confines what Bash writes."),
    "agent.writable": texts('a list of folders, such as ["~/.cache"]', "Where else confined commands may write."),
    "profiles": Tables(ENDPOINT, "A model and its endpoint, under a name.", required=("model",)),
    "mcp": Tables(MCP_SERVER, "An MCP server whose tools the agent may use."),
}
