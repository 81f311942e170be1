"""Shows a turn: finished things go to the scrollback, and what is under way stays in a live area below."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text
from rich.theme import Theme

from umpire.agent import events
from umpire.agent.terminal import modes, render
from umpire.agent.terminal.typeahead import Typeahead
from umpire.agent.text import plain
from umpire.system.processes.interrupts import deferred
from umpire.system.text import count, flatten

_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none", "markdown.h1": "bold underline"})
_DIFF_LINES, _OUTPUT_LINES = 40, 5
_COUNTED = {"Read": "line", "Glob": "file", "Grep": "line", "WebFetch": "line"}
_PARSE_EVERY_S = 0.05
_MARK, _WAITING_LINES = "> ", 3


class View:
    def __init__(self, typeahead: Typeahead) -> None:
        self._typeahead = typeahead
        self.console = Console(markup=False, highlight=False, emoji=False, theme=_THEME)
        self._live: Live | None = None
        self._spinner = Spinner("dots")
        self._doing, self._since = "", 0.0
        self._running = ""  # the call that has started and not finished
        self._unsettled, self._parsed_at = "", 0.0  # the end of the reply, which more text may still change

    @contextmanager
    def working(self, doing: str) -> Iterator[None]:
        self._do(doing)
        try:
            self._show_live()
            yield
        finally:
            with deferred():
                self._hide_live()
                self._settle(len(self._unsettled))
                if self._running:
                    self.console.print(_line(f"○ {self._running}", "yellow"))
                self._running = ""

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._hide_live()
        yield
        self._show_live()

    def say(self, text: str, style: str = "") -> None:
        self.block(Text(plain(text), style))

    def block(self, *parts: RenderableType) -> None:
        self.console.print(Group(*parts, Text()))

    def echo(self, line: str) -> None:
        """Something that the user typed, as a prompt would have left it."""
        self.block(Text.assemble((_MARK, "bold cyan"), plain(line).replace("\n", "\n  ")))

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Requested(_, doing):
                self._unsettled = ""
                self._do(doing)
            case events.Steered(text):
                self.echo(text)
            case events.Said(text):
                self._unsettled, self._doing = self._unsettled + text, "Writing"
                if "\n" in text and time.monotonic() - self._parsed_at > _PARSE_EVERY_S:
                    self._settle(render.settled(self._unsettled))
                    self._parsed_at = time.monotonic()
            case events.Calling(tool):
                self._settle(len(self._unsettled))
                self._doing = f"Preparing {tool}"
            case events.Replied():
                self._settle(len(self._unsettled))
            case events.Started(_, title):
                self._running = title
                self._do(title)
            case events.Finished():
                self._running = ""
                self.block(*_outcome(event))
            case events.Waiting(failure, seconds):
                self._settle(len(self._unsettled))
                self.say(f"Retrying in {seconds:.0f} s ({failure.kind}): {failure.message}", "yellow")
                self._do("Waiting to retry")
            case events.Corrected(failure):
                self.say(f"{failure.message} Asking the model to go on.", "yellow")
            case events.Compacted(_, before, after):
                self.say(f"Compacted the conversation from about {before:,} tokens to {after:,}.", "dim")
            case events.Warned(text) | events.Judged(text):
                self.say(text, "yellow")
            case events.Nested(events.Asked()):
                self.console.print(_line(f"○ {self._doing}", "dim"))
            case events.Nested(events.Finished(_, title, result)):
                self.console.print(_line(f"  ↳ {title}", "red" if result.is_error else "dim"))
            case events.Nested(events.Started(_, doing) | events.Requested(_, doing)):
                self._do(f"Sub-agent: {doing}")
            case events.Nested(events.Steered(text)):
                self.console.print(_line(f"  ↳ Told the sub-agent: {flatten(text, 200)}", "dim"))
            case events.Nested(events.Waiting() as waiting):
                self(waiting)

    def _do(self, doing: str) -> None:
        self._doing, self._since = doing, time.monotonic()

    def _settle(self, length: int) -> None:
        text, self._unsettled = self._unsettled[:length], self._unsettled[length:]
        if self._live and text:
            self._live.refresh()  # or the print below would draw the old live area again
        if text.strip():
            self.block(render.Markdown(text))

    def _live_area(self) -> RenderableType:
        """Rich's own thread calls this, and so keeps up with the keys."""
        self._typeahead.read()
        typed = list(self._typed_lines())
        suffix = f"  {time.monotonic() - self._since:.0f} s · Ctrl-C cancels"
        status = Text(flatten(self._doing, 200))
        status.truncate(max(8, self.console.width - len(suffix) - 3), overflow="ellipsis")
        self._spinner.update(text=Text.assemble(status, (suffix, "dim")), style="cyan")
        text = self._unsettled  # read once, as the main thread may change it
        if not text.strip():
            return Group(self._spinner, *typed)
        room = max(1, self.console.height - 4 - len(typed))
        return Group(render.Markdown(text, last_lines=room), Text(), self._spinner, *typed)

    def _typed_lines(self) -> Iterator[Text]:
        for line in self._typeahead.lines[-_WAITING_LINES:]:
            yield _line(f"  Waiting: {flatten(line, 200)}", "dim")
        if draft := self._typeahead.draft:
            end = plain(draft[-self.console.width :].replace("\n", "↵").replace("\t", " "))
            while end and cell_len(end) >= self.console.width - len(_MARK):
                end = end[1:]
            yield Text.assemble((_MARK, "bold cyan"), end, (" ", "reverse"))

    def _show_live(self) -> None:
        modes.mark_pastes()
        self._live = Live(
            console=self.console,
            get_renderable=self._live_area,
            transient=True,
            refresh_per_second=10,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)

    def _hide_live(self) -> None:
        live, self._live = self._live, None
        if live:
            live.stop()


def _line(text: str, style: str = "") -> Text:
    return Text(plain(text).expandtabs(4), style, no_wrap=True, overflow="ellipsis")


def _outcome(event: events.Finished) -> Iterator[RenderableType]:
    result = event.result
    tool, _, rest = event.title.partition("(")
    yield Text.assemble(("● ", "red" if result.is_error else "green"), (tool, "bold"), f"({rest}" if rest else "")
    lines = result.text.strip("\n").split("\n")
    if tool in _COUNTED and not result.is_error and len(lines) > 1:
        yield _line(f"  {count(len(lines), _COUNTED[tool])}", "dim")
    elif event.diff:
        yield render.diff(event.diff, most=_DIFF_LINES)
        if notes := lines[1:]:
            yield Padding(Text(plain("\n".join(notes)), "yellow"), (0, 0, 0, 2), expand=False)
    elif tool == "TodoWrite":
        yield from (_line(f"  {line}", {"[x]": "dim", "[>]": "bold"}.get(line[:3], "")) for line in lines)
    elif result.is_error and len(lines) <= _OUTPUT_LINES:
        yield Padding(Text(plain("\n".join(lines))[:1500], "dim"), (0, 0, 0, 2), expand=False)
    else:
        hidden = len(lines) - _OUTPUT_LINES
        if hidden > 0:
            yield _line(f"  … {count(hidden, 'earlier line')}", "dim")
        yield from (_line(f"  {line}", "dim") for line in lines[-_OUTPUT_LINES:])
