"""The agent as a process: signals, what it leaves behind, what it loads, and as an arm of `umpire run`."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from atif import Trajectory

from tests.agent.rig import TASK, address, bash, edit, is_running, until
from tests.support.command_line import umpire
from tests.support.model import HttpError, Model
from tests.support.shop import BIN, BUG, CHECK, RIGHT, code

MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda each: each.name)
def test_a_signal_leaves_a_transcript_a_session_and_no_process(project, nap, number, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # SIGKILL leaves the sandbox's /tmp behind
    if number != signal.SIGHUP:
        project.configure(f"mcp.calc.command = {json.dumps([sys.executable, MCP_SERVER, nap])}")
    steps = [bash(nap, run_in_background=True), bash(f"setsid {nap} & touch started; {nap}")]
    with Model(steps) as model, project.start(model, "--transcript", "run.json") as agent:
        until((project.root / "started").exists)
        agent.send_signal(number)
        stdout, stderr = agent.communicate(timeout=60)
    trajectory = Trajectory.model_validate_json((project.root / "run.json").read_text())
    assert [step.tool_calls[0].function_name for step in trajectory.steps[2:]] == ["Bash", "Bash"]
    if number == signal.SIGKILL:
        assert trajectory.extra["outcome"]["status"] == "running"
        until(lambda: not is_running(nap))
    else:
        assert (agent.returncode, is_running(nap)) == (17, False) and "Traceback" not in stderr
        assert trajectory.extra["outcome"] == json.loads(stdout)["outcome"]
        assert trajectory.extra["outcome"]["failure"]["message"] == f"Stopped by {number.name}."
    project.configure()
    assert "ended before this call finished" in project.run([], "--resume").results[1]


def test_ctrl_c_ends_a_wait_for_retry_after(project):
    project.configure("retry.max_wait_s = 3600")
    with Model([HttpError(429, headers={"Retry-After": "3600"})]) as model, project.start(model, "--progress") as agent:
        assert any(line.startswith("Retrying in 3600 s") for line in agent.stderr)
        agent.send_signal(signal.SIGINT)
        stdout, _ = agent.communicate(timeout=60)
    assert (agent.returncode, json.loads(stdout)["outcome"]["status"], len(model.requests)) == (17, "cancelled", 1)


def test_umpire_run_uses_it_as_an_arm(project):
    project.commit()
    with Model([edit(BUG, RIGHT), "Fixed."]) as model:
        project.configure(f'agent.base_url = "{address(model, "chat")}"')
        arguments = ["run", TASK, "--arm", "umpire:chat:scripted", "--check", CHECK, "--output-format", "json"]
        done = subprocess.run([BIN / "umpire", *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert (json.loads(done.stdout)["arm"], json.loads(done.stdout)["result"]) == ("umpire:chat:scripted", "Fixed.")
    assert (project.root / "calc.py").read_text() == code(RIGHT)
    assert json.loads(umpire("run", "--json", code=2).stdout).keys() == json.loads(done.stdout).keys()


def test_only_what_is_needed_is_loaded(project):
    def loaded(*arguments):
        argv = [sys.executable, "-X", "importtime", "-m", "umpire", *arguments]
        done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert not loaded("agent", "--help") & {"umpire.agent", "httpx2"}
    with Model([]) as model:
        modules = loaded(*project.arguments(model, "-p", TASK))
    packages = {name.partition(".")[0] for name in modules}
    assert "httpx2" in packages and not packages & {"anthropic", "openai", "mcp", "prompt_toolkit"}
