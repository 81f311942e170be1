import json

import pytest

from tests.flow.steps import apply, diff, query, role, says, shell, store
from tests.support.arms import Script, configure
from tests.support.files import write_tree
from tests.support.shop import RIGHT
from umpire.flow.secrets import Secrets
from umpire.settings.loading import load_settings

SECRET = "hunter2hunter2"


def files_holding(text, *folders):
    return [
        path
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("GITHUB_TOKEN", SECRET, True),
        ("GH_PAT", SECRET, True),
        ("DB_PASS", "abc", True),
        ("DATABASE_URL", f"postgres://me:{SECRET}@db/shop", True),
        ("ANYTHING", "ghp_" + "a1B2" * 9, True),
        ("WORK", SECRET, True),  # a profile takes its key from it
        ("MAX_TOKEN_COUNT", "100000", False),
        ("USE_AUTH", "true", False),
        ("OLDPWD", "/home/me", False),
    ],
)
def test_which_variables_are_secret(monkeypatch, name, value, is_secret):
    configure('[profiles.work]\nmodel = "chat:m"\napi_key_env = "WORK"\n')
    monkeypatch.setenv(name, value)
    assert (name in Secrets.of(load_settings(None)).variables) == is_secret


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        ("+    page = fetch(token=next_token)", True),
        (f"DB_PASSWORD={SECRET}", False),
        (f"at https://me:{SECRET}@x/", False),
    ],
)
def test_code_reaches_a_model_whole_and_a_setting_does_not(text, stays):
    assert (Secrets().conceal(text) == text) == stays


def test_a_command_gets_a_secret_and_no_model_store_or_record_does(bare, home, monkeypatch):
    monkeypatch.setenv("GH_PAT", SECRET)
    monkeypatch.setenv("REGION", "north")
    arm = Script("arm", "echo Seen.")
    prompt = "{{ env.REGION }} {{ env.GH_PAT | upper }} {{ steps.a.output | reverse }} {{ item[1:] }} {{ env | list }}"
    steps = (
        shell("a", "echo {{ env.GH_PAT }}; [ {{ 'x ' ~ env.GH_PAT }} = \"x $GH_PAT\" ]"),
        query(prompt=prompt, for_each="[env.GH_PAT]", **{"if": "env.GH_PAT and not env.ABSENT"}),
        store('{"facts": [{"fact": "{{ steps.a.output }} {{ env.GH_PAT[1:] }} {{ args.token | length }}"}]}'),
        shell("last", "echo {{ item }} {{ args.token }}; false", for_each="[env.GH_PAT]", depends_on=["ask", "keep"]),
    )
    done = bare(*steps, roles=role(arm), args=["token=open-sesame"], code=1)
    assert arm.prompts == ["north [REDACTED] ]detcader[ redacted] []"]
    assert done["steps"]["keep"]["status"] == "completed" and SECRET[1:] not in json.dumps(done)
    assert files_holding(SECRET[1:], home, bare.root) == files_holding("open-sesame", home, bare.root) == []
    assert SECRET not in bare.umpire("flow", "run", bare.path, "token=x", "--dry-run").stdout
    assert "Give it again: token=..." in bare(*steps, roles=role(arm), args=["--resume"], code=2)["stderr"]


def test_a_check_names_a_secret_and_so_the_ledger_never_has_it(shop, flow, monkeypatch):
    monkeypatch.setenv("GH_PAT", SECRET)
    check = 'grep -q "a + b" calc.py && [ {{ env.GH_PAT }} = "$GH_PAT" ]'
    assert flow(shell("ask", says(diff(RIGHT))), apply(verify=check))["steps"]["fix"]["verified"]
    assert files_holding(SECRET, shop.root) == []


def test_a_project_cannot_set_a_variable(bare):
    files = {".env": "LEVEL=2\n", "umpire.toml": 'arms.command.env.LEVEL = "2"\n'}
    write_tree(bare.root, files | {".llm-mux/config.toml": '[env]\nLEVEL = "2"\n'})
    assert bare(shell("a", "echo {{ env.LEVEL | default('unset') }} ${LEVEL-unset}"))["result"] == "unset unset"
    assert "`env` is not supported" in bare(shell("a", "true"), env={"LEVEL": "2"}, code=2)["stderr"]
