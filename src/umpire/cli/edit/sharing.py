"""`export`, `import` and `report`."""

from __future__ import annotations

import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.edit.delivery import deliver
from umpire.cli.output import Json, say, show_json
from umpire.system.documents.canonical import canonical_json
from umpire.system.errors import UmpireError
from umpire.system.text import count

_MAX_NAME = 60


def export(
    file: Annotated[str, typer.Argument(help="Where to write it. Standard output if left out.")] = "-",
    with_source: Annotated[
        bool, typer.Option("--with-source", help="Add a few redacted lines of each change.")
    ] = False,
) -> None:
    """Write this project's failed fixes for a teammate. The file has hashes and redacted errors, but no source."""
    from umpire.guard.sharing.export import export as build

    with here.timeline() as timeline:
        document = build(timeline, with_source=with_source)
    attempts, retirements = len(document["attempts"]), len(document["retirements"])
    deliver(
        file,
        canonical_json(document) + "\n",
        f"{count(attempts, 'failed attempt')} and {count(retirements, 'retirement')}",
    )


def import_(
    file: Annotated[str, typer.Argument(help="An export of Umpire or RegressionLedger; - for standard input.")],
    source: Annotated[
        str, typer.Option("--from", metavar="NAME", help="Who it is from. The name is shown with each fix.")
    ],
    as_json: Json = False,
) -> None:
    """Add a teammate's failed fixes to the ledger. `umpire clear --from NAME` removes them again."""
    from umpire.guard.sharing.format import MAX_BYTES
    from umpire.guard.sharing.importing import apply_export, read_export

    if not source.strip() or len(source) > _MAX_NAME or not source.isprintable():
        raise UmpireError(f"--from takes a name of 1 to {_MAX_NAME} printable characters, such as `--from alice`.")
    with sys.stdin.buffer if file == "-" else open(file, "rb") as stream:
        document = read_export(stream.read(MAX_BYTES + 1), "The input" if file == "-" else file)
    with here.timeline() as timeline:
        tally = apply_export(timeline, document, source)
    if as_json:
        show_json({"source": source} | asdict(tally))
        return
    news = f"{count(tally.added, 'new attempt')} and {count(tally.retired, 'retirement')}"
    known = f" Already here: {tally.known}." if tally.known else ""
    say(f"From {source}: {news}.{known}")
    if tally.history_only:
        say(f"Kept as history, and not blocked: {tally.history_only}. If a commit is missing, fetch and import again.")
    if tally.unmatched:
        say(f"Retirements of attempts that are not here: {tally.unmatched}. Import those attempts, then this again.")
    if tally.on_missing_files:
        say(
            f"On files that are not here: {tally.on_missing_files}. "
            "If the export is from another project, remove it with `umpire clear --from`."
        )


def report(
    html: Annotated[str | None, typer.Option("--html", metavar="FILE", help="Write one self-contained page.")] = None,
) -> None:
    """Print a Markdown report: the errors that resisted fixes, what was blocked, and what was tried on each file."""
    from umpire.guard.report import gather, render

    with here.ledger() as ledger:
        found = gather(ledger, Path(here.project().main).name, time.time())
    deliver(html or "-", render(found, "html" if html else "md"), "the report")
