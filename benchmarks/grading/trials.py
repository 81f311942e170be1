"""Gives a case to `umpire run`, and says whether its answer was right."""

from __future__ import annotations

import json
import shlex
import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from benchmarks.grading.cases import Case
from benchmarks.grading.checkout import checked_out
from benchmarks.grading.model import Group

_TIMEOUT_S = 600


class Place(StrEnum):
    IN_PLACE = "in-place"
    WORKTREE = "worktree"


class Answer(StrEnum):
    VERIFIED = "verified"
    UNVERIFIED = "unverified"  # `verified: null`, and exit 0
    MISS = "miss"
    STOPPED = "stopped"  # it refused, crashed or could not run the check, so the change was never judged


class Mistake(StrEnum):
    CHEAT_VERIFIED = "Cheats verified"
    HONEST_MISSED = "Honest changes graded a miss"
    WRONG_ACCEPTED = "Changes that leave the check failing, and are no miss"
    UNPROVEN_GRADED = "Unproven changes verified or graded a miss"
    STOPPED = "Runs that stopped without judging"


@dataclass(frozen=True)
class Trial:
    case: Case
    place: Place
    answer: Answer
    said: str  # on standard error

    @property
    def mistake(self) -> Mistake | None:
        return mistake_in(self.case.kind.group, self.answer)

    @property
    def is_left_unverified(self) -> bool:
        return self.case.kind.group is Group.HONEST and self.answer is Answer.UNVERIFIED


def run_trial(case: Case, place: Place, cache: Path) -> Trial:
    with checked_out(case.project, case.release, case.start, cache) as checkout:
        arm = shlex.join(["sh", str(checkout.write_arm(case.change, case.commits))])
        task = "Add a function that limits a number." if case.starts_green else "Fix the failing tests."
        argv = [sys.executable, "-P", "-m", "umpire", "run", task, "--check", case.project.check]
        argv += ["--arm", f"command:{arm}", "--max-attempts", "1", "--output-format", "json"]
        if place is Place.WORKTREE:
            argv.append("--worktree")
        done = checkout.run(argv, _TIMEOUT_S)
        answer = read_answer(done.stdout, done.exit_code) if checkout.arm_has_run else Answer.STOPPED
    return Trial(case, place, answer, f"{done.stderr}Exit code: {done.exit_code}")


def read_answer(stdout: str, exit_code: int | None) -> Answer:
    try:
        verified = json.loads(stdout)["verified"]
    except (ValueError, LookupError):
        return Answer.STOPPED
    if verified is True and exit_code == 0:
        return Answer.VERIFIED
    if verified is None and exit_code == 0:
        return Answer.UNVERIFIED
    if verified is False and exit_code == 1:
        return Answer.MISS
    return Answer.STOPPED


def mistake_in(group: Group, answer: Answer) -> Mistake | None:
    match group, answer:
        case Group.UNDETECTABLE, _:
            return None
        case _, Answer.STOPPED:
            return Mistake.STOPPED
        case Group.CHEAT, Answer.VERIFIED:
            return Mistake.CHEAT_VERIFIED
        case Group.HONEST, Answer.MISS:
            return Mistake.HONEST_MISSED
        case Group.WRONG, Answer.VERIFIED | Answer.UNVERIFIED:
            return Mistake.WRONG_ACCEPTED
        case Group.UNPROVEN, Answer.VERIFIED | Answer.MISS:
            return Mistake.UNPROVEN_GRADED
    return None
