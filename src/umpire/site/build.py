"""Builds the whole site, and keeps a served one current."""

from dataclasses import dataclass
from pathlib import Path

from umpire.arena import archive
from umpire.evidence.body import load
from umpire.evidence.store import Store
from umpire.site import tournaments, workspace
from umpire.site.local import Local
from umpire.site.output import Output, publishing
from umpire.site.pages import Links


@dataclass(frozen=True)
class Built:
    trials: int
    sources: int
    weeks: int
    matches: int
    repositories: list[str]  # whose mined tasks it shows


def build(out: Path, own: Local | None = None) -> Built:
    """Loading checks every trial of every release, and verifies every week."""
    with Store() as store:
        evidence = load(store)
        weeks = archive.weeks()
        matches = archive.matches()
        with publishing(out, _links(own)) as output:
            workspace.publish(evidence, store, output)
            tournaments.publish(weeks, matches, output)
            if own:
                own.publish_all(output)
    in_weeks = sum(len(week.logs) for week in weeks)
    repositories = sorted({trial.repository for trial in evidence.trials.values() if trial.repository})
    return Built(len(evidence.trials), len(evidence.sources), len(weeks), len(matches) + in_weeks, repositories)


class Current:
    """A site that is built again when its sources change. A local page is made afresh each time it is asked for."""

    def __init__(self, folder: Path, own: Local) -> None:
        self._folder, self._own = folder, own
        self._built_from: object = None

    def refresh(self, path: str = "") -> None:
        links = _links(self._own)
        with Store() as store:
            sources = store.revision(), archive.revision(), links
        if sources != self._built_from:
            build(self._folder, self._own)
            self._built_from = sources
        else:
            self._own.publish(path, Output(self._folder, links))


def _links(own: Local | None) -> Links:
    return [("Evidence", "index.html"), tournaments.LINK, *(own.links() if own else ()), ("Sources", "sources.html")]
