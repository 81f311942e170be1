"""Each command's own `--help`, without the parser's notation for types and ranges, and with no line cut short."""

from __future__ import annotations

import re
from typing import Any

import typer
from typer.core import TyperCommand


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(usage_of(param) for param in self.params if is_argument(param))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        params = self.get_params(ctx)
        arguments = [param for param in params if is_argument(param)]
        options = [param for param in params if not is_argument(param)]
        for title, listed in ("Arguments", arguments), ("Options", options):
            if listed:
                with formatter.section(title):
                    formatter.write_dl([(label_of(param), help_of(param)) for param in listed])

    def get_short_help_str(self, limit: int = 45) -> str:
        """The first sentence, whatever its length."""
        return " ".join((self.help or "").split()).partition(". ")[0].removesuffix(".")


def make_plain(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = PlainCommand
    for group in app.registered_groups:
        if group.typer_instance:
            make_plain(group.typer_instance)


def is_argument(param: Any) -> bool:
    return bool(param.param_type_name == "argument")


def usage_of(argument: Any) -> str:
    return label_of(argument) if argument.required else f"[{label_of(argument)}]"


def label_of(param: Any) -> str:
    placeholder = re.sub(r"[][]", "", param.metavar or param.name.upper())
    if is_argument(param):
        return placeholder
    flags = ", ".join(sorted(param.opts, key=len))
    return flags if param.is_flag else f"{flags} {placeholder}"


def help_of(param: Any) -> str:
    text: str = param.help or ""
    if is_argument(param) or param.is_flag:
        return text
    if param.required:
        return f"{text} Required."
    return f"{text} The default is {param.default}." if param.default else text
