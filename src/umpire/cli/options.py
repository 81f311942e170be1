"""Options that several commands share."""

from __future__ import annotations

import re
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
    if (found := re.fullmatch(r"\$?([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)", text)) and float(found[1]):
        return float(found[1])
    raise typer.BadParameter("give an amount in dollars above 0, such as 2.50.")


OutputFormat = Annotated[Format, typer.Option(metavar="text|json", help="`json` prints the envelope, on failure too.")]
Dollars = Annotated[float | None, dollars("The most to spend.")]
