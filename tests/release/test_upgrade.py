"""The two promises to users, against the first release itself: install it, use it, upgrade, and go on working."""

import json
import re
import shlex
from pathlib import Path

from tests.release.installs import Install, source_of
from tests.support.files import write_tree
from tests.support.model import Model
from tests.support.programs import REPOSITORY
from tests.support.shop import BUG, CHECK, RIGHT, TEST, WRONG, Shop, code
from tests.support.territories import SWITCH, need_territories
from umpire.harnesses import REGISTRY

FIRST_RELEASE = "2232bf5"
SEASON = """
id = "weekly"
arenas = ["./counter"]
rules = { drain_s = 0 }
fleet = [{ id = "hare", harness = "oracle" }, { id = "sloth", harness = "nop" }]
"""
CRASHING_WORKFLOW = """
name = "crash"

[[steps]]
name = "propose"
type = "shell"
run = "cat fix.diff"

[[steps]]
name = "fix"
type = "apply"
source = "steps.propose"
verify = "kill -9 $(cat umpire.pid); sleep 5"
"""
# Each prints JSON and changes nothing, so the two versions can be compared on the same stores.
QUESTIONS = (
    "",
    "why calc.py",
    "log",
    "log --by-error",
    "stats",
    "audit",
    "config get",
    "route status",
    "evidence summary",
    "evidence log",
    "season verify week",
    "arena replay week/logs/r1h1-1.jsonl",
    "flow validate crash.toml",
)
# Advice, estimates and what depends on the time. They must still be there, but may have another value.
FREE_TO_CHANGE = re.compile(r"\.(next|remaining_s|cooling_s|chance_best|belief\..*)$")


class InstalledShop(Shop):
    """The shop, worked on with an install of Umpire in place of the checkout."""

    def __init__(self, install, root, **arguments):
        self.install = install
        super().__init__(root, **arguments)

    @property
    def env(self):
        return self.install.env | {"PYTHONDONTWRITEBYTECODE": "1"}

    def umpire(self, *arguments, given="", code=0):
        return self.install.sh(shlex.join(["umpire", *map(str, arguments)]), self.root, code, given)

    def do(self, script, code=0):
        return self.install.sh(script, self.root, code)

    def ask(self, command, code=0):
        return self.install.json(command, self.root, code)


