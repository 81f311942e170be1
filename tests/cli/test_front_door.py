import json
import os
import re
import subprocess
import sys

import pytest
import typer.main

from tests.support.command_line import umpire
from tests.support.shop import BIN
from umpire.cli.app import build
from umpire.cli.menu import COMMANDS


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        return [(" ".join(words), command)]
    return [leaf for name, inner in command.commands.items() for leaf in leaves(inner, (*words, name))]


LEAVES = dict(leaves(typer.main.get_command(build())))


def test_the_help_lists_every_command_and_loads_no_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "umpire", "--help"], capture_output=True, text=True
    )
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    first_group = done.stdout.split("\n\n")[2].splitlines()
    assert [line.split()[0] for line in first_group[:3]] == ["Everyday", "scan", "init"]
    assert not {"typer", "rich", "pydantic"} & set(done.stderr.split())


@pytest.mark.parametrize("name", LEAVES)
def test_a_command_has_help_and_its_flags_agree_with_the_others(name):
    shown = umpire(*name.split(), "--help").stdout
    assert LEAVES[name].help.split()[0] in shown and not re.search(r"<\w|\[\[|x>=|<=x", shown)
    flags = {flag for each in LEAVES[name].params for flag in each.opts}
    assert "--json" in flags or "--output-format" not in flags


def test_bare_umpire_gives_the_next_step_and_creates_nothing(tmp_path, home):
    def next_step():
        return json.loads(umpire("--json", cwd=tmp_path).stdout)["next"]

    assert next_step() == "umpire demo"
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert next_step() == "umpire init"
    (tmp_path / "umpire.toml").write_text('mode = "warn"')
    assert next_step() == "umpire trust"
    assert sorted(each.name for each in (*tmp_path.iterdir(), *home.iterdir())) == [".git", ".gitconfig", "umpire.toml"]


def test_bare_umpire_shows_what_it_has_caught(shop):
    assert "Next: umpire doctor" in shop.umpire().stdout
    shown = shop.fail().umpire().stdout
    assert all(each in shown for each in ("hooks for claude-code", "1 dead end", "Next: umpire why calc.py"))


def test_bare_umpire_says_when_a_harness_skips_the_hooks(tmp_path, home):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    umpire("init", "--harness", "codex", cwd=tmp_path)
    shown = umpire(cwd=tmp_path).stdout
    assert "codex (skipped until trusted)" in shown and "No agent runs the hooks yet" in shown
    umpire("init", "--harness", "codex", "--trust", cwd=tmp_path)
    assert json.loads(umpire("--json", cwd=tmp_path).stdout)["skipped_hooks"] == []


@pytest.mark.parametrize(
    "words",
    ["whyy", "why", "--jsno", "stats -n", "run x --timeout 0", "config get x", "evidence summary --csv --json"],
)
def test_bad_usage_is_one_line_whoever_finds_it(words, tmp_path):
    done = umpire(*words.split(), cwd=tmp_path, code=2)
    assert done.stdout == "" and done.stderr.startswith("error: ") and done.stderr.count("\n") == 1


def test_help_takes_a_command_and_a_bare_group_lists_its_own():
    assert umpire("help", "route", "pick").stdout == umpire("route", "pick", "--help").stdout
    assert umpire("help", "check", "false").stdout == umpire("check", "--help").stdout
    assert umpire("route", code=2).stderr == umpire("route", "--help").stdout


def test_log_names_the_file_that_has_no_attempt(shop):
    assert "No attempt on other.py" in shop.fail().umpire("log", "other.py").stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("umpire rec", ["receipt"]),
        ("umpire bench run --att", ["--attempts"]),
        ("umpire init --harness co", ["codex", "copilot"]),
        ("umpire config set guard.mo", ["guard.mode"]),
        ("umpire config set min_", ["min_failures"]),
    ],
)
def test_bash_completes_commands_flags_and_values(home, typed, offered):
    script = f"""
        umpire --install-completion > /dev/null && source ~/.bashrc
        COMP_WORDS=({typed}) COMP_CWORD={typed.count(" ")}
        $(complete -p umpire | grep -o '_umpire[a-z_]*') umpire
        echo "${{COMPREPLY[@]}}"
    """
    env = {"HOME": home, "PATH": f"{BIN}:{os.defpath}"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).split() == offered


def test_zsh_gets_a_script_that_answers_the_tab_that_loads_it(home, monkeypatch):
    monkeypatch.setattr("shellingham.detect_shell", lambda: ("zsh", "/bin/zsh"))
    umpire("--install-completion")
    assert (home / ".zfunc/_umpire").read_text().endswith('\n_umpire_completion "$@"\n')


def test_accents_survive_a_locale_that_knows_only_ascii(tmp_path, home):
    project = tmp_path / "café"
    subprocess.run(["git", "init", "-q", project], check=True)
    env = {"HOME": home, "PATH": os.defpath, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    run = [BIN / "umpire", "run", "crème", "--arm", "command:tee brûlée", "--json"]
    report = json.loads(subprocess.check_output(run, cwd=project, env=env))
    assert report["changed_files"] == ["brûlée"] and "crème" in report["result"]
