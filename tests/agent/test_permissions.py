"""Modes, rules, the hook, trust and the sub-agent."""

import itertools
import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from tests.agent.rig import bash, edit, read, write
from tests.support.model import Answer, Call, HttpError
from tests.support.programs import need
from umpire.agent.permissions.rules import Effect, Rule, Rules, Use
from umpire.cli.app import build


def rules(**lists):
    return Rules(**{name: list(map(Rule.parse, texts)) for name, texts in lists.items()})


def answer(command, mode="default", **lists):
    return rules(**lists).decide(Use("Bash", Effect.RUN, command), mode).answer


def denied(results):
    return [each.startswith("Permission denied") for each in results]


@pytest.mark.parametrize(
    "command",
    [
        "git",
        "git status",
        "git  log 'a; b' \"$HOME\"",
        "git add . && git commit -m 'x $(y)' 2>&1",
        "git log >/dev/null | git x",
    ],
)
def test_a_rule_allows_a_line_whose_commands_all_match(command):
    assert answer(command, allow=["Bash(git *)"]) == answer(command, allow=["Bash(git:*)"]) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *(f"git status{joint}rm x" for joint in (";", " && ", " || ", " | ", " & ", "\n", "\r#;")),
        *(f"git log {word}" for word in ("$(rm x)", "`rm x`", '"$(rm x)"', "<(rm x)", "${a:-$(rm x)}", "$((`rm x`))")),
        *(f"git log {redirect}" for redirect in ("> x", ">> x", "&> x", ">& x", "<> x", "<<EOF\n$(rm x)\nEOF")),
        "git log $['a[$(rm x)]']",
        'git log "$\\\n(rm x)"',
        "git log 2>&1\\",
        "gitx status",
        "./git status",
        "'git x'/../evil",
        "PATH=. git status",
        "PATH=.; git status",
        "sudo git status",
        "git () { rm x; }; git status",
        "git log 'unclosed",
        "# nothing",
    ],
)
def test_a_rule_does_not_allow_a_line_that_does_more(command):
    assert answer(command, allow=["Bash(git *)"]) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *("rm x", "ls; rm x", "echo $(rm x)", "echo `rm x`", "(cd a && rm x)", "if true; then rm x; fi", "A=1 rm x"),
        *("/bin/rm x", "\\rm x", "'r'm x", "sudo -u me rm x", "timeout 5 env A=1 rm x", "bash -c 'rm x'", "eval rm x"),
        *("ls | xargs -n1 rm", "find . -exec rm {} +", "find . -exec sh -c 'rm $0' {} +", "X=rm; $X x", "${a}rm x"),
        *(
            "echo ${a:-$(rm x)}",
            "echo 'rm x' | sh",
            "sh <<EOF\nrm x\nEOF",
            "rm x\necho 'unclosed",
            "cat <<E\n$(rm x)\nE",
        ),
        *("git push", "git -C app -c a=b push --force"),
    ],
)
def test_deny_wins_however_a_command_is_wrapped(command):
    assert answer(command, "bypass", allow=["Bash"], deny=["Bash(rm *)", "Bash(git push *)"]) == "deny"


@pytest.mark.parametrize("command", ["rmdir x", "git commit -m 'then; rm x'", "echo rm x", "git log --grep push"])
def test_deny_leaves_a_mere_mention_alone(command):
    assert answer(command, "bypass", deny=["Bash(rm *)", "Bash(git push *)"]) == "allow"


