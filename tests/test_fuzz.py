"""Damages good input for each parser that we wrote. It must give a result or its own error, and never crash.

The suite tries a few hundred inputs on each. `UMPIRE_FUZZ_ROUNDS=20000 pytest tests/test_fuzz.py` goes further.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from tests.flow.steps import diff
from tests.support.releases import runs
from tests.support.shop import BUG, code
from umpire import shell
from umpire.arena import log, week
from umpire.arena.arena import TEMPLATE, Arena
from umpire.arena.season import Season
from umpire.bench.scenario import SHIPPED, Scenario
from umpire.changes.commands.shell_writes import predict
from umpire.changes.patches import PatchError
from umpire.changes.patches.answers import edits_in
from umpire.checks.judge import judge
from umpire.evidence import importing
from umpire.failures.envelope import Envelope
from umpire.failures.provider_errors import classify
from umpire.flow import plan, templates
from umpire.flow.setup.catalog import locate
from umpire.sandbox import trees
from umpire.settings import loading as settings
from umpire.system.documents import jsonc
from umpire.system.documents.manifests import Manifest
from umpire.system.errors import UmpireError

ROUNDS = int(os.environ.get("UMPIRE_FUZZ_ROUNDS", "250"))
HERE = Path(__file__).parent
TOKEN = re.compile(r'"[^"\n]*"|\w+|\s+|.', re.DOTALL)
VALUES = [
    *"null true -1 0 1e999 nan 1.5 [] {} [[]] [1] 1979-05-27".split(),
    '""',
    '"é\\u0000"',
    '"../x"',
    "9" * 30,
    '{"a":1}',
]
NOISE = [*"\"'`\\$(){}[]<>|&;#=,:.-+@%*\n\r\t\0", "\ufeff", "{{", "}}", "{%", "<<", "\udcff", "😀"]
FILES = {"calc.py": code(BUG)}
SCRIPT = "cd a && X=1 uv run pytest -k 'a b' t.py 2>&1 | tail -5; sed -i -E 's/(a) - b/\\1 * b/g;2d' calc.py"
SCRIPT += "\ncat > x <<'E'\n$(y)\nE"
OUTPUT = (
    "E   assert 1 == 2\n\nt.py:3: AssertionError\nFAILED t.py::test_a - assert 1 == 2\n1 failed, 2 passed in 0.1s\n"
)
SETTINGS = 'mode = "warn"\nroute.arms = ["a"]\n[arms.codex]\nenv = { A = "1" }\n'
SETTINGS += '[profiles.p]\nmodel = "chat:m"\n[retry]\ntimes = 2\n'
THEIRS = [
    {"kind": "territory_registered", "territory": "t", "agent": "a"},
    {"kind": "milestone_passed", "territory": "t", "milestone": "m", "points": 5},
    {"kind": "usage_charged", "agent": "a", "input_tokens": 1, "cost_microusd": 2},
    {"kind": "durable_deployment_completed", "territory": "t"},
    {"kind": "agent_finished", "agent": "a", "source": "player", "success": False, "detail": "exited with status 1"},
]


def damaged(text, random):
    tokens = TOKEN.findall(text)
    for _ in range(random.choice([1, 1, 2, 5])):
        at, other = random.randrange(len(tokens)), random.choice(tokens)
        tokens[at] = random.choice(["", other, tokens[at] * 2, random.choice(NOISE), *random.choices(VALUES, k=4)])
    return "".join(tokens[: None if random.random() < 0.95 else at])


def read_commands(text, _):
    commands = shell.parse(text, "/p")
    predict(commands, lambda path: FILES.get(os.path.basename(path)))
    judge(commands, 1, OUTPUT, root="/p", named=[])


def read_answer(text, _):
    with suppress(PatchError):
        edits_in(text, FILES.get)


def read_jsonc(text, _):
    with suppress(ValueError):
        jsonc.loads(text)


# For each: the file that it is saved as, a folder that it belongs in, good input, and the reader.
TARGETS = {
    "commands": ("", None, SCRIPT, read_commands),
    "output": ("", None, OUTPUT, lambda text, _: judge(shell.parse("pytest", "/p"), 1, text, root="/p", named=[])),
    "answer": (
        "",
        None,
        diff("a") + '\ncalc.py\n<<<<<<< SEARCH\nname\n\n=======\nx\n>>>>>>> REPLACE\n[{"path": "a"}]',
        read_answer,
    ),
    "jsonc": ("", None, '{"a": [1, /* b */ {"c": null},], // d\n"e": "\\""}', read_jsonc),
    "reply": (
        "",
        None,
        json.dumps({"error": {"code": 429, "message": "try again in 2s", "retryDelay": "3s"}}),
        lambda text, _: classify(429, {"Retry-After": text[:9]}, text, now=0),
    ),
    "envelope": ("", None, json.dumps(Envelope("a", "b").fields()), lambda text, _: Envelope.read(text)),
    "template": (
        "",
        None,
        "{% for x in args.a | lines %}echo '{{ x }}' \"$({{ x | json }})\" <<E\n{{ x }}\nE\n{% endfor %}",
        lambda text, _: templates.render_command(text, {"args": {"a": "1\n'"}}),
    ),
    "settings": ("umpire.toml", None, SETTINGS, lambda _, path: settings.read_file(str(path), [])),
    "workflow": ("w.toml", None, locate("fix").read_text(), lambda _, path: plan.Plan(path)),
    "scenario": ("scenario.toml", SHIPPED / "code-renewal-dates", None, lambda _, path: Scenario(path.parent)),
    "arena": ("arena.toml", TEMPLATE, None, lambda _, path: Arena(path.parent)),
    "season": (
        "s.toml",
        None,
        (TEMPLATE.parent / "demo.toml").read_text(),
        lambda _, path: Manifest(path).parse(Season),
    ),
    "draw": ("draw.json", HERE / "formats/week-v1", None, lambda _, path: week.read_draw(path.parent)),
    "week": ("week.json", HERE / "formats/week-v1", None, lambda _, path: week.read_week(path.parent)),
    "their log": (
        "m.jsonl",
        None,
        "\n".join(json.dumps({"schema_version": 1, "sequence": 0, "elapsed_ms": 1} | each) for each in THEIRS),
        lambda _, path: log.read(path),
    ),
    "release": (
        "r.json",
        None,
        json.dumps(
            {
                "schema_version": 1,
                "version": "1",
                "totals": {"passed": 1},
                "corrections": [{"run_id": "a"}],
                "runs": runs("p"),
            }
        ),
        lambda _, path: importing._read(path),
    ),
}


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_read_or_refused(tmp_path, target):
    name, folder, good, read = TARGETS[target]
    if folder:
        trees.copy(folder, tmp_path)
    good, random = good or (tmp_path / name).read_text(), Random(target)
    for number, text in enumerate([good, *(damaged(good, random) for _ in range(ROUNDS))]):
        if name:
            (tmp_path / name).write_text(text, errors="surrogateescape")
        try:
            read(text, tmp_path / name)
        except UmpireError as error:
            assert number and str(error)
        except Exception as error:
            error.add_note(f"The input was {text!r}")
            raise
