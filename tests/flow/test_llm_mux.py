"""Settings and workflows as llm-mux's users have them."""

import shlex
from pathlib import Path

import pytest
import tomlkit

from tests.flow.steps import apply, diff, query, says, shell, store
from tests.support.arms import Script, configure, reports, writes
from tests.support.files import write_tree
from tests.support.model import Model
from tests.support.shop import RIGHT
from umpire.flow.setup.backends import player_for
from umpire.flow.setup.ecosystems import detect_ecosystem
from umpire.flow.setup.teams import detect_team
from umpire.system.project import Project


def bring(folder, **tables):
    write_tree(folder, {"config.toml": tomlkit.dumps(tables)})


def program(script, **keys):
    return {"command": "sh", "args": ["-c", script, "sh"], **keys}


def test_its_backends_roles_teams_and_ecosystems_are_read_where_they_lie(bare, home):
    backends = {
        "off": program("echo off", enabled=False),
        "down": program("exit 1", max_retries=0),
        "up": program('printf "%s %s" "$LEVEL" "$1"', env=[["LEVEL", "2"]], timeout=600),
        "usual": program("echo usual"),
    }
    teams = {"go": {"detect": ["go.mod"], "roles": {"helper": {"backends": ["off", "down", "up"]}}}, "none": {}}
    projects = {"api": {"path": str(bare.root), "depends_on": ["db"]}, "db": {"path": "~/db", "type": "sql"}}
    tables = {"roles": {"helper": {"backends": ["usual"]}}, "ecosystems": {"shop": {"projects": projects}}}
    bring(home / ".config/llm-mux", defaults={"timeout": 300}, backends=backends, teams=teams, **tables)
    (bare.root / "go.mod").touch()
    names = "{{ ecosystem.projects | map(attribute='name') | join }}"
    ask = query(prompt=f"{{{{ team }}}} {{{{ ecosystem.current_project.depends_on[0] }}}} {names}", timeout=180)
    use = shell("use", "echo {{ steps.ask.outputs.up }}", **{"if": "team == 'go' and team != 'none'"})
    done = bare(ask, use)
    assert (done["result"], done["team"], done["ecosystem"]) == ("2 go db api, db", "go", "shop")
    assert bare(ask, args=["--team", "none"])["result"] == "usual"
    assert "Did you mean `shop`?" in bare(ask, args=["ecosystem=shpo"], code=2)["stderr"]
    bare(store('{"facts": [{"fact": "kept"}]}'))
    assert (home / ".config/llm-mux/memory/shop.db").exists()


def test_a_projects_file_waits_for_trust(bare):
    tables = {"roles": {"helper": {"backends": ["own"]}}, "teams": {"a": {"detect": ["."], "verify": "touch ran"}}}
    bring(bare.root / ".llm-mux", backends={"own": program("echo own", env=[["MY_TOKEN", "hunter2"]])}, **tables)
    assert "`helper` in .llm-mux/config.toml waits for trust" in bare(query(), code=2)["stderr"]
    assert "no team is detected" in bare(shell("a", "{{ team.verify }}"), code=1)["steps"]["a"]["error"]
    configure('route.arms = ["command:echo routed"]\n')
    assert bare(query())["result"] == "routed"
    assert "hunter2" not in bare.umpire("trust").stdout
    assert bare(query())["result"] == "own"
    bring(bare.root / ".llm-mux", backends={"own": program("echo changed")}, **tables)
    assert "The backend `own` in .llm-mux/config.toml waits" in bare(query(), code=2)["stderr"]


def test_a_broken_file_troubles_only_the_workflows_that_may_need_it(bare, home):
    write_tree(home, {".config/llm-mux/config.toml": "[roles"})
    assert "warning" not in bare(shell("a", "true"))["stderr"]
    assert "cannot be read as TOML" in bare(query(), code=2)["stderr"]


