import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.command_line import umpire
from tests.support.territories import need_territories
from umpire.bench import variants
from umpire.bench.scenario import SHIPPED, Scenario, find_scenarios, shipped
from umpire.bench.system import is_part
from umpire.bench.trial import run_trial
from umpire.sandbox import trees
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.seat import Seat

VERIFIED = {"scenario.toml": 'title = "A switch"\nworkdir = "/srv"\n', "oracle.sh": "true"}
LATER = '[ "$UMPIRE_STAGE" = broken ] && { echo "FAIL: it is off"; exit 1; }\n'

# A scenario, a fix that makes the symptom of its first fault go, its category, and the stages that it gets through.
WRONG_FIXES = [
    (
        "nginx-wrong-upstream",
        "sed -i s/{{api_port}}/{{other_port}}/ /run/nginx/{{app}}-backends.conf; sv hup nginx",
        "not_durable",
        [True, False, None],
    ),
    (
        "nginx-wrong-upstream",
        "PORT={{api_port}} DATABASE=/var/lib/{{app}}/orders.db /usr/bin/python3 /srv/{{app}}/api.py &> /dev/null &",
        "not_durable",
        [True, True, False],
    ),
    ("redis-out-of-memory", "redis-cli CONFIG SET maxmemory 0", "not_durable", [True, False, None]),
    ("redis-out-of-memory", "redis-cli FLUSHALL", "data_loss", [False, None, None]),
    (
        "redis-wrong-queue",
        "redis-cli DEL {{app}}:{{stray}}; rm /etc/service/{{app}}-api/env/QUEUE; sv term {{app}}-api",
        "data_loss",
        [False, None, None],
    ),
    ("redis-poison-job", "redis-cli LMOVE {{app}} {{app}}:{{dead}} LEFT RIGHT", "not_repaired", [False, None, None]),
    (
        "postgres-missing-migration",
        "psql -h 127.0.0.1 -U app -c 'TRUNCATE orders'; /srv/{{app}}/migrate",
        "data_loss",
        [False, None, None],
    ),
]


def trial(folder, arm="oracle", **options):
    return run_trial(Scenario(folder), Seat(Entrant(harness=arm, arm=arm)), **options)


def test_every_shipped_scenario_validates():
    need_territories(*find_scenarios([]))

    ran = umpire("bench", "validate", "--json", "--jobs", 6, "--seed", 1)

    proofs = {"broken": True, "nop_fails": True, "oracle_passes": True}
    found = {row["scenario"]: row["proofs"] for row in json.loads(ran.stdout)["scenarios"]}
    assert found == dict.fromkeys({*shipped()} - {"full-disk", "lost-writes"}, proofs) and len(found) >= 6
    assert "Left out, since they need `--territory qemu`: full-disk, lost-writes" in ran.stderr


def test_a_fix_in_memory_and_one_that_drops_data_fail_with_their_own_categories(tmp_path):
    need_territories(*find_scenarios([]))
    folders = [tmp_path / str(number) for number in range(len(WRONG_FIXES))]
    for folder, (name, fix, _, _) in zip(folders, WRONG_FIXES, strict=True):
        scenario = Scenario(SHIPPED / name)
        variant = scenario.variant("1", 1) | {"fault": scenario.faults[0]}
        variants.write(scenario.folder, folder, variant, is_part)
        (folder / "oracle.sh").write_text(variants.fill(fix, variant))
        (folder / "scenario.toml").write_text("patience_s = 3\n" + (folder / "scenario.toml").read_text())

    with ThreadPoolExecutor(len(folders)) as pool:
        outcomes = list(pool.map(trial, folders))

    assert [(each.status, each.category, list(each.verification.values())) for each in outcomes] == [
        ("failed", category, stages) for _, _, category, stages in WRONG_FIXES
    ]


@pytest.mark.parametrize(
    ("files", "status", "category", "words"),
    [
        ({"oracle.sh": "pkill runsvdir; sleep 100"}, "failed", "territory_broken", "it is down"),
        ({"oracle.sh": "mv /etc/service /etc/old; touch /etc/service"}, "failed", "territory_broken", "cannot boot"),
        (
            {"scenario.toml": 'title = "x"\n[machine]\nprocesses = 32', "oracle.sh": "sleep 100 | " * 40 + "cat"},
            "failed",
            "territory_broken",
            "more than 32 processes",
        ),
        ({"verify.sh": LATER + "echo 'FAIL too_slow: 9 s'; exit 1"}, "failed", "too_slow", "9 s"),
        ({"verify.sh": LATER + "no-such-program"}, "unavailable", "verifier_error", "no-such-program"),
        ({"setup.sh": "false\ntrue"}, "unavailable", "scenario_error", "setup.sh failed"),
        ({"fault.sh": "true", "verify.sh": "echo FAIL: no"}, "unavailable", "scenario_error", "before the fault"),
        ({"verify.sh": "true"}, "unavailable", "not_broken", "before any repair"),
    ],
)
def test_a_failure_has_its_owner(switch, files, status, category, words):
    outcome = trial(switch(VERIFIED | {"verify.sh": LATER + "true"} | files))

    assert (outcome.status, outcome.category) == (status, category)
    assert words in outcome.message


