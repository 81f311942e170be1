"""The Claude Code plugin, and its marketplace."""

import json
import sys
from pathlib import Path

import pytest

from tests.support import claude_code, rig
from tests.support.calculator import BLOCKED, BRIEFED, BUG, CHECK, NOTED, WRONG, Calculator, source
from tests.support.programs import REPOSITORY
from umpire import __version__
from umpire.harnesses.installing.setup import setup_for

PLUGIN = REPOSITORY / "plugin"
ADVICE = "Umpire is not installed"


def manage(cwd, *arguments, home=None):
    run = rig.run([claude_code.program(), "plugin", *arguments], cwd=cwd, env=claude_code.ENVIRONMENT, home=home)
    assert run.exit_code == 0, run.stdout + run.stderr


@pytest.fixture
def calc(tmp_path, home):
    calc = Calculator(tmp_path)
    manage(calc.root, "marketplace", "add", REPOSITORY, home=home)
    manage(calc.root, "install", "umpire@umpire", home=home)
    return calc


def test_it_has_the_hooks_that_init_installs():
    hooks = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    assert "advise.sh" in hooks["SessionStart"].pop()["hooks"][0]["command"]
    assert hooks == setup_for("claude-code", None).hooks()
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == __version__


@pytest.mark.parametrize("folder", [REPOSITORY, PLUGIN], ids=["marketplace", "plugin"])
def test_it_is_valid(folder, tmp_path):
    manage(tmp_path, "validate", "--strict", folder)


@pytest.mark.parametrize("beside_settings", [False, True])
def test_each_event_counts_once(calc, home, beside_settings, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    if beside_settings:
        calc.init("claude-code")
    calc.fail("    return a + 1")
    lines = [BUG, "    return a + 7", WRONG]
    steps = [claude_code.read(calc.file), *map(claude_code.edit, [calc.file] * 2, lines, lines[1:])]
    steps += [claude_code.bash(CHECK), claude_code.edit(calc.file, WRONG, BUG)]
    run = claude_code.run(calc.root, [*steps, *[claude_code.edit(calc.file, BUG, WRONG)] * 2], home=home)
    assert calc.file.read_text() == source(BUG)
    heard = run.requests[-1].text
    assert (heard.count(BRIEFED), heard.count(NOTED), calc.counts()) == (1, 1, (2, 2, 2, 1))
    assert BLOCKED in heard and ADVICE not in run.stdout
    assert "Claude Code (user): a first edit passed" in calc.umpire("doctor").stdout


def test_without_umpire_it_says_once_how_to_install_it_and_blocks_nothing(calc, home):
    steps = [claude_code.read(calc.file), claude_code.edit(calc.file, BUG, WRONG)]
    first, second = (claude_code.run(calc.root, each, home=home, env={"PATH": "/usr/bin:/bin"}) for each in (steps, []))
    assert calc.file.read_text() == source(WRONG)
    assert ADVICE in first.stdout and ADVICE not in second.stdout
