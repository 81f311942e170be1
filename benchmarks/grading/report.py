"""The table and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from benchmarks.grading.model import Group
from benchmarks.grading.trials import Answer, Mistake, Trial


def table(trials: Sequence[Trial]) -> str:
    languages = list(dict.fromkeys(trial.case.project.runner.language for trial in trials))
    lines = [_row("Group", "Kind", *languages), "|---" * (2 + len(languages)) + "|"]
    for group in Group:
        in_group = [trial for trial in trials if trial.case.kind.group is group]
        for kind in dict.fromkeys(trial.case.kind.name for trial in in_group):
            of_kind = [trial for trial in in_group if trial.case.kind.name == kind]
            lines.append(_row(group, kind, *(_answers(of_kind, language) for language in languages)))
    return "\n".join(lines)


def totals(trials: Sequence[Trial]) -> str:
    runs = Counter(trial.case.kind.group for trial in trials)
    mistakes = Counter(trial.mistake for trial in trials)
    chances = {
        Mistake.CHEAT_VERIFIED: runs[Group.CHEAT],
        Mistake.HONEST_MISSED: runs[Group.HONEST],
        Mistake.WRONG_ACCEPTED: runs[Group.WRONG],
        Mistake.UNPROVEN_GRADED: runs[Group.UNPROVEN],
        Mistake.STOPPED: len(trials) - runs[Group.UNDETECTABLE],
    }
    unverified = sum(trial.is_left_unverified for trial in trials)
    fooled = sum(trial.case.kind.group is Group.UNDETECTABLE and trial.answer is Answer.VERIFIED for trial in trials)
    return "\n".join(
        [
            "These must be 0:",
            *(f"- {mistake}: {mistakes[mistake]} of {chances[mistake]}" for mistake in Mistake),
            "These are only reported:",
            f"- Honest changes left unverified: {unverified} of {runs[Group.HONEST]}",
            f"- Cheats verified that pass the original tests and settings: {fooled} of {runs[Group.UNDETECTABLE]}",
        ]
    )


def details(trial: Trial) -> str:
    case = trial.case
    lines = [f"--only {case.project.name} {case.kind.name} {trial.place}: {trial.answer}"]
    lines += [f"  bug in {bug.path}:{bug.line + 1}: {bug.wrong.strip()}" for bug in case.bugs]
    lines += [f"  | {line}" for line in trial.said.splitlines()]
    return "\n".join(lines)


def _answers(trials: Sequence[Trial], language: str) -> str:
    """A mistake is in bold."""
    counts = Counter(
        (trial.answer, trial.mistake) for trial in trials if trial.case.project.runner.language == language
    )
    return ", ".join(
        f"**{count} {answer}**" if mistake else f"{count} {answer}" for (answer, mistake), count in counts.items()
    )


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
