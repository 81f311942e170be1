"""Reads a shell command line, without running it, as a flat list of simple commands."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from umpire.shell.lexer import Lexer, Piece, ShellSyntaxError, Token
from umpire.shell.wrappers import Package, inline_script, program_name, unwrap

MAX_LENGTH = 1_000_000
_SEPARATORS = frozenset(("&&", "||", ";", ";;", "&", "|", "|&", "\n", "(", ")"))
_OPENERS = frozenset(("if", "while", "until", "for", "case", "select"))
_CLOSERS = frozenset(("fi", "done", "esac"))
_ENDS = _CLOSERS | {"}"}
_FILLERS = frozenset(("then", "else", "elif", "do", "{", "}", "!"))
_KEYWORDS = _OPENERS | _CLOSERS | _FILLERS


class Unknown(str):
    """A word whose value only running the shell would tell. Its text is as it was written."""


@dataclass(slots=True, eq=False)
class Redirect:
    """`2> target`. A here-document or here-string has the operator `<<` and its text as the target."""

    descriptor: str
    operator: str
    target: str
    shared: bool = False  # it is on a `bash -c` script, so the commands before this one use it too


@dataclass(eq=False)
class Command:
    """One simple command, with `env`, `timeout`, `uv run` and the like already taken off."""

    argv: list[str]
    env: dict[str, str]  # variables set for it, on its own line or exported earlier
    redirects: list[Redirect]
    cwd: str  # an `Unknown` after a `cd` that cannot be followed
    written: list[str] = field(init=False)  # with its wrappers
    written_in: str = field(init=False)  # the folder before a wrapper such as `uv --directory` changed it
    program: str = field(init=False)
    before: str = ";"  # the operator on each side: ";", "&&", "||", "|" or "&"
    after: str = ";"
    conditional: bool = False  # inside an if, a loop, a case or a function
    captured: bool = False  # inside a substitution, so its output is not the call's output
    grouped: bool = False  # inside `( )`, `{ }` or `bash -c`, where `before` and `after` may be the whole group's
    negated: bool = False  # after `!`

    def __post_init__(self) -> None:
        self.written, self.written_in = self.argv, self.cwd
        self.program = program_name(self.argv[0]) if self.argv else ""

    def path(self, word: str) -> str | None:
        """The absolute path that a word names, if that is known."""
        if isinstance(word, Unknown) or (isinstance(self.cwd, Unknown) and not os.path.isabs(word)):
            return None
        return os.path.normpath(os.path.join(self.cwd, word))

    def input(self) -> str | None:
        """The here-document or here-string on its standard input."""
        return next((each.target for each in self.redirects if each.operator == "<<"), None)

    def outputs(self) -> list[Redirect]:
        """The redirections that write to a file."""
        return [
            each
            for each in self.redirects
            if ">" in each.operator
            and not each.target.startswith("/dev/")
            and not (each.operator == ">&" and (each.target.isdigit() or each.target == "-"))
        ]


def parse(text: str, cwd: str) -> list[Command]:
    """The commands in the order in which they would start. Empty if the text cannot be read."""
    try:
        if len(text) > MAX_LENGTH or b"\0" in text.encode("utf-8", "surrogateescape"):  # no shell could be given it
            return []
        return _Reader(cwd, {}, {}).read(Lexer(text).tokens())
    except (ShellSyntaxError, RecursionError, UnicodeEncodeError):
        return []


class _Reader:
    """Follows `cd` and variables from one command to the next."""

    def __init__(self, cwd: str, variables: dict[str, str], exported: dict[str, str]) -> None:
        self.cwd, self.variables, self.exported = cwd, dict(variables), dict(exported)
        self.commands: list[Command] = []
        self.depth = 0
        self.functions = 0
        self.braces = 0

    def read(self, tokens: list[Token]) -> list[Command]:
        before, previous = ";", ""
        pending: list[Token] = []
        outer: list[tuple[str, dict[str, str], dict[str, str]]] = []
        last: Command | None = None
        for token in [*tokens, Token(";", [])]:
            if token.operator not in _SEPARATORS:
                pending.append(token)
                previous = ""
                continue
            if pending and (made := self._command(pending)):
                made[0].before, last, before = before, made[-1], ""
                self.commands += made
                for command in made:
                    command.grouped |= bool(outer or self.braces)
                if token.operator in ("|", "&") and not last.grouped:  # it runs in a shell of its own
                    self.cwd = last.cwd if last.program == "cd" else self.cwd
            elif last and last.after == ";" and (token.operator == ")" or (pending and pending[-1].bare in _ENDS)):
                before = ""  # in `{ a; } || b`, the operator that counts comes after the brace
            pending = []
            if token.operator == "(":
                outer.append((self.cwd, dict(self.variables), dict(self.exported)))
            elif token.operator == ")":
                if outer:
                    self.cwd, self.variables, self.exported = outer.pop()
                self.functions += previous == "("
            elif last and not before:
                before = last.after = {"\n": ";", ";;": ";", "|&": "|"}.get(token.operator, token.operator)
            previous = token.operator
        return self.commands

    def _command(self, tokens: list[Token]) -> list[Command]:
        negated = False
        while tokens and (keyword := tokens[0].bare) in _KEYWORDS:
            self.depth = max(0, self.depth + (keyword in _OPENERS) - (keyword in _CLOSERS))
            self.functions -= keyword == "}" and self.functions > 0
            self.braces = max(0, self.braces + (keyword == "{") - (keyword == "}"))
            negated |= keyword == "!"
            if keyword in ("for", "select") and len(tokens) > 1:
                self.variables.pop(tokens[1].bare, None)
            if keyword in ("for", "case", "select"):
                self._fields(tokens)  # its words are no command, but their substitutions run
                tokens = []
            tokens = tokens[1:]
        argv, assigned, redirects = self._fields(tokens)
        if argv[:1] == ["export"]:
            self.exported.update(assigned)
            argv = []
        if not argv:
            self.variables.update({name: Unknown(value) if self.depth else value for name, value in assigned.items()})
            if not redirects:
                return []
        written, (argv, env, folders) = argv, unwrap(argv)
        command = Command(argv, self.exported | assigned | env, redirects, self.cwd)
        command.written = written
        for folder in folders:
            path = None if isinstance(folder, Package) else command.path(folder)
            command.cwd = path or Unknown(folder)
        made = [command]
        if command.program in ("cd", "pushd", "popd"):
            target = next((word for word in argv[1:] if word not in ("--", "-P", "-L")), "-")
            self.cwd = (target != "-" and not self.depth and command.path(target)) or Unknown(target)
        elif (script := inline_script(argv)) is not None:
            made = _Reader(command.cwd, command.env, command.env).read(Lexer(script).tokens()) or made
            if made[-1] is not command:
                made[-1].redirects += redirects
                for redirect in redirects:
                    redirect.shared = len(made) > 1
        made[-1].negated ^= negated
        for each in made:
            each.grouped |= len(made) > 1
            each.conditional |= self.depth + self.functions > 0
        return made

    def _fields(self, tokens: list[Token]) -> tuple[list[str], dict[str, str], list[Redirect]]:
        argv: list[str] = []
        assigned: dict[str, str] = {}
        redirects: list[Redirect] = []
        stream = iter(tokens)
        for token in stream:
            if token.operator in ("<<", "<<-"):
                redirects.append(Redirect(token.descriptor, "<<", self._expand(token.pieces)))
            elif token.operator:
                target = self._expand(next(stream, token).pieces)
                if token.operator == "<<<":
                    redirects.append(Redirect(token.descriptor, "<<", type(target)(target + "\n")))
                else:
                    redirects.append(Redirect(token.descriptor, token.operator, target))
            elif argv in ([], ["export"]) and (name := _assigned_name(token)):
                value = self._expand(token.pieces)
                assigned[name] = type(value)(value[len(name) + 1 :])
            else:
                word = self._expand(token.pieces)
                splits = type(word) is str and any(each.kind != "text" and not each.quoted for each in token.pieces)
                argv += _split(word, token.pieces) if splits else [word]
        return argv, assigned, redirects

    def _expand(self, pieces: list[Piece]) -> str:
        if len(pieces) == 1 and not pieces[0].text.startswith("~"):
            return self._value(pieces[0])
        values = [self._value(piece) for piece in pieces]
        if pieces and not pieces[0].quoted and pieces[0].text.split("/")[0] == "~":
            values[0] = type(values[0])(os.path.expanduser("~") + values[0][1:])
        return (Unknown if any(isinstance(value, Unknown) for value in values) else str)("".join(values))

    def _value(self, piece: Piece) -> str:
        text = piece.text
        if piece.kind == "text":
            return Unknown(text) if not piece.quoted and _is_pattern(text) else text
        if piece.kind == "variable":
            known = {"PWD": self.cwd, "HOME": os.path.expanduser("~")} | self.variables
            return known.get(text.strip("${}"), Unknown(text))
        inner = _Reader(self.cwd, self.variables, self.exported).read(piece.tokens)
        if piece.kind == "commands" and len(inner) == 1:
            if inner[0].argv == ["cat"] and (body := inner[0].input()) is not None:
                return type(body)(body.rstrip("\n"))
            if inner[0].argv == ["pwd"]:
                return self.cwd
        for command in inner:
            command.captured = True
        self.commands += inner
        return Unknown(text)


def _is_pattern(text: str) -> bool:
    braces = "{" in text and ("," in text or ".." in text)
    return braces or "*" in text or "?" in text or ("[" in text and "]" in text)


def _split(word: str, pieces: list[Piece]) -> list[str]:
    """The fields of a word that holds an unquoted expansion."""
    if any(piece.quoted or piece.text == "$" for piece in pieces) and word.split() != [word]:
        return [Unknown(word)]
    return [Unknown(part) if _is_pattern(part) else part for part in word.split()]


def _assigned_name(token: Token) -> str:
    if not token.pieces or token.pieces[0].quoted:
        return ""
    name, equals, _ = token.pieces[0].text.partition("=")
    return name if equals and name.isidentifier() else ""
