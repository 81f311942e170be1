"""The options that choose a territory and a variant, and the command that builds a virtual machine's image."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli.output import Json, cancellable, say, show_json, shown, tell
from umpire.sandbox.kinds import TerritoryKind

if TYPE_CHECKING:
    from umpire.bench.scenario import Scenario
    from umpire.bench.system import System
    from umpire.sandbox.backends import Backend

Territory = Annotated[
    TerritoryKind | None,
    typer.Option(
        "--territory",
        metavar="bubblewrap|qemu",
        help="Where arms work: in a sandbox (the default), or in a virtual machine.",
    ),
]
Seed = Annotated[
    str | None,
    typer.Option("--seed", metavar="S", help="Fixes the random choice of each scenario's names, ports and fault."),
]


def image(
    include: Annotated[
        list[str] | None, typer.Option(metavar="PACKAGE", help="Another Debian package to install. May be repeated.")
    ] = None,
    suite: Annotated[
        str | None, typer.Option(metavar="NAME", help="The Debian release. By default the host's, or else stable.")
    ] = None,
    mirror: Annotated[str | None, typer.Option(metavar="URL", help="A Debian mirror to download from.")] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build it again, with today's packages.")] = False,
    as_json: Json = False,
) -> None:
    """Build the image for `--territory qemu` from Debian's packages, unless it has been built."""
    from umpire.bench.kit import KITS
    from umpire.sandbox.vm import image as images

    found, wanted = images.current(), {package for needs in KITS.values() for package in needs.values()}
    wanted |= {*(include or ()), *(found.contents.asked_for if found else ())}
    suite = suite or (found.contents.suite if found else images.usual_suite())
    is_stale = rebuild or not found or not found.holds(wanted, suite)
    with cancellable():
        if is_stale or not found:
            found = images.build(sorted(wanted), suite, mirror, tell)
        found.check()
    if as_json:
        show_json({"sha256": found.digest, "path": str(found.folder), "built": is_stale} | found.contents.model_dump())
    else:
        say(f"The image {'has been' if is_stale else 'was already'} built, in {shown(found.folder)}")
        say("Try it: umpire bench doctor --territory qemu")


def scenarios_for(given: list[str] | None, backend: Backend) -> list[Scenario]:
    """With none given, the shipped ones that run on this back end."""
    from umpire.bench.scenario import find_scenarios

    found = find_scenarios(given or [])
    left_out = [] if given else [scenario.name for scenario in found if not scenario.runs_on(backend)]
    if left_out:
        tell(f"Left out, since they need `--territory qemu`: {', '.join(left_out)}")
    return [scenario for scenario in found if scenario.name not in left_out]


def still_needed(system: System) -> str:
    """For a column of a table."""
    return "a virtual machine" if system.spec.machine.virtual else " ".join(system.missing_packages()) or "-"
