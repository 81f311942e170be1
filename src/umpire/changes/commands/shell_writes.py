"""What a shell call would leave in the files, where that is known without running it."""

from __future__ import annotations

import os
from collections.abc import Callable

from umpire.changes.commands.sed import Sed
from umpire.changes.commands.shell_targets import reads_only, targets
from umpire.changes.patches import apply_envelope, apply_unified
from umpire.shell import Command, Unknown
from umpire.shell.options import Options, git_subcommand

Read = Callable[[str], str | None]
Files = dict[str, str | None]

__all__ = ["play", "predict", "printed", "reads_only", "targets"]

_SUCCEED = frozenset(": cd date echo popd printf pushd pwd set sleep true".split())
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}
_GIT_APPLY_OPTIONS = "-p -R --reverse -v --verbose -q --quiet --index --check --unidiff-zero --whitespace"
_PATCH_VALUED = "-p --strip -i --input -d --directory"
_PATCH_FLAGS = "-R --reverse -N --forward -s --silent --quiet -u --unified -f -t --batch --no-backup-if-mismatch"


def predict(commands: list[Command], read: Read) -> Files:
    """The text of each file written (None if removed) by the time the first command with unknown effects starts.

    A file that this command itself plainly rewrites is left out, as nothing ever runs on that text. `read` takes an
    absolute path, gives None for an absent file, and raises OSError for one that is not text.
    """
    return play(commands, read)[0]


def play(commands: list[Command], read: Read) -> tuple[Files, list[Command]]:
    """What `predict` returns, and the remaining commands, starting with the first whose effects are unknown."""
    shell = _Shell(read)
    for at, command in enumerate(commands):
        try:
            shell.run(command)
        except (ValueError, OSError, RecursionError):
            for path in targets(command) if shell.written else ():
                shell.written.pop(path, None)
            return shell.written, commands[at:]
    return shell.written, []


def printed(command: Command) -> str:
    """The output of `echo` or `printf`. Raises ValueError where it is not plain, or shells differ."""
    words = command.argv[1:]
    if command.program == "echo":
        flags = words.pop(0) if words[:1] in (["-n"], ["-e"], ["-ne"], ["-en"]) else ""
        text = " ".join(words)
        if ("\\" in text and "e" not in flags) or (text.startswith("-") and not words[0][1:].strip("neE")):
            raise ValueError("shells differ")
        return _unescaped(text) + ("" if "n" in flags else "\n")
    words = words[1:] if words[:1] == ["--"] else words
    if not words or (command.argv[1].startswith("-") and command.argv[1] != "--"):
        raise ValueError("no format")
    layout = [part.split("%s") for part in _unescaped(words[0]).split("%%")]
    if any("%" in piece for part in layout for piece in part):
        raise ValueError("not a plain format")
    template = "%%".join("%s".join(part) for part in layout)
    slots, values = sum(len(part) - 1 for part in layout), words[1:] or [""]
    if not slots:
        return template % ()
    values += [""] * (-len(values) % slots)
    return "".join(template % tuple(values[at : at + slots]) for at in range(0, len(values), slots))


