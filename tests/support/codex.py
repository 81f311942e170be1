"""The real Codex CLI, headless, in the rig."""

import re

from tests.support import rig
from tests.support.files import envelope
from tests.support.model import Call
from tests.support.programs import pinned

ARM = "codex:gpt-5.5"
CODE_MODE = "gpt-6.2-sol"  # calls its tools from JavaScript
SETTINGS = {
    ".codex/config.toml": f"""\
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{rig.MODEL_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
}
ENVIRONMENT = {"SCRIPTED_KEY": rig.DUMMY_KEY}


def arm_table():
    return {"command": [pinned("codex")], "args": ["-s", "danger-full-access"]}


def run(cwd, steps, *, model="gpt-5.5", options=(), **rig_options):
    """The rig is its sandbox: its own may not start inside one."""
    argv = [pinned("codex"), "exec", "-m", model, "--json", "-s", "danger-full-access", *options, rig.PROMPT]
    return rig.run(argv, cwd=cwd, steps=steps, env=ENVIRONMENT, settings=SETTINGS, **rig_options)


def edit(path, old, new):
    return Call("apply_patch", envelope(path, old, new))


def bash(script, **arguments):
    return Call("exec_command", {"cmd": script, "login": False, **arguments})


def poll(request):
    """Waits for the command that is still running."""
    process = re.findall(r"session ID (\d+)", request.text)[-1]
    return Call("write_stdin", {"session_id": int(process), "chars": "", "yield_time_ms": 20000})
