"""The real harnesses, against a scripted model."""

import json

import pytest

from tests.support import claude_code, codex, copilot, gemini, gptme, opencode
from tests.support.calculator import BLOCKED, BRIEFED, BUG, CHECK, NOTED, WRONG, WRONG_ERROR, Calculator, source
from tests.support.files import envelope, write_tree
from tests.support.model import Call
from umpire.harnesses.codex import trust
from umpire.harnesses.settings_file import SettingsFile

# Lines that have failed before, with a place for a literal.
TRIED = ["    return a + {}", "    return max([b], default={})", "    return len(str({}))"]


@pytest.fixture
def calc(tmp_path):
    return Calculator(tmp_path)


def prepare(calc, home, driver, *harnesses, options=("--trust",)):
    write_tree(home, driver.SETTINGS)
    calc.init(*harnesses, options=options)


def whole(write):
    return lambda path, old, new: write(path, source(new))


def codex_heredoc(path, old, new, then=""):
    return codex.bash(f"apply_patch <<'EOF'\n{envelope(path.name, old, new)}EOF\n{then}")


def codex_script(tool):
    def scripted(*arguments):
        call = tool(*arguments)
        return Call("exec", f"text(await tools.{call.tool}({json.dumps(call.arguments)}))")

    return scripted


def gptme_patch(tool):
    return lambda path, old, new: gptme.block(f"{tool} {path.name}", gptme.markers(old, new))


def told(run):
    """All that the model had been told by its last request."""
    return max((request.text for request in run.requests), key=len)


MODES = {
    "codex": (codex, {}, codex.bash, [codex.edit, codex_heredoc, lambda *change: codex_heredoc(*change, "echo done")]),
    "codex code": (codex, {"model": codex.CODE_MODE}, codex_script(codex.bash), [codex_script(codex.edit)]),
    "copilot": (copilot, {}, copilot.bash, [copilot.edit, whole(copilot.write)]),
    "copilot patch": (copilot, {"model": copilot.PATCH_MODE}, copilot.bash, [copilot.patch]),
    "gemini": (gemini, {}, gemini.bash, [gemini.edit, whole(gemini.write)]),
    "gptme": (gptme, {}, gptme.bash, [gptme.edit, whole(gptme.write), gptme.patch]),
    "gptme markdown": (
        gptme,
        {"markdown": True},
        lambda script: gptme.block("shell", script),
        [
            gptme_patch("patch"),
            gptme_patch("patch_many"),
            lambda path, old, new: gptme.block(f"save {path.name}", source(new).rstrip()),
        ],
    ),
    "opencode": (opencode, {}, opencode.bash, [opencode.edit, whole(opencode.write)]),
    "opencode patch": (opencode, {"model": opencode.PATCH_MODE}, opencode.bash, [opencode.patch]),
}


def play(calc, home, mode):
    """A near repeat in each edit format, a fix that fails, and its repeat in each format and through the shell."""
    driver, options, bash, formats = MODES[mode]
    restore, near_repeats = bash("git checkout calc.py"), []
    for edit, line in zip(formats, TRIED, strict=False):
        calc.fail(line.format(1))
        near_repeats += [edit(calc.file, BUG, line.format(7)), restore]
    failure = [formats[0](calc.file, BUG, WRONG), bash(CHECK), restore]
    repeats = [*(edit(calc.file, BUG, WRONG) for edit in formats), bash("sed -i 's/a - b/a * b/' calc.py")]

    run = driver.run(calc.root, [*near_repeats, *failure, *repeats], home=home, **options)

    assert run.exit_code == 0, run.stdout + run.stderr
    assert calc.file.read_text() == source(BUG)
    heard = told(run)
    assert (heard.count(BRIEFED), heard.count(NOTED), heard.count(BLOCKED)) == (1, len(formats), len(repeats))
    assert heard.partition(BLOCKED)[2].count(WRONG_ERROR) >= len(repeats)
    assert calc.counts() == (len(formats) + 1, len(formats) + 1, len(repeats), len(formats))
    assert {each["harness"] for each in calc.stats()["decisions"]} == {mode.split()[0]}
    assert not (calc.root / ".umpire/errors.jsonl").exists()


@pytest.mark.parametrize("mode", [mode for mode in MODES if " " in mode])
def test_a_repeat_is_denied_and_the_model_is_told(calc, home, mode):
    prepare(calc, home, MODES[mode][0], mode.split()[0])
    play(calc, home, mode)


