"""The slash commands."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from rich.text import Text

from umpire.agent import prompt, sessions
from umpire.agent.conversation import Conversation
from umpire.agent.images import load_image
from umpire.agent.messages import Assistant, Image
from umpire.agent.terminal import render
from umpire.agent.terminal.view import View
from umpire.agent.tools import shell
from umpire.system.errors import UmpireError
from umpire.system.text import count, flatten

_HELP = {
    "/model": ("[NAME]", "Show the model, or switch to another or to a profile"),
    "/mode": ("[MODE]", "Show or change the permission mode"),
    "/cost": ("", "Show the tokens and the cost so far"),
    "/compact": ("[FOCUS]", "Replace the conversation with a summary"),
    "/diff": ("", "Show what the agent has changed"),
    "/undo": ("", "Take back the last turn's changes to files"),
    "/image": ("FILE", "Attach an image to the next prompt"),
    "/jobs": ("[ID]", "List the background jobs, or stop one"),
    "/resume": ("[ID]", "List this folder's conversations, or go on with one"),
    "/clear": ("", "Start a new conversation"),
    "/help": ("", "Show this"),
    "/exit": ("", "Leave; so does Ctrl-D"),
}
_KEYS = "Enter sends. Alt-Enter, or \\ and Enter, starts a new line. Ctrl-C cancels the turn."
_STEERING = "What you send during a turn reaches the model at its next step. A command waits for the turn's end."
_OTHER_NAMES = dict.fromkeys(("exit", "quit", "/quit"), "/exit")


def is_command(line: str) -> bool:
    """A line that starts with a path, such as /etc/hosts, is a prompt."""
    word = line.strip().partition(" ")[0]
    return line.strip() in _OTHER_NAMES or (word.startswith("/") and word[1:].isalpha())


class Commands:
    """Each command is the method of the same name."""

    def __init__(self, conversation: Conversation, view: View, images: list[Image]) -> None:
        self._conversation, self._view, self.images = conversation, view, images

    def run(self, line: str) -> bool:
        """False if the line is a prompt."""
        if not is_command(line):
            return False
        word, _, argument = line.strip().partition(" ")
        word = _OTHER_NAMES.get(word, word)
        if word not in _HELP:
            close = get_close_matches(word, _HELP, 2)
            fix = f"Did you mean {' or '.join(close)}?" if close else "/help lists the commands."
            raise UmpireError(f"There is no {word}. {fix}")
        getattr(self, word[1:])(argument.strip())
        return True

    def choices(self, command: str) -> Mapping[str, str]:
        profiles = self._conversation.config.settings["profiles"]
        return {
            "": {name: about for name, (_, about) in _HELP.items()},
            "/mode": dict.fromkeys(prompt.MODES, ""),
            "/model": {name: profile["model"] for name, profile in profiles.items()},
        }.get(command, {})

    def model(self, name: str) -> None:
        if name:
            self._conversation.switch_model(
                self._conversation.config.other_endpoint(name, self._conversation.model.endpoint)
            )
        endpoint, profiles = self._conversation.model.endpoint, self.choices("/model")
        text = f"The model is {endpoint.label}, at {self._conversation.keys.scrub(endpoint.url)}."
        if profiles and not name:
            text += f" Profiles: {', '.join(profiles)}."
        self._view.say(text)

    def mode(self, name: str) -> None:
        if name and name not in prompt.MODES:
            raise UmpireError(f"`{flatten(name, 40)}` is not a mode. Use one of: {', '.join(prompt.MODES)}.")
        if name:
            self._conversation.switch_mode(name)
        self._view.say(f"The permission mode is {self._conversation.gate.mode}.")

    def cost(self, _: str) -> None:
        meter, window = self._conversation.meter, self._conversation.model.context_window
        lines = [f"{model}: {render.spending(usage)}" for model, usage in meter.by_model.items()]
        if not lines:
            lines.append("Nothing is spent yet.")
        elif len(lines) > 1:
            lines.append(f"In all: {render.spending(meter.usage)}")
        of_window = f" of {window:,}" if window else ""
        lines.append(f"The context holds about {self._conversation.agent.history.tokens:,} tokens{of_window}.")
        self._view.say("\n".join(lines))

    def compact(self, focus: str) -> None:
        with self._view.working("Compacting"):
            if not self._conversation.agent.compact(focus, keep_recent=False):
                raise UmpireError("There is nothing to compact yet.")
        self._conversation.save()

    def diff(self, _: str) -> None:
        changes = self._conversation.workspace.journal.diff()
        self._view.block(render.diff(changes, names=True) if changes else Text("The agent has changed no file."))

    def undo(self, _: str) -> None:
        names = ", ".join(self._conversation.workspace.journal.undo())
        self._conversation.workspace.disturb_jobs()
        self._conversation.agent.history.note(f"The user undid your latest changes to: {names}.")
        self._conversation.save()
        self._view.say(f"Undid the changes to {names}.")

    def image(self, path: str) -> None:
        if not path:
            raise UmpireError("Name a file, as in /image screenshot.png.")
        self.images.append(load_image(Path(path.strip("'\"")).expanduser()))
        self._view.say(f"{count(len(self.images), 'image')} will go with the next prompt.")

    def jobs(self, id: str) -> None:
        jobs = self._conversation.workspace.processes.jobs
        if id and id not in jobs:
            raise UmpireError(f"There is no job `{flatten(id, 40)}`. /jobs lists them.")
        if id:
            jobs[id].stop()
        self._view.say(shell.listing(jobs))

    def resume(self, id: str) -> None:
        if not id:
            self._view.say(
                sessions.listing(self._conversation.session.root) or "This folder has no saved conversation."
            )
            return
        self._conversation.switch_session(sessions.resume(self._conversation.session.root, id))
        self.recap()

    def clear(self, _: str) -> None:
        self._conversation.switch_session(sessions.Session(self._conversation.session.root))
        self._view.say("This is a new conversation.")

    def help(self, _: str) -> None:
        rows = [Text.assemble((f"{name} {takes}".ljust(18), "cyan"), about) for name, (takes, about) in _HELP.items()]
        self._view.block(*rows, Text(), Text(_KEYS, "dim"), Text(_STEERING, "dim"))

    def exit(self, _: str) -> None:
        raise EOFError

    def recap(self) -> None:
        """Shows the last prompt and reply of a resumed conversation."""
        session = self._conversation.session
        self._view.say(f"Resumed {session.id}, after {count(len(session.history.prompts), 'prompt')}.", "dim")
        if session.history.prompts:
            self._view.echo(flatten(session.history.prompts[-1], 400))
        match session.history.messages:
            case [*_, Assistant(text=reply)]:
                self._view.block(render.Markdown(reply))
