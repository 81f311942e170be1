"""What a check is, and what it found."""

from __future__ import annotations

from dataclasses import dataclass, field

PASS, FAIL, INCONCLUSIVE, NOT_A_CHECK = "pass", "fail", "inconclusive", "not_a_check"


@dataclass
class Scope:
    """What a check was asked to run. Paths are relative to the project's root, with forward slashes."""

    key: str  # equal for the same tests or the same task, whatever the verbosity, wrapper or pipe
    folder: str  # where it ran; "" is the root
    targets: list[str]  # the files, folders, packages or test ids that it names; none means all
    filters: list[str]  # name patterns, as in `-k add`
    narrowed: bool  # it selects in a way that cannot be followed, as in `--lf` or `make test-unit`


@dataclass
class Failure:
    """One failing test, or one diagnostic of a compiler, type checker or linter."""

    key: str  # its identity between runs: the test whichever runner names it, or else file and message
    test: str  # as the runner prints it; "" for a diagnostic
    message: str  # with its values, but no line numbers, timings, addresses or temporary paths
    places: list[tuple[str, int]]  # project files and lines (0 if unknown) that it names, the test's own file first
    assertions: int = 0  # how many failed, where a test goes on after the first; otherwise 0


@dataclass
class Check:
    """One tool's result."""

    tool: str  # "pytest"; for an unknown runner, the command's program
    family: str  # checks of one family run the same tests: pytest and unittest are both "python-test"
    kind: str  # "test", "build", "types", "lint" or "format"
    scope: Scope
    verdict: str
    setting: str = ""  # a hash of the folder and the variables that it was started with
    launcher: str = ""  # a hash of how it was started: `pytest`, `python -m pytest`, `uv run pytest`
    reason: str = ""  # why it is inconclusive
    failures: list[Failure] = field(default_factory=list)
    signature: str | None = None  # set for every fail
    error: str = ""  # the failure in a line or two, for people and models; not yet redacted
    built: bool = True  # False when a compile, import or collection error kept the tests from running
    stopped: bool = False  # it stopped at a failure, so later tests did not run
    partial: bool = False  # `failures` may lack some, as when the output was cut or filtered
    unread: bool = False  # no reader understood the failure, so `failures` is a guess and `signature` covers all output
    also_passed: bool = False  # it ran several times in a loop, and some rounds passed
    layout_only: bool = False  # every failure is about layout, quotes or comments
    failed_count: int | None = None  # from the runner's own summary
    passed_count: int | None = None
    unsettled: list[str] = field(default_factory=list)  # keys of tests skipped, or failed on an unreachable service
