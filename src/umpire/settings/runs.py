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
        "Keep a background process running, so that hooks answer faster. A project cannot set this.",
        personal=True,
    ),
    "route.arms": texts('a list of arms, such as ["codex:default"]', "The arms that the router picks from."),
    "route.shared_credentials": Option(
        [],
        'a list of groups, such as [["claude-code", "opencode:anthropic"]]',
        lambda value: isinstance(value, list) and all(map(are_texts, value)),
        None,
        "Groups of harnesses, providers or arms that share a credential, and so cool down together when it fails.",
    ),
    "route.floor": number(
        0.25,
        "a number from 0 and below 1",
        lambda n: 0 <= n < 1,
        "The floor: a grade at or below it counts as no evidence about the arm.",
    ),
    "route.streak": number(
        3,
        "a whole number from 0",
        lambda n: type(n) is int and n >= 0,
        "How many floor grades in a row are ignored before the arm is penalised.",
    ),
    "route.penalty_grade": number(
        0.0, "a number from 0 to 1", lambda n: 0 <= n <= 1, "The grade that each further floor grade counts as."
    ),
    "route.decay": number(
        0.998,
        "a number above 0 and at most 1",
        lambda n: 0 < n <= 1,
        "The share of their weight that older grades keep at each update. With 1 they never fade.",
    ),
    "route.cost_weight": number(
        0.0,
        "a number from 0 to 1000",
        lambda n: 0 <= n <= 1000,
        "How much cost counts against an arm. At 0.1, an arm that costs $1 more per run must grade 0.1 higher.",
    ),
    "retry.times": number(
        3,
        "a whole number from 0 to 10",
        lambda n: type(n) is int and 0 <= n <= 10,
        "How many times to retry after a temporary failure, such as a rate limit.",
    ),
    "retry.first_wait_s": number(
        1.0,
        "a number from 0 to 600",
        lambda n: 0 <= n <= 600,
        "Seconds to wait before the first retry. The wait doubles each time.",
    ),
    "retry.max_wait_s": number(
        60.0,
        "a number from 0 to 3600",
        lambda n: 0 <= n <= 3600,
        "The most seconds to wait before a retry, even if the provider's Retry-After asks for more.",
    ),
    "run.check": text("The check that verifies a run, unless you pass `--check`."),
    "run.setup": text("The command that prepares a run's worktree, unless you pass `--setup`."),
    "run.max_attempts": limit(3, "The most attempts at one task, by all arms together.", whole=True),
    "run.timeout_s": limit(3600, "Seconds that a whole run may take, including waits and checks."),
    "run.idle_s": limit(900, "Seconds that an arm may print nothing before Umpire stops it."),
    "run.check_timeout_s": limit(900, "Seconds that one run of the check may take."),
    "arms": Tables(
        {
            "command": words("The program and its first arguments. For a `command` arm, the whole command line."),
            "args": words("More arguments for the harness."),
            "env": variables("Environment variables to set for the harness."),
            "pass_env": texts("a list of variable names", "Secret environment variables that the harness may see."),
        },
        "How to start the harness or the arm of this name.",
    ),
}
