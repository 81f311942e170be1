"""Reads a command line for the rules: strictly for those that allow, and widely for those that deny or ask."""

from __future__ import annotations

import re
from collections.abc import Iterator

from umpire.shell import Command, Unknown, parse
from umpire.shell.lexer import Lexer, Piece, ShellSyntaxError, Token
from umpire.shell.options import git_subcommand
from umpire.shell.wrappers import inline_script, program_name

_JOINERS = ("&&", "||", ";", "|", "|&", "&", "\n")
_RUN_THEIR_ARGUMENTS = ("xargs", "find", "parallel", "watch", "setsid", "doas", "builtin", "coproc", "flock", "busybox")
_MOST_WORDS = 200  # that are tried as the start of a command

# Where bash and the lexer might disagree: control characters, `$[…]`, a line break inside `$(`, a last backslash,
# and `[[`, `((` and `name[`, which another shell reads in another way.
_DOUBTFUL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|\$\[|\$\\\n|\\\Z|\[\[\s|\(\(|\]\+?=")
# Places from which bash runs commands, and the reader does not look into.
_OPAQUE = re.compile(
    r"(?s)(?:\$\{|\$\(\(|\$\[).*(?:\$\(|`)|\|\s*(?:\S*/)?(?:ba|z|da|k)?sh\b|sh\s*<<|\btrap\b|\bfunction\b"
)


def plain_commands(line: str) -> list[str] | None:
    """Each command of a line that does nothing else. None if it substitutes, groups, or redirects to a file."""
    try:
        tokens = [] if _DOUBTFUL.search(line) else Lexer(line).tokens()
    except (ShellSyntaxError, RecursionError):
        return None
    commands: list[list[str]] = [[]]
    stream = iter(tokens)
    for token in stream:
        if token.operator in _JOINERS:
            commands.append([])
        elif token.operator:
            if not _is_harmless(token.operator, next(stream, token)):
                return None
        elif all(map(_is_plain, token.pieces)):
            word = "".join(piece.text for piece in token.pieces)
            if not commands[-1] and word.split() != [word]:  # `'git x'` names one program, and it is not git
                return None
            commands[-1].append(word)
        else:
            return None
    return [" ".join(words) for words in commands if words] or None


def every_command(line: str) -> Iterator[str]:
    """Each command that a line may run, in each way that a rule might spell it."""
    yield line.strip()
    commands = parse(line, "/")
    for command in commands:
        yield from _command_spellings(command)
    yield from plain_commands(line) or ()  # the reader puts a script's commands in place of its `bash -c`
    is_computed = any(isinstance(word, Unknown) for command in commands for word in command.argv[:1])
    if not commands or is_computed or _OPAQUE.search(line) or _DOUBTFUL.search(line):
        for fragment in re.split(r"[;&|(){}`\n]", re.sub(r"\\\n|[\\'\"]", "", line)):
            words = fragment.split()
            for at in range(min(len(words), _MOST_WORDS)):
                yield from _spellings(words[at:])


def _command_spellings(command: Command) -> Iterator[str]:
    """A command may start at any wrapper before it. After a runner, such as xargs, one may start at any word."""
    is_runner = command.program in _RUN_THEIR_ARGUMENTS
    last_start = len(command.written) if is_runner else len(command.written) - len(command.argv)
    for at in range(min(last_start + 1, _MOST_WORDS)):
        yield from _spellings(command.written[at:])
        script = inline_script(command.written[at:]) if is_runner else None
        if script:
            yield from every_command(script)
    yield from _spellings(command.argv)
    if command.program == "git":
        yield " ".join(["git", *git_subcommand(command).argv])


def _spellings(words: list[str]) -> Iterator[str]:
    if words:
        yield " ".join(words)
        yield " ".join([program_name(words[0]), *words[1:]])


def _is_plain(piece: Piece) -> bool:
    return piece.kind in ("text", "variable") or piece.text == "$?"


def _is_harmless(operator: str, target: Token) -> bool:
    """Whether a redirection touches no file, as in `2>&1` and `> /dev/null`."""
    word = "" if target.operator else "".join(piece.text for piece in target.pieces)
    if operator == ">&":
        return word in ("1", "2")
    return word == "/dev/null" and operator in (">", ">>", "&>", "<")
