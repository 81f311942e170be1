"""Starts Claude Code headless, with the guard's hooks in a settings file of its own."""

from __future__ import annotations

import json

from umpire.harnesses.claude_code.install import ClaudeCode
from umpire.harnesses.claude_code.result import ClaudeCodeReader
from umpire.harnesses.node import Node
from umpire.harnesses.running.credentials import keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode, take_option

_OWN_CREDENTIALS = {
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
    "CLAUDE_CODE_CLIENT_KEY",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
}
# Each variable that sends Claude Code to a cloud, with the providers whose credentials it then needs.
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ["amazon-bedrock"],
    "CLAUDE_CODE_USE_MANTLE": ["amazon-bedrock"],
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ["amazon-bedrock", "anthropic-aws"],
    "CLAUDE_CODE_USE_VERTEX": ["google-vertex"],
    "CLAUDE_CODE_USE_FOUNDRY": ["azure", "anthropic-foundry"],
}


class ClaudeCodeLaunch(Launch):
    reads_with = ClaudeCodeReader

    def credentials(self) -> set[str]:
        env = self.env | Node.load(self.user_folder / "settings.json")["env"].table
        providers = ["anthropic"]
        for switch, cloud_providers in _CLOUDS.items():
            if str(env.get(switch, "")).lower() not in ("", "0", "false"):
                providers += cloud_providers
        return keys_of(*providers) | _OWN_CREDENTIALS

    def plan(self) -> Plan:
        """Claude Code does not let root skip all permission checks, so edits and commands are allowed by name."""
        given, args = take_option(self.arm.args, "--settings")
        mode = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        if self.job.read_only:
            loosening = "--permission-mode", "--allowedTools", "--allowed-tools"
            args = take_option(args, *loosening, flags=["--dangerously-skip-permissions"]).rest
            mode = ["--permission-mode", "plan"]
        file = self.scratch / "settings.json"
        argv = [*self._program(), "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        argv += [*self._model(), *mode, "--settings", str(file)]
        if self.job.max_cost is not None:
            argv += ["--max-budget-usd", str(self.job.max_cost)]
        env = self._environment({"CLAUDE_CODE_MAX_RETRIES": "0"})
        settings = self._with_hooks(given[-1] if given else "{}")
        return Plan([*argv, *args], env, self._message(), {file: json.dumps(settings)})

    def _with_hooks(self, given: str) -> dict[str, object]:
        """Claude Code reads only the last `--settings`, so the arm's own settings go into the same file."""
        theirs = Node.parse(given) or Node.load(self.cwd / given)
        hooks = dict(theirs["hooks"].table)
        for event, our_groups in ClaudeCode(None).hooks().items():
            their_groups = [group.value for group in theirs["hooks"][event]]
            hooks[event] = [*their_groups, *our_groups]
        return theirs.table | {"hooks": hooks}

    def _message(self) -> bytes:
        """`client_composed` keeps Claude Code from attaching the files that `@` names."""
        content = encode(self._prompt()).decode()
        message: dict[str, object] = {"type": "user", "message": {"role": "user", "content": content}}
        if "@" in content:
            message["client_composed"] = True
        return encode(json.dumps(message) + "\n")


LAUNCH = ClaudeCodeLaunch
