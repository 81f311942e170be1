"""Finds the tool calls in a message of gptme's model. It writes them into its text, in one of three forms."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from umpire.harnesses.gptme.tools import EDIT_TOOLS, SHELL
from umpire.harnesses.transcripts.rows import Row

_TOOLS = (*EDIT_TOOLS, SHELL)
_NATIVE = re.compile(r"^@([\w.-]+)\(([^)\s]*)\): (?=\{)", re.MULTILINE)
_XML = re.compile(rf"""<({"|".join(_TOOLS)})((?: +\w+=(?:"[^"]*"|'[^']*'))*)>\n?(.*?)\n?</\1>""", re.DOTALL)
_FENCE = re.compile(r"(`{3,})(.*)")
_THINKING = re.compile(r"<(think|thinking)>.*?</\1>", re.DOTALL)


@dataclass(frozen=True)
class Written:
    tool: str
    given: Row  # as `tools` takes it
    id: str = ""  # only a native call has one


def calls_in(message: str) -> list[Written]:
    if native := list(_native(message)):
        return native
    message = _THINKING.sub("", message)
    return list(_xml(message) if "<tool-use>" in message else _fenced(message))


def prose_of(message: str) -> str:
    """What the model said before its first call."""
    return _NATIVE.split(_THINKING.sub("", message), maxsplit=1)[0].partition("```complete")[0].strip()


def _native(message: str) -> Iterator[Written]:
    for match in _NATIVE.finditer(message):
        try:
            arguments, _ = json.JSONDecoder(strict=False).raw_decode(message, match.end())
        except ValueError:
            continue
        yield Written(match[1], {"kwargs": arguments}, match[2])


def _xml(message: str) -> Iterator[Written]:
    for tool, attributes, body in _XML.findall(message):
        values = [value[1:-1] for value in re.findall(r"""=("[^"]*"|'[^']*')""", attributes)]
        yield Written(tool, {"args": values, "content": body})


def _fenced(message: str) -> Iterator[Written]:
    """A fence with a language opens a block, even inside another, and a bare one closes the innermost."""
    heading, width, depth = "", 0, 0
    body: list[str] = []
    for line in message.split("\n"):
        fence = _FENCE.fullmatch(line.rstrip())
        if not depth:
            if fence:
                heading, width, depth, body = fence[2].strip(), len(fence[1]), 1, []
            continue
        if fence and len(fence[1]) == width:
            depth += 1 if fence[2] else -1
        if depth:
            body.append(line)
            continue
        tool = heading.partition(" ")[0]
        if tool in _TOOLS:
            yield Written(tool, {"args": [heading], "content": "\n".join(body)})
