"""Other people's text as Rich renderables. None of it can style, link or control the terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text

from umpire.agent.text import plain, revealed
from umpire.failures.envelope import Usage
from umpire.system.text import count

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])  # `Vec<T>` is no tag
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_DIFF_STYLES = {"-": "red", "+": "green"}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class Markdown(markdown.Markdown):
    """In the terminal's own colours. A link shows its address, and no line is padded with spaces."""

    elements: ClassVar = markdown.Markdown.elements | {"fence": _Code, "code_block": _Code, "heading_open": _Heading}

    def __init__(self, text: str, last_lines: int = 0) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed, self._last_lines = _PARSER.parse(plain(text)), last_lines
        for token in (child for block in self.parsed for child in block.children or () if child.markup == "__"):
            token.type, token.tag, token.nesting, token.content = "text", "", 0, "__"  # as in __init__.py

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        parts = super().__rich_console__(console, options)
        segments = (segment for part in parts for segment in _segments(console, part, options))
        lines = [_trimmed(line) for line in Segment.split_lines(segments)]
        filled = [at for at, line in enumerate(lines) if line] or [0]
        for line in lines[filled[0] : filled[-1] + 1][-self._last_lines :]:
            yield from (*line, Segment.line())


def _segments(console: Console, part: RenderableType | Segment, options: ConsoleOptions) -> Iterator[Segment]:
    yield from [part] if isinstance(part, Segment) else console.render(part, options)


def _trimmed(line: list[Segment]) -> list[Segment]:
    """An entity such as `&#x202e;` becomes a character only now, so the text is cleaned again."""
    while line and not line[-1].text.strip():
        line.pop()
    if line:
        line[-1] = Segment(line[-1].text.rstrip(), line[-1].style)
    return [Segment(plain(segment.text), segment.style) for segment in line]


def settled(text: str) -> int:
    """How much of a growing text is in blocks that more text cannot change: all but the last."""
    whole_lines = text.split("\n")[:-1]
    tokens = _PARSER.parse("\n".join(whole_lines).replace("\r", " "))
    starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
    return sum(len(line) + 1 for line in whole_lines[: starts[-1]]) if len(starts) > 1 else 0


def diff(text: str, *, names: bool = False, most: int = 0) -> Text:
    """A unified diff, with line numbers in place of its headers."""
    lines: list[Text] = []
    old = new = left = 0  # the next line on each side, and how many lines of both the hunk still has
    for line in revealed(text).expandtabs(4).split("\n"):
        if left:
            mark = line[:1]
            number = old if mark == "-" else new
            lines.append(Text.assemble((f"{number:>5} ", "dim"), (line, _DIFF_STYLES.get(mark, ""))))
            if mark != "+":
                old += 1
            if mark != "-":
                new += 1
            left -= 2 if mark == " " else 1
        elif hunk := _HUNK.match(line):
            if old or new:
                lines.append(Text("    ⋮", "dim"))
            old, new = int(hunk[1]), int(hunk[3])
            left = int(hunk[2] or 1) + int(hunk[4] or 1)
        elif line.startswith("@@"):
            lines.append(Text(f"      {line.strip('@ ')}", "dim"))
        elif line.startswith("--- "):
            old, new, name = 0, 0, line[6:]
        elif names:
            lines.append(Text(f"{name} (deleted)" if line == "+++ /dev/null" else line[6:], "bold"))
    if most and len(lines) > most:
        lines[most:] = [Text(f"      … {count(len(lines) - most, 'more line')}; /diff shows all", "dim")]
    return Text("\n").join(lines)


def spending(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    if usage.cost_is_estimate:
        cost = f"~{cost}"
    if usage.input_tokens is None:
        return cost
    return f"{usage.input_tokens:,} in, {usage.cache_read_tokens:,} cached, {usage.output_tokens:,} out, {cost}"
