"""The agent: ask the model, run the tools that it calls, and repeat until it calls none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from umpire.agent import answers, compaction
from umpire.agent.events import Asked, Corrected, Emit, Replied, Steered, Warned
from umpire.agent.history import History
from umpire.agent.limits import Stop
from umpire.agent.messages import Assistant, Image
from umpire.agent.model import Model
from umpire.agent.providers.wire import Reply, Request
from umpire.agent.toolbox import Toolbox
from umpire.failures.kinds import Failure, Kind
from umpire.system.processes.interrupts import deferred

RECOVERIES = 2  # for each kind of setback, until the model makes progress again
UNFINISHED = "The turn ended before this call finished. It may have run in part, or not at all."
_REFUSES_IMAGES = (400, 404, 415, 422, 500)  # for a text-only model, OpenRouter answers 404 and llama.cpp 500
_VAGUE = (Kind.INVALID_REQUEST, Kind.MODEL_NOT_FOUND, Kind.UNAVAILABLE)
_ADVICE = {
    Kind.OUTPUT_LIMIT: (
        "Your reply was cut off at the output limit, and no tool call in it was run. "
        "Continue exactly where it stopped. Split a long file over several smaller calls."
    ),
    Kind.MALFORMED_TOOL_ARGUMENTS: "Your tool call could not be read. Make it again, with its arguments as JSON.",
}
_EMPTY = Failure(Kind.PROTOCOL_ERROR, "The model's reply held no answer and no tool call.")
_EMPTY_ADVICE = "Your reply held no text and no tool call. Call a tool to go on, or give your answer."
_LEAKED = Failure(
    Kind.MALFORMED_TOOL_ARGUMENTS,
    "The model wrote a tool call as text. The server may lack a tool parser or chat template for this model.",
)
_LEAKED_ADVICE = (
    "Your tool call arrived as text, so it was not run. Make it again through the tool interface. "
    "If you meant it as an example, explain it in words and put it in a code block."
)


@dataclass
class Agent:
    model: Model
    system: str
    tools: Toolbox
    emit: Emit
    reminders: Callable[[], str] = str  # what the model is told again after compaction
    history: History = field(default_factory=History)
    steering: Callable[[], Sequence[str]] = tuple  # what the user has said since it was last called
    needs_tools: bool = True  # False for a mere question, which a model without tools can answer too
    _setbacks: list[Kind] = field(default_factory=list)
    _attached: tuple[Image, ...] = ()  # the prompt's own images are part of the task, and are never dropped

    def run(self, prompt: str, images: Sequence[Image] = ()) -> str:
        """The final answer. Raises Stop, which says why there is none. However it ends, the history stays valid."""
        self._setbacks, self._attached = [], tuple(images)
        self.history.ask(prompt, images)
        self.emit(Asked(prompt, self._attached))
        try:
            return self._work()
        finally:
            with deferred():
                self.history.close(UNFINISHED)

    def compact(self, focus: str = "", *, keep_recent: bool = True) -> bool:
        """False if there is nothing to compact."""
        return compaction.compact(self.history, self.model, self.reminders, self.emit, focus, keep_recent)

    def _hear_user(self) -> bool:
        """Adds what the user typed meanwhile to their prompts, which compaction keeps. False if there was nothing."""
        said = self.steering()
        for text in said:
            self.history.ask(text)
            self.emit(Steered(text))
        return bool(said)

    def _work(self) -> str:
        answer = ""  # it grows over several replies if they are cut off
        while True:
            self.model.meter.take_turn()
            if compaction.is_due(self.history, self.model.context_window):
                self.compact()
            if self._hear_user():
                answer = ""
            request = Request(self.system, self.history.messages, self.tools.specs, needs_tools=self.needs_tools)
            reply = self.model.ask(request, self.emit)
            if reply.failure:
                self._recover(reply, reply.failure)
                if reply.failure.kind is Kind.OUTPUT_LIMIT:
                    answer += reply.message.text
                continue
            message = self._keep(reply, reply.message)
            if message.calls:
                answer = ""
                self._use_tools(message)
                continue
            answer += message.text
            if answers.holds_a_call(answer, [spec.name for spec in self.tools.specs]):
                self._correct(_LEAKED, _LEAKED_ADVICE)
            elif said := answers.answer_in(answer):
                return said
            else:
                self._correct(_EMPTY, _EMPTY_ADVICE)
            answer = ""

    def _use_tools(self, message: Assistant) -> None:
        problems = []
        for call in message.calls:
            finished = self.tools.use(call, self.emit)
            self.history.answer(finished.result)
            if finished.is_malformed:
                problems.append(finished.result.text)
        if len(problems) < len(message.calls):
            self._setbacks.clear()
        else:
            self._count(Failure(Kind.MALFORMED_TOOL_ARGUMENTS, problems[-1]))

    def _recover(self, reply: Reply, failure: Failure) -> None:
        """Changes the history so that the next request may succeed, or stops. A failed reply's calls never run."""
        if failure.kind.retry != "after_recovery":
            may_be_an_image = failure.http_status in _REFUSES_IMAGES and failure.kind in _VAGUE
            if reply.message.calls or not (may_be_an_image and self.history.drop_images(keep=self._attached)):
                raise Stop(failure, reply.attempts)
            self.emit(Warned(f"The request failed, so Umpire sends it again without images: {failure.message}"))
        elif failure.kind is Kind.CONTEXT_EXCEEDED:
            attempts = self._count(failure)
            if not self.compact(keep_recent=attempts == 1):
                raise Stop(failure, attempts)
        else:
            self._keep(reply, Assistant(reply.message.text))
            self._correct(failure, _ADVICE[failure.kind])

    def _correct(self, failure: Failure, advice: str) -> None:
        self._count(failure)
        self.history.note(advice)
        self.emit(Corrected(failure, advice))

    def _count(self, failure: Failure) -> int:
        """Counts a setback, and returns how often it has come in a row. Raises Stop if that is too often."""
        self._setbacks.append(failure.kind)
        attempts = self._setbacks.count(failure.kind)
        if attempts > RECOVERIES:
            raise Stop(failure, attempts)
        return attempts

    def _keep(self, reply: Reply, message: Assistant) -> Assistant:
        message = self.history.reply(message, reply.context_tokens)
        self.emit(Replied(message, reply.thinking, reply.usage, self.model.endpoint.label))
        return message
