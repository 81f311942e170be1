"""The real Claude Code, headless, in the rig."""

from tests.support import rig
from tests.support.model import Call
from tests.support.programs import pinned

ARM = "claude-code:claude-sonnet-4-5"
SETTINGS = {}
ENVIRONMENT = {
    "ANTHROPIC_BASE_URL": rig.MODEL_URL,
    "ANTHROPIC_API_KEY": rig.DUMMY_KEY,
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}


def program():
    return pinned("claude")


def arm_table():
    return {"command": [program()]}


def command(prompt, *options):
    return [
        *(program(), "-p", prompt, "--model", "claude-sonnet-4-5", "--output-format", "stream-json", "--verbose"),
        *("--permission-mode", "acceptEdits", "--allowedTools", "Bash", *options),
    ]


def run(cwd, steps, *, prompt=rig.PROMPT, options=(), env=None, **rig_options):
    return rig.run(command(prompt, *options), cwd=cwd, steps=steps, env=ENVIRONMENT | (env or {}), **rig_options)


def read(path):
    """Claude Code edits only a file that it has read."""
    return Call("Read", {"file_path": str(path)})


def edit(path, old, new):
    return Call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})


def write(path, content):
    return Call("Write", {"file_path": str(path), "content": content})


def bash(script, **arguments):
    return Call("Bash", {"command": script, **arguments})


def monitor(script):
    return Call("Monitor", {"command": script, "description": "Watch it", "timeout_ms": 20000})


def subagent(prompt, **arguments):
    """Put a route's marker in the prompt."""
    return Call("Agent", {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose", **arguments})
