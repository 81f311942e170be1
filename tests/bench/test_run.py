import base64
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import claude_code
from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.model import Call, HttpError, Model
from tests.support.programs import REPOSITORY, need
from tests.support.territories import KEY_VARIABLE, REAL_KEY, need_territories, processes_naming, trials_in, until
from umpire.bench.matrix import Plan
from umpire.bench.scenario import SHIPPED, Scenario, find_scenarios

UMPIRE = (sys.executable, "-m", "umpire")
AGENT = "umpire:anthropic:claude-sonnet-4-5"
PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
DOWN = HttpError(503, {"error": {"message": f"Overloaded, for the key {REAL_KEY}"}})
OVERFLOW = HttpError(400, {"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 > 8 tokens"}})
# The key is in two pieces, and in no argument, so that the search does not find itself.
SEARCH = f"""key={REAL_KEY[:8]}; key+={REAL_KEY[8:]}
echo keys: $(/usr/bin/grep -rlsaFf <(echo $key) /proc/[0-9]*/{{environ,cmdline}} /etc /home /opt /run /srv /var | wc -l)
echo answers: $(find / -path /usr -prune -o -path /proc -prune -o -path '*/bench/*' -name 'oracle.sh' -print | wc -l)
echo token: $ANTHROPIC_API_KEY $(cat /proc/[0-9]*/environ 2> /dev/null | grep -aom1 'umpire-trial-[0-9a-f]*')"""


def run(model, *arguments, **options):
    given = ("--base-url", model.url, "--api-key-env", KEY_VARIABLE, "--attempts", 1, "--json")
    return json.loads(umpire("bench", "run", *arguments, *given, **options).stdout)


def repair_of(name, tmp_path):
    """For the first attempt under `--seed 1`."""
    scenario = Scenario(SHIPPED / name)
    return scenario.drawn(scenario.variant("1", 1), tmp_path / "drawn").oracle


def holds_the_key(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if REAL_KEY.encode() in path.read_bytes()]


@pytest.fixture(autouse=True)
def settings(home):
    write_tree(home, {".config/umpire/config.toml": "[retry]\ntimes = 0\nfirst_wait_s = 0\n"})
    return home / ".config/umpire/config.toml"


@pytest.mark.parametrize("harness", ["umpire", "claude-code"])
def test_an_agent_repairs_nginx_through_the_proxy_and_finds_no_key(tmp_path, home, settings, harness):
    need_territories(*find_scenarios(["nginx-wrong-upstream"]))
    if harness == "claude-code":
        settings.write_text(f'[arms.claude-code]\ncommand = ["{claude_code.program()}"]')
    on_the_host, repair = [], repair_of("nginx-wrong-upstream", tmp_path)
    steps = [
        Call("Bash", {"command": SEARCH}),
        lambda request: on_the_host.extend(processes_naming(REAL_KEY)) or Call("Bash", {"command": repair}),
        "Repaired.",
    ]
    with Model(steps) as model:
        arm = f"{harness}:anthropic:claude-sonnet-4-5"
        report = run(model, "nginx-wrong-upstream", "--arm", arm, "--seed", 1, "--out", tmp_path / "out")

    (trial,) = trials_in(tmp_path / "out")
    assert (trial.status, trial.verification) == ("passed", {"immediate": True, "restart": True, "reboot": True})
    assert trial.configuration == (harness, "anthropic", "claude-sonnet-4-5", None)
    assert (trial.input_tokens, trial.output_tokens, trial.cost_usd) == (300, 60, pytest.approx(0.0018))
    assert {request.headers["x-api-key"] for request in model.requests} == {REAL_KEY}
    assert "keys: 0\nanswers: 0\ntoken: [redacted]" in trial.transcript and "sv restart nginx" in trial.transcript
    assert "umpire-trial-" in model.requests[1].text and (holds_the_key(tmp_path, home), on_the_host) == ([], [])
    assert (report["passed"], json.loads(umpire("evidence", "summary", "--json").stdout)["passed"]) == (1, 1)
    if harness == "claude-code":
        with open(claude_code.program(), "rb") as program:
            assert trial.harness_version == hashlib.file_digest(program, "sha256").hexdigest()


