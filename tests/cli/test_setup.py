"""`init`, `uninstall` and `doctor`."""

import json
import os
import shutil
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support.calculator import Calculator
from tests.support.files import write_tree
from umpire.changes.roles import INERT, role_of
from umpire.cli.app import build
from umpire.harnesses import REGISTRY, hook_files
from umpire.system.documents import jsonc
from umpire.system.text import decode

ALL = [f"--harness={name}" for name in REGISTRY]
JSON_FILES = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".github/hooks/umpire.json"]
THEIRS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hello"}]}]}, "theme": "é"}
PRETTY = json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n"
JSON_STYLES = {
    "comments": "// ours\n" + PRETTY.replace("{\n", "{ /* a */ // b\n", 1).replace('"é"', '"é", // last'),
    "bom": "\ufeff" + PRETTY,
    "crlf": PRETTY.replace("\n", "\r\n"),
    "mixed line ends": PRETTY.replace("\n", "\r\n", 3),
    "tabs": json.dumps(THEIRS, indent="\t"),
    "one line": json.dumps(THEIRS, separators=(",", ":")),
    "empty": "",
    "bare": "{ }",
    "empty hooks": '{"hooks": {"SessionStart": []}}',
}
TOML_STYLES = {
    "no last line end": '# ours\nmodel = "x"',
    "bom and crlf": '\ufeffmodel = "x"\r\n\r\n[a]\r\nb = 1 # c\r\n',
    "tables": '[plugins]\npaths = [\n  "a"  # b\n]\nenabled = ["a"]\n\n[projects."/a"]\ntrust_level = "trusted"\n[z]\n',
    "inline": 'plugins = { paths = [] }\nprojects = { "/a" = { trust_level = "trusted" } }\nhooks = { state = {} }\n',
    "dotted": 'plugins.enabled = ["a"]\nprojects."/a".trust_level = "trusted"\nhooks.state.a.enabled = true\n[z]\n',
    "scattered": '[projects."/a"]\na = 1\n[hooks.state.a]\n[z]\n[projects."/b"]\n[[hooks.Stop]]\n[hooks.state.b]\n',
    "comment": "# nothing yet\n",
    "empty": "",
}


