"""Steps and answers to build workflows from."""

import shlex

from tests.support.shop import BUG, CHECK


def shell(name, run, **keys):
    return {"name": name, "type": "shell", "run": run, **keys}


def query(name="ask", **keys):
    return {"name": name, "type": "query", "role": "helper", "prompt": "Fix it.", **keys}


def apply(source="steps.ask", **keys):
    return {"name": "fix", "type": "apply", "source": source, "verify": CHECK, **keys}


def role(*scripts, execution="first", **keys):
    return {"helper": {"arms": [each.arm for each in scripts], "execution": execution, **keys}}


def says(text):
    return f"printf %s {shlex.quote(text)}"


def diff(expression):
    hunk = f"@@ -1,2 +1,2 @@\n def add(a, b):\n-    return {BUG}\n+    return {expression}"
    return f"Here is the fix:\n\n```diff\n--- a/calc.py\n+++ b/calc.py\n{hunk}\n```\n\n- It is small."
