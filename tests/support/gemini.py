"""The real Gemini CLI, headless, in the rig."""

import json

from tests.support import rig
from tests.support.model import Call
from tests.support.programs import pinned

ARM = "gemini:scripted"
SETTINGS = {
    ".gemini/settings.json": json.dumps(
        {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "maxAttempts": 1},
        }
    )
}
ENVIRONMENT = {
    "GEMINI_API_KEY": rig.DUMMY_KEY,
    "GOOGLE_GEMINI_BASE_URL": rig.MODEL_URL,
    "GEMINI_CLI_NO_RELAUNCH": "true",
}


def arm_table():
    return {"command": [pinned("gemini-node"), pinned("gemini")]}


def run(cwd, steps, *, options=(), **rig_options):
    argv = [pinned("gemini-node"), pinned("gemini"), "-p", rig.PROMPT, "-m", "scripted", "--approval-mode", "yolo"]
    return rig.run([*argv, *options], cwd=cwd, steps=steps, env=ENVIRONMENT, settings=SETTINGS, **rig_options)


def edit(path, old, new):
    return Call("replace", {"file_path": path.name, "instruction": "Fix it", "old_string": old, "new_string": new})


def write(path, content):
    return Call("write_file", {"file_path": path.name, "content": content})


def bash(script, **arguments):
    return Call("run_shell_command", {"command": script, **arguments})
