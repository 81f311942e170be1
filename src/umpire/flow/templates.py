"""A workflow's templates and expressions, in sandboxed Jinja. A value is never read as a template."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from jinja2 import Undefined, nodes, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from umpire.flow import shell_values
from umpire.flow.filters import FILTERS, TESTS, as_text
from umpire.flow.secrets import Secrets
from umpire.system.errors import UmpireError
from umpire.system.redact import REDACTED

Scope = Mapping[str, Any]


class _Missing(Undefined):
    """It may be tested and compared, but not printed or gone through."""

    __str__ = __iter__ = Undefined._fail_with_undefined_error


class Variables(Mapping[str, str]):
    """`env`: the process's own variables, which can be read by name and cannot be listed."""

    def __init__(self, concealed: Secrets | None = None) -> None:
        self._secrets = concealed

    def __getitem__(self, name: str) -> str:
        value = os.environ[name]
        if not self._secrets:
            return value
        return REDACTED if name in self._secrets.variables else self._secrets.conceal(value)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __str__(self) -> str:
        raise UmpireError("`env` cannot be printed whole. Name a variable, as in env.HOME.")


def missing(why: str) -> Undefined:
    """A value that is false in a test, and gives this error if it is printed."""
    return _Missing(hint=why)


class _Environment(ImmutableSandboxedEnvironment):
    def __init__(self, finalize: Callable[[Any], Any], escape: Callable[[str], str]) -> None:
        super().__init__(
            undefined=_Missing,
            keep_trailing_newline=True,
            comment_start_string="{# ",  # so that the shell's ${#name} is no comment
            finalize=pass_context(lambda context, value: finalize(value)),
        )
        self.filters |= FILTERS | {"shell_escape": lambda value: escape(as_text(value))}
        self.tests |= TESTS

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A step, an argument or a key of an answer may be called `items` or `values`."""
        if isinstance(obj, Mapping):
            with suppress(KeyError):
                return obj[attribute]
        if isinstance(obj, Variables) and not hasattr(obj, attribute):
            return missing(f"the variable {attribute} is not set. Export it, or give it a `default`")
        return super().getattr(obj, attribute)


def render(template: str, scope: Scope) -> str:
    with _explained():
        return PROSE.from_string(template).render(scope)


def render_command(template: str, scope: Scope, secrets: Secrets | None = None) -> tuple[str, str]:
    """The script to run, and the command as a person would read it. `shell_escape` has nothing left to do."""
    values: list[str] = []
    nonce = os.urandom(8).hex()
    mark = re.compile(rf"({nonce})([0-9]+);")

    def hold(value: Any) -> str:
        text = mark.sub(lambda inner: values[int(inner[2])], as_text(value))  # a macro's result is a value too
        values.append(value if isinstance(value, shell_values.Command) else text)
        return f"{nonce}{len(values) - 1};"

    with _explained():
        text = _Environment(hold, str).from_string(template).render(scope)
    if shell_values.HOLE in text:
        raise UmpireError("the command holds a NUL character")
    used = [values[int(number)] for _, number in mark.findall(text)]
    command = mark.sub(shell_values.HOLE, text)
    return shell_values.fill(command, used, secrets or Secrets()), shell_values.readable(command, used)


def evaluate(expression: str, scope: Scope) -> Any:
    with _explained():
        value = PROSE.compile_expression(_bare(expression), undefined_to_none=False)(scope)
        return list(value) if isinstance(value, Iterator) else value


def parse(source: str, *, is_expression: bool) -> nodes.Template:
    with _explained():
        if is_expression:
            PROSE.compile_expression(_bare(source))
        return PROSE.parse(f"{{% if {_bare(source)} %}}{{% endif %}}" if is_expression else source)


def _bare(expression: str) -> str:
    return expression.strip().removeprefix("{{").removesuffix("}}") if "{{" in expression else expression


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UmpireError:
        raise
    except Exception as error:  # a template is a program, and may fail in any way
        said = re.sub(r"'[\w. ]+ object' has no attribute", "there is no value for", str(error)).rstrip(".")
        line = f" (line {error.lineno} of it)" if getattr(error, "lineno", 1) > 1 else ""  # type: ignore[attr-defined]
        raise UmpireError(f"the template is wrong: {said or type(error).__name__}{line}.") from None


PROSE = _Environment(as_text, shlex.quote)
