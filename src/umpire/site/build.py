"""Builds the whole site."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from umpire.arena import archive
from umpire.evidence.body import load
from umpire.evidence.store import Store
from umpire.route.policy import Policy
from umpire.site import local, tournaments, workspace
from umpire.site.output import publishing
from umpire.system.project import Project


@dataclass(frozen=True)
class Local:
    """Whose router and ledger to show."""

    project: Project | None
    policy: Policy


@dataclass(frozen=True)
class Built:
    trials: int
    sources: int
    weeks: int
    matches: int


def build(out: Path, own: Local | None = None) -> Built:
    """Loading checks every trial of every release, and verifies every week."""
    with Store() as store:
        evidence, weeks, matches = load(store), archive.weeks(), archive.matches()
        links = [tournaments.LINK, *(local.links(own.project) if own else []), ("Sources", "sources.html")]
        with publishing(out, links) as output:
            workspace.publish(evidence, store, output)
            tournaments.publish(weeks, matches, output)
            if own:
                local.publish(own.project, own.policy, output)
    return Built(
        len(evidence.trials), len(evidence.sources), len(weeks), len(matches) + sum(len(each.logs) for each in weeks)
    )
