"""The real gptme, headless, in the rig."""

import json

from tests.support import rig
from tests.support.model import Call
from tests.support.programs import pinned

ARM = "gptme:local/scripted"
SETTINGS = {}
_NAMING = "for this conversation."  # in its request for a title, which quotes the prompt
ENVIRONMENT = {
    "OPENAI_BASE_URL": f"{rig.MODEL_URL}/v1",
    "OPENAI_API_KEY": rig.DUMMY_KEY,
    "GPTME_TELEMETRY_ENABLED": "false",
    "GPTME_TIKTOKEN_TIMEOUT": "0",
    "GPTME_LLM_MAX_RETRIES": "1",
}


def arm_table():
    return {"command": [pinned("gptme")], "args": ["--tool-format", "tool"]}


def run(cwd, steps, *, markdown=False, then=(), **rig_options):
    """In markdown, calls are prose and no tools are offered, so the script goes on a route of its own."""
    argv = [pinned("gptme"), "-n", "--tool-format", "markdown" if markdown else "tool", "-m", "local/scripted"]
    routes = {_NAMING: [], rig.PROMPT: [*steps, block("complete", "")]} if markdown else None
    steps = [*steps, Call("complete", {})]
    prompts = [rig.PROMPT, *(word for prompt in then for word in ("-", prompt))]
    return rig.run([*argv, "-w", cwd, *prompts], cwd=cwd, steps=steps, routes=routes, env=ENVIRONMENT, **rig_options)


def block(heading, body):
    return f"```{heading}\n{body}\n```\n"


def markers(old, new):
    return f"<<<<<<< ORIGINAL\n{old}\n=======\n{new}\n>>>>>>> UPDATED"


def edit(path, old, new):
    return Call("patch", {"path": path.name, "patch": markers(old, new)})


def patch(path, old, new):
    return Call("patch_many", {"patches": json.dumps([edit(path, old, new).arguments])})


def write(path, content):
    return Call("save", {"path": path.name, "content": content})


def bash(script, **arguments):
    return Call("shell", {"command": script, **arguments})
