"""gptme in a sandbox."""

from umpire.harnesses.running.wiring import Sandboxing, Trial, Wiring


def _wire(trial: Trial) -> Wiring:
    name, prefix = ("ANTHROPIC", "anthropic") if trial.wire == "messages" else ("OPENAI", "local")
    env = {f"{name}_BASE_URL": trial.base_url, f"{name}_API_KEY": trial.token, "GPTME_TIKTOKEN_TIMEOUT": "0"}
    env |= {"GPTME_TELEMETRY_ENABLED": "false", "GPTME_LLM_MAX_RETRIES": str(trial.retries + 1)}
    return Wiring(f"{prefix}/{trial.model}", env, ["--tool-format", "tool"])


SANDBOXING = Sandboxing(speaks=("chat", "messages"), takes_effort=False, wire=_wire)
