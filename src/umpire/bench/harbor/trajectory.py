"""A trial as a trajectory in the Agent Trajectory Interchange Format (ATIF). Pure."""

import re
from typing import Any

from umpire.agent.transcript import SCHEMA
from umpire.evidence.trial import Trial

_SPEAKER = re.compile(r"(?:\A|\n\n)\[(task|referee|agent|oracle|output|result|verdict|call [^\]\n]+)\](?:\n|\Z)")
_SOURCES = {"task": "user", "referee": "system", "verdict": "system", "result": "system"}  # otherwise the agent

Json = dict[str, Any]


def trajectory(trial: Trial) -> Json:
    prompt_tokens = None if trial.input_tokens is None else trial.input_tokens + (trial.cache_read_tokens or 0)
    metrics = {
        "total_prompt_tokens": prompt_tokens,
        "total_completion_tokens": trial.output_tokens,
        "total_cached_tokens": trial.cache_read_tokens,
        "total_cost_usd": trial.cost_usd,
    }
    steps = _steps(trial.transcript or "") or [{"source": "system", "message": trial.message}]
    return {
        "schema_version": SCHEMA,
        "trajectory_id": trial.id,
        "session_id": trial.run_id,
        "agent": {"name": trial.harness, "version": trial.harness_version or "unknown", "model_name": trial.model},
        "steps": [{"step_id": number} | step for number, step in enumerate(steps, 1)],
        "final_metrics": {name: value for name, value in metrics.items() if value is not None},
        "extra": trial.model_dump(mode="json", include={"scenario", "status", "category", "receipt", "diff"}),
    }


def _steps(transcript: str) -> list[Json]:
    """A transcript has a call's arguments as text, and its results in the calls' order."""
    parts = _SPEAKER.split(transcript)[1:]
    steps: list[Json] = []
    for number, (speaker, text) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
        last = steps[-1] if steps and steps[-1]["source"] == "agent" else {}
        calls = last.get("tool_calls", [])
        results = last.get("observation", {}).get("results", [])
        if speaker.startswith("call "):
            if not last or results:
                last = {"source": "agent", "message": ""}
                steps.append(last)
            call = {"tool_call_id": f"call-{number}", "function_name": speaker[5:], "arguments": {"text": text}}
            last.setdefault("tool_calls", []).append(call)
        elif speaker == "result" and len(results) < len(calls):
            result = {"source_call_id": calls[len(results)]["tool_call_id"], "content": text}
            last["observation"] = {"results": [*results, result]}
        else:
            steps.append({"source": _SOURCES.get(speaker, "agent"), "message": text})
    return steps
