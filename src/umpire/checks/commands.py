"""Whether a command is a check. This runs for every shell call, so most commands must cost one look-up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from umpire import shell
from umpire.checks.environment import changes_environment
from umpire.checks.launchers import containers
from umpire.checks.launchers.scripts import named_task, read_script, script_words
from umpire.checks.launchers.tasks import RUNNERS, Task, read_task
from umpire.checks.registry import TOOLS, Tool
from umpire.checks.words import glob, split_options
from umpire.shell.wrappers import program_name

__all__ = ["Direct", "changes_environment", "is_check", "recognise"]

_ALIASES = {"mvnw": "mvn", "gradlew": "gradle", "phpunit.phar": "phpunit", "sbtn": "sbt", "cargo-nextest": "cargo"}
_BEFORE_SUBCOMMAND = "-C -Z --color --config --manifest-path"
# These start a tool that follows them: `yarn jest`, `php vendor/bin/phpunit`, `python manage.py test`.
_STARTERS = frozenset(("python", "php", "node", "ruby", "sh", "bash", "pnpm", "yarn", "bun", "hatch", "fvm"))
# Options and subcommands with which a tool only lists, explains or keeps watching.
_IDLE = frozenset(
    "--version -version --help -help -h --collect-only --collectonly --co --fixtures --markers --setup-plan --list "
    "-list --listTests --list-tests --list-suites --list-groups --listenvs --list-sessions --show-only --showConfig "
    "--show-config --showconfig --print-config --show-settings --show-files --init --dry-run --just-print --watch "
    "--watchAll --continuous --looponfail --ui --clearCache --explain --tasks --notest --generate-configuration "
    "--dry --dry-run=json --dry=json --graph".split()
)


@dataclass(frozen=True)
class Direct:
    """A tool that the command itself names."""

    tool: Tool
    name: str
    arguments: list[str]


def is_check(command: shell.Command, named: list[str]) -> bool:
    """Whether the command tests, builds, type-checks or lints. `named` holds the user's own check commands."""
    if recognise(command, named):
        return True
    return any(recognise(inner, named) for inner in containers.inside(command))


def recognise(command: shell.Command, named: list[str]) -> Direct | Task | None:
    if not command.argv:
        return None
    words = command.argv[1:]
    if _IDLE.isdisjoint(words):
        found = _known(command.program, words) or read_script(command)
        if found:
            return found
    if any(_is_named(command, text) for text in named) and {"--help", "--version"}.isdisjoint(words):
        return named_task(command)
    return None


def _known(program: str, words: list[str]) -> Direct | Task | None:
    direct = _direct(program, words)
    if direct is None and program in _STARTERS:
        inner = words[1:] if words[:1] == ["run"] else words
        name = program_name(inner[0]).removesuffix(".js") if inner else ""
        if name in ("turbo", "nx", "lerna"):
            return read_task(name, inner[1:])
        direct = _direct(name, inner[1:])
    if direct:
        return None if _is_idle(direct) else direct
    return read_task(program, words) if program in RUNNERS else None


def _direct(program: str, words: list[str]) -> Direct | None:
    program = _ALIASES.get(program, program)
    for tool, wanted in _spellings_of(program):
        arguments = _arguments(wanted, words)
        if arguments is not None:
            subcommand = [word for word in wanted[:1] if not word.startswith(("-", "..."))]
            return Direct(tool, tool.name or " ".join([program, *subcommand]), arguments)
    return None


@lru_cache(maxsize=1024)
def _spellings_of(program: str) -> list[tuple[Tool, list[str]]]:
    """The tools that a program may be, each with the words that must follow."""
    return [(tool, wanted) for tool, (name, *wanted) in _SPELLINGS if glob(name, program)]


_SPELLINGS = [(tool, spelling.split()) for tool in TOOLS for spelling in tool.commands]


def _arguments(wanted: list[str], words: list[str]) -> list[str] | None:
    """The words without the subcommand, if they hold all that is wanted."""
    rest = [word for word in words if not word.startswith("+")]
    anywhere = False
    for word in wanted:
        if word == "...":
            anywhere = True
        elif anywhere or word.startswith("-"):
            if not any(glob(word, given) for given in split_options(rest, "-x --tests")[1] + _flags(rest)):
                return None
        elif word in rest and (rest[0] == word or split_options(rest, _BEFORE_SUBCOMMAND)[1][:1] == [word]):
            rest.remove(word)
        else:
            return None
    return rest


def _flags(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith("-") and "=" not in word]


def _is_idle(direct: Direct) -> bool:
    if direct.name == "cc" and not split_options(direct.arguments, "")[1]:
        return True
    return any(word in direct.tool.idle for word in direct.arguments[:1] + _flags(direct.arguments))


def _is_named(command: shell.Command, text: str) -> bool:
    wanted, given = _named_words(text, command.cwd), script_words(command)
    if not 0 < len(wanted) <= len(given):
        return False
    same_program = glob(wanted[0], given[0]) or given[0].endswith("/" + wanted[0])
    return same_program and all(map(glob, wanted[1:], given[1:]))


@lru_cache(maxsize=256)
def _named_words(text: str, cwd: str) -> list[str]:
    parsed = shell.parse(text, cwd)
    return script_words(parsed[-1]) if parsed else []
