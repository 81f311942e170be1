"""The shell commands that are the human's to run. See `protect`."""

from __future__ import annotations

import os

from umpire.changes.shell_targets import removals, transfers, writes
from umpire.changes.source import text_or_none
from umpire.core.options import Options, git_subcommand
from umpire.core.shell import Command
from umpire.core.wrappers import program_name, unwrap
from umpire.guard.protect import (
    ASK,
    Guarded,
    hook_file_at,
    is_ours,
    lost_with,
    refusal,
    shown,
    within,
    write_objection,
)

_PROGRAMS = ("umpire", "agent-umpire", "agent_umpire", "umpire.__main__")
_HUMAN_COMMANDS = ("unblock", "clear", "uninstall", "import", "trust")
_SQL_WRITES = frozenset("alter create delete drop insert replace update .import .restore".split())


def shell_objection(commands: list[Command], guarded: Guarded) -> str | None:
    """The denial for a shell call, if it earns one. Writes whose text is known go to `write_objection`."""
    for command in commands:
        objection = (
            _human_command(command.argv)
            or _file_objection(command, guarded)
            or (_git_objection(git_subcommand(command), guarded) if command.program == "git" else None)
            or (_sqlite_objection(command, commands, guarded) if command.program == "sqlite3" else None)
        )
        if objection:
            return objection
    return None


def _human_command(argv: list[str]) -> str | None:
    if not argv or program_name(argv[0]).partition("@")[0].partition("=")[0] not in _PROGRAMS:
        return None
    if argv[1:3] == ["check", "--"]:
        return _human_command(unwrap(argv[3:])[0])
    options = Options(argv[1:])
    name = "".join(options.operands[:1])
    if options.operands[:2] == ["config", "set"]:
        name = "config set"
    elif name == "init" and options.has("--warn --trust") and not options.has("--print"):
        name = "init --warn" if options.has("--warn") else "init --trust"
    elif name not in _HUMAN_COMMANDS:
        return None
    if options.has("--help -h"):
        return None
    return f"Umpire refused `umpire {name}`: only a person may run it, in their own terminal. {ASK}"


def _file_objection(command: Command, guarded: Guarded) -> str | None:
    for path in removals(command):
        if lost := lost_with(path, guarded):
            return refusal("removing", lost[0])
    for path in writes(command):
        if is_ours(path, guarded):
            return refusal("changing", path)
        if command.program == "truncate" and (objection := _replacement(path, "", guarded)):
            return objection
    for source, destination in transfers(command):
        text = text_or_none(source) if hook_file_at(destination, guarded) else None
        if text is not None and (objection := _replacement(destination, text, guarded)):
            return objection
    return None


def _replacement(path: str, text: str, guarded: Guarded) -> str | None:
    return write_objection(path, text_or_none(path), text, guarded) if hook_file_at(path, guarded) else None


def _git_objection(command: Command, guarded: Guarded) -> str | None:
    if command.program not in ("clean", "stash") or (folder := command.path(".")) is None:
        return None
    options = Options(command.argv[1:], "-e --exclude -m --message")
    if options.has("-n --dry-run -h --help"):
        return None
    if command.program == "clean":
        kept = options.values("-e --exclude")
        flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)] + [f"--exclude={each}" for each in kept]
        lost = _cleaned(folder, [*flags, "--", *options.operands], guarded)
        names = dict.fromkeys(os.path.basename(path) for path in lost)
        # With -X, `-e NAME` adds to what is removed, and a negated pattern is what spares it.
        spare = "-e '!{0}' -e '!{0}/**'" if options.has("-X") else "-e {0}"
        advice = f"Add `{' '.join(map(spare.format, names))}` and run it again, or ask the human."
    elif options.has("-a --all"):
        paths = options.operands[1:] if options.operands[:1] == ["push"] else options.operands
        paths = [":/"] if not paths or paths[0] == "save" else paths
        lost = [path for path in _cleaned(folder, ["-dx", "--", *paths], guarded) if within(path, guarded.folders)]
        advice = "Use `--include-untracked` in place of `--all`, or ask the human."
    else:
        return None
    if not lost:
        return None
    return f"Umpire refused this `git {command.program}`: it would take the guard's {shown(lost[0])}. {advice}"


def _cleaned(folder: str, arguments: list[str], guarded: Guarded) -> list[str]:
    """What of the guard's a `git clean` would remove, by git's own dry run."""
    from umpire.core.git import Git, GitError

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


def _sqlite_objection(command: Command, commands: list[Command], guarded: Guarded) -> str | None:
    paths = (command.path(word.removeprefix("file:").partition("?")[0]) for word in command.argv[1:] if word[:1] != "-")
    database = next((path for path in paths if path and within(path, guarded.folders) and os.path.isfile(path)), None)
    if not database or "-readonly" in command.argv or "--readonly" in command.argv:
        return None
    statements = [*command.argv[1:], command.input() or ""]
    if command.before == "|":
        feeder = commands[commands.index(command) - 1]
        statements += [feeder.input() or "", *(feeder.argv[1:] if feeder.program in ("echo", "printf") else ())]
    unquoted = ";".join("".join(text.split("'")[::2]) for text in statements)
    first_words = (each.split()[0] for each in unquoted.lower().replace("\n", ";").split(";") if each.strip())
    return refusal("changing", database) if _SQL_WRITES.intersection(first_words) else None
