"""`umpire agent -p`: its configuration, keys, limits, output, transcript and sessions."""

import itertools
import json
import os
import time
from pathlib import Path

import pytest
from atif import Trajectory

from tests.agent.rig import KEY, TASK, bash, is_running, read, until, write
from tests.support.model import Answer, Call, HttpError, Raw
from umpire.agent.config import Config
from umpire.agent.events import Requested
from umpire.agent.headless import Progress
from umpire.agent.tools import files
from umpire.cli.runs import agent_start
from umpire.settings.loading import load_settings
from umpire.system import home

SETTINGS = """
[agent]
model = "anthropic:usual"
base_url = "http://gateway.test"
api_key_cmd = "vault"
context_window = 9
reasoning = "low"
[profiles.local]
model = "chat:small"
base_url = "http://local.test/v1"
"""


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, ("anthropic:usual", "http://gateway.test", "vault", 9)),
        ({"model": "anthropic:other"}, ("anthropic:other", "http://gateway.test", "vault", 0)),
        ({"api_key_env": "MINE"}, ("anthropic:usual", "http://gateway.test", "", 9)),
        ({"model": "openai:x"}, ("openai:x", "https://api.openai.com/v1", "", 0)),
        ({"model": "openrouter:a/b:free"}, ("openrouter:a/b:free", "https://openrouter.ai/api/v1", "", 0)),
        ({"model": "ollama:x"}, ("ollama:x", "http://localhost:11434/v1", "", 0)),
        ({"profile": "local"}, ("chat:small", "http://local.test/v1", "", 0)),
        ({"profile": "local", "model": "chat:big"}, ("chat:big", "http://local.test/v1", "", 0)),
    ],
)
def test_one_providers_address_and_key_are_never_used_for_another(project, flags, expected):
    project.configure(SETTINGS)
    endpoint = Config.checked(load_settings(None), flags).endpoint()
    assert (endpoint.label, endpoint.url, endpoint.api_key_cmd, endpoint.context_window) == expected
    assert endpoint.reasoning == "low"


def test_a_profile_names_the_arm(project):
    project.configure('profiles.mine = { model = "chat:small", api_key_cmd = "echo \' from-the-command \'" }')
    run = project.run([], "--profile", "mine", name=None)
    assert run.envelope["arm"] == "umpire:chat:small"
    assert run.requests[0].headers["authorization"] == "Bearer from-the-command"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--model", "gpt-5"), "`gpt-5` is not a model. Write PROVIDER:NAME"),
        (("--profile", "nope"), "There is no profile `nope`"),
        (("--base-url", "localhost:1"), "`--base-url` must be an address that starts with http://"),
        (("--reasoning", "lots"), '`--reasoning` must be "none", "minimal"'),
        (("--api-key-env", "sk-the-key"), "`--api-key-env` must be the name of an environment variable."),
        (("--permission-mode", "yolo"), '`--permission-mode` must be "bypass"'),
        (("--max-turns", "-1"), "`--max-turns` must be a whole number from 0, not -1."),
        (("--deny", "Bash(rm"), "`Bash(rm` is not a rule"),
        (("--deny", "bash(rm *)"), "`bash(rm *)` is not a rule"),
        (("--image", "calc.py"), "calc.py is not a PNG"),
        (("--image", "gone.png"), "No such file"),
        (("--transcript", "."), "is not a regular file"),
        (("--resume",), "There is no conversation to resume"),
        (("stray",), "Give a prompt with -p"),
        (("-p", " "), "The prompt is empty"),
    ],
)
def test_bad_usage_is_named_before_any_request(project, flags, message):
    run = project.run([], *flags)
    assert (run.code, run.stdout, run.requests) == (2, "", []) and message in run.stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('api_key_env = "ABSENT"', "ABSENT is not set"),
        ('api_key_cmd = "echo locked >&2; exit 3"', "`api_key_cmd` exited 3. locked"),
        ('api_key_cmd = "true"', "printed nothing"),
        ('api_key_cmd = "echo one; echo two"', "on one line"),
        ('api_key_cmd = "yes | head -c 9000000"', "printed more than a key"),
        ('api_key_cmd = "yes"\nkey_timeout_s = 0.3', "gave no key in 0.3 s"),
    ],
)
def test_no_key_is_an_authentication_failure(project, setting, message):
    project.configure(f"[agent]\n{setting}")
    run = project.run([])
    assert (run.code, run.requests, run.failure["attempts"]) == (13, [], 0) and message in run.failure["message"]


