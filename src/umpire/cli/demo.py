"""`demo`: a scripted agent meets the real hook, in a scratch repository with a real failing test."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli.output import say
from umpire.system.errors import UmpireError

if TYPE_CHECKING:
    from umpire.guard.api import Ruling
    from umpire.harnesses.installing.rehearsal import Rehearsal

_CODE = """def total(items):
    subtotal = 0
    for item in items:
        {}
    return round(subtotal * 1.1, 2)
"""
_TEST = """import unittest

from price import total


class Price(unittest.TestCase):
    def test_quantity(self):
        self.assertEqual(total([{"price": 10, "qty": 2}, {"price": 5, "qty": 4}]), 44.0)
"""
_BUG = 'subtotal += item["price"]'
_WRONG = 'subtotal += item["price"] + item["qty"]'
_DISGUISED = "subtotal += (item['price']+item['qty'])  # count the quantity"
_RIGHT = 'subtotal += item["price"] * item["qty"]'


def demo(fast: Annotated[bool, typer.Option("--fast", help="Do not pause between steps.")] = False) -> None:
    """Watch the guard stop a repeated fix. It needs no key and no agent, and changes nothing of yours."""
    import tempfile

    from umpire.harnesses.installing.rehearsal import Rehearsal
    from umpire.harnesses.installing.setup import setup_for
    from umpire.resident.folder import Folder
    from umpire.resident.launcher import install_launcher

    with tempfile.TemporaryDirectory(prefix="umpire-demo-") as folder:
        base = Path(folder).resolve()
        os.environ["UMPIRE_HOME"] = str(base / "home")
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        install_launcher()
        (setup := setup_for("claude-code", base / "shop")).install()
        files = {"price.py": _CODE.format(_BUG), "test_price.py": _TEST}
        try:
            _Show(Rehearsal(setup, base / "shop", files), pause=0 if fast or not sys.stdout.isatty() else 0.6).play()
        finally:
            Folder().stop()


class _Show:
    def __init__(self, stage: Rehearsal, pause: float) -> None:
        self.stage, self.pause, self.line, self.step = stage, pause, _BUG, 0

    def play(self) -> None:
        from umpire.harnesses.installing.setup import Event

        say(("Umpire", "bold"), ": a scripted agent, the real hook, and a real test run.")
        self.scene("A test fails.")
        self.test()
        self.scene("The agent tries a fix. It is wrong, so the agent takes it back.")
        self.edit(_WRONG)
        self.test()
        self.edit(_BUG)
        self.scene("Its context is compacted, and it forgets. Umpire briefs it.")
        start = {"hook_event_name": "SessionStart", "source": "compact", "session_id": "rehearsal"}
        self.verdict(self.stage.fire(Event("SessionStart", "compact", start)))
        self.scene("It has the same idea anyway, written another way.")
        if not self.edit(_DISGUISED):
            raise UmpireError(
                "The hook let the repeat through. Please report this, with the output of `umpire doctor`."
            )
        self.scene("So it looks again, and finds the real cause.")
        self.edit(_RIGHT)
        self.test()
        say("\nTo guard your own project, run ", ("umpire init", "bold"), " in it.")

    def scene(self, title: str) -> None:
        time.sleep(self.pause)
        self.step += 1
        say("\n", (f"{self.step}. {title}", "bold"))

    def edit(self, line: str) -> bool:
        """Returns whether it was denied."""
        say("   ", ("price.py  ", "dim"), (f"- {self.line}", "red"))
        say("             ", (f"+ {line}", "green"))
        self.verdict(ruling := self.stage.write("price.py", _CODE.format(line)))
        self.line = self.line if ruling.denied else line
        return ruling.denied

    def test(self) -> None:
        import shlex

        say("   ", ("$ python -m unittest", "cyan"))
        ruling, code, output = self.stage.run(f"{shlex.quote(Path(sys.executable).name)} -m unittest")
        result = next((line for line in output.splitlines() if "Error" in line), output.split()[-1])
        say("   ", (f"✗ {result}", "red") if code else (f"✓ {result}", "green"))
        self.verdict(ruling)

    def verdict(self, ruling: Ruling) -> None:
        if not ruling.message:
            return
        from rich.console import Console
        from rich.padding import Padding
        from rich.panel import Panel
        from rich.text import Text

        time.sleep(self.pause)
        title, colour = ("Denied", "red") if ruling.denied else ("The agent is told", "yellow")
        console = Console()
        panel = Panel(Text(ruling.message), title=title, title_align="left", border_style=colour)
        console.print(Padding(panel, (0, 0, 0, 3)), width=min(console.width, 100))
        time.sleep(self.pause)
