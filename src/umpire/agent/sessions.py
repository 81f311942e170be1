"""Conversations on disk, for `--resume`. They hold no secret, and so neither images nor the model's reasoning."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from umpire.agent.history import History
from umpire.agent.messages import Assistant, Json, Message, ToolCall, ToolResult, User
from umpire.system import home
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.text import ago, flatten

VERSION = 1
_KEPT_S = 30 * 86400
_LISTED = 10


def _new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


@dataclass
class Session:
    root: Path
    id: str = field(default_factory=_new_id)
    history: History = field(default_factory=History)
    choice: dict[str, str] = field(default_factory=dict)  # the flags that chose its model
    todos: str = ""

    def save(self, scrub: Callable[[Any], Any]) -> None:
        stored = {
            "todos": self.todos,
            "prompts": self.history.prompts,
            "messages": list(map(_fields, self.history.messages)),
        }
        document = {"version": VERSION} | scrub({"choice": self.choice} | stored)
        os.makedirs(_folder(), 0o700, exist_ok=True)
        write_atomically(str(_folder() / f"{digest(str(self.root))}-{self.id}.json"), json.dumps(document).encode())


def resume(root: Path, id: str = "") -> Session:
    """The workspace's latest conversation whose id starts with `id`."""
    found = _saved(root)
    if not found:
        raise UmpireError(f"There is no conversation to resume in {root}. Start one without --resume.")
    chosen = next((saved_id for saved_id in found if saved_id.startswith(id)), None)
    if not chosen:
        raise UmpireError(f"There is no conversation `{flatten(id, 40)}` here. The latest are:\n{listing(root)}")
    return _load(root, chosen, found[chosen])


def listing(root: Path) -> str:
    def lines() -> Iterator[str]:
        for id, path in list(_saved(root).items())[:_LISTED]:
            with suppress(UmpireError, IndexError):
                task = flatten(_load(root, id, path).history.prompts[0], 50)
                yield f"{id}  {ago(time.time() - path.stat().st_mtime):<15} {task}"

    return "\n".join(lines())


def forget_old() -> None:
    for path in _folder().glob("*.json"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_S:
                path.unlink()


def _folder() -> Path:
    return Path(home.state_folder(), "sessions")


def _saved(root: Path) -> dict[str, Path]:
    """By id, the latest first."""
    paths = sorted(_folder().glob(f"{digest(str(root))}-*.json"), key=lambda path: -path.stat().st_mtime_ns)
    return {path.stem.partition("-")[2]: path for path in paths}


def _load(root: Path, id: str, path: Path) -> Session:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise UmpireError(f"{path} was written by a newer Umpire. Upgrade to resume it.")
        history = History(list(map(_message, stored["messages"])), list(map(str, stored["prompts"])))
        return Session(root, id, history, dict(stored["choice"]), str(stored["todos"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UmpireError(f"{path} is damaged. Remove it, or resume another conversation.") from None


def _fields(message: Message) -> Json:
    if isinstance(message, Assistant):
        calls = [{"id": call.id, "name": call.name, "arguments": call.sendable()} for call in message.calls]
        return {"role": "assistant", "text": message.text, "calls": calls}
    results = [{"id": result.call_id, "text": _text(result), "is_error": result.is_error} for result in message.results]
    return {"role": "user", "text": _text(message), "results": results}


def _text(part: User | ToolResult) -> str:
    return part.text + "".join(f"\n[The image {image.name} was not saved.]" for image in part.images)


def _message(fields: Json) -> Message:
    if fields["role"] == "assistant":
        calls = (ToolCall(call["id"], call["name"], json.dumps(call["arguments"])) for call in fields["calls"])
        return Assistant(str(fields["text"]), tuple(calls))
    results = (ToolResult(result["id"], str(result["text"]), bool(result["is_error"])) for result in fields["results"])
    return User(str(fields["text"]), tuple(results))
