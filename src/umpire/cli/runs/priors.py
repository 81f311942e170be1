"""What a repository's own benchmark says of the arms. The router starts from it there, and nowhere else."""

from collections.abc import Iterable

from umpire.evidence.priors import lessons
from umpire.evidence.repositories import evidence_of
from umpire.run.decisions import grade
from umpire.run.routing import Priors
from umpire.settings.loading import Settings
from umpire.system.project import find_project


def priors_here(arms: Iterable[str], settings: Settings, *, and_those_tried: bool = False) -> Priors:
    evidence = evidence_of(find_project("."))
    if not evidence:
        return {}
    miss = grade(False, settings["route.floor"])
    found = lessons(evidence, arms, and_those_tried=and_those_tried)
    return {lesson.arm: (lesson.mean_grade(miss), lesson.weight) for lesson in found}