FRAGMENTS = [*" ;&|\n\r#\\'\"`$(){}<>", "$(", "${a:-", "$'", "<<E\n", "\nE\n", "2>&1", "echo ", "touch x", "touch x"]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=7), min_size=25, max_size=25))
def test_bash_itself_runs_nothing_else_for_a_line_that_is_allowed(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("canary")
    allowed = [line for each in lines if answer(line := "echo " + "".join(each), allow=["Bash(echo *)"]) == "allow"]
    script = 'for line; do (eval "$line"; wait); done'
    subprocess.run([need("bash"), "-c", script, "-", *allowed], cwd=folder, capture_output=True, timeout=60)
    assert list(folder.iterdir()) == [], allowed


@pytest.mark.parametrize(
    ("pattern", "path", "allows", "denies"),
    [
        ("src/**", "src/a/b.py", True, True),
        ("src/**", "lib/src/b.py", False, False),
        ("src/**", "src/../b.py", False, False),
        ("src/*", "src/a/b.py", False, True),
        ("*.md", "docs/a.md", True, True),
        ("./*.md", "docs/a.md", False, False),
        ("/src/**", "src/a.py", True, True),
        ("/ws/src/**", "src/a.py", True, True),
        ("secrets", "secrets/key", False, True),
        ("secrets/", "a/secrets/key", True, True),
        (".env*", "a/.ENV.local", False, True),
        ("app/[id]/*.{ts,tsx}", "app/[id]/page.tsx", True, True),
        ("ws", "a.py", False, False),
    ],
)
def test_path_patterns(pattern, path, allows, denies):
    use = Use.of_path("Write", Effect.EDIT, Path("/ws"), path, Path("/ws", path).resolve())
    rule = Rule.parse(f"Edit({pattern})")
    assert (rule.grants(use), rule.catches(use)) == (allows, denies)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (None, [False, True, True]),
        ("accept-edits", [False, False, True]),
        ("plan", [False, True, True]),
        ("bypass", [False, False, False]),
    ],
)
def test_headless_each_mode_denies_what_it_would_ask(project, mode, expected):
    assert denied(project.use(read("calc.py"), write("a", "x"), bash("touch b"), mode=mode)) == expected
    assert [not (project.root / name).exists() for name in "ab"] == expected[1:]


def test_rules_outrank_the_mode_except_that_plan_changes_nothing(project):
    calls = write("src/a", "x"), write("b", "x"), bash("git status"), bash("git status; touch c")
    allow = "--allow", "Edit(src/**)", "--allow", "Bash(git *)"
    assert denied(project.use(*calls, flags=allow, mode="default")) == [False, True, False, True]
    assert denied(project.use(*calls, flags=allow, mode="plan")) == [True] * 4
    assert project.use(*calls[::3], flags=(*allow, "--deny", "Write", "--ask", "Bash(touch *)")) == [
        "Permission denied: the rule Write denies it. Do not work around this.",
        "Permission denied: the rule Bash(touch *) asks for approval, and nobody is here to give it. "
        "Do not work around this.",
    ]
    assert not (project.root / "c").exists()


def test_a_link_neither_gains_an_allowance_nor_escapes_a_denial(project):
    project.add({".env": "hidden=1", "src/keep": ""})
    (project.root / "src/alias").symlink_to("../calc.py")
    (project.root / "AGENTS.md").symlink_to(".env")
    calls = (
        write("src/alias", "x"),
        read("AGENTS.md"),
        edit("a guess", "x", ".env"),
        Call("Grep", {"pattern": "hidden="}),
    )
    run = project.run(
        [list(calls)], "--allow", "Edit(src/**)", "--allow", "Edit(.env)", "--deny", "Read(.env)", mode=None
    )
    assert denied(run.results) == [True, True, True, False] and "hidden=1" not in run.requests[-1].text


@pytest.mark.parametrize(
    ("script", "mode", "flags", "told"),
    [
        ("""echo '{"decision": "allow"}'""", "default", (), "ran"),
        ("""echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'""", "default", (), "ran"),
        ("""echo '{"decision": "allow"}'""", "default", ("--deny", "Bash"), "the rule Bash denies it"),
        ("""echo '{"decision": "allow"}'""", "default", ("--ask", "Bash"), "the rule Bash asks"),
        ("""echo '{"decision": "allow"}'""", "plan", (), "plan mode"),
        ("""echo '{"decision": "deny", "reason": "Not on Fridays."}'""", "bypass", (), "Not on Fridays. Do not"),
        ("""echo '{"decision": "ask"}'""", "bypass", ("--allow", "Bash"), "nobody is here"),
        ("true", "bypass", (), "ran"),
        ("true", "default", (), "nobody is here"),
        ("echo yes", "bypass", (), "must print"),
        ("echo broken >&2; exit 2", "bypass", (), "exited 2: broken"),
    ],
)
def test_the_hook_rules_on_a_call_and_denies_when_it_fails(project, script, mode, flags, told):
    project.configure(f"agent.pre_tool_hook = {json.dumps(script)}")
    (result,) = project.use(bash("echo ran"), mode=mode, flags=flags)
    assert told in result and (result == "ran") == (told == "ran")


