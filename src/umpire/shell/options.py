"""Reads a program's arguments as getopt would: `-am TEXT`, `-p1`, `--file=NAME`, `--`."""

from __future__ import annotations

from umpire.shell.commands import Command, Unknown

_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


class Options:
    """`valued` names the options that take a value, and `optional` the short ones whose value can only be attached."""

    def __init__(self, words: list[str], valued: str = "", optional: str = "") -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        needs_value, may_have_value = valued.split(), optional.split()
        stream = iter(words)
        for word in stream:
            if word == "--":
                self.operands += stream
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                takes_next = name in needs_value and not equals
                self.given.append((name, next(stream, "") if takes_next else type(word)(value)))
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    name = "-" + letter
                    if name in needs_value or name in may_have_value:
                        value = type(word)(word[at:])
                        self.given.append((name, value if value or name in may_have_value else next(stream, "")))
                        break
                    self.given.append((name, ""))
            else:
                self.operands.append(word)

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def only(self, names: str) -> bool:
        """Whether every option given is one of these."""
        return len(self.values(names)) == len(self.given)


def git_subcommand(command: Command) -> Command:
    """`git -C app -c k=v commit -a` as the command `commit -a`, run in `app`."""
    inner = Command([], command.env, command.redirects, command.cwd)
    stream = iter(command.argv[1:])
    for word in stream:
        if not word.startswith("-"):
            return Command([word, *stream], command.env, command.redirects, inner.cwd)
        value = next(stream, "") if word in _GIT_VALUED else ""
        if word == "-C":
            inner.cwd = inner.path(value) or Unknown(value)
        elif word.startswith(("--git-dir", "--work-tree")):
            inner.cwd = Unknown(inner.cwd)
    return inner
