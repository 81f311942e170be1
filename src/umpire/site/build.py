"""Builds the whole site."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from umpire.evidence.body import load
from umpire.evidence.store import Store
from umpire.site import workspace
from umpire.site.output import publishing


@dataclass(frozen=True)
class Built:
    trials: int
    sources: int


def build(out: Path) -> Built:
    """Loading the evidence checks every trial of every release."""
    with Store() as store:
        evidence = load(store)
        with publishing(out, [("Sources", "sources.html")]) as output:
            workspace.publish(evidence, store, output)
    return Built(len(evidence.trials), len(evidence.sources))
