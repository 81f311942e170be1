"""Starts the built-in agent, for one prompt or for a conversation, and prints how it ended."""

from __future__ import annotations

import atexit
import fcntl
import gc
import json
import os
import stat
import sys
import termios
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umpire.agent import sessions
from umpire.agent.config import Config
from umpire.agent.conversation import Conversation
from umpire.agent.events import Warned
from umpire.agent.headless import Progress, run_once
from umpire.agent.images import load_image
from umpire.agent.messages import Image
from umpire.agent.text import plain, well_formed
from umpire.cli import here
from umpire.cli.output import complain, say
from umpire.failures.envelope import Envelope
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import decode

_LONGEST_PROMPT = 16 * 1024 * 1024


@dataclass(frozen=True)
class Start:
    config: Config
    session: sessions.Session
    images: list[Image]
    transcript: Path | None
    allow_signals: Callable[[], None]

    @classmethod
    def of(
        cls,
        flags: Mapping[str, Any],
        resume: str | None,
        images: list[Path],
        transcript: Path | None,
        allow_signals: Callable[[], None],
    ) -> Start:
        atexit.register(gc.freeze)  # a last collection over the table of prices would delay the exit
        root = Path.cwd().resolve()
        config = Config.checked(here.settings(find_project(".")), flags)
        session = sessions.Session(root) if resume is None else sessions.resume(root, resume)
        return cls(config.resuming(session.choice), session, list(map(load_image, images)), transcript, allow_signals)

    def once(self, prompt: str, as_json: bool, shows_progress: bool) -> int:
        def read_prompt() -> str:
            self.allow_signals()
            text = well_formed(_standard_input() if prompt == "-" else prompt)
            if not text.strip():
                source = "The prompt on stdin" if prompt == "-" else "The prompt"
                raise UmpireError(f"{source} is empty. Say what the agent should do.")
            return text

        with closing(Progress(lambda line: say(line, error=True))) as progress:
            conversation = Conversation(self.config, self.session, progress, self.transcript)
            progress.scrub = conversation.keys.scrub
            if shows_progress:
                progress.start(conversation.activity)
            envelope = run_once(conversation, read_prompt, self.images)
            if prompt != "-" and _has_piped_input():
                progress(Warned("What was piped in was not read. Pipe in the whole prompt, and use `-p -`."))
        return _report(envelope, as_json)

    def converse(self) -> int:
        if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            raise UmpireError("A conversation needs a terminal. Give -p PROMPT, or -p - to read the prompt from stdin.")
        from umpire.agent.terminal.repl import Repl

        repl = Repl(self.config, self.session, self.images, self.transcript)
        return _report(repl.run(self.allow_signals), as_json=False)


def _standard_input() -> str:
    data = sys.stdin.buffer.read(_LONGEST_PROMPT + 1) if sys.stdin else b""
    if len(data) > _LONGEST_PROMPT:
        raise UmpireError(
            f"The prompt is over {_LONGEST_PROMPT >> 20} MiB. Put it in a file, and ask the agent to read that."
        )
    return decode(data)


def _has_piped_input() -> bool:
    """It takes nothing from the pipe, which may feed a loop around the agent."""
    with suppress(OSError, ValueError):
        if sys.stdin and stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode):
            return any(fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4)))
    return False


def _report(envelope: Envelope, as_json: bool) -> int:
    with suppress(OSError):  # after a hang-up there is nobody to tell
        if as_json:
            print(json.dumps(envelope.fields()), flush=True)
        elif envelope.failure:
            complain(f"{envelope.failure.kind}: {envelope.failure.message}")
        elif envelope.result:
            print(plain(envelope.result), flush=True)
        if envelope.missed:
            complain("Every tool call was denied, so nothing was done.")
    return envelope.exit_code
