"""What the user types: prompts, and answers to questions of permission."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style
from rich.padding import Padding
from rich.text import Text

from umpire.agent.permissions.gate import Consent, Question
from umpire.agent.permissions.rules import Effect
from umpire.agent.terminal import render
from umpire.agent.terminal.prompting import read_line
from umpire.agent.terminal.typeahead import Typeahead
from umpire.agent.terminal.view import View
from umpire.agent.text import plain, revealed

_STYLE = Style.from_dict({"mark": "bold ansicyan", "bottom-toolbar": "noreverse ansibrightblack"})


class Entry:
    def __init__(
        self, view: View, typeahead: Typeahead, choices: Callable[[str], Mapping[str, str]], status: Callable[[], str]
    ) -> None:
        """`choices` gives what may follow a command, or with no command the commands, each with a description."""
        self._view, self._typeahead = view, typeahead
        self._prompts: PromptSession[str] = PromptSession(
            [("class:mark", "> ")],
            multiline=True,
            prompt_continuation="  ",
            key_bindings=_keys(),
            completer=_Commands(choices),
            reserve_space_for_menu=4,
            bottom_toolbar=status,
            style=_STYLE,
        )

    def prompt(self) -> str:
        """Raises KeyboardInterrupt for Ctrl-C on an empty line, and EOFError for Ctrl-D."""
        if waiting := self._typeahead.take_next():
            self._view.echo(waiting)
            return waiting
        draft = plain(self._typeahead.take_draft())
        text = read_line(self._prompts, draft)
        self._view.console.print()
        return text

    def consent(self, question: Question) -> Consent:
        """Asks for permission. The answer is a whole line, so that a stray key approves nothing."""
        with self._view.paused():
            answers: PromptSession[str] = PromptSession([("class:mark", "Allow? ")], style=_STYLE)
            self._typeahead.read()  # so that nothing typed before the question can answer it
            self._show(question)
            answer = ""
            try:
                while not answer or (answer.lower() in ("a", "always") and not question.always):
                    answer = read_line(answers).strip()
            except EOFError:
                raise KeyboardInterrupt from None
            self._view.console.print()
        if answer.lower() in ("y", "yes", "a", "always"):
            return Consent(True, always=answer.lower().startswith("a"))
        return Consent(False, message="" if answer.lower() in ("n", "no") else answer)

    def _show(self, question: Question) -> None:
        """Shows the whole call, however long, so that nothing is approved unseen."""
        use, show = question.use, self._view.console.print
        if use.effect is Effect.EDIT:
            show(Text.assemble(("? ", "yellow"), (use.tool, "bold"), f" {revealed(use.subject)}"))
            show(render.diff(question.diff))
        else:
            show(Text.assemble(("? ", "yellow"), (use.tool, "bold")))
            show(Padding(Text(revealed(use.subject)), (0, 0, 0, 4), expand=False))
        if question.reason:
            show(Text(f"  {question.reason[:1].upper()}{question.reason[1:]}.", "yellow"))
        always = f"a: always, for {question.always} · " if question.always else ""
        show(Text(f"  y: yes · {always}n: no · or say what to do instead", "dim"))


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def _send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def _new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    @keys.add("c-c")
    def _clear(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.reset()
        else:
            event.app.exit(exception=KeyboardInterrupt)

    return keys


class _Commands(Completer):
    def __init__(self, choices: Callable[[str], Mapping[str, str]]) -> None:
        self._choices = choices

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        if document.text.startswith("/"):
            command, _, word = document.text_before_cursor.rpartition(" ")
            for choice, about in self._choices(command).items():
                if choice.startswith(word):
                    yield Completion(choice, -len(word), display_meta=about)
