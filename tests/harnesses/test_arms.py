"""Naming an arm, and what is started for it."""

import json
import sys

import pytest

from tests.support.files import write_tree
from umpire.harnesses import hook_files
from umpire.harnesses.running.arms import Arm, arm_named, arms_on_path
from umpire.harnesses.running.launch import Job, launch_for
from umpire.settings.loading import load_settings
from umpire.system.errors import UmpireError

KEYS = """ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY OPENROUTER_API_KEY GEMINI_API_KEY GITHUB_TOKEN
    COPILOT_PROVIDER_API_KEY AWS_SECRET_ACCESS_KEY GOOGLE_APPLICATION_CREDENTIALS NPM_TOKEN DB_PASSWORD
    CODEX_GATE GPTME_GATE OPENCODE_GATE PROFILE_GATE SCRIPT_GATE""".split()
HARMLESS = "PATH HTTPS_PROXY SSH_AUTH_SOCK GIT_CONFIG_KEY_0 CLAUDE_CODE_MAX_OUTPUT_TOKENS PASSWORD_STORE_DIR".split()
USER_FILES = {
    ".codex/config.toml": '[model_providers.gate]\nenv_key = "CODEX_GATE"\n',
    ".codex/work.config.toml": 'model_provider = "gate"\n',
    ".config/gptme/config.toml": '[[providers]]\nname = "gate"\napi_key_env = "GPTME_GATE"\n',
    ".config/opencode/opencode.jsonc": """{"model": "openrouter/x", // mine
        "provider": {"gate": {"options": {"apiKey": "{env:OPENCODE_GATE}"}}}}""",
}
CONFIG = """
profiles.work = {model = "openai:x", api_key_env = "PROFILE_GATE"}
[arms]
"command:mine" = {command = ["mine"], pass_env = ["SCRIPT_GATE", "OPENAI_API_KEY", "HTTPS_PROXY"]}
"codex:gated".args = ["--profile", "work"]
"claude-code:bedrock".env = {CLAUDE_CODE_USE_BEDROCK = "1"}
"copilot:own".env = {COPILOT_PROVIDER_BASE_URL = "http://localhost:1"}
"""


@pytest.fixture
def configured(home):
    def load(text=""):
        write_tree(home, {".config/umpire/config.toml": text})
        settings = load_settings(None)
        assert not settings.problems
        return settings

    return load


@pytest.fixture
def plan(home, tmp_path, configured):
    def make(name, config="", env=None, **job):
        settings, job = configured(config), Job("Fix it.", tmp_path, None, None, **job)
        environ = {"HOME": str(home), **(env or {})}
        return launch_for(arm_named(name, settings), job, settings, tmp_path / "scratch", environ).plan()

    return make


@pytest.mark.parametrize(
    ("name", "arm"),
    [
        ("codex", Arm("codex:default", "codex")),
        ("opencode:ollama/qwen3:8b", Arm("opencode:ollama/qwen3:8b", "opencode", "ollama/qwen3:8b")),
        ("umpire:openai:gpt-5", Arm("umpire:openai:gpt-5", "umpire", "openai:gpt-5")),
        ("command:./a.sh 'b c'", Arm("command:./a.sh 'b c'", "command", None, ("./a.sh", "b c"))),
    ],
)
def test_a_name_is_read(name, arm, configured):
    assert arm_named(name, configured()) == arm


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("claude:opus", "Start with one of: claude-code, codex"),
        ("codex:", "use `codex:default`"),
        ("codex:--yolo", "use `codex:default`"),
        ("command", "names no program"),
        ("command:sh 'a", "Correct its quoting"),
        ("umpire:wrok", r"no profile \(work\)"),
    ],
)
def test_a_bad_name_is_refused_with_the_fix(name, advice, configured):
    with pytest.raises(UmpireError, match=advice):
        arm_named(name, configured(CONFIG))


def test_an_arms_table_wins_over_its_harnesss(configured):
    tables = """[arms]
        codex = {command = ["npx", "codex"], args = ["-a"], env = {A = "1", B = "1"}}
        "codex:m" = {args = ["-b"], env = {B = "2"}}"""
    arm = arm_named("codex:m", configured(tables))
    assert (arm.command, arm.args, arm.env) == (("npx", "codex"), ("-b",), {"A": "1", "B": "2"})


