"""Steps and answers to build workflows from."""

import json
import shlex

import tomlkit

from tests.support.arms import Script
from tests.support.command_line import umpire
from tests.support.shop import BUG, CHECK


class Flow:
    """Writes a workflow outside the project, runs it, and gives its JSON with the steps by name."""

    def __init__(self, root, path, env=None):
        self.root, self.path, self._env = root, path, env

    def __call__(self, *steps, args=(), code=0, given="", **top):
        self.write(*steps, **top)
        done = self.umpire("flow", "run", self.path, *args, "--json", code=code, given=given)
        fields = json.loads(done.stdout or "{}")
        return fields | {"steps": {step["name"]: step for step in fields.get("steps", ())}, "stderr": done.stderr}

    def write(self, *steps, **top):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(tomlkit.dumps({"name": "test", **top, "steps": list(steps)}))

    def umpire(self, *words, **keys):
        return umpire(*words, cwd=self.root, env=self._env, **keys)


def shell(name, run, **keys):
    return {"name": name, "type": "shell", "run": run, **keys}


def query(name="ask", **keys):
    return {"name": name, "type": "query", "role": "helper", "prompt": "Fix it.", **keys}


def apply(source="steps.ask", **keys):
    return {"name": "fix", "type": "apply", "source": source, "verify": CHECK, **keys}


def store(prompt, name="keep", **keys):
    return {"name": name, "type": "store", "prompt": prompt, **keys}


def question(name, **keys):
    return {"name": name, "type": "input", "prompt": "Well?", **keys}


def role(*scripts, execution="first", **keys):
    return {"helper": {"arms": [each.arm for each in scripts], "execution": execution, **keys}}


def says(text):
    return f"printf %s {shlex.quote(text)}"


def in_turn(*answers, name="arm"):
    return Script(name, *(f'if [ "$TURN" = {at} ]; then {says(text)}; fi' for at, text in enumerate(answers, 1)))


def diff(expression):
    hunk = f"@@ -1,2 +1,2 @@\n def add(a, b):\n-    return {BUG}\n+    return {expression}"
    return f"Here is the fix:\n\n```diff\n--- a/calc.py\n+++ b/calc.py\n{hunk}\n```\n\n- It is small."
