"""Codex in a sandbox."""

import json

from umpire.harnesses.running.wiring import TOKEN_VARIABLE, Sandboxing, Trial, Wiring


def _wire(trial: Trial) -> Wiring:
    provider = {"name": "proxy", "base_url": trial.base_url, "env_key": TOKEN_VARIABLE, "wire_api": "responses"}
    counts = {"request_max_retries": trial.retries, "stream_max_retries": trial.retries}
    chosen = {f"model_providers.proxy.{key}": value for key, value in (provider | counts).items()}
    chosen |= {"model_provider": "proxy", "sandbox_mode": "danger-full-access", "web_search": "disabled"}
    chosen |= {"check_for_update_on_startup": False, "analytics.enabled": False, "feedback.enabled": False}
    if trial.reasoning:
        chosen["model_reasoning_effort"] = trial.reasoning
    args = [word for key, value in chosen.items() for word in ("-c", f"{key}={json.dumps(value)}")]
    args += [*(f"--image={image}" for image in trial.images), "--skip-git-repo-check"]
    return Wiring(trial.model, {TOKEN_VARIABLE: trial.token}, args)


SANDBOXING = Sandboxing(speaks=("responses",), takes_effort=True, wire=_wire)
