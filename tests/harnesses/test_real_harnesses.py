"""The real harnesses, against a scripted model."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from tests.support import claude_code, codex, copilot, gemini, gptme, opencode, transcripts
from tests.support.calculator import BLOCKED, BRIEFED, BUG, CHECK, NOTED, WRONG, WRONG_ERROR, Calculator, source
from tests.support.files import envelope, write_tree
from tests.support.model import Call
from tests.support.programs import mostly_thorough
from umpire.guard.events import CommandEnded, DetachedCommandEnded, FileSeen, Result, TurnEnded
from umpire.harnesses.codex import trust
from umpire.harnesses.installing.settings_file import SettingsFile

# Lines that have failed before, with a place for a literal.
TRIED = ["    return a + {}", "    return max([b], default={})", "    return len(str({}))"]


@pytest.fixture
def calc(tmp_path):
    return Calculator(tmp_path)


def prepare(calc, home, driver, *harnesses, options=("--trust",)):
    write_tree(home, driver.SETTINGS)
    calc.init(*harnesses, options=options)


@dataclass
class Whole:
    """Makes an edit with a tool that writes the whole file."""

    write: Callable

    def __call__(self, path, old, new):
        return self.write(path, source(new))


def codex_heredoc(path, old, new, then=""):
    return codex.bash(f"apply_patch <<'EOF'\n{envelope(path.name, old, new)}EOF\n{then}")


def codex_heredoc_and_more(path, old, new):
    return codex_heredoc(path, old, new, "echo done")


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
    "codex": (codex, {}, codex.bash, [codex.edit, codex_heredoc, codex_heredoc_and_more]),
    "codex code": (codex, {"model": codex.CODE_MODE}, codex_script(codex.bash), [codex_script(codex.edit)]),
    "copilot": (copilot, {}, copilot.bash, [copilot.edit, Whole(copilot.write)]),
    "copilot patch": (copilot, {"model": copilot.PATCH_MODE}, copilot.bash, [copilot.patch]),
    "gemini": (gemini, {}, gemini.bash, [gemini.edit, Whole(gemini.write)]),
    "gptme": (gptme, {}, gptme.bash, [gptme.edit, Whole(gptme.write), gptme.patch]),
    "gptme markdown": (
        gptme,
        {"markdown": True},
        lambda script: gptme.block("shell", script),
        [
            gptme_patch("patch"),
            gptme_patch("patch_many"),
            Whole(lambda path, text: gptme.block(f"save {path.name}", text.rstrip())),
        ],
    ),
    "opencode": (opencode, {}, opencode.bash, [opencode.edit, Whole(opencode.write)]),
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
    walls = len(formats) > 1  # three different fixes have failed
    assert calc.counts() == (len(formats) + 1, len(formats) + 1, len(repeats), len(formats) + walls)
    decisions = [decision for decision in calc.stats()["decisions"] if decision["rule"] != "wall"]
    assert {decision["harness"] for decision in decisions} == {mode.split()[0]}
    assert not (calc.root / ".umpire/errors.jsonl").exists()
    assert_its_transcript_tells_the_same(calc, home, mode)


def assert_its_transcript_tells_the_same(calc, home, mode):
    (conversation,) = transcripts.stored(home)
    formats = MODES[mode][3]
    assert (conversation.transcript.harness, conversation.transcript.folder) == (mode.split()[0], str(calc.root))
    assert conversation.transcript.id == calc.attempts()[0]["session"]

    edit, denied_edit = ["EditProposed", "EditMade"], ["EditProposed"]
    command, denied_command = ["CommandProposed", "CommandEnded"], ["CommandProposed"]
    by_shell = [edit_format is codex_heredoc_and_more for edit_format in formats]
    expected = ["ConversationStarted", "Prompt"]
    for is_command in by_shell:
        expected += [*(command if is_command else edit), *command]
    if mode == "copilot":  # its `create` refuses a file that exists
        del expected[7]
    expected += [*edit, *command, *command]
    for is_command in [*by_shell, True]:
        expected += denied_command if is_command else denied_edit
    assert [kind for kind in conversation.kinds() if kind not in ("FileSeen", "TurnEnded")] == expected

    lines = [line.format(7) for line, is_command in zip(TRIED, by_shell, strict=False) if not is_command]
    lines += [WRONG] * (1 + by_shell.count(False))
    assert conversation.proposed_texts(source(BUG)) == [source(line) for line in lines]
    (check,) = (event for event in conversation.of(CommandEnded) if event.command == CHECK)
    assert (check.result.exit_code, check.result.cut, check.cwd) == (1, False, str(calc.root))
    assert WRONG_ERROR in check.result.output and check.result.output.rstrip().endswith("FAILED (failures=1)")
    assert_a_scan_rules_the_same(conversation, formats)


def assert_a_scan_rules_the_same(conversation, formats):
    """It knows only this conversation, so it has no notes on the fixes that failed before."""
    scanned = transcripts.scan(conversation)
    assert [(check["verdict"], check["failures"]) for check in scanned["checks"]] == [
        ("fail", [{"test": "test_calc.Add.test_add", "origin": "unknown"}])
    ]
    rulings = [(finding["action"], finding["rule"]) for finding in scanned["findings"]]
    assert len(rulings) == len(formats) + 1
    for ruling, edit_format in zip(rulings, [*formats, None], strict=True):
        replaces_unseen_text = isinstance(edit_format, Whole) and not conversation.of(FileSeen)
        assert ruling == ("deny", "repeat") or replaces_unseen_text


@pytest.mark.parametrize("mode", [mode for mode in MODES if " " in mode])
def test_a_repeat_is_denied_and_the_model_is_told(calc, home, mode):
    prepare(calc, home, MODES[mode][0], mode.split()[0])
    play(calc, home, mode)


@pytest.mark.parametrize("name", mostly_thorough([mode for mode in MODES if " " not in mode]))
def test_hooks_in_the_project_and_for_the_user_count_once(calc, home, name):
    prepare(calc, home, MODES[name][0], name)
    calc.init(name, options=("--user", "--trust"))
    play(calc, home, name)


@pytest.mark.parametrize("harnesses", [["claude-code"], ["claude-code", "copilot"]])
def test_copilot_is_guarded_by_claude_codes_settings(calc, home, harnesses):
    prepare(calc, home, copilot, *harnesses)
    write_tree(home, {".copilot/config.json": json.dumps({"trustedFolders": [str(calc.root)]})})
    play(calc, home, "copilot")


@pytest.mark.parametrize("name", mostly_thorough(["codex", "copilot", "gemini", "gptme", "opencode"]))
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
    slow = [codex.bash("echo one; sleep 1; echo two; exit 3", yield_time_ms=250), codex.poll]
    steps = [codex.bash("make -s lint"), codex.edit(calc.file, BUG, WRONG), codex.bash(long), *slow]
    codex.run(calc.root, steps, home=home)
    assert calc.stats()["checks"] == {"pass": 1, "fail": 1}
    (conversation,) = transcripts.stored(home)
    results = [event.result for event in conversation.of(CommandEnded)]
    assert [(result.exit_code, result.cut) for result in results] == [(0, False), (1, True)]
    (ended,) = conversation.of(DetachedCommandEnded)
    assert (ended.call, ended.started_by, ended.result) == ("call_5_0", "call_4_0", Result(3, "one\ntwo\n"))


def test_copilot_records_a_background_check_when_it_is_read(calc, home):
    prepare(calc, home, copilot, "copilot")
    started = copilot.bash(f"sleep 1; {CHECK}", mode="async", shellId="tests")
    steps = [copilot.edit(calc.file, BUG, WRONG), started, Call("read_bash", {"shellId": "tests", "delay": 20})]
    copilot.run(calc.root, steps, home=home)
    assert calc.stats()["attempts"] == {"failed": 1}
    (conversation,) = transcripts.stored(home)
    (ended,) = conversation.of(DetachedCommandEnded)
    assert (ended.call, ended.started_by, ended.result.exit_code) == ("call_3_0", "call_2_0", 1)
    assert WRONG_ERROR in ended.result.output


def test_copilot_guards_str_replace_editor_and_a_subagent_and_briefs_after_compacting(calc, home):
    prepare(calc, home, copilot, "copilot", "claude-code")
    helper = [copilot.edit(calc.file, BUG, WRONG), copilot.bash(CHECK), copilot.edit(calc.file, WRONG, BUG), "No luck."]
    repeat = {"command": "str_replace", "path": str(calc.file), "old_str": BUG, "new_str": WRONG}
    steps = [copilot.subagent("HELPER: fix it"), Call("str_replace_editor", repeat)]
    assert copilot.run(calc.root, steps, routes={"HELPER": helper}, home=home).told(BLOCKED)
    assert calc.stats()["checks"] == {"fail": 1}
    copilot.run(calc.root, [], prompt="/compact", options=["--continue"], home=home)

    (conversation,) = transcripts.stored(home)
    assert conversation.transcript.id == calc.attempts()[0]["session"]
    assert [bool(event.actor.agent) for event in conversation.of(CommandEnded)] == [True]
    assert conversation.kinds()[-1] == "ConversationStarted"
    prompt = {"sessionId": conversation.transcript.id, "timestamp": 1, "prompt": "Go on."}
    assert BRIEFED in calc.hook("copilot", prompt)["additionalContext"]


def test_gemini_is_briefed_once_after_it_compacts_by_itself(calc, home):
    settings = json.loads(gemini.SETTINGS[".gemini/settings.json"]) | {"model": {"compressionThreshold": 0.00001}}
    write_tree(home, {".gemini/settings.json": json.dumps(settings)})
    calc.init("gemini")
    calc.fail(WRONG)
    first = gemini.run(calc.root, [gemini.bash("seq 20000"), gemini.bash("true")], home=home)
    assert told(first).count(BRIEFED) == 1  # though PreCompress fired before each request
    (conversation,) = transcripts.stored(home)
    assert conversation.of(CommandEnded)[0].result == Result(0, "\n".join(map(str, range(1, 20001))))

    second = gemini.run(calc.root, [gemini.bash("true")] * 2, home=home, options=["--resume", "latest"])
    counts = [request.text.count(BRIEFED) for request in second.requests if request.body.get("tools")]
    assert counts[0] + 1 == counts[1] == counts[2]


def test_gptme_is_briefed_after_it_compacts(calc, home):
    prepare(calc, home, gptme, "gptme")
    steps = [gptme.edit(calc.file, BUG, WRONG), gptme.bash(CHECK), gptme.bash("git checkout calc.py"), "No luck."]
    run = gptme.run(calc.root, steps, home=home, then=["/compact summarize", "Go on."])
    assert run.requests[-1].text.count(BRIEFED) == 1, run.stdout
    (conversation,) = transcripts.stored(home)
    assert (len(conversation.of(CommandEnded)), conversation.kinds().count("ConversationStarted")) == (2, 2)


def test_opencode_counts_a_subagent_as_part_of_its_conversation(calc, home):
    prepare(calc, home, opencode, "opencode")
    helper = [opencode.edit(calc.file, BUG, WRONG), opencode.bash(CHECK), "No luck."]
    steps = [Call("read", {"filePath": str(calc.file)}), opencode.subagent("HELPER: fix it")]
    opencode.run(calc.root, steps, routes={"HELPER": helper}, home=home)
    (conversation,) = transcripts.stored(home)
    assert conversation.transcript.id == calc.attempts()[0]["session"]
    assert [event.text for event in conversation.of(FileSeen)] == [source(BUG)]
    closing = [(event.message, bool(event.actor.agent)) for event in conversation.of(TurnEnded)]
    assert closing == [("No luck.", True), ("Done.", False)]


@pytest.mark.parametrize("name", ["gptme", "opencode"])
def test_a_plugin_lets_calls_through_when_the_hook_is_broken(calc, home, name):
    driver = MODES[name][0]
    prepare(calc, home, driver, name)
    calc.fail(WRONG)
    write_tree(home, {".local/share/umpire/hook": "#!/bin/sh\necho '{not json'\n"})
    driver.run(calc.root, [driver.edit(calc.file, BUG, WRONG)], home=home)
    assert calc.file.read_text() == source(WRONG)
