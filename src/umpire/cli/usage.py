"""Reports bad usage as an envelope, to a script that asked for JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import typer

from umpire.cli.output import emit
from umpire.failures.envelope import bad_usage

# The commands that print an envelope, with the fields that each adds to it, for a script that reads them at once.
_OWN_FIELDS: dict[str, dict[str, Any]] = {
    "agent": {},
    "run": dict.fromkeys(("id", "verified", "check", "receipt", "branch", "saved_as"))
    | {"attempts": [], "changed_files": [], "notes": []},
    "flow": dict.fromkeys(("workflow", "team", "ecosystem", "resume")) | {"steps": []},
}


def print_envelope_if_asked(app: typer.Typer, words: list[str], message: str) -> None:
    """The command line may be what failed to parse, so it is searched for the flags that ask for JSON."""
    if words[:1] and words[0] in _OWN_FIELDS and _asks_for_json(typer.main.get_command(app), words):
        emit(json.dumps(bad_usage(message) | _OWN_FIELDS[words[0]]) + "\n")


def _asks_for_json(root: Any, words: list[str]) -> bool:
    options = dict(_options(words, _taking_values(root, words)))
    return "--json" in options or options.get("--output-format") == "json"


def _taking_values(command: Any, words: list[str]) -> set[str]:
    for word in words:
        command = getattr(command, "commands", {}).get(word, command)
    options = [param for param in command.params if param.param_type_name == "option" and not param.is_flag]
    return {"--output-format", *(name for option in options for name in option.opts)}


def _options(words: list[str], taking_values: set[str]) -> Iterator[tuple[str, str]]:
    """Each word with its value, so that a prompt which reads `--json` is not taken for the flag."""
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            return
        name, _, value = word.partition("=")
        yield name, next(remaining, "") if word in taking_values else value