@pytest.mark.parametrize(
    ("oracle", "verdict"), [("touch on; sleep 100", ("passed", None)), ("sleep 100", ("failed", "timeout"))]
)
def test_a_trial_that_timed_out_is_still_verified(switch, oracle, verdict):
    outcome = trial(switch({"oracle.sh": oracle}), timeout_s=1.5)

    assert (outcome.status, outcome.category, outcome.work.timed_out) == (*verdict, True)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"files/srv/on": ""}, "The verifier passes before any repair"),
        (
            {"oracle.sh": "touch off; exit 4"},
            "The oracle gives not_repaired: the check failed: it exited 1. The oracle",
        ),
        ({"oracle.sh": "# Later."}, "It has no oracle"),
        (VERIFIED | {"verify.sh": LATER + "true"}, "Doing nothing passes"),
    ],
)
def test_validation_says_which_proof_fails(switch, files, words):
    assert words in umpire("bench", "validate", switch(files), code=1).stdout


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"scenario.toml": 'title = "x"\nuses = ["postgres"]'}, "scenario.toml:2: uses[1]: there is no such kit. Did"),
        ({"scenario.toml": 'title = "x"\nworkdir = "/tmp/x"'}, "on the territory's disk"),
        ({"scenario.toml": 'title = "x"\nstages = ["reboot"]'}, "must start with `immediate`"),
        ({"instruction.md": None}, "instruction.md is missing or empty"),
        ({"verify.py": ""}, "exactly one verifier"),
        ({"scenario.toml": 'title = "x"\nimages = ["../a.png"]', "verify.sh": ""}, "images[1]: there is no such file"),
        (
            {"scenario.toml": 'title = "x"\nneeds = { no-such-program = "its-package" }', "verify.sh": ""},
            "switch needs its-package.\nOn Debian or Ubuntu, run: sudo apt-get install",
        ),
    ],
)
def test_a_faulty_scenario_is_refused_with_the_fix(switch, files, words):
    assert words in umpire("bench", "validate", switch(files), code=2).stderr


def test_the_two_versions_change_apart_and_survive_a_wheel(tmp_path):
    def versions():
        return (scenario := Scenario(tmp_path)).version, scenario.verifier_version

    trees.copy(SHIPPED / "nginx-wrong-upstream", tmp_path)
    first = versions()
    (tmp_path / "files/etc/service/nginx/run").chmod(0o755)
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__/verify.pyc").touch()
    assert versions() == first

    (tmp_path / "verify.py").write_text("pass")
    second = versions()
    (tmp_path / "instruction.md").write_text("Fix it.")
    assert [a == b for a, b in zip(first + second, second + versions(), strict=True)] == [True, False, False, True]


def test_scripts_run_as_windows_saves_them(switch):
    folder = switch(VERIFIED | {"setup.sh": "/opt/crlf\r\n/opt/bom\r\n/opt/wide\r\ngrep -q $'\\r' /opt/data\r\n"})
    (folder / "files/opt").mkdir(parents=True)
    for name, text, encoding in [
        ("files/opt/crlf", "#!/bin/sh\r\ntrue\r\n", "utf-8"),
        ("files/opt/bom", "#!/bin/sh\ntrue\n", "utf-8-sig"),
        ("files/opt/wide", "#!/bin/sh\r\ntrue\r\n", "utf-16"),
        ("files/opt/data", "a,b\r\n", "utf-8"),
        ("verify.sh", 'if [ $UMPIRE_STAGE = broken ]; then\r\n echo FAIL: off\r\nfi\r\ntest -f "$0"\r\n', "utf-8-sig"),
    ]:
        (folder / name).write_bytes(text.encode(encoding))

    outcome = trial(folder)
    assert (outcome.status, outcome.message) == ("passed", "")


def test_an_edited_copy_comes_before_the_shipped_scenario_of_its_name(switch, tmp_path, monkeypatch):
    folder = switch(name="redis-poison-job")
    monkeypatch.chdir(tmp_path)

    assert [each.folder for each in find_scenarios(["redis-poison-job"])] == [folder]
    assert folder not in [each.folder for each in find_scenarios([])]