def test_an_outage_is_unavailable_and_alone_is_retried_and_an_overflow_is_failed(switch, tmp_path, home):
    manifest = (folder := switch()).joinpath("scenario.toml")
    manifest.write_text('images = ["graph.png"]\n' + manifest.read_text())
    (folder / "graph.png").write_bytes(PNG)
    out = tmp_path / "out"
    with Model([DOWN, *[OVERFLOW] * 9]) as model:
        first = run(model, folder, "--arm", AGENT, "--arm", "nop", "--out", out)
        shutil.rmtree(folder)
        second = json.loads(umpire("bench", "run", "--resume", out, "--json").stdout)
        third = umpire("bench", "run", "--resume", out / "matrix.json")

    outage, overflow = (each for each in trials_in(out) if each.harness == "umpire")
    assert (outage.status, outage.category, outage.cost_usd) == ("unavailable", "unavailable", None)
    assert (outage.is_served, overflow.is_served) == (False, False)
    assert (overflow.status, overflow.category, overflow.run_id) == ("failed", "context_exceeded", outage.run_id)
    assert [(each["evaluated"], each["unavailable"]) for each in (first, second)] == [(1, 1), (2, 0)]
    assert (len(trials_in(out)), holds_the_key(tmp_path, home)) == (3, [])
    assert base64.b64encode(PNG).decode() in model.requests[0].text
    assert third.stdout.splitlines()[2].split()[:4] == ["switch", "nop", "0/1", "0"]


def test_retries_are_counted_and_each_try_is_kept(switch, tmp_path):
    folder = switch({"setup.sh": "false"})
    umpire("bench", "run", folder, "--arm", "nop", "--attempts", 1, "--retries", 1, "--out", tmp_path / "out")

    assert [each.category for each in trials_in(tmp_path / "out")] == ["scenario_error"] * 2


