"""The real OpenCode, headless, in the rig."""

import json

from tests.support import rig
from tests.support.files import envelope
from tests.support.model import Call
from tests.support.programs import pinned

ARM = "opencode:scripted/scripted"
PATCH_MODE = "gpt-5.4"  # has `apply_patch` in place of the other edit tools
SETTINGS = {}
_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{rig.MODEL_URL}/v1", "apiKey": rig.DUMMY_KEY},
    "models": {"scripted": {}, PATCH_MODE: {}},
}
ENVIRONMENT = {
    "OPENCODE_CONFIG_CONTENT": json.dumps({"share": "disabled", "provider": {"scripted": _PROVIDER}}),
    "npm_config_offline": "true",
    **{f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")},
}


def arm_table():
    return {"command": [pinned("opencode")]}


def run(cwd, steps, *, model="scripted", options=(), **rig_options):
    argv = [pinned("opencode"), "run", "--format", "json", "-m", f"scripted/{model}", "--title", "run", *options]
    return rig.run([*argv, rig.PROMPT], cwd=cwd, steps=steps, env=ENVIRONMENT, **rig_options)


def edit(path, old, new):
    return Call("edit", {"filePath": str(path), "oldString": old, "newString": new})


def write(path, content):
    return Call("write", {"filePath": str(path), "content": content})


def patch(path, old, new):
    return Call("apply_patch", {"patchText": envelope(path, old, new)})


def bash(script, **arguments):
    return Call("bash", {"command": script, "description": "Run it", **arguments})


def subagent(prompt):
    return Call("task", {"subagent_type": "general", "description": "Help", "prompt": prompt})
