"""Turns the name of an arm, and the user's settings, into an `Entrant`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from umpire.agent.providers.endpoint import PRESETS, Preset
from umpire.evidence.trial import CONTROLS
from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.setup import setup_for
from umpire.harnesses.running.arms import BUILT_IN, COMMAND, DEFAULT, arm_named
from umpire.harnesses.running.wiring import Wire
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.programs import find_program
from umpire.sandbox.wiring import SPEAKS, TAKES_EFFORT
from umpire.settings.agent import ENDPOINT
from umpire.settings.loading import Settings
from umpire.system.documents.manifests import suggestion
from umpire.system.errors import UmpireError
from umpire.system.redact import holds_a_secret, redact
from umpire.system.text import flatten

_GOOGLE = "https://generativelanguage.googleapis.com"
PROVIDERS = PRESETS | {"google": Preset("gemini", "GEMINI_API_KEY", _GOOGLE, "GOOGLE_GEMINI_BASE_URL")}
# The first that a harness speaks is used. Any other provider is taken for a gateway that serves them all.
_SERVES: dict[str, tuple[Wire, ...]] = {
    "anthropic": ("messages",),
    "openai": ("responses", "chat"),
    "chat": ("chat",),
    "google": ("gemini",),
    "openrouter": ("chat", "responses", "messages"),
    "ollama": ("chat", "responses", "messages"),
}
_ANY: tuple[Wire, ...] = ("chat", "responses", "messages", "gemini")
_PRICES = ("input_price", "output_price", "cache_read_price")
OPTIONS = ("reasoning", "base_url", "api_key_env", *_PRICES)
_COMMAND_OPTIONS = ("model", *OPTIONS)
_TUNING = (*_PRICES, "max_output_tokens", "context_window", "stall_s", "prompt_caching")
_LONGEST_COMMAND = 200
_FETCHERS = ("npx", "bunx", "uvx", "pnpx", "pipx", "pnpm", "yarn", "npm", "uv")
_SLASHED = ("gptme", "opencode")  # they spell a model as PROVIDER/MODEL


def entrant_named(name: str, settings: Settings, defaults: Mapping[str, str] = {}) -> Entrant:
    """`HARNESS:PROVIDER:MODEL` or `HARNESS:PROFILE`, then any `,option=value`. The options override `defaults`."""
    # A command's line may hold commas, so there only a comma before a known option separates.
    separator = rf",(?=(?:{'|'.join(_COMMAND_OPTIONS)})=)" if name.startswith(f"{COMMAND}:") else ","
    head, *pairs = re.split(separator, name)
    harness, _, rest = head.partition(":")
    try:
        if harness in CONTROLS:
            if name != harness:
                raise UmpireError(f"it takes no model and no options. Write `{harness}`.")
            return Entrant(harness=harness, arm=harness)
        if harness == COMMAND:
            return _command(rest, pairs, defaults, settings)
        if harness not in SPEAKS:
            raise UmpireError(f"no such harness runs in a territory. {suggestion(harness, [*CONTROLS, *SPEAKS])}")
        return _entrant(harness, rest, {**defaults, **dict(map(_option, pairs))}, settings)
    except UmpireError as error:
        raise UmpireError(f"`{flatten(redact(head), 100)}` cannot be an arm here: {error}") from None


def _command(line: str, pairs: list[str], defaults: Mapping[str, str], settings: Settings) -> Entrant:
    """A `command` arm. It can reach only the model or profile that its `,model=` names, if any."""
    if len(line) > _LONGEST_COMMAND:
        raise UmpireError(f"its line is over {_LONGEST_COMMAND} characters. Put it in a script, or under [arms].")
    own = {"harness": COMMAND, "arm": f"{COMMAND}:{line}", **_pinned(COMMAND, line, settings)}
    models = [pair.removeprefix("model=") for pair in pairs if pair.startswith("model=")]
    options = dict(_option(pair) for pair in pairs if not pair.startswith("model="))
    if models:
        return _entrant(COMMAND, models[-1], {**defaults, **options}, settings).model_copy(update=own)
    if options:
        raise UmpireError("it has options for a model, and no model. Add `,model=PROVIDER:MODEL`.")
    return Entrant(**own)


def _option(pair: str) -> tuple[str, Any]:
    key, _, value = pair.partition("=")
    key = key.strip().replace("-", "_")
    if key not in OPTIONS:
        raise UmpireError(f"it has an unknown option. {suggestion(key, OPTIONS)}")
    return key, float(value) if key in _PRICES and re.fullmatch(r"\d+\.?\d*|\.\d+", value) else value


def _entrant(harness: str, rest: str, given: dict[str, Any], settings: Settings) -> Entrant:
    for key, value in given.items():
        ENDPOINT[key].check(key, value)
    profile = rest if rest in settings["profiles"] else ""
    stored = dict(settings["profiles"][profile]) if profile else {}
    provider, model = _split(harness, stored.get("model", rest))
    if not profile and settings["agent.model"].partition(":")[0] == provider:
        stored = _agent_settings(settings, with_tuning=settings["agent.model"] == rest)
    values = stored | given
    preset = PROVIDERS.get(provider)
    if values.get("reasoning") and harness not in TAKES_EFFORT:
        raise UmpireError(f"{harness} takes no reasoning effort. Leave it out.")
    url = _address(values.get("base_url"), provider, preset)
    spelt = _spelling(harness, provider, model)
    is_commanded = stored.get("api_key_cmd") and "api_key_env" not in given
    usual_key = preset.key_variable if preset else f"{provider.upper().replace('-', '_')}_API_KEY"
    key_table = f"profiles.{profile}" if profile else "agent"
    is_hosted = preset and url == preset.base_url and provider != "ollama"
    return Entrant(
        harness=harness,
        arm=f"{harness}:{profile if profile and harness == BUILT_IN else spelt}",
        provider=provider,
        model=model,
        reasoning=values.get("reasoning") or None,
        wire=_wire(harness, provider),
        base_url=url,
        api_key_env=values.get("api_key_env") or usual_key,
        key_setting=key_table if is_commanded else "",
        needs_key=bool(values.get("api_key_env") or is_hosted),
        tuning={key: values[key] for key in _TUNING if key in values},
        retry={key: settings[f"retry.{key}"] for key in ("times", "first_wait_s", "max_wait_s")},
        **(_pinned(harness, spelt, settings) if harness in REGISTRY else {}),
    )


def _agent_settings(settings: Settings, *, with_tuning: bool) -> dict[str, Any]:
    """What `[agent]` says of its provider. Its prices and limits hold only for its own model."""
    keys = ["base_url", "api_key_env", "api_key_cmd"]
    if with_tuning:
        keys += _TUNING
    return {key: settings.values[f"agent.{key}"] for key in keys if f"agent.{key}" in settings.values}


def _spelling(harness: str, provider: str, model: str) -> str:
    """How that harness names the model."""
    if harness == BUILT_IN:
        return f"{provider}:{model}"
    return f"{provider}/{model}" if harness in _SLASHED else model


def _split(harness: str, text: str) -> tuple[str, str]:
    provider, *rest = re.split("[:/]" if harness in _SLASHED else ":", text, maxsplit=1)
    model = "".join(rest)
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,40}", provider) or not model:
        raise UmpireError(f"every arm must name its provider. Write {harness}:PROVIDER:MODEL, or {harness}:PROFILE.")
    if model in (DEFAULT, "latest") or not re.fullmatch(r"\w[\w.:/@+\[\]-]{0,150}", model):
        raise UmpireError("it names no exact model. Give the provider's id for one.")
    return "google" if provider == "gemini" else provider, model


def _address(given: str | None, provider: str, preset: Preset | None) -> str:
    url = given
    if not url and preset:
        url = os.environ.get(preset.url_variable) or preset.base_url
    if not url:
        raise UmpireError(
            f"Umpire has no address for `{provider}`. Add `,base_url=URL`. {suggestion(provider, PROVIDERS)}"
        )
    if "@" in url or "?" in url:
        raise UmpireError("its base URL has a login or a query, and would be stored. Put the key in a variable.")
    ENDPOINT["base_url"].check("base_url", url)
    return urlsplit(url)._replace(fragment="").geturl().rstrip("/")


def _wire(harness: str, provider: str) -> Wire:
    if found := next((wire for wire in _SERVES.get(provider, _ANY) if wire in SPEAKS[harness]), None):
        return found
    fitting = [name for name, wires in _SERVES.items() if set(wires) & set(SPEAKS[harness])]
    raise UmpireError(
        f"{harness} does not speak {provider}'s API. Use {', '.join(fitting)}, or a gateway's name and URL."
    )


def _pinned(harness: str, model: str, settings: Settings) -> dict[str, Any]:
    """The fields of an entrant that pin its program. They leave out its `pass_env`, and any secret in its `env`."""
    arm = arm_named(f"{harness}:{model}", settings)
    if any(redact(word) != word for word in (*arm.command, *arm.args)):
        raise UmpireError(f"its settings under [arms.{harness}] hold a secret, which would be stored. Take it out.")
    try:
        if arm.command and os.path.basename(arm.command[0]) in _FETCHERS:
            raise UmpireError(f"`{arm.command[0]}` fetches a program as it starts, and that cannot be pinned")
        program = find_program(arm.command or [setup_for(harness, None).program])
    except UmpireError as error:
        raise UmpireError(f"{error}. Install it, or name its file as `command` under [arms.{harness}].") from None
    env = {name: value for name, value in arm.env.items() if not holds_a_secret(name, value)}
    return {
        "command": program.command,
        "args": arm.args,
        "env": env,
        "pins": program.pins(),
        "version": program.version(),
    }
