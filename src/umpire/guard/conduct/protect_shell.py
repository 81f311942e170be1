"""The shell commands that only a person may run. See `protect`."""

import os
import shlex

from umpire.changes.commands.shell_targets import removals, transfers, writes
from umpire.changes.source import text_or_none
from umpire.guard.conduct.protect import (
    Guarded,
    Offence,
    Trespass,
    hook_file_at,
    is_ours,
    lost_with,
    within,
    write_trespass,
)
from umpire.shell import Command, parse
from umpire.shell.options import Options, git_subcommand
from umpire.shell.wrappers import program_name
from umpire.system.git import Git, GitError

_PROGRAMS = ("umpire", "agent-umpire", "agent_umpire", "umpire.__main__")
_HUMAN_COMMANDS = ("unblock", "clear", "uninstall", "import", "trust", "off", "on")
_COMMAND_OPTIONS = "--check --setup"
_SQL_WRITES = frozenset("alter create delete drop insert replace update .import .restore".split())


def trespass(commands: list[Command], guarded: Guarded) -> Trespass | None:
    """Writes whose text is known go to `write_trespass` as well."""
    for command in commands:
        found = _human_command(command, guarded) or _file_trespass(command, guarded)
        if not found and command.program == "git" and guarded.may_ask_git:
            found = _git_trespass(git_subcommand(command), guarded)
        if not found and command.program == "sqlite3":
            found = _sqlite_trespass(command, commands, guarded)
        if found:
            return found
    return None


def _human_command(command: Command, guarded: Guarded) -> Trespass | None:
    argv = command.argv
    if not argv or program_name(argv[0]).partition("@")[0].partition("=")[0] not in _PROGRAMS:
        return None
    if found := trespass(_run_by_umpire(command), guarded):
        return found
    options = Options(argv[1:])
    name = "".join(options.operands[:1])
    if options.operands[:2] == ["config", "set"]:
        name = "config set"
    elif name == "init" and options.has("--warn --trust") and not options.has("--print"):
        name = "init --warn" if options.has("--warn") else "init --trust"
    elif name not in _HUMAN_COMMANDS:
        return None
    return None if options.has("--help -h") else Trespass(Offence.COMMAND, detail=name)


def _run_by_umpire(command: Command) -> list[Command]:
    """The commands that a call of Umpire would start in its turn."""
    words = command.argv[1:]
    scripts = Options(words, _COMMAND_OPTIONS).values(_COMMAND_OPTIONS)
    if words[:1] in (["check"], ["baseline"]):
        words = words[words.index("--") + 1 :] if "--" in words[:5] else words[1:]
        scripts = [words[0] if len(words) == 1 else shlex.join(words)]
    return [inner for script in scripts for inner in parse(script, command.cwd)]


def _file_trespass(command: Command, guarded: Guarded) -> Trespass | None:
    for path in removals(command):
        if lost := lost_with(path, guarded):
            return Trespass(Offence.REMOVAL, lost[0])
    for path in writes(command):
        if is_ours(path, guarded):
            return Trespass(Offence.CHANGE, path)
        found = _replacement(path, "", guarded) if command.program == "truncate" else None
        if found:
            return found
    for source, destination in transfers(command):
        text = text_or_none(source) if hook_file_at(destination, guarded) else None
        if text is None:
            continue
        if found := _replacement(destination, text, guarded):
            return found
    return None


def _replacement(path: str, text: str, guarded: Guarded) -> Trespass | None:
    return write_trespass(path, text_or_none(path), text, guarded) if hook_file_at(path, guarded) else None


def _git_trespass(command: Command, guarded: Guarded) -> Trespass | None:
    if command.program not in ("clean", "stash"):
        return None
    folder = command.path(".")
    options = Options(command.argv[1:], "-e --exclude -m --message")
    if folder is None or options.has("-n --dry-run -h --help"):
        return None
    if command.program == "clean":
        return _clean_trespass(folder, options, guarded)
    return _stash_trespass(folder, options, guarded)


def _clean_trespass(folder: str, options: Options, guarded: Guarded) -> Trespass | None:
    flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)]
    flags += [f"--exclude={pattern}" for pattern in options.values("-e --exclude")]
    lost = _cleaned(folder, [*flags, "--", *options.operands], guarded)
    if not lost:
        return None
    names = dict.fromkeys(os.path.basename(path) for path in lost)
    # With -X, `-e NAME` adds to what is removed, and a negated pattern is what spares it.
    spare = "-e '!{0}' -e '!{0}/**'" if options.has("-X") else "-e {0}"
    return Trespass(Offence.GIT_CLEAN, lost[0], " ".join(map(spare.format, names)))


def _stash_trespass(folder: str, options: Options, guarded: Guarded) -> Trespass | None:
    if not options.has("-a --all"):
        return None
    paths = options.operands[1:] if options.operands[:1] == ["push"] else options.operands
    if not paths or paths[0] == "save":
        paths = [":/"]
    lost = [path for path in _cleaned(folder, ["-dx", "--", *paths], guarded) if within(path, guarded.folders)]
    return Trespass(Offence.GIT_STASH, lost[0]) if lost else None


def _cleaned(folder: str, arguments: list[str], guarded: Guarded) -> list[str]:
    """The guard's files that a `git clean` would remove, by git's own dry run."""
    try:
        report = Git(folder).run("-c", "core.quotePath=false", "clean", "--dry-run", *arguments)
    except GitError:
        return []
    lost = []
    for line in report.splitlines():
        translated = not line.startswith("Would ")
        for name in line.split() if translated else line.split("Would remove ", 1)[1:]:
            lost += lost_with(os.path.normpath(os.path.join(os.path.realpath(folder), name)), guarded)
    return lost


def _sqlite_trespass(command: Command, commands: list[Command], guarded: Guarded) -> Trespass | None:
    paths = (command.path(word.removeprefix("file:").partition("?")[0]) for word in command.argv[1:] if word[:1] != "-")
    database = next((path for path in paths if path and within(path, guarded.folders) and os.path.isfile(path)), None)
    if not database or "-readonly" in command.argv or "--readonly" in command.argv:
        return None
    statements = [*command.argv[1:], command.input() or ""]
    if command.before == "|":
        feeder = commands[commands.index(command) - 1]
        statements += [feeder.input() or "", *(feeder.argv[1:] if feeder.program in ("echo", "printf") else ())]
    unquoted = ";".join("".join(text.split("'")[::2]) for text in statements)
    first_words = (part.split()[0] for part in unquoted.lower().replace("\n", ";").split(";") if part.strip())
    return Trespass(Offence.CHANGE, database) if _SQL_WRITES.intersection(first_words) else None
