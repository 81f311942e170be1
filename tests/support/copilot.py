"""The real Copilot CLI, headless, in the rig."""

from tests.support import rig
from tests.support.files import envelope
from tests.support.model import Call
from tests.support.programs import TOOLS, pinned

ARM = "copilot:scripted"
PATCH_MODE = "gpt-5.4"  # has `apply_patch` in place of the other edit tools
SETTINGS = {}
ENVIRONMENT = {
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_PROVIDER_BASE_URL": f"{rig.MODEL_URL}/v1",
    "COPILOT_PROVIDER_API_KEY": rig.DUMMY_KEY,
    "XDG_CACHE_HOME": str(TOOLS / "cache"),  # where it unpacks 235 MB of itself
}


def arm_table():
    return {"command": [pinned("copilot")]}


def run(cwd, steps, *, prompt=rig.PROMPT, model="scripted", options=(), **rig_options):
    argv = [pinned("copilot"), "-p", prompt, "--model", model, "--allow-all-tools", "--no-ask-user", *options]
    return rig.run(argv, cwd=cwd, steps=steps, env=ENVIRONMENT, **rig_options)


def edit(path, old, new):
    return Call("edit", {"path": str(path), "old_str": old, "new_str": new})


def write(path, content):
    return Call("create", {"path": str(path), "file_text": content})


def patch(path, old, new):
    return Call("apply_patch", envelope(path, old, new))


def bash(script, **arguments):
    return Call("bash", {"command": script, "description": "Run it", **arguments})


def subagent(prompt):
    return Call("task", {"agent_type": "general-purpose", "name": "helper", "description": "Help", "prompt": prompt})
