"""Puts an agent together, and owns all that must end when the conversation does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from umpire.agent import prompt, sessions
from umpire.agent.config import Config
from umpire.agent.events import Asked, Emit, Event, Judged, Nested, Replied, Requested, Started, Warned
from umpire.agent.journal import Journal
from umpire.agent.keys import Keys
from umpire.agent.limits import Meter
from umpire.agent.loop import UNFINISHED, Agent
from umpire.agent.messages import Image
from umpire.agent.model import Model
from umpire.agent.permissions.gate import Consent, Gate, Question
from umpire.agent.permissions.hook import Hook
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.sessions import Session
from umpire.agent.toolbox import Toolbox
from umpire.agent.tools import delegate, files, search, shell, todo, web
from umpire.agent.tools.base import JobGuard, Tool, Workspace
from umpire.agent.tools.processes import Processes
from umpire.agent.tools.sandbox import Sandbox
from umpire.agent.transcript import Transcript
from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure
from umpire.failures.retry import RetryPolicy
from umpire.system.processes.interrupts import deferred

_TOOLS = (files.Read, files.Write, files.Edit, search.Glob, search.Grep, shell.Bash, shell.Jobs, web.WebFetch)


class Conversation:
    """Making one checks the configuration and starts nothing. `open` starts it, and `close` must follow."""

    agent: Agent
    workspace: Workspace

    def __init__(self, config: Config, session: Session, listener: Emit, transcript: Path | None = None) -> None:
        self.config, self.session, self._listener = config, session, listener
        self.keys = Keys(config.key_variables(), config["key_timeout_s"])
        self.meter = Meter(self.emit, config["max_turns"], config["timeout_s"], config["max_cost"])
        self.gate = Gate(config["permission_mode"], config.rules(), warn=lambda text: self.emit(Warned(text)))
        self.model = self._model_at(config.endpoint())
        self.instructions = prompt.project_instructions(session.root, self.gate.rules)
        self._transcript = transcript and Transcript(transcript, session.id, self.model.endpoint.label, self.keys.scrub)
        self._owned, self._warned = ExitStack(), set[str]()
        if self._transcript:
            self._transcript.write(self.meter.usage)

    def open(self, ask: Callable[[Question], Consent] | None = None) -> None:
        """`ask` puts a question to the user. Raises Stop if there is no key."""
        config, root = self.config, self.session.root
        if untrusted := config.untrusted():
            self.emit(Warned(f"umpire.toml sets {', '.join(untrusted)}, which waits for `umpire trust`."))
        self.model.find_key()  # first, so that no child's environment holds a copy of it
        env = self.keys.child_environment()
        processes = Processes(root, env, Sandbox(root, config["sandbox"], config["writable"], env))
        self._owned.callback(processes.close)
        self.workspace = Workspace(root, self._guard(), self.gate.rules, processes, Journal(root), self.session.todos)
        self.gate.ask = ask
        if command := config["pre_tool_hook"]:
            self.gate.hook = Hook(command, root, env, config["hook_timeout_s"])
        self._shared_tools = [*(each.working_in(self.workspace) for each in _TOOLS), *self._server_tools(env)]
        self._begin()
        sessions.forget_old()

    def ask(self, text: str, images: Sequence[Image] = ()) -> str:
        """The answer. Raises Stop."""
        self.workspace.guard.prompt(text)
        answer = self._answer(text, images)
        ruling = self.workspace.guard.end_of_turn(answer)
        if ruling.denied:
            self.emit(Judged(ruling.message))
            answer = self._answer(ruling.message)
            ruling = self.workspace.guard.end_of_turn(answer)
        if ruling.notice:
            self.emit(Judged(ruling.notice))
        return answer

    def activity(self) -> tuple[int, int]:
        """It changes while a reply arrives, or a command prints. Any thread may ask."""
        latest = self.workspace.processes.latest if hasattr(self, "workspace") else None
        return self.model.chunks_read, latest.stdout.size if latest else 0

    def close(self, result: str | None = None, failure: Failure | None = None, attempts: int = 1) -> Envelope:
        """A signal that comes now has nothing left to stop."""
        with suppress(KeyboardInterrupt), deferred():
            result = result and self.keys.without_keys(result)
            failure = failure and replace(failure, message=self.keys.scrub(failure.message))
            envelope = Envelope(f"umpire:{self.model.endpoint.label}", result, failure, attempts, self.meter.usage)
            self._checkpoint(envelope)
            self._owned.close()
            self.model.close()
        return envelope

    def switch_model(self, endpoint: Endpoint) -> None:
        (model := self._model_at(endpoint)).find_key()
        self.model.close()
        self.model = self.agent.model = model
        self.workspace.guard = self._guard()

    def switch_mode(self, mode: str) -> None:
        self.gate.mode = mode
        self.agent.history.note(f"The user changed the permission mode. {prompt.MODES[mode]}")
        self._warn_if_unconfined()

    def switch_session(self, session: Session) -> None:
        self.workspace.processes.stop_jobs()
        self.session, self.workspace.todos = session, session.todos
        self.workspace.guard, self.workspace.journal = self._guard(), Journal(session.root)
        self._begin()

    def emit(self, event: Event) -> None:
        if isinstance(event, Warned):
            if event.text in self._warned:
                return
            self._warned.add(event.text)
        elif isinstance(event, Asked | Replied | Requested | Started):
            self.save()
        if self._transcript and self._transcript.trajectory.add(event):
            self._checkpoint()
        self._listener(event)

    def save(self) -> None:
        self.session.choice, self.session.todos = self.config.choice(self.model.endpoint), self.workspace.todos
        try:
            with deferred():
                self.session.save(self.keys.scrub)
        except OSError as error:
            self.emit(Warned(f"The conversation cannot be saved for --resume: {error.strerror}."))

    def _answer(self, text: str, images: Sequence[Image] = ()) -> str:
        try:
            return self.agent.run(text, images)
        finally:
            self.save()
            self.workspace.report_jobs()

    def _begin(self) -> None:
        self.session.history.close(UNFINISHED)  # if the last run was killed
        self._warn_if_unconfined()
        system = self._system_prompt()
        own = [todo.TodoWrite.working_in(self.workspace), delegate.delegating_to(self._delegate)]
        tools = Toolbox([*self._shared_tools, *own], self.gate)
        self.agent = Agent(self.model, system, tools, self.emit, self._reminders, self.session.history)
        if self._transcript:
            self._transcript.tools = tools.specs
            self._transcript.trajectory.step("system", system)

    def _warn_if_unconfined(self) -> None:
        if (trouble := self.workspace.processes.sandbox.trouble) and self.gate.mode != "plan":
            self.emit(Warned(f"Bash is not confined to the workspace: {trouble}."))

    def _system_prompt(self) -> str:
        root, briefing = self.session.root, self.workspace.guard.briefing()
        return prompt.system_prompt(root, self.gate.mode, self.instructions, briefing, is_attended=bool(self.gate.ask))

    def _delegate(self, task: str) -> str:
        system, tools = f"{self._system_prompt()}\n\n{prompt.DELEGATED}", Toolbox(self._shared_tools, self.gate)
        return Agent(
            self.model, system, tools, lambda event: self.emit(Nested(event)), self.workspace.guard.briefing
        ).run(task)

    def _reminders(self) -> str:
        todos, jobs = self.workspace.todos, self.workspace.processes.jobs
        parts = (
            self.workspace.guard.briefing(),
            todos and f"Your to-do list:\n{todos}",
            f"Your background jobs:\n{shell.listing(jobs)}" if jobs else "",
            prompt.MODES[self.gate.mode],
        )
        return "\n\n".join(filter(None, parts))

    def _server_tools(self, env: dict[str, str]) -> list[Tool]:
        """Plan mode would deny every call, and starting a server is running a command."""
        if not self.config.settings["mcp"] or (self.gate.mode == "plan" and not self.gate.ask):
            return []
        from umpire.agent.tools.mcp import Servers

        return self._owned.enter_context(Servers(self.session.root, env, self.emit)).start(self.config.settings["mcp"])

    def _model_at(self, endpoint: Endpoint) -> Model:
        return Model(endpoint, self.keys, RetryPolicy.from_settings(self.config.settings), self.meter, self.session.id)

    def _guard(self) -> JobGuard:
        return JobGuard(self.session.root, harness="umpire", session=self.session.id, model=self.model.endpoint.label)

    def _checkpoint(self, envelope: Envelope | None = None) -> None:
        try:
            if self._transcript:
                with deferred():
                    self._transcript.write(self.meter.usage, envelope)
        except OSError as error:
            self.emit(Warned(f"The transcript cannot be written: {error.strerror}."))
