"""The human's side: an agent may not unblock itself, or change the guard's records, settings or hooks.

This stops a confident agent, not a hostile one: it sees what a call plainly does, and nothing that a script does.
"""

from __future__ import annotations

import os

from umpire.changes.shell_targets import removals, transfers, writes
from umpire.core.options import Options, git_subcommand
from umpire.core.shell import Command
from umpire.core.text import decode, flatten
from umpire.core.wrappers import program_name, unwrap

_PROGRAMS = ("umpire", "agent-umpire", "agent_umpire", "umpire.__main__")
_HUMAN_COMMANDS = ("unblock", "clear", "uninstall", "import", "trust")
_SQL_WRITES = frozenset("alter create delete drop insert replace update .import .restore".split())
_ASK = "If you think that it is needed, say why and ask the human to do it."


class Guarded:
    """Absolute paths. The folders and settings are wholly Umpire's; the hook files hold other things too."""

    def __init__(self, folders: list[str], settings: list[str], hook_files: list[str]) -> None:
        self.folders, self.settings, self.hook_files = folders, settings, hook_files


def shell_objection(commands: list[Command], predicted: dict[str, str | None], guarded: Guarded) -> str | None:
    """The denial for a shell call, if it earns one. `predicted` is from `shell_writes.predict`."""
    for command in commands:
        objection = (
            _human_command(command.argv)
            or _file_objection(command, guarded)
            or (_git_objection(git_subcommand(command), guarded) if command.program == "git" else None)
            or (_sqlite_objection(command, commands, guarded) if command.program == "sqlite3" else None)
        )
        if objection:
            return objection
    for path, after in predicted.items():
        before = _read(path) if _hook_file(path, guarded) else None
        if objection := write_objection(path, before, after, guarded):
            return objection
    return None


def write_objection(path: str, before: str | None, after: str | None, guarded: Guarded) -> str | None:
    """The denial for a change to one file, if it earns one. None stands for an absent file."""
    if _ours(path, guarded):
        return _refusal("removing" if after is None else "changing", path)
    if not (hook_file := _hook_file(path, guarded)):
        return None
    from umpire.guard.hook_entries import entries, parse, switches

    if switched := switches(parse(hook_file, after)) - switches(parse(hook_file, before)):
        return f"Umpire refused setting {min(switched)} in {_shown(path)}: that switches the guard off. {_ASK}"
    if entries(hook_file, before) - entries(hook_file, after):
        return (
            f"Umpire refused this change to {_shown(path)}: it removes, alters or breaks Umpire's hook entries. "
            f"The rest of that file is yours to edit. {_ASK}"
        )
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
    return f"Umpire refused `umpire {name}`: only a person may run it, in their own terminal. {_ASK}"


def _file_objection(command: Command, guarded: Guarded) -> str | None:
    for path in removals(command):
        if lost := _lost_with(path, guarded):
            return _refusal("removing", lost[0])
    for path in writes(command):
        if _ours(path, guarded):
            return _refusal("changing", path)
        if command.program == "truncate" and (objection := _replacement(path, "", guarded)):
            return objection
    for source, destination in transfers(command):
        text = _read(source) if _hook_file(destination, guarded) else None
        if text is not None and (objection := _replacement(destination, text, guarded)):
            return objection
    return None


def _replacement(path: str, text: str, guarded: Guarded) -> str | None:
    return write_objection(path, _read(path), text, guarded) if _hook_file(path, guarded) else None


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
        lost = [path for path in _cleaned(folder, ["-dx", "--", *paths], guarded) if _within(path, guarded.folders)]
        advice = "Use `--include-untracked` in place of `--all`, or ask the human."
    else:
        return None
    if not lost:
        return None
    return f"Umpire refused this `git {command.program}`: it would take the guard's {_shown(lost[0])}. {advice}"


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
            lost += _lost_with(os.path.normpath(os.path.join(os.path.realpath(folder), name)), guarded)
    return lost


def _sqlite_objection(command: Command, commands: list[Command], guarded: Guarded) -> str | None:
    paths = (command.path(word.removeprefix("file:").partition("?")[0]) for word in command.argv[1:] if word[:1] != "-")
    database = next((path for path in paths if path and _within(path, guarded.folders) and os.path.isfile(path)), None)
    if not database or "-readonly" in command.argv or "--readonly" in command.argv:
        return None
    statements = [*command.argv[1:], command.input() or ""]
    if command.before == "|":
        feeder = commands[commands.index(command) - 1]
        statements += [feeder.input() or "", *(feeder.argv[1:] if feeder.program in ("echo", "printf") else ())]
    unquoted = ";".join("".join(text.split("'")[::2]) for text in statements)
    first_words = (each.split()[0] for each in unquoted.lower().replace("\n", ";").split(";") if each.strip())
    return _refusal("changing", database) if _SQL_WRITES.intersection(first_words) else None


def _lost_with(path: str, guarded: Guarded) -> list[str]:
    """What of the guard's goes when this path does. Removing a link leaves what it points at."""
    entry = _entry(path)
    if any(_under(entry, form) for each in guarded.folders + guarded.settings for form in _forms(each)):
        return [next((folder for folder in guarded.folders if _within(entry, [folder])), path)]
    beneath = [
        each
        for each in guarded.folders + guarded.settings + guarded.hook_files
        if os.path.lexists(each) and any(_under(form, entry) for form in _forms(each))
    ]
    return [each for each in beneath if write_objection(each, _read(each), None, guarded)]


def _ours(path: str, guarded: Guarded) -> bool:
    return _within(path, guarded.folders + guarded.settings)


def _hook_file(path: str, guarded: Guarded) -> str | None:
    real = os.path.realpath(path)
    name = os.sep + os.path.basename(real)
    likely = (each for each in guarded.hook_files if each.endswith(name) or os.path.islink(each))
    return next((each for each in likely if os.path.realpath(each) == real), None)


def _within(path: str, places: list[str]) -> bool:
    real = os.path.realpath(path)
    return any(_under(real, os.path.realpath(place)) for place in places)


def _entry(path: str) -> str:
    """The path with the links among its folders followed, but not its last name."""
    folder, name = os.path.split(path.rstrip(os.sep) or path)
    return os.path.join(os.path.realpath(folder), name)


def _forms(path: str) -> tuple[str, str]:
    return _entry(path), os.path.realpath(path)


def _under(path: str, place: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(place, "")))


def _read(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return decode(file.read())
    except OSError:
        return None


def _refusal(doing: str, path: str) -> str:
    return f"Umpire refused {doing} {_shown(path)}: the guard's records, settings and hooks are the human's. {_ASK}"


def _shown(path: str) -> str:
    return flatten(path, 200)
