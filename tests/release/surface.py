"""Prints, as JSON, what a program can rely on in the installed Umpire: its commands, flags and public Python names."""

import importlib
import inspect
import json

import typer.main

from umpire.cli.app import build

PUBLIC = {
    "umpire.guard": "Guard Edit Ruling",
    "umpire.route": "Router Policy Failure Kind Verdict",
    "umpire.bench.probe": "DATA_LOSS eventually expect fresh get post redis sql state verifier",
    "umpire.arena.probe": "value",
}


def commands(command, path="umpire"):
    """Each command's flags, and its arguments by position."""
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    options = [param for param in command.params if param not in arguments]
    yield path
    for position in range(len(arguments)):
        yield f"{path} argument {position}"
    for option in options:
        for flag in option.opts:
            yield f"{path} {flag}" if option.is_flag else f"{path} {flag} VALUE"
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def names(thing, path):
    """Each public member, and each parameter with its position if it has one."""
    yield path
    if inspect.isclass(thing):
        for name in vars(thing):
            if name == "__init__" or not name.startswith("_"):
                yield from names(getattr(thing, name), f"{path}.{name}")
    elif inspect.isfunction(thing) or inspect.ismethod(thing):
        for position, parameter in enumerate(inspect.signature(thing).parameters.values()):
            yield f"{path}({parameter.name})"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{path}({parameter.name} at {position})"


surface = list(commands(typer.main.get_command(build())))
for module, members in PUBLIC.items():
    for member in members.split():
        surface += names(getattr(importlib.import_module(module), member), f"{module}.{member}")
print(json.dumps(surface))
