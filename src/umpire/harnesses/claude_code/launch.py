"""Starts Claude Code headless, with the guard's hooks in a settings file of its own."""

from __future__ import annotations

import json

from umpire.harnesses.claude_code.install import ClaudeCode
from umpire.harnesses.claude_code.result import ClaudeCodeReader
from umpire.harnesses.node import Node
from umpire.harnesses.running.credentials import keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode, take_option

_OWN = (
    "CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_OAUTH_REFRESH_TOKEN CLAUDE_CODE_CLIENT_KEY CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"
)
# The variables that send it to a cloud: the provider of each, and that cloud's key for Anthropic's models.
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
        used = (each for name, each in _CLOUDS.items() if str(env.get(name, "")).lower() not in ("", "0", "false"))
        return keys_of("anthropic", *(provider for each in used for provider in each)) | set(_OWN.split())

    def plan(self) -> Plan:
        """Its mode that skips every check is refused to root, so edits and commands are allowed by name."""
        given, args = take_option(self.arm.args, "--settings")
        mode = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        if self.job.read_only:
            loosening = "--permission-mode", "--allowedTools", "--allowed-tools"
            args = take_option(args, *loosening, flags=["--dangerously-skip-permissions"])[1]
            mode = ["--permission-mode", "plan"]
        file = self.scratch / "settings.json"
        argv = [
            *(*self._program(), "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *(*self._model(), *mode, "--settings", str(file)),
            *(() if self.job.max_cost is None else ("--max-budget-usd", str(self.job.max_cost))),
            *args,
        ]
        env = self._environment({"CLAUDE_CODE_MAX_RETRIES": "0"})
        return Plan(argv, env, self._message(), {file: json.dumps(self._with_hooks(given[-1] if given else "{}"))})

    def _with_hooks(self, given: str) -> dict[str, object]:
        """It reads only the last `--settings`, so the arm's own go into the same file."""
        theirs = Node.parse(given) or Node.load(self.cwd / given)
        ours = {
            event: [*(each.value for each in theirs["hooks"][event]), *groups]
            for event, groups in ClaudeCode(None).hooks().items()
        }
        return theirs.table | {"hooks": theirs["hooks"].table | ours}

    def _message(self) -> bytes:
        """`client_composed` keeps it from attaching the files that `@` names."""
        content = encode(self._prompt()).decode()
        message = {"type": "user", "message": {"role": "user", "content": content}}
        return encode(json.dumps(message | ({"client_composed": True} if "@" in content else {})) + "\n")


LAUNCH = ClaudeCodeLaunch