def test_a_server_of_ones_own_needs_no_key(project, monkeypatch, provider):
    monkeypatch.delenv("ANTHROPIC_API_KEY" if provider == "anthropic" else "OPENAI_API_KEY")
    assert project.run([], provider=provider).code == 0


def test_the_cost_limit_stops_before_the_next_request(project):
    project.configure("[agent]\ninput_price = 1000\noutput_price = 0")
    run = project.run(itertools.repeat(read("calc.py")), "--max-cost", 0.25)
    assert (run.code, len(run.requests), run.envelope["usage"]["cost_usd"]) == (20, 3, 0.3)


def test_the_time_limit_ends_a_stream_or_a_command(project, nap):
    project.run([])  # loads the table of prices
    for step in (Answer("So", cut="hang"), bash(nap)):
        run = project.run([step], "--timeout", 0.6)
        assert (run.code, run.failure["message"]) == (
            20,
            "The limit of 0.6 s was reached. Raise --timeout to allow more.",
        )
    assert not is_running(nap)


def test_a_wait_that_would_outlast_the_time_limit_is_reported_as_what_it_is(project):
    run = project.run([HttpError(429, headers={"Retry-After": "50"})], "--timeout", 40)
    assert (run.code, run.failure["retry_after_s"], run.failure["http_status"]) == (10, 50, 429)


def test_a_crash_is_a_harness_error_and_leaves_nothing_running(project, nap, provider, monkeypatch):
    monkeypatch.setattr(files.Read, "plan", lambda *_: 1 / 0)
    run = project.run([bash(nap, run_in_background=True), read("calc.py")], provider=provider)
    assert (run.code, run.failure["kind"]) == (21, "harness_error") and not is_running(nap)
    assert run.failure["message"].startswith("The agent crashed: ZeroDivisionError at test_one_shot.py:")


def test_text_output_is_the_answer_or_the_failure_and_progress_is_plain(project):
    run = project.run([bash("echo '\x1b]0;x\x07'\nfalse"), "a\tb \x1b[2Jc\n"], "--output-format", "text", "--progress")
    assert run.stdout == "a\tb c\n\n"
    assert run.stderr.splitlines()[1:] == [
        "Thinking with chat:scripted",
        "Bash(echo '' false)",
        "Bash(echo '' false) failed: [Exit code 1]",
        "Thinking with chat:scripted",
    ]
    failed = project.run([HttpError(401, {"error": f"Bad key {KEY}"})], "--output-format", "text")
    assert (failed.code, failed.stdout) == (13, "")
    assert failed.stderr.endswith("error: authentication: Bad key [redacted]\n")


def test_progress_repeats_a_step_that_is_active():
    lines = []
    progress = Progress(lines.append)
    progress.start(itertools.count().__next__, heartbeat_s=0.02)
    progress(Requested("chat:x"))
    until(lambda: sum(line.startswith("Thinking with chat:x (") for line in lines) >= 2)
    progress.close()


def test_instructions_are_read_from_the_root_down(project, monkeypatch):
    project.add({"AGENTS.md": "\ufeffRoot rule.", "CLAUDE.md": "Shadowed.", "app/CLAUDE.md": "App rule."})
    project.commit()
    monkeypatch.chdir("app")
    told = project.run([]).requests[0].text
    assert told.index("Root rule.") < told.index("App rule.") and "Shadowed." not in told


