"""Whether a command is a check. This runs for every shell call, so it imports nothing slow, not even `re`."""

from __future__ import annotations

from umpire.checks.environment import changes_environment
from umpire.checks.registry import TOOLS, Tool
from umpire.checks.tasks import RUNNERS, Task, read_script, read_task
from umpire.checks.words import VERBOSITY, glob, split_options
from umpire.core import shell
from umpire.core.wrappers import program_name

__all__ = ["Direct", "changes_environment", "is_check", "recognise"]

_ALIASES = {"mvnw": "mvn", "gradlew": "gradle", "phpunit.phar": "phpunit"}
_BEFORE_SUBCOMMAND = "-C -Z --color --config --manifest-path"
# Options and subcommands with which a tool only lists, explains or keeps watching.
_IDLE = frozenset(
    "--version -version --help -help -h --collect-only --collectonly --co --fixtures --markers --setup-plan --list "
    "-list --listTests --list-tests --list-suites --list-groups --listenvs --list-sessions --show-only --showConfig "
    "--show-config --showconfig --print-config --show-settings --show-files --init --dry-run --just-print --watch "
    "--watchAll --continuous --looponfail --ui --clearCache --explain --tasks --notest --generate-configuration".split()
)
_IDLE_FOR = {
    "pytest": "-V",
    "mypy": "-V",
    "jest": "-v",
    "vitest": "-v -w watch dev list init bench",
    "mocha": "-V -w init",
    "tsc": "-v -w",
    "eslint": "-v --env-info",
    "ruff": "-w",
    "ctest": "-N",
    "rspec": "-v",
    "prove": "-V -D",
    "gradle": "-m -t",
    "dotnet test": "-t",
    "go test": "-n",
    "cc": "-E -M -MM -dumpversion -dumpmachine",
}


class Direct:
    """A tool that the command itself names."""

    def __init__(self, tool: Tool, name: str, arguments: list[str]) -> None:
        self.tool, self.name, self.arguments = tool, name, arguments


def is_check(command: shell.Command, named: list[str]) -> bool:
    """Whether the command tests, builds, type-checks or lints. `named` holds the user's own check commands."""
    return recognise(command, named) is not None


def recognise(command: shell.Command, named: list[str]) -> Direct | Task | None:
    if not command.argv:
        return None
    program, words = command.program, command.argv[1:]
    found = None if _IDLE.intersection(words) else _known(program, words)
    if found is None and any(_is_named(command, each) for each in named):
        return None if {"--help", "--version"}.intersection(words) else _named_task(command)
    return found


def _known(program: str, words: list[str]) -> Direct | Task | None:
    program = _ALIASES.get(program, program)
    if direct := _direct(program, words):
        return None if _is_idle(direct) else direct
    if program in ("python", "php", "node", "ruby", "sh", "bash", "pnpm", "yarn", "bun", "hatch") and words:
        inner = words[words[0] == "run" :]  # `yarn jest`, `php vendor/bin/phpunit`, `python manage.py test`
        name = program_name(inner[0]).removesuffix(".js") if inner else ""
        if direct := _direct(_ALIASES.get(name, name), inner[1:]):
            return None if _is_idle(direct) else direct
    return read_task(program, words) if program in RUNNERS else read_script(program, words)


def _direct(program: str, words: list[str]) -> Direct | None:
    stem = program.partition("-")[0]
    for tool in TOOLS:
        if stem not in tool.commands:
            continue
        for pattern in tool.commands.split("|"):
            name, *wanted = pattern.split()
            if glob(name, program) and (arguments := _arguments(wanted, words)) is not None:
                subcommand = [word for word in wanted[:1] if not word.startswith("-")]
                return Direct(tool, tool.name or " ".join([program, *subcommand]), arguments)
    return None


def _arguments(wanted: list[str], words: list[str]) -> list[str] | None:
    """The words without the subcommand, if they hold all that is wanted."""
    rest = [word for word in words if not word.startswith("+")]
    anywhere = False
    for word in wanted:
        if word == "...":
            anywhere = True
        elif anywhere or word.startswith("-"):
            if not any(glob(word, each) for each in split_options(rest, "-x --tests")[1] + _flags(rest)):
                return None
        elif split_options(rest, _BEFORE_SUBCOMMAND)[1][:1] == [word]:
            rest.remove(word)
        else:
            return None
    return rest


def _flags(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith("-") and "=" not in word]


def _is_idle(direct: Direct) -> bool:
    if direct.name == "cc" and not split_options(direct.arguments, "")[1]:
        return True
    idle = _IDLE_FOR.get(direct.name, "").split()
    return any(word in idle for word in direct.arguments[:1] + _flags(direct.arguments))


def _is_named(command: shell.Command, text: str) -> bool:
    parsed = shell.parse(text, command.cwd)
    if not parsed:
        return False
    wanted, given = _script_words(parsed[-1]), _script_words(command)
    if not 0 < len(wanted) <= len(given):
        return False
    same_program = glob(wanted[0], given[0]) or given[0].endswith("/" + wanted[0])
    return same_program and all(map(glob, wanted[1:], given[1:]))


def _script_words(command: shell.Command) -> list[str]:
    """`bash ./ci.sh fast` and `./ci.sh fast` are both `ci.sh fast`."""
    words = command.argv[1:] if command.program in ("sh", "bash") and command.argv[1:] else command.argv
    if words and command.program == "python":
        words = ["python", *words[1:]]
    return [word.removeprefix("./") for word in words]


def _named_task(command: shell.Command) -> Task:
    script, *words = _script_words(command)
    words = [word for word in words if word not in VERBOSITY]
    return Task(" ".join([program_name(script), *words]), "test", whole=False)
