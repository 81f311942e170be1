"""Which files a shell command touches, as far as its words show."""

from __future__ import annotations

import glob
import os

from umpire.changes.commands.sed import Sed
from umpire.shell import Command, Unknown
from umpire.shell.options import Options, git_subcommand

# Programs that change no file, each with the options that would make it change one.
_READERS = {
    **dict.fromkeys(
        ": [ [[ (( basename cat cd cmp column comm cut date df diff dirname du echo egrep false fgrep grep head id "
        "jq ls md5sum mkdir nl od popd printenv printf ps pushd pwd readlink realpath seq set sha1sum sha256sum "
        "sleep stat tac tail test tr true type uname wc which whoami".split(),
        "",
    ),
    "file": "-C --compile",
    "rg": "--pre",
    "sort": "-o --output --compress-program",
    "tree": "-o",
}
_GIT_READERS = frozenset(
    "blame branch cat-file check-ignore describe diff grep log ls-files ls-tree merge-base reflog remote rev-list "
    "rev-parse shortlog show show-ref status".split()
)
_FIND_ACTIONS = ("-delete", "-exec", "-ok", "-fprint", "-fls")
_COPY_VALUED = {
    **dict.fromkeys(("cp", "ln", "mv"), "-t --target-directory -S --suffix"),
    "install": "-t --target-directory -S --suffix -m --mode -o --owner -g --group",
}
_WRITER_VALUED = {"tee": "", "touch": "-d --date -r --reference -t", "truncate": "-s --size -r --reference"}
_MAX_ALTERNATIVES = 64


def reads_only(command: Command) -> bool:
    """Whether it certainly changes no file, its redirections aside. Making a folder changes none."""
    program, words = command.program, command.argv[1:]
    if program in _READERS:
        return not _READERS[program] or not Options(words).has(_READERS[program])
    if program == "git":
        inner = git_subcommand(command)
        options = Options(inner.argv[1:])
        if inner.program == "apply":
            return options.has("--check --cached --stat --numstat --summary") and not options.has("--apply")
        if inner.program == "stash":
            return inner.argv[1:2] in (["list"], ["show"])
        return inner.program in _GIT_READERS and not options.has("--output")
    if program == "sed":
        return not any(isinstance(word, Unknown) and "$" in word for word in words) and Sed(words).only_prints()
    if program == "find":
        return not any(word.startswith(_FIND_ACTIONS) for word in words)
    if program == "patch":
        return "--dry-run" in words
    if program in ("uniq", "tee"):
        input_files = 1 if program == "uniq" else 0  # any further operand is written to
        return len(Options(words).operands) <= input_files
    return not command.argv


def targets(command: Command) -> list[str]:
    """The absolute paths that it plainly writes, moves or removes. Patterns are matched against the disk."""
    return list(dict.fromkeys(removals(command) + writes(command)))


def removals(command: Command) -> list[str]:
    """What it removes or moves away, with everything beneath."""
    command = _file_command(command)
    if command.program in ("rm", "unlink", "shred"):
        options = Options(command.argv[1:], "-n -s" if command.program == "shred" else "")
        if options.has("--cached --dry-run") or (command.program == "rm" and options.has("-n")):
            return []
        paths = _paths(command, options.operands)
        return [path for path in paths if options.has("-r -R --recursive") or not _is_folder(path)]
    moved = transfers(command) if command.program == "mv" else []
    return [source for source, _ in moved if not isinstance(source, Unknown)]


def writes(command: Command) -> list[str]:
    """What it creates or changes."""
    program, words = command.program, command.argv[1:]
    named: list[str] = []
    if program in _WRITER_VALUED:
        named = Options(words, _WRITER_VALUED[program]).operands
    elif program in ("sed", "gsed"):
        sed = Sed(words)
        named = sed.files if sed.in_place else []
    elif program == "perl":
        options = Options(words, "-e -E", "-i -I -M -m -F -C")
        if options.has("-i"):
            named = options.operands if options.has("-e -E") else options.operands[1:]
    elif program == "dd":
        named = [type(word)(word[3:]) for word in words if word.startswith("of=")]
    elif program == "find" and "-delete" in words:
        named = words[: next(at for at, word in enumerate(words) if word.startswith(("-", "(", "!")))]
    paths = _paths(command, [redirect.target for redirect in command.outputs()] + named)
    paths += [destination for _, destination in transfers(command) if not isinstance(destination, Unknown)]
    return [path for path in paths if path != os.devnull]


def transfers(command: Command) -> list[tuple[str, str]]:
    """Each source and destination of a `cp`, `mv`, `ln` or `install`. Either may be `Unknown`."""
    command = _file_command(command)
    if command.program not in _COPY_VALUED:
        return []
    options = Options(command.argv[1:], _COPY_VALUED[command.program])
    folder = options.values("-t --target-directory")
    words = options.operands + folder[-1:]
    if len(words) < 2 or options.has("--dry-run"):
        return []
    sources = _paths(command, words[:-1]) or [Unknown(word) for word in words[:-1]]
    destination = command.path(words[-1])
    if destination is None:
        return [(source, Unknown(words[-1])) for source in sources]
    into = folder or words[-1].endswith("/") or os.path.isdir(destination)
    if into and not options.has("-T --no-target-directory"):
        return [(source, os.path.join(destination, os.path.basename(source))) for source in sources]
    return [(source, destination) for source in sources]


def _file_command(command: Command) -> Command:
    """`git rm` and `git mv` as `rm` and `mv`."""
    if command.program != "git":
        return command
    inner = git_subcommand(command)
    return inner if inner.program in ("rm", "mv") else command


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _paths(command: Command, words: list[str]) -> list[str]:
    found = []
    for word in words:
        for name in _expanded(word, command.cwd) if isinstance(word, Unknown) else [word]:
            path = command.path(name)
            if name and path:
                found.append(os.path.realpath(path) if name.endswith("/") and os.path.islink(path) else path)
    return found


def _expanded(word: str, cwd: str) -> list[str]:
    """The names that braces and wildcards stand for. Empty if the word needs any other expansion."""
    if "$" in word or "`" in word or 2 ** word.count(",") > _MAX_ALTERNATIVES:
        return []
    head, _, rest = word.partition("{")
    choices, closed, tail = rest.partition("}")
    if closed and "," in choices:
        return [name for choice in choices.split(",") for name in _expanded(head + choice + tail, cwd)]
    if not any(char in word for char in "*?["):
        return [] if "{" in word or "(" in word else [str(word)]
    return sorted(glob.glob(str(word), root_dir=cwd))
