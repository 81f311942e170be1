"""The messages so far, kept in a shape that every provider accepts.

The user speaks first, the two sides alternate, no reply is empty, and each tool call has an id of its own and is
answered in the very next message. `close` restores the last of these after an interruption.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from umpire.agent.messages import Assistant, Image, Message, ToolCall, ToolResult, User
from umpire.agent.text import join_nonempty

CHARS_PER_TOKEN = 4
_IMAGE_CHARS = 1500 * CHARS_PER_TOKEN
_NO_IMAGE = "[The image was removed, as the provider refused the request. Go on without it.]"


class History:
    def __init__(self, messages: Sequence[Message] = (), prompts: Sequence[str] = ()) -> None:
        self.messages = list(messages)
        self.prompts = list(prompts)  # what the user asked, word for word; compaction keeps these
        self.images: tuple[Image, ...] = ()  # those of the latest prompt that had any
        self._ids = {call.id for message in messages if isinstance(message, Assistant) for call in message.calls}
        self._uncounted = 0  # the provider's last count of tokens, less our estimate of the same messages

    def ask(self, prompt: str, images: Sequence[Image] = ()) -> None:
        self.prompts.append(prompt)
        self.images = tuple(images) or self.images
        self._extend(User(prompt, images=tuple(images)))

    def note(self, text: str) -> None:
        """Something that the harness tells the model."""
        self._extend(User(f"[{text}]"))

    def answer(self, result: ToolResult) -> None:
        self._extend(User(results=(result,)))

    def reply(self, message: Assistant, tokens: int | None = None) -> Assistant:
        """Returns the message as it is kept. `tokens` is the provider's count of the context, this reply included."""
        message = replace(message, calls=tuple(map(self._named_uniquely, message.calls)))
        if message.text.strip() or message.calls:
            self.messages.append(message)
        if tokens:
            self._uncounted = tokens - size(self.messages) // CHARS_PER_TOKEN
        return message

    def unanswered(self) -> list[ToolCall]:
        match self.messages[-2:]:
            case [*_, Assistant(calls=calls)]:
                return list(calls)
            case [Assistant(calls=calls), User(results=results)]:
                return list(calls[len(results) :])
        return []

    def close(self, reason: str) -> None:
        for call in self.unanswered():
            self.answer(ToolResult(call.id, reason, is_error=True))

    def restart(self, opening: User, tail: Sequence[Message]) -> None:
        """Puts `opening` in place of all but `tail`, which is empty or starts with a reply."""
        self.messages = [opening, *map(_without_stale_thinking, tail)]
        self._uncounted = 0

    def drop_images(self, keep: tuple[Image, ...]) -> bool:
        """Puts a note in place of all but `keep`. False if there are no others."""
        messages = [
            _without_images(message, keep) if isinstance(message, User) else message for message in self.messages
        ]
        if messages == self.messages:
            return False
        self.messages, self.images = list(map(_without_stale_thinking, messages)), keep
        return True

    @property
    def tokens(self) -> int:
        return max(0, size(self.messages) // CHARS_PER_TOKEN + self._uncounted)

    def _extend(self, new: User) -> None:
        old = self.messages[-1] if self.messages else None
        if isinstance(old, User):
            text = join_nonempty("\n\n", (old.text, new.text))
            self.messages[-1] = User(text, old.results + new.results, old.images + new.images)
        else:
            self.messages.append(new)

    def _named_uniquely(self, call: ToolCall) -> ToolCall:
        """Nine letters and digits suit every provider; Mistral accepts nothing else."""
        if not call.id or call.id in self._ids:
            fresh = (f"call{number:05}" for number in count(len(self._ids)))
            call = replace(call, id=next(id for id in fresh if id not in self._ids))
        self._ids.add(call.id)
        return call


def size(messages: Sequence[Message]) -> int:
    """In characters, with an allowance for each image."""
    total = 0
    for message in messages:
        if isinstance(message, Assistant):
            total += len(message.text) + sum(len(call.name) + len(call.written) for call in message.calls)
        else:
            parts: list[User | ToolResult] = [message, *message.results]
            total += sum(len(part.text) + len(part.images) * _IMAGE_CHARS for part in parts)
    return total


def _without_images(message: User, keep: tuple[Image, ...]) -> User:
    results = tuple(
        replace(result, text=f"{result.text}\n{_NO_IMAGE}", images=()) if result.images else result
        for result in message.results
    )
    kept = tuple(image for image in message.images if image in keep)
    return User(message.text if kept == message.images else f"{message.text}\n\n{_NO_IMAGE}", results, kept)


def _without_stale_thinking(message: Message) -> Message:
    if isinstance(message, Assistant) and message.native and message.native.needs_same_past:
        return replace(message, native=None)
    return message
