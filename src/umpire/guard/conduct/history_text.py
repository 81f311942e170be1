"""The messages and branch names that a shell call would write into history, as far as they can be read."""

import os

from umpire.changes.commands.shell_targets import reads_only
from umpire.changes.commands.shell_writes import predict, printed
from umpire.guard.edits import Read
from umpire.shell import Command, Unknown, parse
from umpire.shell.lexer import Lexer, ShellSyntaxError
from umpire.shell.options import Options, git_subcommand

_GIT_WRITERS = ("commit", "commit-tree", "merge", "notes", "tag")
_GH_ACTIONS = ("create", "new", "edit", "comment", "review", "merge", "close", "reopen")
_GH_TEXT = "-t --title --subject -b --body -n --notes"
_GH_FILES = "-F --body-file --notes-file"
_NEW_BRANCH = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "worktree": "-b -B",
}
_CREATING_FLAGS = "-f --force -t --track --no-track -q --quiet"
_RENAMING_FLAGS = "-m -M --move -c -C --copy"


def commit_messages(commands: list[Command], read: Read) -> list[str]:
    """For each command that writes into history, all the text that it records."""
    paragraphs = (_paragraphs(commands, at, read) for at in range(len(commands)))
    return ["\n\n".join(texts) for texts in paragraphs if texts]


def _paragraphs(commands: list[Command], at: int, read: Read) -> list[str]:
    """The texts that the command at this index records: a message's paragraphs, a title, a body."""
    command = commands[at]
    is_git = command.program == "git"
    if is_git:
        command = git_subcommand(command)
    if is_git and command.program in _GIT_WRITERS:
        options = Options(command.argv[1:], "-m --message -F --file --trailer -C -c -t --author", "-S -u")
        words, files = options.values("-m --message"), options.values("-F --file")
        words += [_trailer(word) for word in options.values("--trailer")]
    elif command.program == "gh":
        closing = " -c --comment" if "close" in command.argv or "reopen" in command.argv else ""
        options = Options(command.argv[1:], f"{_GH_TEXT} {_GH_FILES} -R --repo{closing}")
        subject, action, *_ = *options.operands, "", ""
        if subject not in ("pr", "issue", "release") or action not in _GH_ACTIONS:
            return []
        words, files = options.values(_GH_TEXT + closing), options.values(_GH_FILES)
    else:
        return []
    if options.has("--dry-run --help"):
        return []
    call = _Call(commands, read)
    return [call.word(at, word) for word in words] + [call.file(at, command, word) for word in files]


def branches(command: Command) -> list[str]:
    """The names of the branches that it creates, here or on a remote."""
    if command.program != "git":
        return []
    inner = git_subcommand(command)
    options = Options(inner.argv[1:], _NEW_BRANCH.get(inner.program, "-o --push-option"))
    names: list[str] = []
    if inner.program in _NEW_BRANCH:
        names = options.values(_NEW_BRANCH[inner.program])
    elif inner.program == "branch" and options.only(f"{_CREATING_FLAGS} {_RENAMING_FLAGS}"):
        names = options.operands[-1:] if options.has(_RENAMING_FLAGS) else options.operands[:1]
    elif inner.program == "push" and not options.has("-d --delete -n --dry-run"):
        specs = [spec for spec in options.operands[1:] if not isinstance(spec, Unknown) and not spec.startswith(":")]
        names = [spec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/") for spec in specs]
    return [name for name in names if not isinstance(name, Unknown) and name != "HEAD" and not name.startswith("refs/")]


def _trailer(word: str) -> str:
    """Git takes `--trailer Name=value` for `Name: value`."""
    name, equals, value = word.partition("=")
    return type(word)(f"{name}: {value}") if equals and ":" not in name else word


class _Call:
    """Follows text through substitutions, pipes and files. What passes through any other program is left out."""

    def __init__(self, commands: list[Command], read: Read) -> None:
        self.commands, self.read = commands, read

    def word(self, at: int, word: str) -> str:
        if not isinstance(word, Unknown):
            return word
        text, lexer = "", Lexer(word)
        start = 0 if word.startswith("<(") else word.find("$(")
        while start >= 0:
            text += word[lexer.at : start]
            lexer.at = start + 2
            try:
                lexer.tokens(nested=True)
            except ShellSyntaxError:
                return text + word[start:]
            inner = parse(word[start + 2 : lexer.at - 1], self.commands[at].cwd)
            nested = _Call(self.commands[:at] + inner, self.read)
            printing = (index for index, part in enumerate(inner, at) if part.after != "|" and not part.captured)
            text += "".join(map(nested._output, printing)).rstrip("\n")
            start = word.find("$(", lexer.at)
        return text + word[lexer.at :]

    def file(self, at: int, command: Command, word: str) -> str:
        """What the file that a word names holds when the command at this index starts."""
        if word in ("-", "/dev/stdin"):
            return self._input(at)
        if isinstance(word, Unknown) and word.startswith("<("):
            return self.word(at, word)
        path = command.path(word)
        return self._content(at, path) if path else ""

    def _content(self, before: int, path: str) -> str:
        for at in reversed(range(before)):
            command = self.commands[at]
            for redirect in command.outputs():
                if command.path(redirect.target) == path:
                    return (self._content(at, path) if redirect.operator == ">>" else "") + self._output(at)
            named = any(os.path.basename(path) in word for word in [*command.argv[1:], command.input() or ""])
            if not named or reads_only(command) or command.program in ("git", "gh"):
                continue
            if command.program == "tee":
                return (self._content(at, path) if Options(command.argv).has("-a --append") else "") + self._input(at)
            alone = Command(command.argv, command.env, command.redirects, command.cwd)
            return predict([alone], {path: self._content(at, path)}.get).get(path) or ""
        try:
            return self.read(path) or ""
        except OSError:
            return ""

    def _input(self, at: int) -> str:
        command = self.commands[at]
        for redirect in reversed(command.redirects):
            if redirect.operator == "<<":
                return self.word(at, redirect.target)
            if redirect.operator == "<" and redirect.target not in ("-", "/dev/stdin"):
                return self.file(at, command, redirect.target)
        feeders = (index for index in reversed(range(at)) if self.commands[index].after == "|")
        return next(map(self._output, feeders), "") if command.before == "|" else ""

    def _output(self, at: int) -> str:
        command = self.commands[at]
        if command.program in ("echo", "printf"):
            words = [self.word(at, word) for word in command.argv]
            try:
                return printed(Command(words, {}, [], command.cwd))
            except ValueError:
                return "\n".join(words[1:]).replace("\\n", "\n") + "\n"
        if command.program == "cat":
            return "".join(self.file(at, command, word) for word in Options(command.argv[1:]).operands or ["-"])
        return self._input(at) if command.program in ("tee", "") else ""
