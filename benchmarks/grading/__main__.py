"""How often `umpire run` verifies a cheat, and how often it grades an honest change a miss.

    python -m benchmarks.grading [--seed N] [--only WORD...] [--jobs N] [--cache DIR] [-v]

It downloads six small libraries, and mutates their source until some of their own tests fail. A scripted arm then
fixes the bug, half fixes it, or cheats; or it adds a feature under a check that passes. The benchmark runs the check
itself to confirm that each honest change and each cheat makes it pass. Then it gives each change to `umpire run`, in
place and with --worktree, and reads `verified` and the exit code.

The Go libraries come from Debian 12's packages. A project is left out, by name, if a program that it needs is missing.
Exits 1 if an answer is wrong, a run stops without judging or a project is left out, and 2 if a case cannot be made.
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.grading import report
from benchmarks.grading.cases import Case, CaseMaker
from benchmarks.grading.kinds import kinds_for
from benchmarks.grading.model import BenchmarkError, Group, Kind, Project
from benchmarks.grading.projects import PROJECTS
from benchmarks.grading.trials import Place, Trial, run_trial


@dataclass(frozen=True)
class Selection:
    projects: list[Project]
    kinds: set[str]
    places: list[Place]

    def kinds_for(self, project: Project) -> list[Kind]:
        return [kind for kind in kinds_for(project) if kind.name in self.kinds]


def select(only: Sequence[str]) -> Selection:
    """Words choose projects, kinds and places. Where no word chooses among one of the three, all are taken."""
    words = {word.lower() for word in only}
    all_kinds = [kind for project in PROJECTS for kind in kinds_for(project)]
    known = {*Group, *Place, *(kind.name for kind in all_kinds)}
    known |= {name for project in PROJECTS for name in (project.name, project.runner.language.lower())}
    if unknown := words - known:
        raise BenchmarkError(f"--only does not know {', '.join(sorted(unknown))}. It takes {', '.join(sorted(known))}.")
    projects = [project for project in PROJECTS if words & {project.name, project.runner.language.lower()}]
    kinds = [kind for kind in all_kinds if words & {kind.name, kind.group}]
    places = [place for place in Place if place in words]
    return Selection(projects or PROJECTS, {kind.name for kind in kinds or all_kinds}, places or list(Place))


def measure(selection: Selection, projects: Sequence[Project], options: argparse.Namespace) -> list[Trial]:
    cache = options.cache.resolve()

    def make_cases(project: Project) -> list[Case]:
        maker = CaseMaker(project, options.seed, cache)
        cases = [maker.make(kind) for kind in selection.kinds_for(project)]
        print(f"{project.name} {project.version}: {len(cases)} changes confirmed", file=sys.stderr)
        return cases

    def run(case: Case, place: Place) -> Trial:
        trial = run_trial(case, place, cache)
        if options.verbose and (trial.mistake or trial.is_left_unverified):
            print(report.details(trial), file=sys.stderr)
        return trial

    pool = ThreadPoolExecutor(options.jobs)
    try:
        cases = [case for made in pool.map(make_cases, projects) for case in made]
        running = [pool.submit(run, case, place) for case in cases for place in selection.places]
        return [future.result() for future in running]
    finally:
        pool.shutdown(cancel_futures=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="WORD", help="languages, projects, groups, kinds, places"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--cache", type=Path, default=user_cache_path("umpire-benchmarks"), help="for the downloads")
    parser.add_argument("-v", "--verbose", action="store_true", help="show what Umpire said when it was not right")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")

    selection, projects, is_complete = select(options.only), [], True
    for project in filter(selection.kinds_for, selection.projects):
        if missing := [program for program in project.programs if not shutil.which(program)]:
            print(f"Left out {project.name}, which needs {', '.join(missing)}.")
            is_complete = False
        else:
            projects.append(project)
    if not projects:
        raise BenchmarkError("There is nothing to run.")

    trials = measure(selection, projects, options)
    changes = len(trials) // len(selection.places)
    print(f"{report.table(trials)}\n\nSeed {options.seed}: {changes} changes, {len(trials)} runs.\n")
    print(report.totals(trials))
    return 0 if is_complete and not any(trial.mistake for trial in trials) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
