"""The command tree, and the one place where an error becomes a message and an exit code."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from umpire import __version__
from umpire.cli import agent, checks, classify, config, demo, evidence, flow, ledger, route, run, setup, sharing, site
from umpire.cli.output import complain
from umpire.core.errors import UmpireError

USAGE_ERROR = 2

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Set up": (demo.demo, setup.init, setup.doctor, setup.uninstall, config.trust),
    "What was tried": (ledger.why, ledger.log, ledger.stats, sharing.report, ledger.unblock, ledger.clear),
    "Sharing": (sharing.export, sharing.import_),
    "Checks and commits": (checks.check, checks.explain, checks.audit),
    "Failures and routing": (
        run.run,
        agent.agent,
        classify.classify,
    ),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        # What follows the program's name in `check` is that program's own.
        _parsing = {"allow_interspersed_args": _command is not checks.check}
        app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel, context_settings=_parsing)(_command)
app.add_typer(config.app, name="config", rich_help_panel="Set up")
app.add_typer(evidence.app, name="evidence", rich_help_panel="Trials")
app.add_typer(site.app, name="site", rich_help_panel="Trials")
app.add_typer(flow.app, name="flow", rich_help_panel="Failures and routing")
app.add_typer(route.app, name="route", rich_help_panel="Failures and routing")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"umpire {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Stops coding agents from repeating a fix that already failed."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="umpire")
    except UmpireError as error:
        complain(str(error))
        sys.exit(USAGE_ERROR)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(USAGE_ERROR)
