"""Writes a run as a trajectory in Harbor's Agent Trajectory Interchange Format (ATIF)."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from umpire import __version__
from umpire.agent.events import Asked, Compacted, Corrected, Event, Finished, Nested, Replied, Steered, Waiting
from umpire.agent.loop import UNFINISHED
from umpire.agent.messages import Json
from umpire.agent.providers.wire import ToolSpec
from umpire.failures.envelope import Envelope, Usage
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically

SCHEMA = "ATIF-v1.7"
_NO_STEP = {"step_id": 1, "source": "system", "message": "No request has been made."}  # ATIF wants one at least


class Trajectory:
    """One agent's steps. Compaction drops none of them."""

    def __init__(self, id: str, model: str) -> None:
        self.id, self._model = id, model
        self._steps: list[Json] = []
        self._delegates: list[Trajectory] = []
        self._is_delegating = False

    def add(self, event: Event) -> bool:
        """Returns whether the event changed the trajectory."""
        match event:
            case Asked(text, images):
                self.step("user", text, extra={"images": [image.name for image in images]} if images else None)
            case Steered(text):
                self.step("user", text, extra={"during_turn": True})
            case Replied():
                self._reply(event)
            case Finished(_, _, result):
                self._open_result().update(content=result.text, extra={"is_error": result.is_error})
                self._is_delegating = False
            case Compacted(summary, before, after):
                self.step("system", summary, extra={"compaction": {"tokens_before": before, "tokens_after": after}})
            case Corrected(failure, advice):
                self.step("system", advice, extra={"recovering_from": failure.kind.value})
            case Waiting(failure, seconds):
                self.step(
                    "system", failure.message, extra={"retrying": failure.kind.value, "wait_s": round(seconds, 3)}
                )
            case Nested(inner):
                return self._delegate().add(inner)
            case _:
                return False
        return True

    def step(self, source: str, message: str, **more: object) -> None:
        fields = {"step_id": len(self._steps) + 1, "timestamp": datetime.now(UTC).isoformat(), "source": source}
        self._steps.append(fields | {"message": message} | {key: value for key, value in more.items() if value})

    def fields(self) -> Json:
        agent = {"name": "umpire", "version": __version__, "model_name": self._model}
        fields: Json = {"schema_version": SCHEMA, "trajectory_id": self.id, "agent": agent, "steps": self._steps}
        if self._delegates:
            fields["subagent_trajectories"] = [delegate.fields() for delegate in self._delegates]
        return fields

    def _reply(self, event: Replied) -> None:
        """Each call has a result from the start, so that a checkpoint is whole at any moment."""
        calls = event.message.calls
        self._is_delegating = False
        results = [{"source_call_id": call.id, "content": UNFINISHED} for call in calls]
        self.step(
            "agent",
            event.message.text,
            model_name=event.model,
            reasoning_content=event.thinking,
            tool_calls=[
                {"tool_call_id": call.id, "function_name": call.name, "arguments": call.sendable()} for call in calls
            ],
            observation=results and {"results": results},
            metrics=_metrics(event.usage),
        )

    def _open_result(self) -> Json:
        results: list[Json] = self._steps[-1]["observation"]["results"]
        return next(result for result in results if "extra" not in result)

    def _delegate(self) -> Trajectory:
        if not self._is_delegating:
            self._is_delegating = True
            self._delegates.append(Trajectory(f"{self.id}-{len(self._delegates) + 1}", self._model))
            self._open_result()["subagent_trajectory_ref"] = [{"trajectory_id": self._delegates[-1].id}]
        return self._delegates[-1]


class Transcript:
    """The file is replaced whole after every step, so even SIGKILL leaves a readable one."""

    def __init__(self, path: Path, session: str, model: str, scrub: Callable[[Any], Any]) -> None:
        if path.exists() and not path.is_file():
            raise UmpireError(f"--transcript {path} is not a regular file. Name one, such as run.json.")
        self.trajectory, self._path, self._scrub = Trajectory(session, model), path, scrub
        self.tools: Sequence[ToolSpec] = ()

    def write(self, usage: Usage, envelope: Envelope | None = None) -> None:
        """Without an envelope, the run is still going."""
        fields = self.trajectory.fields()
        fields["steps"] = fields["steps"] or [_NO_STEP]
        fields["agent"]["tool_definitions"] = [{"type": "function", "function": vars(tool)} for tool in self.tools]
        totals = {f"total_{key}": value for key, value in _metrics(usage).items()}
        outcome = envelope.fields()["outcome"] if envelope else {"status": "running", "failure": None}
        fields |= {
            "session_id": self.trajectory.id,
            "final_metrics": totals | {"total_steps": len(fields["steps"])},
            "extra": {"outcome": outcome},
        }
        write_atomically(str(self._path), json.dumps(self._scrub(fields)).encode() + b"\n")


def _metrics(usage: Usage) -> Json:
    """ATIF counts cached tokens among the prompt's."""
    figures = {
        "prompt_tokens": None if usage.input_tokens is None else usage.input_tokens + (usage.cache_read_tokens or 0),
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cache_read_tokens,
        "cost_usd": usage.cost_usd,
    }
    return {key: value for key, value in figures.items() if value is not None}
