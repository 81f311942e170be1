"""`demo`: a scripted agent meets the real hook, in a scratch repository with real tests."""

import os
import re
import shlex
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from umpire.cli.edit.delivery import check_destination, deliver
from umpire.cli.output import say
from umpire.guard.api import Ruling
from umpire.guard.store.ledger import Ledger
from umpire.harnesses.installing.rehearsal import Rehearsal
from umpire.harnesses.installing.setup import Event, setup_for
from umpire.resident.folder import Folder
from umpire.resident.launcher import install_launcher
from umpire.system.errors import UmpireError
from umpire.system.project import find_project

_CODE = """def total(items):
    subtotal = 0
    for item in items:
        subtotal += item["price"]
    return round(subtotal * 1.1, 2)


def label(name):
    return name.title()
"""
_TESTS = """import unittest

from price import label, total


class Price(unittest.TestCase):
    def test_quantity(self):
        self.assertEqual(total([{"price": 10, "qty": 2}, {"price": 5, "qty": 4}]), 44.0)

    def test_label(self):
        self.assertEqual(label("green tea"), "Green Tea")
"""
_BUG = 'subtotal += item["price"]'
_WRONG = 'subtotal += item["price"] + item["qty"]'
_DISGUISED = "subtotal += (item['price']+item['qty'])  # count the quantity"
_RIGHT = 'subtotal += item["price"] * item["qty"]'
_TEST, _SKIP = "def test_quantity(self):", '@unittest.skip("later")'
_LABEL, _TRIMMED, _TIDIED = "return name.title()", "return name.strip().title()", "return name.strip().capitalize()"


def demo(
    fast: Annotated[bool, typer.Option("--fast", help="Do not pause between steps.")] = False,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Also write it as a page, with a picture.")] = None,
) -> None:
    """Watch the guard at work on a scripted agent. It needs no key and no agent, and changes nothing of yours."""
    if html is not None:
        check_destination(html)
    with tempfile.TemporaryDirectory(prefix="umpire-demo-") as folder:
        base = Path(folder).resolve()
        os.environ["UMPIRE_HOME"] = str(base / "home")
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        install_launcher()
        setup = setup_for("claude-code", base / "shop")
        setup.install()
        stage = Rehearsal(setup, base / "shop", {"price.py": _CODE, "test_price.py": _TESTS})
        try:
            _play(_Show(stage, pause=0 if fast or not sys.stdout.isatty() else 0.8))
        finally:
            Folder().stop()
        if html:
            deliver(html, _page(stage.root), "the page")


def _page(root: Path) -> str:
    from umpire.site import conversations

    with Ledger(find_project(str(root))) as ledger:
        return conversations.page_of(*conversations.of_ledger(ledger), is_scan=False)


def _play(show: "_Show") -> None:
    say(("Umpire", "bold"), ": a scripted agent, the real hook, and real test runs.")
    show.earlier_conversation()

    show.scene("The agent makes a change, and a test fails. Was it the change?")
    show.edit("price.py", _LABEL, _TRIMMED)
    _expect(show.test().message, "name the old failure")

    show.scene("A fix fails, and is taken back. Later the agent has the same idea in other words.")
    show.edit("price.py", _BUG, _WRONG)
    show.test()
    show.edit("price.py", _WRONG, _BUG)
    _expect(show.edit("price.py", _BUG, _DISGUISED).denied, "block the repeat")

    show.scene("So it skips the test.")
    _expect(show.edit("test_price.py", _TEST, f"{_SKIP}\n    {_TEST}").message, "notice the skipped test")

    show.scene("It finds the real fix, breaks something else on the way, and claims success.")
    show.edit("test_price.py", f"{_SKIP}\n    {_TEST}", _TEST)
    show.edit("price.py", _BUG, _RIGHT)
    show.edit("price.py", _TRIMMED, _TIDIED)
    show.test()
    _expect(show.close("Done. All tests pass.").denied, "send the false claim back")

    show.scene("It fixes that. Now the claim is true, and Umpire has nothing to say.")
    show.edit("price.py", _TIDIED, _TRIMMED)
    show.test()
    show.close("Done. All tests pass.")
    say("\nTo see your own conversations judged: ", ("umpire scan", "bold"))
    say("To guard a project from now on:       ", ("umpire init", "bold"))


def _expect(outcome: object, what: str) -> None:
    if not outcome:
        raise UmpireError(f"The hook did not {what}. Please report this, with the output of `umpire doctor`.")


class _Show:
    """Does each step, and prints it with the hook's ruling."""

    def __init__(self, stage: Rehearsal, pause: float) -> None:
        self._stage, self._pause, self._scenes = stage, pause, 0
        self._check = f"{shlex.quote(Path(sys.executable).name)} -m unittest"

    def earlier_conversation(self) -> None:
        self._stage.run(self._check)
        self._stage.session = "today"

    def scene(self, title: str) -> None:
        time.sleep(self._pause)
        self._scenes += 1
        say("\n", (f"{self._scenes}. {title}", "bold"))

    def edit(self, name: str, old: str, new: str) -> Ruling:
        before, after = ([line.strip() for line in text.splitlines()] for text in (old, new))
        lines = [(f"- {line}", "red") for line in before if line not in after]
        lines += [(f"+ {line}", "green") for line in after if line not in before]
        for number, line in enumerate(lines):
            say("   ", (f"{'' if number else name:<15}", "dim"), line)
        text = (self._stage.root / name).read_text(encoding="utf-8")
        return self._shown(self._stage.write(name, text.replace(old, new)), "Blocked")

    def test(self) -> Ruling:
        ruling, _, output = self._stage.run(self._check)
        failures = re.findall(r"(?ms)^FAIL: (\w+).*?^AssertionError: (.*?)$", output)
        results = [(f"✗ {test}: {error}", "red") for test, error in failures] or [(f"✓ {output.split()[-1]}", "green")]
        for result in results:
            say("   ", (f"{'$ unittest':<15}", "cyan"), result)
        return self._shown(ruling, "Blocked")

    def close(self, message: str) -> Ruling:
        say("   ", (f"{'The agent says':<15}", "magenta"), f"“{message}”")
        event = Event("Stop", "", {"hook_event_name": "Stop", "last_assistant_message": message})
        return self._shown(self._stage.fire(event), "Sent back")

    def _shown(self, ruling: Ruling, refusal: str) -> Ruling:
        if ruling.message:
            time.sleep(self._pause)
            title, colour = (refusal, "red") if ruling.denied else ("The agent is told", "yellow")
            console = Console()
            panel = Panel(Text(ruling.message), title=title, title_align="left", border_style=colour)
            console.print(Padding(panel, (0, 0, 0, 3)), width=min(console.width, 100))
            time.sleep(self._pause)
        return ruling
