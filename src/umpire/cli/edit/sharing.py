"""`export`, `import` and `report`."""

from __future__ import annotations

import sys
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
    """Write this project's dead ends for a teammate: fingerprints and redacted errors, and no source text."""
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
    source: Annotated[str, typer.Option("--from", metavar="NAME", help="Whose it is. Shown wherever they appear.")],
    as_json: Json = False,
) -> None:
    """Add a teammate's dead ends to the ledger. `umpire clear --from NAME` removes them again."""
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
    say(f"From {source}: {news}." + f" Already here: {tally.known}." * bool(tally.known))
    remarks = {
        "Kept as history, which cannot deny: {}. If a commit is missing, fetch and import again.": tally.history_only,
        "Retirements of attempts that are not here: {}. Import those attempts, then this again.": tally.unmatched,
        "On files that are not here: {}. If they are not ours, see `umpire clear --from`.": tally.on_missing_files,
    }
    for remark, number in remarks.items():
        if number:
            say(remark.format(number))


def report(
    html: Annotated[str | None, typer.Option("--html", metavar="FILE", help="Write one self-contained page.")] = None,
) -> None:
    """Print a Markdown report: walls, each file's timeline, and what was blocked."""
    import time

    from umpire.guard.report import gather, render

    with here.ledger() as ledger:
        found = gather(ledger, Path(here.project().main).name, time.time())
    deliver(html or "-", render(found, "html" if html else "md"), "the report")
