"""Writes a document where the user asked for it."""

import sys
from pathlib import Path

from umpire.cli.output import say
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically


def check_destination(file: str) -> None:
    path = Path(file)
    if path.is_dir() or not path.parent.is_dir():
        why = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise UmpireError(f"{file} cannot be written: {why}.")


def deliver(file: str, text: str, what: str, mode: int = 0o644) -> None:
    """`-` is standard output."""
    if file == "-":
        sys.stdout.write(text)
        return
    check_destination(file)
    path = Path(file)
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")  # a pipe or a device
    else:
        write_atomically(file, text.encode(errors="replace"), mode)
    say(f"Wrote {what} to {file}.", error=True)
