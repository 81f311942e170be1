"""A workflow's templates and expressions, in sandboxed Jinja. A value is never read as a template."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jinja2 import Undefined, nodes, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from umpire.flow import shell_values
from umpire.system.errors import UmpireError
from umpire.system.text import split_lines

Scope = Mapping[str, Any]


class _Missing(Undefined):
    """It may be tested and compared, but not printed or gone through."""

    __str__ = __iter__ = Undefined._fail_with_undefined_error


class _Environment(ImmutableSandboxedEnvironment):
    def __init__(self, finalize: Callable[[Any], Any], escape: Callable[[str], str]) -> None:
        super().__init__(
            undefined=_Missing,
            keep_trailing_newline=True,
            comment_start_string="{# ",  # so that the shell's ${#name} is no comment
            finalize=pass_context(lambda context, value: finalize(value)),
        )
        self.filters |= {
            "shell_escape": lambda value: escape(_text(value)),
            "json": lambda value: json.dumps(value, ensure_ascii=False, default=_text),
            "join": lambda value, between=", ": value if isinstance(value, str) else between.join(map(_text, value)),
            "lines": lambda value: split_lines(_text(value).replace("\r\n", "\n")),
            "trim": lambda value: _text(value).strip(),
            "default": lambda value, other="", _=True: other if value in (None, "", _Missing()) else value,
            "truncate_chars": lambda value, most: _text(value)[:most] + "\n[cut]" * (len(_text(value)) > most),
        }

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A step or an argument may be called `items` or `values`."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


def render(template: str, scope: Scope) -> str:
    with _explained():
        return PROSE.from_string(template).render(scope)


def render_command(template: str, scope: Scope) -> tuple[str, str]:
    """The script to run, and the command as a person would read it. `shell_escape` has nothing left to do."""
    values: list[str] = []
    mark = re.compile(rf"({os.urandom(8).hex()})([0-9]+);")

    def hold(value: Any) -> str:
        values.append(mark.sub(lambda inner: values[int(inner[2])], _text(value)))  # a macro's result is a value too
        return f"{mark.pattern[1:17]}{len(values) - 1};"

    with _explained():
        text = _Environment(hold, str).from_string(template).render(scope)
    if shell_values.HOLE in text:
        raise UmpireError("the command holds a NUL character")
    script = shell_values.fill(mark.sub(shell_values.HOLE, text), [values[int(at)] for _, at in mark.findall(text)])
    return script, mark.sub(lambda each: shlex.quote(values[int(each[2])]), text)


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


def _text(value: Any) -> str:
    if value is None or isinstance(value, bool | list | tuple) or type(value) is dict:
        return "" if value is None else json.dumps(value, ensure_ascii=False, default=_text)
    return str(value)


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


PROSE = _Environment(_text, shlex.quote)