class _Shell:
    """Plays commands against the files. ValueError and OSError mean that the effect is unknown."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self.written: Files = {}
        self._piped: Callable[[], str] = _unknown_text  # worked out only if the next command writes it
        self._succeeded = True  # the last command certainly did
        self._in_doubt = False  # this command may be skipped
        self._stops_on_error = False  # after `set -e`

    def run(self, command: Command) -> None:
        if command.before == ";" and not command.grouped and not self._stops_on_error:
            self._in_doubt = False
        needs_success = command.before == "&&" or (command.before == ";" and self._stops_on_error)
        self._in_doubt |= command.before == "||" or (needs_success and not self._succeeded)
        self._stops_on_error |= command.program == "set" and (
            Options(command.argv).has("-e") or "errexit" in command.argv
        )
        if self._in_doubt and command.program in ("cd", "pushd", "popd"):
            raise ValueError("the folder is unknown from here on")
        piped = self._piped if command.before == "|" else _unknown_text
        harmless = reads_only(command)
        if harmless and not command.outputs():
            self._succeeded = self._succeeds(command, piped)
        else:
            if self._in_doubt or command.conditional or command.after == "&":
                raise ValueError("it may not run")
            _known(*command.argv)
            changes = self._redirected(command, piped)
            self.written |= changes | ({} if harmless else self._edited(command, piped))
            self._succeeded = not command.negated
        is_redirected = any(">" in redirect.operator for redirect in command.redirects)
        alone = not (command.grouped or command.conditional or is_redirected)
        self._piped = (lambda: self._output(command, piped)) if alone else _unknown_text

    def _succeeds(self, command: Command, piped: Callable[[], str]) -> bool:
        if command.negated or command.conditional or not (command.after == "&&" or self._stops_on_error):
            return False
        try:
            if _is_git_apply(command):
                return bool(self._git_apply(git_subcommand(command), piped))
            if command.program == "cat":
                self._output(command, piped)
                return True
        except (ValueError, OSError):
            return False
        always = (["ls"], ["git", "status"], ["git", "diff"])
        return command.program in _SUCCEED or command.argv in always or command.argv[:2] == ["mkdir", "-p"]

    def _get(self, path: str) -> str | None:
        return self.written[path] if path in self.written else self._read(path)

    def _text(self, command: Command, word: str) -> str:
        text = self._get(_joined(command.cwd, word))
        if text is None:
            raise FileNotFoundError(word)
        return text

    def _input(self, command: Command, piped: Callable[[], str], word: str = "-") -> str:
        """The file that the word names, or the standard input."""
        if word != "-":
            return self._text(command, word)
        for redirect in reversed(command.redirects):
            if redirect.operator.startswith("<") and redirect.descriptor in ("", "0"):
                if redirect.operator not in ("<", "<<"):
                    raise ValueError("not a file")
                return _known(redirect.target) if redirect.operator == "<<" else self._text(command, redirect.target)
        return piped()

    def _output(self, command: Command, piped: Callable[[], str]) -> str:
        _known(*command.argv)
        if command.program in ("echo", "printf"):
            return printed(command)
        if command.program in (":", "true"):
            return ""
        if command.program == "tee":
            return self._input(command, piped)
        options = Options(command.argv[1:])
        if command.program == "cat" and not options.given:
            if options.operands.count("-") > 1:
                raise ValueError("the input is read twice")
            return "".join(self._input(command, piped, word) for word in options.operands or ["-"])
        raise ValueError("its output is unknown")

    def _redirected(self, command: Command, piped: Callable[[], str]) -> Files:
        if not command.outputs():
            return {}
        last, *others = [
            redirect for redirect in command.redirects if ">" in redirect.operator and redirect.descriptor != "2"
        ]
        if others or command.outputs() != [last] or last.shared or last.descriptor not in ("", "1"):
            raise ValueError("not one plain redirection")
        path = _joined(command.cwd, last.target)
        sources = command.argv[1:] if command.program in ("cat", "tee") else []
        sources += [redirect.target for redirect in command.redirects if redirect.operator == "<"]
        if last.operator == "<>" or path in map(command.path, sources):
            raise ValueError("it writes the file that it reads")
        before = self._get(path)
        kept = before if before and last.operator.endswith(">>") else ""
        return {path: kept + self._output(command, piped)}

    def _edited(self, command: Command, piped: Callable[[], str]) -> Files:
        if command.program == "tee":
            return self._tee(command, piped)
        if command.program in ("sed", "gsed"):
            return self._sed(command)
        if command.program == "patch":
            return self._patch(command, piped)
        if command.program in ("apply_patch", "applypatch"):
            (patch,) = command.argv[1:] or [self._input(command, piped)]
            return _located(command.cwd, apply_envelope(patch, self._reader(command.cwd)))
        if _is_git_apply(command):
            return self._git_apply(git_subcommand(command), piped)
        raise ValueError("its effect is unknown")

    def _reader(self, folder: str) -> Read:
        return lambda name: self._get(_joined(folder, name))

    def _tee(self, command: Command, piped: Callable[[], str]) -> Files:
        options = Options(command.argv[1:])
        paths = [_joined(command.cwd, word) for word in options.operands if not word.startswith("/dev/")]
        if not options.only("-a --append") or len(set(paths)) < len(paths):
            raise ValueError("not a plain tee")
        text = self._input(command, piped)
        before = {path: self._get(path) or "" for path in paths}  # raises OSError for a file that is not text
        appends = bool(options.given)
        return {path: old + text if appends else text for path, old in before.items()}

    def _sed(self, command: Command) -> Files:
        sed = Sed(command.argv[1:])
        if not sed.in_place or not sed.files or "*" in sed.backup_suffix or "/" in sed.backup_suffix:
            raise ValueError("not a plain edit in place")
        changes: Files = {}
        for word in sed.files:
            path, text = _joined(command.cwd, word), self._text(command, word)
            if path in changes:
                raise ValueError("a file is named twice")
            changes[path + sed.backup_suffix] = text
            changes[path] = sed.run(text)
        return changes

    def _patch(self, command: Command, piped: Callable[[], str]) -> Files:
        options = Options(command.argv[1:], _PATCH_VALUED)
        if not options.only(f"{_PATCH_VALUED} {_PATCH_FLAGS}") or len(options.operands) > 2:
            raise ValueError("not a plain patch")
        folder = command.cwd
        for word in options.values("-d --directory"):
            folder = _joined(folder, word)
        sources = [_joined(folder, word) for word in options.operands[1:] + options.values("-i --input") if word != "-"]
        patch = self._input(command, piped, *sources[-1:])
        strips, reverse = options.values("-p --strip"), options.has("-R --reverse")
        if options.operands:
            path = _joined(folder, options.operands[0])
            text = self._text(command, path)
            asked: list[str] = []  # the file stands in for the first name that the diff uses

            def stand_in(name: str) -> str | None:
                asked.append(name)
                return text if name == asked[0] else None

            (after,) = apply_unified(patch, stand_in, strip=0, reverse=reverse).values()
            return {path: after}
        changes = apply_unified(patch, self._reader(folder), strip=int(strips[-1]) if strips else 0, reverse=reverse)
        if not strips and any("/" in name for name in changes):
            raise ValueError("without -p, versions of patch pick different files")
        return _located(folder, changes, confined_to=folder)

    def _git_apply(self, command: Command, piped: Callable[[], str]) -> Files:
        options = Options(command.argv[1:], "-p --whitespace")
        if not options.only(_GIT_APPLY_OPTIONS) or set(options.values("--whitespace")) - {"warn", "nowarn"}:
            raise ValueError("not a plain git apply")
        (source,) = options.operands or ["-"]
        patch = self._input(command, piped, source)
        # Git's own diffs name files from the top of the repository, and others from the current folder.
        folder = self._repository(_known(command.cwd)) if "\ndiff --git " in "\n" + patch else command.cwd
        changes = apply_unified(
            patch,
            self._reader(folder),
            strip=int(["1", *options.values("-p")][-1]),
            reverse=options.has("-R --reverse"),
            anchored=not options.has("--unidiff-zero"),
        )
        return _located(folder, changes, confined_to=command.cwd)

    def _repository(self, start: str) -> str:
        folder = start
        try:
            while self._read(os.path.join(folder, ".git")) is None:
                parent = os.path.dirname(folder)
                if parent == folder:
                    return start
                folder = parent
        except OSError:  # `.git` is a folder
            pass
        return folder


def _is_git_apply(command: Command) -> bool:
    return command.program == "git" and git_subcommand(command).program == "apply"


def _unknown_text() -> str:
    raise ValueError("the text is unknown")


def _known(*words: str) -> str:
    if any(isinstance(word, Unknown) for word in words):
        raise ValueError("only the shell knows a word's value")
    return "".join(words)


def _joined(folder: str, name: str) -> str:
    _known(name, "" if os.path.isabs(name) else folder)
    return os.path.normpath(os.path.join(folder, name))


def _located(folder: str, changes: Files, confined_to: str = "") -> Files:
    located = {_joined(folder, name): text for name, text in changes.items()}
    if not all(path.startswith(os.path.join(confined_to, "")) for path in located):
        raise ValueError("the program skips or refuses a file outside its folder")
    return located


def _unescaped(text: str) -> str:
    stream = iter(text)
    try:
        return "".join(_ESCAPES[next(stream, "")] if char == "\\" else char for char in stream)
    except KeyError:
        raise ValueError("not a plain escape") from None
