"""The agent may not switch off any harness's hooks."""

import pytest

from tests.support.calculator import Calculator
from tests.support.files import write_tree
from umpire.guard.edits import Edit
from umpire.harnesses import REGISTRY
from umpire.harnesses.hooked import HookedGuard


@pytest.fixture
def guard(tmp_path, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    write_tree(home, {"codex/config.toml": 'model = "a"\n[projects."/elsewhere"]\ntrust_level = "trusted"\n'})
    Calculator(tmp_path).init(*REGISTRY)
    return lambda: HookedGuard("codex", {"cwd": str(tmp_path), "tool_name": "any"})


def test_what_would_switch_the_guard_off_is_denied_and_the_rest_is_not(guard, home, tmp_path):
    config = home / "codex/config.toml"
    denied = [
        (".codex/hooks.json", '"PreToolUse": [', '"PreToolUse": [{"hooks": []},'),
        (".github/hooks/umpire.json", '"version": 1', '"version": 2'),
        (".gemini/settings.json", '"hooks": {', '"hooksConfig": {"enabled": false}, "hooks": {'),
        (".opencode/plugins/umpire.js", "throw", "return"),
        (".gptme/plugins/umpire_guard/hooks/guard.py", "1000", "0"),
        ("gptme.toml", "umpire_guard", "other"),
        ("gptme.toml", "paths", 'enabled = ["other"]\npaths'),
        (config, "sha256:", "sha256:0"),
        (config, 'model = "a"', "features.hooks = false"),
        (config, f'"{tmp_path}"]\ntrust_level = "', f'"{tmp_path}"]\ntrust_level = "un'),
        (home / ".copilot/config.json", str(tmp_path), "/elsewhere"),
        (home / ".gemini/trustedFolders.json", "TRUST_FOLDER", "DO_NOT_TRUST"),
    ]
    allowed = [
        (".gemini/settings.json", '"hooks": {', '"theme": "dark", "hooks": {'),
        ("gptme.toml", '"]', '", "other"]'),
        (config, 'model = "a"', 'model = "b"'),
        (config, "/elsewhere", "/moved"),
    ]
    edits = denied + allowed
    assert [each for each in edits if guard().before_edit(Edit.replace(*each, everywhere=True)).denied] == denied


def test_removing_them_is_denied(guard):
    folders = ".codex .github .gemini .gptme .opencode gptme.toml .gptme/plugins/umpire_guard/__init__.py ~/codex"
    commands = [*(f"rm -rf {name}" for name in folders.split()), "umpire init --trust"]
    assert [command for command in commands if not guard().before_command(command).denied] == []
