"""Starts gptme headless. A plugin can only be named in its settings, so the guard comes as a file of `--tools`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path

from umpire.harnesses import user_folder
from umpire.harnesses.gptme.install import Gptme
from umpire.harnesses.gptme.result import GptmeReader
from umpire.harnesses.node import Node
from umpire.harnesses.running.credentials import COMMON_PROVIDERS, keys_of
from umpire.harnesses.running.launch import Launch, Plan, take_option
from umpire.harnesses.running.result import Reader
from umpire.settings.loading import Settings


class GptmeLaunch(Launch):
    reads_with = GptmeReader

    @classmethod
    def claimed(cls, environ: Mapping[str, str], settings: Settings) -> set[str]:
        configs = _configs(Path(user_folder("gptme", environ)))
        return {provider["api_key_env"].text for config in configs for provider in config["providers"]} - {""}

    def credentials(self) -> set[str]:
        configs = _configs(self.user_folder)
        defaults = [self._variable("MODEL"), *(config["models"]["default"].text for config in configs)]
        models = [self.arm.model] if self.arm.model else [model for model in defaults if model]
        providers = [model.partition("/")[0] for model in models] or COMMON_PROVIDERS
        custom = [provider for config in configs for provider in config["providers"]]
        keys = keys_of(*providers)
        keys |= {provider["api_key_env"].text for provider in custom if provider["name"].text in providers}
        return keys | {f"GPTME_{key}" for key in keys}

    def plan(self) -> Plan:
        tool = self.scratch / "umpire_guard.py"
        given, args = take_option(self.arm.args, "-t", "--tools")
        allowed = "read" if self.job.read_only else ",".join(given) or self._variable("TOOL_ALLOWLIST")
        tools = f"{allowed.replace('read-only', 'read')},{tool}" if allowed else f"+{tool}"
        argv = [*self._program(), "-n", "--output-format", "json", "-w", str(self.cwd), *self._model(), *args]
        argv += ["--tools", tools, "Do the task above."]
        laid = {tool: _tool(), self.scratch / "task.txt": self.job.prompt}
        return Plan(argv, self._environment({"GPTME_LLM_MAX_RETRIES": "1"}), files=laid)

    def reader(self, on_progress: Callable[[str], None] = lambda line: None) -> Reader:
        """The user may have a check that gptme runs silently after `complete`, and that can send the agent back to
        work.
        """
        reader = super().reader(on_progress)
        script = self.cwd / ".gptme/verify-completion.sh"
        reader.is_busy = bool(self.env.get("GPTME_VERIFY_COMPLETION")) or script.is_file()
        return reader

    def _variable(self, name: str) -> str:
        configs = [Node.load(self.cwd / "gptme.toml"), *_configs(self.user_folder)]
        values = [self.env.get(f"GPTME_{name}"), self.env.get(name), *(config["env"][name].text for config in configs)]
        return next((value for value in values if value), "")


def _tool() -> str:
    """The file for `--tools`. Its hooks have the same names as an installed plugin's, and so replace them."""
    setup = Gptme(None)
    ending = files(__package__).joinpath("tool.py").read_text(encoding="utf-8")
    return f"{setup.plugin_files()[setup.file]}\n\n{ending}"


def _configs(folder: Path) -> list[Node]:
    return [Node.load(folder / name) for name in ("config.local.toml", "config.toml")]


LAUNCH = GptmeLaunch
