"""Bash, background jobs and the sandbox."""

import os
import shutil
import subprocess
import uuid

import pytest

from tests.agent.rig import KEY, bash, is_running
from tests.support.model import Call
from tests.support.programs import missing, need


def jobs(action, id=None, **more):
    return Call("Jobs", {"action": action, "id": id, **more})


@pytest.fixture
def bubblewrap():
    probe = [need("bwrap"), "--ro-bind", "/", "/", "--proc", "/proc", "--unshare-pid", "true"]
    if subprocess.run(probe, capture_output=True).returncode:
        missing("a kernel that lets bubblewrap run")


@pytest.fixture(params=["off", "required"])
def sandbox(request):
    if request.param == "required":
        request.getfixturevalue("bubblewrap")
    return request.param


def test_output_exit_codes_and_timeouts(project, sandbox, nap):
    flood = "echo first; head -c 20000000 /dev/zero | tr '\\0' x; echo; echo last"
    mixed, silent, long, late = project.use(
        bash("echo out; printf '\\033[31merr\\033[0m \\377\\n' >&2; exit 3"),
        bash("cat"),
        bash(flood),
        bash(f"echo so far; {nap}", timeout=500),
        sandbox=sandbox,
    )
    assert (mixed, silent) == ("out\nerr \ufffd\n[Exit code 3]", "[No output]")
    assert long.startswith("first\nx") and long.endswith("x\nlast") and len(long) <= 30_000
    assert "[… 19,970,0" in long
    assert late.endswith("[Stopped after 500 ms. Give a longer `timeout`, or use `run_in_background`.]")
    assert not is_running(nap)


def test_nothing_that_a_command_leaves_behind_outlives_it(project, sandbox, nap):
    seen = []
    steps = [
        bash(f"{nap} & (setsid nohup {nap} >/dev/null 2>&1 &); echo left"),
        lambda _: seen.append(is_running(nap)) or "Ok.",
    ]
    assert (project.run(steps, sandbox=sandbox).results, seen) == (["left"], [False])


def test_jobs_are_listed_read_and_stopped_and_end_with_the_conversation(project, sandbox, nap):
    server = f"echo up; touch ready; until [ -e go ]; do sleep 0.01; done; echo more; touch said; {nap}"
    seen = []
    steps = [
        [
            bash(server, run_in_background=True),
            bash(nap, run_in_background=True),
            bash("exit 4", run_in_background=True),
        ],
        [bash("until [ -e ready ]; do sleep 0.01; done"), jobs("read", "job-1"), jobs("read", 3, timeout=30_000)],
        [
            bash("touch go; until [ -e said ]; do sleep 0.01; done"),
            jobs("stop", "job-1"),
            jobs("list"),
            jobs("read", "x"),
        ],
        lambda _: seen.append(is_running(nap)) or "Ok.",
    ]
    started, _, _, _, first, ended, _, stopped, listed, unknown = project.run(steps, sandbox=sandbox).results
    assert started == "Started job-1. Read or stop it with Jobs."
    assert (first, ended) == ("up\n[job-1: running]", "[job-3: exited 4]")
    assert stopped.startswith("more\n") and stopped.endswith("[job-1: stopped]")
    assert [line.split("  ")[1] for line in listed.splitlines()] == ["stopped", "running", "exited 4"]
    assert unknown.startswith("There is no job `x`.")
    assert seen == [True] and not is_running(nap)


def test_a_child_sees_no_variable_that_the_configuration_names_as_a_key(project, monkeypatch):
    project.commit()
    project.configure(
        'agent.api_key_env = "ALPHA"\nagent.pre_tool_hook = "env > hook.env"\n'
        'profiles.unused = { model = "chat:x", api_key_env = "BETA" }\n'
    )
    project.add({"umpire.toml": 'profiles.untrusted = { model = "chat:x", api_key_env = "GAMMA" }'})
    keys = {name: f"value-of-{name}" for name in ("ALPHA", "BETA", "GAMMA", "DELTA", "OPENROUTER_API_KEY")}
    for name, value in (keys | {"COPY": keys["DELTA"], "ORDINARY": "kept"}).items():
        monkeypatch.setenv(name, value)
    run = project.run([bash("env")], "--api-key-env", "DELTA")
    assert run.requests[0].headers["authorization"] == "Bearer value-of-DELTA"
    for environment in (run.results[0], (project.root / "hook.env").read_text()):
        assert "ORDINARY=kept" in environment and "value-of" not in environment and KEY not in environment


def test_bubblewrap_confines_writes_to_the_workspace(project, bubblewrap, tmp_path, home):
    project.commit()
    (allowed := tmp_path / "allowed").mkdir()
    project.configure(f'agent.writable = ["{allowed}"]')
    scratch = f"/tmp/{uuid.uuid4()}"
    run = project.run(
        [
            [
                bash(f"echo x > {path}")
                for path in ("../escaped", home / "escaped", ".git/hooks/pre-commit", ".git/config")
            ],
            bash(f"echo kept > {scratch} && touch new {allowed}/new && git add new && git commit -qm new"),
            bash(f"cat {scratch}; git log --format=%B -1; grep -c {KEY} /proc/*/environ | grep -v :0"),
        ],
        sandbox=None,
    )
    assert all("Read-only file system" in each and "agent.writable" in each for each in run.results[:4])
    assert run.results[4:] == ["[No output]", "kept\nnew\n[Exit code 1]"] and run.stderr == ""
    assert (allowed / "new").exists() and not any(map(os.path.exists, (scratch, "../escaped", home / "escaped")))


def test_a_worktree_can_commit_from_inside_the_sandbox(project, bubblewrap, tmp_path, monkeypatch):
    project.commit()
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "other"], check=True)
    monkeypatch.chdir(tmp_path / "other")
    commit, stray = project.use(bash("git commit -qm more --allow-empty"), bash("touch ../project/x"), sandbox="auto")
    assert commit == "[No output]" and "Read-only" in stray


def test_the_agent_says_when_bash_is_not_confined(project, tmp_path, monkeypatch):
    (bare := tmp_path / "bin").mkdir()
    (bare / "bash").symlink_to(shutil.which("bash"))
    monkeypatch.setenv("PATH", str(bare))
    run = project.run([bash("echo ran")], sandbox=None)
    assert run.results == ["ran"]
    assert run.stderr == "warning: Bash is not confined to the workspace: bubblewrap is not installed.\n"
    refused = project.run([], sandbox="required")
    assert (refused.code, refused.requests) == (2, []) and "The sandbox is required" in refused.stderr

    (bare / "bwrap").write_text("#!/bin/sh\necho 'No permissions to create a namespace' >&2; exit 1")
    (bare / "bwrap").chmod(0o755)
    assert "does not work here (No permissions to create a namespace)" in project.run([], sandbox=None).stderr
