"""Options that several commands share."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Annotated, Any

import typer

from umpire.system.text import parse_duration


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def seconds(help: str) -> Any:
    return typer.Option(parser=_parse_seconds, metavar="TIME", help=help)


def dollars(help: str) -> Any:
    return typer.Option(parser=_parse_dollars, metavar="USD", help=help)


def _parse_seconds(text: str) -> float:
    if found := parse_duration(text):
        return found
    raise typer.BadParameter("give a time above 0, such as 90, 15m or 2h.")


def _parse_dollars(text: str) -> float:
    found = re.fullmatch(r"\$?([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)", text)
    if found and float(found[1]):
        return float(found[1])
    raise typer.BadParameter("give an amount in dollars above 0, such as 2.50.")


def completing(words: Iterable[str]) -> Callable[[], list[str]]:
    """For `autocompletion`: the shell offers those of the words that start with what has been typed."""
    return lambda: sorted(words)


def shell_line(words: list[str]) -> str:
    """The command line that the words after `--` stand for."""
    return words[0] if is_quoted_line(words) else shlex.join(words)


def is_quoted_line(words: list[str]) -> bool:
    """Whether a whole command line was given in quotes, as in `umpire check "pytest -q"`."""
    return len(words) == 1 and " " in words[0] and not os.path.exists(words[0])


Arms = Annotated[
    list[str] | None,
    typer.Option("--arm", metavar="ARM", help="Pick only among these arms (HARNESS:MODEL). May be repeated."),
]
Category = Annotated[
    str | None,
    typer.Option(metavar="WORD", help="A word of your own for this sort of task. The router learns each apart."),
]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")]
OutputFormat = Annotated[Format, typer.Option(metavar="text|json", help="With json, the same as --json.")]
Dollars = Annotated[float | None, dollars("The most to spend, in dollars.")]
