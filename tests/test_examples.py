"""The docs' examples. Each use of Umpire is run, in its page's order, unless `ONLY_PARSED` says why it cannot be."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib

import pytest
import typer.main

from tests.flow.steps import diff, says
from tests.support.arms import Script, configure, writes
from tests.support.files import write_tree
from tests.support.programs import REPOSITORY
from tests.support.releases import release, runs
from tests.support.shop import BIN, RIGHT
from tests.support.territories import need_territories
from umpire.arena.season import Season
from umpire.bench.scenario import Spec
from umpire.cli.app import build
from umpire.failures.envelope import Envelope
from umpire.flow.plan import Plan
from umpire.run.records import Task
from umpire.run.tasks.reading import read_tasks
from umpire.settings.loading import read_file

PAGES = {page.stem: page.read_text() for page in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md")))}
TUTORIAL = PAGES.pop("tutorial")
ONLY_PARSED = {
    "it calls a provider": r"anthropic:|ollama:|--arm codex:|season run",
    "it does not end": r"site serve",
    "it names something of the reader's": r"LOG|178a89ae|4f2a9c|fixed-branch|origin/main|npm test",
    "tests/bench runs the same trials": r"bench run (a-harbor-task )?--arm oracle",
    "tests/bench builds an image and boots it": r"bench image|--territory qemu",
    "it needs a history of commits, which tests/bench builds": r"bench (mine|report|export)",
}
OTHER_PROGRAMS = r"(claude|--arm|python3) |\s|\"\$\{UMPIRE_HOME"
EXIT_CODES = {"umpire check -- pytest -q": 1, "umpire baseline -- pytest -q": 1}


def blocks(text, *languages):
    return [body for language, body in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text) if language in languages]


def commands(text):
    typed = [line[2:] for block in blocks(text, "console") for line in block.splitlines() if line.startswith("$ ")]
    lines = [line for block in blocks(text, "sh") for line in block.splitlines()] + typed
    uncommented = [re.sub(r"(^|\s+)# .*", "", line) for line in lines]
    return [line for line in uncommented if "umpire" in line and not re.match(OTHER_PROGRAMS, line)]


def parse(words):
    command = typer.main.get_command(build(words[:1]))
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("umpire", words)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if commands(text)])
def test_the_commands(shop, page):
    arm = Script("arm", f'if [ "$UMPIRE_READ_ONLY" ]; then {says(diff(RIGHT))}; else {writes(RIGHT)}; fi')
    configure(f"[route]\narms = [{json.dumps(arm.arm)}]\n")
    files = {"fix.toml": blocks(PAGES["flow"], "toml")[0], "season.toml": blocks(PAGES["seasons"], "toml")[0]}
    write_tree(shop.root, files | {"releases/.keep": "", "night.md": "- [ ] Make add() add\n"})
    release(shop.root / "releases", "1", runs("p", "opencode-go/glm-5.3"))
    shop.umpire("arena", "new", "my-arena")
    if page == "sharing":  # an export from another clone, since one's own attempts are known already
        shop.fail().umpire("export", "theirs.json")
        shop.umpire("clear", "--yes")
        shop.umpire("import", "theirs.json", "--from", "alice")
    if page == "overrule-the-guard":
        shop.fail()
    if page in ("bench", "scenarios", "arenas", "find-the-best-agent"):
        need_territories()
    script = ["set -e"]
    for line in commands(PAGES[page]):
        if re.search("|".join(ONLY_PARSED.values()), line):
            parse(shlex.split(line)[1:])
        else:
            script.append(
                f"{line} && code=0 || code=$?; echo {shlex.quote(line)} >&2; [ $code = {EXIT_CODES.get(line, 0)} ]"
            )
    done = shop.sh("\n".join(script))
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]


def steps_of(text):
    """Each command of a page, with the output that the page shows for it."""
    for block in blocks(text, "sh", "console"):
        if not block.startswith("$ "):
            yield block, ""
            continue
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            command, _, output = step.partition("\n")
            yield command, output


def test_the_tutorial_prints_what_it_shows(home):
    shutil.copytree(REPOSITORY / "docs/examples", home / "clone/docs/examples")
    steps = list(steps_of(TUTORIAL))
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    env = {"HOME": home, "PATH": f"{BIN}:{os.defpath}"}
    printed = subprocess.check_output(["sh", "-c", script], cwd=home / "clone", env=env, stderr=subprocess.STDOUT)
    for (command, shown), output in zip(steps, printed.decode().split("\0")[:-1], strict=True):
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"


@pytest.mark.parametrize(
    "text", [block for text in PAGES.values() for block in blocks(text, "toml")], ids=lambda text: text[:20]
)
def test_a_toml_example_is_valid(tmp_path, text):
    (path := tmp_path / "example.toml").write_text(text)
    document, problems = tomllib.loads(text), []
    if "steps" in document:
        assert Plan(path).order
    elif "fleet" in document:
        assert Season.model_validate(document).fleet
    elif "task" in document:
        assert len(read_tasks(path, Task(prompt=""))) == len(document["task"])
    elif "root" in document:
        document["root"]["sha256"] = "0" * 64
        assert Spec.model_validate({"title": "An example", "check": {"command": "true"}} | document).root
    elif "variants" in document:
        assert Spec.model_validate({"title": "An example"} | document).variants
    elif "check" in document:
        assert Spec.model_validate({"title": "An example"} | document).check
    else:
        assert read_file(str(path), problems) and problems == []


def test_the_envelope_has_the_fields_shown():
    [shown] = blocks(PAGES["run"], "json")
    assert Envelope.read(shown).fields() == json.loads(shown)


def test_the_routers_example_runs():
    [example], names = blocks(PAGES["routing"], "python"), {}
    exec(example, names)
    assert [standing.cooldown is not None for standing in names["router"].standings()].count(True) == 1
