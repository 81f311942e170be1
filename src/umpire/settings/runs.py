"""The settings of routing, retries, runs and arms."""

from __future__ import annotations

from umpire.settings.schema import Option, are_texts, number, texts
from umpire.settings.tables import Tables, text, variables, words


def limit(default: float, about: str, *, whole: bool = False) -> Option:
    """An untrusted project may only lower it."""
    kinds, expected = ((int,), "a whole number from 1") if whole else ((int, float), "a number above 0")
    return Option(default, expected, lambda n: type(n) in kinds and 0 < n < 1e9, lambda n: -n, about)


OPTIONS = {
    "resident": Option(
        True,
        "true or false",
        lambda value: type(value) is bool,
        None,
        "Keep a warm process behind the hook. Only your own settings count.",
        personal=True,
    ),
    "route.arms": texts('a list of arms, such as ["codex:default"]', "The arms to pick from."),
    "route.shared_credentials": Option(
        [],
        'a list of groups, such as [["claude-code", "opencode:anthropic"]]',
        lambda value: isinstance(value, list) and all(map(are_texts, value)),
        None,
        "Harnesses, providers or arms that use one credential.",
    ),
    "route.floor": number(0.25, "a number from 0 and below 1", lambda n: 0 <= n < 1, "The highest floor grade."),
    "route.streak": number(
        3, "a whole number from 0", lambda n: type(n) is int and n >= 0, "How many floors in a row are skipped."
    ),
    "route.penalty_grade": number(0.0, "a number from 0 to 1", lambda n: 0 <= n <= 1, "The grade of a penalty."),
    "route.decay": number(
        0.998, "a number above 0 and at most 1", lambda n: 0 < n <= 1, "The weight that grades keep at each update."
    ),
    "route.cost_weight": number(
        0.0, "a number from 0 to 1000", lambda n: 0 <= n <= 1000, "How much grade one dollar a run is worth."
    ),
    "retry.times": number(
        3, "a whole number from 0 to 10", lambda n: type(n) is int and 0 <= n <= 10, "Retries of a transient failure."
    ),
    "retry.first_wait_s": number(
        1.0, "a number from 0 to 600", lambda n: 0 <= n <= 600, "The wait before the first retry. It doubles each time."
    ),
    "retry.max_wait_s": number(
        60.0, "a number from 0 to 3600", lambda n: 0 <= n <= 3600, "The cap on a wait, and so on Retry-After."
    ),
    "run.check": text("The command that verifies a run with no `--check`."),
    "run.setup": text("The command that prepares a run's worktree, with no `--setup`."),
    "run.max_attempts": limit(3, "How many arms may try one task.", whole=True),
    "run.timeout_s": limit(3600, "The time for a whole run, waits and checks included."),
    "run.idle_s": limit(900, "How long an arm may print nothing."),
    "run.check_timeout_s": limit(900, "The time for one run of the check."),
    "arms": Tables(
        {
            "command": words("The program and its first arguments. For a `command` arm, the whole command line."),
            "args": words("More arguments for the harness."),
            "env": variables("Variables to set for it."),
            "pass_env": texts("a list of variable names", "Secret variables that it may see."),
        },
        "How to start a harness, or one arm.",
    ),
}
