"""Finds the key of an endpoint, and keeps every key away from child processes and from what is stored."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from umpire.agent.limits import Stop
from umpire.agent.providers.endpoint import PRESETS, Endpoint
from umpire.agent.text import well_formed
from umpire.failures.kinds import Failure, Kind
from umpire.system.processes import children
from umpire.system.redact import REDACTED, redact
from umpire.system.secret_names import names_a_secret
from umpire.system.text import flatten

_WELL_KNOWN = {"ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", *(preset.key_variable for preset in PRESETS.values())}
_LONGEST_KEY = 16 * 1024
_SHORTEST_SECRET = 8  # local servers take any word for a key, and `none` must not vanish from every text
NO_KEY = "none"


def platform_shell(command: str) -> list[str]:
    platform: str = sys.platform
    return [os.environ.get("COMSPEC", "cmd.exe"), "/c", command] if platform == "win32" else ["/bin/sh", "-c", command]


class Keys:
    def __init__(self, variables: Iterable[str], command_timeout_s: float) -> None:
        """`variables` are all that the configuration names as holding a key, in use or not."""
        self._variables, self._timeout_s = _WELL_KNOWN | set(variables), command_timeout_s
        self._values: set[str] = set()
        self._redact = lru_cache(maxsize=8192)(lambda text: redact(self.without_keys(text)))
        for name in self._variables:
            self._remember(os.environ.get(name, "").strip())

    def key_for(self, endpoint: Endpoint) -> str:
        if endpoint.api_key_cmd:
            key = self._from_command(endpoint.api_key_cmd)
        else:
            key = os.environ.get(endpoint.key_variable, "").strip()
        if not key:
            if not endpoint.needs_key:
                return NO_KEY
            raise _refusal(
                f"{endpoint.key_variable} is not set. Export it, name another variable with --api-key-env, "
                "or set `api_key_cmd`."
            )
        self._remember(key)
        if not (key.isascii() and key.isprintable()):
            source = "The output of `api_key_cmd`" if endpoint.api_key_cmd else endpoint.key_variable
            raise _refusal(f"{source} must be the key alone, on one line of ASCII.")
        return key

    def child_environment(self) -> dict[str, str]:
        """The environment without the variables that hold a key, or a copy of one."""
        return {
            name: value
            for name, value in os.environ.items()
            if name not in self._variables and value.strip().removeprefix("Bearer ") not in self._values
        }

    def without_keys(self, text: str) -> str:
        for key in sorted(self._values, key=len, reverse=True):
            text = text.replace(key, REDACTED)
        return well_formed(text)

    def scrub(self, value: Any) -> Any:
        """Text, or JSON, without the keys and without whatever else looks like a secret."""
        if isinstance(value, dict):
            return {self._redact(name): self._field(name, inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.scrub, value))
        return self._redact(value) if isinstance(value, str) else value

    def _field(self, name: str, value: Any) -> Any:
        """Only its name tells that `{"password": "hunter22"}` is a secret."""
        return REDACTED if isinstance(value, str) and names_a_secret(name) else self.scrub(value)

    def _remember(self, key: str) -> None:
        if len(key) >= _SHORTEST_SECRET and key not in self._values:
            self._values.add(key)
            self._redact.cache_clear()

    def _from_command(self, command: str) -> str:
        try:
            ended = children.run(platform_shell(command), timeout=self._timeout_s, keep=_LONGEST_KEY // 2)
        except OSError as error:
            raise _refusal(f"`api_key_cmd` could not start: {error.strerror}.") from None
        if ended.cause == "timeout":
            raise _refusal(f"`api_key_cmd` gave no key in {self._timeout_s:g} s. Raise `agent.key_timeout_s`.")
        key = ended.stdout.strip()
        self._remember(key)
        if ended.exit_code:
            raise _refusal(f"`api_key_cmd` exited {ended.exit_code}. {flatten(self.scrub(ended.stderr), 200)}")
        if not key or len(ended.stdout) > _LONGEST_KEY:
            raise _refusal(f"`api_key_cmd` printed {'more than a key' if key else 'nothing'}. Make it print the key.")
        return key


def _refusal(message: str) -> Stop:
    return Stop(Failure(Kind.AUTHENTICATION, message.strip()), attempts=0)