@pytest.fixture
def root(tmp_path, monkeypatch, home):
    """A project, on a machine with no harness."""
    (programs := home / "bin").mkdir()
    for name in ("git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.chdir(Calculator(tmp_path).root)
    monkeypatch.setenv("PATH", str(programs))
    return tmp_path


def umpire(*arguments, code=0):
    result = CliRunner().invoke(build(), arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def contents(*folders):
    """Every file and folder, but for git's and Umpire's own."""
    paths = (path for folder in folders for path in folder.rglob("*"))
    kept = (path for path in paths if not {".git", ".umpire", ".local"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in kept}


def comes_and_goes(root, home, *options):
    """Installs twice and uninstalls. Returns the files as they were in between."""
    before = contents(root, home)
    umpire("init", *ALL, "--trust", *options)
    installed = contents(root, home)
    assert "added" not in umpire("init", *ALL, "--trust", *options) and contents(root, home) == installed
    umpire("uninstall", *options)
    assert contents(root, home) == before
    return installed


@pytest.mark.parametrize("options", [(), ("--user",)])
def test_every_file_written_is_guarded_and_goes_again(root, home, options):
    written = {path: data for path, data in comes_and_goes(root, home, *options).items() if data}
    written = {path: data for path, data in written.items() if "calc" not in path.name and "bin" not in path.parts}
    assert {str(path) for path in written if not path.name.startswith(".git")} <= {
        file.path for file in hook_files(str(root))
    }
    for path in filter(lambda path: path.is_relative_to(root), written):
        assert role_of(path.relative_to(root).as_posix()) == INERT
        assert os.fsencode(root.parent) not in written[path]


@pytest.mark.parametrize("style", JSON_STYLES)
def test_json_settings_survive(root, home, style):
    text = JSON_STYLES[style]
    write_tree(root, dict.fromkeys(JSON_FILES, text))
    write_tree(home, {".copilot/config.json": text, ".gemini/trustedFolders.json": text})
    installed = comes_and_goes(root, home)
    for name in JSON_FILES:
        assert "umpire hook" in str(settings := jsonc.loads(decode(installed[root / name])))
        assert ("echo hello" in str(settings)) == ("echo hello" in text)


@pytest.mark.parametrize("style", TOML_STYLES)
def test_toml_settings_survive(root, home, style):
    write_tree(root, {"gptme.toml": TOML_STYLES[style]})
    write_tree(home, {".codex/config.toml": TOML_STYLES[style]})
    installed = comes_and_goes(root, home)
    plugins = tomllib.loads(decode(installed[root / "gptme.toml"]))["plugins"]
    assert ".gptme/plugins/umpire_guard" in plugins["paths"] and plugins.get("enabled") in (None, ["a", "umpire_guard"])


@pytest.mark.parametrize("style", TOML_STYLES)
def test_a_later_change_to_toml_survives_too(root, home, style):
    write_tree(home, {".codex/config.toml": TOML_STYLES[style]})
    umpire("init", "--harness=codex", "--trust")
    with (config := home / ".codex/config.toml").open("a") as file:
        file.write("\n[later]\na = 1\n")
    umpire("uninstall")
    original = tomllib.loads(TOML_STYLES[style].removeprefix("\ufeff"))
    assert tomllib.loads(decode(config.read_bytes())) == original | {"later": {"a": 1}}


def test_a_clone_without_the_receipts_can_uninstall(root, home):
    before = contents(root)
    umpire("init", *ALL)
    shutil.rmtree(home / ".local/state")
    umpire("uninstall")
    assert contents(root) == before


def test_trust_that_was_there_stays_and_distrust_comes_back(root, home):
    files = {
        ".codex/config.toml": f'[projects."{root}"]\ntrust_level = "untrusted" # for now\n',
        ".copilot/config.json": json.dumps({"trustedFolders": [str(root)]}),
        ".gemini/trustedFolders.json": json.dumps({str(root.parent): "TRUST_FOLDER", str(root): "DO_NOT_TRUST"}),
        ".config/gptme/config.toml": '[plugins]\nenabled = ["a"]\n',
    }
    write_tree(home, files)
    installed = comes_and_goes(root, home)
    assert [name for name in files if installed[home / name] == files[name].encode()] == [".copilot/config.json"]
    assert b"enabled" not in installed[root / "gptme.toml"]


def test_two_projects_share_the_users_files(root, home, tmp_path_factory, monkeypatch):
    before, other = contents(home), tmp_path_factory.mktemp("other")
    for command, folder in [("init", root), ("init", other), ("uninstall", root)]:
        monkeypatch.chdir(folder)
        umpire(command, *ALL, *["--trust"] * (command == "init"))
    monkeypatch.chdir(other)
    assert "skips" not in umpire("init", *ALL)
    umpire("uninstall")
    assert contents(home) == before


def test_variables_move_the_users_folders(root, home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / name))
    installed = comes_and_goes(root, home, "--user")
    expected = "CLAUDE_CONFIG_DIR/settings.json CODEX_HOME/config.toml COPILOT_HOME/hooks/umpire.json"
    expected += " GEMINI_CLI_HOME/.gemini/settings.json XDG_CONFIG_HOME/opencode/plugins/umpire.js"
    assert all(installed[home / name] for name in expected.split())


def test_init_finds_the_harnesses_in_use(root, home):
    write_tree(root, {".github/workflows/ci.yml": ""})
    done = Calculator(root).umpire("init")
    assert done.returncode == 2 and "umpire init --harness NAME" in done.stderr
    write_tree(home, {".gemini/settings.json": "{}", "bin/codex": ""})
    write_tree(root, {"opencode.json": "{}"})
    (home / "bin/codex").chmod(0o755)
    lines = umpire("init").splitlines()
    assert [line[2:].partition(":")[0] for line in lines if "added" in line] == ["Codex", "Gemini CLI", "OpenCode"]
    assert [line.split("`")[1] for line in lines if line.startswith("!")] == [
        "umpire init --harness codex --trust",
        "umpire init --harness gemini --trust",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"hooks": '),
        (".claude/settings.json", "[]"),
        (".codex/hooks.json", '{"hooks": []}'),
        (".codex/hooks.json", '{"hooks": null}'),
        (".gemini/settings.json", '{"hooks": {"AfterTool": 1}}'),
        ("gptme.toml", "[plugins"),
        ("gptme.toml", 'plugins.paths = "a"'),
        (".opencode/plugins/umpire.js", "// someone else's"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(root, name, text):
    write_tree(root, {name: text})
    output = umpire("init", *ALL, code=2)
    assert f"{root / name} " in output and "left alone" in output and output.count("added to") == len(REGISTRY) - 1
    assert (root / name).read_text() == text


def test_print_names_each_file_when_there_are_several(root, home):
    before = contents(root, home)
    assert json.loads(umpire("init", "--print", "--harness=copilot"))["version"] == 1
    assert "==> .codex/hooks.json <==\n{" in umpire("init", "--print", *ALL)
    assert contents(root, home) == before


def problems(code=1):
    findings = json.loads(umpire("doctor", "--json", code=code))["findings"]
    return [f"{each['subject']}: {each['message']}" for each in findings if each["status"] == "problem"]


def test_doctor_rehearses_each_harness_and_knows_which_lack_trust(root):
    umpire("init", *ALL)
    assert [each.partition(": it skips")[0] for each in problems()] == ["Codex", "Copilot CLI", "Gemini CLI"]
    umpire("init", "--trust")
    assert umpire("doctor").count("its repeat was blocked") == len(REGISTRY)


@pytest.mark.parametrize(
    ("harness", "name", "old", "new", "said"),
    [
        ("codex", ".codex/hooks.json", "30", "31", "that Umpire installs"),
        ("claude-code", ".claude/settings.json", "|Monitor|PowerShell", "", "PreToolUse for Monitor and PowerShell"),
        ("copilot", ".github/hooks/umpire.json", "|str_replace_editor", "", "lack preToolUse for str_replace_editor"),
        ("gemini", ".gemini/settings.json", "PreCompress", "Notification", "they lack PreCompress"),
        ("codex", ".codex/hooks.json", "{", "{ // ours\n", "has comments"),
        ("gemini", ".gemini/settings.json", "{", "\ufeff{", "has a byte order mark"),
        ("codex", "~/.codex/config.toml", "sha256:", "sha256:0", "--trust"),
        ("codex", "~/.codex/config.toml", "trusted_hash", "enabled = false\ntrusted_hash", "--trust"),
        ("codex", "~/.codex/config.toml", "[", "features.hooks = false\n[", "features.hooks = false"),
        ("copilot", ".github/hooks/umpire.json", "|create", "", "no hook is installed"),
        ("gemini", ".gemini/settings.json", "{", '{"hooksConfig": {"enabled": false},', "hooksConfig.enabled"),
        ("gptme", "gptme.toml", "paths", 'enabled = ["a"]\npaths', "`plugins.enabled`"),
        ("opencode", ".opencode/plugins/umpire.js", "throw", "return", "that Umpire installs"),
    ],
)
def test_doctor_catches_a_hook_that_would_not_run(root, harness, name, old, new, said):
    umpire("init", "--harness", harness, "--trust")
    path = Path(name).expanduser()
    path.write_text(path.read_text().replace(old, new, 1))
    assert said in "\n".join(problems())


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [(".git/index", "damaged", "index"), (".git/config", "[core]\nrepositoryformatversion = 9\n", "version")],
)
def test_doctor_catches_a_repository_that_git_refuses(root, name, text, said):
    write_tree(root, {name: text})
    assert [problem for problem in problems() if problem.startswith("git: git cannot read") and said in problem]


def test_hooks_that_mention_or_wrap_umpire_are_not_ours_to_remove(shop):
    shop.umpire("uninstall")
    commands = ["./policy.sh # before the umpire hook does", "./lint.sh && umpire hook claude-code"]
    text = json.dumps(
        {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": each} for each in commands]}]}}
    )
    write_tree(shop.root, {".claude/settings.json": text})
    shop.umpire("init", "--harness", "claude-code")
    assert all(each in (shop.root / ".claude/settings.json").read_text() for each in commands)
    shop.umpire("uninstall")
    assert (shop.root / ".claude/settings.json").read_text() == text


def test_doctor_catches_a_handler_that_voids_codex_s_file(shop):
    write_tree(shop.root, {".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "x"}]}]}}'})
    shop.umpire("init", "--harness", "codex", "--trust")
    assert '"http"' in shop.umpire("doctor", code=1).stdout
