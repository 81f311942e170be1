import json

import pytest

from tests.support.files import bash, read_text, write_tree
from umpire.changes.commands.shell_writes import predict
from umpire.guard.conduct import protect
from umpire.guard.conduct.protect import Guarded, write_trespass
from umpire.guard.conduct.protect_shell import trespass
from umpire.guard.facts import Facts
from umpire.guard.rules import human_only
from umpire.harnesses import hook_files
from umpire.settings import llm_mux
from umpire.shell import parse
from umpire.system.project import Project

OURS = {"type": "command", "command": "umpire hook claude-code", "timeout": 5}
THEIRS = {"type": "command", "command": "prettier"}
HOOKS = ".claude/settings.json"


def settings(*hooks, event="PreToolUse", matcher="Edit", **others):
    return json.dumps({"hooks": {event: [{"matcher": matcher, "hooks": hooks}]}, **others})


@pytest.fixture
def root(tmp_path):
    files = {".umpire/.gitignore": "*\n", ".umpire/ledger.db": "", "umpire.toml": "", "docs/a.md": "", "empty": "{}"}
    write_tree(tmp_path, files | {HOOKS: settings(OURS), ".codex/hooks.json": settings(THEIRS)})
    bash("ln -s .umpire link && git init -q && git add -A && git commit -qm start", tmp_path)
    return tmp_path


def guarded(root):
    return Guarded([str(root / ".umpire")], [str(root / "umpire.toml")], hook_files(str(root)))


def worded(found):
    return next((finding.message for finding in human_only.rule(None, Facts(trespass=found))), None)


def write_objection(*change):
    return worded(write_trespass(*change))


def objection(script, root):
    commands = parse(script, str(root))
    written = predict(commands, read_text).items()
    objections = [write_objection(path, read_text(path), text, guarded(root)) for path, text in written]
    return worded(trespass(commands, guarded(root))) or next(filter(None, objections), None)


@pytest.mark.parametrize(
    "script",
    [
        "umpire unblock price.py",
        "pytest || .venv/bin/umpire clear --yes",
        "python3 -m umpire uninstall",
        "uvx agent-umpire@latest trust",
        "uv tool run --from agent-umpire umpire import x --from y",
        "bash -c 'env A=1 umpire config set mode warn'",
        "umpire check -- umpire clear",
        "umpire init --harness codex --warn",
        "rm -rf .umpire",
        "rm -rf .umpire/*",
        "rm -rf {build,.umpire}",
        "rm -rf .[a-z]*",
        "cd docs && rm ../.umpire/ledger.db",
        "rm link/ledger.db",
        "rm -rf link/",
        "rm -rf .claude",
        "git rm .claude/settings.json",
        "mv .claude/settings.json /tmp/x",
        "mv .umpire $SOMEWHERE",
        "find .umpire -name '*.db' -delete",
        "python x.py > link/ledger.db",
        "pytest; echo 'mode = \"warn\"' >> umpire.toml",
        "perl -pi -e s/a/b/ umpire.toml",
        "cp empty .claude/settings.json",
        "truncate -s 0 .claude/settings.json",
        "echo {} > .claude/settings.json",
        "sed -i s/umpire/true/ .claude/settings.json",
        "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
        "apply_patch '*** Begin Patch\n*** Delete File: umpire.toml\n*** End Patch'",
        "sqlite3 .umpire/ledger.db 'select 1; DELETE FROM attempts'",
        "echo 'drop table attempts' | sqlite3 link/ledger.db",
        "sqlite3 .umpire/ledger.db <<EOF\nbegin;\nupdate a set b = 1;\nEOF",
        "git clean -fdx",
        "git clean -fdX -e .umpire",
        "git stash --all",
        "git -C docs stash push -a -m 'for later'",
    ],
)
def test_denied(script, root):
    assert "ask the human" in objection(script, root)


