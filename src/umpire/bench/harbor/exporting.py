"""Writes a mined scenario as a Harbor task."""

import json
import re
import shutil
from pathlib import Path

import tomlkit

from umpire.agent import globs
from umpire.baseline.elsewhere import NO_INSTALLS
from umpire.bench import dependencies
from umpire.bench.check import true_tests
from umpire.bench.harbor import grade
from umpire.bench.scenario import Scenario
from umpire.checks import roll_call
from umpire.sandbox import trees
from umpire.system.errors import UmpireError

_IMAGES = {"go.mod": "golang:1-bookworm", "package.json": "node:22-bookworm"}  # by a file that marks the language
_OTHERWISE = "python:3.12-bookworm"
_INSTALLERS = {"uv": "pip install uv", "pnpm": "npm install --global pnpm"}
_TEST = """\
#!/bin/bash
mkdir -p /logs/verifier
python3 -B /tests/grade.py > /logs/verifier/reward.txt
"""


def export_task(scenario: Scenario, folder: Path, image: str | None) -> None:
    """`image` is what its Dockerfile starts from."""
    spec, tests = scenario.spec, scenario.tests
    if not (spec.origin and spec.check and tests):
        raise UmpireError(f"{scenario.name} was not mined, and only mined scenarios can become Harbor tasks.")
    shutil.rmtree(folder, ignore_errors=True)
    trees.copy(scenario.folder / "files" / spec.workdir[1:], folder / "environment/repo")
    for name, path in true_tests(scenario, spec.check).items():
        target = folder / "tests/files" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target, follow_symlinks=False)
    for module in (grade, globs, roll_call):
        shutil.copy(str(module.__file__), folder / "tests")
    solution = ["#!/bin/bash", "set -e", f"cd {spec.workdir}", scenario.oracle]
    fixed = scenario.folder / "oracle" / spec.workdir[1:]
    if fixed.is_dir():
        trees.copy(fixed, folder / "solution/files")
        solution.append("cp -a /solution/files/. .")
    judged = spec.check.model_dump(include={"command", "protect", "remove"}) | {"env": NO_INSTALLS}
    manifest = {
        "metadata": {"title": spec.title, **spec.origin.model_dump()},
        "agent": {"timeout_sec": spec.timeout_s},
        "verifier": {"timeout_sec": spec.check.timeout_s},
        "environment": {"workdir": spec.workdir, "build_timeout_sec": 1800.0},
    }
    texts = {
        "task.toml": tomlkit.dumps(manifest),
        "instruction.md": scenario.instruction + "\n",
        "environment/Dockerfile": _dockerfile(scenario, image),
        "solution/solve.sh": "\n".join(solution) + "\n",
        "tests/test.sh": _TEST,
        "tests/task.json": json.dumps(judged | {"workdir": spec.workdir, "tests": tests.turn_green + tests.stay_green}),
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
        (folder / name).chmod(0o755 if name.endswith(".sh") else 0o644)


def _dockerfile(scenario: Scenario, image: str | None) -> str:
    workdir, needs = scenario.spec.workdir, scenario.spec.dependencies
    project = scenario.folder / "files" / workdir[1:]
    usual = next((name for mark, name in _IMAGES.items() if (project / mark).exists()), _OTHERWISE)
    setup = needs.command if needs else ""
    steps = [step for program, step in _INSTALLERS.items() if not image and re.search(rf"\b{program}\b", setup)]
    steps.append(
        "git init -q -b main && git add -A && git -c user.name=dev -c user.email=dev@localhost commit -qm Import"
    )
    lines = [
        f"FROM {image or usual}",
        f"ENV PATH={':'.join(dependencies.search_path(workdir))}:$PATH",
        f"WORKDIR {workdir}",
        "COPY repo/ ./",
        *(f"RUN {json.dumps(['bash', '-ec', step])}" for step in [*steps, setup] if step),
        *(f"ENV {name}={value}" for name, value in NO_INSTALLS.items()),
    ]
    return "\n".join(lines) + "\n"
