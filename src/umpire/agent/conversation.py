"""Puts an agent together, and owns all that must end when the conversation does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from umpire.agent import prompt, sessions
from umpire.agent.config import Config
from umpire.agent.denials import Denials
from umpire.agent.events import Asked, Emit, Event, Judged, Nested, Replied, Requested, Started, Warned
from umpire.agent.hooks.lifecycle import Lifecycle, Moment
from umpire.agent.hooks.permission import PermissionHook
from umpire.agent.hooks.runner import HookRunner
from umpire.agent.journal import Journal
from umpire.agent.keys import Keys
from umpire.agent.limits import Meter, Stop, ends_conversation
from umpire.agent.loop import UNFINISHED, Agent
from umpire.agent.messages import Image, Json
from umpire.agent.model import Model
from umpire.agent.permissions.gate import Consent, Gate, Question
from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.sessions import Session
from umpire.agent.text import join_nonempty
from umpire.agent.toolbox import Toolbox
from umpire.agent.tools import delegate, files, search, shell, todo, web
from umpire.agent.tools.base import JobGuard, Output, Tool, Workspace
from umpire.agent.tools.processes import Processes
from umpire.agent.tools.sandbox import Sandbox
from umpire.agent.transcript import Transcript
from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.failures.retry import RetryPolicy
from umpire.system.processes.interrupts import deferred

_TOOLS = (files.Read, files.Write, files.Edit, search.Glob, search.Grep, shell.Bash, shell.Jobs, web.WebFetch)


class Conversation:
    """The constructor only checks the configuration. `open` starts the conversation, and `close` must follow."""

    agent: Agent
    workspace: Workspace

    def __init__(self, config: Config, session: Session, listener: Emit, transcript: Path | None = None) -> None:
        self.config, self.session, self._listener = config, session, listener
        self.keys = Keys(config.key_variables(), config["key_timeout_s"])
        self.meter = Meter(self.emit, config["max_turns"], config["timeout_s"], config["max_cost"])
        self.gate = Gate(config["permission_mode"], config.rules())
        self.model = self._model_at(config.endpoint())
        self.instructions = prompt.project_instructions(session.root, self.gate.rules)
        self._transcript = transcript and Transcript(transcript, session.id, self.model.endpoint.label, self.keys.scrub)
        self._owned = ExitStack()
        self._warned: set[str] = set()
        self._denials = Denials(self.keys.scrub)
        self._hooks: Lifecycle | None = None
        self._typed: Callable[[], Sequence[str]] = tuple
        self._overheard: list[str] = []  # what the user said while a sub-agent worked, until its parent hears it too
        self._start_note = self._last_answer = ""
        if self._transcript:
            self._transcript.write(self.meter.usage)

    def open(
        self, ask: Callable[[Question], Consent] | None = None, typed: Callable[[], Sequence[str]] = tuple
    ) -> None:
        """`ask` puts a question to the user, and `typed` gives what they have said since. Raises Stop without a key."""
        config, root = self.config, self.session.root
        if untrusted := config.untrusted():
            self.emit(
                Warned(f"umpire.toml sets {', '.join(untrusted)}, which Umpire ignores until you run `umpire trust`.")
            )
        self.model.find_key()  # first, so that no child's environment holds a copy of it
        env = self.keys.child_environment()
        processes = Processes(root, env, Sandbox(root, config["sandbox"], config["writable"], env))
        self._owned.callback(processes.close)
        self.workspace = Workspace(root, self._guard(), self.gate.rules, processes, Journal(root), self.session.todos)
        self.gate.ask, self._typed = ask, typed
        runner = HookRunner(root, env, config["hook_timeout_s"])
        if command := config["pre_tool_hook"]:
            self.gate.hook = PermissionHook(command, runner)
        self._hooks = Lifecycle(config, runner, self.keys, self.emit, self._hook_context)
        self._shared_tools = [*(tool.working_in(self.workspace) for tool in _TOOLS), *self._server_tools(env)]
        self._begin("startup")
        sessions.forget_old()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wraps the work on one prompt. The turn-end hook runs outside the time limit, so it runs after a timeout."""
        try:
            with self.meter.timing():
                yield
        except Stop as stop:
            self._end_turn(stop.failure)
            raise
        except KeyboardInterrupt as error:
            if not ends_conversation(error):
                self._end_turn(Failure(Kind.CANCELLED, "Interrupted."))
            raise
        self._end_turn(None)

    def ask(self, text: str, images: Sequence[Image] = ()) -> str:
        """Returns the agent's answer, or raises Stop."""
        self.workspace.guard.prompt(text)
        answer = self._answer(text, images)
        ruling = self.workspace.guard.end_of_turn(answer)
        if ruling.denied:
            self.emit(Judged(ruling.message))
            answer = self._answer(ruling.message)
            ruling = self.workspace.guard.end_of_turn(answer)
        if ruling.notice:
            self.emit(Judged(ruling.notice))
        self._last_answer = answer
        return answer

    def activity(self) -> tuple[int, int]:
        """A value that changes while a reply arrives or a command prints. Any thread may call this."""
        latest = self.workspace.processes.latest if hasattr(self, "workspace") else None
        return self.model.chunks_read, latest.stdout.size if latest else 0

    def close(self, result: str | None = None, failure: Failure | None = None, attempts: int = 1) -> Envelope:
        """Ends the conversation. A signal that comes meanwhile is ignored, as there is nothing left to stop."""
        with suppress(KeyboardInterrupt), deferred():
            result = result and self.keys.without_keys(result)
            failure = failure and replace(failure, message=self.keys.scrub(failure.message))
            envelope = Envelope(f"umpire:{self.model.endpoint.label}", result, failure, attempts, self.meter.usage)
            envelope = self._denials.added_to(envelope)
            self._checkpoint(envelope)
            self._owned.close()
            self.model.close()
        return envelope

    def switch_model(self, endpoint: Endpoint) -> None:
        model = self._model_at(endpoint)
        model.find_key()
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
        self._begin("clear")

    def emit(self, event: Event) -> None:
        if isinstance(event, Warned):
            if event.text in self._warned:
                return
            self._warned.add(event.text)
        elif isinstance(event, Asked | Replied | Requested | Started):
            self.save()
        if not self.gate.ask:
            self._denials.note(event)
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
            while self._overheard:
                self.agent.history.ask(self._overheard.pop(0))
            self.save()
            self.workspace.report_jobs()

    def _steer_parent(self) -> list[str]:
        said, self._overheard = [*self._overheard, *self._typed()], []
        for text in said:
            self.workspace.guard.prompt(text)
        return said

    def _steer_delegate(self) -> Sequence[str]:
        said = self._typed()
        self._overheard += said
        return said

    def _hook_context(self) -> Json:
        return {"session_id": self.session.id, "model": self.model.endpoint.label, "permission_mode": self.gate.mode}

    def _after_tool(self, use: Use, arguments: Json, output: Output) -> str:
        """Runs the post-tool hook. If it changes files, as a formatter does, `/undo` takes those changes back too."""
        if not self._hooks or not self._hooks.is_hooked(Moment.AFTER_TOOL):
            return ""
        response = {"text": output.text, "is_error": output.is_error}
        details = {"tool_name": use.tool, "tool_input": arguments, "tool_response": response}
        with self.workspace.journal.watching() if use.effect in (Effect.EDIT, Effect.RUN) else nullcontext():
            note = self._hooks.tell(Moment.AFTER_TOOL, details)
        return note and f"[The user's hook says]\n{note}"

    def _end_turn(self, failure: Failure | None) -> None:
        if self._hooks:
            ending = Envelope("", self._last_answer, failure).fields()
            self._hooks.tell(Moment.TURN_END, {"last_assistant_message": ending["result"]} | ending["outcome"])

    def _begin(self, source: str) -> None:
        assert self._hooks
        note = self._hooks.tell(Moment.START, {"source": "resume" if self.session.history.messages else source})
        self._start_note = note and f"From the user's start hook:\n\n{note}"
        self.session.history.close(UNFINISHED)  # if the last run was killed
        self._warn_if_unconfined()
        system = self._system_prompt()
        own = [todo.TodoWrite.working_in(self.workspace), delegate.delegating_to(self._delegate)]
        tools = Toolbox([*self._shared_tools, *own], self.gate, self._after_tool)
        self.agent = Agent(
            self.model, system, tools, self.emit, self._reminders, self.session.history, self._steer_parent
        )
        self.agent.needs_tools = self.gate.mode != "plan" or bool(self.gate.ask)  # in a terminal, the mode may change
        if self._transcript:
            self._transcript.tools = tools.specs
            self._transcript.trajectory.step("system", system)

    def _warn_if_unconfined(self) -> None:
        trouble = self.workspace.processes.sandbox.trouble
        if trouble and self.gate.mode != "plan":
            self.emit(Warned(f"Bash is not confined to the workspace: {trouble}."))

    def _system_prompt(self) -> str:
        root, notes = self.session.root, [self._start_note, self.workspace.guard.briefing()]
        return prompt.system_prompt(root, self.gate.mode, self.instructions, notes, is_attended=bool(self.gate.ask))

    def _delegate(self, task: str) -> str:
        return Agent(
            self.model,
            f"{self._system_prompt()}\n\n{prompt.DELEGATED}",
            Toolbox(self._shared_tools, self.gate, self._after_tool),
            lambda event: self.emit(Nested(event)),
            self.workspace.guard.briefing,
            steering=self._steer_delegate,
        ).run(task)

    def _reminders(self) -> str:
        todos, jobs = self.workspace.todos, self.workspace.processes.jobs
        parts = (
            self.workspace.guard.briefing(),
            todos and f"Your to-do list:\n{todos}",
            f"Your background jobs:\n{shell.listing(jobs)}" if jobs else "",
            prompt.MODES[self.gate.mode],
        )
        return join_nonempty("\n\n", parts)

    def _server_tools(self, env: dict[str, str]) -> list[Tool]:
        """Starts the MCP servers, except in unattended plan mode, which runs no command and would deny every call."""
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
