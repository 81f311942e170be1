"""What a check is, and what it found."""

from __future__ import annotations

PASS, FAIL, INCONCLUSIVE, NOT_A_CHECK = "pass", "fail", "inconclusive", "not_a_check"


class Scope:
    """What a check was asked to run. Paths are relative to the project's root, with forward slashes."""

    def __init__(self, key: str, folder: str, targets: list[str], filters: list[str], narrowed: bool) -> None:
        self.key = key  # equal for the same tests or the same task, whatever the verbosity, wrapper or pipe
        self.folder = folder  # where it ran; "" is the root
        self.targets = targets  # the files, folders, packages or test ids that it names; none means all
        self.filters = filters  # name patterns, as in `-k add`
        self.narrowed = narrowed  # it selects in a way that cannot be followed, as in `--lf` or `make test-unit`


class Failure:
    """One failing test, or one diagnostic of a compiler, type checker or linter."""

    def __init__(self, key: str, test: str, message: str, places: list[tuple[str, int]]) -> None:
        self.key = key  # its identity between runs: the test whichever runner names it, or else file and message
        self.test = test  # as the runner prints it; "" for a diagnostic
        self.message = message  # with its values, but no line numbers, timings, addresses or temporary paths
        self.places = places  # project files and lines (0 if unknown) that it names, the test's own file first
        self.assertions = 0  # how many failed, where a test goes on after the first; otherwise 0


class Check:
    """One tool's result."""

    def __init__(self, tool: str, family: str, kind: str, scope: Scope, verdict: str) -> None:
        self.tool = tool  # "pytest"; for an unknown runner, the command's program
        self.family = family  # checks of one family run the same tests: pytest and unittest are both "python-test"
        self.kind = kind  # "test", "build", "types", "lint" or "format"
        self.scope = scope
        self.verdict = verdict
        self.setting = ""  # a hash of the folder and the variables that it was started with
        self.launcher = ""  # a hash of how it was started: `pytest`, `python -m pytest`, `uv run pytest`
        self.reason = ""  # why it is inconclusive
        self.failures: list[Failure] = []
        self.signature: str | None = None  # set for every fail
        self.error = ""  # the failure in a line or two, for people and models; not yet redacted
        self.built = True  # False when a compile, import or collection error kept the tests from running
        self.stopped = False  # it stopped at the first failure, so later tests did not run
        self.partial = False  # the output was cut or filtered, so `failures` may lack some
        self.layout_only = False  # every failure is about layout, quotes or comments
        self.failed_count: int | None = None  # from the runner's own summary
        self.passed_count: int | None = None
        self.unsettled: list[str] = []  # keys of tests that were skipped, or failed on an unreachable service