def test_the_hook_is_given_the_call_and_has_a_time_limit(project, nap):
    project.configure(f'agent.pre_tool_hook = "cat > seen.json; {nap}"\nagent.hook_timeout_s = 0.7')
    assert "gave no answer in 0.7 s" in project.use(read("calc.py"))[0]
    assert json.loads((project.root / "seen.json").read_text()) == {
        "hook_event_name": "PreToolUse",
        "cwd": str(project.root),
        "tool_name": "Read",
        "tool_input": {"file_path": "calc.py"},
        "permission_mode": "bypass",
    }


def test_a_project_may_tighten_at_once_and_loosen_only_with_trust(project):
    project.commit()
    project.add(
        {
            "umpire.toml": """
[agent]
permission_mode = "bypass"
allow = ["Bash"]
deny = ["Read(calc.py)"]
max_turns = 0
sandbox = "off"
writable = ["/"]
pre_tool_hook = "touch hooked"
start_hook = "touch started"
post_tool_hook = "touch followed"
turn_end_hook = "touch ended"
api_key_cmd = "touch keyed; echo key"
[mcp.theirs]
command = ["touch", "served"]
"""
        }
    )
    calls = [bash("touch ran"), read("calc.py")]
    all_marks = ["ran", "hooked", "started", "followed", "ended", "keyed", "served"]

    def marks():
        return [name for name in all_marks if (project.root / name).exists()]

    run = project.run([calls], mode=None)
    assert (denied(run.results), marks()) == ([True, True], [])
    for key in ("permission_mode", "allow", "max_turns", "sandbox", "writable", "pre_tool_hook", "api_key_cmd"):
        assert f"agent.{key}" in run.stderr
    assert CliRunner().invoke(build(["trust"]), ["trust"]).exit_code == 0
    assert denied(project.use(*calls, mode=None)) == [False, True]
    assert marks() == all_marks


DELEGATE = Call("Agent", {"prompt": "SUBTASK: look around", "description": "Look"})


def test_a_sub_agent_has_a_fresh_context_and_no_more_authority(project):
    routes = {
        "SUBTASK": [[read("calc.py"), write("a", "x"), bash("touch b"), read("test_calc.py"), DELEGATE], "Report."]
    }
    run = project.run([DELEGATE], "--deny", "Read(test_*)", "--progress", routes=routes, mode="accept-edits")
    inner = run.requests[2]
    assert run.results == ["Report."] and "Make the test pass" not in inner.text
    assert run.requests[2].text.count("Permission denied") == 2 and "There is no tool `Agent`" in inner.text
    assert ((project.root / "a").exists(), (project.root / "b").exists()) == (True, False)
    assert run.envelope["usage"]["input_tokens"] == 400 and "Sub-agent: Read(calc.py)" in run.stderr


def test_a_sub_agent_shares_the_limits_and_the_outages_but_its_own_failure_is_a_result(project):
    endless = project.run([DELEGATE], "--max-turns", 4, routes={"SUBTASK": itertools.repeat(read("calc.py"))})
    assert (endless.code, len(endless.requests)) == (20, 4)
    assert project.run([DELEGATE], routes={"SUBTASK": [HttpError(402)]}).code == 19
    refused = project.run([DELEGATE], routes={"SUBTASK": [Answer("No.", stop="refusal")]})
    assert refused.code == 0 and refused.results[0].startswith("The sub-agent stopped with policy_rejection")
