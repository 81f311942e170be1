"""The settings of workflows. The tables have llm-mux's names and keys, so that its files can be read as they are."""

from __future__ import annotations

from typing import Any

from umpire.settings.runs import limit
from umpire.settings.schema import Option, are_texts, texts
from umpire.settings.tables import Keys, Tables, switch, text, variables, words

_EXECUTIONS = ("first", "fallback", "parallel", "routed")
_BACKEND_TYPES = ("cli", "http", "claude-api")
_NO_EFFECT = "Accepted but ignored, as in llm-mux."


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

    return Option([], 'pairs of strings, such as [["LEVEL", "2"]]', valid, None, about, private=True)


class _Overrides(Tables):
    """A role may be written as a plain list, which is short for `{ backends = [...] }`."""

    def check(self, name: str, value: Any) -> None:
        if isinstance(value, dict):
            value = {title: role_table(role) for title, role in value.items()}
        super().check(name, value)


def role_table(role: Any) -> Any:
    return {"backends": role} if are_texts(role) else role


_ROLE = {
    "arms": texts("a list of arms", "The arms that answer this role's queries."),
    "backends": texts("a list of backends or arms", "The backends that answer this role's queries."),
    "execution": Option(
        "first",
        '"first", "fallback", "parallel" or "routed"',
        lambda value: value in _EXECUTIONS,
        None,
        "Which arms are asked: the first, each in turn until one answers, all at once, or the router's choice.",
    ),
    "min_success": limit(1, "How many arms must answer a parallel query.", whole=True),
    "description": text("A description for your own use."),
}
_BACKEND = {
    "command": text("A program that takes the prompt as its last argument, or an OpenAI-compatible address."),
    "args": words("The program's first arguments."),
    "env": _pairs("Environment variables to set for the program."),
    "pass_env": texts("a list of variable names", "Secret environment variables that the program may see."),
    "type": Option(
        "",
        '"cli", "http" or "claude-api"',
        lambda value: value in _BACKEND_TYPES,
        None,
        "The kind of backend. If it is not set, Umpire infers it from `command`.",
    ),
    "model": text("The model to request, if the backend is an endpoint."),
    "api_key": _private("The API key, or `${NAME}` to read it from an environment variable."),
    "api_key_env": _private("The environment variable that holds the API key."),
    "enabled": switch(True, "If false, roles skip this backend."),
    "timeout": _whole("Seconds that one attempt may take. If it is not set, the step's limit applies.", least=1),
    "max_retries": _whole("Replaces `retry.times` for this backend."),
    "retry_delay": _whole("Replaces `retry.first_wait_s` for this backend. It is in milliseconds."),
    "retry_rate_limit": switch(True, "Try again after a rate limit."),
    "retry_timeout": switch(False, "Try again when `timeout` runs out."),
}
_TEAM = {
    "detect": texts(
        'a list of files, such as ["Cargo.toml"]',
        "The team applies to a project that has any of these files or patterns.",
    ),
    "verify": text("The check for `apply` and `run` steps that do not name their own."),
    "roles": _Overrides(_ROLE, "Replaces the named role's arms in this team's projects."),
    "description": text("A description, for use in templates."),
}
_PROJECT = {
    "path": text("The project's folder."),
    "type": text("The kind of project, for use in templates."),
    "depends_on": texts("a list of projects", "The projects that it depends on, for use in templates."),
    "tags": texts("a list of strings", "Tags, for use in templates."),
    "description": text("A description, for use in templates."),
}
_ECOSYSTEM = {
    "projects": Tables(_PROJECT, "A project in this ecosystem.", required=("path",)),
    "knowledge": texts("a list of strings", "Facts about the ecosystem, for use in templates."),
    "description": text("A description, for use in templates."),
}
_DEFAULTS = {
    "max_concurrent": _whole("How many arms of a parallel query are asked at once.", least=1),
    "timeout": _whole(_NO_EFFECT),
    "parallel": switch(False, _NO_EFFECT),
    "command_wrapper": text(_NO_EFFECT),
}

TABLES: dict[str, Option] = {
    "roles": Tables(_ROLE, "A named group of arms that a workflow's queries can ask."),
    "backends": Tables(_BACKEND, "A program or an endpoint that a role can ask."),
    "teams": Tables(_TEAM, "The roles and the check for one kind of project."),
    "ecosystems": Tables(_ECOSYSTEM, "Projects that belong together and share a memory."),
    "defaults": Keys(_DEFAULTS, "llm-mux's defaults."),
}
OPTIONS = {
    "flow.timeout_s": limit(4 * 3600, "Seconds that a workflow may take, unless it sets its own `timeout`."),
    **TABLES,
}
