"""The `umpire` arm: the built-in agent, in a process of its own. It holds the guard, and owns its retries."""

from __future__ import annotations

import sys
from collections.abc import Mapping

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure
from umpire.harnesses.running.command import CommandReader
from umpire.harnesses.running.credentials import keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode
from umpire.settings.loading import Settings


class BuiltInReader(CommandReader):
    def line(self, text: str) -> None:
        """Its standard output holds one envelope, and nothing else."""
        super().line(text)
        self.is_done = Envelope.read("\n".join(self._output)) is not None

    def _notice(self, text: str) -> None:
        super()._notice(text)
        self._say(text)

    def _verdict(self, exit_code: int) -> Failure:
        """It printed no envelope."""
        return self._unfinished(exit_code)


class BuiltIn(Launch):
    reads_with = BuiltInReader

    @classmethod
    def claimed(cls, environ: Mapping[str, str], settings: Settings) -> set[str]:
        names = [profile.get("api_key_env") for profile in settings["profiles"].values()]
        return {name for name in (settings["agent.api_key_env"], *names) if name}

    def credentials(self) -> set[str]:
        """`[agent]` names the key only for a model of its own provider."""
        settings = self.settings
        if profile := settings["profiles"].get(self.arm.model or settings["agent.profile"]):
            provider, named = profile["model"].partition(":")[0], profile.get("api_key_env")
        else:
            usual = (settings["agent.model"] or "").partition(":")[0]
            provider = (self.arm.model or usual).partition(":")[0]
            named = settings["agent.api_key_env"] if usual in ("", provider) else None
        if named:
            return {named}
        return keys_of(provider) if provider else keys_of("anthropic", "openai", "openrouter")

    def plan(self) -> Plan:
        argv = list(self.arm.command or (sys.executable, "-P", "-m", "umpire", "agent"))
        argv += [*self.arm.args, "-p", "-", "--output-format", "json", "--progress"]
        argv += self._model("--profile" if self.arm.model in self.settings["profiles"] else "--model")
        argv += ["--permission-mode", "plan" if self.job.read_only else "bypass"]
        if self.job.max_cost is not None:
            argv += ["--max-cost", str(self.job.max_cost)]
        return Plan(argv, self._environment(), encode(self.job.prompt))


LAUNCH = BuiltIn
