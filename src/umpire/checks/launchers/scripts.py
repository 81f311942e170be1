"""Files that are run directly and whose names say that they check: `python test_price.py`, `scripts/lint.sh`."""

from __future__ import annotations

from umpire.checks.launchers.tasks import Task
from umpire.checks.words import VERBOSITY, split_options
from umpire.shell import Command
from umpire.shell.wrappers import program_name

_INTERPRETERS = ("python", "ruby", "node", "tsx", "ts-node", "perl", "php")
_SOURCE_SUFFIXES = ("py", "rb", "js", "mjs", "cjs", "ts", "mts", "php")
_SHELL_SCRIPTS = {"test": "test", "tests": "test", "lint": "lint", "typecheck": "types"}


def read_script(command: Command) -> Task | None:
    if command.program in ("sh", "bash") or "/" in command.argv[0]:
        return _test_file(command.program, command.argv[1:]) or _shell_script(command)
    return _test_file(command.program, command.argv[1:])


def script_words(command: Command) -> list[str]:
    """`bash ./ci.sh fast` and `./ci.sh fast` are both `ci.sh fast`."""
    words = command.argv[1:] if command.program in ("sh", "bash") and command.argv[1:] else command.argv
    if words and command.program == "python":
        words = ["python", *words[1:]]
    return [word.removeprefix("./") for word in words]


def named_task(command: Command, kind: str = "test") -> Task:
    script, *words = script_words(command)
    words = [word for word in words if word not in VERBOSITY]
    return Task(" ".join([program_name(script), *words]), kind, whole=False)


def _shell_script(command: Command) -> Task | None:
    """`scripts/test.sh`, `bin/lint`, or a file that mise would run as a task."""
    folder, _, name = script_words(command)[0].rpartition("/")
    if not name.endswith(".sh") and folder not in ("bin", "script", "scripts") and "mise" not in folder:
        return None
    if folder.endswith(("tasks/lint", "tasks/test")):
        name = folder.rpartition("/")[2]
    kind = _SHELL_SCRIPTS.get(_bare(name.removesuffix(".sh")))
    return named_task(command, kind) if kind else None


def _test_file(program: str, words: list[str]) -> Task | None:
    script, arguments = program, words
    if program in _INTERPRETERS:
        if any(word in ("-c", "-e", "-p", "--check", "--eval") for word in words[:1]):
            return None
        operands = split_options(words, "-I -r -W -X -d --require --import --loader")[1]
        if not operands:
            return None
        script, arguments = operands[0], words[words.index(operands[0]) + 1 :]
    stem, _, suffix = script.rpartition("/")[2].rpartition(".")
    if not stem:
        return None
    is_test = stem.startswith("test_") or stem.endswith(("_test", "_tests", ".test", ".spec", "_spec"))
    is_test |= _bare(stem) in ("test", "tests")
    is_test |= program == "node" and script.split("/")[-2:-1] == ["test"]
    if suffix == "t" or (is_test and suffix in _SOURCE_SUFFIXES):
        return Task(program, "test", whole=True, arguments=[script, *arguments])
    return None


def _bare(stem: str) -> str:
    """`run-tests` and `run_tests` are `tests`."""
    return stem.replace("-", "").replace("_", "").removeprefix("run")
