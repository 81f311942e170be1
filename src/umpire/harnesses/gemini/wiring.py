"""Gemini CLI in a sandbox."""

from umpire.harnesses.running.wiring import Sandboxing, Trial, Wiring


def _wire(trial: Trial) -> Wiring:
    env = {"GEMINI_API_KEY": trial.token, "GOOGLE_GEMINI_BASE_URL": trial.url, "GEMINI_CLI_NO_RELAUNCH": "true"}
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "maxAttempts": trial.retries + 1},
        "tools": {"exclude": ["google_web_search", "web_fetch"]},
    }
    return Wiring(trial.model, env, ["--include-directories", f"/etc,/opt,/srv,/var,{trial.home}"], settings=settings)


SANDBOXING = Sandboxing(speaks=("gemini",), takes_effort=False, wire=_wire)
