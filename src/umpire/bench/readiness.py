"""Refuses, before anything is spent, a matrix that could not run or whose results would mislead."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from umpire.agent.providers import prices
from umpire.bench.build import layer_of, tools_of
from umpire.bench.matrix import Limits
from umpire.bench.system import System, require_packages
from umpire.failures.prices import Tokens
from umpire.sandbox.backends import Backend
from umpire.sandbox.disk import comes_with_the_root
from umpire.sandbox.entrant import ORACLE, Entrant
from umpire.sandbox.seat import Seat
from umpire.sandbox.vm.network import FIRST_OUTSIDE
from umpire.sandbox.wiring import PORT as PROXY_PORT
from umpire.system.errors import UmpireError


def check_plan(scenarios: Sequence[System], entrants: Sequence[Entrant], limits: Limits) -> None:
    labels = [entrant.label for entrant in entrants]
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise UmpireError(
            f"Two arms are {twice}, and their evidence would be pooled. Give one another provider's name."
        )
    bare = [scenario.name for scenario in scenarios if not scenario.has_oracle]
    if bare and ORACLE in labels:
        raise UmpireError(
            f"{', '.join(bare)} has no oracle. Write the repair in oracle.sh, or leave out `--arm oracle`."
        )
    for entrant in entrants:
        if limits.max_cost is not None and entrant.model is not None and not _is_priced(entrant):
            raise UmpireError(
                f"{entrant.label} has no known price, so --max-cost could not be enforced. Add "
                "`,input_price=N,output_price=N` to the arm, in dollars for a million tokens, or use --max-tokens."
            )


def check_machine(scenarios: Sequence[System], entrants: Sequence[Entrant], backend: Backend) -> None:
    """Checks the machine on which the trials will run, and installs the dependencies that are not in the cache."""
    if virtual := [scenario.name for scenario in scenarios if not scenario.runs_on(backend)]:
        raise UmpireError(f"{virtual[0]} needs a virtual machine. Add `--territory qemu`.")
    for scenario in scenarios:
        _refuse_taken_ports(scenario, backend)
    backend.require()
    require_packages(scenarios, backend)
    for scenario in scenarios:
        tools_of(scenario)
        scenario.root()
        layer_of(scenario)
    for entrant in entrants:
        if not entrant.is_control:
            entrant.program()
            entrant.upstream()
            if any(scenario.spec.root for scenario in scenarios):
                _refuse_programs_in_usr(entrant)
    if backend.image:
        for entrant in {entrant.command: entrant for entrant in entrants if not entrant.is_control}.values():
            _rehearse(Seat(entrant), backend)


def _refuse_taken_ports(scenario: System, backend: Backend) -> None:
    for ports in scenario.possible_ports:
        if PROXY_PORT in ports:
            raise UmpireError(f"{scenario.name} may use the port {PROXY_PORT}, which is the proxy's. Choose others.")
        if backend.image and ports[-1] >= FIRST_OUTSIDE:
            raise UmpireError(
                f"{scenario.name} may use the port {ports[-1]}, which a virtual machine's services cannot. "
                f"Choose ports under {FIRST_OUTSIDE}."
            )


def _rehearse(seat: Seat, backend: Backend) -> None:
    with backend.territory(seat.layout) as territory:
        territory.boot(services=False)
        seat.rehearse(territory)


def _refuse_programs_in_usr(entrant: Entrant) -> None:
    if needed := [place for place in Seat(entrant).layout.mounts if comes_with_the_root(Path(place))]:
        raise UmpireError(
            f"{entrant.label} needs the host's {needed[0]}, and a scenario's own root hides /usr. Install Umpire and "
            "the harness elsewhere, as with `uv tool install --managed-python`, or start a program that the root has."
        )


def _is_priced(entrant: Entrant) -> bool:
    """OpenRouter states each reply's cost, and Ollama has none."""
    is_listed = prices.usage(entrant.endpoint, Tokens(1000, 1000)).cost_usd is not None
    return (
        is_listed or entrant.provider == "ollama" or (entrant.provider == "openrouter" and entrant.wire != "messages")
    )
