"""`site build` and `site serve`."""

from __future__ import annotations

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.output import Json, cancellable, say, show_json, shown
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import count

if TYPE_CHECKING:
    from umpire.site.local import Local

app = typer.Typer(no_args_is_help=True, help="Publish the evidence as a static site.")


@app.command()
def build(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to build it in.")] = Path("umpire-site"),
    local: Annotated[
        bool, typer.Option("--local", help="Also publish your own work: conversations, tests, runs, ledger and router.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check all the evidence, and write a site that works offline."""
    from umpire.site.build import build

    with cancellable("Nothing was published."):
        built = build(out, _own() if local else None)
    if as_json:
        show_json({"out": str(out.resolve()), **vars(built)})
    else:
        contents = f"{count(built.trials, 'trial')} and {count(built.matches, 'match')}"
        say(f"Built {shown(out.absolute() / 'index.html')} from {contents}.")
        if built.repositories:
            names = ", ".join(built.repositories)
            say(f"Its diffs and transcripts show code from {names}. Read them before you publish it.")


@app.command()
def serve(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Serve this build, and not a fresh one.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. With 0, any free one.")] = 8000,
) -> None:
    """Show the site on this machine until Ctrl-C, with the pages of your own work. They stay current."""
    from umpire.site.build import Current
    from umpire.site.serve import server
    from umpire.system.processes import interrupts

    if out and not (out / "index.html").is_file():
        raise UmpireError(f"{out} holds no site. Run `umpire site build --out {out}`, or leave out --out.")
    with (
        interrupts.raising(),
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="umpire-site-") as scratch,
    ):
        current = Current(Path(scratch), _own())
        with server(out, port) if out else server(Path(scratch), port, current.refresh) as listening:
            if not out:
                current.refresh()
            say(f"Serving at http://127.0.0.1:{listening.server_port}/ (Ctrl-C stops it).")
            listening.serve_forever()


def _own() -> Local:
    from umpire.route.policy import Policy
    from umpire.site.local import Local

    project = find_project(".")
    return Local(project, Policy.from_settings(here.settings(project)))
