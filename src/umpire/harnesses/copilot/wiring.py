"""Copilot CLI in a sandbox."""

from umpire.harnesses.running.wiring import Sandboxing, Trial, Wiring


def _wire(trial: Trial) -> Wiring:
    provider = {"BASE_URL": trial.base_url, "API_KEY": trial.token}
    provider |= {"messages": {"TYPE": "anthropic"}, "responses": {"WIRE_API": "responses"}}.get(trial.wire, {})
    env = {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
    env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
    return Wiring(trial.model, env, ["--allow-all-paths", "--allow-all-urls", *trial.effort("--reasoning-effort")])


SANDBOXING = Sandboxing(speaks=("chat", "responses", "messages"), takes_effort=True, wire=_wire)