@pytest.mark.parametrize("name", [mode for mode in MODES if " " not in mode])
def test_hooks_in_the_project_and_for_the_user_count_once(calc, home, name):
    prepare(calc, home, MODES[name][0], name)
    calc.init(name, options=("--user", "--trust"))
    play(calc, home, name)


@pytest.mark.parametrize("harnesses", [["claude-code"], ["claude-code", "copilot"]])
def test_copilot_is_guarded_by_claude_codes_settings(calc, home, harnesses):
    prepare(calc, home, copilot, *harnesses)
    write_tree(home, {".copilot/config.json": json.dumps({"trustedFolders": [str(calc.root)]})})
    play(calc, home, "copilot")


@pytest.mark.parametrize("name", ["codex", "copilot", "gemini", "gptme", "opencode"])
def test_the_users_own_hooks_are_enough(calc, home, name):
    driver, _, _, formats = MODES[name]
    prepare(calc, home, driver, name, options=("--user", "--trust"))
    calc.fail(WRONG)
    options = {"options": ["--skip-trust"]} if driver is gemini else {}
    run = driver.run(calc.root, [formats[0](calc.file, BUG, WRONG)], home=home, **options)
    assert run.told(BLOCKED) and calc.file.read_text() == source(BUG)


def test_a_fix_that_failed_in_codex_is_denied_in_claude_code(calc, home):
    prepare(calc, home, codex, "codex", "claude-code")
    steps = [codex.edit(calc.file, BUG, WRONG), codex.bash(CHECK), codex.edit(calc.file, WRONG, BUG)]
    codex.run(calc.root, steps, home=home)
    steps = [claude_code.read(calc.file), claude_code.write(calc.file, source("    return (a*b)  # at last"))]
    run = claude_code.run(calc.root, steps, home=home)
    assert calc.file.read_text() == source(BUG)
    assert run.told(BLOCKED) and run.told(WRONG_ERROR) and run.told("Recorded by codex")


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_doctor_knows_when_a_harness_would_skip_the_hooks(calc, home, name):
    driver, _, _, formats = MODES[name]
    prepare(calc, home, driver, name, options=())
    calc.fail(WRONG)
    driver.run(calc.root, [formats[0](calc.file, BUG, WRONG)], home=home)
    assert calc.file.read_text() == source(WRONG)
    assert "--trust" in calc.umpire("doctor").stdout


def test_other_peoples_codex_hooks_stay_trusted_after_uninstall(calc, home):
    prepare(calc, home, codex, "codex")
    path = calc.root / ".codex/hooks.json"
    hooks = json.loads(path.read_text())
    hooks["hooks"]["SessionStart"].append({"hooks": [{"type": "command", "command": "touch theirs"}]})
    path.write_text(json.dumps(hooks))
    (theirs,) = (each for each in trust.handlers(SettingsFile(path)) if not each.ours)
    with (home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[hooks.state."{theirs.key}"]\ntrusted_hash = "{theirs.hash}"\n')
    assert calc.umpire("uninstall").returncode == 0
    codex.run(calc.root, [], home=home)
    assert (calc.root / "theirs").exists()


def test_codex_gives_the_exit_code_of_a_silent_or_long_check(calc, home):
    prepare(calc, home, codex, "codex")
    write_tree(calc.root, {"Makefile": "lint:\n\t@true\n"})
    long = f"python -c \"print('noise ' * 99999)\"; {CHECK}"
    codex.run(calc.root, [codex.bash("make -s lint"), codex.edit(calc.file, BUG, WRONG), codex.bash(long)], home=home)
    assert calc.stats()["checks"] == {"pass": 1, "fail": 1}


def test_copilot_records_a_background_check_when_it_is_read(calc, home):
    prepare(calc, home, copilot, "copilot")
    started = copilot.bash(f"sleep 1; {CHECK}", mode="async", shellId="tests")
    steps = [copilot.edit(calc.file, BUG, WRONG), started, Call("read_bash", {"shellId": "tests", "delay": 20})]
    copilot.run(calc.root, steps, home=home)
    assert calc.stats()["attempts"] == {"failed": 1}


@pytest.mark.parametrize("name", ["gptme", "opencode"])
def test_a_plugin_lets_calls_through_when_the_hook_is_broken(calc, home, name):
    driver = MODES[name][0]
    prepare(calc, home, driver, name)
    calc.fail(WRONG)
    write_tree(home, {".local/share/umpire/hook": "#!/bin/sh\necho '{not json'\n"})
    driver.run(calc.root, [driver.edit(calc.file, BUG, WRONG)], home=home)
    assert calc.file.read_text() == source(WRONG)