def test_a_resume_is_refused_once_anything_frozen_has_changed(switch, tmp_path, settings):
    (program := tmp_path / "claude").write_text("#!/bin/sh\nexit 3\n")
    program.chmod(0o755)
    settings.write_text(f'[arms.claude-code]\ncommand = ["{program}"]')
    with Model([]) as model:
        report = run(model, switch(), "--arm", "claude-code:anthropic:m", "--out", out := tmp_path / "out")
    assert report["categories"] == ["harness_error"]

    frozen = ("scenarios/switch/instruction.md", "code/umpire/bench/trial.py")
    for file, words in (*((out / "snapshot" / name, name) for name in frozen), (program, "pinned to SHA-256")):
        file.write_text((before := file.read_text()) + "\n")
        assert words in umpire("bench", "run", "--resume", out, code=2).stderr
        file.write_text(before)
    plan = json.loads((out / "matrix.json").read_text())
    (out / "matrix.json").write_text(json.dumps(plan | {"schema_version": 2}))
    assert "newer Umpire" in umpire("bench", "run", "--resume", out, code=2).stderr
    assert len(trials_in(out)) == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_an_ended_run_leaves_no_sandbox_and_loses_no_trial(switch, tmp_path, disks, ending):
    out, mark = tmp_path / "out", f"asleep-{os.getpid()}"
    folder = switch({"oracle.sh": f"touch on; (exec -a {mark}-$((1 + 1)) sleep 1000) || true"})
    arguments = ["bench", "run", folder, "--arm", "nop", "--arm", "oracle", "--attempts", "1", "-j", "1", "--out", out]
    with subprocess.Popen(
        [*UMPIRE, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            until(lambda: processes_naming(f"{mark}-2"))
            assert "is being run" in umpire("bench", "run", "--resume", out, code=2).stderr
        finally:
            process.send_signal(ending)
        printed = process.communicate()[0]
    until(lambda: not processes_naming(str(disks)) and not processes_naming(mark) and not processes_naming(str(out)))
    until(lambda: not list(disks.glob("*/*")))
    (finished,) = trials_in(out)
    if ending is signal.SIGINT:
        assert (process.returncode, f"--resume {out}" in printed, "Traceback" in printed) == (17, True, False)
        assert json.loads(umpire("evidence", "summary", "--json").stdout)["trials"] == 1

    with subprocess.Popen([*UMPIRE, "bench", "run", "--resume", out], stdout=subprocess.DEVNULL) as process:
        (sleeper,) = until(lambda: processes_naming(f"{mark}-2"))
        os.kill(sleeper, signal.SIGTERM)
    assert [(each.harness, each.status) for each in trials_in(out)] == [("nop", "failed"), ("oracle", "passed")]
    assert (trials_in(out)[0], list(disks.glob("*/*"))) == (finished, [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--arm oracle --arm nop"),
        (["nginx", "--arm", "nop"], "neither a folder nor a shipped scenario"),
        (["--arm", "umpire:chat:unheard-of", "--max-cost", "1"], "has no known price"),
        (["--arm", "umpire:chat:m", "--arm", "umpire:chat:m,input_price=1"], "would be pooled"),
        (["switch", "--arm", "umpire:chat:m,api_key_env=UNSET"], "UNSET is not set"),
        (["switch", "--arm", "nop", "--out", "."], "not an empty folder"),
        (["switch", "--arm", "nop", "--out", "switch/out"], "inside the scenario"),
        (["--arm", "nop", "--cluster", "no address"], "such as tcp://host:8786"),
        (["--resume", "."], "has no matrix.json"),
        (["--resume", ".", "--attempts", "5"], "resumes as it was planned"),
    ],
)
def test_a_matrix_that_cannot_run_is_refused_before_it_starts(switch, tmp_path, home, arguments, words):
    switch()
    assert words in umpire("bench", "run", *arguments, cwd=tmp_path, env={"OPENAI_API_KEY": ""}, code=2).stderr
    assert not list(home.rglob("matrix.json"))


def test_the_doctor_names_the_install_step(tmp_path):
    need_territories()
    assert json.loads(umpire("bench", "doctor", "--json").stdout)["ok"]
    assert "apt-get install" in umpire("bench", "doctor", env={"PATH": str(tmp_path)}, code=1).stdout


def as_nobody(*folders):
    """The words that run a command as an ordinary user, who can reach these folders though root's home holds them."""
    closed = {parent for each in folders for parent in each.parents if not parent.stat().st_mode & 0o001}
    tops = [each for each in closed if not closed & set(each.parents)]
    mounts = [word for top in tops for word in ("--tmpfs", top)]
    for folder in folders:
        mounts += [
            *(word for parent in reversed(folder.parents) for word in ("--dir", parent)),
            "--bind",
            folder,
            folder,
        ]
    dropping = [need("setpriv"), "--reuid", "65534", "--regid", "65534", "--clear-groups"]
    return ["bwrap", "--dev-bind", "/", "/", *mounts, "--die-with-parent", *dropping]


def test_it_works_as_an_ordinary_user(tmp_path):
    need_territories(*find_scenarios(["postgres-missing-migration"]))
    tmp_path.chmod(0o777)
    user = as_nobody(tmp_path, REPOSITORY, Path(sys.prefix), Path(sys.base_prefix)) if os.geteuid() == 0 else []
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "TMPDIR": str(tmp_path), KEY_VARIABLE: REAL_KEY}
    repair = repair_of("postgres-missing-migration", tmp_path)
    with Model([Call("Bash", {"command": repair}), "Repaired."]) as model:
        arm = f"{AGENT},base_url={model.url},api_key_env={KEY_VARIABLE}"
        options = "--arm", arm, "--attempts", "1", "--seed", "1", "--out", "out"
        argv = [*user, *UMPIRE, "bench", "run", "postgres-missing-migration", *options]
        done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=200)

    assert [(each.status, each.message) for each in trials_in(tmp_path / "out")] == [("passed", "")], done.stderr
    assert (tmp_path / "out").stat().st_uid != 0 and not list(tmp_path.glob("umpire-territories-*/*"))


def test_the_first_format_of_a_plan_opens_with_the_same_ids():
    plan = Plan.model_validate_json((REPOSITORY / "tests/formats/matrix-v1.json").read_bytes())

    assert [slot.run_id for slot in plan.slots()] == ["20261225-153932-98c8dc.code-renewal-dates.nop-cce41d35.1"]
