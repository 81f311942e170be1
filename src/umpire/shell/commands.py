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
    """A word whose value cannot be known without running the shell. It holds the word as written."""


@dataclass(slots=True, eq=False)
class Redirect:
    """`2> target`. A here-document or here-string has the operator `<<` and its text as the target."""

    descriptor: str
    operator: str
    target: str
    shared: bool = False  # it is on a `bash -c` script, so the commands before this one use it too

    @property
    def writes_a_file(self) -> bool:
        if self.operator == ">&" and (self.target.isdigit() or self.target == "-"):
            return False  # it copies or closes a descriptor
        return ">" in self.operator and not self.target.startswith("/dev/")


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
        return next((redirect.target for redirect in self.redirects if redirect.operator == "<<"), None)

    def outputs(self) -> list[Redirect]:
        """The redirections that write to a file."""
        return [redirect for redirect in self.redirects if redirect.writes_a_file]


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
            made = self._command(pending) if pending else []
            if made:
                made[0].before = before
                last, before = made[-1], ""
                self.commands += made
                for command in made:
                    command.grouped |= bool(outer or self.braces)
                if token.operator in ("|", "&") and not last.grouped and last.program == "cd":
                    self.cwd = last.cwd  # it ran in a shell of its own
            elif last and last.after == ";" and (token.operator == ")" or (pending and pending[-1].bare in _ENDS)):
                before = ""  # in `{ a; } || b`, the operator that counts comes after the brace
            pending = []
            if token.operator == "(":
                outer.append((self.cwd, dict(self.variables), dict(self.exported)))
            elif token.operator == ")":
                if outer:
                    self.cwd, self.variables, self.exported = outer.pop()
                if previous == "(":  # `name()` starts a function
                    self.functions += 1
            elif last and not before:
                before = last.after = {"\n": ";", ";;": ";", "|&": "|"}.get(token.operator, token.operator)
            previous = token.operator
        return self.commands

    def _track_nesting(self, keyword: str) -> None:
        if keyword in _OPENERS:
            self.depth += 1
        elif keyword in _CLOSERS:
            self.depth = max(0, self.depth - 1)
        elif keyword == "{":
            self.braces += 1
        elif keyword == "}":
            self.braces = max(0, self.braces - 1)
            self.functions = max(0, self.functions - 1)

    def _take_keywords(self, tokens: list[Token]) -> tuple[list[Token], bool]:
        """Returns the tokens after any leading keywords, and whether one of those was `!`."""
        negated = False
        while tokens and tokens[0].bare in _KEYWORDS:
            keyword = tokens[0].bare
            self._track_nesting(keyword)
            negated |= keyword == "!"
            if keyword in ("for", "select") and len(tokens) > 1:
                self.variables.pop(tokens[1].bare, None)
            if keyword in ("for", "case", "select"):
                self._fields(tokens)  # its words are not a command, but their substitutions run
                return [], negated
            tokens = tokens[1:]
        return tokens, negated

    def _command(self, tokens: list[Token]) -> list[Command]:
        tokens, negated = self._take_keywords(tokens)
        argv, assigned, redirects = self._fields(tokens)
        if argv[:1] == ["export"]:
            self.exported.update(assigned)
            argv = []
        if not argv:
            self.variables.update({name: Unknown(value) if self.depth else value for name, value in assigned.items()})
            if not redirects:
                return []
        written = argv
        argv, env, folders = unwrap(written)
        command = Command(argv, self.exported | assigned | env, redirects, self.cwd)
        command.written = written
        for folder in folders:
            path = None if isinstance(folder, Package) else command.path(folder)
            command.cwd = path or Unknown(folder)
        made = [command]
        script = inline_script(argv)
        if command.program in ("cd", "pushd", "popd"):
            target = next((word for word in argv[1:] if word not in ("--", "-P", "-L")), "-")
            path = None if target == "-" or self.depth else command.path(target)
            self.cwd = path or Unknown(target)
        elif script is not None:
            made = _Reader(command.cwd, command.env, command.env).read(Lexer(script).tokens()) or made
            if made[-1] is not command:
                made[-1].redirects += redirects
                for redirect in redirects:
                    redirect.shared = len(made) > 1
        made[-1].negated ^= negated
        for inner in made:
            inner.grouped |= len(made) > 1
            inner.conditional |= self.depth + self.functions > 0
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
            elif argv in ([], ["export"]) and _is_assignment(token):
                assignment = self._expand(token.pieces)
                name, _, value = assignment.partition("=")
                assigned[name] = type(assignment)(value)
            else:
                word = self._expand(token.pieces)
                splits = type(word) is str and any(piece.kind != "text" and not piece.quoted for piece in token.pieces)
                argv += _split(word, token.pieces) if splits else [word]
        return argv, assigned, redirects

    def _expand(self, pieces: list[Piece]) -> str:
        if len(pieces) == 1 and not pieces[0].text.startswith("~"):
            return self._value(pieces[0])
        values = [self._value(piece) for piece in pieces]
        if pieces and not pieces[0].quoted and pieces[0].text.split("/")[0] == "~":
            values[0] = type(values[0])(os.path.expanduser("~") + values[0][1:])
        word = "".join(values)
        return Unknown(word) if any(isinstance(value, Unknown) for value in values) else str(word)

    def _value(self, piece: Piece) -> str:
        text = piece.text
        if piece.kind == "text":
            return Unknown(text) if not piece.quoted and _is_pattern(text) else text
        if piece.kind == "variable":
            known = {"PWD": self.cwd, "HOME": os.path.expanduser("~")} | self.variables
            return known.get(text.strip("${}"), Unknown(text))
        inner = _Reader(self.cwd, self.variables, self.exported).read(piece.tokens)
        if piece.kind == "commands" and len(inner) == 1:
            body = inner[0].input()
            if inner[0].argv == ["cat"] and body is not None:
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


def _is_assignment(token: Token) -> bool:
    if not token.pieces or token.pieces[0].quoted:
        return False
    name, equals, _ = token.pieces[0].text.partition("=")
    return bool(equals) and name.isidentifier()
