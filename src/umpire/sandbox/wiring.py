"""Points an entrant at the proxy, with its one model. Each harness's part is in its own `wiring`."""

from collections.abc import Sequence

import tomlkit

from umpire.agent.providers.endpoint import PRESETS
from umpire.harnesses import REGISTRY, load
from umpire.harnesses.running.arms import BUILT_IN, COMMAND
from umpire.harnesses.running.wiring import TOKEN_VARIABLE, Sandboxing, Trial, Wire, Wiring
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.territory import HOME

PORT = 27100  # below the ports that Linux gives to outgoing connections, or a service could take it first
URL = f"http://127.0.0.1:{PORT}"

_USUAL_VARIABLES = {
    "messages": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "responses": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "chat": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}
_HARNESSES: dict[str, Sandboxing] = {name: load(name, "wiring").SANDBOXING for name in REGISTRY}
SPEAKS: dict[str, tuple[Wire, ...]] = {
    BUILT_IN: ("messages", "responses", "chat"),
    COMMAND: ("messages", "responses", "chat", "gemini"),
    **{name: harness.speaks for name, harness in _HARNESSES.items()},
}
TAKES_EFFORT = (BUILT_IN, COMMAND, *(name for name, harness in _HARNESSES.items() if harness.takes_effort))


def wire(entrant: Entrant, token: str, images: Sequence[str]) -> Wiring:
    trial = Trial(
        model=str(entrant.model),
        wire=entrant.wire,
        reasoning=entrant.reasoning,
        retries=int(entrant.retry.get("times", 0)),
        url=URL,
        token=token,
        home=HOME,
        images=images,
    )
    if entrant.harness == COMMAND:
        return _command(entrant, trial)
    return _built_in(entrant, trial) if entrant.harness == BUILT_IN else _HARNESSES[entrant.harness].wire(trial)


def _command(entrant: Entrant, trial: Trial) -> Wiring:
    """The variables that providers' own libraries read are set too, so that most programs need no change."""
    env = {"UMPIRE_PROXY_URL": trial.url, TOKEN_VARIABLE: trial.token}
    if entrant.model:
        address, key = _USUAL_VARIABLES[entrant.wire]
        env |= {"UMPIRE_MODEL": entrant.model, "UMPIRE_REASONING": entrant.reasoning or "", key: trial.token}
        env[address] = trial.url if entrant.wire == "gemini" else trial.base_url
    return Wiring(trial.model, env)


def _built_in(entrant: Entrant, trial: Trial) -> Wiring:
    model = f"{entrant.provider if entrant.provider in PRESETS else 'chat'}:{entrant.model}"
    agent = {"model": model, "base_url": trial.base_url, "api_key_env": TOKEN_VARIABLE, "sandbox": "off"}
    config = tomlkit.dumps({"agent": agent | entrant.tuning, "retry": entrant.retry})
    args = [*trial.effort("--reasoning"), *(word for image in trial.images for word in ("--image", image))]
    return Wiring(model, {TOKEN_VARIABLE: trial.token}, args, {f"{HOME}/.config/umpire/config.toml": config})
