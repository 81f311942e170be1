"""OpenCode in a sandbox."""

import json

from umpire.harnesses.running.wiring import Sandboxing, Trial, Wiring


def _wire(trial: Trial) -> Wiring:
    package = {"messages": "anthropic", "responses": "openai"}.get(trial.wire, "openai-compatible")
    effort = {"effort" if trial.wire == "messages" else "reasoningEffort": trial.reasoning}
    provider = {
        "npm": f"@ai-sdk/{package}",
        "options": {"baseURL": f"{trial.url}/v1", "apiKey": trial.token},
        "models": {trial.model: {"options": effort} if trial.reasoning else {}},
    }
    model = f"proxy/{trial.model}"
    config = {"share": "disabled", "provider": {"proxy": provider}, "small_model": model, "permission": "allow"}
    env = {
        f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    }
    return Wiring(model, env | {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_offline": "true"})


SANDBOXING = Sandboxing(speaks=("chat", "responses", "messages"), takes_effort=True, wire=_wire)