def fields(value, path=""):
    """A JSON document as a flat table."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else map(keyed, enumerate(value))
        return {name: leaf for key, inner in items for name, leaf in fields(inner, f"{path}.{key}").items()}
    return {path: "..." if FREE_TO_CHANGE.search(path) else value}


def keyed(numbered):
    """An arm is known by its name, since the order of arms follows the estimates."""
    number, item = numbered
    return (f"[{item['arm']}]" if isinstance(item, dict) and item.get("arm") else number), item


def answers(shop):
    return fields({f"umpire {question}": shop.ask(question) for question in QUESTIONS})


def surface(shop):
    return set(json.loads(shop.install.python(Path(__file__).with_name("surface.py").read_text(), shop.root)))


def make_each_store(shop, model):
    shop.umpire("init", "--trust", *(f"--harness={name}" for name in REGISTRY))
    shop.do("umpire config set checks ./verify.sh && git add -A && git commit -qm settings")
    shop.do(
        "umpire route record a:m --grade 0.9 --cost 0.5 && umpire route record b:m --grade 0 --failure quota_exhausted"
    )
    shop.do(f"umpire agent -p 'Remember the heron.' --model chat:m --base-url {model.url}/v1")
    shop.do("umpire bench run switch --arm oracle --arm nop --attempts 1 --out matrix")
    shop.do("umpire arena new counter && umpire season draw season.toml --week 2026-W37 --out week")
    shop.do("umpire season run week")
    shop.do("umpire season draw season.toml --week 2026-W38 --out drawn-week")
    shop.fail().do("umpire export ../export.json")


def test_what_the_first_release_stored_and_promised_still_works(tmp_path):
    need_territories()
    release = source_of(FIRST_RELEASE, tmp_path / "release")
    install = Install(tmp_path).add(release)
    files = {f"switch/{name}": text for name, text in SWITCH.items()}
    ignored = "matrix\nweek\ndrawn-week\ncounter\n__pycache__\n*.pid\n"
    files |= {"season.toml": SEASON, "crash.toml": CRASHING_WORKFLOW, ".gitignore": ignored}
    shop = InstalledShop(install, tmp_path / "shop", files=files)
    with Model(["Noted.", "A heron."]) as model:
        make_each_store(shop, model)
        old_reports = reports(shop)
        old_answers, old_surface = answers(shop), surface(shop)
        crashed = crash_during_an_apply(install, tmp_path / "crashed")

        install.add(REPOSITORY)

        assert shop.do("umpire --version").stdout != "umpire 0.1.0\n"
        assert old_surface - surface(shop) == set()
        new_answers = answers(shop)
        now = {name: new_answers.get(name, "missing") for name in old_answers}
        assert [(name, value, now[name]) for name, value in old_answers.items() if now[name] != value] == []
        assert old_reports - reports(shop) == set()
        shop.do("umpire agent -p 'Which bird?' --resume")
        assert "Remember the heron." in model.requests[-1].text

    assert shop.edit(WRONG)[0], "the old hook command and launcher block the old ledger's dead end"
    assert not shop.edit(RIGHT)[0] and shop.errors() == ""
    assert shop.ask("bench run --resume matrix")["passed"] == 1
    assert shop.ask("season run drawn-week")["champion"] == "hare"
    assert shop.ask("site build --out ../site")["trials"] == 2

    teammate = InstalledShop(install, tmp_path / "teammate", clone_of=shop)
    assert teammate.ask("import ../export.json --from old")["added"] == 1
    run_the_old_examples(teammate, release)

    assert (crashed / "calc.py").read_text() == code(RIGHT)
    install.sh("umpire flow run absent.toml", crashed, code=2)
    assert (crashed / "calc.py").read_text() == code(BUG)

    assert shop.do("umpire doctor").stdout.count("Run `umpire init --harness") == len(REGISTRY)
    shop.do("umpire init --trust")
    assert {finding["status"] for finding in shop.ask("doctor")["findings"]} == {"ok"}
    shop.do("umpire uninstall")
    assert not (shop.root / ".claude/settings.json").exists()


def reports(shop):
    """The exit codes and field names of the commands whose values differ from run to run."""
    found = set()
    for command in (
        f"run task --arm command:true --check '{CHECK}' --max-attempts 1 --worktree",
        "agent -p task --model anthropic:m",
        "explain --command pytest --exit-code 1",
        "doctor",
    ):
        done = shop.do(f"umpire {command} --json", code=None)
        found.add(f"{command} exits {done.returncode}")
        found |= {command + re.sub(r"\.\d+", "", name) for name in fields(json.loads(done.stdout))}
    return found


def crash_during_an_apply(install, root):
    """Leaves a fix in the files, and the journal that takes it back."""
    fix = f"--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return {BUG}\n+    return {RIGHT}\n"
    write_tree(root, {"calc.py": code(BUG), "test_calc.py": TEST, "fix.diff": fix, "crash.toml": CRASHING_WORKFLOW})
    install.sh("git init -q; echo $$ > umpire.pid; exec umpire flow run crash.toml", root, code=-9)
    assert list(root.glob(".umpire/apply-*.json"))
    return root


def run_the_old_examples(shop, release):
    """The Python in the release's own manual, unchanged."""
    guard, router = (
        re.search(r"(?s)```python\n(.*?)```", (release / "docs" / page).read_text())[1]
        for page in ("api.md", "routing.md")
    )
    told = shop.install.python(f"{guard}\nprint(write('calc.py', {code(WRONG)!r}))", shop.root)
    assert "Umpire blocked this change" in told
    assert shop.install.python(f"{router}\nprint(router.pick() != arm)", shop.root) == "True\n"
