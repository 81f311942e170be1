import json
import sys
import urllib.error
import urllib.request

import pytest

from tests.support import claude_code, rig
from tests.support.model import Call, HttpError, Model


def test_claude_code_edits_a_file_as_scripted(tmp_path):
    file = tmp_path / "calc.py"
    file.write_text("total = a - b\n")
    interfaces = "import socket; print('interfaces:', *(name for _, name in socket.if_nameindex()), 'only')"
    steps = [
        claude_code.read(file),
        claude_code.edit(file, "a - b", "a + b"),
        claude_code.subagent("LOOK-AROUND", run_in_background=False),
        "Fixed.",
    ]
    routes = {"LOOK-AROUND": [claude_code.bash(f'python -c "{interfaces}"'), "Looked."]}
    run = claude_code.run(tmp_path, steps, routes=routes)
    assert run.exit_code == 0, run.stdout + run.stderr
    assert file.read_text() == "total = a + b\n"
    assert run.told("total = a - b") and run.told("interfaces: lo only", route="LOOK-AROUND")


def test_nothing_is_inherited(tmp_path, monkeypatch, home):
    monkeypatch.setenv("A_SECRET", "1")
    run = rig.run([sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"], cwd=tmp_path)
    env = json.loads(run.stdout)
    assert sorted(env) == ["HOME", "LANG", "PATH", "TMPDIR"] and env["HOME"] != str(home)


def test_nothing_outlives_a_run_that_takes_too_long(tmp_path):
    fcntl = pytest.importorskip("fcntl")
    run = rig.run(["sh", "-c", "setsid flock lock sleep 60 & echo started; sleep 60"], cwd=tmp_path, timeout=1)
    assert (run.exit_code, run.stdout) == (None, "started\n")
    with open(tmp_path / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.parametrize(
    ("path", "key", "field"),
    [
        ("/v1/messages", "messages", "content"),
        ("/v1/responses", "input", "content"),
        ("/v1/chat/completions", "messages", "content"),
        ("/v1beta/models/m:streamGenerateContent?alt=sse", "contents", "parts"),
    ],
)
def test_the_model_follows_its_script_in_each_format(path, key, field):
    def ask(prompt, tools=("a tool",)):
        body = {key: [{"role": "user", field: [{"text": prompt}]}], "tools": tools, "stream": True}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(model.url + path, json.dumps(body).encode()) as response:
            return response.read().decode()

    with Model([Call("shell", {"a": 1}), "In prose.", HttpError(429)], {"MARK": ["On a route."]}) as model:
        assert "Done." in ask("a title", tools=())
        assert '"name": "shell"' in ask("go")
        assert "On a route." in ask("a MARK")
        assert "In prose." in ask("go")
        with pytest.raises(urllib.error.HTTPError, match="429"):
            ask("go")
    assert [request.route for request in model.requests] == [None, None, "MARK", None, None]
