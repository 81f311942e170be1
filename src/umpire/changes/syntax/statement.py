"""The unit of comparison: one statement, or the header of a compound one."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from umpire.system.digest import digest

# A token is its class followed by its text. Booleans and nulls are a class of their own, so that `true`
# never has the shape of `false`. Marks record the tree's structure and are not tokens.
NAME, LITERAL, CONSTANT, OTHER, MARK = "n", "l", "c", "o", "^"
CONSTANTS = frozenset(("true", "false", "True", "False", "TRUE", "FALSE", "None", "null", "nil", "NULL", "undefined"))

_PRINTS = frozenset(
    "print println printf eprintln eprint dbg pprint pprint.pprint pprint.pp pp ic breakpoint debugger puts "
    "pdb.set_trace ipdb.set_trace traceback.print_exc traceback.print_stack logging.basicConfig "
    "fmt.Print fmt.Println fmt.Printf t.Log t.Logf spew.Dump System.out.println System.out.print System.out.printf "
    "System.err.println System.err.print System.err.printf binding.pry binding.irb byebug "
    "var_dump print_r error_log".split()
)
_ERROR_STREAM = ("fprintf(stderr", "fmt.Fprintln(os.Stderr", "fmt.Fprintf(os.Stderr", "sys.stderr.write(")
_LOGGERS = frozenset(("log", "logger", "logging", "console", "slog", "tracing", "debug", "trace"))
_LEVELS = frozenset(
    "log debug info warn warning error exception critical trace dir table print printf println debugf infof warnf "
    "errorf write writeline logdebug loginformation logwarning logerror information".split()
)


@dataclass(eq=False)
class Statement:
    shape: list[str]  # its nesting, then its tokens and marks in order
    first_line: int = 0
    last_line: int = 0
    debug: bool = False  # it only prints, logs or stops in a debugger
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = _key(self.shape)

    def tokens(self) -> list[str]:
        return [item for item in self.shape if item[0] != MARK]

    @cached_property
    def names(self) -> set[str]:
        """What it may refer to. Literals count, since `getattr` and its kin take names as strings."""
        return {item[1:] for item in self.shape if item[0] in (NAME, LITERAL)}

    def key_without_literals(self) -> str:
        return _key([LITERAL if item[0] == LITERAL else item for item in self.shape])

    def key_without_names(self) -> str:
        numbers: dict[str, str] = {}
        return _key([numbers.setdefault(item, str(len(numbers))) if item[0] == NAME else item for item in self.shape])


def _key(shape: list[str]) -> str:
    return digest("\0".join(shape), size=6)


def is_debug_call(text: str, more: frozenset[str] = frozenset()) -> bool:
    """Whether a call that begins with this text prints, logs or sets a breakpoint."""
    end = 0
    while end < len(text) and (text[end].isalnum() or text[end] in "_.:$@->"):
        end += 1
    callee = text[:end].replace("::", ".").replace("->", ".")
    if callee in _PRINTS or callee in more or "".join(text.split()).startswith(_ERROR_STREAM):
        return True
    receiver, _, method = callee.lower().rpartition(".")
    return method in _LEVELS and receiver.rpartition(".")[2].strip("_$@") in _LOGGERS
