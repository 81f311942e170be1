"""Printing. Text from a ledger or a file is never taken for markup, and never carries control characters."""

from __future__ import annotations

import errno
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, TextIO

import typer

from umpire.system.text import printable

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Piece = str | tuple[str, str]  # text, or text and its style
SCHEMA_VERSION = 1


def say(*pieces: Piece, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    styled = list(map(_styled, pieces))
    with _outlasting(stream):
        if not stream.isatty() and not os.environ.get("FORCE_COLOR"):
            print("".join(text for text, _ in styled), file=stream, flush=True)
            return
        from rich.console import Console
        from rich.text import Text

        Console(file=stream, soft_wrap=True).print(Text.assemble(*styled))


def _styled(piece: Piece) -> tuple[str, str]:
    text, style = (piece, "") if isinstance(piece, str) else piece
    return printable(text), style


def tell(*pieces: Piece) -> None:
    """Says something that is not the command's result, such as progress. It goes to stderr."""
    say(*pieces, error=True)


def complain(message: str) -> None:
    say(("error: ", "bold red"), message, error=True)


def warn(message: str) -> None:
    say(("warning: ", "yellow"), message, error=True)


@contextmanager
def cancellable(advice: str = "") -> Iterator[None]:
    """Ctrl-C, SIGTERM and SIGHUP end the command with the exit code of `cancelled`."""
    from umpire.failures.kinds import Kind
    from umpire.system.processes import interrupts

    try:
        with interrupts.raising():
            yield
    except KeyboardInterrupt:
        say(f"Cancelled. {advice}".strip(), error=True)
        raise typer.Exit(Kind.CANCELLED.exit_code) from None


def show_json(fields: dict[str, Any]) -> None:
    emit(json.dumps({"schema_version": SCHEMA_VERSION} | fields, indent=2) + "\n")


def emit(text: str) -> None:
    """Text that is safe to print as it is, such as JSON."""
    with _outlasting(sys.stdout):
        print(text, end="", flush=True)


def show_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(heads, *rows, strict=True)]
    for row in (heads, *rows):
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        say(("  ".join(cells).rstrip(), "bold" if row is heads else ""))


def shown(path: str | os.PathLike[str]) -> str:
    """A path as the user would type it."""
    text = os.fspath(path)
    for base, prefix in ((os.getcwd(), ""), (os.path.expanduser("~"), "~" + os.sep)):
        folder = os.path.join(base, "")
        if text.startswith(folder):
            return prefix + text.removeprefix(folder)
    return text


@contextmanager
def _outlasting(stream: TextIO) -> Iterator[None]:
    """A closed pipe or a lost terminal must not abandon work halfway, or change its exit code."""
    try:
        yield
    except OSError as problem:
        if problem.errno not in (errno.EPIPE, errno.EIO):
            raise
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
