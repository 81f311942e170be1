import json

import pytest

from tests.support.files import write_tree
from tests.support.territories import KEY_VARIABLE, REAL_KEY
from umpire.sandbox.entries import entrant_named
from umpire.settings.loading import load_settings
from umpire.system.errors import UmpireError


@pytest.fixture(autouse=True)
def no_provider(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def named(home):
    def name(arm, config="", **defaults):
        write_tree(home, {".config/umpire/config.toml": config})
        return entrant_named(arm, load_settings(None), defaults)

    return name


@pytest.mark.parametrize(
    ("arm", "words"),
    [
        ("codex", "must name its provider"),
        ("codex:gpt-5.5", "must name its provider"),
        ("umpire:openai:default", "no exact model"),
        ("orcale", "Did you mean `oracle`"),
        ("oracle:openai:gpt-5", "it takes no model"),
        ("claude-code:openai:gpt-5", "does not speak openai's API"),
        ("gemini:google:gemini-3,reasoning=high", "takes no reasoning effort"),
        ("umpire:openai:gpt-5,reasoning=huge", "reasoning"),
        ("umpire:openai:gpt-5,effort=high", "unknown option"),
        ("umpire:openai:gpt-5,input_price=cheap", "input_price"),
        ("umpire:groq:llama", "Add `,base_url=URL`"),
        ("umpire:chat:m,base_url=http://me:hunter22@127.0.0.1/v1", "has a login"),
    ],
)
def test_a_bad_arm_is_refused_with_the_fix(named, arm, words):
    with pytest.raises(UmpireError, match=words) as refusal:
        named(arm)
    assert "hunter22" not in str(refusal.value)


def test_an_arms_options_outrank_the_flags_and_those_its_profile(named):
    profile = '[profiles.fast]\nmodel = "ollama:qwen3:8b"\nreasoning = "low"\nbase_url = "http://127.0.0.1:1/v1"'
    entrant = named("umpire:fast,reasoning=high", profile, reasoning="medium", base_url="http://127.0.0.1:2/v1/")

    assert (entrant.label, entrant.arm) == ("umpire:ollama:qwen3:8b,reasoning=high", "umpire:fast")
    assert (entrant.base_url, entrant.wire, entrant.needs_key) == ("http://127.0.0.1:2/v1", "chat", False)


def test_a_key_is_read_where_it_is_needed_and_never_stored(named):
    commanded = named("umpire:p", f'[profiles.p]\nmodel = "openai:gpt-5"\napi_key_cmd = "echo {REAL_KEY}"')
    assert commanded.upstream().key == REAL_KEY
    variable = named(f"umpire:openai:gpt-5,api_key_env={KEY_VARIABLE}")

    assert variable.upstream().key == REAL_KEY
    assert REAL_KEY not in commanded.model_dump_json() + variable.model_dump_json() + repr(variable.upstream())
    with pytest.raises(UmpireError, match="ANTHROPIC_API_KEY is not set"):
        named("umpire:anthropic:claude-sonnet-5").upstream()


def test_a_harness_from_npm_is_pinned_with_the_packages_that_it_needs(named, tmp_path):
    files = {
        "codex/bin/run": "#!/bin/sh\n",
        "codex/package.json": json.dumps({"optionalDependencies": {"native": "1"}}),
    }
    write_tree(modules := tmp_path / "node_modules", files | {"native/binary": "1", "unrelated/x": ""})
    (modules / "codex/bin/run").chmod(0o755)
    config = f'[arms.codex]\ncommand = ["{modules}/codex/bin/run"]\nenv = {{ RUST_LOG = "error", NPM_TOKEN = "x" }}'
    entrant = named("codex:openai:gpt-5.5", config)

    shown = {path.name for path in entrant.program().shown if modules in path.parents}
    assert (shown, entrant.env) == ({"run", "codex", "native"}, {"RUST_LOG": "error"})
    (modules / "native/binary").write_text("22")
    with pytest.raises(UmpireError, match=f"pinned to SHA-256 {entrant.version}, and .* has changed"):
        entrant.program()


def test_a_command_that_fetches_the_latest_is_refused(named, tmp_path):
    (tmp_path / "npx").touch(0o755)

    with pytest.raises(UmpireError, match="cannot be pinned"):
        named("codex:openai:gpt-5.5", f'[arms.codex]\ncommand = ["{tmp_path}/npx", "@openai/codex@latest"]')