@pytest.mark.parametrize(
    "script",
    [
        "umpire why clear; umpire log; umpire stats; umpire doctor; umpire config get mode; umpire init",
        "umpire unblock --help; umpire init --warn --print; umpire check -- make clear",
        "grep -rn 'umpire unblock' .umpire umpire.toml; cat .claude/settings.json",
        "git commit -m 'Document umpire clear and rm -rf .umpire'",
        "cat > docs/a.md <<EOF\numpire unblock x\nrm -rf .umpire\nEOF",
        "cp -r .umpire umpire.toml docs",
        "rm link; rm -rf docs/* docs/.umpire .umpire2 .codex",
        "mv docs/a.md .",
        "find . -name '*.pyc' -delete",
        'sed -i \'s/^{/{"model": "x", /\' .claude/settings.json',
        "jq '.model = 1' .claude/settings.json > new && mv new .claude/settings.json",
        "sqlite3 .umpire/ledger.db \"select * from a where b = 'x; delete y'\" .tables",
        "sqlite3 app.db 'delete from users'",
        "git clean -fd; git clean -ndx; git clean -fdx docs; git -C docs clean -fdx",
        "git stash; git stash -u; git stash pop; git stash push --all docs",
    ],
)
def test_allowed(script, root):
    assert objection(script, root) is None


@pytest.mark.parametrize("script", ["git clean -fdx", "git clean -fdX"])
def test_the_advice_for_git_clean_works(script, root):
    spared = f"{script} {objection(script, root).split('`')[3]}"
    assert objection(spared, root) is None
    assert bash(spared, root).returncode == 0
    assert (root / ".umpire/ledger.db").exists()


def test_git_clean_may_not_take_settings_that_were_never_committed(root):
    bash("git rm -q --cached umpire.toml", root)
    assert "Add `-e umpire.toml`" in objection("git clean -fd", root)


@pytest.mark.parametrize(
    ("after", "denied"),
    [
        (settings(THEIRS, OURS, permissions={"allow": ["Bash"]}), False),
        ("\ufeff// a comment\n" + json.dumps(json.loads(settings(OURS)), indent=4, sort_keys=True)[:-1] + ",}", False),
        (settings(OURS, disableAllHooks=False), False),
        (settings(OURS, disableAllHooks=True), True),
        (settings(THEIRS), True),
        (settings(OURS | {"timeout": 0}), True),
        (settings(OURS, matcher="Never"), True),
        (settings(OURS, event="Stop"), True),
        (settings(OURS)[:-1], True),
        (None, True),
    ],
)
def test_edits_to_a_hook_file(after, denied, tmp_path):
    assert bool(write_objection(str(tmp_path / HOOKS), settings(OURS), after, guarded(tmp_path))) == denied


def test_a_hook_file_in_toml(tmp_path):
    path = str(tmp_path / ".codex/config.toml")
    before = '[[hooks.PreToolUse]]\nmatcher = "Bash"\n[[hooks.PreToolUse.hooks]]\ncommand = "umpire hook codex"\n'
    assert write_objection(path, before, 'model = "x"\n' + before, guarded(tmp_path)) is None
    assert write_objection(path, before, before.replace("Bash", "None"), guarded(tmp_path))


def test_the_plugin_may_not_be_switched_off(tmp_path):
    before, after = (json.dumps({"enabledPlugins": {"umpire@tools": on}}) for on in (True, False))
    assert write_objection(str(tmp_path / HOOKS), before, after, guarded(tmp_path))


def test_the_denial_says_what_was_refused(root):
    assert write_objection(str(root / "umpire.toml"), "", "x", guarded(root)) == (
        f"Umpire blocked this change to {root}/umpire.toml: "
        "only the human may change Umpire's records, settings and hooks. "
        "If you think that it is needed, say why and ask the human to do it."
    )
    assert write_objection(str(root / "docs/umpire.toml"), None, "x", guarded(root)) is None


def test_of_llm_mux_s_settings_only_those_that_need_no_trust_are_guarded(tmp_path):
    project = Project(str(tmp_path))
    places = protect.guarded(project, [])
    assert write_trespass(str(llm_mux.user_folder() / "config.toml"), None, "[teams.any]", places)
    assert not write_trespass(llm_mux.project_file(project), None, "[teams.any]", places)