def test_the_harnesses_on_the_path_are_arms(tmp_path, monkeypatch):
    for name in "claude", "gptme":
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert arms_on_path() == ["claude-code:default", "gptme:default"]


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("claude-code", "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN"),
        ("claude-code:bedrock", "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN AWS_SECRET_ACCESS_KEY"),
        ("codex", "OPENAI_API_KEY"),
        ("codex:gated", "CODEX_GATE"),
        ("copilot", "GITHUB_TOKEN"),
        ("copilot:own", "COPILOT_PROVIDER_API_KEY"),
        ("gemini", "GEMINI_API_KEY GOOGLE_APPLICATION_CREDENTIALS"),
        ("gptme:openrouter/anthropic/x", "OPENROUTER_API_KEY"),
        ("gptme:gate/x", "GPTME_GATE"),
        ("gptme", "ANTHROPIC_API_KEY OPENAI_API_KEY OPENROUTER_API_KEY GEMINI_API_KEY"),
        ("opencode", "OPENROUTER_API_KEY"),
        ("opencode:gate/x", "OPENCODE_GATE"),
        ("umpire:anthropic:x", "ANTHROPIC_API_KEY"),
        ("umpire:work", "PROFILE_GATE"),
        ("command:mine", "OPENAI_API_KEY SCRIPT_GATE"),
        ("command:other", ""),
    ],
)
def test_an_arm_sees_only_its_own_credentials(name, own, plan, home):
    write_tree(home, USER_FILES)
    of_a_session = ["CLAUDECODE", "CLAUDE_CODE_SIMPLE", "GIT_DIR"]
    env = plan(name, CONFIG, dict.fromkeys(KEYS + HARMLESS + of_a_session, "x")).env
    assert [each for each in KEYS + of_a_session if each in env] == own.split()
    assert set(HARMLESS) <= set(env)


def test_a_projects_opencode_settings_cannot_ask_for_a_secret(plan, tmp_path):
    theirs = {"model": "gate/x", "provider": {"gate": {"options": {"apiKey": "{env:NPM_TOKEN}"}}}}
    write_tree(tmp_path, {"opencode.json": json.dumps(theirs)})
    assert "NPM_TOKEN" not in plan("opencode", env={"NPM_TOKEN": "x"}).env


def test_the_built_in_agent_gets_its_limits(plan):
    started = plan("umpire:work", CONFIG, max_cost=0.5, read_only=True)
    flags = "-p - --output-format json --progress --profile work --permission-mode plan --max-cost 0.5"
    assert started.argv == [sys.executable, "-P", "-m", "umpire", "agent", *flags.split()]
    assert started.stdin == b"Fix it."


@pytest.mark.parametrize(
    ("name", "loose", "strict"),
    [
        ("claude-code", ["--dangerously-skip-permissions"], "--permission-mode plan"),
        ("codex", ["-s", "danger-full-access"], "--sandbox read-only"),
        ("gemini", ["--approval-mode=auto_edit"], "--approval-mode plan"),
        ("gptme", ["-t", "shell"], "--tools read,"),
        ("opencode", ["--agent", "build"], "--agent plan"),
    ],
)
def test_read_only_wins_over_the_arms_arguments(name, loose, strict, plan):
    line = " ".join(plan(name, f"arms.{name}.args = {json.dumps(loose)}", read_only=True).argv)
    assert strict in line and " ".join(loose) not in line


def test_gemini_keeps_the_users_login_settings_and_telemetry(plan, home):
    theirs = {"hooks": {"BeforeTool": [{"hooks": []}]}, "telemetry": {"enabled": True}, "general": {"vimMode": True}}
    write_tree(home, {".gemini/settings.json": json.dumps(theirs), ".gemini/oauth_creds.json": "mine"})
    (started := plan("gemini")).lay_out()
    (file,) = started.files
    settings = json.loads(file.read_text())
    assert file.with_name("oauth_creds.json").read_text() == "mine"
    assert (settings["telemetry"], settings["general"]) == ({"enabled": True}, {"vimMode": True, "maxAttempts": 1})
    assert len(settings["hooks"]["BeforeTool"]) == 2


def test_claude_codes_own_settings_flag_does_not_displace_the_guard(plan):
    started = plan("claude-code", """arms.claude-code.args = ["--settings", '{"model": "opus"}']""")
    (settings,) = map(json.loads, started.files.values())
    assert started.argv.count("--settings") == 1 and settings["model"] == "opus" and settings["hooks"]["PreToolUse"]


def test_the_users_gemini_settings_stay_protected_beside_their_copy(plan, home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", plan("gemini").env["GEMINI_CLI_HOME"])
    assert f"{home}/.gemini/settings.json" in [file.path for file in hook_files("/project")]