def test_the_transcript_is_atif_and_neither_it_nor_the_session_holds_a_secret(project, tmp_path):
    secrets = ["odd!shaped!key", "ghp_" + "a1" * 18, "hunter2222", "open-sesame", KEY]
    project.configure(f"agent.api_key_cmd = \"echo '{secrets[0]}'\"")
    steps = [
        [bash(f"echo '{secrets[0]}' {KEY}"), write("a.py", f'password = "{secrets[2]}"\n')],
        HttpError(503),
        [Call("Agent", {"prompt": "SUBTASK", "api_token": secrets[3]})],
        HttpError(413),
        HttpError(403, {"error": f"No: {secrets[0]}"}),
    ]
    path = tmp_path / "new" / "run.json"
    routes = {"<record>": ["A summary."], "SUBTASK": [read("calc.py"), "Report."]}
    run = project.run(
        steps, "--transcript", path, "--progress", prompt=f"Use {secrets[1]}", name="gpt-5", routes=routes
    )
    (session,) = Path(home.state_folder(), "sessions").iterdir()
    for text in (path.read_text(), session.read_text(), run.stdout, run.stderr):
        assert [each for each in secrets if each in text] == []
    assert path.stat().st_mode & 0o777 == session.stat().st_mode & 0o777 == 0o600

    trajectory = Trajectory.model_validate_json(path.read_text())
    assert [step.source for step in trajectory.steps] == ["system", "user", "agent", "system", "agent", "system"]
    assert trajectory.steps[2].observation.results[0].content == "[redacted] [redacted]"
    (delegate,) = trajectory.subagent_trajectories
    assert trajectory.steps[4].observation.results[0].subagent_trajectory_ref[0].trajectory_id == delegate.trajectory_id
    assert [step.message for step in delegate.steps] == ["SUBTASK", "", "Report."]
    assert trajectory.final_metrics.total_cost_usd == run.envelope["usage"]["cost_usd"] > 0
    assert trajectory.extra["outcome"] == run.envelope["outcome"]


def test_a_conversation_resumes_in_any_protocol_and_only_in_its_own_folder(project, provider, monkeypatch, tmp_path):
    project.run([Call("Read", {"file_path": "calc.py"}, "same"), "First answer."])
    (path,) = Path(home.state_folder(), "sessions").iterdir()
    project.run(["Another conversation."])
    id = path.stem.partition("-")[2]
    run = project.run([Call("Read", {"file_path": "gone"}, "same")], "--resume", id, prompt="More.", provider=provider)
    assert all(each in run.requests[0].text for each in (TASK, "return a - b", "First answer.", "More."))
    assert "More." in project.run([], "--resume").requests[0].text
    assert f"The latest are:\n{id}  moments ago" in project.run([], "--resume", "nope").stderr
    monkeypatch.chdir(tmp_path)
    assert project.run([], "--resume", id).code == 2


def test_a_resumed_conversation_stays_at_its_own_address(project):
    first = project.run([], name="small")
    (path,) = Path(home.state_folder(), "sessions").iterdir()
    endpoint = Config.checked(load_settings(None), {}).resuming(json.loads(path.read_text())["choice"]).endpoint()
    assert (endpoint.label, endpoint.url) == ("chat:small", f"http://{first.requests[0].headers['host']}/v1")


def test_a_stored_session_of_each_version_opens_and_a_bad_one_is_named(project):
    project.run([])
    (path,) = Path(home.state_folder(), "sessions").iterdir()
    path.write_text((Path(__file__).parents[1] / "formats" / "session-v1.json").read_text())
    run = project.run([], "--resume")
    assert run.results[0] == "[>] Fix add" and "ended before this call finished" in run.results[1]
    for text, message in (('{"version": 2}', "newer Umpire"), ('{"version": 1, "messa', "is damaged")):
        path.write_text(text)
        assert message in project.run([], "--resume").stderr


def test_progress_is_silent_while_a_step_is_stuck_so_that_an_idle_limit_can_fire(project, monkeypatch):
    monkeypatch.setattr(Progress.start, "__defaults__", (0.05,))
    thought = {"choices": [{"delta": {"reasoning_content": "Hm."}}]}
    answer = {"choices": [{"delta": {"content": "Ok."}, "finish_reason": "stop"}]}
    reply = Raw([thought, lambda: time.sleep(0.02)] * 15 + [answer])
    steps = [bash("true"), bash("sleep 0.4"), bash("for i in {1..15}; do echo; sleep 0.02; done"), reply]
    repeated = [line for line in project.run(steps, "--progress").stderr.splitlines() if line.endswith("so far)")]
    assert {line[:8] for line in repeated} == {"Bash(for", "Thinking"}


@pytest.mark.parametrize("piped", ["", "a diff"])
def test_piped_input_is_noticed_and_left_in_the_pipe(monkeypatch, piped):
    reading, writing = os.pipe()
    with open(writing, "w") as pipe:
        pipe.write(piped)
    with open(reading) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert (agent_start._has_piped_input(), stdin.read()) == (bool(piped), piped)