def test_an_address_gets_its_own_key_and_no_other(bare, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    with Model(["Hello."]) as model:
        backends = {"local": {"command": f"{model.url}/v1", "model": "llama"}}
        assert bare(query(), backends=backends, roles={"helper": {"backends": ["local"]}})["result"] == "Hello."
    [request] = model.requests
    assert request.body["model"] == "llama" and "not-for-this-server" not in str(request.headers)


@pytest.mark.parametrize(
    ("table", "model", "words", "keys"),
    [
        ({"command": "claude", "args": ["-p"]}, None, "claude -p {prompt}", "ANTHROPIC_API_KEY"),
        ({"command": "https://x/v1/", "model": "m", "api_key": "${K}"}, "chat:m", "https://x/v1 --api-key-env K", "K"),
        ({"command": "http://x:11434", "model": "m", "api_key_env": "K"}, "chat:m", "http://x:11434/v1", "K"),
        ({"type": "claude-api", "model": "m"}, "anthropic:m", "--api-key-env ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_backend_as_an_arm(table, model, words, keys):
    arm = player_for("name", table).arm
    assert arm.model == model and words in " ".join([*arm.command, *arm.args]) and keys in arm.pass_env


def test_a_backends_own_retries(bare):
    limited = Script("limited", reports("rate_limited"))
    slow = Script("slow", f'if [ "$TURN" = 1 ]; then {reports("timeout")}; else echo late; fi')
    backends = {
        "limited": {"command": "sh", "args": shlex.split(limited.arm)[1:], "retry_rate_limit": False},
        "slow": {"command": "sh", "args": shlex.split(slow.arm)[1:], "retry_timeout": True},
    }
    assert bare(query(), backends=backends, roles={"helper": {"backends": list(backends)}})["result"] == "late"
    assert len(limited.prompts) == 1


@pytest.mark.parametrize("keys", [{}, {"verify": "{{ team.verify }}"}])
def test_a_teams_check_verifies_an_apply(flow, keys):
    teams = {"python": {"detect": ["*.py"], "verify": "cd . && grep -q 'a + b' calc.py"}}
    step = {key: value for key, value in apply().items() if key != "verify"} | keys
    assert flow(shell("ask", says(diff(RIGHT))), step, teams=teams)["steps"]["fix"]["verified"]


def test_a_backend_can_play_a_whole_task_under_the_teams_check(flow):
    task = {"name": "task", "type": "run", "role": "helper", "prompt": "Fix it."}
    teams = {"python": {"detect": ["*.py"], "verify": "grep -q 'a + b' calc.py", "roles": {"helper": ["own"]}}}
    done = flow(task, teams=teams, backends={"own": program(writes(RIGHT))})["steps"]["task"]
    assert (done["verified"], done["arms"]) == (True, ["command:own"])


def test_the_nearest_marker_and_the_innermost_project_win(tmp_path):
    write_tree(
        tmp_path, {"go.mod": "", "repo/Gemfile": "", "repo/web/a[1].json": "", "repo/web/src/a": "", "repo2/a": ""}
    )
    root, teams = tmp_path / "repo", {"go": {"detect": ["go.mod"]}, "ruby": {"detect": ["Gemfile"]}}
    assert detect_team(teams | {"node": {"detect": ["a[1].json"]}}, root / "web/src", root) == "node"
    assert detect_team(teams, root / "web/src", root) == "ruby"
    assert detect_team(teams, tmp_path / "repo2", tmp_path / "repo2") is None
    ecosystems = {"all": {"projects": {"a": {"path": str(root)}}}, "web": {"projects": {"b": {"path": "web"}}}}
    assert str(detect_ecosystem(ecosystems, root / "web/src", Project(str(root)))) == "web"
    alone = detect_ecosystem(ecosystems, tmp_path / "repo2", Project(str(tmp_path / "repo2")))
    assert (bool(alone), alone["current_project"]["name"]) == (False, "repo2")


def test_a_workflow_in_its_folders_goes_one_step_at_a_time(bare, home):
    bare.path = Path(home, ".config/llm-mux/workflows/mine.toml")
    first = shell("first", "cat zero > one", depends_on=["zero"])
    bare.write(first, shell("second", "cat one"), shell("zero", "echo {{ args.arg0 }} > zero"))
    assert bare.umpire("flow", "run", "mine", "a word").stdout == "a word\n"
