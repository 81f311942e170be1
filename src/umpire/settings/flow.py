"""The settings of workflows. The tables have llm-mux's names and keys, so that its files can be read as they are."""

from __future__ import annotations

from typing import Any

from umpire.settings.runs import limit
from umpire.settings.schema import Option, are_texts, texts
from umpire.settings.tables import Keys, Tables, switch, text, variables, words

_EXECUTIONS = ("first", "fallback", "parallel", "routed")
_BACKEND_TYPES = ("cli", "http", "claude-api")


def _whole(about: str, *, least: int = 0) -> Option:
    return Option(None, f"a whole number from {least}", lambda n: type(n) is int and least <= n < 1e9, None, about)


def _private(about: str) -> Option:
    return Option("", "text in quotes", lambda value: isinstance(value, str), None, about, private=True)


def _pairs(about: str) -> Option:
    """Variables, as a table or as a list of pairs."""

    def valid(value: Any) -> bool:
        if not isinstance(value, list):
            return variables(about).valid(value)
        are_pairs = all(isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str) for pair in value)
        return are_pairs and variables(about).valid(dict(value))

    return Option([], 'pairs of texts, such as [["LEVEL", "2"]]', valid, None, about, private=True)


class _Overrides(Tables):
    """A list of backends is short for a table that holds only those."""

    def check(self, name: str, value: Any) -> None:
        if isinstance(value, dict):
            value = {title: role_table(role) for title, role in value.items()}
        super().check(name, value)


def role_table(role: Any) -> Any:
    return {"backends": role} if are_texts(role) else role


_ROLE = {
    "arms": texts("a list of arms", "The arms that play it."),
    "backends": texts("a list of backends or arms", "The backends that play it."),
    "execution": Option(
        "first",
        '"first", "fallback", "parallel" or "routed"',
        lambda value: value in _EXECUTIONS,
        None,
        "How its arms are asked.",
    ),
    "min_success": limit(1, "How many must answer in parallel.", whole=True),
    "description": text("For you."),
}
_BACKEND = {
    "command": text("A program that takes the prompt as its last argument, or an OpenAI-compatible address."),
    "args": words("The program's first arguments."),
    "env": _pairs("Variables to set for it."),
    "pass_env": texts("a list of variable names", "Secret variables that it may see."),
    "type": Option(
        "", '"cli", "http" or "claude-api"', lambda value: value in _BACKEND_TYPES, None, "Unset, `command` tells."
    ),
    "model": text("The model to ask for at an address."),
    "api_key": _private("The key, or `${NAME}` for the variable that holds it."),
    "api_key_env": _private("The variable that holds the key."),
    "enabled": switch(True, "Roles pass over one that is not."),
    "timeout": _whole("The seconds for one try. Unset, the step's time applies.", least=1),
    "max_retries": _whole("In place of `retry.times`."),
    "retry_delay": _whole("In place of `retry.first_wait_s`, in milliseconds."),
    "retry_rate_limit": switch(True, "Try again after a rate limit."),
    "retry_timeout": switch(False, "Try again after its `timeout`."),
}
_TEAM = {
    "detect": texts('a list of files, such as ["Cargo.toml"]', "Files or patterns, one of which marks its projects."),
    "verify": text("The check of an `apply` or `run` step that names none."),
    "roles": _Overrides(_ROLE, "Replaces the arms of the role of that name."),
    "description": text("For templates."),
}
_PROJECT = {
    "path": text("Its folder."),
    "type": text("For templates."),
    "depends_on": texts("a list of projects", "For templates."),
    "tags": texts("a list of texts", "For templates."),
    "description": text("For templates."),
}
_ECOSYSTEM = {
    "projects": Tables(_PROJECT, "One of its projects.", required=("path",)),
    "knowledge": texts("a list of texts", "Facts, for templates."),
    "description": text("For templates."),
}
_DEFAULTS = {
    "max_concurrent": _whole("How many arms of a parallel query are asked at once.", least=1),
    "timeout": _whole("No effect, as in llm-mux."),
    "parallel": switch(False, "No effect, as in llm-mux."),
    "command_wrapper": text("No effect, as in llm-mux."),
}

TABLES: dict[str, Option] = {
    "roles": Tables(_ROLE, "A role for the queries of workflows."),
    "backends": Tables(_BACKEND, "A program or an endpoint that can play a role."),
    "teams": Tables(_TEAM, "The roles and the check for one kind of project."),
    "ecosystems": Tables(_ECOSYSTEM, "Projects that belong together, and share a memory."),
    "defaults": Keys(_DEFAULTS, "llm-mux's defaults."),
}
OPTIONS = {"flow.timeout_s": limit(4 * 3600, "The time for a workflow that sets no `timeout`."), **TABLES}
