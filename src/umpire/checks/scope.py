"""Whether one run would have met a failure that another run found."""

from __future__ import annotations

from umpire.checks.model import PASS, Check, Failure, Scope
from umpire.checks.words import glob

VARIANT = " +with "  # in a key, leads the options that bring in tests which a plain run lacks
UNKNOWN_FAMILY = "command"  # of a check in whose output no tool was recognised

_TARGETS_ARE_PATTERNS = ("jest", "vitest", "playwright")
_NAME_SEPARATORS = {"cargo test": "::", "cargo nextest": "::", "phpunit": "::", "minitest": "#", "dotnet test": "."}
_HOME_IS_NO_PATH = (
    "go test",
    "cargo test",
    "maven",
    "gradle",
    "dotnet test",
    "cargo nextest",
    "sbt",
    "karma",
    "pest",
    "swift test",
    "xcodebuild",
)


def covers(run: Check, failure: Failure, origin: Check) -> bool:
    """Whether `run`, had it not stopped early, would have run the test or read the file that failed in `origin`."""
    if failure.key in run.unsettled or (failure.test and "::" + failure.key.rpartition("::")[2] in run.unsettled):
        return False
    if any(other.key == failure.key for other in run.failures):
        return True
    if run.family != origin.family:
        # Many tools are silent when all is well, so a task that passes may not show which ones it ran.
        passed_unseen = run.family == UNKNOWN_FAMILY and run.verdict == PASS
        return passed_unseen and run.scope.key == origin.scope.key
    if failure.test and (run.kind != "test" or (run.tool == "unittest" and _is_function(failure))):
        return False
    if run.family == "cargo test" and _lies_beyond(failure, run):
        return False
    if run.scope.key == origin.scope.key:
        return True
    if run.scope.narrowed or _variant(run.scope) != _variant(origin.scope):
        return False
    return _targets_hold(run, failure, origin) and _filters_hold(run, failure)


def outline(target: str) -> str:
    """One spelling for `tests/test_a.py::A::test_b` and `tests.test_a.A.test_b`."""
    path, _, names = target.partition("::")
    parts = [path.removesuffix(".py"), *names.split("::")]
    return "/".join(part for part in parts if part)


def _is_function(failure: Failure) -> bool:
    """A pytest test outside any class, which unittest would not find."""
    return "::" in failure.test and failure.key.partition("[")[0].count("::") == 1


def _lies_beyond(failure: Failure, run: Check) -> bool:
    """Cargo runs all the tests of a failing binary, and none of the binaries after it."""
    failing = [_binary_order(other) for other in run.failures if other.test]
    return bool(failure.test and failing) and _binary_order(failure) > max(failing)


def _binary_order(failure: Failure) -> tuple[bool, str, int, str]:
    package, _, target = failure.key.partition("::")[0].rpartition("--")
    kind, _, name = target.partition(" ")
    return kind == "doc", package, {"lib": 0, "bin": 1}.get(kind, 2), name


def _variant(scope: Scope) -> str:
    return scope.key.partition(VARIANT)[2]


def _within(path: str, target: str) -> bool:
    if "*" in target:
        file = path.partition("::")[0]
        return glob(target.replace("**/", "*"), file) and ("**" in target or file.count("/") == target.count("/"))
    path, target = outline(path), outline(target)
    if not target:
        return not path.startswith(("..", "$"))
    return path == target or path.startswith((target + "/", target + "[", target + " "))


def _targets_hold(run: Check, failure: Failure, origin: Check) -> bool:
    targets = run.scope.targets or [run.scope.folder]
    earlier_targets = origin.scope.targets or [origin.scope.folder]
    if all(any(_within(earlier, target) for target in targets) for earlier in earlier_targets):
        return True
    home = failure.key.partition("::")[0]
    if not failure.test:
        file = failure.places[0][0] if failure.places else None
        return file is not None and any(_within(file, target.partition("::")[0]) for target in targets)
    if run.family == "go test":
        return any(_holds_package(target, home) for target in targets)
    if run.family == "bun test":  # its keys hold no file, and its targets are parts of a path
        file = failure.places[0][0] if failure.places else ""
        patterns = [target.removeprefix(run.scope.folder).lstrip("/") for target in targets]
        return bool(file) and _within(file, run.scope.folder) and any(pattern in file for pattern in patterns)
    if run.family in _HOME_IS_NO_PATH:
        return False
    if run.family in _TARGETS_ARE_PATTERNS and run.scope.targets and _within(home, run.scope.folder):
        patterns = [target.removeprefix(run.scope.folder).lstrip("/") for target in targets]
        if any(pattern in home.removeprefix(run.scope.folder) for pattern in patterns):
            return True
    return any(_within(failure.key, target) for target in targets)


def _holds_package(target: str, package: str) -> bool:
    """A target is an import path, `folder/*.go` for one package, or a folder for all those below it."""
    if target.endswith("*.go"):
        return package.endswith("/" + target.removesuffix("/*.go"))
    return target == package or (bool(target) and f"/{target}/" in package + "/")


def _filters_hold(run: Check, failure: Failure) -> bool:
    filters = run.scope.filters
    if not filters or not failure.test:  # a filter applies only after every file has been loaded
        return True
    home, *names = failure.key.split("::")
    if run.family == "python-test":
        return any(_keywords_hold(choice, "::".join([home.rpartition("/")[2], *names])) for choice in filters)
    if run.family == "go test":
        return all(map(_pattern_holds, filters[-1].split("/"), names[-1].split("/")))
    if run.family in ("maven", "gradle"):
        return any(_class_holds(pattern, names) for choice in filters for pattern in choice.split(","))
    separator = _NAME_SEPARATORS.get(run.family, " ")
    spellings = [separator.join(names), *(names[-1:] if run.family == "minitest" else [])]
    return any(_pattern_holds(choice, name) for choice in filters for name in spellings)


def _keywords_hold(expression: str, name: str) -> bool:
    """pytest's `-k`, for expressions without brackets."""

    def holds(term: str) -> bool:
        word = term.removeprefix("not ")
        return (word in name.lower() or glob(word, name.lower())) == (word == term)

    if "(" in expression:
        return False
    return any(all(map(holds, choice.split(" and "))) for choice in " ".join(expression.lower().split()).split(" or "))


def _pattern_holds(pattern: str, name: str) -> bool:
    """A regular expression made of plain words, `|`, `.*`, `^` and `$`."""
    if any(char in pattern for char in "()[]{}?+\\"):
        return False
    for choice in pattern.split("|"):
        body = choice.removeprefix("^").removesuffix("$").replace(".*", "*")
        if glob(("" if choice.startswith("^") else "*") + body + ("" if choice.endswith("$") else "*"), name):
            return True
    return False


def _class_holds(pattern: str, names: list[str]) -> bool:
    """`CalcTest`, `app.CalcTest.adds`, `CalcTest#adds` or `*Calc*`. Keys hold a class without its package."""
    parts = pattern.replace("#", ".").split(".")
    while len(parts) > 1 and parts[0][:1].islower():
        parts.pop(0)
    wanted = ".".join(parts)
    return glob(wanted, names[0]) or glob(wanted, ".".join(names).partition("[")[0])
