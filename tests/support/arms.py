"""`command` arms made of shell scripts, in a Shop."""

import json
import os
import shlex
from pathlib import Path

from tests.support.files import write_tree
from tests.support.shop import code
from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind

QUICK = "[retry]\nfirst_wait_s = 0.01\n"


def configure(text):
    write_tree(os.environ["HOME"], {".config/umpire/config.toml": text})


def writes(expression):
    return f"printf %s {shlex.quote(code(expression))} > calc.py"


def reports(kind=None, *, result=None, wait=None, cost=None, is_estimate=False):
    failure = kind and Failure(Kind(kind), "as scripted", retry_after_s=wait)
    usage = Usage(cost_usd=cost, cost_is_estimate=is_estimate)
    return f"echo {shlex.quote(json.dumps(Envelope('x', result, failure, usage=usage).fields()))}"


class Script:
    """It keeps each prompt that it is given. `$TURN` counts its starts, from 1."""

    def __init__(self, name, *lines):
        self.folder = Path(os.environ["HOME"], name)
        place = shlex.quote(str(self.folder))
        head = f'TURN=$(ls {place} | wc -l)\ncp "$UMPIRE_PROMPT_FILE" {place}/"prompt-$TURN"'
        write_tree(self.folder, {"script": "\n".join([head, *lines]) + "\n"})
        self.arm = f"command:sh {place}/script"

    @property
    def prompts(self):
        return [path.read_text() for path in sorted(self.folder.glob("prompt-*"))]
