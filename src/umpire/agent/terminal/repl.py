"""The conversation in a terminal."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.application import get_app_session
from rich.text import Text

from umpire import __version__
from umpire.agent.config import Config
from umpire.agent.conversation import Conversation
from umpire.agent.headless import failure_of
from umpire.agent.limits import Stop, ends_conversation
from umpire.agent.messages import Image
from umpire.agent.sessions import Session
from umpire.agent.terminal import modes
from umpire.agent.terminal.commands import Commands, is_command
from umpire.agent.terminal.entry import Entry
from umpire.agent.terminal.typeahead import Typeahead
from umpire.agent.terminal.view import View
from umpire.agent.text import join_nonempty, plain
from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import Interrupted

_TWICE_WITHIN_S = 2


class Repl:
    def __init__(self, config: Config, session: Session, images: list[Image], transcript: Path | None) -> None:
        self._typeahead = Typeahead(get_app_session().input)
        self._view = View(self._typeahead)
        self._conversation = Conversation(config, session, self._view, transcript)
        self._commands = Commands(self._conversation, self._view, images)
        self._entry = Entry(self._view, self._typeahead, self._commands.choices, self._status)

    def run(self, allow_signals: Callable[[], None]) -> Envelope:
        """A failed turn does not end the conversation. Raises only UmpireError, for bad configuration."""
        try:
            with modes.silenced():
                allow_signals()
                self._greet()
                self._converse()
        except UmpireError as error:
            self._conversation.close(failure=Failure(Kind.HARNESS_ERROR, str(error)))
            raise
        except Stop as stop:
            return self._conversation.close(failure=stop.failure, attempts=stop.attempts)
        except (KeyboardInterrupt, Exception) as error:
            return self._conversation.close(
                failure=failure_of(Interrupted(signal.SIGHUP) if modes.is_gone() else error)
            )
        return self._conversation.close()

    def _greet(self) -> None:
        conversation, home = self._conversation, os.path.expanduser("~")
        root = conversation.session.root
        place = f"~/{root.relative_to(home)}".removesuffix("/.") if root.is_relative_to(home) else str(root)
        read = f"Read {', '.join(conversation.instructions)}. " if conversation.instructions else ""
        self._view.block(
            Text.assemble(
                (f"umpire agent {__version__}", "bold"), plain(f" · {conversation.model.endpoint.label} · {place}")
            ),
            Text(plain(f"{read}/help lists the commands."), "dim"),
        )
        with self._view.working("Starting"):
            conversation.open(self._entry.consent, self._steering)
        if conversation.session.history.prompts:
            self._commands.recap()

    def _converse(self) -> None:
        last_ctrl_c = 0.0
        with suppress(EOFError):
            while True:
                try:
                    self._handle(self._entry.prompt())
                except KeyboardInterrupt as error:
                    _reraise_unless_ctrl_c(error)
                    if time.monotonic() - last_ctrl_c < _TWICE_WITHIN_S:
                        break
                    last_ctrl_c = time.monotonic()
                    self._view.say("Press Ctrl-C again, or Ctrl-D, to leave.", "dim")
        if self._conversation.session.history.prompts:
            self._view.console.print(
                Text(f"To go on later: umpire agent --resume {self._conversation.session.id}", "dim")
            )

    def _handle(self, line: str) -> None:
        try:
            if line.strip() and not self._commands.run(line):
                self._take_turn(line)
            return
        except Stop as stop:
            if stop.failure.kind is Kind.AUTHENTICATION:
                self._conversation.model.close()  # `api_key_cmd` may give a fresh key next time
            self._view.say(
                f"Stopped ({stop.failure.kind}): {self._conversation.keys.scrub(stop.failure.message)}", "red"
            )
        except UmpireError as error:
            self._view.say(str(error), "red")
        except OSError as error:
            self._view.say(f"{error.filename}: {error.strerror}." if error.filename else str(error), "red")
        except KeyboardInterrupt as error:
            _reraise_unless_ctrl_c(error)
            self._view.say("Cancelled.", "yellow")
        self._typeahead.unsend()

    def _steering(self) -> list[str]:
        return self._typeahead.take(lambda line: not is_command(line))

    def _take_turn(self, prompt: str) -> None:
        images, self._commands.images = self._commands.images, []
        self._conversation.workspace.journal.begin_turn()
        try:
            with self._view.working("Thinking"), self._conversation.turn():
                self._conversation.ask(prompt, images)
        except KeyboardInterrupt:
            self._conversation.agent.history.note("The user interrupted that turn.")
            raise

    def _status(self) -> str:
        conversation, usage = self._conversation, self._conversation.meter.usage
        window = conversation.model.context_window if conversation.meter.by_model else 0
        running = len(conversation.workspace.processes.running)
        parts = (
            conversation.model.endpoint.label,
            f"{conversation.gate.mode} mode",
            f"{conversation.agent.history.tokens / window:.0%} of the context" if window else "",
            f"${usage.cost_usd:.2f}" if usage.cost_usd else "",
            f"{running} in the background" if running else "",
        )
        return join_nonempty(" · ", parts)


def _reraise_unless_ctrl_c(error: KeyboardInterrupt) -> None:
    if ends_conversation(error):
        raise error
